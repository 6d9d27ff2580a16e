//! Finding runs. The log is in the order of their starts.

use std::{fmt, num::ParseIntError, str::FromStr};

use errand_store::{Db, Result, Time, batch::Param, jobs::Batch};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use sqlx::AssertSqlSafe;

use super::{Run, RunId, read::run_from};
use crate::{Reason, State};

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct RunFilter {
    pub agent: Option<String>,
    /// 0 for drafts that were not saved.
    pub version: Option<i64>,
    /// As PROVIDER/MODEL.
    pub model: Option<String>,
    pub state: Option<State>,
    pub reason: Option<Reason>,
    /// `api`, `cli`, `preview`, `replay`, or `catalog:` and a catalog's name.
    pub source: Option<String>,
    /// The id of the person whom the run is about.
    pub subject: Option<String>,
    /// Only runs that carry a warning.
    #[serde(default)]
    pub warned: bool,
    /// Runs that started at this time or later.
    #[schemars(with = "Option<Time>")]
    pub from: Option<Timestamp>,
    /// Runs that started before this time.
    #[schemars(with = "Option<Time>")]
    pub to: Option<Timestamp>,
}

/// A page of runs.
#[derive(Debug, Clone, Default)]
pub struct RunQuery {
    pub filter: RunFilter,
    pub batch: Option<Batch>,
    /// The last run of the page before.
    pub after: Option<Place>,
    pub newest_first: bool,
    pub limit: usize,
}

/// A run's place in the log.
#[derive(Debug, Clone, Copy)]
pub struct Place(i64, RunId);

impl Run {
    pub fn place(&self) -> Place {
        Place(self.created_at.as_millisecond(), self.id)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.0, self.1)
    }
}

impl FromStr for Place {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let (time, id) = text.split_once('_').unwrap_or_default();
        Ok(Self(time.parse()?, RunId(id.parse()?)))
    }
}

impl RunFilter {
    fn is_only_source_and_time(&self) -> bool {
        let Self { agent, version, model, state, reason, subject, warned, source: _, from: _, to: _ } = self;
        [agent, model, subject].iter().all(|text| text.is_none())
            && version.is_none()
            && state.is_none()
            && reason.is_none()
            && !warned
    }
}

/// Reading this many runs' rows takes a few tens of milliseconds.
const FEW: i64 = 10_000;

async fn has_few(db: &Db, source: &str) -> Result<bool> {
    let query = sqlx::query("SELECT created_at FROM runs WHERE source || '' = $1 LIMIT 1 OFFSET $2");
    Ok(query.bind(source).bind(FEW).fetch_optional(db.reader()).await?.is_none())
}

/// The two wide indexes hold all that a filter tests, so passing over other runs never reads their rows.
pub async fn list(db: &Db, query: &RunQuery) -> Result<Vec<Run>> {
    let (onward, order) = if query.newest_first { ("<", "DESC") } else { (">", "ASC") };
    let (filter, text) = (&query.filter, |text: &Option<String>| text.as_deref().map(Param::from));
    let by_source = match &filter.source {
        Some(source) if query.batch.is_none() && filter.subject.is_none() => {
            filter.is_only_source_and_time() || has_few(db, source).await?
        }
        _ => false,
    };
    let conditions = [
        // A subject has far fewer runs than an agent, as has such a source, which the planner cannot know.
        (
            if by_source || filter.subject.is_some() { "agent || '' =" } else { "agent =" },
            text(&filter.agent),
        ),
        ("version =", filter.version.map(Param::from)),
        ("model =", text(&filter.model)),
        ("state =", filter.state.map(|state| state.as_str().into())),
        ("reason =", filter.reason.map(|reason| reason.as_str().into())),
        (if by_source { "source || '' =" } else { "source =" }, text(&filter.source)),
        ("subject =", text(&filter.subject)),
        ("warned =", filter.warned.then(|| true.into())),
        ("created_at >=", filter.from.map(|time| time.as_millisecond().into())),
        ("created_at <", filter.to.map(|time| time.as_millisecond().into())),
        ("batch =", query.batch.map(|batch| batch.0.into())),
    ];
    let (tests, mut values): (Vec<_>, Vec<_>) =
        conditions.into_iter().filter_map(|(test, value)| Some((test, value?))).unzip();
    let mut tests: String = (1..).zip(tests).map(|(n, test)| format!(" AND {test} ${n}")).collect();
    let is_amiss =
        filter.reason.is_some() || filter.state.is_some_and(|state| state != crate::State::Succeeded);
    if is_amiss && !by_source {
        // Spelled out, so that the small index of such runs is used.
        tests += " AND state <> 'succeeded'";
    }
    if let Some(Place(time, id)) = query.after {
        tests += &format!(" AND (created_at, id) {onward} (${}, ${})", values.len() + 1, values.len() + 2);
        values.extend([time.into(), id.0.into()]);
    }
    let sql = format!(
        "SELECT * FROM runs WHERE TRUE{tests} ORDER BY created_at {order}, id {order} LIMIT {}",
        query.limit
    );
    let rows =
        sqlx::query_with(AssertSqlSafe(sql), Param::arguments(&values)?).fetch_all(db.reader()).await?;
    rows.iter().map(run_from).collect()
}
