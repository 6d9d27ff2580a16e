//! A session lasts only while what let its visitor in still holds, which is checked at each use.

use errand_access::token;
use errand_people::{People, Profile, ProfileId, Who};

use crate::{Error, HOUR, Result, Visitors, WebChannel};

/// After their last message. It outlasts a weekend in the queue.
const STRANGER_LASTS: i64 = 72 * HOUR;
const CUSTOMER_LASTS: i64 = 12 * HOUR;

const ENDED: Error = Error::Denied("this chat session has ended; start another");
const KNOWN_ONLY: Error = Error::Denied("this chat is for known customers; sign in first");

/// A new session, as its visitor gets it.
pub struct Admission {
    pub secret: String,
    pub profile: Option<Profile>,
}

/// One that holds.
pub struct Session {
    /// No use to anyone without the secret. An anonymous visitor is known by it.
    pub id: String,
    pub profile: Option<ProfileId>,
    expires_at: i64,
}

impl Visitors {
    pub async fn admit_stranger(&self, channel: &WebChannel) -> Result<Admission> {
        if !channel.takes_strangers() {
            return Err(KNOWN_ONLY);
        }
        self.open(channel, token::new()?, None, "").await
    }

    /// Makes no profile, so a token that is still about cannot bring back someone who was erased.
    pub async fn admit_by_token(
        &self,
        channel: &WebChannel,
        external_id: &str,
        signed: &str,
    ) -> Result<Admission> {
        if !self.post.token_holds(&channel.name, signed, external_id).await? {
            return Err(Error::Denied(
                "this token has expired, or was not signed for this person with this channel's secret",
            ));
        }
        let who = Who::External { id: external_id.into(), create: false };
        let profile = People::find(&mut *self.db.reader().acquire().await?, &who).await?;
        let profile = profile.ok_or(Error::Denied("no profile has this external id; create it first"))?;
        // The token travels in the secret, so that it can be checked again without being stored.
        self.open(channel, format!("{}.{signed}", token::new()?), Some(profile), "").await
    }

    pub(crate) async fn open(
        &self,
        channel: &WebChannel,
        secret: String,
        profile: Option<ProfileId>,
        warrant: &str,
    ) -> Result<Admission> {
        let mut tx = self.db.begin().await?;
        let person = Profile::lock_many(&mut tx, profile.as_slice()).await?.into_values().next();
        if person.is_some() != profile.is_some() {
            return Err(ENDED);
        }
        let lasts = if profile.is_some() { CUSTOMER_LASTS } else { STRANGER_LASTS };
        sqlx::query(
            "INSERT INTO web_sessions (hash, channel, profile, warrant, expires_at) VALUES ($1, $2, $3, $4, $5)",
        )
        .bind(token::hash(&secret))
        .bind(&channel.name)
        .bind(profile.map(|id| id.0))
        .bind(warrant)
        .bind(self.db.clock.millis() + lasts)
        .execute(&mut *tx)
        .await?;
        tx.commit().await?;
        Ok(Admission { secret, profile: person })
    }

    pub async fn session(&self, channel: &WebChannel, secret: &str) -> Result<Session> {
        let (id, mut conn) = (token::hash(secret), self.db.reader().acquire().await?);
        let query = sqlx::query_as(
            "SELECT profile, warrant, expires_at FROM web_sessions
             WHERE hash = $1 AND channel = $2 AND expires_at > $3",
        );
        let query = query.bind(&id).bind(&channel.name).bind(self.db.clock.millis());
        let (profile, warrant, expires_at): (Option<i64>, String, i64) =
            query.fetch_optional(&mut *conn).await?.ok_or(ENDED)?;
        let profile = profile.map(ProfileId);
        let person = Profile::load_many(&mut conn, profile.as_slice()).await?.into_values().next();
        drop(conn);

        let holds = match (person, secret.split_once('.')) {
            (None, _) => profile.is_none() && channel.takes_strangers(),
            (Some(Profile { external_id: None, .. }), Some(_)) => false,
            (Some(Profile { external_id: Some(external_id), .. }), Some((_, signed))) => {
                self.post.token_holds(&channel.name, signed, &external_id).await?
            }
            (Some(person), None) => self.warrant_of(channel, &person).await? == Some(warrant),
        };
        holds.then_some(Session { id, profile, expires_at }).ok_or(ENDED)
    }

    /// A stranger who writes keeps their session. This writes at most once an hour.
    pub async fn prolong(&self, session: &Session) -> Result<()> {
        let until = self.db.clock.millis() + STRANGER_LASTS;
        if session.profile.is_none() && until - session.expires_at > HOUR {
            let update = sqlx::query("UPDATE web_sessions SET expires_at = $2 WHERE hash = $1");
            update.bind(&session.id).bind(until).execute(self.db.writer()).await?;
        }
        Ok(())
    }

    pub async fn end(&self, secret: &str) -> Result<()> {
        let delete = sqlx::query("DELETE FROM web_sessions WHERE hash = $1").bind(token::hash(secret));
        delete.execute(self.db.writer()).await?;
        Ok(())
    }
}
