//! Event streams. Features note what happens in the store's outbox, by id. One job for each stream reads the
//! oldest notes, looks up what they are about, posts that in batches, and deletes the notes that were taken.

mod backlog;
mod event;
mod sender;
mod spec;

use std::sync::Arc;

use errand_channels::{
    GuardedClient, Setback,
    webhook::{SigningKey, Webhook},
};
use errand_deliveries::Post;
use errand_store::{Db, Error, Result, Secrets, Spec};

pub use self::{
    backlog::{StreamStatus, statuses, tidy},
    sender::{STREAM_JOB, Senders},
    spec::StreamSpec,
};

pub struct Streams {
    db: Db,
    post: Arc<Post>,
    secrets: Arc<Secrets>,
    client: Result<GuardedClient, String>,
}

impl Streams {
    pub fn new(db: Db, post: Arc<Post>, secrets: Arc<Secrets>, allow_hosts: &[String]) -> Self {
        Self { db, post, secrets, client: GuardedClient::new(allow_hosts) }
    }

    /// Posts one event of the type `test` now, past any backlog. Returns why it was not taken, if it was not.
    pub async fn test(&self, name: &str) -> Result<Option<String>> {
        let spec = StreamSpec::require(&mut *self.db.reader().acquire().await?, name).await?;
        let event = event::test(self.db.clock.now())?;
        let sent = self.post(&self.webhook(name, &spec).await?, name, &[&event]).await;
        Ok(sent.err().map(|setback| setback.reason))
    }

    async fn webhook(&self, name: &str, spec: &StreamSpec) -> Result<Webhook> {
        let conn = &mut *self.db.reader().acquire().await?;
        let secret = self.secrets.reveal(conn, (name, spec), "secret", &spec.secret).await?;
        let key = SigningKey::parse(&secret).map_err(|fault| Error::Invalid(format!("secret: {fault}")))?;
        Ok(Webhook::new(self.client.clone().map_err(Error::Invalid)?, spec.url.clone(), Some(key)))
    }

    /// `events` are JSON. The request's id is a hash of its body, so a receiver may drop one that it has seen.
    async fn post(&self, webhook: &Webhook, name: &str, events: &[&str]) -> Result<(), Setback> {
        let body =
            format!(r#"{{"stream":{},"events":[{}]}}"#, serde_json::Value::from(name), events.join(","));
        let id = blake3::hash(body.as_bytes()).to_hex();
        webhook.send(&id[..32], self.db.clock.now().as_second(), body).await
    }
}
