//! A model's `config.json`, and which models can run.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

/// The shape of a Llama or Qwen3 decoder.
#[derive(Debug, Clone)]
pub struct Config {
    pub layers: usize,
    pub hidden: usize,
    pub intermediate: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub head_size: usize,
    pub vocabulary: usize,
    pub positions: usize,
    pub norm_epsilon: f32,
    /// Qwen3 normalizes each head's queries and keys.
    pub head_norms: bool,
    pub tied_embeddings: bool,
    /// The angle by which each pair of a head's dimensions turns per position.
    pub frequencies: Vec<f32>,
}

#[derive(Deserialize)]
struct Stated {
    num_hidden_layers: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    vocab_size: usize,
    max_position_embeddings: usize,
    rms_norm_eps: f32,
    #[serde(default)]
    tie_word_embeddings: bool,
}

#[derive(Deserialize)]
struct Llama3Scaling {
    factor: f64,
    low_freq_factor: f64,
    high_freq_factor: f64,
    original_max_position_embeddings: f64,
}

impl Config {
    pub fn parse(json: &Value) -> Result<Self> {
        let family = json["model_type"].as_str().unwrap_or("unstated");
        ensure!(
            matches!(family, "llama" | "qwen3"),
            "its model_type is {family}, and only llama and qwen3 models can run built in"
        );
        for feature in ["attention_bias", "mlp_bias", "use_sliding_window", "quantization_config"] {
            ensure!(matches!(json[feature], Value::Null | Value::Bool(false)), "{feature} is not supported");
        }
        let activation = json["hidden_act"].as_str().unwrap_or("silu");
        ensure!(activation == "silu", "hidden_act {activation} is not supported, only silu");

        let stated = Stated::deserialize(json)?;
        let heads = stated.num_attention_heads;
        let kv_heads = stated.num_key_value_heads.unwrap_or(heads);
        ensure!(
            heads > 0 && heads.is_multiple_of(kv_heads),
            "{heads} heads cannot share {kv_heads} key heads"
        );
        let head_size = stated.head_dim.unwrap_or(stated.hidden_size / heads);
        ensure!((2..=1024).contains(&head_size) && head_size % 2 == 0, "head_dim cannot be {head_size}");
        ensure!((1..=1024).contains(&stated.num_hidden_layers), "num_hidden_layers must be 1 to 1024");
        Ok(Self {
            layers: stated.num_hidden_layers,
            hidden: stated.hidden_size,
            intermediate: stated.intermediate_size,
            heads,
            kv_heads,
            head_size,
            vocabulary: stated.vocab_size,
            positions: stated.max_position_embeddings,
            norm_epsilon: stated.rms_norm_eps,
            head_norms: family == "qwen3",
            tied_embeddings: stated.tie_word_embeddings,
            frequencies: frequencies(json, head_size)?,
        })
    }

    pub fn query_width(&self) -> usize {
        self.heads * self.head_size
    }

    pub fn key_width(&self) -> usize {
        self.kv_heads * self.head_size
    }
}

/// transformers 5 writes `rope_parameters`; earlier versions wrote `rope_theta` and `rope_scaling`.
fn frequencies(json: &Value, head_size: usize) -> Result<Vec<f32>> {
    let rope =
        if json["rope_scaling"].is_object() { &json["rope_scaling"] } else { &json["rope_parameters"] };
    let theta = rope["rope_theta"].as_f64().or(json["rope_theta"].as_f64()).unwrap_or(10_000.0);
    let plain = (0..head_size / 2).map(|pair| theta.powf(-2.0 * pair as f64 / head_size as f64));
    match rope["rope_type"].as_str().or(rope["type"].as_str()).unwrap_or("default") {
        "default" => Ok(plain.map(|frequency| frequency as f32).collect()),
        "llama3" => {
            let scaling = Llama3Scaling::deserialize(rope).context("llama3 rope scaling")?;
            Ok(plain.map(|frequency| scaling.apply(frequency) as f32).collect())
        }
        other => bail!("{other} rope scaling is not supported, only llama3"),
    }
}

impl Llama3Scaling {
    /// Slows the long waves by `factor`, keeps the short ones, and blends those between.
    fn apply(&self, frequency: f64) -> f64 {
        let turns = self.original_max_position_embeddings * frequency / std::f64::consts::TAU;
        let kept = (turns - self.low_freq_factor) / (self.high_freq_factor - self.low_freq_factor);
        let kept = kept.clamp(0.0, 1.0);
        frequency * (kept + (1.0 - kept) / self.factor)
    }
}
