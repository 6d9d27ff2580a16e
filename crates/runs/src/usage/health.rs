//! How each provider has lately answered, over all nodes.

use std::collections::BTreeMap;

use errand_store::{Db, Result, Spec, Statement, Writes, params};
use schemars::JsonSchema;
use serde::Serialize;

use super::{MINUTE, NO_CALL};
use crate::{Reason, models::ProviderSpec};

/// This minute and the five before it count.
const WINDOW: i64 = 5 * MINUTE;
/// Fewer failed calls than this may be chance.
const FEWEST_FOR_AN_OUTAGE: u64 = 5;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ProviderHealth {
    pub name: String,
    pub state: ProviderState,
    /// Runs that it answered in the last five minutes.
    pub answered: u64,
    /// Calls that got no reply, apart from those that were limited.
    pub failed: u64,
    /// Calls that it turned away with a rate limit.
    pub limited: u64,
    /// The commonest cause of the failed calls.
    pub reason: Option<Reason>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProviderState {
    /// Nothing has called it.
    Idle,
    Healthy,
    /// It has turned calls away, which are tried again.
    Limited,
    /// One call in twenty has failed, or more.
    Degraded,
    /// Its key or quota is refused, it has stopped answering, or half of its calls are failing.
    Failing,
}

impl ProviderState {
    pub const ALL: [Self; 5] = [Self::Idle, Self::Healthy, Self::Limited, Self::Degraded, Self::Failing];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Healthy => "healthy",
            Self::Limited => "limited",
            Self::Degraded => "degraded",
            Self::Failing => "failing",
        }
    }
}

impl Reason {
    /// Whether it is that a model call got no reply.
    pub fn is_providers_fault(self) -> bool {
        use Reason::*;
        matches!(self, RateLimited | Timeout | ProviderAuth | ProviderQuota | ModelUnavailable)
    }
}

impl ProviderHealth {
    /// What is wrong, and what to do.
    pub fn summary(&self) -> String {
        let Self { name, answered, failed, limited, .. } = self;
        let advice = match (self.state, self.reason) {
            (ProviderState::Idle, _) => return format!("{name} has had no calls in the last 5 minutes"),
            (ProviderState::Healthy, _) => return format!("{name} is answering"),
            (ProviderState::Limited, _) => {
                return format!(
                    "{name} has turned away {limited} calls in the last 5 minutes; they are tried again more slowly"
                );
            }
            (_, Some(Reason::ProviderAuth)) => "its key is refused; check the API key",
            (_, Some(Reason::ProviderQuota)) => "its quota is used up; check the account's balance",
            (_, Some(Reason::Timeout)) => "it answers too slowly; check its status, or raise limits.timeout",
            _ => {
                "it cannot be reached, or refuses the calls; check its status, base_url and the models' names"
            }
        };
        format!("{name} has failed {failed} of {} calls in the last 5 minutes: {advice}", answered + failed)
    }
}

/// One provider's window. Times are the starts of minutes.
#[derive(Default)]
struct Record {
    answered: u64,
    last_answer: Option<i64>,
    limited: u64,
    /// A reason, how many calls, and their minute.
    failures: Vec<(Reason, u64, i64)>,
}

impl Record {
    fn health(self, name: String) -> ProviderHealth {
        let Self { answered, last_answer, limited, failures } = self;
        let failed = failures.iter().map(|&(_, calls, _)| calls).sum();
        let unanswered = || failures.iter().filter(|&&(.., minute)| Some(minute) > last_answer);
        let shut_out =
            unanswered().find(|(reason, ..)| matches!(reason, Reason::ProviderAuth | Reason::ProviderQuota));
        let is_down = unanswered().map(|&(_, calls, _)| calls).sum::<u64>() >= FEWEST_FOR_AN_OUTAGE;
        let has_recovered = failures.iter().all(|&(.., minute)| Some(minute) < last_answer);
        let state = match failed {
            _ if shut_out.is_some() || is_down => ProviderState::Failing,
            FEWEST_FOR_AN_OUTAGE.. if failed >= answered && !has_recovered => ProviderState::Failing,
            1.. if failed * 20 >= answered + failed => ProviderState::Degraded,
            _ if limited > 0 => ProviderState::Limited,
            _ if answered > 0 => ProviderState::Healthy,
            _ => ProviderState::Idle,
        };
        let calls_for = |reason| failures.iter().filter(|it| it.0 == reason).map(|it| it.1).sum::<u64>();
        let reason = shut_out.or_else(|| failures.iter().max_by_key(|it| calls_for(it.0))).map(|it| it.0);
        ProviderHealth { name, state, answered, failed, limited, reason }
    }
}

