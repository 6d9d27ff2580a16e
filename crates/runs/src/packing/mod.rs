//! `rows_per_call`: which catalog rows may share a call to the model, and what that call is allowed.

mod form;
mod saving;

use std::{collections::HashMap, sync::Arc, time::Duration};

use errand_liquid::Options;
use errand_model::Message;
use jiff::Timestamp;
use serde_json::{Value, json};

pub(crate) use self::form::Sheaf;
pub use self::saving::{Bill, PackSample, Saving};
use crate::{
    Assignment,
    agent::{Agent, Input, LONGEST_TIMEOUT},
    models::Endpoint,
    prompt::{Head, HeadText},
};

pub(crate) const MOST_ROWS: u32 = 100;
/// Most models turn down a request that allows a longer reply.
const LONGEST_REPLY: u64 = 16_384;
/// A pack has room for answers of this many times the typical length.
const LEEWAY: u64 = 4;

/// Rows with the same kin have the same instructions.
pub type Kin = blake3::Hash;

/// How one version of an agent packs rows.
pub struct Packing {
    /// The most in one call.
    pub rows: usize,
    pub(crate) head: Head,
    pub(crate) schema: Option<Arc<Value>>,
    /// `limits.input`, which holds for a call as a whole.
    bytes: usize,
    /// The ceiling on one row's answer, and the room that it is given in a pack.
    row_ceiling: u64,
    row_room: u64,
}

/// Why an agent's rows go one to a call, whatever it says.
pub(crate) fn obstacle(agent: &Agent, model: &Endpoint) -> Option<&'static str> {
    if agent.spec.has_tools() {
        Some("an agent with tools, knowledge, catalogs or a team takes its own steps for each row")
    } else if model.provider.is_none() {
        Some("a built-in model bills nothing, and reads the instructions once for many rows as it is")
    } else {
        None
    }
}

impl Packing {
    /// `None` where no call would hold two rows.
    pub(crate) fn new(agent: &Agent, model: &Endpoint, alone: &Head, rows: u32) -> Option<Self> {
        if rows < 2 || obstacle(agent, model).is_some() {
            return None;
        }
        let row_ceiling = u64::from(agent.spec.output_tokens(false));
        let row_room = (LEEWAY * agent.output.typical_tokens()).min(row_ceiling) + form::MOST_FRAMING_TOKENS;
        let rows = u64::from(rows).min(LONGEST_REPLY / row_room) as usize;
        let schema = form::schema(agent.output.schema());
        let head = Head::of(HeadText {
            instructions: Self::instructions(&alone.text.instructions),
            examples: examples(agent),
            schema: Some(schema.clone()),
        });
        let (schema, bytes) = (Some(Arc::new(schema)), agent.spec.limits.input());
        (rows > 1).then_some(Self { rows, head, schema, bytes, row_ceiling, row_room })
    }

    /// A pack's, from those that each of its rows would have alone.
    pub(crate) fn instructions(alone: &str) -> String {
        alone.to_owned() + form::GUIDANCE
    }

    /// Room for each answer, and as much again as one row has alone, which reasoning may take.
    pub(crate) fn output_tokens(&self, rows: usize) -> u32 {
        let rows = rows as u64;
        let all_at_their_longest = rows * (self.row_ceiling + form::MOST_FRAMING_TOKENS);
        let tokens = (self.row_ceiling + rows * self.row_room).min(all_at_their_longest);
        u32::try_from(tokens.min(LONGEST_REPLY.max(self.row_ceiling))).unwrap_or(u32::MAX)
    }

    /// Whether a row that took this many of a reply's tokens would have been cut short alone.
    pub(crate) fn is_too_long(&self, output_tokens: u64) -> bool {
        output_tokens > self.row_ceiling + form::MOST_FRAMING_TOKENS
    }

    /// Each row after the first adds half of one row's time: the wait for the first token is shared.
    pub(crate) fn timeout(one: Duration, rows: usize) -> Duration {
        (one * (rows as u32 + 1) / 2).min(LONGEST_TIMEOUT.0)
    }

