//! The processes that share a workspace, as an operator sees them.

use std::{fmt, str::FromStr};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use sqlx::AssertSqlSafe;

use crate::{Clock, Db, Error, Result, Time};

/// What a process is there for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "NodeRole")]
pub enum Role {
    /// Answers requests and works jobs.
    #[default]
    All,
    /// Answers requests.
    Api,
    /// Works the jobs that no living command owns.
    Worker,
    /// Works only the jobs that it started.
    Command,
}

/// A process that holds a lease.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Node {
    pub id: i64,
    /// Its host's name, unless it was given another.
    pub name: String,
    pub role: Role,
    pub version: String,
    #[schemars(with = "Time")]
    pub started_at: Timestamp,
}

impl Node {
    /// The living, oldest first.
    pub async fn all(db: &Db) -> Result<Vec<Self>> {
        let sql = format!(
            "SELECT id, name, role, version, started_at FROM processes WHERE lease_until >= {} ORDER BY id",
            db.now_sql()
        );
        let rows: Vec<(i64, String, String, String, i64)> =
            sqlx::query_as(AssertSqlSafe(sql)).fetch_all(db.reader()).await?;
        let living = rows.into_iter().filter(|(id, ..)| !crate::process::has_ended(db, *id));
        living
            .map(|(id, name, role, version, started_at)| {
                Ok(Self { id, name, role: role.parse()?, version, started_at: Clock::timestamp(started_at) })
            })
            .collect()
    }
}

impl Role {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Api => "api",
            Self::Worker => "worker",
            Self::Command => "command",
        }
    }

    /// Whether it works the workspace's jobs.
    pub fn is_worker(self) -> bool {
        matches!(self, Self::All | Self::Worker)
    }

    /// Runs `attempt` again through an outage. A server waits for as long as that takes; a command's user is told.
    pub(crate) async fn outlast<T, F: Future<Output = Result<T>>>(
        self,
        attempt: impl FnMut() -> F,
    ) -> Result<T> {
        Error::retry(self != Self::Command, attempt).await
    }
}

impl FromStr for Role {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let role =
            [Self::All, Self::Api, Self::Worker, Self::Command].into_iter().find(|it| it.as_str() == name);
        role.ok_or_else(|| Error::Invalid(format!("{name:?} is not a node's role")))
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
