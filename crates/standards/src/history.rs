//! Evaluations: checks that are kept, with who asked and when.

use std::collections::HashMap;

use errand_people::{Listener, Profile, ProfileId};
use errand_store::{Conn, Error, Result, Spec, Time, batch, definitions, jobs::Worker, params};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Report, Review, StandardSpec, Standards, Verdict, draft::Draft, report::Totals, review::latest};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StandardEvaluationSummary")]
pub struct Summary {
    pub id: String,
    pub journey: String,
    /// 0 for one that was not saved.
    pub version: i64,
    pub author: String,
    #[schemars(with = "Time")]
    pub created_at: Timestamp,
    /// Whether the journey's latest version, something that it uses, or one of these standards is different now.
    pub stale: bool,
    #[serde(flatten)]
    pub totals: Totals,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "StandardEvaluation")]
pub struct Evaluation {
    /// Worst first, as they were then.
    pub results: Vec<Verdict>,
    #[serde(flatten)]
    pub summary: Summary,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct EvaluationFilter {
    pub journey: Option<String>,
    pub standard: Option<String>,
}

/// Its id, the journey's digest, and its summary.
type Row = (i64, String, String);

impl Standards {
    /// Has a model judge what changed, if there is a `worker`, and keeps the results.
    pub async fn evaluate(
        &self,
        review: &Review,
        worker: Option<&Worker>,
        author: &str,
    ) -> Result<Evaluation> {
        let Report { results, totals } = self.examine(review, worker).await?;
        let names: String = totals.standards.iter().map(|standard| format!(" {} ", standard.name)).collect();
        let mut summary = Summary {
            id: String::new(),
            journey: review.draft.name.clone(),
            version: review.version,
            author: author.into(),
            created_at: self.db.clock.now(),
            stale: false,
            totals,
        };
        let impersonal: Vec<_> = results.iter().cloned().map(Verdict::impersonal).collect();

        let mut tx = self.db.begin().await?;
        // A quote must not outlive an erasure that came in between.
        let people =
            Profile::lock_many(&mut tx, &Vec::from_iter(results.iter().filter_map(|it| it.profile))).await?;
        let query = sqlx::query_scalar(
            "INSERT INTO evaluations (journey, standards, digest, summary, results, created_at)
             VALUES ($1, $2, $3, $4, $5, $6) RETURNING id",
        );
        let query = query.bind(&summary.journey).bind(names).bind(&review.coverage.whole);
        let query = query
            .bind(serde_json::to_string(&summary)?)
            .bind(serde_json::to_string(&impersonal)?)
            .bind(summary.created_at.as_millisecond());
        let (id, mut quotes): (i64, _) = (query.fetch_one(&mut *tx).await?, Vec::new());
        for (place, result) in (0_i64..).zip(&results) {
            if let Some(person) = result.profile.filter(|person| people.contains_key(person)) {
                quotes.extend(params![id, place, person.0, serde_json::to_string(result)?]);
            }
        }
        let sql = "INSERT INTO evaluation_quotes (evaluation, place, profile, result) VALUES {rows}";
        batch::execute(&mut tx, sql, 4, &quotes).await?;
        tx.commit().await?;
        summary.id = id.to_string();
        Ok(Evaluation { results, summary })
    }

    /// Newest first, from below the id `before`.
    pub async fn evaluations(
        &self,
        filter: &EvaluationFilter,
        before: Option<i64>,
        most: usize,
    ) -> Result<Vec<Summary>> {
        let query = sqlx::query_as(
            "SELECT id, digest, summary FROM evaluations
             WHERE id < $1 AND $2 IN (journey, '') AND ($3 = '' OR REPLACE(standards, $3, '') <> standards)
             ORDER BY id DESC LIMIT $4",
        );
        let standard = filter.standard.as_ref().map(|name| format!(" {name} ")).unwrap_or_default();
        let query =
            query.bind(before.unwrap_or(i64::MAX)).bind(filter.journey.as_deref().unwrap_or_default());
        let mut conn = self.db.reader().acquire().await?;
        let rows = query.bind(standard).bind(most as i64).fetch_all(&mut *conn).await?;
        summaries(&mut conn, rows).await
    }

