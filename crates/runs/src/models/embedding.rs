//! From an embedding model's name to something that embeds.

use std::sync::Arc;

use errand_model::{Embedder, ModelError};
use tokio::sync::OnceCell;

use super::{BUILT_IN, ModelName, Models, lock};
use crate::WorkspaceSpec;

const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

pub(super) type Loaded = Arc<OnceCell<Arc<dyn Embedder>>>;

impl WorkspaceSpec {
    /// As `PROVIDER/MODEL`.
    pub fn embedding_model(&self, chosen: &ModelName) -> String {
        match (chosen, &self.embedding) {
            (ModelName::Auto, None | Some(ModelName::Auto)) => format!("{BUILT_IN}/{DEFAULT_MODEL}"),
            (ModelName::Auto, Some(name)) | (name, _) => name.to_string(),
        }
    }
}

impl Models {
    /// `name` is `PROVIDER/MODEL`. A built-in one is downloaded and loaded at first use.
    pub async fn embedder(&self, name: &str) -> Result<Arc<dyn Embedder>, ModelError> {
        let (provider, model) = name.split_once('/').unwrap_or_default();
        if provider == BUILT_IN {
            let slot = lock(&self.embedders).entry(model.to_owned()).or_default().clone();
            let loaded = slot.get_or_try_init(|| self.loader.load_embedder(model)).await;
            return loaded.cloned().map_err(|error| ModelError::Unavailable(error.to_string()));
        }
        let provider = async { self.provider(&mut *self.db.reader().acquire().await?, provider).await };
        let provider = provider.await.map_err(|error| ModelError::Unavailable(error.to_string()))?;
        Ok(provider.hosted.as_ref().map_err(Clone::clone)?.embedder(model))
    }
}
