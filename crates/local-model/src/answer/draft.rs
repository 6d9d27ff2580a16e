//! The text of an answer so far, with its tokens. It can be cut back and continued.

use std::sync::Arc;

use anyhow::Result;
use llguidance::{Matcher, toktrie::TokenizerEnv};

use super::endings::{before_rambling, natural_end};
use crate::vocabulary::Vocabulary;

pub struct Draft {
    pub vocabulary: Arc<Vocabulary>,
    pub text: Vec<u8>,
    pub tokens: Vec<u32>,
    /// For each token, where it starts in the text and what `spent` was then.
    marks: Vec<(usize, f32)>,
    /// How much of the tokens or of the time is used, whichever is more, from 0 to 1.
    pub spent: f32,
    /// Whether something that the model meant to write was left out.
    pub shortened: bool,
}

impl Draft {
    pub fn new(vocabulary: Arc<Vocabulary>) -> Self {
        Self {
            vocabulary,
            text: Vec::new(),
            tokens: Vec::new(),
            marks: Vec::new(),
            spent: 0.0,
            shortened: false,
        }
    }

    pub fn push(&mut self, token: u32) {
        self.marks.push((self.text.len(), self.spent));
        self.tokens.push(token);
        self.text.extend(self.vocabulary.text(token));
    }

    /// Adds tokens that the grammar allows.
    pub fn write(&mut self, matcher: &mut Matcher, tokens: &[u32]) -> Result<()> {
        tokens.iter().for_each(|&token| self.push(token));
        matcher.consume_tokens(tokens)
    }

    /// Replaces the text from `keep` on with `ending`, if the grammar allows that.
    pub fn rewrite(&mut self, matcher: &mut Matcher, keep: usize, ending: &[u8]) -> Result<bool> {
        let kept = self.token_at(keep);
        let start = self.start_of(kept);
        let tokens = self.vocabulary.tokenize_bytes(&[&self.text[start..keep], ending].concat());
        let mut earlier = matcher.clone();
        earlier.rollback(self.tokens.len() - kept)?;
        if earlier.validate_tokens(&tokens)? < tokens.len() {
            return Ok(false);
        }
        *matcher = earlier;
        self.text.truncate(start);
        self.tokens.truncate(kept);
        self.marks.truncate(kept);
        self.write(matcher, &tokens).map(|()| true)
    }

    /// The index of the token that holds this byte; past the end, of the next token.
    pub fn token_at(&self, offset: usize) -> usize {
        if offset >= self.text.len() {
            return self.tokens.len();
        }
        self.marks.partition_point(|&(start, _)| start <= offset) - 1
    }

    /// Whether the value from `start` on has used its `share` of what was left when it began.
    pub fn is_overlong(&self, start: usize, share: f32) -> bool {
        let before = self.marks.get(self.token_at(start)).map_or(self.spent, |&(_, spent)| spent);
        self.spent > before + (1.0 - before) * share
    }

    /// Where to end the text from `start` on, if it rambles or is overlong.
    pub fn forced_end(&self, start: usize, share: f32) -> Option<usize> {
        let first = self.token_at(start);
        let end = match before_rambling(&self.tokens[first..]) {
            Some(count) => self.start_of(first + count),
            None if self.is_overlong(start, share) => self.text.len(),
            None => return None,
        };
        // A repetition can begin with the full stop of the sentence before it.
        let end = end + self.text[end..].iter().take_while(|byte| b".!?".contains(byte)).take(1).count();
        let (text, next) = self.text[start..].split_at(end - start);
        let whole_characters = || text.utf8_chunks().next().map_or(0, |chunk| chunk.valid().len());
        Some(start + natural_end(text, next).unwrap_or_else(whole_characters)).filter(|&end| end > start)
    }

    fn start_of(&self, token: usize) -> usize {
        self.marks.get(token).map_or(self.text.len(), |&(start, _)| start)
    }
}
