//! Removing what has outlived the workspace's `retention_days`. Totals are kept apart from what they count, so they
//! stay as they are.

mod sweeps;
mod walk;

use std::time::{Duration, Instant};

use errand_people::{Audience, SegmentSpec};
use errand_runs::{RetentionDays, WorkspaceSpec};
use errand_store::{Db, Error, Result, Spec, definitions};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::sweeps::Sweep;
use self::walk::Walk;

const DAY: i64 = 86_400_000;
/// For how long one round of clean-ups sweeps. The next goes on from there.
const ROUND: Duration = Duration::from_secs(30);

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "RetentionCount")]
pub struct Count {
    pub what: Sweep,
    /// Its period's name under `retention_days`.
    pub setting: &'static str,
    pub days: u32,
    pub count: u64,
}

/// What some periods would do.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "RetentionEstimate")]
pub struct Estimate {
    /// What is past its period now.
    pub removes: Vec<Count>,
    /// The published segments that read events from further back than are kept.
    pub segments: Vec<String>,
}

/// The workspace's own.
pub async fn periods(db: &Db) -> Result<RetentionDays> {
    Ok(WorkspaceSpec::load(&mut *db.reader().acquire().await?).await?.retention_days)
}

/// Removes nothing.
pub async fn estimate(db: &Db, periods: RetentionDays) -> Result<Estimate> {
    if let Some(problem) = periods.problems().first() {
        return Err(Error::Invalid(problem.to_string()));
    }
    let mut removes = prepare(db, periods).await?;
    for Count { what, days, count, .. } in &mut removes {
        *count = walk(db, *what, *days).count(&mut *db.reader().acquire().await?).await?;
    }
    let mut segments = Vec::new();
    if let Some(days) = periods.events {
        for standing in definitions::standings(db, Some(SegmentSpec::KIND)).await? {
            let name = standing.head.key.name;
            match Audience::compile(&mut *db.reader().acquire().await?, &Audience::segment(&name)).await {
                Ok(audience) if audience.looks_back_past(i64::from(days) * DAY) => segments.push(name),
                // It is a draft, or archived.
                Ok(_) | Err(Error::Invalid(_)) => {}
                Err(error) => return Err(error),
            }
        }
        segments.sort();
    }
    Ok(Estimate { removes, segments })
}

/// Removes all that is past its period, and returns how much that was.
pub async fn apply(db: &Db) -> Result<Vec<Count>> {
    sweep(db, None).await
}

/// A server's clean-up.
pub async fn tidy(db: &Db) -> Result<()> {
    sweep(db, Some(Instant::now() + ROUND)).await.map(drop)
}

/// The sweeps take turns, a chunk each, so that a long one starves no other. They stop as soon as a period changes.
async fn sweep(db: &Db, until: Option<Instant>) -> Result<Vec<Count>> {
    let begun_with = periods(db).await?;
    let mut counts = prepare(db, begun_with).await?;
    let mut walks: Vec<_> = counts.iter_mut().map(|it| (walk(db, it.what, it.days), &mut it.count)).collect();
    let patience = if until.is_some() { DAY } else { 0 };
    while !walks.is_empty()
        && until.is_none_or(|until| Instant::now() < until)
        && periods(db).await? == begun_with
    {
        let (walk, count) = walks.remove(0);
        let (removed, has_more) = Error::outlast(|| walk.step(db, walk.cutoff - patience)).await?;
        *count += removed;
        walks.extend(has_more.then_some((walk, count)));
    }
    Ok(counts)
}

/// A count of nothing for each sweep that has a period.
async fn prepare(db: &Db, periods: RetentionDays) -> Result<Vec<Count>> {
    if periods.evaluations.is_some() {
        errand_standards::date_evaluations(db).await?;
    }
    let count = |what: Sweep| {
        let (setting, days) =
            periods.periods().into_iter().find(|(setting, _)| *setting == what.setting())?;
        Some(Count { what, setting, days: days?, count: 0 })
    };
    Ok(Sweep::ALL.into_iter().filter_map(count).collect())
}

fn walk(db: &Db, sweep: Sweep, days: u32) -> Walk {
    Walk { sweep, cutoff: db.clock.millis() - i64::from(days) * DAY }
}
