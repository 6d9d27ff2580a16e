//! How customers' messages come in: from the widget, and from a phone.

use std::{collections::HashMap, sync::Arc};

use errand_deliveries::{Answerer, Heard, Post};
use errand_people::{Profile, ProfileId};
use errand_store::{Clerk, Conn, Db, Error, Result, jobs::Worker};

use super::{
    Chat, ChatState, Line, LineRole,
    record::{ChatMedium, HandoffCause},
    sitting::Sitting,
};
use crate::{Conversations, language, setup::Setups};

pub(super) const LONGEST_MESSAGE: usize = 4000;
const LONGEST_KEY: usize = 100;
/// How far back a journey's messages are taken to be what a customer is replying to.
const OUTREACH_MILLIS: i64 = 7 * 24 * 3_600_000;

/// Who is at the widget. The caller has made sure of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Visitor {
    /// With a random id.
    Anonymous(String),
    Known(ProfileId),
}

#[derive(Debug, Clone)]
pub struct WebCustomer {
    pub channel: String,
    pub visitor: Visitor,
}

#[derive(Debug, Clone, Default)]
pub struct Said {
    pub text: String,
    /// The client's own id for it. A repeat is dropped.
    pub key: Option<String>,
    /// The browser's.
    pub language: Option<String>,
}

pub(super) fn thread(channel: &str, kind: &str, who: &str) -> String {
    blake3::hash(format!("{channel} {kind} {who}").as_bytes()).to_hex()[..32].to_owned()
}

pub(super) fn phone_thread(channel: &str, profile: &Profile) -> String {
    thread(channel, "phone", profile.text("phone").unwrap_or_default())
}

/// Gives `into` the chats of `from`, who is being merged into them.
pub(crate) async fn merge(tx: &mut Conn, from: ProfileId, into: ProfileId) -> Result<()> {
    let channels = sqlx::query_scalar::<_, String>("SELECT DISTINCT channel FROM chats WHERE profile = $1");
    for channel in channels.bind(from.0).fetch_all(&mut *tx).await? {
        let [old, new] = [from, into]
            .map(|id| WebCustomer { channel: channel.clone(), visitor: Visitor::Known(id) }.thread());
        sqlx::query("UPDATE chats SET thread = $2 WHERE thread = $1")
            .bind(old)
            .bind(new)
            .execute(&mut *tx)
            .await?;
    }
    sqlx::query("UPDATE chats SET profile = $2 WHERE profile = $1")
        .bind(from.0)
        .bind(into.0)
        .execute(tx)
        .await?;
    Ok(())
}

impl WebCustomer {
    pub(super) fn thread(&self) -> String {
        match &self.visitor {
            Visitor::Anonymous(id) => thread(&self.channel, "visitor", id),
            Visitor::Known(id) => thread(&self.channel, "profile", &id.to_string()),
        }
    }

    fn profile(&self) -> Option<ProfileId> {
        if let Visitor::Known(id) = self.visitor { Some(id) } else { None }
    }
}

pub(super) fn checked(text: &str) -> Result<String> {
    match text.trim().chars().count() {
        0 => Err(Error::Invalid("text: write something".into())),
        1..=LONGEST_MESSAGE => Ok(text.trim().into()),
        _ => Err(Error::Invalid(format!("text: at most {LONGEST_MESSAGE} characters"))),
    }
}

impl Chat {
    pub(super) fn introduce(&mut self, profile: &Profile, is_verified: bool) {
        self.profile = Some(profile.id);
        (self.standing.is_verified, self.standing.is_known) = (is_verified, profile.external_id.is_some());
        let own = || language::code(profile.text("language")?).ok();
        self.standing.language = self.standing.language.take().or_else(own);
    }
}

/// Visitors who write at the same time share a transaction.
pub(crate) struct Door(pub Db, pub Arc<Setups>);

impl Clerk for Door {
    /// With nothing said, they call for a person.
    type Ask = (WebCustomer, Option<Said>);
    type Answer = ();

    const MOST: usize = 128;

    async fn serve(&self, asks: &[Self::Ask]) -> Result<Vec<()>> {
        let mut tx = self.0.begin().await?;
        let people: Vec<_> = asks.iter().filter_map(|(customer, _)| customer.profile()).collect();
        let people = Profile::lock_many(&mut tx, &people).await?;
        let threads: Vec<_> = asks.iter().map(|(customer, _)| customer.thread()).collect();
        let mut open =
            Chat::lock_open(&mut tx, &threads.iter().map(String::as_str).collect::<Vec<_>>()).await?;
        // After a merge a thread can have two. The one that staff have is then heard in.
        open.sort_by_key(|it| it.standing.state != ChatState::Agent);
        let mut open: HashMap<_, _> = open.into_iter().map(|it| (it.thread.clone(), it)).collect();
        let mut sitting = Sitting::new(&mut tx, &self.1, self.0.clock.millis()).await?;
        for ((customer, said), thread) in asks.iter().zip(threads) {
            let mut it = match open.remove(&thread) {
                Some(it) => it,
                None => sitting.open(&customer.channel, thread.clone()).await?,
            };
            if it.standing.medium != ChatMedium::Web {
                return Err(Error::NotFound(format!("the channel {:?} is no web chat", customer.channel)));
            }
            if let Some(id) = customer.profile() {
                it.introduce(present(&people, id)?, true);
            }
            match said.clone() {
                Some(Said { text, key, language }) => {
                    it.standing.language =
                        it.standing.language.take().or_else(|| language::code(&language?).ok());
                    sitting.hear(&mut it, Line { key, ..Line::new(LineRole::Customer, text) }).await?;
                }
                None => sitting.call_person(&mut it, HandoffCause::Customer, "They asked for a person.")?,
            }
            open.insert(thread, it);
        }
        for it in open.values_mut() {
            sitting.keep(it).await?;
        }
        sitting.write().await?;
        tx.commit().await?;
        Ok(vec![(); asks.len()])
    }
}

