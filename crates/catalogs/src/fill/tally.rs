//! What a cell's job commits: answers, the fill's totals, and the questions that it has left.

use errand_runs::{
    Halt, Turn, Verdict,
    log::{self, RunId},
};
use errand_store::{
    Error, Result, Statement, Writes,
    jobs::{Batch, Outcome},
    params,
};

use super::{WITHDRAW, cell::Payload};

static ANSWER: Statement = Statement::rows(
    "UPDATE answers SET run = v.column2, output = v.column3, reason = v.column4 FROM (VALUES {rows}) AS v
     WHERE answers.id = v.column1",
);
static ARRIVE: Statement =
    Statement::rows("INSERT INTO arrivals (field, answer) VALUES {rows} ON CONFLICT DO NOTHING");
static TOTALS: Statement = Statement::deltas(
    2,
    "INSERT INTO fill_totals AS t (fill, outcome, runs, warned, input_tokens, output_tokens, cost) VALUES {rows}
     ON CONFLICT (fill, outcome) DO UPDATE SET runs = t.runs + excluded.runs, warned = t.warned + excluded.warned,
         input_tokens = t.input_tokens + excluded.input_tokens,
         output_tokens = t.output_tokens + excluded.output_tokens, cost = t.cost + excluded.cost",
);
static HALT: Statement = Statement::deltas(
    2,
    "UPDATE fills SET halt = v.column2 FROM (VALUES {rows}) AS v WHERE fills.id = v.column1",
);

/// Any cell that still awaits the answer hears of this, and asks anew.
pub(super) fn withdraw(writes: &mut Writes, field: Batch, Payload(_, answer, run, ..): Payload) {
    writes.extend(&log::call_off(RunId(run)));
    writes.add(&WITHDRAW, params![answer]);
    writes.add(&ARRIVE, params![field.0, answer]);
}

pub(super) fn wait_out(
    fill: Batch,
    halt: &Halt,
    payload: Option<String>,
    mut writes: Writes,
) -> Result<Outcome> {
    let until = halt.until.as_millisecond();
    writes.add(&HALT, params![fill.0, serde_json::to_string(halt)?]);
    writes.defer(fill, until);
    Ok(Outcome::Snooze { until: Some(until), payload, writes })
}

/// What a job's turns come to. The job stays for the questions that are left.
#[derive(Default)]
pub(super) struct Tally {
    fill: Batch,
    is_field: bool,
    pub writes: Writes,
    left: Vec<Payload>,
    until: Option<i64>,
    halt: Option<Halt>,
}

impl Tally {
    pub fn new(fill: Batch, is_field: bool) -> Self {
        Self { fill, is_field, ..Self::default() }
    }

    /// The turn's own writes are the caller's to add.
    pub fn add(&mut self, mut payload: Payload, turn: Turn) -> Result<()> {
        let (Payload(_, answer, run, ..), fill, tokens) = (payload, self.fill.0, turn.spent.tokens);
        let (outcome, ending) = match turn.verdict {
            Verdict::Succeeded(output) => ("succeeded", Some((Some(serde_json::to_string(&output)?), None))),
            Verdict::Failed(failure) => {
                (failure.reason.as_str(), Some((None, Some(failure.reason.as_str()))))
            }
            Verdict::Later { until, .. } => {
                self.until = self.until.max(until.map(|until| until.as_millisecond()));
                ("queued", None)
            }
            Verdict::Halted(halt) => {
                self.halt = Some(halt);
                ("queued", None)
            }
            Verdict::Waiting(_) => {
                return Err(Error::Invalid("a cell's run cannot wait for a person".into()));
            }
        };
        let (input, output, warned) = (tokens.input_tokens, tokens.output_tokens, !turn.warnings.is_empty());
        self.writes
            .add(&TOTALS, params![fill, outcome, ending.is_some(), warned, input, output, turn.spent.cost.0]);
        let Some((output, reason)) = ending else {
            // A row that a shared call did not settle stays out of the next.
            payload.4 |= turn.is_set_apart;
            self.left.push(payload);
            return Ok(());
        };
        self.writes.add(&ANSWER, params![answer, run, output, reason]);
        if self.is_field {
            self.writes.add(&ARRIVE, params![fill, answer]);
        }
        Ok(())
    }

    pub fn outcome(self) -> Result<Outcome> {
        let Self { fill, writes, left, until, halt, .. } = self;
        if left.is_empty() {
            return Ok(Outcome::Done(writes));
        }
        let payload = Some(Payload::write(&left)?);
        match halt {
            Some(halt) => wait_out(fill, &halt, payload, writes),
            None => Ok(Outcome::Snooze { until, payload, writes }),
        }
    }
}