    pub async fn evaluation(&self, id: &str) -> Result<Evaluation> {
        let missing = || Error::NotFound(format!("there is no evaluation {id}"));
        let id: i64 = id.parse().map_err(|_| missing())?;
        let mut conn = self.db.reader().acquire().await?;
        let query = sqlx::query_as("SELECT digest, summary, results FROM evaluations WHERE id = $1").bind(id);
        let found: Option<(String, String, String)> = query.fetch_optional(&mut *conn).await?;
        let (digest, summary, results) = found.ok_or_else(missing)?;
        let mut results: Vec<Verdict> = serde_json::from_str(&results)?;
        let query = sqlx::query_as::<_, (i64, i64, String)>(
            "SELECT place, profile, result FROM evaluation_quotes WHERE evaluation = $1",
        );
        for (place, profile, result) in query.bind(id).fetch_all(&mut *conn).await? {
            results[place as usize] =
                Verdict { profile: Some(ProfileId(profile)), ..serde_json::from_str(&result)? };
        }
        Ok(Evaluation {
            results,
            summary: summaries(&mut conn, vec![(id, digest, summary)]).await?.remove(0),
        })
    }
}

/// Gives the evaluations that format 1 wrote their time, for retention to go by.
pub async fn date_evaluations(db: &errand_store::Db) -> Result<()> {
    let sql = "SELECT id, summary FROM evaluations WHERE created_at IS NULL LIMIT 1000";
    while let undated = sqlx::query_as::<_, (i64, String)>(sql).fetch_all(db.reader()).await?
        && !undated.is_empty()
    {
        let mut rows = Vec::new();
        for (id, summary) in undated {
            rows.extend(params![id, serde_json::from_str::<Summary>(&summary)?.created_at.as_millisecond()]);
        }
        let sql =
            "UPDATE evaluations SET created_at = v.column2 FROM (VALUES {rows}) AS v WHERE id = v.column1";
        batch::execute(&mut *db.writer().acquire().await?, sql, 2, &rows).await?;
    }
    Ok(())
}

/// The results that quote a person's messages, oldest first.
pub async fn quotes(conn: &mut Conn, person: ProfileId) -> Result<Vec<Verdict>> {
    let query = sqlx::query_scalar(
        "SELECT result FROM evaluation_quotes WHERE profile = $1 ORDER BY evaluation, place",
    );
    let found: Vec<String> = query.bind(person.0).fetch_all(conn).await?;
    found.iter().map(|result| Ok(serde_json::from_str(result)?)).collect()
}

async fn summaries(conn: &mut Conn, rows: Vec<Row>) -> Result<Vec<Summary>> {
    let (heads, mut digests, mut all) = (definitions::list(conn).await?, HashMap::new(), Vec::new());
    let version_of =
        |standard: &str| heads.iter().find(|head| head.key == StandardSpec::key(standard))?.published;
    for (id, digest, summary) in rows {
        let summary: Summary = serde_json::from_str(&summary)?;
        let journey = &summary.journey;
        if !digests.contains_key(journey) {
            let now = match Error::unless_gone(latest(conn, journey).await)? {
                Some((_, spec)) => Some(Draft::load(conn, journey, spec).await?.coverage().whole),
                None => None,
            };
            digests.insert(journey.clone(), now);
        }
        let stale = digests[journey].as_ref().is_some_and(|now| *now != digest)
            || summary
                .totals
                .standards
                .iter()
                .any(|standard| version_of(&standard.name) != Some(standard.version));
        all.push(Summary { id: id.to_string(), stale, ..summary });
    }
    Ok(all)
}

#[async_trait::async_trait]
impl Listener for Standards {
    async fn erased(&self, tx: &mut Conn, people: &[ProfileId]) -> Result<()> {
        let ids: Vec<_> = people.iter().map(|id| id.0.into()).collect();
        batch::execute(tx, "DELETE FROM evaluation_quotes WHERE profile IN ({list})", 1, &ids).await
    }

    async fn merged(&self, tx: &mut Conn, from: ProfileId, into: ProfileId) -> Result<()> {
        let query = sqlx::query("UPDATE evaluation_quotes SET profile = $2 WHERE profile = $1");
        query.bind(from.0).bind(into.0).execute(tx).await?;
        Ok(())
    }
}
