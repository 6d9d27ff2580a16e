//! A sweep's way through its table. It passes each row once, and keeps its place with each chunk. A row that is
//! still needed becomes a leftover, which is looked at again each time the cut-off has moved on by a day.

use std::collections::HashSet;

use errand_store::{Conn, Db, Result, batch, params};
use sqlx::AssertSqlSafe;

use super::{
    DAY,
    sweeps::{Order, Sweep, Terms},
};

/// The time and the id of the last row passed.
type Place = (i64, i64);
const START: Place = (i64::MIN, i64::MIN);

/// What a query says of a row, besides 0 for one that has nothing to remove.
const GOES: i64 = 1;
const STAYS: i64 = 2;

#[derive(Clone, Copy)]
pub(super) struct Walk {
    pub sweep: Sweep,
    pub cutoff: i64,
}

impl Terms {
    /// With `$2` and `$3` for a place.
    fn beyond(&self) -> String {
        let Self { id, time, .. } = self;
        match self.order {
            Order::Id => format!("{id} > $3"),
            Order::Time => format!("({time}, {id}) > ($2, $3) AND {time} < $1"),
            Order::TimeAnew => format!("{time} >= $2 AND {time} < $1"),
        }
    }

    fn sequence(&self) -> String {
        match self.order {
            Order::Id => self.id.into(),
            Order::Time => format!("{}, {}", self.time, self.id),
            Order::TimeAnew => self.time.into(),
        }
    }

    fn goes(&self) -> String {
        format!("{} AND {} < $1 AND {}", self.has_any, self.time, self.is_over)
    }

    fn verdict(&self) -> String {
        let (Self { id, has_any, .. }, goes) = (self, self.goes());
        format!(
            "CAST(CASE WHEN {id} IS NULL THEN 0 WHEN {goes} THEN {GOES} WHEN {has_any} THEN {STAYS} ELSE 0 END AS BIGINT)"
        )
    }

    /// With `$2` for the sweep.
    fn leftovers(&self) -> String {
        format!(
            "retention_leftovers AS l LEFT JOIN {} AS t ON {} = l.item WHERE l.sweep = $2",
            self.table, self.id
        )
    }
}

impl Walk {
    /// How many rows would go now.
    pub async fn count(self, conn: &mut Conn) -> Result<u64> {
        let (terms, (at, item)) = (self.sweep.terms(), self.place(conn).await?);
        let ahead = format!(
            "SELECT COUNT(*) FROM {} AS t WHERE {} AND {}",
            terms.table,
            terms.beyond(),
            terms.goes()
        );
        let ahead = sqlx::query_scalar::<_, i64>(AssertSqlSafe(ahead)).bind(self.cutoff).bind(at).bind(item);
        let behind = format!("SELECT COUNT(*) FROM {} AND {}", terms.leftovers(), terms.goes());
        let behind =
            sqlx::query_scalar::<_, i64>(AssertSqlSafe(behind)).bind(self.cutoff).bind(self.sweep.as_str());
        Ok((ahead.fetch_one(&mut *conn).await? + behind.fetch_one(conn).await?).unsigned_abs())
    }

    /// One transaction. Returns how many rows went, and whether there may be more. Leftovers last looked at with
    /// a cut-off before `stale` are looked at again.
    pub async fn step(self, db: &Db, stale: i64) -> Result<(u64, bool)> {
        let (terms, mut tx) = (self.sweep.terms(), db.begin_exclusive("retention").await?);
        let most = db.chunk(terms.most);
        let mut rows = self.take_leftovers(&mut tx, &terms, stale, most).await?;
        let has_leftovers = !rows.is_empty();
        if !has_leftovers {
            rows = self.advance(&mut tx, &terms, db.clock.millis(), most).await?;
        }

        let going = rows.iter().filter(|(_, verdict)| *verdict == GOES).map(|(id, _)| *id).collect();
        let gone: HashSet<_> = self.sweep.remove(&mut tx, going, self.cutoff).await?.into_iter().collect();
        let left = rows.iter().filter(|(id, verdict)| *verdict != 0 && !gone.contains(id));
        let left: Vec<_> = left.flat_map(|(id, _)| params![self.sweep.as_str(), self.cutoff, *id]).collect();
        let sql =
            "INSERT INTO retention_leftovers (sweep, cutoff, item) VALUES {rows} ON CONFLICT DO NOTHING";
        batch::execute(&mut tx, sql, 3, &left).await?;
        tx.commit().await?;
        Ok((gone.len() as u64, has_leftovers || rows.len() == most))
    }

