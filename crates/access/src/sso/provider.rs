//! The calls to a provider. Nothing that it says is kept, so a new key counts at once, on every node.

use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use errand_channels::{GuardedClient, HttpRequest};
use serde::{Deserialize, de::DeserializeOwned};
use url::{Url, form_urlencoded};

use super::{
    Attempt, SignOnSpec,
    claims::{self, Claims, KeySet, Person},
    spec::secure,
};
use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(10);
const LARGEST_ANSWER: usize = 1_000_000;

pub(super) struct Provider<'a> {
    spec: &'a SignOnSpec,
    client: GuardedClient,
    found: Discovery,
}

#[derive(Default, Deserialize)]
struct Discovery {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    jwks_uri: String,
    userinfo_endpoint: Option<String>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
}

/// OAuth's error.
#[derive(Deserialize)]
struct Refusal {
    error: String,
    error_description: Option<String>,
}

impl<'a> Provider<'a> {
    pub async fn discover(spec: &'a SignOnSpec, client: GuardedClient) -> Result<Self> {
        let mut provider = Self { spec, client, found: Discovery::default() };
        let address = format!("{}/.well-known/openid-configuration", spec.issuer());
        provider.found = provider.call("discovery document", &address, None, None).await?;
        if provider.found.issuer.trim_end_matches('/') != spec.issuer() {
            return Err(
                provider.fault(format!("its issuer is {:.200}, not {}", provider.found.issuer, spec.issuer))
            );
        }
        Ok(provider)
    }

    /// Where to send the browser.
    pub fn authorization(&self, attempt: &Attempt<'_>, redirect_uri: &str) -> Result<Url> {
        let mut url = self.endpoint("authorization endpoint", &self.found.authorization_endpoint)?;
        let mut scopes = vec!["openid", "email", "profile"];
        scopes.extend(self.spec.scopes.iter().map(String::as_str));
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.spec.client_id),
            ("redirect_uri", redirect_uri),
            ("scope", &scopes.join(" ")),
            ("state", attempt.state),
            ("nonce", &attempt.nonce()),
            ("code_challenge", &URL_SAFE_NO_PAD.encode(digest(&SHA256, attempt.verifier().as_bytes()))),
            ("code_challenge_method", "S256"),
        ]);
        Ok(url)
    }

    /// Whom the provider made `code` for.
    pub async fn identify(
        &self,
        attempt: &Attempt<'_>,
        code: &str,
        redirect_uri: &str,
        secret: Option<&str>,
    ) -> Result<Person> {
        let tokens = self.redeem(attempt, code, redirect_uri, secret).await?;
        let keys: KeySet = self.call("keys", &self.found.jwks_uri, None, None).await?;
        let expected = claims::Expected {
            issuer: &self.found.issuer,
            client_id: &self.spec.client_id,
            nonce: &attempt.nonce(),
        };
        let mut claims = claims::verify(&tokens.id_token, &keys, &expected)
            .map_err(|why| Error::Forbidden(format!("the ID token from {} {why}", self.spec.label())))?;
        if let Some(address) =
            self.found.userinfo_endpoint.as_ref().filter(|_| claims.lack_what_is_read(self.spec))
        {
            let bearer = format!("Bearer {}", tokens.access_token);
            let more: Claims = self.call("user info", address, Some(bearer), None).await?;
            if more.sub != claims.sub {
                return Err(self.fault("its user info is about someone else"));
            }
            claims.fill_in(more);
        }
        Ok(claims.into_person(self.spec))
    }

    async fn redeem(
        &self,
        attempt: &Attempt<'_>,
        code: &str,
        redirect_uri: &str,
        secret: Option<&str>,
    ) -> Result<Tokens> {
        let (id, verifier) = (self.spec.client_id.as_str(), attempt.verifier());
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", redirect_uri),
            ("code_verifier", &verifier),
        ];
        let methods = self.found.token_endpoint_auth_methods_supported.as_ref();
        let takes_basic = methods.is_none_or(|all| all.iter().any(|method| method == "client_secret_basic"));
        let basic = secret.filter(|_| takes_basic).map(|secret| {
            let [id, secret] =
                [id, secret].map(|it| form_urlencoded::byte_serialize(it.as_bytes()).collect::<String>());
            format!("Basic {}", STANDARD.encode(format!("{id}:{secret}")))
        });
        if basic.is_none() {
            form.push(("client_id", id));
            form.extend(secret.map(|secret| ("client_secret", secret)));
        }
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        self.call("token endpoint", &self.found.token_endpoint, basic, Some(form)).await
    }

    async fn call<T: DeserializeOwned>(
        &self,
        what: &str,
        address: &str,
        authorization: Option<String>,
        form: Option<String>,
    ) -> Result<T> {
        let mut headers = vec![("accept".to_owned(), "application/json".to_owned())];
        headers.extend(authorization.map(|value| ("authorization".into(), value)));
        headers.extend(
            form.as_ref().map(|_| ("content-type".into(), "application/x-www-form-urlencoded".into())),
        );
        let request = HttpRequest {
            method: if form.is_some() { "POST" } else { "GET" }.into(),
            url: self.endpoint(what, address)?.into(),
            headers,
            body: form,
            timeout: TIMEOUT,
            max_bytes: LARGEST_ANSWER,
            follow_redirects: false,
        };
        let answer = self.client.send(request).await.map_err(|error| self.fault(error))?;
        if answer.status != 200 {
            let said = serde_json::from_str(&answer.body).map(|Refusal { error, error_description }| {
                format!(": {error:.50} {:.200}", error_description.unwrap_or_default())
            });
            let said = said.unwrap_or_default();
            return Err(self.fault(format!("its {what} answered {}{}", answer.status, said.trim_end())));
        }
        serde_json::from_str(&answer.body)
            .map_err(|error| self.fault(format!("its {what} cannot be read: {:.200}", error.to_string())))
    }

    fn endpoint(&self, what: &str, address: &str) -> Result<Url> {
        secure(address).ok_or_else(|| self.fault(format!("its {what} has no https:// address")))
    }

    fn fault(&self, why: impl std::fmt::Display) -> Error {
        Error::Provider(format!("cannot sign in through {}: {why}", self.spec.label()))
    }
}
