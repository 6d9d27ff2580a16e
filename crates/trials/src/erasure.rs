//! Cases and results about a person go when that person does.

use errand_people::{Listener, Profile, ProfileId};
use errand_store::{
    Conn, Result,
    batch::{self, Param},
    jobs::Batch,
};
use sqlx::AssertSqlSafe;

use crate::{Attempt, Trials, change};

/// A run may name someone by their external id, as when they had no profile yet.
async fn subjects(tx: &mut Conn, people: &[ProfileId]) -> Result<Vec<String>> {
    let named = Profile::load_many(tx, people).await?.into_values().filter_map(|profile| profile.external_id);
    Ok(people.iter().map(|id| id.subject()).chain(named).collect())
}

async fn erase(tx: &mut Conn, subjects: Vec<String>) -> Result<()> {
    let subjects: Vec<Param> = subjects.into_iter().map(Into::into).collect();
    let sql = "DELETE FROM test_cases WHERE subject IN ({list}) RETURNING id";
    let cases: Vec<(i64,)> = batch::fetch(tx, sql, &[], 1, &subjects).await?;
    // Each such attempt has a batch of its own. With its job gone, it commits nothing more.
    let sql = "SELECT batch FROM test_results WHERE subject IN ({list}) AND status = 'pending'";
    for (batch,) in batch::fetch(tx, sql, &[], 1, &subjects).await? {
        Batch(batch).cancel(tx).await?;
    }
    let sql = "DELETE FROM test_results WHERE subject IN ({list}) RETURNING attempt";
    let attempts: Vec<(String,)> = batch::fetch(tx, sql, &[], 1, &subjects).await?;
    if cases.is_empty() && attempts.is_empty() {
        return Ok(());
    }
    let mut runs = Vec::new();
    for (attempt,) in attempts {
        runs.extend(serde_json::from_str::<Attempt>(&attempt)?.runs);
    }
    errand_runs::subjects::erase_runs(tx, &runs).await?;
    change().apply(tx).await
}

impl Trials {
    /// Deletes the cases and results about someone who has no profile to erase.
    pub async fn forget(&self, subject: String) -> Result<()> {
        let mut tx = self.db.begin().await?;
        erase(&mut tx, vec![subject]).await?;
        Ok(tx.commit().await?)
    }
}

#[async_trait::async_trait]
impl Listener for Trials {
    async fn erased(&self, tx: &mut Conn, people: &[ProfileId]) -> Result<()> {
        let (own, chats) =
            (subjects(tx, people).await?, errand_conversations::chat_subjects(tx, people).await?);
        erase(tx, [own, chats].concat()).await
    }

    async fn merged(&self, tx: &mut Conn, from: ProfileId, into: ProfileId) -> Result<()> {
        for subject in subjects(tx, &[from]).await? {
            for table in ["test_cases", "test_results"] {
                let sql = format!("UPDATE {table} SET subject = $2 WHERE subject = $1");
                sqlx::query(AssertSqlSafe(sql)).bind(&subject).bind(into.subject()).execute(&mut *tx).await?;
            }
        }
        Ok(())
    }
}
