//! Reading a test's results, and overruling a model's grade.

use errand_store::{Conn, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Attempt, Case, Id, Mark, Status, Test, Trials,
    attempt::{Kind, Overruled},
    change,
    expectation::{label, part},
};

/// How many places are in hand at once.
const STRIDE: i64 = 1000;
const LONGEST_NOTE: usize = 2000;

/// One case, on every side.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TestResult")]
pub struct CaseResult {
    /// From 1.
    pub place: i64,
    pub case: Case,
    pub subject: Option<String>,
    /// Of the second side against the first. Null unless each passed or failed.
    pub change: Option<Change>,
    pub sides: Vec<Attempt>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "TestChange")]
pub enum Change {
    Better,
    Worse,
    Same,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct ResultFilter {
    /// The side that `status` and `actual` are about, from 0; the last when absent.
    pub side: Option<usize>,
    pub status: Option<Status>,
    pub change: Option<Change>,
    pub language: Option<String>,
    /// The output field that `expected` and `actual` are about; the whole output when absent.
    pub field: Option<String>,
    pub expected: Option<String>,
    /// Empty for no answer.
    pub actual: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TestOverruling")]
pub struct Overruling {
    /// Null gives the grade back to the model.
    pub status: Option<Mark>,
    pub note: Option<String>,
}

impl ResultFilter {
    fn admits(&self, result: &CaseResult) -> bool {
        let Some(attempt) = self.side.map_or(result.sides.last(), |side| result.sides.get(side)) else {
            return false;
        };
        let field = self.field.as_deref().unwrap_or_default();
        self.status.is_none_or(|status| status == attempt.status)
            && self.change.is_none_or(|change| Some(change) == result.change)
            && self
                .language
                .as_ref()
                .is_none_or(|code| result.case.language_code().unwrap_or_default() == *code)
            && self.expected.as_ref().is_none_or(|wanted| result.case.label(field).as_ref() == Some(wanted))
            && self.actual.as_ref().is_none_or(|wanted| {
                attempt.status.is_graded() && attempt.label(field).unwrap_or_default() == *wanted
            })
    }
}

impl Case {
    /// What it expects of one field.
    pub(crate) fn label(&self, field: &str) -> Option<String> {
        part(self.expected.as_ref()?, field).map(label)
    }
}

impl Attempt {
    /// What the agent gave for one field.
    pub(crate) fn label(&self, field: &str) -> Option<String> {
        part(&self.output, field).filter(|_| !self.output.is_null()).map(label)
    }
}

/// The places after `after`, up to `last`. An erased case leaves a gap.
async fn between(conn: &mut Conn, test: Id, after: i64, last: i64) -> Result<Vec<CaseResult>> {
    let sql =
        "SELECT place, subject, status, CASE side WHEN 0 THEN body ELSE '' END, attempt FROM test_results
               WHERE test = $1 AND place > $2 AND place <= $3 ORDER BY place, side";
    let rows: Vec<(i64, Option<String>, String, String, String)> =
        sqlx::query_as(sql).bind(test.0).bind(after).bind(last).fetch_all(conn).await?;
    let read = |rows: &[(i64, Option<String>, String, String, String)]| {
        let attempt = |(_, _, status, _, attempt): &(_, _, String, _, String)| {
            Ok(Attempt { status: Status::read(status), ..serde_json::from_str(attempt)? })
        };
        let sides = rows.iter().map(attempt).collect::<Result<Vec<_>>>()?;
        let change = match sides.iter().map(|side| side.status).collect::<Vec<_>>()[..] {
            [Status::Failed, Status::Passed] => Some(Change::Better),
            [Status::Passed, Status::Failed] => Some(Change::Worse),
            [Status::Passed, Status::Passed] | [Status::Failed, Status::Failed] => Some(Change::Same),
            _ => None,
        };
        let (place, subject, _, body, _) = &rows[0];
        Ok(CaseResult {
            place: *place,
            case: serde_json::from_str(body)?,
            subject: subject.clone(),
            change,
            sides,
        })
    };
    rows.chunk_by(|a, b| a.0 == b.0).map(read).collect()
}

impl Trials {
    /// Gives `take` each result after a place, in order, for as long as it returns true.
    pub(crate) async fn scan(
        &self,
        test: &Test,
        mut after: i64,
        mut take: impl FnMut(CaseResult) -> Result<bool>,
    ) -> Result<()> {
        let query = sqlx::query_scalar("SELECT COALESCE(MAX(place), 0) FROM test_results WHERE test = $1");
        let last: i64 = query.bind(test.id.0).fetch_one(self.db.reader()).await?;
        after = after.max(0);
        while after < last {
            let results =
                between(&mut *self.db.reader().acquire().await?, test.id, after, after + STRIDE).await?;
            for result in results {
                if !take(result)? {
                    return Ok(());
                }
            }
            after += STRIDE;
        }
        Ok(())
    }

    pub async fn results(
        &self,
        id: Id,
        filter: &ResultFilter,
        after: i64,
        limit: usize,
    ) -> Result<Vec<CaseResult>> {
        let mut found = Vec::new();
        let take = |result| {
            found.extend(Some(result).filter(|result| filter.admits(result)));
            Ok(found.len() < limit)
        };
        self.scan(&self.get(id).await?, after, take).await?;
        Ok(found)
    }

    pub async fn result(&self, id: Id, place: i64) -> Result<CaseResult> {
        let conn = &mut *self.db.reader().acquire().await?;
        let found = between(conn, id, place.saturating_sub(1), place).await?.pop();
        found.ok_or_else(|| Error::NotFound(format!("test {} has no case {place}", id.0)))
    }

    /// `grade` is an index among those of the attempt at `place` on `side`.
    pub async fn overrule(
        &self,
        (id, place, side, grade): (Id, i64, i64, usize),
        Overruling { status, note }: Overruling,
        by: &str,
    ) -> Result<CaseResult> {
        if status == Some(Mark::Inconclusive) {
            return Err(Error::Invalid("status: passed, failed, or null for the model's grade".into()));
        }
        if note.as_ref().is_some_and(|note| note.len() > LONGEST_NOTE) {
            return Err(Error::Invalid(format!("note: at most {LONGEST_NOTE} bytes")));
        }
        let missing = || Error::NotFound(format!("test {} has no such grade", id.0));
        let mut tx = self.db.begin().await?;
        let sql = "UPDATE test_results SET status = status WHERE test = $1 AND place = $2 AND side = $3
                   RETURNING status, attempt";
        let row: Option<(String, String)> =
            sqlx::query_as(sql).bind(id.0).bind(place).bind(side).fetch_optional(&mut *tx).await?;
        let (standing, attempt) = row.ok_or_else(missing)?;
        if !Status::read(&standing).is_graded() {
            return Err(Error::Conflict(format!(
                "this case is {standing}; only a graded one can be overruled"
            )));
        }
        let mut attempt: Attempt = serde_json::from_str(&attempt)?;
        let grade = attempt.grades.get_mut(grade).ok_or_else(missing)?;
        if grade.kind != Kind::Rubric {
            return Err(Error::Invalid(
                "only a model's grade can be overruled; to change this, edit the case".into(),
            ));
        }
        grade.overruled =
            status.map(|status| Overruled { status, by: by.into(), note, at: self.db.clock.now() });
        attempt.conclude();
        let mut writes = change();
        attempt.save(&mut writes, id, place, side)?;
        writes.apply(&mut tx).await?;
        let result = between(&mut tx, id, place - 1, place).await?.pop().ok_or_else(missing)?;
        tx.commit().await?;
        Ok(result)
    }
}
