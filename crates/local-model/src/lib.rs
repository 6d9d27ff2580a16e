//! The built-in language model, in process on the CPU.
//!
//! Loading: `files` finds a model's files and keeps its quantized weights. A call: `template` and
//! `vocabulary` turn messages into tokens, the `scheduler` batches calls through the `network`, and
//! each call's `answer` decides from the logits what to write next, within its schema's `grammar`.
//! The `encoder` is the embedding model, on the same arithmetic.

mod answer;
mod calling;
mod config;
mod encoder;
mod files;
mod grammar;
mod model;
mod network;
mod scheduler;
mod template;
#[cfg(test)]
mod testing;
mod vocabulary;

use std::sync::Arc;

use errand_model::{Embedder, LoadError, Model, ModelLoader};

use crate::{
    encoder::LocalEmbedder,
    files::{EncoderFiles, Files},
    model::LocalModel,
};

/// What a load is doing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Progress {
    /// `done` of the file's `total` bytes have arrived.
    Downloading {
        file: String,
        done: u64,
        total: u64,
    },
    Quantizing,
    Ready,
    Failed(String),
}

type Report = Arc<dyn Fn(Progress) + Send + Sync>;

/// Loads models from a hub or a folder. Each load has its own weights and threads, so keep the model.
pub struct Loader {
    report: Report,
}

impl Loader {
    pub fn new(progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { report: Arc::new(progress) }
    }

    fn finish<T>(&self, source: &str, loaded: anyhow::Result<T>) -> Result<T, LoadError> {
        let model = loaded.map_err(|error| {
            let message = format!("cannot load the model {source}: {error:#}");
            if files::is_refusal(&error) {
                return LoadError::Refused(message);
            }
            (self.report)(Progress::Failed(message.clone()));
            LoadError::Failed(message)
        })?;
        (self.report)(Progress::Ready);
        Ok(model)
    }
}

#[async_trait::async_trait]
impl ModelLoader for Loader {
    async fn load(&self, source: &str) -> Result<Arc<dyn Model>, LoadError> {
        let load = async {
            let files = Files::find(source, &self.report).await?;
            let report = self.report.clone();
            tokio::task::spawn_blocking(move || LocalModel::load(&files, &report)).await?
        };
        Ok(Arc::new(self.finish(source, load.await)?))
    }

    async fn load_embedder(&self, source: &str) -> Result<Arc<dyn Embedder>, LoadError> {
        let load = async {
            let files = EncoderFiles::find(source, &self.report).await?;
            tokio::task::spawn_blocking(move || LocalEmbedder::load(&files)).await?
        };
        Ok(Arc::new(self.finish(source, load.await)?))
    }
}
