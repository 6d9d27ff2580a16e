//! A person's way in and out, and their own account.

use axum::extract::State;
use errand_access::{
    account::{self, Me, PasswordChange},
    links::{self, Join, Offer},
    sessions::{self, Session, SignIn},
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    App,
    guard::{Browser, Cookies, Who},
    http::{
        Access::{Anyone, SignedIn},
        Json, NoContent, Result, Routes,
    },
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section(
        "Session",
        "How the console signs in. A session is a cookie. To start one, or to change anything with one, also \
         send the header `X-Requested-With: errand`. Programs use an API key instead.",
    );
    routes.get("/session", SignedIn, "Read who is asking, and what they may do", get_session);
    routes.post_unaudited("/session", Anyone, "Sign in", sign_in);
    routes.delete_unaudited("/session", SignedIn, "Sign out", sign_out);
    routes.post_unaudited("/links/inspect", Anyone, "Read what a one-time link is for", inspect_link);
    routes.post_unaudited("/links/use", Anyone, "Use a one-time link, and sign in", use_link);
    routes.put_unaudited("/account/name", SignedIn, "Change your name", change_name);
    routes.put_unaudited("/account/password", SignedIn, "Change your password", change_password);
}

type Entered = Result<(Cookies, Json<Me>)>;

/// The session that the browser had before is of no more use to anyone.
async fn enter(app: &App, browser: &Browser, session: Session) -> Entered {
    leave(app, browser).await?;
    Ok((browser.remember(&session), Json(account::me(app.db(), &session.caller).await?)))
}

pub(super) async fn leave(app: &App, browser: &Browser) -> Result<()> {
    if let Some(token) = &browser.session {
        sessions::sign_out(app.db(), token).await?;
    }
    Ok(())
}

async fn get_session(State(app): State<App>, Who(caller): Who) -> Result<Json<Me>> {
    Ok(Json(account::me(app.db(), &caller).await?))
}

async fn sign_in(State(app): State<App>, browser: Browser, Json(typed): Json<SignIn>) -> Entered {
    let session = sessions::sign_in(app.db(), &typed, browser.address, browser.known_as.as_deref()).await?;
    enter(&app, &browser, session).await
}

async fn sign_out(State(app): State<App>, browser: Browser) -> Result<(Cookies, NoContent)> {
    leave(&app, &browser).await?;
    Ok((browser.forget(), NoContent))
}

/// In the body, since addresses end up in logs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LinkToken {
    /// What follows `#` in the link.
    token: String,
}

async fn inspect_link(
    State(app): State<App>,
    _: Browser,
    Json(link): Json<LinkToken>,
) -> Result<Json<Offer>> {
    Ok(Json(links::inspect(app.db(), &link.token).await?))
}

async fn use_link(State(app): State<App>, browser: Browser, Json(form): Json<Join>) -> Entered {
    enter(&app, &browser, links::join(app.db(), &form).await?).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NameChange {
    name: String,
}

async fn change_name(
    State(app): State<App>,
    Who(caller): Who,
    Json(new): Json<NameChange>,
) -> Result<Json<Me>> {
    Ok(Json(account::rename(app.db(), &caller, &new.name).await?))
}

async fn change_password(
    State(app): State<App>,
    Who(caller): Who,
    browser: Browser,
    Json(change): Json<PasswordChange>,
) -> Entered {
    enter(&app, &browser, account::change_password(app.db(), &caller, &change).await?).await
}
