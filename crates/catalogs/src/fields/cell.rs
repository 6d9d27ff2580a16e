//! One field's cell in one item, and the rules by which it moves on. Nothing here reads or writes.

use errand_runs::log::RunId;
use errand_store::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fill::Ending;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CellState {
    #[default]
    Empty,
    Queued,
    /// For a cell that it reads.
    Waiting,
    Skipped,
    Filled,
    Failed,
    Edited,
    /// The agent or the inputs have changed since it was filled.
    Outdated,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct AgentCell {
    /// The latest answer. It shows until another takes its place.
    pub output: Option<Value>,
    pub(super) memo: Memo,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Memo {
    pub state: CellState,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<i64>,
    /// How the last attempt to fill it ended, and on what.
    #[serde(skip_serializing_if = "Option::is_none")]
    last: Option<(Outcome, Seen)>,
    /// Set while it is to be filled: the first answer that would do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<i64>,
    /// The answer that it awaits, and what that is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    asked: Option<(i64, Seen)>,
}

/// An edition of the field, and a hash of the item's values in the columns that this edition reads.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Seen(pub i64, pub i64);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Answered,
    Failed(String),
    Cancelled,
    /// A required input was blank, under this version of the agent.
    Lacking(i64),
}

/// Why an item cannot be asked about now.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    Edited,
    HasValue,
    Filtered,
    /// A cell that it reads is on its way.
    Upstream,
    /// A cell that it reads failed or was cancelled.
    InputUnfilled,
    /// In this slot of the binding.
    MissingInput(usize),
}

/// All that bears on a cell.
pub(super) struct Situation<'a> {
    pub obstacle: Option<Obstacle>,
    pub now: Seen,
    /// Whether the item still has the values that were seen.
    pub is_same: &'a dyn Fn(Seen) -> bool,
    /// Whether an output has nothing for any of the field's columns.
    pub is_blank: &'a dyn Fn(&Value) -> bool,
    pub version: i64,
    pub recalculate: bool,
    pub cancelling: bool,
}

impl AgentCell {
    pub fn parse(output: &str, memo: &str) -> Result<Self> {
        Ok(Self {
            output: if output.is_empty() { None } else { Some(serde_json::from_str(output)?) },
            memo: if memo.is_empty() { Memo::default() } else { serde_json::from_str(memo)? },
        })
    }

    pub fn run(&self) -> Option<RunId> {
        self.memo.run.map(RunId)
    }

    pub fn awaits(&self) -> Option<i64> {
        self.memo.asked.map(|(answer, _)| answer)
    }

    /// What it is counted under.
    pub(super) fn count(&self) -> (CellState, i64) {
        match &self.memo {
            Memo { state: CellState::Filled, last: Some((_, Seen(edition, _))), .. } => {
                (CellState::Filled, *edition)
            }
            memo => (memo.state, 0),
        }
    }

    /// How it holds back a cell that reads it, in a column that it has left blank or not.
    pub(super) fn holds_back(&self, is_blank: bool) -> Option<Obstacle> {
        match (self.memo.state, self.memo.reason.as_deref()) {
            (CellState::Queued | CellState::Waiting, _) => Some(Obstacle::Upstream),
            (CellState::Failed, _) | (_, Some("cancelled" | "input_unfilled")) if is_blank => {
                Some(Obstacle::InputUnfilled)
            }
            _ => None,
        }
    }

    pub(super) fn await_answer(&mut self, answer: i64, seen: Seen) {
        self.memo.asked = Some((answer, seen));
    }

    /// Takes in what became of its question: `None` if that was dropped unasked.
    pub(super) fn hear(&mut self, ending: Option<&Ending>, situation: &Situation<'_>) {
        let is_of_use =
            !matches!(situation.obstacle, Some(Obstacle::Edited | Obstacle::HasValue | Obstacle::Upstream));
        let asked = self.memo.asked.take().filter(|&(_, seen)| is_of_use && (situation.is_same)(seen));
        let (Some((_, seen)), Some(ending)) = (asked, ending) else { return };
        let (run, outcome) = match ending {
            Ending::Pending => return self.memo.asked = asked,
            Ending::Answered { run, output } => {
                self.output = Some(output.clone());
                (run, Outcome::Answered)
            }
            Ending::Failed { run, reason } => (run, Outcome::Failed(reason.clone())),
        };
        (self.memo.run, self.memo.last, self.memo.since) = (Some(*run), Some((outcome, seen)), None);
    }

