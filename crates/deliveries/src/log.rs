//! The list of deliveries.

use errand_people::{Medium, People, Profile, ProfileId, Who};
use errand_store::{
    Clock, Conn, Db, Result, Time,
    batch::{self, Param},
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, Row, any::AnyRow};

use crate::{Content, Post, State, delivery::from_word, desk::table, links, seal::Seal};

const SUMMARY_CHARACTERS: usize = 160;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Delivery {
    /// Also the idempotency key that the channel is given.
    pub id: String,
    /// Its place in the list.
    #[serde(skip)]
    pub place: i64,
    pub profile: ProfileId,
    /// The person's name, email or id.
    pub label: String,
    pub channel: String,
    pub medium: Medium,
    pub is_sandbox: bool,
    pub address: Option<String>,
    pub journey: String,
    pub step: String,
    /// With no journey, the chat that it is a reply in, or 0.
    pub entry: String,
    pub state: State,
    pub reason: Option<String>,
    /// Its subject, or how its body starts.
    pub summary: Option<String>,
    pub attempts: i64,
    #[schemars(with = "Option<Time>")]
    pub next_try_at: Option<Timestamp>,
    /// The channel's own id for it.
    pub provider_id: Option<String>,
    pub is_clicked: bool,
    /// Whether its content has outlived the workspace's `retention_days.messages`.
    pub has_expired: bool,
    #[schemars(with = "Time")]
    pub created_at: Timestamp,
    #[schemars(with = "Time")]
    pub updated_at: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DeliveryDetail {
    #[serde(flatten)]
    pub delivery: Delivery,
    /// Null if it was stopped before it was rendered, or has expired. Its link to unsubscribe is replaced by one that does nothing.
    pub content: Option<Content>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct DeliveryFilter {
    pub journey: Option<String>,
    pub step: Option<String>,
    pub profile: Option<ProfileId>,
    pub channel: Option<String>,
    pub state: Option<State>,
    /// A delivery's id, or a person's whole email address, phone number or external id.
    pub search: Option<String>,
}

impl Post {
    /// Newest first, from before the place `before`.
    pub async fn list(
        &self,
        filter: &DeliveryFilter,
        before: Option<i64>,
        most: usize,
    ) -> Result<Vec<Delivery>> {
        Ok(self.read(filter, None, before, most).await?.into_iter().map(|found| found.delivery).collect())
    }

    /// Like [`Self::list`], with their content.
    pub async fn details(
        &self,
        filter: &DeliveryFilter,
        before: Option<i64>,
        most: usize,
    ) -> Result<Vec<DeliveryDetail>> {
        self.read(filter, None, before, most).await
    }

    pub async fn get(&self, id: &str) -> Result<DeliveryDetail> {
        self.read(&DeliveryFilter::default(), Some(id), None, 1)
            .await?
            .pop()
            .ok_or_else(|| table::missing(id))
    }

    /// Those of these that there are, in no particular order, and with no label.
    pub async fn many(&self, ids: &[&str]) -> Result<Vec<DeliveryDetail>> {
        let (seal, ids) =
            (self.setups.current().await?.seal, Vec::from_iter(ids.iter().map(|&id| id.into())));
        let sql = "SELECT * FROM deliveries WHERE id IN ({list})";
        let rows = batch::fetch_rows(&mut *self.db.reader().acquire().await?, sql, &ids).await?;
        rows.iter().map(|row| detail(row, seal)).collect()
    }

    async fn read(
        &self,
        filter: &DeliveryFilter,
        id: Option<&str>,
        before: Option<i64>,
        most: usize,
    ) -> Result<Vec<DeliveryDetail>> {
        let seal = self.setups.current().await?.seal;
        let mut conn = self.db.reader().acquire().await?;
        let DeliveryFilter { journey, step, profile, channel, state, search } = filter;
        let text = |text: Option<&str>| text.map(Param::from);
        let tests = [
            ("id =", text(id)),
            ("seq <", before.map(Param::from)),
            ("journey =", text(journey.as_deref())),
            ("step =", text(step.as_deref())),
            ("channel =", text(channel.as_deref())),
            ("state =", text(state.map(State::as_str))),
            ("profile =", profile.map(|id| id.0.into())),
        ];
        let (mut sql, mut values) = ("SELECT * FROM deliveries WHERE 1 = 1".to_owned(), Vec::new());
        for (test, value) in tests.into_iter().filter_map(|(test, value)| Some((test, value?))) {
            values.push(value);
            sql += &format!(" AND {test} ${}", values.len());
        }
        if let Some(search) = search.as_deref().map(str::trim).filter(|search| !search.is_empty()) {
            let people = people_known_as(&mut conn, search).await?;
            if people.is_empty() {
                values.push(search.into());
                sql += &format!(" AND id = ${}", values.len());
            } else {
                sql += &format!(
                    " AND profile IN ({})",
                    people.iter().map(|id| id.0.to_string()).collect::<Vec<_>>().join(",")
                );
            }
        }
        sql += &format!(" ORDER BY seq DESC LIMIT {}", i64::try_from(most).unwrap_or(i64::MAX));
        let rows =
            sqlx::query_with(AssertSqlSafe(sql), Param::arguments(&values)?).fetch_all(&mut *conn).await?;

        let mut found = rows.iter().map(|row| detail(row, seal)).collect::<Result<Vec<_>>>()?;
        let people: Vec<_> = found.iter().map(|found| found.delivery.profile).collect();
        let people = Profile::load_many(&mut conn, &people).await?;
        for DeliveryDetail { delivery, .. } in &mut found {
            delivery.label = people.get(&delivery.profile).map(Profile::label).unwrap_or_default();
        }
        Ok(found)
    }
}

async fn people_known_as(conn: &mut Conn, text: &str) -> Result<Vec<ProfileId>> {
    let mut people =
        People::at_address(conn, if text.contains('@') { Medium::Email } else { Medium::Sms }, text).await?;
    people.extend(People::find(conn, &Who::External { id: text.into(), create: false }).await?);
    Ok(people)
}

fn detail(row: &AnyRow, seal: Seal) -> Result<DeliveryDetail> {
    let (id, stored): (String, Option<String>) = (row.try_get("id")?, row.try_get("content")?);
    let content = stored.map(|json| serde_json::from_str(&links::disarm(&json, seal, &id))).transpose()?;
    Ok(DeliveryDetail { delivery: delivery(row, content.as_ref())?, content })
}

fn delivery(row: &AnyRow, content: Option<&Content>) -> Result<Delivery> {
    let number = |column| row.try_get::<i64, _>(column);
    let state = from_word(row.try_get("state")?)?;
    let summary = |content: &Content| {
        content.subject.as_ref().unwrap_or(&content.body).chars().take(SUMMARY_CHARACTERS).collect()
    };
    Ok(Delivery {
        id: row.try_get("id")?,
        place: number("seq")?,
        profile: ProfileId(number("profile")?),
        label: String::new(),
        channel: row.try_get("channel")?,
        medium: from_word(row.try_get("medium")?)?,
        is_sandbox: number("is_sandbox")? != 0,
        address: row.try_get("address")?,
        journey: row.try_get("journey")?,
        step: row.try_get("step")?,
        entry: number("entry")?.to_string(),
        state,
        reason: row.try_get("reason")?,
        summary: content.map(summary),
        attempts: number("attempts")?,
        next_try_at: row
            .try_get::<Option<i64>, _>("due")?
            .filter(|_| state == State::Retrying)
            .map(Clock::timestamp),
        provider_id: row.try_get("provider_id")?,
        is_clicked: number("clicked")? != 0,
        has_expired: row.try_get::<Option<String>, _>("kept_links")?.is_some(),
        created_at: Clock::timestamp(number("created_at")?),
        updated_at: Clock::timestamp(number("updated_at")?),
    })
}

pub(crate) async fn content(conn: &mut Conn, id: &str) -> Result<Option<Content>> {
    let query = sqlx::query_scalar("SELECT content FROM deliveries WHERE id = $1 AND content IS NOT NULL");
    let json: Option<String> = query.bind(id).fetch_optional(conn).await?;
    Ok(json.as_deref().map(serde_json::from_str).transpose()?)
}

pub(crate) async fn overdue(db: &Db, state: State, before: i64) -> Result<Vec<String>> {
    let query = sqlx::query_scalar("SELECT id FROM deliveries WHERE state = $1 AND due < $2 LIMIT 10000");
    Ok(query.bind(state.as_str()).bind(before).fetch_all(db.reader()).await?)
}

/// A number that differs after any delivery or suppression has changed.
pub async fn pulse(db: &Db) -> Result<i64> {
    let query = sqlx::query_scalar("SELECT next FROM sequences WHERE name = 'deliveries'");
    Ok(query.fetch_optional(db.reader()).await?.unwrap_or(0))
}
