//! The job that keeps a catalog's fields going: it tells cells of their answers, works the passes, and
//! queues the questions. It ends when nothing is left to wait for.

use std::sync::Arc;

use errand_runs::Runner;
use errand_store::{
    Conn, Result, Writes, batch,
    jobs::{Batch, Handler, INTERNAL, Job, Lane, NewJob, Outcome, Owner, PARKED, Task},
    params,
};
use serde::{Deserialize, Serialize};

use super::{Sheet, pass::MOST_AT_ONCE};
use crate::{
    Catalog,
    fill::{Feed, LONGEST_REST_MILLIS, Packer, SHORTEST_REST_MILLIS, halt_of},
    places::{Span, place_of},
};

pub const KEEPER_JOB: &str = "catalog";

#[derive(Serialize, Deserialize)]
struct Keeper {
    catalog: String,
    turn: i64,
    rest_millis: i64,
}

/// Starts a keeper, which takes over from any that the catalog has.
pub(crate) async fn wake(tx: &mut Conn, catalog: &Catalog, now: i64) -> Result<()> {
    let next = sqlx::query_scalar("UPDATE catalogs SET keeper = keeper + 1 WHERE id = $1 RETURNING keeper");
    let turn = next.bind(catalog.id).fetch_one(&mut *tx).await?;
    let payload = serde_json::to_string(&Keeper { catalog: catalog.name.clone(), turn, rest_millis: 0 })?;
    let mut writes = Writes::default();
    writes.enqueue(NewJob {
        kind: KEEPER_JOB,
        queue: INTERNAL,
        lane: Lane::Bulk,
        due: now,
        payload,
        batch: Batch::NONE,
        owner: Owner::SHARED,
    });
    writes.apply(tx).await
}

pub struct Keepers(pub Arc<Runner>);

#[async_trait::async_trait]
impl Handler for Keepers {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        Ok(jobs.into_iter().map(|job| -> Task { Box::pin(keep(self.0.clone(), job)) }).collect())
    }
}

/// It commits by itself, with the catalog held, since what it writes depends on what it reads. That needs no
/// fence: a second keeper would only find the work done.
async fn keep(runner: Arc<Runner>, job: Job) -> Result<Outcome> {
    let mut keeper: Keeper = serde_json::from_str(&job.payload)?;
    let mut tx = runner.db.begin().await?;
    let hold = sqlx::query("UPDATE catalogs SET keeper = keeper WHERE name = $1 AND keeper = $2");
    let is_current =
        hold.bind(&keeper.catalog).bind(keeper.turn).execute(&mut *tx).await?.rows_affected() > 0;
    let Some(catalog) = Catalog::find(&mut tx, &keeper.catalog).await?.filter(|_| is_current) else {
        return Ok(Outcome::Done(Writes::default()));
    };
    let mut sheet = Sheet::load(&mut tx, &runner, catalog.into()).await?;

    let size = runner.db.chunk(sheet.catalog.chunk_size().min(MOST_AT_ONCE));
    let (heard, has_more) = sheet.hear_arrivals(&mut tx, size).await?;
    let passed = sheet.advance_pass(&mut tx, size).await?;
    if heard || passed {
        Catalog::touch(&mut tx, &keeper.catalog).await?;
    }
    let first_due = sheet.feed(&mut tx, &runner).await?;
    // After `feed`: a job that it no longer saw has left an arrival.
    let is_awaited = sheet.has_arrivals(&mut tx).await?;
    tx.commit().await?;

    let is_behind = has_more || !sheet.passes.is_empty();
    keeper.rest_millis = match () {
        () if is_behind && runner.db.is_awaited() => SHORTEST_REST_MILLIS,
        () if is_behind => 0,
        () if heard || passed => 2 * SHORTEST_REST_MILLIS,
        () => (keeper.rest_millis * 2).clamp(SHORTEST_REST_MILLIS, LONGEST_REST_MILLIS),
    };
    let soon = runner.db.clock.millis() + keeper.rest_millis;
    let until =
        if is_awaited || !sheet.passes.is_empty() { Some(soon) } else { first_due.map(|due| due.max(soon)) };
    Ok(match until {
        Some(_) => Outcome::Snooze {
            until,
            payload: Some(serde_json::to_string(&keeper)?),
            writes: Writes::default(),
        },
        None => Outcome::Done(Writes::default()),
    })
}

