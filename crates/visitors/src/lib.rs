//! Who is at a web chat: a stranger, a customer whom the site vouches for with a signed token, or one who has
//! typed a code that was sent to them. Only a session says so, and nothing that they write in the chat.

mod codes;
mod sessions;

use std::{sync::Arc, time::Duration};

use errand_deliveries::Post;
use errand_store::Db;

pub use self::{
    codes::CodeRoute,
    sessions::{Admission, Session},
};

const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] errand_store::Error),
    #[error(transparent)]
    Access(errand_access::Error),
    /// What they showed does not let them in.
    #[error("{0}")]
    Denied(&'static str),
    #[error("too many codes were asked for, or tried; try again later")]
    Throttled(Duration),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

impl From<errand_access::Error> for Error {
    fn from(error: errand_access::Error) -> Self {
        match error {
            errand_access::Error::Throttled(wait) => Self::Throttled(wait),
            other => Self::Access(other),
        }
    }
}

#[derive(Clone)]
pub struct Visitors {
    db: Db,
    post: Arc<Post>,
}

/// A published channel of type `web`.
#[derive(Clone)]
pub struct WebChannel {
    pub name: String,
    pub spec: errand_deliveries::ChannelSpec,
}

impl WebChannel {
    pub fn takes_strangers(&self) -> bool {
        self.spec.anonymous != Some(false)
    }
}

impl Visitors {
    pub fn new(db: Db, post: Arc<Post>) -> Self {
        Self { db, post }
    }

    pub async fn channel(&self, name: &str) -> Result<WebChannel> {
        let spec = self.post.channel(name).await?;
        let spec = spec.filter(|spec| spec.channel_type == errand_deliveries::ChannelType::Web);
        let missing = || errand_store::Error::NotFound(format!("there is no web channel {name:?}"));
        Ok(WebChannel { name: name.into(), spec: spec.ok_or_else(missing)? })
    }
}

/// Deletes what has expired.
pub async fn tidy(db: &Db) -> errand_store::Result<()> {
    db.delete_expired("web_sessions").await?;
    db.delete_expired("web_codes").await
}
