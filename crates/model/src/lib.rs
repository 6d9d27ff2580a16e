//! What Errand asks of a language model, and the hosted providers that answer.

mod caching;
mod embedder;
mod endpoint;
mod error;
mod failure;
mod gate;
mod hosted;
mod plan;
mod provider;
mod reply;
mod request;
mod schema;
mod sink;
mod wire;

use std::{borrow::Cow, sync::Arc};

pub use embedder::Embedder;
pub use error::{LoadError, ModelError};
pub use gate::{Gate, GateLimits, Pass, Portion};
pub use hosted::Hosted;
pub use provider::{Connection, ProviderType};
pub use reply::{Ending, Reply, Usage};
pub use request::{Message, Request, Thinking, ToolCall, ToolSpec};
pub use sink::Sink;

/// One named model, hosted or built in.
#[async_trait::async_trait]
pub trait Model: Send + Sync {
    /// Makes one call and never retries it. The model enforces `request.timeout`, because only it
    /// knows which part of the time was spent waiting for a slot. Dropping the future abandons
    /// the call.
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError>;

    /// Like [`Self::complete`], ahead of other calls that wait for a slot.
    async fn complete_first(&self, request: &Request) -> Result<Reply, ModelError> {
        self.complete(request).await
    }

    /// The system prompt as it is sent, for the log. A model that cannot be held to the schema
    /// is told it there.
    fn instructions<'a>(&self, request: &'a Request) -> Cow<'a, str> {
        Cow::from(&request.instructions)
    }
}

/// Loads built-in models. Only the binary links an implementation.
#[async_trait::async_trait]
pub trait ModelLoader: Send + Sync {
    /// `source` is a hub name such as `Qwen/Qwen3-0.6B`, or a folder.
    async fn load(&self, source: &str) -> Result<Arc<dyn Model>, LoadError>;

    async fn load_embedder(&self, source: &str) -> Result<Arc<dyn Embedder>, LoadError> {
        Err(LoadError::Failed(format!(
            "cannot load the model {source}: this program has no built-in embeddings"
        )))
    }
}
