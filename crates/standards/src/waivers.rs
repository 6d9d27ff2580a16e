//! Waivers. One names a result's key, and so lapses when the rule, or what it covered, changes.

use errand_store::{Conn, Error, Result, Time};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Review, Standards};

const LONGEST_REASON: usize = 1000;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StandardWaiver")]
pub struct Waiver {
    pub key: String,
    pub rule: String,
    pub standard: Option<String>,
    pub step: Option<String>,
    pub reason: String,
    pub author: String,
    #[schemars(with = "Time")]
    pub created_at: Timestamp,
}

pub(crate) async fn all(conn: &mut Conn, journey: &str) -> Result<Vec<Waiver>> {
    let query =
        sqlx::query_scalar::<_, String>("SELECT waiver FROM waivers WHERE journey = $1").bind(journey);
    query.fetch_all(conn).await?.iter().map(|waiver| Ok(serde_json::from_str(waiver)?)).collect()
}

impl Standards {
    /// With those that have lapsed.
    pub async fn waivers(&self, journey: &str) -> Result<Vec<Waiver>> {
        all(&mut *self.db.reader().acquire().await?, journey).await
    }

    /// Only a Fail or a Warning that the journey has now can be waived.
    pub async fn waive(&self, review: &Review, key: &str, reason: &str, author: &str) -> Result<Waiver> {
        if !(1..=LONGEST_REASON).contains(&reason.trim().chars().count()) {
            return Err(Error::Invalid(format!("reason: say why, in at most {LONGEST_REASON} characters")));
        }
        let results = self.examine(review, None).await?.results;
        let Some(result) = results.into_iter().find(|result| result.key == key && result.status.is_broken())
        else {
            return Err(Error::Conflict(
                "the journey has no such Fail or Warning now; check it again".into(),
            ));
        };
        let waiver = Waiver {
            key: result.key,
            rule: result.rule,
            standard: result.standard,
            step: result.step,
            reason: reason.trim().into(),
            author: author.into(),
            created_at: self.db.clock.now(),
        };
        let query = sqlx::query(
            "INSERT INTO waivers (journey, hash, waiver) VALUES ($1, $2, $3)
             ON CONFLICT (journey, hash) DO UPDATE SET waiver = excluded.waiver",
        );
        query
            .bind(&review.draft.name)
            .bind(key)
            .bind(serde_json::to_string(&waiver)?)
            .execute(self.db.writer())
            .await?;
        Ok(waiver)
    }

    pub async fn withdraw(&self, journey: &str, key: &str) -> Result<()> {
        let query =
            sqlx::query("DELETE FROM waivers WHERE journey = $1 AND hash = $2").bind(journey).bind(key);
        match query.execute(self.db.writer()).await?.rows_affected() {
            0 => Err(Error::NotFound(format!("the journey {journey:?} has no such waiver"))),
            _ => Ok(()),
        }
    }
}
