//! One call's side of decoding: which tokens it needs logits for, and what it makes of them.

mod choice;
mod cursor;
mod draft;
mod endings;
mod json;
mod sampler;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use anyhow::{Context, Result};
use errand_model::{Ending, Reply, Sink, Usage};
use llguidance::toktrie::TokenizerEnv;

use self::{
    draft::Draft,
    endings::before_rambling,
    json::Json,
    sampler::{Sampler, best_of, favourite},
};
use crate::{grammar::Grammar, vocabulary::Vocabulary};

/// What an answer may be.
pub struct Terms {
    pub grammar: Option<Arc<Grammar>>,
    pub thought: Option<Thought>,
    pub temperature: Option<f64>,
    pub max_tokens: usize,
    pub sink: Option<Sink>,
}

/// Reasoning before the answer, between two control tokens.
#[derive(Clone, Copy)]
pub struct Thought {
    pub open: u32,
    pub close: u32,
    /// The part of the tokens and of the time that it may take.
    pub share: f32,
}

pub struct Answer {
    /// The prompt, the reasoning, the draft, and any label on trial.
    tokens: Vec<u32>,
    prompt_length: usize,
    draft_start: usize,
    max_tokens: usize,
    /// Set until the reasoning ends.
    thought: Option<Thought>,
    draft: Draft,
    json: Option<Json>,
    sampler: Sampler,
    ending: Option<Ending>,
    sink: Option<Sink>,
}

impl Answer {
    pub fn new(prompt: Vec<u32>, terms: Terms, vocabulary: Arc<Vocabulary>) -> Result<Self> {
        let mut answer = Self {
            prompt_length: prompt.len(),
            draft_start: prompt.len(),
            tokens: prompt,
            max_tokens: terms.max_tokens,
            thought: terms.thought,
            draft: Draft::new(vocabulary),
            json: terms.grammar.map(Json::new),
            sampler: Sampler::new(terms.temperature),
            ending: None,
            sink: terms.sink,
        };
        match terms.thought {
            // Some templates open the reasoning themselves.
            Some(thought) if answer.tokens.iter().rev().take(2).any(|&token| token == thought.open) => {}
            Some(thought) => answer.tokens.push(thought.open),
            None => answer.start_draft()?,
        }
        Ok(answer)
    }

    /// Everything that the network must have read for the next step.
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// How many of the last of those tokens need logits.
    pub fn wanted(&self) -> usize {
        self.json.as_ref().map_or(1, |json| json.trial().1)
    }

    /// The most tokens that there can be.
    pub fn longest(&self) -> usize {
        self.prompt_length + self.max_tokens
    }

    /// Takes the wanted logits. `time_spent` is the part of the timeout that has passed.
    pub fn advance(&mut self, logits: &mut [Vec<f32>], time_spent: f32) -> Result<()> {
        let written =
            if self.thought.is_some() { self.tokens.len() - self.prompt_length } else { self.written() };
        self.draft.spent = time_spent.max((written + 1) as f32 / self.max_tokens as f32);
        if let Some(thought) = self.thought {
            return self.think(thought, &mut logits[0]);
        }
        match &mut self.json {
            Some(json) => json.advance(&mut self.draft, &mut self.sampler, logits)?,
            None => self.write_plain(&mut logits[0])?,
        }
        self.take_stock()
    }

    pub fn is_done(&self) -> bool {
        self.ending.is_some()
    }

    pub fn reply(&self) -> Reply {
        Reply {
            text: String::from_utf8_lossy(&self.draft.text).trim().to_owned(),
            ending: self.ending.unwrap_or(Ending::CutShort),
            shortened: self.draft.shortened,
            usage: Usage {
                input_tokens: self.prompt_length as u64,
                output_tokens: self.written().min(self.max_tokens) as u64,
                reasoning_tokens: (self.draft_start - self.prompt_length).min(self.max_tokens) as u64,
                ..Usage::default()
            },
            ..Reply::default()
        }
    }

    fn written(&self) -> usize {
        self.draft_start - self.prompt_length + self.draft.tokens.len()
    }

    /// The next token of unconstrained text, or `None` where the model stops.
    fn next_word(&mut self, logits: &mut [f32], also_stop: Option<u32>) -> Result<Option<u32>> {
        self.sampler.shake(logits);
        let vocabulary = &self.draft.vocabulary;
        let stops = |token: u32| vocabulary.is_stop(token) || Some(token) == also_stop;
        let usable = |token: &u32| stops(*token) || !vocabulary.text(*token).is_empty();
        let token = favourite(logits).context("the model's logits are not numbers")?;
        let token =
            Some(token).filter(usable).or_else(|| best_of(logits, (0..logits.len() as u32).filter(usable)));
        Ok(token.filter(|&token| !stops(token)))
    }

    fn think(&mut self, thought: Thought, logits: &mut [f32]) -> Result<()> {
        let goes_on =
            self.draft.spent < thought.share && before_rambling(&self.tokens[self.prompt_length..]).is_none();
        if let Some(token) = self.next_word(logits, Some(thought.close))?.filter(|_| goes_on) {
            self.tokens.push(token);
            return Ok(());
        }
        self.tokens.push(thought.close);
        self.tokens.extend(self.draft.vocabulary.tokenize_bytes(b"\n\n"));
        self.start_draft()
    }

    fn start_draft(&mut self) -> Result<()> {
        self.thought = None;
        self.draft_start = self.tokens.len();
        if let Some(json) = &mut self.json {
            json.settle(&mut self.draft, &mut self.sampler)?;
        }
        self.take_stock()
    }

    fn write_plain(&mut self, logits: &mut [f32]) -> Result<()> {
        let end = match self.next_word(logits, None)? {
            Some(token) => {
                self.draft.push(token);
                self.draft.forced_end(0, 0.9).inspect(|_| self.draft.shortened = true)
            }
            None => Some(self.draft.text.len()),
        };
        if let Some(end) = end {
            self.draft.text.truncate(end);
            self.ending = Some(Ending::Complete);
        }
        Ok(())
    }

    /// Brings the tokens into line with the draft, notes whether the answer has ended, and shows it.
    fn take_stock(&mut self) -> Result<()> {
        self.tokens.truncate(self.draft_start);
        self.tokens.extend(&self.draft.tokens);
        if let Some(json) = &self.json {
            json.check()?;
            self.tokens.extend(json.trial().0);
            if json.is_done() && self.written() <= self.max_tokens {
                self.ending = Some(Ending::Complete);
            }
        }
        if self.tokens.len() >= self.longest() {
            self.ending.get_or_insert(Ending::CutShort);
        }
        if let Some(sink) = &self.sink {
            // A token may end inside a character.
            let text = String::from_utf8_lossy(&self.draft.text);
            sink.tell(text.trim_end_matches(char::REPLACEMENT_CHARACTER).trim());
        }
        Ok(())
    }
}
