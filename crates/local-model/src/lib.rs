//! The built-in language model, in process on the CPU.

use std::sync::Arc;

use errand_model::{LoadError, Model, ModelLoader};

/// What a load is doing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Progress {
    Downloading { file: String, done: u64, total: u64 },
    Quantizing,
    Ready,
}

/// Loads models from a hub or a folder.
pub struct Loader {
    progress: Arc<dyn Fn(Progress) + Send + Sync>,
}

impl Loader {
    pub fn new(progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(progress) }
    }
}

#[async_trait::async_trait]
impl ModelLoader for Loader {
    async fn load(&self, source: &str) -> Result<Arc<dyn Model>, LoadError> {
        let _ = &self.progress;
        Err(LoadError::Failed(format!("{source}: this build cannot run models yet")))
    }
}
