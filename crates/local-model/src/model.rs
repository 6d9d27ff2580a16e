//! A loaded model: turns each request into an answer for the scheduler to run.

use std::{borrow::Cow, sync::Arc};

use anyhow::{Context, Result};
use errand_model::{Model, ModelError, Reply, Request, Thinking};
use serde_json::Value;

use crate::{
    Report,
    answer::{Answer, Terms, Thought},
    calling,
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
        if request.tools.is_empty() {
            return self.write(request, request.schema.clone(), urgent).await;
        }
        let step = self.write(request, Some(calling::schema(request, &request.tools)), urgent).await?;
        let first = calling::read(request, step);
        if !calling::repeats_itself(request, &first) {
            return Ok(first);
        }
        let request = &Request { timeout: request.timeout.saturating_sub(first.elapsed), ..request.clone() };
        let mut last =
            calling::read(request, self.write(request, Some(calling::schema(request, &[])), urgent).await?);
        last.usage.output_tokens += first.usage.output_tokens;
        last.elapsed += first.elapsed;
        Ok(last)
    }

    async fn write(
        &self,
        request: &Request,
        schema: Option<Arc<Value>>,
        urgent: bool,
    ) -> Result<Reply, ModelError> {
        let owned = Request { sink: calling::sink(request), ..request.clone() };
        let (prompter, window) = (self.prompter.clone(), self.scheduler.window);
        let answer =
            tokio::task::spawn_blocking(move || prompter.begin_within(&owned, schema.as_ref(), window))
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
        calling::instructions(request)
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

    #[cfg(test)]
    pub fn begin(&self, request: &Request, window: usize) -> Result<Answer, ModelError> {
        self.begin_within(request, request.schema.as_ref(), window)
    }

    fn begin_within(
        &self,
        request: &Request,
        schema: Option<&Arc<Value>>,
        window: usize,
    ) -> Result<Answer, ModelError> {
        let thought = self.thought(request.thinking);
        let turns = calling::turns(request, self.template.knows_tools);
        let prompt = (self.template.prompt(
            turns.iter().map(|(role, text)| (*role, text.as_str())),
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
        let grammar = (schema.map(|schema| self.grammars.get(schema)).transpose())
            .map_err(|error| rejected("cannot follow this output schema", &error))?;
        let max_tokens = asked.min(window - prompt.len());
        let sink = request.sink.clone();
        let terms = Terms { grammar, thought, temperature: request.temperature, max_tokens, sink };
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

/// llguidance follows its first line with a dump of its state, which holds the answer's text.
pub fn rejected(what: &str, error: &anyhow::Error) -> ModelError {
    let cause = format!("{error:#}");
    ModelError::Rejected(format!("the built-in model {what}: {}", cause.lines().next().unwrap_or_default()))
}
