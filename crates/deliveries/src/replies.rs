//! What conversations need of the post: replies, what journeys have said, and the media that people send.

use std::collections::HashMap;

use errand_people::{Profile, ProfileId};
use errand_store::{Conn, Error, Result};
use indexmap::IndexMap;
use serde_json::Map;

use crate::{
    ChannelSpec, Content, Letter, Message, MessageSpec, Origin, Post, QuietRule, State, Verdict,
    channel::Transport, desk::table,
};

/// An answer to someone who has written. It needs no opt-in, and neither quiet hours nor caps hold it back.
pub struct Reply<'a> {
    /// As a [`Letter`]'s.
    pub key: String,
    pub channel: &'a str,
    pub profile: &'a Profile,
    pub text: &'a str,
    /// A template that Twilio holds, with its variables.
    pub template: Option<(&'a str, &'a IndexMap<String, String>)>,
    pub chat: i64,
    pub wanted: Option<(&'static str, i64)>,
}

/// A journey's message that reached a person.
pub struct Outreach {
    pub journey: String,
    pub text: String,
    pub at: i64,
}

impl Post {
    pub async fn channel(&self, name: &str) -> Result<Option<ChannelSpec>> {
        Ok(self.setups.current().await?.channels.get(name).map(|channel| channel.spec.clone()))
    }

    /// Like [`Self::send`]. Nothing of a reply is read as Liquid.
    pub async fn reply(&self, reply: Reply<'_>) -> Result<Verdict> {
        let given = reply.template.iter().flat_map(|(_, variables)| variables.iter());
        let values: Vec<_> = given.clone().map(|(_, value)| value.as_str()).collect();
        let spec = MessageSpec {
            channel: reply.channel.into(),
            body: "{{ text }}".into(),
            content_sid: reply.template.map(|(sid, _)| sid.into()),
            content_variables: given
                .enumerate()
                .map(|(n, (name, _))| (name.clone(), format!("{{{{ values[{n}] }}}}")))
                .collect(),
            quiet_hours: QuietRule::Ignore,
            ignore_caps: true,
            ..MessageSpec::default()
        };
        let Ok(mut message) = Message::compile(&spec) else {
            return Ok(Verdict::Ended {
                state: State::Failed,
                reason: Some("that is no template's id".into()),
            });
        };
        message.terms.is_reply = true;
        let variables =
            Map::from_iter([("text".into(), reply.text.into()), ("values".into(), values.into())]);
        let Reply { key, profile, chat, wanted, .. } = reply;
        let origin = Origin { entry: chat, ..Origin::default() };
        self.send(Letter { key, profile, message: &message, variables, null_outputs: &[], origin, wanted })
            .await
    }

    /// What has become of the letters with these keys, where they have been begun.
    pub async fn states(&self, keys: &[String]) -> Result<HashMap<String, (State, Option<String>)>> {
        let seal = self.setups.current().await?.seal;
        let keys: HashMap<_, _> = keys.iter().map(|key| (seal.delivery_id(key), key)).collect();
        let ids: Vec<_> = keys.keys().map(String::as_str).collect();
        let records = table::load(&mut *self.db.reader().acquire().await?, &ids).await?;
        Ok(records.into_iter().map(|it| (keys[&it.id].clone(), (it.state, it.reason))).collect())
    }

    /// The last few since a time, oldest first.
    pub async fn outreach(
        conn: &mut Conn,
        to: ProfileId,
        channel: &str,
        since: i64,
    ) -> Result<Vec<Outreach>> {
        // `|| ''` keeps the planner to the person's index.
        let query = sqlx::query_as(
            "SELECT journey, content, created_at FROM deliveries
             WHERE profile = $1 AND channel || '' = $2 AND created_at > $3 AND journey || '' <> ''
                 AND state || '' IN ('sending', 'sent', 'delivered', 'read', 'unknown') AND content IS NOT NULL
             ORDER BY seq DESC LIMIT 3",
        );
        let rows: Vec<(String, String, i64)> =
            query.bind(to.0).bind(channel).bind(since).fetch_all(conn).await?;
        let read = |(journey, content, at): (String, String, i64)| {
            Ok(Outreach { journey, text: serde_json::from_str::<Content>(&content)?.body, at })
        };
        rows.into_iter().rev().map(read).collect()
    }

    /// A photo or other file that came with a person's message.
    pub async fn media(&self, channel: &str, url: &str) -> Result<Vec<u8>> {
        let setup = self.setups.current().await?;
        let Some(Ok(Transport::Twilio(twilio))) = setup.channels.get(channel).map(|it| &it.transport) else {
            return Err(Error::NotFound(format!("the channel {channel:?} can no longer fetch it")));
        };
        twilio.media(url).await.map_err(|why| Error::NotFound(format!("Twilio did not give the file: {why}")))
    }
}
