//! Tables whose id is an owner and a place, so that all of one owner's rows are a range of the primary key.

use errand_store::{Conn, Db, Result, batch, params};
use sqlx::AssertSqlSafe;

/// How many rows one transaction should delete.
const DELETED_AT_ONCE: usize = 16_384;

/// Where an item stands in its catalog, from 1.
pub(crate) type Place = u32;

pub(crate) fn id(owner: i64, place: Place) -> i64 {
    (owner << 32) + i64::from(place)
}

pub(crate) fn place_of(id: i64) -> Place {
    id as Place
}

#[derive(Clone, Copy)]
pub(crate) enum Span<'a> {
    /// After the first, up to and with the second.
    Between(Place, Place),
    Only(&'a [Place]),
}

#[derive(Clone, Copy)]
pub(crate) struct Table {
    name: &'static str,
    owner: i64,
}

impl Table {
    pub fn new(name: &'static str, owner: i64) -> Self {
        Self { name, owner }
    }

    /// The place of the `count`th row after `after`, or the highest place if there are fewer.
    pub async fn reach(self, conn: &mut Conn, after: Place, count: usize) -> Result<Place> {
        let sql =
            format!("SELECT id FROM {} WHERE id > $1 AND id <= $2 ORDER BY id LIMIT 1 OFFSET $3", self.name);
        let query = sqlx::query_scalar(AssertSqlSafe(sql))
            .bind(id(self.owner, after))
            .bind(id(self.owner, Place::MAX));
        Ok(query.bind(count as i64 - 1).fetch_optional(conn).await?.map_or(Place::MAX, place_of))
    }

    /// One text for many rows, since the driver's work for each row would be most of a scan. Read it with
    /// [`lines`]. No value may hold a tab or a line break.
    pub async fn read(self, conn: &mut Conn, columns: &[&str], span: Span<'_>) -> Result<String> {
        let values: String = columns
            .iter()
            .map(|column| format!(" || '\t' || COALESCE(CAST({column} AS TEXT), '')"))
            .collect();
        let select = format!("SELECT string_agg(id{values}, '\n') FROM {}", self.name);
        let texts: Vec<(Option<String>,)> = match span {
            Span::Between(after, last) => {
                let (sql, first) =
                    (select + " WHERE id > ? AND id <= {list}", params![id(self.owner, after)]);
                batch::fetch(conn, &sql, &first, 1, &params![id(self.owner, last)]).await?
            }
            Span::Only(places) => {
                let ids: Vec<_> = places.iter().map(|&place| id(self.owner, place).into()).collect();
                batch::fetch(conn, &(select + " WHERE id IN ({list})"), &[], 1, &ids).await?
            }
        };
        Ok(texts
            .into_iter()
            .filter_map(|(text,)| text)
            .reduce(|all, text| all + "\n" + &text)
            .unwrap_or_default())
    }

    pub async fn delete(self, conn: &mut Conn, places: impl Iterator<Item = Place>) -> Result<()> {
        let ids: Vec<_> = places.map(|place| id(self.owner, place).into()).collect();
        batch::execute(conn, &format!("DELETE FROM {} WHERE id IN ({{list}})", self.name), 1, &ids).await
    }

    /// In short transactions.
    pub async fn delete_all(self, db: &Db) -> Result<()> {
        let (sql, mut after) = (format!("DELETE FROM {} WHERE id > $1 AND id <= $2", self.name), 0);
        while after < Place::MAX {
            let last = self.reach(&mut *db.reader().acquire().await?, after, DELETED_AT_ONCE).await?;
            let delete = sqlx::query(AssertSqlSafe(sql.as_str()))
                .bind(id(self.owner, after))
                .bind(id(self.owner, last));
            delete.execute(db.writer()).await?;
            after = last;
        }
        Ok(())
    }
}

/// The place and values of each row that [`Table::read`] gave. A null is empty.
pub(crate) fn lines<const N: usize>(text: &str) -> impl Iterator<Item = (Place, [&str; N])> {
    text.lines().filter_map(|line| {
        let mut values = line.splitn(N + 1, '\t');
        let place = place_of(values.next()?.parse().ok()?);
        Some((place, std::array::from_fn(|_| values.next().unwrap_or_default())))
    })
}
