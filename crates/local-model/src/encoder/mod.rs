//! The built-in embedding model.

mod bert;

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use errand_model::{Embedder, ModelError};
use rayon::prelude::*;
use tokenizers::{Tokenizer, TruncationParams};

use self::bert::Bert;
use crate::{files::EncoderFiles, model::rejected};

/// Enough texts to repay reading the weights, and few enough for their activations to stay in the cache.
const TEXTS_A_PASS: usize = 4;

pub struct LocalEmbedder(Arc<Encoder>);

struct Encoder {
    tokenizer: Tokenizer,
    network: Bert,
}

impl LocalEmbedder {
    pub fn load(files: &EncoderFiles) -> Result<Self> {
        let tokenizer = || -> tokenizers::Result<Tokenizer> {
            let mut tokenizer = Tokenizer::from_file(&files.tokenizer)?;
            let truncation = TruncationParams { max_length: files.window, ..Default::default() };
            tokenizer.with_padding(None).with_truncation(Some(truncation))?;
            tokenizer.set_encode_special_tokens(true);
            Ok(tokenizer)
        };
        let (tokenizer, network) = rayon::join(tokenizer, || Bert::load(files));
        let tokenizer = tokenizer.map_err(|error| anyhow!(error)).context("tokenizer.json")?;
        Ok(Self(Arc::new(Encoder { tokenizer, network: network? })))
    }
}

#[async_trait::async_trait]
impl Embedder for LocalEmbedder {
    async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, ModelError> {
        let (encoder, texts) = (self.0.clone(), texts.to_vec());
        let work = tokio::task::spawn_blocking(move || {
            let passes = texts.par_chunks(TEXTS_A_PASS).map(|texts| encoder.encode(texts));
            Ok(passes.collect::<Result<Vec<_>>>()?.concat())
        });
        let vectors: Result<_> = work.await.unwrap_or_else(|panic| Err(anyhow!(panic)));
        vectors.map_err(|error| rejected("cannot embed this text", &error))
    }
}

impl Encoder {
    fn encode(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let encode = |text: &String| self.tokenizer.encode_fast(text.as_str(), true);
        let encodings =
            texts.iter().map(encode).collect::<Result<Vec<_>, _>>().map_err(|error| anyhow!(error))?;
        self.network.forward(&encodings.iter().map(|encoding| encoding.get_ids()).collect::<Vec<_>>())
    }
}
