//! One-time codes. Whether an address belongs to anyone shows in no answer, limit or delay.

use errand_access::{
    throttle::{self, Counter},
    token,
};
use errand_deliveries::Notice;
use errand_people::{Medium, People, Priority, Profile, ProfileId, address};

use crate::{Admission, Error, MINUTE, Result, Visitors, WebChannel};

const LASTS_MINUTES: i64 = 10;
const WRONG: Error = Error::Denied("this code is wrong, or has expired");

/// How a web channel's codes travel.
pub struct CodeRoute {
    channel: String,
    pub is_email: bool,
}

impl CodeRoute {
    fn read(&self, typed: &str) -> Result<String, String> {
        if self.is_email {
            address::email(typed).map(|it| it.to_lowercase())
        } else {
            address::phone(typed, None)
        }
    }

    fn address_of<'a>(&self, person: &'a Profile) -> Option<&'a str> {
        person.text(if self.is_email { "email" } else { "phone" })
    }
}

impl Visitors {
    pub async fn code_route(&self, web: &WebChannel) -> Result<Option<CodeRoute>> {
        let Some(name) = &web.spec.codes_by else { return Ok(None) };
        let spec = self.post.channel(name).await?;
        Ok(spec.map(|spec| CodeRoute { channel: name.clone(), is_email: spec.medium() == Medium::Email }))
    }

    /// Gives a challenge, without which the code is no use. All that depends on who has the address comes later.
    pub async fn ask_for_code(&self, web: &WebChannel, typed: &str) -> Result<String> {
        let invalid = errand_store::Error::Invalid;
        let route = self.code_route(web).await?;
        let route = route.ok_or_else(|| invalid("this channel sends no codes; it needs codes_by".into()))?;
        let address = route.read(typed).map_err(invalid)?;
        let warrant = self.warrant(&address).await?;
        throttle::spend(&self.db, &[Counter::Codes(&warrant), Counter::CodesInADay(&warrant)]).await?;

        let challenge = token::new()?;
        let (visitors, web, answer) = (self.clone(), web.clone(), challenge.clone());
        tokio::spawn(async move {
            if let Err(error) = visitors.send_code(&web, &route, &address, &challenge).await {
                tracing::warn!("a code for the web channel {:?} was not sent: {error}", web.name);
            }
        });
        Ok(answer)
    }

    async fn send_code(
        &self,
        web: &WebChannel,
        route: &CodeRoute,
        address: &str,
        challenge: &str,
    ) -> Result<()> {
        let Some(owner) = self.owner(route, address).await? else { return Ok(()) };
        let (code, warrant) = (token::digits()?, self.warrant(address).await?);

        let mut tx = self.db.begin().await?;
        let Some(person) = Profile::lock_many(&mut tx, &[owner]).await?.remove(&owner) else { return Ok(()) };
        sqlx::query(
            "INSERT INTO web_codes (hash, channel, profile, warrant, code, expires_at) VALUES ($1, $2, $3, $4, $5, $6)",
        )
        .bind(token::hash(challenge))
        .bind(&web.name)
        .bind(owner.0)
        .bind(warrant)
        .bind(code_hash(challenge, &code))
        .bind(self.db.clock.millis() + LASTS_MINUTES * MINUTE)
        .execute(&mut *tx)
        .await?;
        tx.commit().await?;

        let notice = Notice {
            key: format!("code {}", token::hash(challenge)),
            to: route.address_of(&person).unwrap_or(address),
            about: Some(&person),
            subject: "Your code for our chat",
            body: &format!(
                "{code} is your code to sign in to our chat. It works for {LASTS_MINUTES} minutes. \
                 Give it to nobody. If you did not ask for it, ignore this message."
            ),
        };
        // The far side's own words may quote the address, which does not belong in a log.
        let sent = self.post.notify(&route.channel, notice).await?;
        let refused =
            |kind| errand_store::Error::Invalid(format!("the channel {:?}: {kind:?}", route.channel));
        Ok(sent.map_err(|setback| refused(setback.kind))?)
    }

    /// An address that several customers share proves none of them.
    async fn owner(&self, route: &CodeRoute, address: &str) -> Result<Option<ProfileId>> {
        let medium = if route.is_email { Medium::Email } else { Medium::Sms };
        let mut conn = self.db.reader().acquire().await?;
        Ok(match People::single_out(&mut conn, medium, address, &[Priority::Identified]).await? {
            None => People::single_out(&mut conn, medium, address, &[]).await?,
            one => one,
        })
    }

    pub async fn admit_by_code(&self, web: &WebChannel, challenge: &str, typed: &str) -> Result<Admission> {
        throttle::spend(&self.db, &[Counter::Challenge(challenge)]).await?;
        let code: String = typed.chars().filter(char::is_ascii_digit).collect();
        let take = sqlx::query_as(
            "DELETE FROM web_codes WHERE hash = $1 AND channel = $2 AND code = $3 AND expires_at > $4
             RETURNING profile, warrant",
        );
        let take = take.bind(token::hash(challenge)).bind(&web.name).bind(code_hash(challenge, &code));
        let taken: Vec<(i64, String)> = take.bind(self.db.clock.millis()).fetch_all(self.db.writer()).await?;
        let (profile, warrant) = taken.into_iter().next().ok_or(WRONG)?;
        let admission = self.open(web, token::new()?, Some(ProfileId(profile)), &warrant).await?;
        // Their address may have changed while the code was on its way.
        self.session(web, &admission.secret).await?;
        Ok(admission)
    }

    /// That of the address which this channel's codes would go to now.
    pub(crate) async fn warrant_of(&self, web: &WebChannel, person: &Profile) -> Result<Option<String>> {
        match self.code_route(web).await?.and_then(|route| route.address_of(person)) {
            Some(address) => self.warrant(&address.to_lowercase()).await.map(Some),
            None => Ok(None),
        }
    }

    async fn warrant(&self, address: &str) -> Result<String> {
        Ok(self.post.proof("web chat address", address).await?)
    }
}

/// Six digits are soon found from their hash, but not without the challenge, which is stored nowhere.
fn code_hash(challenge: &str, code: &str) -> String {
    token::hash(&format!("{challenge} {code}"))
}
