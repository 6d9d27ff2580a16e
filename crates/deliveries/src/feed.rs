//! The in-app feed. An app's server reads it with a key, or signs a token with which the app reads one person's.

use aws_lc_rs::hmac;
use errand_people::{People, ProfileId, Who};
use errand_store::{Clock, Error, Result, Time};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    ChannelType, Content, Post, State,
    channel::Transport,
    desk::{Settle, table},
};

#[derive(Debug, Serialize, JsonSchema)]
pub struct FeedItem {
    pub id: String,
    /// Its place in the feed.
    #[serde(skip)]
    pub place: i64,
    pub title: Option<String>,
    /// Plain text.
    pub body: String,
    pub link: Option<String>,
    pub is_read: bool,
    #[schemars(with = "Time")]
    pub created_at: Timestamp,
}

/// One person's feed on one channel.
pub struct Feed<'a> {
    post: &'a Post,
    channel: &'a str,
    /// `None` for someone whom we do not know yet.
    profile: Option<ProfileId>,
}

impl Post {
    /// `token` is `EXPIRES.SIGNATURE`: Unix seconds, and the hex HMAC-SHA256 of `EXPIRES.EXTERNAL_ID` under
    /// the channel's secret.
    pub async fn token_holds(&self, channel: &str, token: &str, external_id: &str) -> Result<bool> {
        let setup = self.setups.current().await?;
        let holds = || {
            let Ok(Transport::InApp { secret: Some(secret) }) = &setup.channels.get(channel)?.transport
            else {
                return None;
            };
            let (expires, signature) = token.split_once('.')?;
            let (key, signed) =
                (hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), format!("{expires}.{external_id}"));
            hmac::verify(&key, signed.as_bytes(), &hex::decode(signature).ok()?).ok()?;
            Some(expires.parse::<i64>().ok()? > self.db.clock.now().as_second())
        };
        Ok(holds() == Some(true))
    }

    pub async fn feed<'a>(&'a self, channel: &'a str, external_id: &str) -> Result<Feed<'a>> {
        let setup = self.setups.current().await?;
        if setup.channels.get(channel).is_none_or(|it| it.spec.channel_type != ChannelType::InApp) {
            return Err(Error::NotFound(format!("there is no in-app channel {channel:?}")));
        }
        let who = Who::External { id: external_id.into(), create: false };
        Ok(Feed {
            post: self,
            channel,
            profile: People::find(&mut *self.db.reader().acquire().await?, &who).await?,
        })
    }
}

impl Feed<'_> {
    /// Newest first, from before the place `before`.
    pub async fn items(&self, before: Option<i64>, most: usize) -> Result<Vec<FeedItem>> {
        // `|| ''` keeps the planner to the person's index.
        let query = sqlx::query_as(
            "SELECT id, seq, content, state, created_at FROM deliveries
             WHERE profile = $1 AND seq < $2 AND channel || '' = $3 AND state || '' IN ('sent', 'read')
                 AND medium = 'in_app' AND is_sandbox = 0 AND content IS NOT NULL
             ORDER BY seq DESC LIMIT $4",
        );
        let query = query
            .bind(self.profile.map(|id| id.0))
            .bind(before.unwrap_or(i64::MAX))
            .bind(self.channel)
            .bind(most as i64);
        let item = |(id, place, content, state, at): (String, i64, String, String, i64)| {
            let Content { subject: title, body, link, .. } = serde_json::from_str(&content)?;
            Ok(FeedItem {
                id,
                place,
                title,
                body,
                link,
                is_read: state == State::Read.as_str(),
                created_at: Clock::timestamp(at),
            })
        };
        query.fetch_all(self.post.db.reader()).await?.into_iter().map(item).collect()
    }

    pub async fn mark_read(&self, id: &str) -> Result<()> {
        let record = table::find(&mut *self.post.db.reader().acquire().await?, id).await?;
        let record = record.filter(|it| {
            Some(it.profile) == self.profile && it.channel == self.channel && it.state.is_sent()
        });
        let record = record.ok_or_else(|| table::missing(id))?;
        let (profile, attempt) = (record.profile, record.attempts);
        let settle = Settle {
            id: record.id,
            profile,
            attempt,
            news: Ok(State::Read),
            provider_id: None,
            dead_tokens: Vec::new(),
        };
        self.post.settle(&self.post.setups.current().await?, settle).await.map(drop)
    }
}
