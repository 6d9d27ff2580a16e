//! What can go wrong in the store, and which of it is worth another try.

use std::{fmt, io, time::Duration};

use crate::Problem;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How long anyone but a server's job loop waits for the database.
pub(crate) const PATIENCE: Duration = Duration::from_secs(25);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot open the database {place}: {cause}")]
    Open { place: String, cause: String },
    #[error("the database has format {found}, and this Errand knows formats up to {known}; upgrade Errand")]
    NewerFormat { found: i64, known: i64 },
    #[error(
        "the database has format {found}, and an older Errand is still working on it; stop every server and \
         command of that release, and this one will migrate it to format {known} (one that was killed counts \
         for 10 s more)"
    )]
    OlderRunning { found: i64, known: i64 },
    #[error("cannot migrate the database to format {to}, so it is left as it was: {cause}")]
    Migration { to: i64, cause: sqlx::Error },
    #[error(
        "this workspace was moved to another database by `errand db copy` at {at:.0}; point --db or ERRAND_DB \
         there, or, to go back to this one, run `errand db reopen`"
    )]
    Moved { at: jiff::Timestamp },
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
        matches!(self, Self::Database(error) if is_outage(error))
    }

    /// Whether it is an outage that struck during a commit, which may therefore have happened.
    pub fn is_in_doubt(&self) -> bool {
        matches!(self, Self::Database(sqlx::Error::Io(error)) if error.get_ref().is_some_and(|it| it.is::<InDoubt>()))
    }

    /// `None` if its commit is in doubt.
    pub(crate) fn or_in_doubt<T>(result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.is_in_doubt() => Ok(None),
            result => result.map(Some),
        }
    }

    /// The same outage, for one more who has met it.
    pub(crate) fn echo(&self) -> Self {
        let error = sqlx::Error::Io(io::Error::other(self.to_string()));
        Self::Database(if self.is_in_doubt() { at_commit(error) } else { error })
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

    /// Runs `attempt` again through an outage of up to about 25 s, unless it may have committed.
    pub async fn outlast<T, F: Future<Output = Result<T>>>(attempt: impl FnMut() -> F) -> Result<T> {
        Self::retry(false, attempt).await
    }

    pub(crate) async fn retry<T, F>(is_endless: bool, mut attempt: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let (mut pause, mut waited) = (Duration::from_millis(25), Duration::ZERO);
        loop {
            match attempt().await {
                Err(error)
                    if error.is_outage() && !error.is_in_doubt() && (is_endless || waited < PATIENCE) =>
                {
                    tracing::debug!(%error, "the database is unavailable; trying again");
                    tokio::time::sleep(pause).await;
                    (waited, pause) = (waited + pause, (2 * pause).min(Duration::from_secs(1)));
                }
                result => return result,
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the connection failed during a commit, which may have happened ({0})")]
struct InDoubt(sqlx::Error);

pub(crate) fn at_commit(error: sqlx::Error) -> sqlx::Error {
    if is_outage(&error) { sqlx::Error::Io(io::Error::other(InDoubt(error))) } else { error }
}

fn is_outage(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::PoolTimedOut => true,
        sqlx::Error::Database(error) => {
            let code = error.code().unwrap_or_default();
            if error.try_downcast_ref::<sqlx::sqlite::SqliteError>().is_some() {
                // BUSY, LOCKED, NOMEM, IOERR and FULL, with their extended codes.
                code.parse::<u32>().is_ok_and(|code| matches!(code & 0xff, 5 | 6 | 7 | 10 | 13))
            } else {
                // Connection, rollback, resources, operator intervention and system error; a standby that is not
                // promoted yet; and the timeouts of an idle transaction and of a lock.
                ["08", "40", "53", "57", "58", "25006", "25P03", "55P03"]
                    .iter()
                    .any(|it| code.starts_with(it))
            }
        }
        _ => false,
    }
}
