//! A hosted provider's embeddings: Gemini's format, and OpenAI's for all others.

use std::{sync::Arc, time::Duration};

use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Hosted, Link};
use crate::{Embedder, ModelError, ProviderType};

/// Self-hosted servers often take no more.
const TEXTS_A_CALL: usize = 32;
const TIMEOUT: Duration = Duration::from_secs(60);

struct HostedEmbedder {
    link: Arc<Link>,
    name: String,
}

#[derive(Deserialize)]
struct Answer {
    #[serde(alias = "embeddings")]
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    #[serde(default)]
    index: usize,
    #[serde(alias = "values")]
    embedding: Vec<f32>,
}

impl Hosted {
    pub fn embedder(&self, name: &str) -> Arc<dyn Embedder> {
        Arc::new(HostedEmbedder { link: self.link.clone(), name: name.to_owned() })
    }
}

#[async_trait::async_trait]
impl Embedder for HostedEmbedder {
    async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, ModelError> {
        let mut vectors = Vec::with_capacity(texts.len());
        for texts in texts.chunks(TEXTS_A_CALL) {
            let call = tokio::time::timeout(TIMEOUT, self.call(texts));
            vectors.extend(call.await.map_err(|_| ModelError::Timeout)??);
        }
        Ok(vectors)
    }
}

impl HostedEmbedder {
    async fn call(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, ModelError> {
        let endpoint = &self.link.endpoint;
        let url = endpoint.embeddings_url(&self.name).ok_or_else(|| {
            ModelError::Unavailable(format!("{} has no embedding models", endpoint.provider_type))
        })?;
        let mut request = reqwest::Request::new(Method::POST, url);
        *request.headers_mut() = endpoint.headers(false);
        *request.body_mut() = Some(self.body(texts).to_string().into());

        let response = self.link.exchange(request).await?;
        let answer = serde_json::from_slice(&response.body).ok().filter(|_| response.status == 200);
        let Some(Answer { mut data }) = answer else {
            let failure = self.link.failure(&response);
            return Err(failure.map_or_else(|error| error, |reply| ModelError::Rejected(reply.text)));
        };
        if data.len() != texts.len() {
            let (given, asked) = (data.len(), texts.len());
            return Err(ModelError::Rejected(format!("the answer has {given} vectors for {asked} texts")));
        }
        data.sort_by_key(|one| one.index);
        Ok(data.into_iter().map(|one| one.embedding).collect())
    }

    fn body(&self, texts: &[String]) -> Value {
        if self.link.endpoint.provider_type != ProviderType::Gemini {
            return json!({"model": self.name, "input": texts});
        }
        let model = format!("models/{}", self.name.trim_start_matches("models/"));
        let request = |text| json!({"model": model, "content": {"parts": [{"text": text}]}});
        json!({"requests": texts.iter().map(request).collect::<Vec<_>>()})
    }
}
