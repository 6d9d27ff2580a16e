//! Addresses that nothing is sent to, whoever has them.

use std::{collections::HashMap, fmt, num::ParseIntError, str::FromStr};

use errand_people::{Medium, ProfileId};
use errand_store::{Clock, Conn, Error, Result, Statement, Time, Writes, batch, params};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Post, delivery::from_word, desk::table};

static ADD: Statement = Statement::rows(
    "INSERT INTO suppressions (id, medium, cause, delivery, created_at) VALUES {rows} ON CONFLICT DO NOTHING",
);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "SuppressionCause")]
pub enum Cause {
    Rejected,
    Stopped,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Suppression {
    pub id: String,
    pub medium: Medium,
    pub cause: Cause,
    /// Null if nothing was ever sent to it, or its person was erased: only a hash is kept.
    pub address: Option<String>,
    pub profile: Option<ProfileId>,
    /// The delivery that was rejected, or the last before the STOP.
    pub delivery: Option<String>,
    #[schemars(with = "Time")]
    pub created_at: Timestamp,
}

impl Cause {
    fn as_str(self) -> &'static str {
        match self {
            Self::Rejected => "rejected",
            Self::Stopped => "stopped",
        }
    }

    pub(crate) fn explanation(self) -> &'static str {
        match self {
            Self::Rejected => "their address is suppressed, since it was rejected for good",
            Self::Stopped => "their number is suppressed, since it replied STOP",
        }
    }
}

impl Suppression {
    /// Its place in the list.
    pub fn place(&self) -> Place {
        Place(self.created_at.as_millisecond(), self.id.clone())
    }
}

pub struct Place(i64, String);

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

impl FromStr for Place {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (at, id) = text.split_once('.').unwrap_or_default();
        Ok(Self(at.parse()?, id.into()))
    }
}

pub(crate) fn add(
    writes: &mut Writes,
    id: String,
    medium: Medium,
    cause: Cause,
    delivery: Option<&str>,
    now: Timestamp,
) {
    writes.add(&ADD, params![id, medium.as_str(), cause.as_str(), delivery, now.as_millisecond()]);
}

pub(crate) async fn among(conn: &mut Conn, ids: Vec<String>) -> Result<HashMap<String, Cause>> {
    let ids: Vec<_> = ids.into_iter().map(Into::into).collect();
    let rows: Vec<(String, String)> =
        batch::fetch(conn, "SELECT id, cause FROM suppressions WHERE id IN ({list})", &[], 1, &ids).await?;
    rows.into_iter().map(|(id, cause)| Ok((id, from_word(cause)?))).collect()
}

pub(crate) async fn remove(tx: &mut Conn, id: &str) -> Result<bool> {
    Ok(sqlx::query("DELETE FROM suppressions WHERE id = $1").bind(id).execute(tx).await?.rows_affected() > 0)
}

impl Post {
    /// Newest first, from before the place `before`. With an `address`, only those of it.
    pub async fn suppressions(
        &self,
        address: Option<&str>,
        before: Option<Place>,
        most: usize,
    ) -> Result<Vec<Suppression>> {
        let seal = self.setups.current().await?.seal;
        let Place(at, id) = before.unwrap_or(Place(i64::MAX, String::new()));
        let only = address.map_or_else(String::new, |address| {
            let address = &errand_people::address::phone(address, None).unwrap_or_else(|_| address.into());
            let ids =
                [Medium::Email, Medium::Sms, Medium::Whatsapp].map(|medium| seal.address_id(medium, address));
            format!("AND s.id IN ('{}')", ids.join("','"))
        });
        let sql = format!(
            "SELECT s.id, s.medium, cause, address, profile, d.id, s.created_at
             FROM suppressions AS s LEFT JOIN deliveries AS d ON d.id = s.delivery
             WHERE (s.created_at, s.id) < ($1, $2) {only} ORDER BY s.created_at DESC, s.id DESC LIMIT {most}"
        );
        type Row = (String, String, String, Option<String>, Option<i64>, Option<String>, i64);
        let rows: Vec<Row> =
            sqlx::query_as(sqlx::AssertSqlSafe(sql)).bind(at).bind(id).fetch_all(self.db.reader()).await?;
        let suppression = |(id, medium, cause, address, profile, delivery, at): Row| {
            let (medium, cause, created_at) = (from_word(medium)?, from_word(cause)?, Clock::timestamp(at));
            Ok(Suppression {
                id,
                medium,
                cause,
                address,
                profile: profile.map(ProfileId),
                delivery,
                created_at,
            })
        };
        rows.into_iter().map(suppression).collect()
    }

    /// Lets messages go to the address again. Nobody's consent changes.
    pub async fn lift(&self, id: &str) -> Result<()> {
        let mut tx = self.db.begin().await?;
        if !remove(&mut tx, id).await? {
            return Err(Error::NotFound(format!("there is no suppression {id:?}")));
        }
        table::touch(&mut tx, 0).await?;
        Ok(tx.commit().await?)
    }
}
