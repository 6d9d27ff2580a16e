//! The settings of single sign-on.

use errand_store::{Conn, Problem, Secret, Spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::{Role, input, sessions::SHORT_SESSION_LASTS};

const MOST_RULES: usize = 100;
const MOST_SCOPES: usize = 20;

/// Sign-in through an OpenID Connect provider. There is one, named `default`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SignOnSpec {
    /// The provider's name on the sign-in page; its host when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Such as https://accounts.google.com.
    pub issuer: String,
    pub client_id: String,
    /// Absent for a public client.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_secret: Option<Secret>,
    /// Asked for beside openid, email and profile.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
    /// Who may join with no invitation. The first rule that fits gives their role.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub admit: Vec<Rule>,
    /// The claim that lists a person's groups; `groups` when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups_claim: Option<String>,
    /// Whether passwords work too; true when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passwords: Option<bool>,
}

/// With both a domain and a group, both must hold.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "AdmissionRule")]
pub struct Rule {
    /// Of a verified email address, such as example.com. Its subdomains are not included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    /// Exactly as the provider spells it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    pub role: Role,
}

impl SignOnSpec {
    pub const NAME: &str = "default";

    pub async fn current(conn: &mut Conn) -> errand_store::Result<Option<Self>> {
        Self::published(conn, Self::NAME).await
    }

    pub fn label(&self) -> String {
        let host = || Some(Url::parse(&self.issuer).ok()?.host_str()?.to_owned());
        self.label.clone().or_else(host).unwrap_or_default()
    }

    pub fn has_passwords(&self) -> bool {
        self.passwords.unwrap_or(true)
    }

    /// Providers differ on a last slash, and people copy it either way.
    pub(super) fn issuer(&self) -> &str {
        self.issuer.trim_end_matches('/')
    }

    pub(super) fn groups_claim(&self) -> &str {
        self.groups_claim.as_deref().unwrap_or("groups")
    }
}

/// `address`, if nobody on the way can read or change what goes there.
pub(super) fn secure(address: &str) -> Option<Url> {
    let is_local = |url: &Url| match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    Url::parse(address)
        .ok()
        .filter(|url| url.scheme() == "https" || (url.scheme() == "http" && is_local(url)))
}

impl Rule {
    fn fault(&self) -> Option<(&'static str, &'static str)> {
        let is_domain = |domain: &str| {
            domain.contains('.') && domain.chars().all(|c| c.is_alphanumeric() || c == '.' || c == '-')
        };
        match (self.domain.as_deref(), self.group.as_deref()) {
            (None, None) => Some(("domain", "name a domain, a group or both")),
            (Some(domain), _) if !is_domain(domain) => {
                Some(("domain", "expected a domain, such as example.com"))
            }
            (_, Some("")) => Some(("group", "a group has a name")),
            _ => None,
        }
    }
}

impl Spec for SignOnSpec {
    const KIND: &'static str = "single_sign_on";
    const IS_SETTING: bool = true;

    fn check(&self, name: &str) -> Vec<Problem> {
        let is_issuer = secure(&self.issuer).is_some()
            && !self.issuer.contains(['?', '#', ' '])
            && !self.issuer.contains("/.well-known/");
        let is_scope =
            |scope: &String| !scope.is_empty() && scope.bytes().all(|byte| byte.is_ascii_graphic());
        let faults = [
            ("name", name != Self::NAME, format!("single sign-on is always named {:?}", Self::NAME)),
            (
                "label",
                self.label.as_ref().is_some_and(|it| input::name(it).is_err()),
                "one short line".into(),
            ),
            ("issuer", !is_issuer, "expected the provider's https:// address, without /.well-known/…".into()),
            ("client_id", self.client_id.trim().is_empty(), "give the id that the provider made".into()),
            ("scopes", !self.scopes.iter().all(is_scope), "a scope is one word".into()),
            ("scopes", self.scopes.len() > MOST_SCOPES, format!("at most {MOST_SCOPES}")),
            ("admit", self.admit.len() > MOST_RULES, format!("at most {MOST_RULES} rules")),
        ];
        let own =
            faults.into_iter().filter(|fault| fault.1).map(|(field, _, why)| Problem::at(&[field], why));
        let rules = self.admit.iter().enumerate().filter_map(|(n, rule)| {
            rule.fault().map(|(field, why)| Problem::at(&["admit", &n.to_string(), field], why))
        });
        own.chain(rules).collect()
    }

    /// A slip in the settings must not shut everybody out.
    async fn check_in(&self, conn: &mut Conn, _name: &str) -> errand_store::Result<Vec<Problem>> {
        if self.has_passwords() {
            return Ok(Vec::new());
        }
        let query = sqlx::query_as(
            "SELECT COUNT(*), COUNT(subject) FROM users
             LEFT JOIN provider_accounts ON user_id = users.id AND issuer = $1 WHERE role = 'admin'",
        );
        let (admins, bound): (i64, i64) = query.bind(self.issuer()).fetch_one(conn).await?;
        let why = "keep passwords on until an admin has signed in through this provider";
        Ok((admins > 0 && bound == 0).then(|| Problem::at(&["passwords"], why)).into_iter().collect())
    }

    /// Sessions that began with a password do not outlast those from the provider.
    async fn take_effect(&self, tx: &mut Conn, _name: &str, now: i64) -> errand_store::Result<()> {
        if !self.has_passwords() {
            let shorten = sqlx::query("UPDATE sessions SET expires_at = $1 WHERE expires_at > $1");
            shorten.bind(now + SHORT_SESSION_LASTS.as_millis() as i64).execute(tx).await?;
        }
        Ok(())
    }

    fn secrets(&mut self) -> Vec<(&'static str, &mut Secret)> {
        self.client_secret.iter_mut().map(|secret| ("client_secret", secret)).collect()
    }

    fn audience(&self) -> String {
        self.issuer().into()
    }
}
