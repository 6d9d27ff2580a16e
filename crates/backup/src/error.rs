//! What can go wrong on a workspace's way from one place to another.

use std::{io, path::PathBuf};

use errand_store::{Db, Secrets};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] errand_store::Error),
    #[error("there is no database {0}; name one with --db")]
    NoFile(String),
    #[error("the database holds no workspace; name one with --db")]
    NoWorkspace,
    #[error(
        "a server or a command is working on the workspace; stop it first, so that nothing is lost or sent \
         twice (one that was killed counts for 10 s more)"
    )]
    InUse,
    #[error("the target database is not empty: it has {0}; use a new one")]
    Occupied(String),
    #[error("this database has not been moved by `errand db copy`, so there is nothing to reopen")]
    NotMoved,
    #[error("table {table}: {cause}")]
    Table { table: String, cause: String },
    #[error(
        "the backup's secrets need the key of the workspace that it was taken from; set ERRAND_SECRET_KEY to \
         that key (on SQLite, it is in the .key file beside the database), or, if it is lost, add \
         --without-secrets and apply them again"
    )]
    Key,
    #[error("the workspace has secrets, and the target will need their key; {}", key_advice(.0.as_ref()))]
    KeyOfCopy(Option<PathBuf>),
    #[error("it is not an Errand backup")]
    NoBackup,
    #[error("the backup has format {found}, and this Errand knows formats up to {known}; upgrade Errand")]
    NewerBackup { found: i64, known: i64 },
    #[error("the backup is cut short or has been altered: {0}")]
    Damaged(String),
    #[error("cannot read the backup: {0}")]
    Read(io::Error),
    #[error("cannot write the backup: {0}")]
    Write(io::Error),
    #[error(
        "the source is closed, but the target did not confirm the copy ({0}); if the target is empty, run \
         `errand db reopen` and `errand db resume` on the source"
    )]
    LastStep(sqlx::Error),
    /// The other end of the stream has gone, and has the reason.
    #[error("the transfer was stopped")]
    Stopped,
}

impl Error {
    pub(crate) fn in_table(table: &str, cause: impl ToString) -> Self {
        Self::Table { table: table.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn for_copy_of(self, source: &Db) -> Self {
        match self {
            Self::Key => Self::KeyOfCopy(Secrets::key_file(source).filter(|file| file.exists())),
            other => other,
        }
    }
}

fn key_advice(file: Option<&PathBuf>) -> String {
    let source = file.map_or("the key that they were stored with".into(), |file| {
        format!("the contents of {}", file.display())
    });
    format!("set ERRAND_SECRET_KEY to {source}, for this command and for every server on the target")
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Store(errand_store::Error::Stopped(error.to_string()))
    }
}
