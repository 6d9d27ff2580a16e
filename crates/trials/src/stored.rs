//! Cases that were imported or saved from a run. They are rows, so that no version of a definition repeats them.

use errand_people::{Profile, ProfileId};
use errand_runs::{
    State,
    agent::strings,
    log::{self, RunId},
};
use errand_store::{Conn, Db, Error, Result, Statement, Tx, params, take_ids};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Case, Id, TestSetSpec, Trials, change, set};

/// Typed in one set, and also stored for one.
pub(crate) const MOST_CASES: usize = 20_000;
const MOST_CHARACTERS: i64 = 50_000_000;

static INSERT: Statement =
    Statement::rows("INSERT INTO test_cases (id, test_set, subject, run, is_simulation, body) VALUES {rows}");

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "StoredTestCase")]
pub struct StoredCase {
    pub id: Id,
    pub case: Case,
    /// The person whom it is about. It is erased with them.
    pub subject: Option<String>,
    /// The run that it was saved from.
    pub run: Option<RunId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "NewTestCase")]
pub struct NewCase {
    /// Gives the case its input. Unless `case` says what is expected, that is this run's output.
    pub run: Option<RunId>,
    pub case: Option<Case>,
}

/// In the order that they were added.
pub(crate) async fn list(conn: &mut Conn, set: &str, after: i64, limit: usize) -> Result<Vec<StoredCase>> {
    let sql =
        "SELECT id, subject, run, body FROM test_cases WHERE test_set = $1 AND id > $2 ORDER BY id LIMIT $3";
    let rows: Vec<(i64, Option<String>, Option<i64>, String)> =
        sqlx::query_as(sql).bind(set).bind(after).bind(limit as i64).fetch_all(conn).await?;
    let read = |(id, subject, run, body): (_, _, Option<_>, String)| {
        Ok(StoredCase { id: Id(id), case: serde_json::from_str(&body)?, subject, run: run.map(RunId) })
    };
    rows.into_iter().map(read).collect()
}

/// All of them, and the simulations among them.
pub(crate) async fn count(db: &Db, set: &str) -> Result<(u64, u64)> {
    let sql = "SELECT COUNT(*), CAST(COALESCE(SUM(is_simulation), 0) AS BIGINT) FROM test_cases WHERE test_set = $1";
    let (all, simulations): (i64, i64) = sqlx::query_as(sql).bind(set).fetch_one(db.reader()).await?;
    Ok((all.unsigned_abs(), simulations.unsigned_abs()))
}

fn missing(set: &str, id: Id) -> Error {
    Error::NotFound(format!("the test set {set:?} has no stored case {}", id.0))
}

impl StoredCase {
    fn new(case: Case, subject: Option<String>, run: Option<RunId>) -> Result<Self> {
        if subject.is_some() && case.user.is_some() {
            return Err(Error::Invalid(
                "user: this case is about the person of its run; leave this out".into(),
            ));
        }
        Ok(Self { id: Id(0), subject: subject.or_else(|| case.user.clone()), case, run })
    }
}

impl Trials {
    /// Those whose texts have each word of `search`, in any letter case.
    pub async fn stored_cases(
        &self,
        set: &str,
        search: &str,
        after: Option<i64>,
        limit: usize,
    ) -> Result<Vec<StoredCase>> {
        let conn = &mut *self.db.reader().acquire().await?;
        TestSetSpec::load(conn, set, None).await?;
        let search = search.to_lowercase();
        let (mut found, mut after) = (Vec::new(), after.unwrap_or(0));
        while found.len() < limit {
            let some = list(conn, set, after, limit).await?;
            let Some(last) = some.last() else { break };
            after = last.id.0;
            for stored in some {
                let case = serde_json::to_value(&stored.case)?;
                let texts: Vec<_> = strings(&case).into_iter().map(|(_, text)| text.to_lowercase()).collect();
                if search.split_whitespace().all(|word| texts.iter().any(|text| text.contains(word))) {
                    found.push(stored);
                }
            }
        }
        found.truncate(limit);
        Ok(found)
    }

    pub async fn add_case(&self, set: &str, new: NewCase) -> Result<StoredCase> {
        let (mut case, mut subject) = (new.case.clone().unwrap_or_default(), None);
        if let Some(id) = new.run {
            let run = log::get(&self.db, id).await?;
            run.check_payload("saved as a case")?;
            if case.input.is_empty() {
                case.input = serde_json::from_value(run.input)?;
            }
            if !case.expects_anything() && run.state == State::Succeeded {
                case.expected = Some(run.output);
            }
            let conn = &mut *self.db.reader().acquire().await?;
            subject = run.subject.or(errand_conversations::subject_of(conn, run.root.unwrap_or(id)).await?);
        } else if new.case.is_none() {
            return Err(Error::Invalid("give a run to save, or a case".into()));
        }
        self.check(set, &case).await?;
        let mut stored = [StoredCase::new(case, subject, new.run)?];

        let mut tx = self.begin_on(set).await?;
        // Otherwise it could outlive an erasure that was under way.
        let person = stored[0].subject.as_deref().and_then(ProfileId::of_subject);
        Profile::lock_many(&mut tx, person.as_slice()).await?;
        if let Some(run) = new.run {
            let query = sqlx::query("SELECT id FROM runs WHERE id = $1").bind(run.0);
            query
                .fetch_optional(&mut *tx)
                .await?
                .ok_or_else(|| Error::NotFound(format!("there is no run {run}")))?;
        }
        insert(&mut tx, set, &mut stored).await?;
        commit(tx, set).await?;
        let [stored] = stored;
        Ok(stored)
    }

