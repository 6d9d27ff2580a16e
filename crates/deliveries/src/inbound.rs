//! What a provider posts to a channel: reports on our messages, and people's own.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use errand_channels::twilio::{self, Inbound, Keyword, Media, Progress, Received};
use errand_people::{Change, Medium, People, Profile, ProfileId, Subscription, Who, claims};
use errand_store::{Conn, Error, Once, Result, Writes, batch, params};
use jiff::Timestamp;
use serde_json::Value;

use crate::{
    Post, State,
    channel::{Channel, Transport},
    delivery::Record,
    desk::{Settle, table},
    setup::Setup,
    suppressions::{self, Cause},
};

const USUAL_HELP: &str =
    "Write your question and our assistant will answer. Reply HUMAN for a person, or STOP to opt out.";
const RECEIVED: &str = "message_received";
/// How long after a person's message WhatsApp takes free text for them.
pub const WHATSAPP_WINDOW_MILLIS: i64 = 24 * 3_600_000;

/// A provider's request, as it came.
pub struct Signed<'a> {
    pub inbound_id: &'a str,
    /// With the query.
    pub path: &'a str,
    /// The delivery and the try that the query names.
    pub about: Option<(&'a str, i64)>,
    pub signature: &'a str,
    pub body: &'a [u8],
}

/// A person's message on a channel that has an agent.
pub struct Heard<'a> {
    pub channel: &'a str,
    pub profile: &'a Profile,
    /// False if several people have the number, so that it does not say who wrote.
    pub is_verified: bool,
    pub text: &'a str,
    pub media: &'a [Media],
    /// Whether it is a keyword, or a journey has acted on it. No agent answers those.
    pub is_aside: bool,
    /// Whether nothing may be sent to them.
    pub has_stopped: bool,
}

/// Told inside the transaction that accepts a message, with its sender's profile held.
#[async_trait::async_trait]
pub trait Answerer: Send + Sync {
    async fn hear(&self, tx: &mut Conn, heard: Heard<'_>) -> Result<()>;
}

impl Post {
    /// Commits what the request says, and returns the TwiML that answers it. `None` if its signature fails.
    pub async fn receive(&self, request: Signed<'_>, answerer: &dyn Answerer) -> Result<Option<String>> {
        let setup = self.setups.current().await?;
        let channel = setup
            .channels
            .values()
            .find(|channel| channel.spec.inbound_id(&channel.name) == Some(request.inbound_id));
        let channel = channel.ok_or_else(|| {
            Error::NotFound(format!("no channel has the inbound id {:?}", request.inbound_id))
        })?;
        let Ok(Transport::Twilio(twilio)) = &channel.transport else { return Ok(None) };
        let url = format!("{}{}", self.site_url(), request.path);

        let answer = match twilio.read(&url, request.signature, request.body) {
            None => return Ok(None),
            Some(Inbound::Message(received)) => {
                // Twilio does not send a STOP again after an error.
                Error::outlast(|| self.hear(&setup, channel, &received, answerer)).await?
            }
            Some(Inbound::Status { sid, progress }) => {
                let news = progress.map(|progress| match progress {
                    Progress::Taken => State::Sent,
                    Progress::Delivered => State::Delivered,
                    Progress::Read => State::Read,
                });
                let found = reported(&mut *self.db.reader().acquire().await?, request.about, &sid).await?;
                if let Some((record, attempt)) = found.filter(|(record, _)| record.channel == channel.name) {
                    let (id, profile, provider_id) = (record.id, record.profile, Some(sid));
                    self.settle(
                        &setup,
                        Settle { id, profile, attempt, news, provider_id, dead_tokens: Vec::new() },
                    )
                    .await?;
                }
                None
            }
            Some(Inbound::Other) => None,
        };
        Ok(Some(twilio::reply(answer)))
    }

    /// Returns what to tell the sender.
    async fn hear<'a>(
        &self,
        setup: &Arc<Setup>,
        channel: &'a Channel,
        received: &Received,
        answerer: &dyn Answerer,
    ) -> Result<Option<&'a str>> {
        let (medium, now) =
            (if received.is_whatsapp { Medium::Whatsapp } else { Medium::Sms }, self.db.clock.now());
        let mut tx = self.db.begin().await?;
        let mut people = People::at_address(&mut tx, medium, &received.from).await?;
        if people.is_empty() && channel.spec.agent.is_some() && received.keyword != Some(Keyword::Stop) {
            let (who, nothing) =
                (Who::Phone { number: received.from.clone(), create: true }, Default::default());
            people.extend(
                self.people
                    .apply_in(&mut tx, vec![(who, Change::Attributes(nothing))])
                    .await?
                    .into_iter()
                    .flatten(),
            );
        }
        let profiles = Profile::lock_many(&mut tx, &people).await?;
        let once = Once::new("twilio", received.sid.as_bytes(), "");
        if once.earlier(&mut tx, 0, now.as_millisecond()).await?.is_some() {
            return Ok(None);
        }