    /// Deals rows into packs, in order. `about` gives a row's kin and its input's bytes, or `None` if it goes alone.
    pub fn deal<T>(
        &self,
        rows: impl IntoIterator<Item = T>,
        about: impl Fn(&T) -> Option<(Kin, usize)>,
    ) -> Vec<Vec<T>> {
        let (mut packs, mut open) = (Vec::<Vec<T>>::new(), HashMap::<Kin, (usize, usize)>::new());
        for row in rows {
            let Some((kin, bytes)) = about(&row).filter(|&(_, bytes)| bytes <= self.bytes / 2) else {
                packs.push(vec![row]);
                continue;
            };
            match open.get_mut(&kin) {
                Some((pack, held)) if packs[*pack].len() < self.rows && *held + bytes <= self.bytes => {
                    *held += bytes;
                    packs[*pack].push(row);
                }
                _ => {
                    open.insert(kin, (packs.len(), bytes));
                    packs.push(vec![row]);
                }
            }
        }
        packs
    }
}

/// All of them as one pack, so that they show the form of the answer too.
fn examples(agent: &Agent) -> Vec<Message> {
    if agent.examples.is_empty() {
        return Vec::new();
    }
    let sheaf = Sheaf::new(&agent.examples.iter().step_by(2).map(Message::content).collect::<Vec<_>>());
    let answer = sheaf.reply(agent.spec.examples.iter().map(|example| &example.output));
    vec![Message::user(sheaf.message), Message::assistant(answer)]
}

impl Assignment {
    /// Whether its instructions read anything of the row.
    pub fn instructions_vary(&self) -> bool {
        !self.agent.reads.is_empty() || !self.agent.instructions.variables().is_empty()
    }

    /// A guess that needs no look-up, for bringing rows together. What is really rendered decides what shares a call.
    pub fn kin(&self, input: &Input) -> Kin {
        if !self.instructions_vary() {
            return Kin::from_bytes([0; 32]);
        }
        let Agent { instructions, reads, .. } = &self.agent;
        let variables = input.clone().variables(|name| reads.contains(name));
        let options = Options { now: Some(Timestamp::UNIX_EPOCH), seed: Some(0), ..Options::default() };
        let text = instructions.render(&variables, &options).map_or_else(
            |_| json!(reads.iter().map(|name| variables.get(name)).collect::<Vec<_>>()).to_string(),
            |rendered| rendered.text,
        );
        blake3::hash(text.as_bytes())
    }

    /// Why `rows_per_call` has no effect, if it is set and has none.
    pub fn unpacked(&self) -> Option<String> {
        self.agent.spec.rows_per_call.filter(|&rows| rows > 1 && self.packing.is_none())?;
        let why = obstacle(&self.agent, &self.model).unwrap_or("two answers might not fit in one reply");
        Some(format!("each row has a call of its own, despite rows_per_call: {why}"))
    }
}

/// Splits `total` by weight, so that the parts add up to it exactly.
pub(crate) fn apportion(total: u64, weights: &[u64]) -> Vec<u64> {
    let whole = weights.iter().map(|&weight| u128::from(weight) + 1).sum::<u128>();
    let (mut reached, mut given) = (0, 0);
    let part = |&weight: &u64| {
        reached += u128::from(weight) + 1;
        let due = (u128::from(total) * reached / whole) as u64;
        due - std::mem::replace(&mut given, due)
    };
    weights.iter().map(part).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_add_up_to_the_total_and_follow_their_weights() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let weights: Vec<_> = (0..random.usize(1..30)).map(|_| random.u64(..5000)).collect();
            let total = random.u64(..) >> random.u32(1..64);
            assert_eq!(apportion(total, &weights).iter().sum::<u64>(), total);
        }
        assert_eq!(apportion(100, &[299, 99]), [75, 25]);
    }
}