impl Sheet {
    /// Returns whether anything had arrived, and whether a chunk was too little for it.
    async fn hear_arrivals(&mut self, tx: &mut Conn, size: usize) -> Result<(bool, bool)> {
        let (mut heard, mut has_more) = (false, false);
        for index in 0..self.catalog.fields.len() {
            let field = self.catalog.fields[index].id;
            let query = sqlx::query_as(
                "SELECT answer, cells.id FROM arrivals LEFT JOIN cells ON awaits = answer
                 WHERE field = $1 ORDER BY answer LIMIT $2",
            );
            let arrived: Vec<(i64, Option<i64>)> =
                query.bind(field).bind(size as i64).fetch_all(&mut *tx).await?;
            let Some(&(last, _)) = arrived.last() else { continue };
            let can_work = self.agents[index].is_ok();
            if can_work {
                let places: Vec<_> = arrived.iter().filter_map(|&(_, cell)| cell.map(place_of)).collect();
                self.reconcile(tx, Span::Only(&places), None).await?;
            }
            // More cells may await the last answer than the chunk took.
            let is_cut = arrived.len() == size;
            let done = arrived
                .iter()
                .map(|&(answer, _)| answer)
                .filter(|&answer| !(is_cut && can_work && answer == last));
            let done: Vec<_> = done.map(Into::into).collect();
            let sql = "DELETE FROM arrivals WHERE field = ? AND answer IN ({list}) RETURNING answer";
            batch::fetch::<(i64,)>(tx, sql, &params![field], 1, &done).await?;
            (heard, has_more) = (true, has_more || is_cut);
        }
        Ok((heard, has_more))
    }

    async fn has_arrivals(&self, tx: &mut Conn) -> Result<bool> {
        let sql =
            "SELECT answer FROM arrivals WHERE field IN (SELECT id FROM fields WHERE catalog = $1) LIMIT 1";
        Ok(sqlx::query(sql).bind(self.catalog.id).fetch_optional(tx).await?.is_some())
    }

    /// Queues more of each field's questions. Returns when the first of all their jobs is due.
    async fn feed(&mut self, tx: &mut Conn, runner: &Runner) -> Result<Option<i64>> {
        let mut dues = Vec::new();
        for index in 0..self.catalog.fields.len() {
            let (field, mut writes) = (&self.catalog.fields[index], Writes::default());
            let (batch, mut queued) = (field.batch(), field.queued);
            if field.paused {
                writes.defer(batch, PARKED);
            } else if let Some(halt) = halt_of(tx, batch, self.now).await? {
                dues.push(halt.until.as_millisecond());
            } else if let Ok(bound) = &self.agents[index]
                && !self.is_cancelling(index)
            {
                let (assignment, catalog, binding) =
                    (&bound.assignment, &*self.catalog, &bound.reading.binding);
                let packer = assignment.packing.as_ref().map(|packing| Packer {
                    assignment,
                    packing,
                    catalog,
                    binding,
                    field: Some(index),
                });
                let feed = Feed { batch, queue: assignment.model.queue(), owner: Owner::SHARED, packer };
                feed.top_up(tx, runner, &mut queued, &mut writes).await?;
            }
            writes.apply(tx).await?;
            if queued != field.queued {
                let field = &mut Arc::make_mut(&mut self.catalog).fields[index];
                field.queued = queued;
                field.save(tx).await?;
            }
            dues.extend(batch.first_due(tx).await?);
        }
        Ok(dues.into_iter().min())
    }
}
