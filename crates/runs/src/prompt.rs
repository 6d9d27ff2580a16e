//! What a model is sent: the fixed part first, so that prefix caches work, then the input as data
//! in a message of its own.

use errand_liquid::{Options, Resolver};
use errand_model::{Message, Request};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Assignment, Failure, Mandate, Reason,
    agent::{Agent, Input},
    quantity::Size,
};

/// The part of a prompt that comes from definitions alone. The log keeps it once, and each run
/// records only how it differed.
pub(crate) struct Head {
    pub hash: String,
    pub text: HeadText,
    /// How much of the instructions is the brand's guidelines.
    brand_bytes: usize,
    pub schema_bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct HeadText {
    /// Unrendered.
    pub instructions: String,
    pub examples: Vec<Message>,
    pub schema: Option<Value>,
}

impl Head {
    pub fn new(agent: &Agent, brand: String) -> Self {
        let brand_bytes = brand.len();
        let text = HeadText {
            instructions: brand + &agent.spec.instructions,
            examples: agent.examples.clone(),
            schema: agent.output.asked.as_deref().cloned(),
        };
        Self { brand_bytes, ..Self::of(text) }
    }

    pub fn of(text: HeadText) -> Self {
        let hash = blake3::hash(json!(text).to_string().as_bytes()).to_hex()[..24].to_owned();
        let schema_bytes = text.schema.as_ref().map_or(0, |schema| schema.to_string().len());
        Self { hash, text, brand_bytes: 0, schema_bytes }
    }

    /// About how many it is, at four bytes each.
    pub fn tokens(&self) -> u64 {
        let examples: usize = self.text.examples.iter().map(|message| message.content().len()).sum();
        (self.text.instructions.len() + examples + self.schema_bytes) as u64 / 4
    }

    /// The size of what `request` sends. No tokenizer makes more tokens than there are bytes.
    pub fn bytes(&self, request: &Request) -> u64 {
        const FRAMING: usize = 16;
        let calls = |message: &Message| match message {
            Message::Assistant { tool_calls, replay, .. } if !tool_calls.is_empty() => {
                json!([tool_calls, replay]).to_string().len()
            }
            _ => 0,
        };
        let messages: usize =
            request.messages.iter().map(|message| message.content().len() + calls(message) + FRAMING).sum();
        let tools: usize = request.tools.iter().map(|tool| json!(tool).to_string().len()).sum();
        (request.instructions.len() + messages + tools + self.schema_bytes + FRAMING) as u64
    }
}

pub(crate) struct Prompt {
    pub request: Request,
    pub warnings: Vec<String>,
}

/// How much input a prompt may hold, and who says so.
#[derive(Clone, Copy)]
pub(crate) enum Room {
    InputLimit,
    ContextWindow { bytes: usize },
}

const REPAIR: &str = "That was not accepted: ";

pub(crate) fn is_repair(message: &Message) -> bool {
    message.content().starts_with(REPAIR)
}

impl Prompt {
    pub async fn build(
        assignment: &Assignment,
        mandate: &Mandate,
        mut input: Input,
        room: Room,
        options: &Options,
        resolver: &dyn Resolver,
    ) -> Result<Self, Failure> {
        let Assignment { agent, head, .. } = assignment;
        let limit = agent.spec.limits.input();
        let bound = || match room {
            Room::InputLimit => format!("the input limit of {} (limits.input)", Size(limit)),
            Room::ContextWindow { .. } => "the model's context window".to_owned(),
        };
        let bytes = if let Room::ContextWindow { bytes } = room { bytes } else { limit };
        let (message, cut) = input.fit(bytes).ok_or_else(|| {
            Failure::new(Reason::InputTooLarge, format!("the input cannot be cut to fit {}", bound()))
        })?;
        let mut warnings = Vec::new();
        if !cut.is_empty() {
            warnings.push(format!("the input was truncated to fit {}; cut: {}", bound(), cut.join(", ")));
        }

        let messages =
            agent.examples.iter().chain(&mandate.history).cloned().chain([Message::user(message)]).collect();
        let rendered = agent
            .instructions
            .render_with(&input.variables(|name| agent.reads.contains(name)), options, resolver)
            .await;
        let rendered =
            rendered.map_err(|error| Failure::new(Reason::TemplateError, format!("instructions:{error}")))?;
        if let Some(reason) = rendered.aborted {
            return Err(Failure::new(Reason::Aborted, reason));
        }
        warnings
            .extend(rendered.empty.iter().map(|variable| format!("the variable {variable} rendered empty")));

        let mut instructions = rendered.text;
        instructions.insert_str(0, &head.text.instructions[..head.brand_bytes]);
        instructions += &mandate.guidance(&agent.spec);
        let request = Request {
            instructions,
            messages,
            schema: agent.output.asked.clone(),
            tools: Vec::new(),
            thinking: agent.spec.thinking,
            temperature: agent.spec.temperature,
            max_output_tokens: agent.spec.output_tokens(assignment.model.provider.is_none()),
            timeout: agent.spec.limits.timeout(),
            sink: None,
        };
        Ok(Self { request, warnings })
    }

    /// Makes room by halving the longest result of a tool, which stays beside its call. Returns whether it could.
    pub fn shorten_a_result(&mut self) -> bool {
        const SHORTEST: usize = 400;
        let results = self.request.messages.iter_mut().filter_map(|message| match message {
            Message::Tool { content, .. } if content.len() > SHORTEST => Some(content),
            _ => None,
        });
        let Some(longest) = results.max_by_key(|content| content.len()) else { return false };
        longest.truncate(longest.floor_char_boundary(longest.len() / 2));
        longest.push_str("\n[cut here, for room]");
        true
    }

    /// Makes room by dropping the oldest exchange after the examples, whole. Returns whether there was one.
    pub fn forget_an_exchange(&mut self, examples: usize) -> bool {
        let messages = &mut self.request.messages;
        let is_spoken = |message: &Message| matches!(message, Message::User { .. }) && !is_repair(message);
        let next = messages.iter().skip(examples + 1).position(is_spoken);
        next.map(|next| drop(messages.drain(examples..=examples + next))).is_some()
    }

    /// Adds the turns that ask the model to mend its answer.
    pub fn ask_again(&mut self, answer: &str, fault: &str) {
        const LONGEST_ECHO: usize = 4000;
        if !answer.trim().is_empty() {
            self.request
                .messages
                .push(Message::assistant(&answer[..answer.floor_char_boundary(LONGEST_ECHO)]));
        }
        let form =
            if self.request.schema.is_some() { ", with only JSON that matches the schema" } else { "" };
        self.request.messages.push(Message::user(format!("{REPAIR}{fault}. Answer again{form}.")));
    }
}

impl Assignment {
    /// About how many tokens a run on `input` sends, at four bytes each.
    pub fn typical_input_tokens(&self, input: &Input) -> u64 {
        self.head.tokens() + input.message().len().min(self.agent.spec.limits.input()).div_ceil(4) as u64
    }
}
