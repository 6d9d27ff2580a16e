//! Models that turn texts into vectors, which lie close together when the texts mean much the same.

use crate::ModelError;

#[async_trait::async_trait]
pub trait Embedder: Send + Sync {
    /// A vector for each text, in their order. No text may be blank. It never retries.
    async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, ModelError>;
}
