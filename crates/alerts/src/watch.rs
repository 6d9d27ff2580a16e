//! The watch: one job that never ends, and opens and resolves every alert.

use std::sync::Arc;

use errand_store::{
    Db, Result, Statement, Writes,
    jobs::{Batch, Chores, Handler, Job, Outcome, Task},
    params, take_ids,
};

use crate::{
    Alert, AlertFilter, AlertRulesSpec,
    alert::{self, count_change},
    notice::{self, News},
    signs::{Sign, Signs, Words},
};

pub const WATCH_JOB: &str = "alert_watch";

const MINUTE: i64 = 60_000;
const DAY: i64 = 24 * 60 * MINUTE;
const EVERY: i64 = MINUTE / 2;
/// For how long all must be well before an alert resolves. Trouble that comes and goes sooner is one alert.
const CALM: i64 = 5 * MINUTE;
/// Likewise where nothing tells, as with a provider that nobody calls any more.
const SILENCE: i64 = DAY;
const KEPT: i64 = 90 * DAY;

static OPEN: Statement =
    Statement::rows("INSERT INTO alerts (id, kind, target, title, detail, path, opened_at) VALUES {rows}");
static REVISE: Statement = Statement::rows(
    "UPDATE alerts SET detail = v.column2, resolves_at = v.column3 FROM (VALUES {rows}) AS v WHERE alerts.id = v.column1",
);
static RESOLVE: Statement = Statement::rows(
    "UPDATE alerts SET resolves_at = NULL, resolved_at = v.column2, expires_at = v.column3
     FROM (VALUES {rows}) AS v WHERE alerts.id = v.column1",
);

pub struct Watch(pub Db);

impl Watch {
    /// Adds the job, unless it is there.
    pub async fn schedule(db: &Db) -> Result<()> {
        Chores::schedule_endless(db, WATCH_JOB, Self::batch()).await
    }

    pub(crate) fn batch() -> Batch {
        Batch::named(WATCH_JOB)
    }

    /// A watch that was set aside could not say so, so no error ends it.
    async fn work(self: Arc<Self>) -> Result<Outcome> {
        let now = self.0.clock.millis();
        let writes = look(&self.0, now).await.unwrap_or_else(|error| {
            tracing::warn!("looking for alerts failed, and will be tried again: {error}");
            Writes::default()
        });
        Ok(Outcome::Snooze { until: Some(now + EVERY), payload: None, writes })
    }
}

#[async_trait::async_trait]
impl Handler for Watch {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        Ok(jobs.iter().map(|_| -> Task { Box::pin(self.clone().work()) }).collect())
    }
}

async fn look(db: &Db, now: i64) -> Result<Writes> {
    let rules = AlertRulesSpec::load(&mut *db.reader().acquire().await?).await?;
    let open = alert::list(db, &AlertFilter { open: Some(true), search: None }, None, usize::MAX).await?;
    let mut signs = Signs::read(db, rules.thresholds(), &open).await?.all;
    signs.retain(|(kind, _), _| !rules.muted.contains(kind));

    let (mut writes, mut news) = (Writes::default(), Vec::new());
    for alert in &open {
        if follow(&mut writes, alert, signs.remove(&(alert.kind, alert.target.clone())), now) {
            news.push((alert.id, News::Resolved));
        }
    }
    for ((kind, target), sign) in signs {
        if let Sign::Trouble(Words { title, detail, path }) = sign {
            let id = take_ids(&mut *db.writer().acquire().await?, "alerts", 1).await?;
            writes.add(&OPEN, params![id, kind.word(), target, title, detail, path, now]);
            count_change(&mut writes);
            news.push((id, News::Opened));
        }
    }
    for (id, news) in news.into_iter().filter(|_| rules.url.is_some()) {
        notice::enqueue(&mut writes, id, news, now)?;
    }
    Ok(writes)
}

/// Brings an open alert up to date, and returns whether that resolves it.
fn follow(writes: &mut Writes, alert: &Alert, sign: Option<Sign>, now: i64) -> bool {
    let before = alert.resolves_at.map(|at| at.as_millisecond());
    let resolves_at = resolves_at(before, sign.as_ref(), now);
    let detail = if let Some(Sign::Trouble(words)) = &sign { &words.detail } else { &alert.detail };
    let is_over = resolves_at.is_some_and(|at| at <= now);
    if is_over {
        writes.add(&RESOLVE, params![alert.id, now, now + KEPT]);
    } else if (detail, resolves_at) != (&alert.detail, before) {
        writes.add(&REVISE, params![alert.id, &**detail, resolves_at]);
    } else {
        return false;
    }
    count_change(writes);
    is_over
}

fn resolves_at(before: Option<i64>, sign: Option<&Sign>, now: i64) -> Option<i64> {
    match sign {
        Some(Sign::Trouble(_) | Sign::Lingering) => None,
        Some(Sign::Unknown) => before.or(Some(now + SILENCE)),
        None => Some(before.unwrap_or(i64::MAX).min(now + CALM)),
    }
}
