//! Writes an answer that follows a schema.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use llguidance::{Matcher, toktrie::TokenizerEnv};

use super::{
    choice::{Choice, Label},
    cursor::{Cursor, Place},
    draft::Draft,
    endings::{before_cycle, is_snowballing, natural_end},
    sampler::{Sampler, best_of, favourite},
};
use crate::grammar::{Expected, Grammar};

/// More characters than any 64-bit number needs.
const LONGEST_NUMBER: usize = 18;

pub struct Json {
    grammar: Arc<Grammar>,
    matcher: Matcher,
    choice: Option<Choice>,
    /// The length of the text at which the current value must stop, since its label was chosen.
    stop_at: Option<usize>,
    /// The start of a list item that is being written again, because it repeated an earlier one.
    second_try: Option<usize>,
    /// The part of the remaining tokens and time that one text or list may take.
    share: f32,
}

impl Json {
    pub fn new(grammar: Arc<Grammar>) -> Self {
        let fields = grammar.schema["properties"].as_object().map(|fields| fields.len());
        let share = if fields == Some(1) { 0.85 } else { 0.6 };
        Self { matcher: grammar.matcher(), grammar, choice: None, stop_at: None, second_try: None, share }
    }

    pub fn is_done(&self) -> bool {
        self.matcher.is_stopped()
    }

    /// A matcher that fails also stops, which must not pass for a finished answer.
    pub fn check(&self) -> Result<()> {
        self.matcher.get_error().map_or(Ok(()), |error| Err(anyhow!(error)))
    }

    /// Tokens to try after the draft's, and how many logits are needed, counting back from the last.
    pub fn trial(&self) -> (&[u32], usize) {
        self.choice.as_ref().map_or((&[], 1), Choice::trial)
    }

    /// Takes the logits for [`Self::trial`].
    pub fn advance(
        &mut self,
        draft: &mut Draft,
        sampler: &mut Sampler,
        logits: &mut [Vec<f32>],
    ) -> Result<()> {
        if let Some(choice) = &mut self.choice {
            choice.score(logits, |token| stops_value(draft.vocabulary.text(token)));
        } else {
            sampler.shake(&mut logits[0]);
            let fresh = draft.text.len();
            self.write_next(draft, &mut logits[0])?;
            self.restrain(draft, fresh)?;
        }
        self.settle(draft, sampler)
    }

    /// Writes all that needs no logits.
    pub fn settle(&mut self, draft: &mut Draft, sampler: &mut Sampler) -> Result<()> {
        loop {
            if let Some(choice) = &self.choice {
                let Some(label) = choice.winner() else { return Ok(()) };
                draft.write(&mut self.matcher, &label.tokens)?;
                self.stop_at = Some(draft.text.len());
                self.choice = None;
            }
            // At its `maxLength` the grammar would close a text, even in the middle of a word.
            if self.is_done() || self.limited_text(&Cursor::after(&draft.text)).is_some() {
                return Ok(());
            }
            let forced = self.matcher.compute_ff_tokens();
            if !forced.is_empty() {
                let fresh = draft.text.len();
                draft.write(&mut self.matcher, &forced)?;
                self.restrain(draft, fresh)?;
                continue;
            }
            self.choice = Choice::new(self.labels(draft)?, sampler);
            if self.choice.is_none() {
                return Ok(());
            }
        }
    }