    /// All or none.
    pub async fn add_cases(&self, set: &str, cases: Vec<Case>, replace: bool) -> Result<()> {
        let stored: Result<Vec<_>> =
            cases.into_iter().map(|case| StoredCase::new(case, None, None)).collect();
        let mut tx = self.begin_on(set).await?;
        if replace {
            let query = sqlx::query("DELETE FROM test_cases WHERE test_set = $1 AND run IS NULL");
            query.bind(set).execute(&mut *tx).await?;
        }
        insert(&mut tx, set, &mut stored?).await?;
        commit(tx, set).await
    }

    pub async fn change_case(&self, set: &str, id: Id, case: Case) -> Result<StoredCase> {
        self.check(set, &case).await?;
        let mut tx = self.begin_on(set).await?;
        let found = list(&mut tx, set, id.0.saturating_sub(1), 1).await?.pop();
        let before = found.filter(|found| found.id == id).ok_or_else(|| missing(set, id))?;
        if before.subject.is_some() && case.user != before.case.user {
            return Err(Error::Invalid("user: a case stays with the person whom it is about".into()));
        }
        let changed = StoredCase { subject: before.subject.or_else(|| case.user.clone()), case, ..before };
        sqlx::query("UPDATE test_cases SET subject = COALESCE(subject, $2), is_simulation = $3, body = $4 WHERE id = $1")
            .bind(id.0)
            .bind(&changed.subject)
            .bind(i64::from(changed.case.is_simulation()))
            .bind(serde_json::to_string(&changed.case)?)
            .execute(&mut *tx)
            .await?;
        commit(tx, set).await.map(|()| changed)
    }

    /// One, or else all that are stored.
    pub async fn remove_cases(&self, set: &str, only: Option<Id>) -> Result<()> {
        let mut tx = self.begin_on(set).await?;
        TestSetSpec::load(&mut tx, set, None).await?;
        let (first, last) = only.map_or((0, i64::MAX), |id| (id.0, id.0));
        let query = sqlx::query("DELETE FROM test_cases WHERE test_set = $1 AND id BETWEEN $2 AND $3");
        let removed = query.bind(set).bind(first).bind(last).execute(&mut *tx).await?.rows_affected();
        match only {
            Some(id) if removed == 0 => Err(missing(set, id)),
            _ => commit(tx, set).await,
        }
    }

    async fn begin_on(&self, set: &str) -> Result<Tx> {
        self.db.begin_exclusive(&format!("test cases of {set}")).await
    }

    async fn check(&self, set: &str, case: &Case) -> Result<()> {
        let conn = &mut *self.db.reader().acquire().await?;
        let spec = TestSetSpec::load(conn, set, None).await?;
        let misfit = set::misfits(conn, &spec.agent, std::slice::from_ref(case)).await?.pop();
        let misfit = misfit.map(|(_, fault)| format!("expected: {fault}"));
        case.problems()
            .first()
            .map(ToString::to_string)
            .or(misfit)
            .map_or(Ok(()), |it| Err(Error::Invalid(it)))
    }
}

async fn insert(tx: &mut Tx, set: &str, cases: &mut [StoredCase]) -> Result<()> {
    let (first, mut writes) =
        (take_ids(tx, "test_cases", cases.len()).await?, errand_store::Writes::default());
    for (id, stored) in (first..).zip(cases) {
        stored.id = Id(id);
        let (run, body) = (stored.run.map(|run| run.0), serde_json::to_string(&stored.case)?);
        writes.add(
            &INSERT,
            params![id, set, stored.subject.as_deref(), run, stored.case.is_simulation(), body],
        );
    }
    writes.apply(tx).await
}

async fn commit(mut tx: Tx, set: &str) -> Result<()> {
    let sql =
        "SELECT COUNT(*), CAST(COALESCE(SUM(LENGTH(body)), 0) AS BIGINT) FROM test_cases WHERE test_set = $1";
    let (count, size): (i64, i64) = sqlx::query_as(sql).bind(set).fetch_one(&mut *tx).await?;
    if count > MOST_CASES as i64 || size > MOST_CHARACTERS {
        return Err(Error::Invalid(format!(
            "a test set stores at most {MOST_CASES} cases and 50 MB; remove some, or start another set"
        )));
    }
    change().apply(&mut tx).await?;
    Ok(tx.commit().await?)
}
