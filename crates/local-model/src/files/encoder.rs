//! The files of an embedding model, as sentence-transformers saves them.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{Source, WEIGHTS, read_json};
use crate::Report;

pub struct EncoderFiles {
    pub shape: Shape,
    /// The most tokens of a text that it reads.
    pub window: usize,
    /// Whether a text's vector is its first token's. Otherwise it is the mean of all.
    pub pools_first: bool,
    pub tokenizer: PathBuf,
    pub weights: PathBuf,
}

/// The shape of a BERT encoder.
#[derive(Clone, Copy, Deserialize)]
pub struct Shape {
    #[serde(rename = "num_hidden_layers")]
    pub layers: usize,
    #[serde(rename = "hidden_size")]
    pub hidden: usize,
    #[serde(rename = "intermediate_size")]
    pub intermediate: usize,
    #[serde(rename = "num_attention_heads")]
    pub heads: usize,
    #[serde(rename = "vocab_size")]
    pub vocabulary: usize,
    #[serde(rename = "max_position_embeddings")]
    pub positions: usize,
    #[serde(rename = "type_vocab_size")]
    pub token_types: usize,
    #[serde(rename = "layer_norm_eps")]
    pub norm_epsilon: f32,
}

impl EncoderFiles {
    pub async fn find(source: &str, report: &Report) -> Result<Self> {
        let source = Source::new(source, report)?;
        let config = read_json(&source.require("config.json").await?)?;
        ensure!(
            config["model_type"] == "bert"
                && config["hidden_act"] == "gelu"
                && config["position_embedding_type"].as_str().is_none_or(|kind| kind == "absolute"),
            "its model_type is {}, and only plain bert models can embed built in",
            config["model_type"]
        );
        let shape = Shape::deserialize(&config).context("config.json")?;
        ensure!(
            shape.heads > 0 && shape.hidden.is_multiple_of(shape.heads),
            "its heads do not fit its width"
        );

        let pooling = read_json(&source.require("1_Pooling/config.json").await?)?;
        let pools_first = pooling["pooling_mode_cls_token"] == true;
        ensure!(
            pools_first || pooling["pooling_mode_mean_tokens"] == true,
            "it pools neither by the mean nor by the first token"
        );
        let stated = read_json(&source.require("sentence_bert_config.json").await?)?;
        let window = stated["max_seq_length"].as_u64().map_or(usize::MAX, |tokens| tokens as usize);
        Ok(Self {
            shape,
            window: window.min(shape.positions),
            pools_first,
            tokenizer: source.require("tokenizer.json").await?,
            weights: source.require(WEIGHTS).await?,
        })
    }
}
