//! The links in a message that lead back here, and what following them does.

use errand_people::{Change, Medium, Profile, Who};
use errand_store::{Result, Writes, outbox::Topic};

use crate::{Post, channel::Channel, delivery::Record, desk::table, log, seal::Seal, setup::Setup};

const UNSUBSCRIBE: &str = "unsubscribe";
const CLICK: &str = "click";
/// Stands for a token where a message is only shown.
const IDLE: &str = "preview";

pub(crate) struct Links<'a> {
    pub base: &'a str,
    pub seal: Seal,
    pub id: &'a str,
    pub attempt: i64,
    /// Whether the far side can follow them.
    pub can_be_followed: bool,
}

impl Links<'_> {
    pub fn unsubscribe(&self) -> String {
        format!("{}/{UNSUBSCRIBE}/{}", self.base, token(self.seal, UNSUBSCRIBE, self.id))
    }

    pub fn click(&self, link: usize) -> String {
        format!("{}/{CLICK}/{}/{link}", self.base, token(self.seal, CLICK, self.id))
    }

    /// It names the delivery, since a report can come before Twilio's own id for it is recorded.
    pub fn status_callback(&self, inbound_id: &str) -> String {
        format!("{}/channels/{inbound_id}?delivery={}&attempt={}", self.base, self.id, self.attempt)
    }
}

fn token(seal: Seal, purpose: &str, id: &str) -> String {
    format!("{id}{}", seal.proof(purpose, id))
}

pub(crate) fn idle_unsubscribe(base: &str) -> String {
    format!("{base}/{UNSUBSCRIBE}/{IDLE}")
}

/// Those who may read a message must not thereby be able to act as its reader.
pub(crate) fn disarm(text: &str, seal: Seal, id: &str) -> String {
    text.replace(&token(seal, UNSUBSCRIBE, id), IDLE)
}

/// What a link unsubscribes from.
pub struct Subscription {
    pub medium: Medium,
    pub group: Option<String>,
    pub is_subscribed: bool,
}

impl Post {
    pub(crate) fn links<'a>(
        &'a self,
        setup: &Setup,
        channel: &Channel,
        id: &'a str,
        attempt: i64,
    ) -> Links<'a> {
        let can_be_followed = self.is_reached_from(channel);
        Links { base: self.site_url(), seal: setup.seal, id, attempt, can_be_followed }
    }

    /// `None` for a link that is not ours, or whose person was erased.
    pub async fn subscription(&self, token: &str) -> Result<Option<Subscription>> {
        let Some(Record { profile, medium, terms, .. }) = self.linked(UNSUBSCRIBE, token).await? else {
            return Ok(None);
        };
        let people = Profile::load_many(&mut *self.db.reader().acquire().await?, &[profile]).await?;
        let is_subscribed =
            people.get(&profile).is_some_and(|person| person.consent(medium, terms.group.as_deref()).is_ok());
        Ok(Some(Subscription { medium, group: terms.group, is_subscribed }))
    }

    /// Unsubscribes the message's reader: from its group, or without one from its medium.
    pub async fn unsubscribe(&self, token: &str) -> Result<Option<Subscription>> {
        let Some(Record { profile, medium, terms, .. }) = self.linked(UNSUBSCRIBE, token).await? else {
            return Ok(None);
        };
        let change = Change::Consent {
            medium,
            group: terms.group.clone(),
            subscribed: false,
            how: "unsubscribe link".into(),
        };
        self.people.apply(vec![(Who::Id(profile), change)]).await?;
        Ok(Some(Subscription { medium, group: terms.group, is_subscribed: false }))
    }

    /// Where a message's link leads. The first time that it `is_followed`, that is an event.
    pub async fn click(&self, token: &str, link: usize, is_followed: bool) -> Result<Option<String>> {
        let Some(record) = self.linked(CLICK, token).await? else { return Ok(None) };
        let mut conn = self.db.reader().acquire().await?;
        let links = match log::content(&mut conn, &record.id).await? {
            Some(content) => content.tracked,
            None => crate::retention::kept_links(&mut conn, &record.id).await?.unwrap_or_default(),
        };
        drop(conn);
        let Some(url) = links.into_iter().nth(link) else {
            return Ok(None);
        };
        if is_followed {
            let mut tx = self.db.begin().await?;
            let record = table::hold(&mut tx, &record.id).await?;
            let mark = sqlx::query(
                "UPDATE deliveries SET clicked = clicked | $2 WHERE id = $1 AND clicked & $2 = 0",
            );
            if mark.bind(&record.id).bind(1_i64 << link).execute(&mut *tx).await?.rows_affected() > 0 {
                let mut properties = record.properties();
                properties.insert("url".into(), url.as_str().into());
                let event = Change::Event { name: "message_clicked".into(), properties, at: None };
                self.people.apply_in(&mut tx, vec![(Who::Id(record.profile), event)]).await?;
                let mut writes = Writes::default();
                Topic::Deliveries.note(&mut writes, "clicked", &record.id, link, self.db.clock.millis());
                writes.apply(&mut tx).await?;
                table::touch(&mut tx, 0).await?;
            }
            tx.commit().await?;
        }
        Ok(Some(url))
    }

    async fn linked(&self, purpose: &str, token: &str) -> Result<Option<Record>> {
        match self.setups.current().await?.seal.open(purpose, token) {
            Some(id) => table::find(&mut *self.db.reader().acquire().await?, id).await,
            None => Ok(None),
        }
    }
}