/// Each published provider, and any other that was lately called, by name.
pub async fn providers(db: &Db) -> Result<Vec<ProviderHealth>> {
    let since = (db.clock.millis() - WINDOW) / MINUTE * MINUTE;
    let sql =
        "SELECT name FROM definitions WHERE kind = $1 AND published IS NOT NULL AND state <> 'archived'";
    let published: Vec<String> =
        sqlx::query_scalar(sql).bind(ProviderSpec::KIND).fetch_all(db.reader()).await?;
    let mut records: BTreeMap<_, _> = published.into_iter().map(|name| (name, Record::default())).collect();

    // A step of a run that goes on has tokens, and counts no run.
    let totals = sqlx::query_as(
        "SELECT model, outcome, CAST(SUM(runs) AS BIGINT), MAX(start) FROM usage_totals
         WHERE start >= $1 AND speed <> $2 AND (runs > 0 OR output_tokens > 0) GROUP BY model, outcome",
    );
    let totals: Vec<(String, String, i64, i64)> =
        totals.bind(since).bind(NO_CALL).fetch_all(db.reader()).await?;
    for (model, outcome, runs, last) in totals {
        if !outcome.parse().is_ok_and(Reason::is_providers_fault) {
            let record = records.entry(model.split('/').next().unwrap_or_default().to_owned()).or_default();
            record.answered += runs.unsigned_abs();
            record.last_answer = record.last_answer.max(Some(last));
        }
    }

    let failures =
        sqlx::query_as("SELECT provider, reason, calls, start FROM provider_failures WHERE start >= $1");
    let failures: Vec<(String, String, i64, i64)> = failures.bind(since).fetch_all(db.reader()).await?;
    for (provider, reason, calls, minute) in failures {
        let (record, calls) = (records.entry(provider).or_default(), calls.unsigned_abs());
        match reason.parse() {
            Ok(Reason::RateLimited) => record.limited += calls,
            reason => record.failures.push((reason.unwrap_or(Reason::ModelUnavailable), calls, minute)),
        }
    }
    Ok(records.into_iter().map(|(name, record)| record.health(name)).collect())
}

pub(crate) fn add_failure(writes: &mut Writes, provider: &str, reason: Reason, now: i64) {
    static ADD: Statement = Statement::deltas(
        3,
        "INSERT INTO provider_failures AS f (start, provider, reason, calls) VALUES {rows}
         ON CONFLICT (start, provider, reason) DO UPDATE SET calls = f.calls + excluded.calls",
    );
    writes.add(&ADD, params![now / MINUTE * MINUTE, provider, reason.as_str(), 1_i64]);
}

pub(crate) async fn forget_failures(db: &Db) -> Result<()> {
    let old = sqlx::query("DELETE FROM provider_failures WHERE start < $1");
    old.bind(db.clock.millis() - 2 * WINDOW).execute(db.writer()).await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{ProviderState::*, Reason::*, *};

    #[test]
    fn a_provider_fails_while_it_is_shut_out_or_mostly_down() {
        let cases = [
            // Answered, the minute of the last answer, limited, failures.
            (0, None, 0, vec![], Idle),
            (9, Some(3), 0, vec![], Healthy),
            (9, Some(3), 2, vec![], Limited),
            (100, Some(3), 0, vec![(Timeout, 5, 3)], Healthy),
            (95, Some(3), 0, vec![(Timeout, 5, 3)], Degraded),
            (0, None, 0, vec![(ModelUnavailable, 4, 3)], Degraded),
            (5, Some(3), 0, vec![(ModelUnavailable, 3, 3), (Timeout, 2, 1)], Failing),
            (5, Some(4), 0, vec![(ModelUnavailable, 50, 3)], Degraded),
            (9000, Some(2), 0, vec![(Timeout, 3, 3), (Timeout, 2, 4)], Failing),
            (0, None, 0, vec![(ProviderAuth, 1, 3)], Failing),
            (900, Some(2), 0, vec![(ProviderQuota, 1, 3)], Failing),
            (900, Some(3), 0, vec![(ProviderAuth, 1, 3)], Healthy),
        ];
        for (n, (answered, last_answer, limited, failures, expected)) in cases.into_iter().enumerate() {
            let health = Record { answered, last_answer, limited, failures }.health("p".into());
            assert_eq!(health.state, expected, "case {n}");
        }
    }
}