        let address = setup.seal.address_id(medium, &received.from);
        let has_stopped = suppressions::among(&mut tx, vec![address.clone()]).await?.get(&address)
            == Some(&Cause::Stopped)
            || profiles.values().any(|it| it.subscription(medium, None) == Some(Subscription::Unsubscribed));
        let subscribed = match received.keyword {
            Some(Keyword::Stop) => Some(false),
            Some(Keyword::Start) => Some(true),
            Some(Keyword::Yes) if has_stopped => Some(true),
            _ => None,
        };
        if subscribed.is_some() {
            suppressions::remove(&mut tx, &address).await?;
        }
        if subscribed == Some(false) {
            let (mut writes, last) =
                (Writes::default(), last_delivery(&mut tx, &people, &received.from).await?);
            suppressions::add(&mut writes, address, medium, Cause::Stopped, last.as_deref(), now);
            writes.apply(&mut tx).await?;
        }

        let consent = subscribed.map(|subscribed| {
            let how = if subscribed { "replied START" } else { "replied STOP" };
            Change::Consent { medium, group: None, subscribed, how: how.into() }
        });
        // A STOP must start nothing.
        let event = (subscribed != Some(false)).then(|| {
            let facts = [("channel", &*channel.name), ("medium", medium.as_str()), ("body", &received.body)];
            let properties = facts.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
            Change::Event { name: RECEIVED.into(), properties, at: None }
        });
        let changes = consent.iter().chain(&event);
        let changes = changes.flat_map(|change| people.iter().map(|id| (Who::Id(*id), change.clone())));
        let changes = changes.collect();
        let (applied, is_claimed) = claims::watch(self.people.apply_in(&mut tx, changes)).await;
        applied?;
        if let Some((profile, is_verified)) = sender(&profiles) {
            let heard = Heard {
                channel: &channel.name,
                profile,
                is_verified,
                text: &received.body,
                media: &received.media,
                is_aside: is_claimed || subscribed.is_some() || received.keyword == Some(Keyword::Help),
                has_stopped: subscribed.map_or(has_stopped, |subscribed| !subscribed),
            };
            answerer.hear(&mut tx, heard).await?;
        }
        table::touch(&mut tx, 0).await?;
        tx.commit().await?;
        // No agent sees these words, and on WhatsApp nobody else answers them.
        let wants_help = received.keyword == Some(Keyword::Help)
            || (received.keyword == Some(Keyword::Start)
                && received.is_whatsapp
                && channel.spec.agent.is_some());
        let help = channel.spec.help.as_deref().or(channel.spec.agent.as_ref().map(|_| USUAL_HELP));
        Ok(help.filter(|_| wants_help && !received.is_answered))
    }
}

/// Of those who have a number, whom to answer, and whether it can be nobody else. A profile that is only a number
/// counts for less than one with an external id.
fn sender(profiles: &HashMap<ProfileId, Profile>) -> Option<(&Profile, bool)> {
    let first = profiles.values().min_by_key(|it| (it.external_id.is_none(), it.id))?;
    let alike = profiles.values().filter(|it| it.external_id.is_some() == first.external_id.is_some());
    Some((first, alike.count() == 1))
}

/// Those of `people` who have written on WhatsApp lately enough for a reply, with the channel.
pub(crate) async fn conversing(
    conn: &mut Conn,
    people: Vec<ProfileId>,
    now: Timestamp,
) -> Result<HashSet<(ProfileId, String)>> {
    let sql = "SELECT profile, properties FROM activity WHERE name = ? AND at > ? AND profile IN ({list})";
    let since = params![RECEIVED, now.as_millisecond() - WHATSAPP_WINDOW_MILLIS];
    let people: Vec<_> = people.iter().map(|id| id.0.into()).collect();
    let rows: Vec<(i64, String)> = batch::fetch(conn, sql, &since, 1, &people).await?;
    let on_whatsapp = |(profile, properties): (i64, String)| {
        let event =
            serde_json::from_str::<Value>(&properties).ok().filter(|it| it["medium"] == "whatsapp")?;
        Some((ProfileId(profile), event["channel"].as_str()?.to_owned()))
    };
    Ok(rows.into_iter().filter_map(on_whatsapp).collect())
}

/// The delivery and the try that a report is about. A callback that was set up in Twilio names neither.
async fn reported(conn: &mut Conn, about: Option<(&str, i64)>, sid: &str) -> Result<Option<(Record, i64)>> {
    let about = match about {
        Some((id, attempt)) => Some((id.to_owned(), attempt)),
        None => {
            let query = sqlx::query_as("SELECT id, attempts FROM deliveries WHERE provider_id = $1");
            query.bind(sid).fetch_optional(&mut *conn).await?
        }
    };
    let Some((id, attempt)) = about else { return Ok(None) };
    Ok(table::find(conn, &id).await?.map(|record| (record, attempt)))
}

async fn last_delivery(conn: &mut Conn, people: &[ProfileId], address: &str) -> Result<Option<String>> {
    for person in people {
        let query = sqlx::query_scalar(
            "SELECT id FROM deliveries WHERE profile = $1 AND address = $2 ORDER BY seq DESC LIMIT 1",
        );
        if let Some(id) = query.bind(person.0).bind(address).fetch_optional(&mut *conn).await? {
            return Ok(Some(id));
        }
    }
    Ok(None)
}
