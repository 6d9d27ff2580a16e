//! How one agent's settings are put to one model. Which settings a model takes changes with every
//! release, and a deployment's name hides the model, so we learn it from the provider's complaints
//! instead of keeping a table of names.

use std::{
    borrow::Cow,
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use serde_json::Value;

use crate::{
    ProviderType, Reply, Request, Thinking, Usage,
    schema::{Format, Prepared},
    wire::{Call, Effort, Wire},
};

#[derive(Default)]
pub(crate) struct Plans(Mutex<HashMap<Settings, Arc<Plan>>>);

#[derive(PartialEq, Eq, Hash)]
struct Settings {
    schema_address: Option<usize>,
    thinking: Option<u8>,
    temperature: Option<u64>,
    has_tools: bool,
}

impl Plans {
    pub fn get(&self, provider_type: ProviderType, wire: Wire, request: &Request) -> Arc<Plan> {
        let settings = Settings {
            schema_address: request.schema.as_ref().map(|schema| Arc::as_ptr(schema).addr()),
            thinking: request.thinking.map(|level| level as u8),
            temperature: request.temperature.map(f64::to_bits),
            has_tools: !request.tools.is_empty(),
        };
        let mut plans = self.0.lock();
        if let Some(plan) = plans.get(&settings) {
            return plan.clone();
        }
        if plans.len() == plans.capacity() {
            plans.retain(|_, plan| plan.source.as_ref().is_none_or(|source| source.strong_count() > 0));
        }
        let plan = Arc::new(Plan::new(provider_type, wire, request));
        plans.insert(settings, plan.clone());
        plan
    }
}

pub(crate) struct Plan {
    provider_type: ProviderType,
    /// Keeps another schema from taking the address that this plan is filed under.
    source: Option<Weak<Value>>,
    schema: Option<Prepared>,
    /// The ways to ask for the thinking level, best first.
    efforts: Vec<Effort>,
    terms: Mutex<Terms>,
}

impl Plan {
    fn new(provider_type: ProviderType, wire: Wire, request: &Request) -> Self {
        // These servers hold all output to the schema, which leaves the model no way to call a tool.
        let schema_stifles_tools =
            matches!(provider_type, ProviderType::OpenaiCompatible | ProviderType::Databricks);
        let schema_in_prompt = schema_stifles_tools && !request.tools.is_empty();
        Self {
            provider_type,
            source: request.schema.as_ref().map(Arc::downgrade),
            schema: request.schema.as_deref().map(|schema| Prepared::new(schema, provider_type)),
            efforts: request.thinking.map(|level| efforts(provider_type, wire, level)).unwrap_or_default(),
            terms: Mutex::new(Terms { schema_in_prompt, ..Terms::default() }),
        }
    }

    pub fn terms(&self) -> Terms {
        *self.terms.lock()
    }

    /// Keeps terms that have worked.
    pub fn settle(&self, model: &str, terms: Terms) {
        if std::mem::replace(&mut *self.terms.lock(), terms) == terms {
            return;
        }
        if terms.no_temperature {
            tracing::warn!("{model} does not take this temperature, so it is left out");
        }
        if terms.effort > 0 && terms.effort == self.efforts.len() {
            tracing::warn!("{model} does not take this thinking level, so it is left out");
        }
    }

    fn format(&self, terms: Terms) -> Option<Format<'_>> {
        self.schema.as_ref().filter(|_| !terms.schema_in_prompt).and_then(Prepared::format)
    }

    pub fn instructions<'a>(&self, request: &'a Request, terms: Terms) -> Cow<'a, str> {
        // A self-hosted server only enforces the schema: the model never reads its descriptions.
        let unread = |schema: &Prepared| {
            self.provider_type == ProviderType::OpenaiCompatible && schema.has_descriptions
        };
        match &self.schema {
            Some(schema) if self.format(terms).is_none() || unread(schema) => {
                schema.add_to(&request.instructions).into()
            }
            _ => Cow::from(&request.instructions),
        }
    }

    pub fn call<'a>(&'a self, model: &'a str, request: &'a Request, terms: Terms, recurs: bool) -> Call<'a> {
        Call {
            provider_type: self.provider_type,
            model,
            request,
            instructions: self.instructions(request, terms),
            format: self.format(terms),
            effort: self.efforts.get(terms.effort).copied(),
            temperature: request.temperature.filter(|_| !terms.no_temperature),
            other_cap_name: terms.other_cap_name,
            cache: recurs && !terms.no_cache,
            stream: request.sink.is_some() && !terms.no_stream,
            no_stream_options: terms.no_stream_options,
        }
    }

    /// Makes the answer fit the user's schema where it fits the one that was sent.
    pub fn restore(&self, call: &Call, reply: &mut Reply) {
        if let (Some(schema), Some(_)) = (&self.schema, call.format) {
            schema.restore(&mut reply.text);
        }
    }
}

