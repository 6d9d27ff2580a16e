//! Reads and writes deliveries' records.

use errand_people::{Profile, ProfileId};
use errand_store::{Conn, Error, Result, Statement, Writes, batch, outbox::Topic, params, take_ids};
use sqlx::{Row, any::AnyRow};

use crate::{
    Origin,
    delivery::{Record, from_word},
};

static INSERT: Statement = Statement::rows(
    "INSERT INTO deliveries (seq, id, profile, channel, medium, is_sandbox, journey, step, entry, terms, content,
         created_at, state, reason, address, attempts, due, counted_at, updated_at) VALUES {rows}",
);
static UPDATE: Statement = Statement::rows(
    "UPDATE deliveries SET state = v.column2, reason = v.column3, address = v.column4, attempts = v.column5,
         due = v.column6, counted_at = v.column7, provider_id = v.column8, updated_at = v.column9
     FROM (VALUES {rows}) AS v WHERE id = v.column1",
);

/// What a transaction does to the table. Each record stands in it once.
#[derive(Default)]
pub(crate) struct Changes<'a> {
    /// With their content.
    pub new: Vec<(&'a Record, Option<&'a str>)>,
    pub changed: Vec<&'a Record>,
}

pub(crate) async fn load(conn: &mut Conn, ids: &[&str]) -> Result<Vec<Record>> {
    let sql = "SELECT id, profile, channel, medium, is_sandbox, journey, step, entry, terms, state, reason, address,
                   attempts, due, counted_at, provider_id FROM deliveries WHERE id IN ({list})";
    let ids: Vec<_> = ids.iter().map(|&id| id.into()).collect();
    let record = |row: AnyRow| {
        Ok(Record {
            id: row.try_get("id")?,
            profile: ProfileId(row.try_get("profile")?),
            channel: row.try_get("channel")?,
            medium: from_word(row.try_get("medium")?)?,
            is_sandbox: row.try_get::<i64, _>("is_sandbox")? != 0,
            origin: Origin {
                journey: row.try_get("journey")?,
                step: row.try_get("step")?,
                entry: row.try_get("entry")?,
            },
            terms: serde_json::from_str(&row.try_get::<String, _>("terms")?)?,
            state: from_word(row.try_get("state")?)?,
            reason: row.try_get("reason")?,
            address: row.try_get("address")?,
            attempts: row.try_get("attempts")?,
            due: row.try_get("due")?,
            counted_at: row.try_get("counted_at")?,
            provider_id: row.try_get("provider_id")?,
        })
    };
    batch::fetch_rows(conn, sql, &ids).await?.into_iter().map(record).collect()
}

pub(crate) async fn find(conn: &mut Conn, id: &str) -> Result<Option<Record>> {
    Ok(load(conn, &[id]).await?.pop())
}

/// The record, once its profile is held.
pub(crate) async fn hold(tx: &mut Conn, id: &str) -> Result<Record> {
    let profile = find(tx, id).await?.ok_or_else(|| missing(id))?.profile;
    Profile::lock_many(tx, &[profile]).await?;
    find(tx, id).await?.ok_or_else(|| missing(id))
}

pub(crate) fn missing(id: &str) -> Error {
    Error::NotFound(format!("there is no delivery {id:?}"))
}

/// Takes places in the list, which also tells those who watch it that it has changed. Everyone shares
/// this row, so it is the last thing that a transaction waits for.
pub(crate) async fn touch(tx: &mut Conn, places: usize) -> Result<i64> {
    take_ids(tx, "deliveries", places.max(1)).await
}

impl Changes<'_> {
    pub async fn apply(self, tx: &mut Conn, now: i64) -> Result<()> {
        if self.new.is_empty() && self.changed.is_empty() {
            return Ok(());
        }
        let mut writes = Writes::default();
        if Topic::Deliveries.is_wanted(tx).await? {
            for it in self.new.iter().map(|(it, _)| it).chain(&self.changed) {
                Topic::Deliveries.note(&mut writes, it.state.as_str(), &it.id, it.attempts, now);
            }
        }
        for (seq, (it, content)) in (touch(tx, self.new.len()).await?..).zip(self.new) {
            let (Origin { journey, step, entry }, terms) = (&it.origin, serde_json::to_string(&it.terms)?);
            #[rustfmt::skip]
            writes.add(&INSERT, params![
                seq, &*it.id, it.profile.0, &*it.channel, it.medium.as_str(), it.is_sandbox, &**journey, &**step, *entry,
                terms, content, now, it.state.as_str(), storable(&it.reason), it.address.as_deref(), it.attempts,
                it.due, it.counted_at, now,
            ]);
        }
        for it in self.changed {
            #[rustfmt::skip]
            writes.add(&UPDATE, params![
                &*it.id, it.state.as_str(), storable(&it.reason), it.address.as_deref(), it.attempts, it.due,
                it.counted_at, it.provider_id.as_deref(), now,
            ]);
        }
        writes.apply(tx).await
    }
}

/// A reason may quote what a service answered, and PostgreSQL stores no NUL.
fn storable(reason: &Option<String>) -> Option<String> {
    reason.as_ref().map(|reason| reason.replace('\0', ""))
}
