//! What a fill will do and cost, and what a person should hear before it starts.

use errand_runs::{
    Assignment,
    agent::{Binding, Input},
    packing::{Bill, PackSample, Saving},
    quantity::Amount,
};

use super::{Column, Plan};
use crate::Catalog;

/// Packing is suggested from this share of the tokens on.
const WORTH_PACKING_PERCENT: i64 = 10;
/// An input is often blank from this share of the rows on.
const OFTEN_PERCENT: u64 = 20;

/// Each row is counted once, in `rows` and in one of the counts after it.
#[derive(Debug, Clone, Default, serde::Serialize, schemars::JsonSchema)]
#[schemars(rename = "FillEstimate")]
pub struct Estimate {
    pub rows: u64,
    /// Each takes a run.
    pub to_ask: u64,
    /// They share the run of an earlier row.
    pub sharing: u64,
    /// They were answered before, for the same agent and inputs.
    pub answered: u64,
    pub filtered_out: u64,
    pub missing_input: u64,
    /// Every column to fill already has a value.
    pub already_filled: u64,
    pub past_limit: u64,
    /// Whether the counts are scaled up from a sample of the rows.
    pub sampled: bool,

    pub input_tokens: u64,
    pub output_tokens: u64,
    pub credits: Amount,
    /// `None` for a hosted model without a price.
    pub cost: Option<Amount>,
    /// What `rows_per_call` saves, which the figures above include; or what it would save, if that is worth having.
    pub packing: Option<Saving>,
    #[serde(skip)]
    sample: PackSample,
    /// The columns whose values go to the model.
    pub columns_sent: Vec<String>,
    pub warnings: Vec<String>,
}

/// What was seen of each of the binding's inputs.
pub(crate) struct Blanks {
    /// Rows that are asked about.
    pub rows: u64,
    /// In how many of them each input is blank.
    pub by_slot: Vec<u64>,
    /// How many rows each required input caused to be skipped.
    pub skipped_by_slot: Vec<u64>,
}

impl Blanks {
    pub fn new(binding: &Binding) -> Self {
        let zeros = vec![0; binding.slots.len()];
        Self { rows: 0, by_slot: zeros.clone(), skipped_by_slot: zeros }
    }

    pub fn note_asked(&mut self, binding: &Binding, input: &Input) {
        self.rows += 1;
        for (slot, blank) in binding.slots.iter().zip(&mut self.by_slot) {
            *blank += u64::from(!input.values.contains_key(&slot.name));
        }
    }
}

impl Estimate {
    /// From the rows that were looked at, to all that they stand for.
    pub(crate) fn scale_to(&mut self, rows: u64, blanks: &mut Blanks) {
        let seen = std::mem::replace(&mut self.rows, rows).max(1);
        let Self { to_ask, answered, filtered_out, missing_input, already_filled, input_tokens, .. } = self;
        let counts =
            [to_ask, answered, filtered_out, missing_input, already_filled, input_tokens, &mut blanks.rows];
        for count in counts.into_iter().chain(&mut blanks.by_slot).chain(&mut blanks.skipped_by_slot) {
            *count = (*count * rows + seen / 2) / seen;
        }
        self.sampled = true;
    }

    pub(crate) fn note_asked(&mut self, assignment: &Assignment, input: &Input) {
        self.input_tokens += assignment.typical_input_tokens(input);
        self.sample.note(assignment, input);
    }

    pub(crate) fn price(&mut self, assignment: &Assignment) {
        let alone = Bill::alone(assignment, self.to_ask, self.input_tokens);
        let saving = std::mem::take(&mut self.sample).saving(assignment, alone);
        let in_use = saving.as_ref().filter(|saving| saving.is_on);
        let bill = in_use.map_or(alone, |saving| saving.packed);
        (self.input_tokens, self.output_tokens, self.cost) =
            (bill.input_tokens, bill.output_tokens, bill.cost);
        self.credits = assignment.model.rate.credits().times(bill.calls);
        if in_use.is_some() && self.to_ask > 1 && bill.calls == alone.calls {
            self.warnings.push(
                "each row has a call of its own, despite rows_per_call: no two have the same instructions and fit \
                 limits.input together".into(),
            );
        }
        self.warnings.extend(assignment.unpacked().filter(|_| self.to_ask > 1));
        // Answers cost more than prompts, so fewer tokens are not always less money.
        let is_worth_it =
            |saving: &Saving| saving.percent >= WORTH_PACKING_PERCENT && saving.packed.cost <= alone.cost;
        self.packing = saving
            .filter(|saving| saving.packed.calls < alone.calls && (saving.is_on || is_worth_it(saving)));
    }

    pub(crate) fn describe_inputs(
        &mut self,
        catalog: &Catalog,
        binding: &Binding,
        blanks: &Blanks,
        selected: bool,
    ) {
        let (names, rows) = (catalog.column_names(), blanks.rows);
        for ((slot, &blank), &skipped) in
            binding.slots.iter().zip(&blanks.by_slot).zip(&blanks.skipped_by_slot)
        {
            let Some(column) = slot.source.map(|column| names[column]) else {
                self.warnings.push(format!("the agent reads {:?}, but there is no such column", slot.name));
                continue;
            };
            if blank < rows && !self.columns_sent.iter().any(|sent| sent == column) {
                self.columns_sent.push(column.to_owned());
            }
            if skipped > 0 && skipped * 100 >= self.rows.saturating_sub(self.filtered_out) * OFTEN_PERCENT {
                self.warnings.push(format!(
                    "the required input {column:?} is blank in {skipped} of {} rows, which are skipped",
                    self.rows
                ));
            } else if blank > 0 && (slot.read || selected) && blank * 100 >= rows * OFTEN_PERCENT {
                self.warnings.push(format!(
                    "the agent reads {column:?}, which is blank in {blank} of {rows} rows; to skip those, make it a \
                     required input, or filter the rows"
                ));
            }
        }
    }

    pub(super) fn describe_outputs(&mut self, plan: &Plan) {
        for target in &plan.targets {
            let wanted = target.field.as_ref().unwrap_or(&plan.agent);
            if let Column::New(name) = &target.column
                && name != wanted
            {
                self.warnings.push(format!(
                    "there is already a column {wanted:?}, so the answers go in {name:?}; to fill its blanks instead, \
                     give --into {wanted}={wanted}"
                ));
            }
        }
    }

    pub(crate) fn describe_limits(&mut self, assignment: &Assignment) {
        let runs_left = assignment.runs_left();
        if self.to_ask > runs_left {
            self.warnings.push(format!(
                "this takes {} runs, but the daily limit of {} (limits.daily_runs) leaves {runs_left} for today; it will \
                 stop there, and can go on after midnight UTC or with a higher limit",
                self.to_ask,
                assignment.daily_runs(),
            ));
        }
        let cost = self.cost.unwrap_or_default();
        for standing in assignment
            .budgets
            .iter()
            .filter(|standing| cost.0 > (standing.budget.0 - standing.spent.0).max(0))
        {
            self.warnings.push(format!(
                "this may cost {}, more than is left of {}",
                cost.dollars(),
                standing.name()
            ));
        }
    }
}
