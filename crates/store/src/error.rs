//! What can go wrong in the store, and which of it is worth another try.

use std::{fmt, time::Duration};

use crate::Problem;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot open the database {place}: {cause}")]
    Open { place: String, cause: String },
    #[error("the database has format {found}, and this Errand knows formats up to {known}; upgrade Errand")]
    NewerFormat { found: i64, known: i64 },
    #[error("database: {0}")]
    Database(sqlx::Error),
    #[error("a stored record cannot be read: {0}")]
    Record(serde_json::Error),
    #[error("{0}")]
    NotFound(String),
    /// A definition or a request that cannot work as it stands.
    #[error("{0}")]
    Invalid(String),
    /// Faults in documents, each with its place.
    #[error("{}", .0.iter().map(Fault::to_string).collect::<Vec<_>>().join("\n"))]
    Faults(Vec<Fault>),
    /// Someone else changed, uses or holds it.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Secret(String),
    /// This process can no longer work jobs.
    #[error("{0}")]
    Stopped(String),
}

/// A problem, and the file and line or the definition that has it.
#[derive(Debug, Clone)]
pub struct Fault {
    pub place: String,
    pub problem: Problem,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.problem)
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Record(error)
    }
}

impl Error {
    /// Whether the database, not the data, is at fault: it is busy, full, restarting or away.
    pub fn is_outage(&self) -> bool {
        let Self::Database(error) = self else { return false };
        match error {
            sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::PoolTimedOut => true,
            sqlx::Error::Database(error) => {
                let code = error.code().unwrap_or_default();
                if error.try_downcast_ref::<sqlx::sqlite::SqliteError>().is_some() {
                    // BUSY, LOCKED, NOMEM, IOERR and FULL, with their extended codes.
                    code.parse::<u32>().is_ok_and(|code| matches!(code & 0xff, 5 | 6 | 7 | 10 | 13))
                } else {
                    // Connection, rollback, resources, operator intervention and system error.
                    ["08", "40", "53", "57", "58"].iter().any(|class| code.starts_with(class))
                }
            }
            _ => false,
        }
    }

    /// For reading what a list has just named: someone may have archived or deleted it since.
    pub fn unless_gone<T>(read: Result<T>) -> Result<Option<T>> {
        match read {
            Err(Self::NotFound(_)) => Ok(None),
            read => read.map(Some),
        }
    }

    /// Whether PostgreSQL refused a text for holding a NUL.
    pub fn is_unstorable_text(&self) -> bool {
        matches!(self, Self::Database(sqlx::Error::Database(error)) if error.code().as_deref() == Some("22021"))
    }

    /// Runs `attempt` again through an outage of up to about 25 s.
    pub async fn outlast<T, F: Future<Output = Result<T>>>(mut attempt: impl FnMut() -> F) -> Result<T> {
        let mut pause = Duration::from_millis(25);
        loop {
            match attempt().await {
                Err(error) if error.is_outage() && pause < Duration::from_secs(20) => {
                    tracing::debug!(%error, "the database is unavailable; trying again");
                    tokio::time::sleep(pause).await;
                    pause *= 2;
                }
                result => return result,
            }
        }
    }
}
