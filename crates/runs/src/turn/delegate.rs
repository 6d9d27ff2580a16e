//! Child runs. Their turns are taken inside their parent's, so a whole team is one job.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::Duration,
};

use errand_store::Result;
use serde_json::Map;

use super::{Stop, Work, act::as_text};
use crate::{
    Assignment, Failure, Mandate, Order, Reason, Turn, Verdict,
    agent::Brief,
    limits::Allowance,
    log::{Child, Event, RunId, ToolOutcome},
};

/// Below one root, at every depth.
const MOST_RUNS: i64 = 100;

/// How many more runs may be started below the root.
type Room = Arc<AtomicI64>;

/// What a child run has from the runs above it.
pub(crate) struct Lineage {
    pub parent: RunId,
    pub root: RunId,
    pub(super) depth: u32,
    /// The root's, which pays for all.
    pub(super) allowance: Arc<Allowance>,
    pub(super) time: Duration,
    room: Room,
}

/// One call that a child run is answering.
pub(super) struct Errand {
    index: usize,
    run: RunId,
    assignment: Arc<Assignment>,
    unready: Option<Failure>,
}

impl Work<'_> {
    pub(super) async fn room(&self, is_needed: bool) -> Result<Room> {
        let used = match &self.lineage {
            Some(above) => return Ok(above.room.clone()),
            None if is_needed => {
                let query =
                    sqlx::query_scalar("SELECT COUNT(*) FROM runs WHERE root = $1").bind(self.order.id.0);
                query.fetch_one(self.runner.db.reader()).await?
            }
            None => 0_i64,
        };
        Ok(Arc::new(AtomicI64::new(MOST_RUNS - used)))
    }

    /// Finds or starts the child run of each call, given its agent and any version that is fixed.
    pub(super) async fn appoint(
        &mut self,
        delegations: Vec<(usize, String, Option<i64>)>,
        room: &Room,
    ) -> Result<Vec<Errand>> {
        let is_new = |(index, ..): &&(usize, _, _)| self.progress.calls()[*index].child.is_none();
        let (runner, count) = (self.runner, delegations.iter().filter(is_new).count());
        let mut ids = if count > 0 {
            Some(RunId::take(&mut *runner.db.writer().acquire().await?, count).await?)
        } else {
            None
        };
        let mut errands = Vec::new();
        for (index, agent, version) in delegations {
            if self.progress.calls()[index].child.is_none() && room.fetch_sub(1, Relaxed) <= 0 {
                let text = format!(
                    "Error: the team has been given {MOST_RUNS} tasks, and takes no more. Do it yourself."
                );
                self.conclude(index, ToolOutcome::Refused, text, Duration::ZERO);
                continue;
            }
            let state = &self.progress.calls()[index];
            let (child, names) =
                (state.child, state.call.arguments.as_object().into_iter().flat_map(Map::keys));
            let brief = Arc::new(Brief { inputs: names.cloned().collect(), ..Brief::default() });
            let version = child.map(|child| child.version).or(version);
            match runner.ready(|| runner.briefed(&agent, version, Some(&brief))).await? {
                Ok((assignment, unready)) => {
                    let Some(run) = child.map(|child| child.run).or_else(|| ids.as_mut()?.next()) else {
                        continue;
                    };
                    if child.is_none() {
                        let child = Some(Child { run, version: assignment.version });
                        self.log(Event::ToolStarted {
                            call: index,
                            tool: self.tool_name(index),
                            key: self.key(index),
                            child,
                        });
                    }
                    errands.push(Errand { index, run, assignment, unready });
                }
                Err(failure) => self.conclude(
                    index,
                    ToolOutcome::Failed,
                    format!("Error: {}", failure.message),
                    Duration::ZERO,
                ),
            }
        }
        Ok(errands)
    }

    pub(super) fn delegate<'s>(
        &'s self,
        errand: &'s Errand,
        time: Duration,
        room: &'s Room,
    ) -> Pin<Box<dyn Future<Output = Result<Turn>> + Send + 's>> {
        Box::pin(async move {
            let own = &self.order;
            let arguments =
                self.progress.calls()[errand.index].call.arguments.as_object().cloned().unwrap_or_default();
            let (input, missing) = errand.assignment.agent.select(&arguments);
            let mandate = &Mandate {
                history: Vec::new(),
                attendance: None,
                drop_payloads: self.drop_payloads_below(),
                ..own.mandate.clone()
            };
            let order =
                Order { id: errand.run, input, fault: missing.or(errand.unready.clone()), mandate, ..*own };
            super::take(self.runner, &errand.assignment, order, Some(self.lineage_below(time, room))).await
        })
    }

    pub(super) fn lineage_below(&self, time: Duration, room: &Room) -> Lineage {
        let (own, above) = (self.order.id, self.lineage.as_ref());
        Lineage {
            parent: own,
            root: above.map_or(own, |above| above.root),
            depth: above.map_or(1, |above| above.depth + 1),
            allowance: self.allowance().clone(),
            time,
            room: room.clone(),
        }
    }

    /// Returns what keeps the parent from its next step, if anything.
    pub(super) fn take_turn(&mut self, errand: &Errand, turn: Turn) -> Option<Stop> {
        self.writes.extend(&turn.writes);
        self.spent_below += turn.spent;
        match turn.verdict {
            Verdict::Succeeded(output) => {
                self.conclude(errand.index, ToolOutcome::Succeeded, as_text(output), turn.elapsed)
            }
            Verdict::Failed(Failure { reason, message }) => {
                let outcome = if reason == Reason::ApprovalRequired {
                    ToolOutcome::Unattended
                } else {
                    ToolOutcome::Failed
                };
                self.conclude(errand.index, outcome, format!("Error ({reason}): {message}"), turn.elapsed);
                // Told of these, a parent would only have the same thing done again.
                if matches!(reason, Reason::EffectUnknown | Reason::NoActivity) {
                    return Some(
                        Failure::new(reason, format!("{}: {message}", errand.assignment.agent.name)).into(),
                    );
                }
            }
            Verdict::Later { until, rate_limited } => return Some(Stop::Stepped { until, rate_limited }),
            Verdict::Halted(halt) => return Some(Stop::Halted(halt)),
            Verdict::Waiting(question) => return Some(Stop::Waiting(question)),
        }
        None
    }
}
