//! Signing in through an OpenID Connect provider.

use axum::extract::State;
use errand_access::{
    sso::{self, Return, SignOnSpec, Visit},
    token,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::session::leave;
use crate::{
    App,
    guard::{Browser, Cookies},
    http::{Access::Anyone, Json, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.get("/sign-on", Anyone, "Read the ways to sign in", get_sign_on);
    routes.post_unaudited("/sign-on/start", Anyone, "Start signing in at the provider", start_sign_on);
    routes.post_unaudited("/sign-on/finish", Anyone, "Sign in with the provider's answer", finish_sign_on);
}

#[derive(Serialize, JsonSchema)]
struct WaysToSignIn {
    /// The name of the OpenID Connect provider, if there is one.
    provider: Option<String>,
    passwords: bool,
    /// What to register at a provider.
    redirect_uri: String,
}

async fn get_sign_on(State(app): State<App>) -> Result<Json<WaysToSignIn>> {
    let mut conn = app.db().reader().acquire().await.map_err(errand_store::Error::from)?;
    let spec = SignOnSpec::current(&mut conn).await?;
    Ok(Json(WaysToSignIn {
        provider: spec.as_ref().map(SignOnSpec::label),
        passwords: spec.is_none_or(|spec| spec.has_passwords()),
        redirect_uri: sso::redirect_uri(&app.url()),
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SignOnStart {
    /// The console's page to come back to, such as `/agents`. Anything else counts as `/`.
    #[serde(default)]
    next: String,
}

/// Where the browser goes now.
#[derive(Serialize, JsonSchema)]
struct Onward {
    url: String,
}

fn visit<'a>(site: &'a str, browser: &'a Browser, secret: &'a str) -> Visit<'a> {
    Visit { site, address: browser.address, secret, known_as: browser.known_as.as_deref() }
}

async fn start_sign_on(
    State(app): State<App>,
    browser: Browser,
    Json(start): Json<SignOnStart>,
) -> Result<(Cookies, Json<Onward>)> {
    // Tabs that sign in side by side share one.
    let secret = browser.sign_on.clone().map_or_else(token::new, Ok)?;
    let url = app.engine.sign_on.start(&visit(&app.url(), &browser, &secret), &start.next).await?;
    Ok((browser.await_sign_on(&secret), Json(Onward { url })))
}

async fn finish_sign_on(
    State(app): State<App>,
    browser: Browser,
    Json(back): Json<Return>,
) -> Result<(Cookies, Json<Onward>)> {
    let secret = browser.sign_on.as_deref().unwrap_or_default();
    let (session, url) = app.engine.sign_on.finish(&visit(&app.url(), &browser, secret), &back).await?;
    leave(&app, &browser).await?;
    Ok((browser.remember(&session), Json(Onward { url })))
}
