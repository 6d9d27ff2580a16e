//! The way to send a message, for every feature.

use std::sync::{Arc, OnceLock};

use errand_channels::SetbackKind;
use errand_people::{Listener, People, Profile, ProfileId};
use errand_runs::Runner;
use errand_store::{
    Conn, Db, Desk, Result, Secrets, batch,
    jobs::{Batch, Capacity},
    params,
};
use serde_json::{Map, Value};

use crate::{
    Content, Message, Origin, QUEUE_PREFIX, State, Verdict,
    channel::{Channel, Parcel, Receipt},
    delivery::{Record, pause_millis},
    desk::{Answer, Ask, Begin, Matter, Postmaster, Settle, checks::Case, table},
    log,
    message::Draft,
    setup::{Setup, Setups},
};

/// One message for one person.
pub struct Letter<'a> {
    /// Unique for ever. It decides the delivery's id, which is the idempotency key.
    pub key: String,
    pub profile: &'a Profile,
    pub message: &'a Message,
    /// What its templates read, besides the profile and the link that unsubscribes.
    pub variables: Map<String, Value>,
    /// The names under `context` that a failed agent left null. Printing one without a `default` stops it.
    pub null_outputs: &'a [String],
    pub origin: Origin,
    /// SQL over a `{list}` of ids that returns those still wanted, and this letter's id for it. It runs
    /// in the transaction that marks the delivery `sending`.
    pub wanted: Option<(&'static str, i64)>,
}

/// Where the links in messages lead.
pub struct Site {
    /// With no slash at the end.
    pub url: String,
    /// Whether the operator named it. If not, only this machine may be able to reach it.
    pub is_public: bool,
}

pub struct Post {
    pub(crate) db: Db,
    pub(crate) people: Arc<People>,
    pub(crate) runner: Arc<Runner>,
    pub(crate) setups: Setups,
    desk: Desk<Postmaster>,
    site: OnceLock<Site>,
}

impl Letter<'_> {
    pub(crate) fn record(&self, id: String, channel: &Channel) -> Record {
        let (origin, terms) = (self.origin.clone(), self.message.terms.clone());
        Record { origin, terms, ..Record::new(id, self.profile.id, channel) }
    }
}

impl Post {
    /// `allow_hosts` are the private hosts that webhooks may reach.
    pub fn new(
        runner: Arc<Runner>,
        people: Arc<People>,
        secrets: Arc<Secrets>,
        allow_hosts: &[String],
    ) -> Self {
        let db = runner.db.clone();
        let setups = Setups::new(db.clone(), secrets, allow_hosts);
        let desk = Desk::start(Postmaster { db: db.clone(), people: people.clone() });
        Self { db, people, runner, setups, desk, site: OnceLock::new() }
    }

    /// A server says where it is before it works jobs.
    pub fn serve_at(&self, site: Site) {
        let _ = self.site.set(site);
    }

    /// 32 hex digits that only this workspace can work out.
    pub async fn proof(&self, purpose: &str, id: &str) -> Result<String> {
        Ok(self.setups.current().await?.seal.proof(purpose, id))
    }

    pub fn site_url(&self) -> &str {
        self.site.get().map_or("http://localhost", |site| &site.url)
    }

    /// Whether those who get the channel's messages, and its service, can follow links to this server.
    pub(crate) fn is_reached_from(&self, channel: &Channel) -> bool {
        self.site.get().is_some_and(|site| site.is_public) || channel.spec.is_on_this_machine()
    }

    /// What one of its own queues can start now.
    pub fn capacity(&self, queue: &str) -> Option<Capacity> {
        let name = queue.strip_prefix(QUEUE_PREFIX)?;
        let known = self
            .setups
            .latest()
            .and_then(|setup| Some(setup.channels.get(name)?.capacity(self.db.clock.millis())));
        Some(known.unwrap_or_default())
    }

    /// Takes one turn at a letter, and commits what came of it. Another call with the same key goes on
    /// from there, and never sends under another id.
    pub async fn send(&self, letter: Letter<'_>) -> Result<Verdict> {
        let setup = self.setups.current().await?;
        let Some(channel) = setup.channels.get(&letter.message.channel) else {
            let reason = Some(format!("the channel {:?} is not published", letter.message.channel));
            return Ok(Verdict::Ended { state: State::Failed, reason });
        };
        let (record, now) =
            (letter.record(setup.seal.delivery_id(&letter.key), channel), self.db.clock.now());

        // Nothing is looked up or rendered for someone who plainly will not get it now.
        let case = Case { setup: &setup, channel, profile: letter.profile, terms: &record.terms };
        let Draft { content, stop, .. } = match case.plain_stop(now) {
            Some(stop) => Draft { stop: Some(stop), ..Draft::default() },
            None => {
                let links = self.links(&setup, channel, &record.id, 0);
                letter.render(&channel.spec, &links.unsubscribe(), &self.runner.lookups, now).await
            }
        };
        let stored = content.as_ref().map(serde_json::to_string).transpose()?;
        self.attempt(&setup, channel, Begin { record, content: stored, stop, wanted: letter.wanted }, content)
            .await
    }

