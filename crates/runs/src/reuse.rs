//! An identical request, about the same person, reuses an answer for ten minutes.

use errand_model::Request;
use errand_store::{Db, Result, Statement, Writes, params};
use serde_json::{Value, json};

use crate::{Assignment, log::RunId};

const KEPT_MILLIS: i64 = 10 * 60 * 1000;

static KEEP: Statement =
    Statement::rows("INSERT INTO reusable_answers (hash, run, subject, output, expires_at) VALUES {rows}");

pub(crate) struct RequestHash(String);

impl RequestHash {
    pub fn new(assignment: &Assignment, subject: Option<&str>, request: &Request) -> Self {
        let mut hasher = blake3::Hasher::new_keyed(assignment.fingerprint.as_bytes());
        hasher.update(json!([subject, request.instructions, request.messages]).to_string().as_bytes());
        Self(hasher.finalize().to_hex()[..32].to_owned())
    }

    /// The newest answer, and the run that gave it.
    pub async fn find(&self, db: &Db) -> Result<Option<(RunId, Value)>> {
        let sql = "SELECT run, output FROM reusable_answers WHERE hash = $1 AND expires_at > $2 ORDER BY run DESC LIMIT 1";
        let query = sqlx::query_as::<_, (i64, String)>(sql).bind(&self.0).bind(db.clock.millis());
        let found = query.fetch_optional(db.reader()).await?;
        found.map(|(run, output)| Ok((RunId(run), serde_json::from_str(&output)?))).transpose()
    }

    pub fn keep(self, writes: &mut Writes, run: RunId, subject: Option<&str>, output: &Value, now: i64) {
        writes.add(&KEEP, params![self.0, run.0, subject, output.to_string(), now + KEPT_MILLIS]);
    }
}