pub(super) fn present(people: &HashMap<ProfileId, Profile>, id: ProfileId) -> Result<&Profile> {
    people.get(&id).ok_or_else(|| Error::NotFound(format!("there is no profile {id}")))
}

impl Conversations {
    /// Returns once it is committed.
    pub async fn hear_web(&self, worker: &Worker, customer: &WebCustomer, said: Said) -> Result<()> {
        if said.key.as_ref().is_some_and(|key| key.len() > LONGEST_KEY) {
            return Err(Error::Invalid(format!("key: at most {LONGEST_KEY} bytes")));
        }
        self.let_in(worker, customer, Some(Said { text: checked(&said.text)?, ..said })).await
    }

    pub async fn call_person(&self, worker: &Worker, customer: &WebCustomer) -> Result<()> {
        self.let_in(worker, customer, None).await
    }

    async fn let_in(&self, worker: &Worker, customer: &WebCustomer, said: Option<Said>) -> Result<()> {
        self.door.ask((customer.clone(), said)).await?;
        worker.wake();
        self.hub.ring(&customer.thread());
        Ok(())
    }

    /// A visitor has shown who they are. Their open chat becomes that person's, and its anonymous id no longer
    /// reads it.
    pub async fn adopt(
        &self,
        worker: &Worker,
        channel: &str,
        anonymous_id: &str,
        profile: ProfileId,
    ) -> Result<()> {
        let threads = [Visitor::Anonymous(anonymous_id.into()), Visitor::Known(profile)]
            .map(|visitor| WebCustomer { channel: channel.into(), visitor }.thread());
        Error::outlast(|| self.adopt_once(worker, &threads, profile)).await?;
        threads.iter().for_each(|thread| self.hub.ring(thread));
        Ok(())
    }

    async fn adopt_once(&self, worker: &Worker, [from, to]: &[String; 2], profile: ProfileId) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let people = Profile::lock_many(&mut tx, &[profile]).await?;
        let (mut own, earlier): (Vec<_>, _) =
            Chat::lock_open(&mut tx, &[from, to]).await?.into_iter().partition(|it| it.thread == *from);
        let Some(mut it) = own.pop() else { return Ok(()) };
        let mut sitting = self.sitting(&mut tx).await?;
        it.thread.clone_from(to);
        it.introduce(present(&people, profile)?, true);
        sitting.event(&mut it, "The customer signed in.")?;
        for mut other in earlier {
            if other.standing.state != ChatState::Agent || other.needs_approval() {
                let why = format!("They were waiting for one in chat {}.", other.id);
                sitting.call_person(&mut it, HandoffCause::Customer, &why)?;
            }
            sitting.close(&mut other, &format!("They went on in chat {}.", it.id))?;
            sitting.keep(&mut other).await?;
        }
        sitting.keep(&mut it).await?;
        sitting.write().await?;
        worker.commit(tx).await
    }
}

#[async_trait::async_trait]
impl Answerer for Conversations {
    async fn hear(&self, tx: &mut Conn, heard: Heard<'_>) -> Result<()> {
        let Heard { channel, profile, is_verified, text, media, is_aside, has_stopped } = heard;
        let thread = phone_thread(channel, profile);
        let mut open = Chat::lock_open(tx, &[&thread]).await?.pop();
        let mut sitting = self.sitting(tx).await?;
        let has_changed_hands = |it: &mut Chat| {
            it.standing.is_known
                && it.standing.is_verified
                && (it.profile != Some(profile.id) || !is_verified)
        };
        let mut had_staff = false;
        // What was said to or about the number's last owner is not for its next.
        if let Some(mut it) = open.take_if(has_changed_hands) {
            it.standing.outbox.clear();
            had_staff = it.standing.state != ChatState::Agent;
            sitting.close(&mut it, "The number is no longer this person's alone.")?;
            sitting.keep(&mut it).await?;
        }
        let is_aside = is_aside || has_stopped || (text.trim().is_empty() && media.is_empty());
        let (mut it, since) = match open {
            Some(it) => {
                let since = it.standing.heard_at;
                (it, since)
            }
            None if is_aside || sitting.setup.chat.channel(channel).is_err() => return sitting.write().await,
            None => (sitting.open(channel, thread).await?, sitting.now - OUTREACH_MILLIS),
        };
        it.introduce(profile, is_verified);
        if had_staff {
            sitting.queue(
                &mut it,
                HandoffCause::Staff,
                "The number's last chat was waiting for one, or had one.",
            )?;
        }
        for sent in Post::outreach(sitting.tx, profile.id, channel, since).await? {
            it.standing.choices.clear();
            let line =
                Line { journey: Some(sent.journey), at: sent.at, ..Line::new(LineRole::Agent, sent.text) };
            sitting.post(&mut it, line)?;
            // A yes might now be meant for that message.
            if it.question().is_some_and(errand_runs::Question::is_confirmation) {
                sitting.drop_turn(&mut it)?;
            }
        }
        let text: String = text.trim().chars().take(LONGEST_MESSAGE).collect();
        sitting
            .hear(&mut it, Line { media: media.into(), is_aside, ..Line::new(LineRole::Customer, text) })
            .await?;
        if has_stopped {
            sitting.close(&mut it, "They opted out.")?;
        }
        sitting.keep(&mut it).await?;
        sitting.write().await
    }
}