    async fn place(self, conn: &mut Conn) -> Result<Place> {
        let query = sqlx::query_as("SELECT at, item FROM retention_places WHERE sweep = $1")
            .bind(self.sweep.as_str());
        Ok(query.fetch_optional(conn).await?.unwrap_or(START))
    }

    /// Each row's id and verdict.
    async fn take_leftovers(
        self,
        tx: &mut Conn,
        terms: &Terms,
        stale: i64,
        most: usize,
    ) -> Result<Vec<(i64, i64)>> {
        let (verdict, leftovers, name) = (terms.verdict(), terms.leftovers(), self.sweep.as_str());
        let sql = format!(
            "SELECT l.cutoff, l.item, {verdict} FROM {leftovers} AND l.cutoff < $3 ORDER BY l.cutoff, l.item LIMIT {most}"
        );
        let query = sqlx::query_as(AssertSqlSafe(sql)).bind(self.cutoff).bind(name).bind(stale);
        let rows: Vec<(i64, i64, i64)> = query.fetch_all(&mut *tx).await?;
        if let Some(&(cutoff, item, _)) = rows.last() {
            let delete = sqlx::query(
                "DELETE FROM retention_leftovers WHERE sweep = $1 AND (cutoff, item) <= ($2, $3)",
            );
            delete.bind(name).bind(cutoff).bind(item).execute(tx).await?;
        }
        Ok(rows.into_iter().map(|(_, id, verdict)| (id, verdict)).collect())
    }

    /// Moves the place on, over rows from before the cut-off. Returns each one's id and verdict.
    async fn advance(self, tx: &mut Conn, terms: &Terms, now: i64, most: usize) -> Result<Vec<(i64, i64)>> {
        let (Terms { table, id, time, .. }, place) = (terms, self.place(tx).await?);
        let (verdict, beyond, sequence) = (terms.verdict(), terms.beyond(), terms.sequence());
        let sql = format!(
            "SELECT {time}, {id}, {verdict} FROM {table} AS t WHERE {beyond} ORDER BY {sequence} LIMIT {most}"
        );
        let query = sqlx::query_as(AssertSqlSafe(sql)).bind(self.cutoff).bind(place.0).bind(place.1);
        let mut rows: Vec<(i64, i64, i64)> = query.fetch_all(&mut *tx).await?;
        // One that a wrong clock has put in the future must not hold up those behind it.
        let young = rows.iter().position(|(time, ..)| (self.cutoff..now + DAY).contains(time));
        rows.truncate(young.unwrap_or(most));

        let reached = match rows.last() {
            _ if terms.order == Order::TimeAnew && rows.len() < most => START,
            last => last.map_or(place, |&(time, id, _)| (time, id)),
        };
        if reached != place {
            let save = sqlx::query(
                "INSERT INTO retention_places (sweep, at, item) VALUES ($1, $2, $3)
                 ON CONFLICT (sweep) DO UPDATE SET at = excluded.at, item = excluded.item",
            );
            save.bind(self.sweep.as_str()).bind(reached.0).bind(reached.1).execute(tx).await?;
        }
        Ok(rows.into_iter().map(|(_, id, verdict)| (id, verdict)).collect())
    }
}
