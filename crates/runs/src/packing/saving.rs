//! What packing would save on a fill, judged by its first rows.

use errand_model::Usage;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Kin, Packing,
    form::{ANSWER_FRAMING_TOKENS, INPUT_FRAMING_TOKENS},
};
use crate::{Assignment, agent::Input, quantity::Amount};

/// What is tried for an agent that does not say.
const SUGGESTED_ROWS: u32 = 20;
/// About as many as a fill deals into packs at a time.
const SAMPLED: usize = 2048;

/// A fill with rows packed, beside the same fill with a call for each row.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "PackingSaving")]
pub struct Saving {
    /// Whether the agent packs rows. If not, this is what setting `rows_per_call` would do.
    pub is_on: bool,
    pub rows_per_call: usize,
    /// The share of the tokens that packing saves. It is negative if packing takes more.
    pub percent: i64,
    pub alone: Bill,
    pub packed: Bill,
}

#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[schemars(rename = "FillBill")]
pub struct Bill {
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Null for a hosted model without a price.
    pub cost: Option<Amount>,
}

/// The kin and the size of the first rows to ask about.
#[derive(Debug, Clone, Default)]
pub struct PackSample(Vec<(Kin, usize)>);

impl PackSample {
    pub fn note(&mut self, assignment: &Assignment, input: &Input) {
        if self.0.len() < SAMPLED && super::obstacle(&assignment.agent, &assignment.model).is_none() {
            self.0.push((assignment.kin(input), input.message().len()));
        }
    }

    /// `alone` is for all the rows, with a call for each.
    pub fn saving(&self, assignment: &Assignment, alone: Bill) -> Option<Saving> {
        let Assignment { agent, model, head, .. } = assignment;
        let suggested =
            assignment.packing.is_none().then(|| Packing::new(agent, model, head, SUGGESTED_ROWS));
        let packing = suggested.as_ref().unwrap_or(&assignment.packing).as_ref()?;
        let packs = packing.deal(&self.0, |&&row| Some(row));
        let shared = packs.iter().filter(|pack| pack.len() > 1);
        let scaled = |count: usize| (count as u64 * alone.calls).checked_div(self.0.len() as u64);
        let (calls, rows) = (scaled(shared.clone().count())?, scaled(shared.map(Vec::len).sum())?);

        let added = calls * packing.head.tokens() + rows * INPUT_FRAMING_TOKENS;
        let tokens = Usage {
            input_tokens: (alone.input_tokens + added).saturating_sub(rows * head.tokens()),
            output_tokens: alone.output_tokens + (rows + calls) * ANSWER_FRAMING_TOKENS,
            ..Usage::default()
        };
        let packed = Bill {
            calls: alone.calls - rows + calls,
            input_tokens: tokens.input_tokens,
            output_tokens: tokens.output_tokens,
            cost: alone.cost.map(|_| model.rate.cost(tokens)),
        };
        let total = |bill: Bill| (bill.input_tokens + bill.output_tokens) as i64;
        let percent = (100 * (total(alone) - total(packed))).checked_div(total(alone))?;
        Some(Saving { is_on: suggested.is_none(), rows_per_call: packing.rows, percent, alone, packed })
    }
}

impl Bill {
    /// For `rows` rows that send `input_tokens` in all, with a call for each.
    pub fn alone(assignment: &Assignment, rows: u64, input_tokens: u64) -> Self {
        let (model, output_tokens) = (&assignment.model, rows * assignment.typical_output_tokens);
        let cost = model.rate.cost(Usage { input_tokens, output_tokens, ..Usage::default() });
        let is_known = model.rate.price.is_some() || model.provider.is_none();
        Self { calls: rows, input_tokens, output_tokens, cost: is_known.then_some(cost) }
    }
}