    pub(crate) async fn attempt(
        &self,
        setup: &Arc<Setup>,
        channel: &Channel,
        begin: Begin,
        rendered: Option<Content>,
    ) -> Result<Verdict> {
        let Record { id, profile, origin, .. } = &begin.record;
        let (id, profile, origin) = (id.clone(), *profile, origin.clone());
        let name = begin.record.channel.clone();
        let counted = |verdict| {
            let outcome = if let Verdict::Ended { state, .. } = &verdict { state.as_str() } else { "later" };
            self.runner.metrics.delivery_tried(&name, outcome);
            verdict
        };
        let slot = channel.slots.acquire().await;
        let ask = Ask { setup: setup.clone(), matter: Matter::Begin(Box::new(begin)) };
        let (attempt, addresses, external_id) = match self.desk.ask(ask).await? {
            Answer::Go { attempt, addresses, external_id } => (attempt, addresses, external_id),
            Answer::Stands(verdict) => return Ok(counted(verdict)),
        };
        // Every try says the same.
        let content = match rendered.filter(|_| attempt == 1) {
            Some(content) => Some(content),
            None => log::content(&mut *self.db.reader().acquire().await?, &id).await?,
        };
        let Receipt { result, dead_tokens } = match &content {
            Some(content) => {
                let links = Some(self.links(setup, channel, &id, attempt));
                let parcel = Parcel {
                    id: &id,
                    external_id: external_id.as_deref(),
                    origin: &origin,
                    addresses: &addresses,
                    content,
                    links,
                    is_test: false,
                };
                channel.transmit(&parcel, self.db.clock.now()).await
            }
            None => Receipt {
                result: Err(SetbackKind::Refused.because("nothing of it was kept")),
                dead_tokens: Vec::new(),
            },
        };
        if let Err(SetbackKind::Throttled(wait)) = result.as_ref().map_err(|setback| setback.kind) {
            channel.pause(self.db.clock.millis() + pause_millis(wait));
        }

        let (provider_id, news) = (result.clone().ok().flatten(), result.map(|_| State::Sent));
        let verdict =
            self.settle(setup, Settle { id, profile, attempt, news, provider_id, dead_tokens }).await;
        drop(slot);
        verdict.map(counted)
    }

    pub(crate) async fn settle(&self, setup: &Arc<Setup>, settle: Settle) -> Result<Verdict> {
        Ok(match self.desk.ask(Ask { setup: setup.clone(), matter: Matter::Settle(settle) }).await? {
            Answer::Stands(verdict) => verdict,
            Answer::Go { .. } => Verdict::Later { until: self.db.clock.now() },
        })
    }
}

#[async_trait::async_trait]
impl Listener for Post {
    async fn erased(&self, tx: &mut Conn, people: &[ProfileId]) -> Result<()> {
        let ids: Vec<_> = people.iter().map(|id| id.0.into()).collect();
        let sql = "DELETE FROM deliveries WHERE profile IN ({list}) RETURNING id, attempts";
        let gone: Vec<(String, i64)> = batch::fetch(tx, sql, &[], 1, &ids).await?;
        let tried: Vec<_> =
            gone.into_iter().filter(|(_, attempts)| *attempts > 0).map(|(id, _)| id.into()).collect();
        // A retry that was set aside has an error, which may quote the message. The others find it gone, and end.
        let sql =
            "DELETE FROM jobs WHERE batch = ? AND due = ? AND kind = ? AND payload IN ({list}) RETURNING id";
        batch::fetch::<(i64,)>(tx, sql, &params![Batch::NONE.0, i64::MAX, crate::RETRY_JOB], 1, &tried)
            .await?;
        table::touch(tx, 0).await.map(drop)
    }

    async fn merged(&self, tx: &mut Conn, from: ProfileId, into: ProfileId) -> Result<()> {
        sqlx::query("UPDATE deliveries SET profile = $2 WHERE profile = $1")
            .bind(from.0)
            .bind(into.0)
            .execute(tx)
            .await?;
        Ok(())
    }
}
