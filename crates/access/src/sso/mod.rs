//! Sign-in through OpenID Connect: the authorization code flow, with PKCE.
//!
//! A sign-in is a row that is used once, and a secret in the browser's cookie. Its nonce and verifier follow
//! from that secret, so any node can finish it, and nobody can who has only the database or the address.

mod admission;
mod claims;
mod provider;
mod spec;

use std::{
    net::IpAddr,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use errand_channels::GuardedClient;
use errand_store::{Conn, Db, Secrets};
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::spec::SignOnSpec;
use self::{claims::Person, provider::Provider};
use crate::{
    Error, Result, audit, begin,
    sessions::{self, SHORT_SESSION_LASTS, Session},
    throttle::{self, Counter},
    token,
};

/// How long a person may spend at the provider.
pub const ATTEMPT_LASTS: Duration = Duration::from_secs(15 * 60);
const LONGEST_RETURN: usize = 2000;

pub struct SignOn {
    db: Db,
    secrets: Arc<Secrets>,
    /// With the issuer that it was made for.
    client: Mutex<Option<(String, GuardedClient)>>,
}

/// The browser that is signing in.
pub struct Visit<'a> {
    /// The console's address.
    pub site: &'a str,
    pub address: IpAddr,
    /// The secret in its cookie for sign-ins.
    pub secret: &'a str,
    /// The token that an earlier [`Session`] left there.
    pub known_as: Option<&'a str>,
}

/// The parameters with which the provider sent the browser back.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SignOnReturn")]
pub struct Return {
    pub state: String,
    pub code: Option<String>,
    pub iss: Option<String>,
    pub error: Option<String>,
    pub error_description: Option<String>,
}

struct Attempt<'a> {
    issuer: &'a str,
    secret: &'a str,
    state: &'a str,
}

impl Attempt<'_> {
    fn derive(&self, purpose: &str) -> String {
        token::hash(&format!("{:?}", [purpose, self.issuer, self.secret, self.state]))
    }

    fn row(&self) -> String {
        self.derive("row")
    }

    fn nonce(&self) -> String {
        self.derive("nonce")
    }

    fn verifier(&self) -> String {
        self.derive("verifier")
    }
}

/// The address that a provider has to know.
pub fn redirect_uri(site: &str) -> String {
    format!("{site}/sign-in/callback")
}

/// The provider's name, if it is the only way in.
pub(crate) async fn in_place_of_passwords(conn: &mut Conn) -> Result<Option<String>> {
    Ok(SignOnSpec::current(conn).await?.filter(|spec| !spec.has_passwords()).map(|spec| spec.label()))
}

pub(crate) async fn must_have_passwords(conn: &mut Conn) -> Result<()> {
    in_place_of_passwords(conn).await?.map_or(Ok(()), |label| Err(no_passwords(&label)))
}

pub(crate) fn no_passwords(label: &str) -> Error {
    Error::Forbidden(format!("passwords are switched off; sign in through {label}"))
}

impl SignOn {
    pub fn new(db: Db, secrets: Arc<Secrets>) -> Self {
        Self { db, secrets, client: Mutex::default() }
    }

    /// Gives the address to send the browser to. It comes back to `return_to`, if that is a page of the console.
    pub async fn start(&self, visit: &Visit<'_>, return_to: &str) -> Result<String> {
        let (db, spec, state) = (&self.db, self.spec().await?, token::new()?);
        throttle::spend(db, &[self.counter(visit).await?]).await?;
        let attempt = Attempt { issuer: spec.issuer(), secret: visit.secret, state: &state };
        let url = self.provider(&spec).await?.authorization(&attempt, &redirect_uri(visit.site))?;
        sqlx::query("INSERT INTO pending_sign_ins (hash, return_to, expires_at) VALUES ($1, $2, $3)")
            .bind(attempt.row())
            .bind(if is_a_page(return_to) { return_to } else { "/" })
            .bind(db.clock.millis() + ATTEMPT_LASTS.as_millis() as i64)
            .execute(db.writer())
            .await?;
        Ok(url.into())
    }

