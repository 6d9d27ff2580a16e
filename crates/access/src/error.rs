//! Why access was refused.

use std::time::Duration;

use errand_store::Problem;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] errand_store::Error),
    /// The same for an unknown address as for a wrong password.
    #[error("the email address or the password is wrong")]
    WrongPassword,
    #[error("too many failed attempts; try again in {} min, or ask an admin for a reset link", .0.as_secs().div_ceil(60))]
    Throttled(Duration),
    #[error("{0}")]
    Forbidden(String),
    /// The identity provider cannot be reached, or does not answer as it should.
    #[error("{0}")]
    Provider(String),
    /// A field of the request cannot be used.
    #[error("{}", .0.message)]
    Invalid(Problem),
    #[error("cannot make a secret: {0}")]
    Crypto(String),
}

impl Error {
    pub(crate) fn invalid(field: &str, message: impl Into<String>) -> Self {
        Self::Invalid(Problem::at(&[field], message))
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Self::Store(errand_store::Error::NotFound(message.into()))
    }

    pub(crate) fn conflict(message: impl Into<String>) -> Self {
        Self::Store(errand_store::Error::Conflict(message.into()))
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}
