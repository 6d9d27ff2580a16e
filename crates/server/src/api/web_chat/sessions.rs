//! Starting and ending a visitor's session.

use axum::extract::State;
use errand_visitors::{Error, Session};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::frame::{Presented, Site};
use crate::{
    App,
    http::{Accepted, Access::Anyone, ApiError, Created, Json, NoContent, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.post_unaudited("/web_chat/{channel}/codes", Anyone, "Ask for a one-time code", ask_for_code);
    routes.post_unaudited("/web_chat/{channel}/sessions", Anyone, "Start a session", start_web_session);
    routes.delete_unaudited("/web_chat/{channel}/session", Anyone, "End one's session", end_web_session);
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WebChatAddress {
    /// An email address, or a phone number with its country code.
    address: String,
}

/// The same whether or not anyone has the address.
#[derive(Serialize, JsonSchema)]
struct WebChatChallenge {
    challenge: String,
}

async fn ask_for_code(
    State(app): State<App>,
    Site { channel, client }: Site,
    Json(WebChatAddress { address }): Json<WebChatAddress>,
) -> Result<Accepted<WebChatChallenge>> {
    app.guard.visitors.code(client)?;
    Ok(Accepted(WebChatChallenge { challenge: app.engine.visitors.ask_for_code(&channel, &address).await? }))
}

/// Nothing, for an anonymous visitor; `external_id` and `token`; or `challenge` and `code`. If a customer also sends
/// an anonymous session, its open chat becomes theirs, and it ends.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WebChatProof {
    external_id: Option<String>,
    /// `EXPIRES.SIGNATURE`: Unix seconds, and the hex HMAC-SHA256 of `EXPIRES.EXTERNAL_ID` under the channel's secret.
    token: Option<String>,
    challenge: Option<String>,
    code: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct WebChatSession {
    /// For the header `X-Errand-Session`.
    session: String,
    /// What to call a known customer.
    name: Option<String>,
}

async fn start_web_session(
    State(app): State<App>,
    Site { channel, client }: Site,
    Presented(earlier): Presented,
    Json(WebChatProof { external_id, token, challenge, code }): Json<WebChatProof>,
) -> Result<Created<WebChatSession>> {
    app.guard.visitors.session(client)?;
    let visitors = &app.engine.visitors;
    let admission = match (external_id, token, challenge, code) {
        (None, None, None, None) => visitors.admit_stranger(&channel).await?,
        (Some(id), Some(token), None, None) => visitors.admit_by_token(&channel, &id, &token).await?,
        (None, None, Some(challenge), Some(code)) => {
            visitors.admit_by_code(&channel, &challenge, &code).await?
        }
        _ => return Err(ApiError::invalid("give external_id and token, or challenge and code, or nothing")),
    };
    if let (Some(person), Some(earlier)) = (&admission.profile, earlier) {
        match visitors.session(&channel, &earlier).await {
            Ok(Session { id, profile: None, .. }) => {
                app.engine.conversations.adopt(&app.worker, &channel.name, &id, person.id).await?;
                visitors.end(&earlier).await?;
            }
            // One customer's chat never passes to another.
            Ok(_) | Err(Error::Denied(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    let name = admission.profile.and_then(|it| it.text("first_name").or(it.text("email")).map(Into::into));
    Ok(Created(WebChatSession { session: admission.secret, name }))
}

async fn end_web_session(
    State(app): State<App>,
    site: Site,
    Presented(secret): Presented,
) -> Result<NoContent> {
    app.guard.visitors.request(site.client)?;
    if let Some(secret) = secret {
        app.engine.visitors.end(&secret).await?;
    }
    Ok(NoContent)
}