fn efforts(provider_type: ProviderType, wire: Wire, level: Thinking) -> Vec<Effort> {
    let (names, budget): (&[&str], u32) = match (level, wire) {
        (Thinking::Minimal, Wire::Chat | Wire::Responses) => (&["minimal", "none", "low"], 512),
        (Thinking::Minimal, Wire::Gemini) => (&["minimal", "low"], 512),
        (Thinking::Minimal, Wire::Anthropic) => (&["minimal"], 512),
        (Thinking::Low, _) => (&["low"], 1024),
        (Thinking::Medium, _) => (&["medium"], 4096),
        (Thinking::High, _) => (&["high"], 16_384),
    };
    let has_budgets =
        matches!(provider_type, ProviderType::Anthropic | ProviderType::Gemini | ProviderType::Databricks);
    names
        .iter()
        .map(|name| Effort::Level(name))
        .chain(has_budgets.then_some(Effort::Budget(budget)))
        .collect()
}

/// What has been given up so that a model takes the request.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Terms {
    effort: usize,
    no_temperature: bool,
    other_cap_name: bool,
    no_cache: bool,
    schema_in_prompt: bool,
    no_stream_options: bool,
    no_stream: bool,
}

impl Terms {
    /// Gives up the part of `call` that the complaint names. Each part goes once, so this ends.
    pub fn concede(&mut self, call: &Call, complaint: &str) -> bool {
        let complaint = complaint.to_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| complaint.contains(word));
        if names(&["context length", "context window", "context size", "too long", "too large", "signature"])
        {
            return false;
        }
        // As a word, since gateways speak of their "upstream".
        let mut words = complaint.split(|c: char| !c.is_alphabetic());
        let names_streaming = words.any(|word| matches!(word, "stream" | "streaming"));
        if call.stream && !call.no_stream_options && names(&["stream_options", "include_usage"]) {
            self.no_stream_options = true;
        } else if call.stream && names_streaming {
            self.no_stream = true;
        } else if call.format.is_some()
            && names(&["schema", "response_format", "output_config.format", "mime type"])
        {
            self.schema_in_prompt = true;
        } else if call.temperature.is_some() && names(&["temperature"]) {
            self.no_temperature = true;
        } else if call.effort.is_some() && names(&["think", "reasoning", "effort", "'minimal'", "'none'"]) {
            self.effort += 1;
        } else if !call.other_cap_name && names(&["max_completion_tokens"]) {
            self.other_cap_name = true;
        } else if call.cache && names(&["prompt_cache", "cache_control"]) {
            self.no_cache = true;
        } else {
            return false;
        }
        true
    }

    /// Budgets need the counts, so streaming is given up where it goes without them.
    pub fn learn(&mut self, call: &Call, reply: &Reply) {
        self.no_stream |= call.stream && call.no_stream_options && reply.usage == Usage::default();
    }
}
