//! A model's files: finding them, reading them, and keeping their quantized form.

mod encoder;
mod hub;
pub mod quantized;
mod tensors;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use self::hub::Hub;
pub use self::{
    encoder::{EncoderFiles, Shape},
    hub::is_refusal,
    tensors::Tensors,
};
use crate::{Report, config::Config};

const WEIGHTS: &str = "model.safetensors";
const SHARD_INDEX: &str = "model.safetensors.index.json";
const TEMPLATE: &str = "chat_template.jinja";
const GENERATION: &str = "generation_config.json";

/// Everything that a model needs, on this machine.
pub struct Files {
    pub config: Config,
    pub tokenizer: PathBuf,
    pub tokenizer_config: Value,
    pub template: String,
    /// The tokens that the configuration says end an answer.
    pub stop_tokens: Vec<u32>,
    pub weights: Vec<PathBuf>,
}

enum Source {
    Folder(PathBuf),
    Hub(Hub),
}

impl Files {
    /// Uses the network only for what is not here yet. The small files come first, so that a model
    /// that cannot run is turned down before its weights are downloaded.
    pub async fn find(source: &str, report: &Report) -> Result<Self> {
        let source = Source::new(source, report)?;
        let stated = read_json(&source.require("config.json").await?)?;
        let config = Config::parse(&stated).context("config.json")?;
        let tokenizer_config = read_json(&source.require("tokenizer_config.json").await?)?;
        let template = source.template(&tokenizer_config).await?;
        let tokenizer = source.require("tokenizer.json").await?;

        let (generation, weights) = match source.local(WEIGHTS).await.or(source.local(SHARD_INDEX).await) {
            Some(weights) => (source.local(GENERATION).await, weights),
            None => (source.fetch(GENERATION).await?, source.weights().await?),
        };
        let generation = generation.map(|path| read_json(&path)).transpose()?.unwrap_or_default();
        let stop_tokens = [&stated, &generation].into_iter().flat_map(stop_tokens).collect();
        let weights =
            if weights.ends_with(WEIGHTS) { vec![weights] } else { source.shards(&weights).await? };
        Ok(Self { config, tokenizer, tokenizer_config, template, stop_tokens, weights })
    }
}

impl Source {
    fn new(source: &str, report: &Report) -> Result<Self> {
        if Path::new(source).is_dir() {
            Ok(Self::Folder(source.into()))
        } else {
            Hub::new(source, report.clone()).map(Self::Hub)
        }
    }

    async fn local(&self, name: &str) -> Option<PathBuf> {
        match self {
            Self::Folder(folder) => Some(folder.join(name)).filter(|path| path.is_file()),
            Self::Hub(hub) => hub.cached(name).await,
        }
    }

    async fn require(&self, name: &str) -> Result<PathBuf> {
        match (self.local(name).await, self) {
            (None, Self::Hub(hub)) => hub.download(name).await,
            (path, _) => path.with_context(|| format!("the folder has no {name}")),
        }
    }

    /// `None` when the model has no such file.
    async fn fetch(&self, name: &str) -> Result<Option<PathBuf>> {
        match self {
            Self::Folder(_) => Ok(self.local(name).await),
            Self::Hub(_) => match self.require(name).await {
                Err(error) if hub::is_missing(&error) => Ok(None),
                found => found.map(Some),
            },
        }
    }

    async fn template(&self, tokenizer_config: &Value) -> Result<String> {
        let stated = &tokenizer_config["chat_template"];
        let named = stated.as_array().and_then(|all| all.iter().find(|one| one["name"] == "default"));
        let inline = named.map_or(stated, |named| &named["template"]).as_str();
        let file = if inline.is_some() { self.local(TEMPLATE).await } else { self.fetch(TEMPLATE).await? };
        match file {
            Some(path) => std::fs::read_to_string(&path).with_context(|| path.display().to_string()),
            None => {
                inline.map(str::to_owned).context("it has no chat template; use a chat or instruct model")
            }
        }
    }

    async fn weights(&self) -> Result<PathBuf> {
        match self.fetch(WEIGHTS).await? {
            Some(path) => Ok(path),
            None => self.fetch(SHARD_INDEX).await?.context("it has no model.safetensors, whole or in shards"),
        }
    }

    async fn shards(&self, index: &Path) -> Result<Vec<PathBuf>> {
        let index = read_json(index)?;
        let map =
            index["weight_map"].as_object().with_context(|| format!("{SHARD_INDEX} has no weight_map"))?;
        let mut shards = Vec::new();
        for name in map.values().filter_map(Value::as_str).collect::<BTreeSet<_>>() {
            let is_plain = Path::new(name).file_name().is_some_and(|plain| plain == name);
            ensure!(is_plain, "{SHARD_INDEX} names {name}, which is outside the model's folder");
            shards.push(self.require(name).await?);
        }
        Ok(shards)
    }
}

fn read_json(path: &Path) -> Result<Value> {
    let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    read().with_context(|| path.display().to_string())
}

fn stop_tokens(config: &Value) -> impl Iterator<Item = u32> {
    let stated = &config["eos_token_id"];
    let ids = stated.as_array().map_or(std::slice::from_ref(stated), Vec::as_slice);
    ids.iter().filter_map(|id| id.as_u64()?.try_into().ok())
}
