//! The classes of failure that callers treat differently.

use std::time::Duration;

/// Why a call gave no reply. The texts say what the provider said, and never hold a key.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ModelError {
    /// A rate limit or an overload: worth trying again.
    #[error("{message}")]
    RateLimited { retry_after: Option<Duration>, message: String },
    #[error("no answer within the timeout")]
    Timeout,
    /// A missing, wrong or unauthorized key.
    #[error("{0}")]
    Auth(String),
    /// A 403, which may be about the key or, from a filter or firewall, about this one request.
    #[error("{0}")]
    Forbidden(String),
    /// The account's quota or money is used up.
    #[error("{0}")]
    Quota(String),
    /// An unknown model, a server error or a failed connection: no call is likely to work now.
    #[error("{0}")]
    Unavailable(String),
    /// The provider took the call, and may bill it, but its answer broke off or would not end.
    #[error("{0}")]
    CutOff(String),
    /// The provider turned down this one request, and may take the next.
    #[error("{0}")]
    Rejected(String),
    /// The prompt does not fit the context window. Nothing was spent; the caller cuts about
    /// `excess_bytes` from the input and asks again.
    #[error("the prompt is about {excess_bytes} bytes too long for the model")]
    TooLong { excess_bytes: usize },
}

/// Why a built-in model could not be loaded.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum LoadError {
    /// The hub answered 403 or 404 for it.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Failed(String),
}
