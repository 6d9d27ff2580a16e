//! Vectors in the database, by space and place. Any of them can be made again.

use std::collections::HashMap;

use errand_store::{Conn, Db, Error, Result, Spec, batch, definitions, params};

use crate::{KnowledgeSpec, index::Vector, plan::Plan};

/// How long the vectors of an earlier version stay, for runs that use it and for a change of mind.
const LINGER_MILLIS: i64 = 24 * 3_600_000;

/// By place, with the hash of the text that was embedded.
pub(crate) type Cached = HashMap<u32, (i64, Vector)>;

pub(crate) async fn read(conn: &mut Conn, space: i64, places: &[u32]) -> Result<Cached> {
    let sql = "SELECT place, hash, vector FROM embeddings WHERE space = ? AND place IN ({list})";
    let rows: Vec<(i64, i64, String)> = batch::fetch(conn, sql, &params![space], 1, &list(places)).await?;
    let parse =
        |(place, hash, vector): (i64, i64, String)| Some((place as u32, (hash, Vector::parse(&vector)?)));
    Ok(rows.into_iter().filter_map(parse).collect())
}

pub(crate) async fn save(db: &Db, space: i64, vectors: &Cached) -> Result<()> {
    // In one order, so that two processes do not deadlock on PostgreSQL.
    let mut vectors: Vec<_> = vectors.iter().collect();
    vectors.sort_unstable_by_key(|(place, _)| **place);
    let row = |(&place, (hash, vector)): (&u32, &(i64, Vector))| {
        params![space, i64::from(place), *hash, vector.to_text()]
    };
    let rows: Vec<_> = vectors.into_iter().flat_map(row).collect();
    let mut tx = db.begin().await?;
    let known = "INSERT INTO knowledge_spaces (space, synced_at, sync) VALUES ($1, $2, 'null') ON CONFLICT DO NOTHING";
    sqlx::query(known).bind(space).bind(db.clock.millis()).execute(&mut *tx).await?;
    let sql = "INSERT INTO embeddings (space, place, hash, vector) VALUES {rows}
               ON CONFLICT (space, place) DO UPDATE SET hash = excluded.hash, vector = excluded.vector";
    batch::execute(&mut tx, sql, 4, &rows).await?;
    Ok(tx.commit().await?)
}

pub(crate) async fn delete(db: &Db, space: i64, places: &[u32]) -> Result<()> {
    if !places.is_empty() {
        let sql = "DELETE FROM embeddings WHERE space = ? AND place IN ({list}) RETURNING place";
        batch::fetch::<(i64,)>(&mut *db.writer().acquire().await?, sql, &params![space], 1, &list(places))
            .await?;
    }
    Ok(())
}

pub(crate) fn list(places: &[u32]) -> Vec<batch::Param> {
    places.iter().map(|&place| i64::from(place).into()).collect()
}

/// Deletes the vectors that no published source uses.
pub async fn tidy(db: &Db) -> Result<()> {
    let mut used = Vec::new();
    for source in definitions::standings(db, Some(KnowledgeSpec::KIND)).await? {
        match Plan::load(&mut *db.reader().acquire().await?, &source.head.key.name, None).await {
            Ok(plan) => used.push(plan.space),
            Err(Error::NotFound(_)) => {}
            Err(error) => return Err(error),
        }
    }
    let old = sqlx::query_scalar::<_, i64>("SELECT space FROM knowledge_spaces WHERE synced_at < $1");
    let old = old.bind(db.clock.millis() - LINGER_MILLIS).fetch_all(db.reader()).await?;
    for space in old.into_iter().filter(|space| !used.contains(space)) {
        let some = "DELETE FROM embeddings WHERE space = $1
                    AND place IN (SELECT place FROM embeddings WHERE space = $1 LIMIT 4096)";
        while sqlx::query(some).bind(space).execute(db.writer()).await?.rows_affected() > 0 {}
        sqlx::query("DELETE FROM knowledge_spaces WHERE space = $1").bind(space).execute(db.writer()).await?;
    }
    Ok(())
}
