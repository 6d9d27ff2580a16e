//! Cases and results about a person go when that person does, and are part of their export.

use errand_conversations::ConversationId;
use errand_people::{Listener, Marks, Profile, ProfileId};
use errand_store::{
    Conn, Error, Result, Spec,
    batch::{self, Param},
    jobs::Batch,
    params,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use sqlx::AssertSqlSafe;

use crate::{
    Attempt, Id, TestSetSpec, Trials, change,
    mentions::{Mentions, Typed},
    test::shared_batch,
};

/// The results of the cases at these `{rows}` of a test and a place.
const AT_PLACES: &str = "(test, place) IN (SELECT column1, column2 FROM (VALUES {rows}) AS v)";

/// A test case about a person.
#[derive(PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "PersonalTestCase")]
pub struct PersonalCase {
    set: String,
    case: Value,
}

/// What came of such a case in one test.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "PersonalTestResult")]
pub struct PersonalResult {
    test: Id,
    case: Value,
    pub attempt: Attempt,
}

async fn erase(tx: &mut Conn, subjects: &[String]) -> Result<()> {
    let subjects: Vec<Param> = subjects.iter().map(|subject| subject.as_str().into()).collect();
    let sql = "DELETE FROM test_cases WHERE subject IN ({list}) RETURNING id";
    let cases: Vec<(i64,)> = batch::fetch(tx, sql, &[], 1, &subjects).await?;
    if erase_results(tx, "subject IN ({list})", 1, &subjects).await? || !cases.is_empty() {
        change().apply(tx).await?;
    }
    Ok(())
}

/// With their runs. Returns whether there were any.
async fn erase_results(tx: &mut Conn, which: &str, width: usize, values: &[Param]) -> Result<bool> {
    // With its job gone, an attempt commits nothing more.
    let sql = format!("SELECT DISTINCT batch FROM test_results WHERE {which} AND status = 'pending'");
    for (batch,) in batch::fetch(tx, &sql, &[], width, values).await? {
        Batch(batch).cancel(tx).await?;
    }
    let sql = format!("DELETE FROM test_results WHERE {which} RETURNING attempt");
    let (attempts, mut runs): (Vec<(String,)>, _) =
        (batch::fetch(tx, &sql, &[], width, values).await?, Vec::new());
    for (attempt,) in &attempts {
        let attempt: Attempt = serde_json::from_str(attempt)?;
        runs.extend(attempt.runs);
        errand_conversations::erase(tx, attempt.chat.as_slice()).await?;
    }
    errand_runs::subjects::erase_runs(tx, &runs).await?;
    Ok(!attempts.is_empty())
}

/// Before these chats expire, what was saved from them passes to their customers, so that erasure still finds it.
pub async fn outlive_chats(tx: &mut Conn, chats: &[Param]) -> Result<()> {
    let sql = "SELECT id, profile FROM chats WHERE id IN ({list}) AND profile + 0 IS NOT NULL";
    let known: Vec<(i64, i64)> = batch::fetch(tx, sql, &[], 1, chats).await?;
    let heir = |(chat, profile)| params![ConversationId(chat).subject(), ProfileId(profile).subject()];
    rename(tx, &Vec::from_iter(known.into_iter().flat_map(heir))).await
}

/// Each row is a subject, and the one that takes its place.
async fn rename(tx: &mut Conn, rows: &[Param]) -> Result<()> {
    for table in ["test_cases", "test_results"] {
        let sql = format!(
            "UPDATE {table} SET subject = v.column2 FROM (VALUES {{rows}}) AS v WHERE subject = v.column1"
        );
        batch::execute(tx, &sql, 2, rows).await?;
    }
    Ok(())
}

fn places(tried: &[(Id, i64)]) -> Vec<Param> {
    tried.iter().flat_map(|&(test, place)| params![test.0, place]).collect()
}

impl Trials {
    /// Deletes the cases and results about someone who has no profile to erase.
    pub async fn forget(&self, subject: String) -> Result<()> {
        let mut tx = self.db.begin().await?;
        erase(&mut tx, &[subject]).await?;
        Ok(tx.commit().await?)
    }

    /// All that an erasure of the person with these subjects and marks would delete.
    pub async fn about(
        &self,
        subjects: &[String],
        marks: &Marks,
    ) -> Result<(Vec<PersonalCase>, Vec<PersonalResult>)> {
        let conn = &mut *self.db.reader().acquire().await?;
        let Mentions { stored, mut tried, typed } = Mentions::find(conn, marks).await?;
        let subjects: Vec<Param> = subjects.iter().map(|subject| subject.as_str().into()).collect();

        let mut all = Vec::new();
        for (column, values) in
            [("subject", &subjects), ("id", &stored.iter().map(|id| id.0.into()).collect())]
        {
            let sql = format!("SELECT test_set, body FROM test_cases WHERE {column} IN ({{list}})");
            for (set, body) in batch::fetch::<(String, String)>(conn, &sql, &[], 1, values).await? {
                all.push(PersonalCase { set, case: serde_json::from_str(&body)? });
            }
        }
        for Typed { set, theirs, .. } in typed {
            all.extend(theirs.into_iter().map(|case| PersonalCase { set: set.clone(), case }));
        }
        let mut cases = Vec::new();
        for case in all {
            cases.extend((!cases.contains(&case)).then_some(case));
        }

        let sql = "SELECT test, place FROM test_results WHERE subject IN ({list})";
        tried.extend(
            batch::fetch(conn, sql, &[], 1, &subjects)
                .await?
                .into_iter()
                .map(|(test, place)| (Id(test), place)),
        );
        tried.sort_unstable_by_key(|&(test, place)| (test.0, place));
        tried.dedup();
        let sql = format!(
            "SELECT test, body, attempt FROM test_results WHERE {AT_PLACES} ORDER BY test, place, side"
        );
        let result = |(test, case, attempt): (i64, String, String)| {
            Ok(PersonalResult {
                test: Id(test),
                case: serde_json::from_str(&case)?,
                attempt: serde_json::from_str(&attempt)?,
            })
        };
        let results = batch::fetch(conn, &sql, &[], 2, &places(&tried)).await?.into_iter().map(result);
        Ok((cases, results.collect::<Result<_>>()?))
    }
}

#[async_trait::async_trait]
impl Listener for Trials {
    async fn erasing(&self, marks: &Marks) -> Result<()> {
        let Mentions { stored, tried, typed } =
            Mentions::find(&mut *self.db.reader().acquire().await?, marks).await?;
        if stored.is_empty() && tried.is_empty() && typed.is_empty() {
            return Ok(());
        }
        // An attempt that shares its batch can be stopped only with its whole test.
        let (tried, sql) = (
            places(&tried),
            format!("SELECT DISTINCT test, batch FROM test_results WHERE {AT_PLACES} AND status = 'pending'"),
        );
        let pending: Vec<(i64, i64)> =
            batch::fetch(&mut *self.db.reader().acquire().await?, &sql, &[], 2, &tried).await?;
        for (test, _) in pending.into_iter().filter(|&(test, batch)| shared_batch(Id(test)) == Batch(batch)) {
            Error::unless_gone(self.cancel(Id(test)).await)?;
        }

        let mut tx = self.db.begin().await?;
        let stored: Vec<_> = stored.iter().map(|id| id.0.into()).collect();
        batch::execute(&mut tx, "DELETE FROM test_cases WHERE id IN ({list})", 1, &stored).await?;
        erase_results(&mut tx, AT_PLACES, 2, &tried).await?;
        // Nothing else ever changes a saved version. It is read anew, since another erasure may have done so.
        for Typed { set, version, .. } in typed {
            let which = "WHERE kind = $1 AND name = $2 AND version = $3";
            let hold = format!("UPDATE definition_versions SET version = version {which} RETURNING body");
            let hold = sqlx::query_scalar::<_, String>(AssertSqlSafe(hold))
                .bind(TestSetSpec::KIND)
                .bind(&set)
                .bind(version);
            let mut body = serde_json::from_str(&hold.fetch_one(&mut *tx).await?)?;
            crate::mentions::take_cases(&mut body, marks);
            let save =
                sqlx::query(AssertSqlSafe(format!("UPDATE definition_versions SET body = $4 {which}")));
            save.bind(TestSetSpec::KIND)
                .bind(&set)
                .bind(version)
                .bind(body.to_string())
                .execute(&mut *tx)
                .await?;
        }
        change().apply(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    async fn erased(&self, tx: &mut Conn, people: &[ProfileId]) -> Result<()> {
        let chats = errand_conversations::chat_subjects(tx, people).await?;
        erase(tx, &Vec::from_iter(people.iter().map(|id| id.subject()).chain(chats))).await
    }

    async fn erased_names(&self, tx: &mut Conn, names: &[String]) -> Result<()> {
        erase(tx, &Vec::from_iter(names.iter().filter(|name| errand_people::is_subject(name)).cloned())).await
    }

    async fn merged(&self, tx: &mut Conn, from: ProfileId, into: ProfileId) -> Result<()> {
        let subjects = Profile::load(tx, from).await?.subjects().into_iter();
        rename(tx, &Vec::from_iter(subjects.flat_map(|subject| params![subject, into.subject()]))).await
    }
}