    fn expected(&self, cursor: &Cursor) -> Expected<'_> {
        Expected::at(&self.grammar.schema, cursor.path(cursor.open.len()))
    }

    /// The start and the `maxLength` of the free text that the cursor is in.
    fn limited_text(&self, cursor: &Cursor) -> Option<(usize, usize)> {
        let Place::Text(quote) = cursor.place else { return None };
        let expected = self.expected(cursor);
        Some((quote + 1, expected.max_length()?)).filter(|_| expected.labels().is_none())
    }

    /// The ways to finish the current value, if the schema lists them.
    fn labels(&mut self, draft: &Draft) -> Result<Vec<Label>> {
        // These bytes are certain, but may share a token with what follows them.
        let pending = self.matcher.compute_ff_bytes();
        let text = [&draft.text[..], &pending].concat();
        let cursor = Cursor::after(&text);
        let start = match cursor.place {
            Place::Text(start) | Place::Bare(start) => start,
            Place::BeforeValue => text.len(),
            Place::Between | Place::Name(_) => return Ok(Vec::new()),
        };
        if self.stop_at.is_some_and(|chosen| chosen > start && chosen <= text.len()) {
            return Ok(Vec::new());
        }
        let mut listed = self.expected(&cursor).labels().unwrap_or_default();
        if let Some(list) = cursor.open.last().filter(|_| self.second_try == Some(start)) {
            listed.retain(|label| list.values.iter().all(|item| text[item.clone()] != *label.as_bytes()));
        }
        // A closing quote is left to the grammar, since it shares a token with what follows it.
        let rests: Vec<&[u8]> = (listed.iter())
            .filter_map(|label| {
                label.strip_suffix('"').unwrap_or(label).as_bytes().strip_prefix(&text[start..])
            })
            .collect();
        let mut labels = Vec::new();
        for rest in &rests {
            let tokens = draft.vocabulary.tokenize_bytes(&[&pending, *rest].concat());
            if self.matcher.validate_tokens(&tokens)? == tokens.len() {
                let must_stop = rests.iter().any(|other| other.len() > rest.len() && other.starts_with(rest));
                labels.push(Label::new(tokens, must_stop));
            }
        }
        Ok(labels)
    }

    fn write_next(&mut self, draft: &mut Draft, logits: &mut [f32]) -> Result<()> {
        let vocabulary = draft.vocabulary.clone();
        let cursor = Cursor::after(&draft.text);
        if let (Some(quote), Some(list)) = (self.second_try, cursor.open.last())
            && quote + 1 == draft.text.len()
        {
            for item in &list.values {
                logits[draft.tokens[draft.token_at(item.start + 1)] as usize] = f32::NEG_INFINITY;
            }
        }
        let favourite = favourite(logits).context("the model's logits are not numbers")?;
        let wish = vocabulary.text(favourite);
        let must_stop = self.stop_at == Some(draft.text.len())
            || matches!(cursor.place, Place::Bare(start) if is_endless_number(&draft.text[start..]));
        // Checking one token is far cheaper than listing all that are allowed.
        if !must_stop && !wish.is_empty() && self.matcher.validate_tokens(&[favourite])? == 1 {
            return draft.write(&mut self.matcher, &[favourite]);
        }

        let wants_out = matches!(cursor.place, Place::Text(quote) if quote + 1 < draft.text.len())
            && (vocabulary.is_stop(favourite) || wish.starts_with(b"\n") || wish.contains(&b'"'));
        if let Some((start, limit)) = self.limited_text(&cursor).filter(|_| !wants_out) {
            let text = &draft.text[start..];
            if characters(text) + characters(wish) > limit
                && let Some(end) = natural_end(text, wish)
                && draft.rewrite(&mut self.matcher, start + end, b"\"")?
            {
                draft.shortened = true;
                return Ok(());
            }
        }

        let allowed = self.matcher.compute_mask()?;
        let up_to_quote =
            wish.iter().position(|&byte| byte == b'"').map_or(&b"\""[..], |quote| &wish[..=quote]);
        let preferred = allowed.iter().filter(|&token| match vocabulary.text(token) {
            text if must_stop => stops_value(text),
            text => wants_out && (text.starts_with(b"\"") || text.starts_with(up_to_quote)),
        });
        let token = best_of(logits, preferred).or_else(|| best_of(logits, allowed.iter()));
        draft.write(&mut self.matcher, &[token.context("the schema allows no next token")?])
    }

    /// Ends the text, list or open-ended object that has run away, where the schema lets it end.
    /// `fresh` is where the text that has not been looked at starts.
    fn restrain(&mut self, draft: &mut Draft, fresh: usize) -> Result<()> {
        if self.mend_closed_lists(draft, fresh)? || self.is_done() {
            return Ok(());
        }
        let cursor = Cursor::after(&draft.text);
        for (depth, container) in cursor.open.iter().enumerate() {
            let Some(last) = container.values.last() else { continue };
            let between_fields = depth + 1 == cursor.open.len() && matches!(cursor.place, Place::Name(_));
            let (ending, overlong) = match container.is_list {
                true => (b"]", draft.is_overlong(container.start, self.share)),
                false => (b"}", between_fields && draft.is_overlong(container.start, 0.9)),
            };
            if container.is_list && self.end_repeating_list(draft, &cursor, depth)? {
                return Ok(());
            }
            if overlong && self.cut(draft, last.end, ending)? {
                draft.shortened = true;
                return Ok(());
            }
        }
        if let Place::Text(quote) = cursor.place
            && let Some(end) = draft.forced_end(quote + 1, self.share)
            && self.expected(&cursor).labels().is_none()
        {
            draft.shortened |= self.cut(draft, end, b"\"")?;
        }
        Ok(())
    }

    /// One token can end an item and its list together, so such a list is looked at as it was just before.
    fn mend_closed_lists(&mut self, draft: &mut Draft, fresh: usize) -> Result<bool> {
        for at in fresh..draft.text.len() {
            if draft.text[at] == b']' {
                let cursor = Cursor::after(&[&draft.text[..at], b" "].concat());
                if let (Place::Between, Some(depth)) = (cursor.place, cursor.open.len().checked_sub(1))
                    && self.end_repeating_list(draft, &cursor, depth)?
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Texts and objects may not repeat at all; numbers and labels may, short of a cycle.
    fn end_repeating_list(&mut self, draft: &mut Draft, cursor: &Cursor, depth: usize) -> Result<bool> {
        let values = &cursor.open[depth].values;
        let items: Vec<&[u8]> = values.iter().map(|item| &draft.text[item.clone()]).collect();
        let Some((last, earlier)) = items.split_last() else { return Ok(false) };
        let (repeats, snowballs) = (earlier.contains(last), is_snowballing(&items));
        if !repeats && !snowballs {
            return Ok(false);
        }
        let schema = &self.grammar.schema;
        let is_free =
            matches!(last[0], b'"' | b'{') && Expected::at(schema, cursor.path(depth + 1)).labels().is_none();
        if !(is_free || repeats && Expected::at(schema, cursor.path(depth)).wants_unique_items()) {
            return before_cycle(&items, 8)
                .map_or(Ok(false), |kept| self.cut(draft, values[kept - 1].end, b"]"));
        }
        let (is_text, start, before) =
            (last[0] == b'"', values[earlier.len()].start, values[earlier.len() - 1].end);
        if self.cut(draft, before, b"]")? {
            return Ok(true);
        }
        if !is_text || self.second_try >= Some(start) {
            return Ok(false);
        }
        self.second_try = Some(start);
        self.cut(draft, start + 1, b"")
    }

    fn cut(&mut self, draft: &mut Draft, keep: usize, ending: &[u8]) -> Result<bool> {
        let done = draft.rewrite(&mut self.matcher, keep, ending)?;
        self.stop_at = self.stop_at.filter(|_| !done);
        Ok(done)
    }
}

fn stops_value(token: &[u8]) -> bool {
    token.first().is_some_and(|first| b"\",]}".contains(first))
}

/// Whether one more digit would be more than a 64-bit number holds.
fn is_endless_number(number: &[u8]) -> bool {
    let exponent = number.iter().skip_while(|byte| !matches!(byte, b'e' | b'E'));
    number.len() >= LONGEST_NUMBER || exponent.filter(|byte| byte.is_ascii_digit()).count() >= 2
}

/// The length of JSON string content, as `maxLength` counts it.
fn characters(content: &[u8]) -> usize {
    let quoted = [b"\"", content, b"\""].concat();
    let text =
        serde_json::from_slice(&quoted).unwrap_or_else(|_| String::from_utf8_lossy(content).into_owned());
    text.chars().count()
}
