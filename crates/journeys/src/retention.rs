//! Finished entries that have outlived their period. Tallies are kept apart from them, and all that the rules of
//! re-entry need is one row for each person and journey.

use std::collections::BTreeMap;

use errand_people::{Profile, ProfileId};
use errand_store::{
    Conn, Result,
    batch::{self, Param},
    params,
};

/// A profile, a journey, when they entered, and the occasion.
type Past = (i64, i64, i64, i64);

/// Deletes these entries, which have ended, and returns the ids of those that were there.
pub async fn expire(tx: &mut Conn, ids: &[Param]) -> Result<Vec<i64>> {
    let sql = "SELECT profile FROM entries WHERE id IN ({list})";
    let people: Vec<(i64,)> = batch::fetch(tx, sql, &[], 1, ids).await?;
    Profile::lock_many(tx, &Vec::from_iter(people.into_iter().map(|(id,)| ProfileId(id)))).await?;
    let sql = "DELETE FROM entries WHERE id IN ({list}) RETURNING id, profile, journey, entered_at, occasion";
    let gone: Vec<(i64, i64, i64, i64, i64)> = batch::fetch(tx, sql, &[], 1, ids).await?;
    remember(
        tx,
        gone.iter().map(|&(_, profile, journey, at, occasion)| (profile, journey, at, occasion)).collect(),
    )
    .await?;
    Ok(gone.into_iter().map(|(id, ..)| id).collect())
}

pub(crate) async fn merge(tx: &mut Conn, from: ProfileId, into: ProfileId) -> Result<()> {
    let query =
        sqlx::query_as("DELETE FROM past_entries WHERE profile = $1 RETURNING journey, entered_at, occasion");
    let theirs: Vec<(i64, i64, i64)> = query.bind(from.0).fetch_all(&mut *tx).await?;
    remember(tx, theirs.into_iter().map(|(journey, at, occasion)| (into.0, journey, at, occasion)).collect())
        .await
}

async fn remember(tx: &mut Conn, pasts: Vec<Past>) -> Result<()> {
    let mut latest = BTreeMap::<_, (i64, i64)>::new();
    for (profile, journey, entered_at, occasion) in pasts {
        let known = latest.entry((profile, journey)).or_default();
        *known = (known.0.max(entered_at), known.1.max(occasion));
    }
    let row = |((profile, journey), (at, occasion)): ((i64, i64), (i64, i64))| {
        params![profile, journey, at, occasion]
    };
    let rows: Vec<_> = latest.into_iter().flat_map(row).collect();
    let sql = "INSERT INTO past_entries AS p (profile, journey, entered_at, occasion) VALUES {rows}
               ON CONFLICT (profile, journey) DO UPDATE SET
                   entered_at = CASE WHEN p.entered_at > excluded.entered_at THEN p.entered_at ELSE excluded.entered_at END,
                   occasion = CASE WHEN p.occasion > excluded.occasion THEN p.occasion ELSE excluded.occasion END";
    batch::execute(tx, sql, 4, &rows).await
}
