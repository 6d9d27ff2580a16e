//! The jobs of triggers that follow a catalog or the calendar. They fire at their commit.

use std::sync::Arc;

use errand_catalogs::{Catalog, browse::ItemQuery, changes};
use errand_store::{
    Clock, Conn, Error, Result, Spec, Writes,
    jobs::{Decider, Handler, Job, Outcome, Task},
};
use serde_json::{Map, Value};

use super::{
    TriggerSpec,
    fire::Firing,
    spec::{On, When},
    standing::{self, Standing},
};
use crate::{Conversations, Subject, sitting::Sitting};

/// A catalog enqueues one for each trigger that follows it.
pub const CHANGES_JOB: &str = TriggerSpec::KIND;
pub const SCHEDULE_JOB: &str = "schedule";

/// In one transaction.
const MOST_CHANGES: usize = 64;
const MOST_PLACES: usize = 256;

pub struct Triggers {
    all: Arc<Conversations>,
    kind: &'static str,
}

/// The records that a schedule is to fire about, by their ids, or why they cannot be read.
type Due = Result<Vec<(String, Map<String, Value>)>, String>;

pub struct Call {
    trigger: String,
    /// `None` unless its time has come.
    due: Option<Due>,
}

impl Triggers {
    /// The handler of one of the two kinds of job.
    pub fn new(all: Arc<Conversations>, kind: &'static str) -> Self {
        Self { all, kind }
    }

    async fn work(self: Arc<Self>, job: Job) -> Result<Outcome> {
        let due = if self.kind == SCHEDULE_JOB { Some(self.due(&job.payload).await?) } else { None };
        let mut writes = Writes::default();
        writes.leave_to(self, Call { trigger: job.payload, due });
        Ok(Outcome::Done(writes))
    }

    async fn due(&self, trigger: &str) -> Result<Due> {
        let setup = self.all.setup().await?;
        let Some(When::Schedule { catalog: Some(catalog), filter, limit, .. }) =
            setup.triggers.get(trigger).map(|it| &it.when)
        else {
            return Ok(Ok(Vec::new()));
        };
        let (filter, limit) = (filter.as_ref().map(ToString::to_string), limit.unwrap_or(10) as usize);
        loop {
            let query = ItemQuery { filter: filter.clone(), ..ItemQuery::default() };
            match self.all.catalogs.items(catalog, query, None, limit).await {
                Ok(page) if page.stale => tokio::time::sleep(std::time::Duration::from_secs(1)).await,
                Ok(page) => {
                    return Ok(Ok(page.items.into_iter().map(|item| (item.id, item.values)).collect()));
                }
                Err(error @ Error::Database(_)) => return Err(error),
                Err(fault) => return Ok(Err(fault.to_string())),
            }
        }
    }
}

#[async_trait::async_trait]
impl Handler for Triggers {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        Ok(jobs.into_iter().map(|job| -> Task { Box::pin(self.clone().work(job)) }).collect())
    }
}

#[async_trait::async_trait]
impl Decider for Triggers {
    type Matter = Call;

    async fn decide(&self, tx: &mut Conn, mut calls: Vec<&Call>, writes: &mut Writes) -> Result<()> {
        calls.sort_by_key(|call| &call.trigger);
        calls.dedup_by_key(|call| &call.trigger);
        let mut sitting = Sitting::new(tx, &self.all.setups, self.all.db.clock.millis()).await?;
        let setup = sitting.setup.clone();
        for Call { trigger: name, due } in calls {
            let Some(spec) = setup.triggers.get(name) else { continue };
            let mut standing = Standing::lock(sitting.tx, name).await?;
            let firings = match (due, &spec.when) {
                (None, When::Record { .. }) => changed(&mut sitting, name, &spec.when, &mut standing).await?,
                (Some(due), When::Schedule { .. }) => {
                    passed(&mut sitting, name, &spec.when, &mut standing, due)
                }
                _ => continue,
            };
            self.all.fire(&mut sitting, (name, spec), &mut standing, firings).await?;
            standing.save(sitting.tx, name, &mut sitting.writes).await?;
        }
        writes.extend(&sitting.writes);
        Ok(())
    }
}

fn about(catalog: &str, id: String, record: Map<String, Value>) -> Firing<'static> {
    Firing { subject: Some(Subject::Record { catalog: catalog.into(), id }), record, ..Firing::default() }
}

/// Times that were missed while no server ran make one firing.
fn passed(
    sitting: &mut Sitting<'_>,
    name: &str,
    when: &When,
    standing: &mut Standing,
    due: &Due,
) -> Vec<Firing<'static>> {
    standing.passed = sitting.now;
    standing::schedule(&mut sitting.writes, name, standing.next_pass(when, &sitting.setup.workspace));
    match (when.catalog(), due.clone()) {
        (None, _) => vec![Firing::default()],
        (Some(catalog), Ok(records)) => {
            records.into_iter().map(|(id, record)| about(catalog, id, record)).collect()
        }
        (_, Err(why)) => {
            standing.stop(sitting.now, why);
            Vec::new()
        }
    }
}

/// Reads on in the catalog's changes. Each record is judged as it now is, so several changes make one firing.
async fn changed(
    sitting: &mut Sitting<'_>,
    name: &str,
    when: &When,
    standing: &mut Standing,
) -> Result<Vec<Firing<'static>>> {
    let When::Record { catalog, on, filter } = when else { return Ok(Vec::new()) };
    let changes = changes::after(sitting.tx, catalog, standing.cursor.0, MOST_CHANGES).await?;
    let (mut wanted, mut has_more) = (std::collections::BTreeMap::new(), changes.len() == MOST_CHANGES);
    for change in &changes {
        let is_wanted =
            |&place: &u32| *on != Some(if change.is_new(place) { On::Changed } else { On::Created });
        let (done, room) = (standing.cursor.1, MOST_PLACES - wanted.len());
        let places: Vec<_> =
            change.places().skip_while(|&place| place <= done).filter(is_wanted).take(room).collect();
        for &place in &places {
            // A change from outside is not to be lost behind one that the guard will stop.
            let causes = wanted.entry(place).or_insert(&change.causes);
            if causes.iter().any(|cause| cause == name) {
                *causes = &change.causes;
            }
        }
        if places.len() == room {
            (standing.cursor.1, has_more) = (places.last().copied().unwrap_or(done), true);
            break;
        }
        standing.cursor = (change.number, 0);
    }
    if has_more {
        changes::wake(sitting.tx, CHANGES_JOB, name, sitting.now).await?;
    }
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let (places, now) = (Vec::from_iter(wanted.keys().copied()), Clock::timestamp(sitting.now));
    let records = match Catalog::open(sitting.tx, catalog).await {
        Ok(open) => open.records(sitting.tx, &places, filter.as_ref(), now).await,
        Err(error) => Err(error),
    };
    let records = match records {
        Err(error @ Error::Database(_)) => return Err(error),
        read => read.map_err(|fault| standing.stop(sitting.now, fault.to_string())).unwrap_or_default(),
    };
    let causes = |place| wanted.get(&place).map(|&causes| causes.clone()).unwrap_or_default();
    Ok(records
        .into_iter()
        .map(|it| Firing { causes: causes(it.place), ..about(catalog, it.id, it.values) })
        .collect())
}
