//! How a field stands.

use errand_runs::quantity::Amount;
use errand_store::{Conn, Result, Time};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{CellState, Sheet, Target, pass::Purpose};
use crate::{Catalogs, FieldSpec, fill::Progress};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Field")]
pub struct FieldStatus {
    pub name: String,
    /// With its inputs and outputs spelled out.
    pub spec: FieldSpec,
    pub state: FieldState,
    /// Why it is halted or broken.
    pub message: Option<String>,
    /// When a halted field tries again.
    #[schemars(with = "Option<Time>")]
    pub resumes_at: Option<Timestamp>,
    /// The agent's published version.
    pub version: Option<i64>,
    pub columns: Vec<String>,
    pub counts: CellCounts,
    /// All its runs so far, and what they cost.
    pub runs: u64,
    pub cost: Amount,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FieldState {
    Idle,
    Filling,
    Paused,
    /// By a limit, a budget, a paused agent or its provider. It goes on by itself.
    Halted,
    /// It was cancelled, and is marking its cells.
    Stopping,
    /// A column that it needs is gone.
    Broken,
    Detached,
}

/// How many items' cells are in each state.
#[derive(Default, Serialize, JsonSchema)]
pub struct CellCounts {
    pub empty: u64,
    pub queued: u64,
    pub waiting: u64,
    pub skipped: u64,
    pub filled: u64,
    pub failed: u64,
    pub edited: u64,
    pub outdated: u64,
}

impl CellCounts {
    pub(super) fn of(&mut self, state: CellState) -> &mut u64 {
        match state {
            CellState::Empty => &mut self.empty,
            CellState::Queued => &mut self.queued,
            CellState::Waiting => &mut self.waiting,
            CellState::Skipped => &mut self.skipped,
            CellState::Filled => &mut self.filled,
            CellState::Failed => &mut self.failed,
            CellState::Edited => &mut self.edited,
            CellState::Outdated => &mut self.outdated,
        }
    }
}

impl Catalogs {
    pub async fn field(&self, name: &str, field: &str) -> Result<FieldStatus> {
        let conn = &mut *self.db.reader().acquire().await?;
        let sheet = self.sheet(conn, name).await?;
        sheet.status(conn, sheet.catalog.field(field)?).await
    }
}

impl Sheet {
    pub(crate) async fn status(&self, conn: &mut Conn, index: usize) -> Result<FieldStatus> {
        let (field, counts) = (&self.catalog.fields[index], self.counts(conn, index).await?);
        let progress = Progress::of(conn, field.batch(), self.now).await?;
        let is_passing = self.passes.iter().any(|pass| match &pass.purpose {
            Purpose::Rerun(order) => order.field == field.id,
            purpose => *purpose == Purpose::Review,
        });
        let is_busy = is_passing || counts.queued + counts.waiting > 0;
        let halt = progress.halt.as_ref().filter(|_| is_busy && !field.paused);
        let set_aside = field.batch().fault(conn).await?;

        let (state, message) = match &self.agents[index] {
            Err(_) if !field.attached => (FieldState::Detached, None),
            Err(fault) => (FieldState::Broken, Some(fault.clone())),
            Ok(_) if self.is_cancelling(index) => (FieldState::Stopping, None),
            Ok(_) if field.paused => (FieldState::Paused, None),
            Ok(_) if let Some(halt) = halt => (FieldState::Halted, Some(halt.failure.message.clone())),
            Ok(_) if is_busy && set_aside.is_some() => (FieldState::Halted, set_aside),
            Ok(_) => (if is_busy { FieldState::Filling } else { FieldState::Idle }, None),
        };
        let names = self.catalog.column_names();
        Ok(FieldStatus {
            name: field.name.clone(),
            spec: self.spelled_out(index),
            state,
            message,
            resumes_at: halt.map(|halt| halt.until),
            version: self.agents[index].as_ref().ok().map(|bound| bound.assignment.version),
            columns: field.targets.iter().map(|target| names[target.index].to_owned()).collect(),
            counts,
            runs: progress.ended(),
            cost: progress.cost,
        })
    }

    fn spelled_out(&self, index: usize) -> FieldSpec {
        let (field, names) = (&self.catalog.fields[index], self.catalog.column_names());
        let mut spec = field.spec.clone();
        let output = |target: &Target| target.output.clone().unwrap_or_else(|| field.spec.agent.clone());
        spec.outputs =
            field.targets.iter().map(|target| (output(target), names[target.index].to_owned())).collect();
        if let Ok(bound) = &self.agents[index] {
            let slots = bound.reading.binding.slots.iter();
            spec.inputs =
                slots.filter_map(|slot| Some((slot.name.clone(), names[slot.source?].to_owned()))).collect();
        }
        spec
    }

    /// How many cells a change to their item could have filled, without recalculation.
    pub(crate) async fn unfilled(&self, conn: &mut Conn, index: usize) -> Result<u64> {
        let counts = self.counts(conn, index).await?;
        Ok(counts.skipped + counts.failed)
    }

    pub(super) async fn counts(&self, conn: &mut Conn, index: usize) -> Result<CellCounts> {
        let query = sqlx::query_as("SELECT state, edition, cells FROM cell_counts WHERE field = $1");
        let rows: Vec<(String, i64, i64)> = query.bind(self.catalog.fields[index].id).fetch_all(conn).await?;
        let (outlook, mut counts, mut unreached) =
            (self.outlook(index), CellCounts::default(), self.catalog.contents.items);
        for (state, edition, cells) in rows {
            *counts.of(outlook.state((serde_json::from_str(&state)?, edition))) += cells.unsigned_abs();
            unreached = unreached.saturating_sub(cells.unsigned_abs());
        }
        *counts.of(outlook.unreached) += unreached;
        Ok(counts)
    }
}
