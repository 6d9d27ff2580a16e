//! Checking an ID token, and reading who it is about.

use jsonwebtoken::{
    AlgorithmFamily, DecodingKey, Validation,
    errors::ErrorKind,
    jwk::{Jwk, PublicKeyUse},
};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::SignOnSpec;
use crate::input;

/// Keys that are tried on a token which names none.
const MOST_KEYS: usize = 20;
const LONGEST_SUBJECT: usize = 255;
const GOOGLE: &str = "https://accounts.google.com";

/// A key that cannot be read does not spoil the others.
#[derive(Deserialize)]
pub(super) struct KeySet {
    keys: Vec<Value>,
}

pub(super) struct Expected<'a> {
    pub issuer: &'a str,
    pub client_id: &'a str,
    pub nonce: &'a str,
}

#[derive(Deserialize)]
pub(super) struct Claims {
    pub sub: String,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

/// Someone whom the provider vouches for.
pub(super) struct Person {
    pub subject: String,
    /// Only a verified one.
    pub email: Option<String>,
    /// That of `email`, if the account is one of that domain's own.
    pub domain: Option<String>,
    pub name: Option<String>,
    pub groups: Vec<String>,
}

/// The error goes on from "the ID token".
pub(super) fn verify(token: &str, keys: &KeySet, expected: &Expected<'_>) -> Result<Claims, String> {
    // With a shared secret, a published key could be made to serve as that secret.
    let header =
        jsonwebtoken::decode_header(token).ok().filter(|it| it.alg.family() != AlgorithmFamily::Hmac);
    let header = header.ok_or("is not signed with a public key, as in RS256 or ES256")?;
    let mut validation = Validation::new(header.alg);
    validation.set_issuer(&[expected.issuer]);
    validation.set_audience(&[expected.client_id]);
    validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
    validation.validate_nbf = true;

    let keys = keys.keys.iter().filter_map(|key| Jwk::deserialize(key).ok());
    let keys = keys.filter(|key| key.common.public_key_use != Some(PublicKeyUse::Encryption));
    let keys = keys.filter(|key| header.kid.is_none() || key.common.key_id == header.kid);
    let keys = keys.filter_map(|key| DecodingKey::from_jwk(&key).ok());
    let keys = keys.filter(|key| key.family() == header.alg.family()).take(MOST_KEYS);
    let mut tries = keys.map(|key| jsonwebtoken::decode::<Claims>(token, &key, &validation));
    let signed =
        tries.find(|it| !it.as_ref().is_err_and(|error| *error.kind() == ErrorKind::InvalidSignature));
    let token = signed.ok_or("is not signed by any of its keys")?.map_err(|error| match error.kind() {
        ErrorKind::ExpiredSignature => "has expired; check the server's clock".into(),
        ErrorKind::ImmatureSignature => "is not valid yet; check the server's clock".into(),
        ErrorKind::InvalidIssuer => "has another issuer".into(),
        ErrorKind::InvalidAudience => "is for another client".into(),
        _ => format!("cannot be used: {:.200}", error.to_string()),
    })?;
    token.claims.fault(expected).map_or(Ok(token.claims), |fault| Err(fault.into()))
}

impl Claims {
    /// What OpenID Connect asks beyond a valid JWT.
    fn fault(&self, expected: &Expected<'_>) -> Option<&'static str> {
        let is_shared = self.rest.get("aud").and_then(Value::as_array).is_some_and(|all| all.len() > 1);
        if self.text("azp").map_or(is_shared, |party| party != expected.client_id) {
            Some("is for another client")
        } else if self.text("nonce") != Some(expected.nonce) {
            Some("is for another sign-in")
        } else if !(1..=LONGEST_SUBJECT).contains(&self.sub.len()) || self.sub.contains(char::is_control) {
            Some("has no usable subject")
        } else {
            None
        }
    }

    /// Some providers keep these for their user info.
    pub fn lack_what_is_read(&self, spec: &SignOnSpec) -> bool {
        let wants_groups = spec.admit.iter().any(|rule| rule.group.is_some());
        self.verified_email().is_none() || (wants_groups && !self.rest.contains_key(spec.groups_claim()))
    }

    /// An address and the word that it is verified are taken together, from one source.
    pub fn fill_in(&mut self, mut more: Self) {
        let dropped = if self.verified_email().is_some() { &mut more.rest } else { &mut self.rest };
        dropped.retain(|claim, _| !["email", "email_verified", "xms_edov"].contains(&claim.as_str()));
        for (claim, value) in more.rest {
            self.rest.entry(claim).or_insert(value);
        }
    }

    pub fn into_person(self, spec: &SignOnSpec) -> Person {
        let email = self.verified_email();
        let domain = email.as_ref().and_then(|email| Some(email.rsplit_once('@')?.1.to_owned()));
        let groups = match self.rest.get(spec.groups_claim()) {
            Some(Value::Array(groups)) => groups.as_slice(),
            one => one.map(std::slice::from_ref).unwrap_or_default(),
        };
        Person {
            // Anyone can open a private Google account under a work address, and keep it after leaving.
            domain: domain.filter(|_| spec.issuer() != GOOGLE || self.text("hd").is_some()),
            name: self.text("name").and_then(|name| input::name(name).ok()).map(Into::into),
            groups: groups.iter().filter_map(Value::as_str).map(Into::into).collect(),
            email,
            subject: self.sub,
        }
    }

    fn verified_email(&self) -> Option<String> {
        // Amazon Cognito writes it as text, and Microsoft Entra ID has a claim of its own.
        let verified = self.rest.get("email_verified").or(self.rest.get("xms_edov"));
        let email = self.text("email").filter(|_| verified.is_some_and(|it| it == true || it == "true"))?;
        // In lower case, the Kelvin sign is the k of someone else's address.
        let is_disguised = email.chars().any(|c| !c.is_ascii() && c.to_lowercase().any(|c| c.is_ascii()));
        input::email(email).ok().filter(|_| !is_disguised)
    }

    fn text(&self, claim: &str) -> Option<&str> {
        self.rest.get(claim)?.as_str()
    }
}
