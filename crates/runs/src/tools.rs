//! What the agent loop asks of a tool. Features above this crate supply them.

use std::{sync::Arc, time::Duration};

pub use errand_model::ToolSpec as Offer;
use errand_store::{Result, definitions::Key};
use serde_json::Value;

use crate::{Mandate, log::RunId};

/// The kinds of definition that an agent's `tools`, `knowledge` and `catalogs` name.
pub const TOOL: &str = "tool";
pub const KNOWLEDGE_SOURCE: &str = "knowledge_source";
pub const CATALOG: &str = "catalog";

#[async_trait::async_trait]
pub trait Toolbox: Send + Sync {
    /// The tools that one version of a definition stands for. The runner keeps them for a minute. An
    /// `Error::Invalid` or `NotFound` fails the run, with that text.
    async fn open(&self, key: &Key, version: i64) -> Result<Vec<Tool>>;
}

#[derive(Clone)]
pub struct Tool {
    /// What the model is told. The loop makes the name fit for every provider, and checks arguments against
    /// `parameters`, a JSON Schema of an object.
    pub offer: Offer,
    /// Whether staff must approve each call.
    pub supervised: bool,
    /// Whether the customer must agree to each call. Where there is none, it counts as supervised.
    pub confirm: bool,
    pub effect: Effect,
    /// The scope that the run's caller must hold, such as `catalogs:write`.
    pub scope: Option<&'static str>,
    pub action: Action,
}

#[derive(Clone)]
pub enum Action {
    Call(Arc<dyn Callable>),
    /// A child run of this agent, with the arguments as its input.
    Delegate(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It only reads.
    None,
    /// A second call with the same key changes nothing more.
    Repeatable,
    /// If it is cut off, the run ends as `effect_unknown`.
    Once,
}

#[async_trait::async_trait]
pub trait Callable: Send + Sync {
    /// The arguments, with those that it takes from the workflow: all that the model has chosen.
    fn whole(&self, arguments: &Value, _: &Mandate) -> Value {
        arguments.clone()
    }

    /// A text result goes to the model as it is, and any other as JSON.
    async fn call(&self, call: Call<'_>) -> Result<Value, ToolError>;
}

pub struct Call<'a> {
    pub arguments: &'a Value,
    /// The idempotency key: the same each time that this call is tried.
    pub key: &'a str,
    pub run: RunId,
    /// The person whom the run is about, such as `profile:12`.
    pub subject: Option<&'a str>,
    pub mandate: &'a Mandate,
    /// What is left of the run's time. The loop drops the call after that.
    pub timeout: Duration,
}

#[derive(Debug)]
pub enum ToolError {
    /// The model is told, and goes on.
    Failed(String),
    /// It may or may not have happened. The run ends, if the effect is [`Effect::Once`].
    Unknown(String),
}

impl From<errand_store::Error> for ToolError {
    fn from(error: errand_store::Error) -> Self {
        if error.is_outage() { Self::Unknown(error.to_string()) } else { Self::Failed(error.to_string()) }
    }
}
