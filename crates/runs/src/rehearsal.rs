//! What a draft would send for an input, found without calling anything outside.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use errand_liquid::{Lookup, Options, Resolver};
use errand_model::Message;
use errand_store::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{
    Assignment, Failure, Mandate, Runner,
    agent::AgentSpec,
    context::Lookups,
    prompt::{Prompt, Room},
    quantity::Amount,
    thrift::Thrift,
    tools::Offer,
};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Rehearsal {
    /// Null if the instructions cannot be rendered with this input.
    pub request: Option<SentRequest>,
    /// Why a run would end before calling the model.
    pub failure: Option<Failure>,
    /// Such as a variable that came out empty.
    pub warnings: Vec<String>,
    /// The inputs that are selected, or that the instructions read.
    pub variables: Vec<String>,
    /// What `auto` stands for, if the draft uses that.
    pub model: String,
    /// An estimate, from the length of the text.
    pub input_tokens: u64,
    /// The most credits that a day's runs can take.
    pub daily_credit_ceiling: Amount,
    /// What makes it pay for the same instructions more often than it need.
    pub thrift: Thrift,
}

/// Exactly what a model is sent.
#[derive(Debug, Serialize, JsonSchema)]
pub struct SentRequest {
    pub model: String,
    pub instructions: String,
    /// Worked examples, then the input.
    pub messages: Vec<Message>,
    /// The JSON Schema of the answer; null for plain text.
    pub schema: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<Offer>,
}

/// A request for Connected Content may change something at the far end, and typing must not.
pub struct Offline<'a> {
    lookups: &'a Lookups,
    skipped: AtomicBool,
}

impl<'a> Offline<'a> {
    pub fn new(lookups: &'a Lookups) -> Self {
        Self { lookups, skipped: AtomicBool::new(false) }
    }
}

#[async_trait::async_trait]
impl Resolver for Offline<'_> {
    async fn resolve(&self, lookup: &Lookup) -> Result<Value, String> {
        if matches!(lookup, Lookup::ConnectedContent(_)) {
            self.skipped.store(true, Relaxed);
            return Ok(json!({"status": 200, "body": ""}));
        }
        self.lookups.resolve(lookup).await
    }
}

impl Runner {
    pub async fn rehearse(
        &self,
        name: &str,
        spec: AgentSpec,
        input: &Map<String, Value>,
    ) -> Result<Rehearsal> {
        let assignment = self.load_trial(name, 0, spec).await?;
        let (input, missing) = assignment.agent.select(input);
        let mut rehearsal = Rehearsal {
            request: None,
            failure: missing,
            warnings: Vec::new(),
            variables: assignment.agent.bind(&[]).slots.into_iter().map(|slot| slot.name).collect(),
            model: assignment.model.name.clone(),
            input_tokens: assignment.typical_input_tokens(&input),
            daily_credit_ceiling: assignment.daily_credit_ceiling(),
            thrift: assignment.thrift(),
        };
        let options = Options { now: Some(self.db.clock.now()), ..Options::default() };
        let offline = Offline::new(&self.lookups);
        match Prompt::build(&assignment, &Mandate::default(), input, Room::InputLimit, &options, &offline)
            .await
        {
            Ok(Prompt { request, warnings }) => {
                (rehearsal.request, rehearsal.warnings) = (Some(sent(&assignment, request)), warnings);
            }
            Err(failure) => rehearsal.failure = rehearsal.failure.or(Some(failure)),
        }
        if offline.skipped.into_inner() {
            rehearsal.warnings.push("Connected Content is left blank here; a run fetches it".into());
        }
        rehearsal.warnings.extend(assignment.check_prices().err().map(|error| error.to_string()));
        Ok(rehearsal)
    }
}

fn sent(assignment: &Assignment, request: errand_model::Request) -> SentRequest {
    SentRequest {
        model: assignment.model.name.clone(),
        instructions: assignment.model.instructions(&request),
        schema: request.schema.as_deref().cloned(),
        messages: request.messages,
        tools: request.tools,
    }
}