    /// Gives the session, and the page to go on to.
    pub async fn finish(&self, visit: &Visit<'_>, back: &Return) -> Result<(Session, String)> {
        let (db, spec) = (&self.db, self.spec().await?);
        let attempt = Attempt { issuer: spec.issuer(), secret: visit.secret, state: &back.state };
        let spend = sqlx::query_scalar(
            "DELETE FROM pending_sign_ins WHERE hash = $1 AND expires_at > $2 RETURNING return_to",
        );
        let return_to = spend.bind(attempt.row()).bind(db.clock.millis()).fetch_optional(db.writer()).await?;
        let return_to = return_to.ok_or_else(|| {
            let why = "this sign-in has expired, was used, or began in another browser or at another address";
            Error::Forbidden(format!("{why}; start again"))
        })?;
        let code = back.code(&spec).map_err(Error::Forbidden)?;
        let secret = match &spec.client_secret {
            Some(secret) => {
                let mut conn = db.reader().acquire().await?;
                Some(
                    self.secrets
                        .reveal(&mut conn, (SignOnSpec::NAME, &spec), "client_secret", secret)
                        .await?,
                )
            }
            None => None,
        };
        let provider = self.provider(&spec).await?;
        let person = provider.identify(&attempt, code, &redirect_uri(visit.site), secret.as_deref()).await?;
        Ok((self.enter(visit, &spec, &person).await?, return_to))
    }

    async fn enter(&self, visit: &Visit<'_>, spec: &SignOnSpec, person: &Person) -> Result<Session> {
        let (db, counter) = (&self.db, self.counter(visit).await?);
        let mut tx = begin(db).await?;
        let user = match admission::admit(&mut tx, db, spec, person).await? {
            Ok(user) => user,
            Err(why) => {
                let who = person.email.as_ref().unwrap_or(&person.subject);
                let detail = format!("from {}: {why}", visit.address);
                audit::write_as(&mut tx, db, ("sso", &spec.label()), "Refuse a sign-in", who, &detail)
                    .await?;
                tx.commit().await?;
                return Err(Error::Forbidden(why));
            }
        };
        throttle::refund(&mut tx, &[counter]).await?;
        sessions::forget_browser(&mut tx, visit.known_as).await?;
        let session = sessions::start(&mut tx, db, &user, SHORT_SESSION_LASTS).await?;
        let detail = format!("through {}, from {}", spec.label(), visit.address);
        audit::write(&mut tx, db, &session.caller, "Sign in", &user.email, &detail).await?;
        tx.commit().await?;
        Ok(session)
    }

    async fn spec(&self) -> Result<SignOnSpec> {
        let spec = SignOnSpec::current(&mut *self.db.reader().acquire().await?).await?;
        spec.ok_or_else(|| Error::not_found("single sign-on is not set up"))
    }

    /// A stranger at the same address cannot use up the count of a browser that has been here.
    async fn counter<'a>(&self, visit: &Visit<'a>) -> Result<Counter<'a>> {
        let known = sessions::known_browser(&self.db, visit.known_as, None).await?;
        Ok(known.map_or(Counter::SignOns(visit.address), Counter::BrowserSignOns))
    }

    async fn provider<'a>(&self, spec: &'a SignOnSpec) -> Result<Provider<'a>> {
        let client = {
            let mut kept = self.client.lock().unwrap_or_else(PoisonError::into_inner);
            let client = match kept.take().filter(|(issuer, _)| *issuer == spec.issuer) {
                Some((_, client)) => client,
                None => GuardedClient::for_service(&spec.issuer).map_err(Error::Provider)?,
            };
            kept.insert((spec.issuer.clone(), client)).1.clone()
        };
        Provider::discover(spec, client).await
    }
}

impl Return {
    fn code(&self, spec: &SignOnSpec) -> Result<&str, String> {
        if self.iss.as_ref().is_some_and(|issuer| issuer.trim_end_matches('/') != spec.issuer()) {
            return Err(format!("this answer has another issuer than {}", spec.label()));
        }
        self.code.as_deref().filter(|_| self.error.is_none()).ok_or_else(|| {
            let said =
                self.error_description.as_deref().or(self.error.as_deref()).unwrap_or("it sent no code");
            format!("{} did not sign you in: {said:.200}", spec.label())
        })
    }
}

/// A browser takes `//host` and `/\host`, even with a tab between, for another site.
fn is_a_page(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/', b'a'..=b'z', ..])
        && path.len() <= LONGEST_RETURN
        && !path.contains('\\')
        && !path.contains(char::is_control)
        && !path.split(['?', '#']).next().unwrap_or_default().contains("//")
}
