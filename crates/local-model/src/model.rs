//! A loaded model: turns each request into an answer for the scheduler to run.

use std::{borrow::Cow, sync::Arc};

use anyhow::{Context, Result};
use errand_model::{Message, Model, ModelError, Reply, Request, Thinking};

use crate::{
    Report,
    answer::{Answer, Terms, Thought},
    files::{
        Files,
        quantized::{self, Quantized},
    },
    grammar::Grammars,
    network::{Network, Precision},
    scheduler::Scheduler,
    template::Template,
    vocabulary::Vocabulary,
};

/// The most memory for keys and values.
const KV_BUDGET: usize = 2 << 30;

pub struct LocalModel {
    prompter: Arc<Prompter>,
    scheduler: Scheduler,
}

/// What a request needs before it takes a slot.
pub struct Prompter {
    pub vocabulary: Arc<Vocabulary>,
    template: Template,
    grammars: Grammars,
}

impl LocalModel {
    pub fn load(files: &Files, report: &Report) -> Result<Self> {
        let network = || {
            let weights = Quantized::open(files, Precision::for_this_cpu(), &quantized::folder()?, report)?;
            Network::load(&files.config, &weights)
        };
        // Plain threads: one that waits for the cache's lock must not be a worker that its holder needs.
        let (prompter, network) = std::thread::scope(|scope| {
            let prompter = scope.spawn(|| Prompter::load(files));
            let network = network();
            (prompter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), network)
        });
        Ok(Self { prompter: Arc::new(prompter?), scheduler: Scheduler::start(network?, KV_BUDGET)? })
    }

    async fn answer(&self, request: &Request, urgent: bool) -> Result<Reply, ModelError> {
        if !request.tools.is_empty() {
            return Err(ModelError::Rejected(
                "the built-in model cannot call tools; use a provider".to_owned(),
            ));
        }
        let (prompter, owned, window) = (self.prompter.clone(), request.clone(), self.scheduler.window);
        let answer = tokio::task::spawn_blocking(move || prompter.begin(&owned, window))
            .await
            .map_err(|error| rejected("cannot read this request", &error.into()))??;
        if answer.is_done() {
            return Ok(answer.reply());
        }
        let kind = request.schema.as_ref().map_or(0, |schema| Arc::as_ptr(schema).addr());
        self.scheduler.run(answer, kind, request.timeout, urgent).await
    }
}

#[async_trait::async_trait]
impl Model for LocalModel {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        self.answer(request, false).await
    }

    async fn complete_first(&self, request: &Request) -> Result<Reply, ModelError> {
        self.answer(request, true).await
    }

    fn instructions<'a>(&self, request: &'a Request) -> Cow<'a, str> {
        request.instructions_with_descriptions()
    }
}

impl Prompter {
    pub fn load(files: &Files) -> Result<Self> {
        let vocabulary = Arc::new(Vocabulary::load(files).context("tokenizer.json")?);
        Ok(Self {
            template: Template::load(files)?,
            grammars: Grammars::new(vocabulary.clone())?,
            vocabulary,
        })
    }

    pub fn begin(&self, request: &Request, window: usize) -> Result<Answer, ModelError> {
        let thought = self.thought(request.thinking);
        let instructions = request.instructions_with_descriptions();
        let prompt = (self.template.prompt(
            turns(&instructions, &request.messages),
            thought.is_some(),
            &self.vocabulary,
        ))
        .map_err(|error| rejected("cannot lay out these messages", &error))?;
        if prompt.is_empty() {
            return Err(ModelError::Rejected("the prompt is empty".to_owned()));
        }
        let asked = (request.max_output_tokens as usize).max(1);
        let longest_prompt = window - asked.min(window / 4);
        if prompt.len() > longest_prompt {
            // The last tokens are the template's, which are short and not the caller's to cut.
            let excess = prompt[longest_prompt.saturating_sub(16)..].iter();
            return Err(ModelError::TooLong {
                excess_bytes: excess.map(|&token| self.vocabulary.text(token).len()).sum(),
            });
        }
        let grammar = (request.schema.as_ref().map(|schema| self.grammars.get(schema)).transpose())
            .map_err(|error| rejected("cannot follow this output schema", &error))?;
        let max_tokens = asked.min(window - prompt.len());
        let terms = Terms { grammar, thought, temperature: request.temperature, max_tokens };
        Answer::new(prompt, terms, self.vocabulary.clone())
            .map_err(|error| rejected("cannot follow this output schema", &error))
    }

    fn thought(&self, thinking: Option<Thinking>) -> Option<Thought> {
        let share = match thinking.filter(|_| self.template.can_think)? {
            Thinking::Minimal => return None,
            Thinking::Low => 0.25,
            Thinking::Medium => 0.5,
            Thinking::High => 0.7,
        };
        Some(Thought {
            open: self.vocabulary.control("<think>")?,
            close: self.vocabulary.control("</think>")?,
            share,
        })
    }
}

fn turns<'a>(instructions: &'a str, messages: &'a [Message]) -> impl Iterator<Item = (&'a str, &'a str)> {
    let system = Some(("system", instructions)).filter(|(_, text)| !text.is_empty());
    system.into_iter().chain(messages.iter().map(|message| {
        let role = match message {
            Message::User { .. } => "user",
            Message::Assistant { .. } => "assistant",
            Message::Tool { .. } => "tool",
        };
        (role, message.content())
    }))
}

/// llguidance follows its first line with a dump of its state, which holds the answer's text.
pub fn rejected(what: &str, error: &anyhow::Error) -> ModelError {
    let cause = format!("{error:#}");
    ModelError::Rejected(format!("the built-in model {what}: {}", cause.lines().next().unwrap_or_default()))
}