    /// Sets its state. Returns whether it needs a question asked.
    pub(super) fn advance(&mut self, situation: &Situation<'_>) -> bool {
        let &Situation { obstacle, now, version, recalculate, .. } = situation;
        let (memo, is_empty) = (&mut self.memo, self.output.is_none());
        let changed = memo.last.as_ref().is_some_and(|&(_, seen)| !(situation.is_same)(seen));
        let is_due = match memo.last.as_ref().map(|(outcome, _)| outcome) {
            None => true,
            Some(Outcome::Answered | Outcome::Cancelled) => changed && recalculate,
            Some(Outcome::Failed(_)) => changed && (recalculate || is_empty),
            // A new version of the agent that no longer requires the input starts nothing.
            Some(Outcome::Lacking(then)) => changed || *then == version,
        };
        let wanted = is_due || memo.since.is_some();
        let skipped = |reason: &str| (CellState::Skipped, Some(reason.to_owned()));

        let standing = match obstacle {
            Some(Obstacle::Edited) => (CellState::Edited, None),
            Some(Obstacle::HasValue) => skipped("has_value"),
            Some(Obstacle::Filtered) if is_empty => skipped("filtered"),
            Some(Obstacle::InputUnfilled) if is_empty && !situation.cancelling => skipped("input_unfilled"),
            Some(Obstacle::MissingInput(_)) if is_empty => {
                memo.last = Some((Outcome::Lacking(version), now));
                skipped("missing_input")
            }
            _ if wanted && situation.cancelling => {
                if is_due {
                    memo.last = Some((Outcome::Cancelled, now));
                }
                self.at_rest(changed, situation)
            }
            Some(Obstacle::Upstream) if wanted => (CellState::Waiting, None),
            None if wanted => (CellState::Queued, None),
            _ => self.at_rest(changed, situation),
        };
        let memo = &mut self.memo;
        (memo.state, memo.reason) = standing;
        match memo.state {
            CellState::Queued => drop(memo.since.get_or_insert(0)),
            CellState::Waiting => memo.asked = None,
            _ => (memo.since, memo.asked) = (None, None),
        }
        memo.state == CellState::Queued && memo.asked.is_none()
    }

    fn at_rest(&self, changed: bool, situation: &Situation<'_>) -> (CellState, Option<String>) {
        let (state, reason) = match (self.memo.last.as_ref().map(|(outcome, _)| outcome), &self.output) {
            (Some(Outcome::Failed(reason)), _) => (CellState::Failed, Some(reason.as_str())),
            (Some(Outcome::Cancelled), None) => (CellState::Empty, Some("cancelled")),
            (Some(Outcome::Cancelled), Some(_)) => (CellState::Outdated, Some("inputs_changed")),
            (_, None) => (CellState::Empty, None),
            _ if changed => (CellState::Outdated, Some("inputs_changed")),
            (_, Some(output)) if (situation.is_blank)(output) => (CellState::Empty, Some("blank_answer")),
            _ => (CellState::Filled, None),
        };
        (state, reason.map(str::to_owned))
    }
}

/// What it takes to tell a cell's state. A new version of the agent outdates cells without a write to any.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Outlook {
    pub field: usize,
    /// `None` if the field is not at work.
    pub(super) edition: Option<i64>,
    /// The state of a cell that no pass has reached.
    pub(super) unreached: CellState,
}

impl Outlook {
    pub fn standing<'a>(&self, cell: Option<&'a AgentCell>) -> (CellState, Option<&'a str>) {
        match cell {
            None => (self.unreached, None),
            Some(cell) => match self.state(cell.count()) {
                state if state == cell.memo.state => (state, cell.memo.reason.as_deref()),
                state => (state, (state == CellState::Outdated).then_some("agent_changed")),
            },
        }
    }

    pub(super) fn state(&self, (state, edition): (CellState, i64)) -> CellState {
        match (state, self.edition) {
            (CellState::Filled, Some(current)) if current != edition => CellState::Outdated,
            (CellState::Queued | CellState::Waiting, None) => CellState::Empty,
            _ => state,
        }
    }
}
