//! What the web chat widget calls, from the pages of other sites. No key or cookie counts here.

mod events;
mod frame;
mod sessions;

use axum::extract::State;
use errand_conversations::chat::Said;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::frame::frame;
use self::frame::{Chatter, Site};
use crate::{
    App,
    http::{Access::Anyone, Frame, Json, NoContent, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section("Web chat", "What the widget calls. A browser may do so only from the channel's origins.");
    routes.framed(Frame::WebChat, |routes| {
        routes.get("/web_chat/{channel}", Anyone, "Get how a web chat looks", get_web_chat);
        sessions::routes(routes);
        routes.post_unaudited("/web_chat/{channel}/messages", Anyone, "Write in the chat", send_web_message);
        routes.post_unaudited("/web_chat/{channel}/handoff", Anyone, "Ask for a person", call_for_person);
        routes.get("/web_chat/{channel}/events", Anyone, "Follow one's own chat", events::follow_web_chat);
    });
}

#[derive(Serialize, JsonSchema)]
struct WebChatLook {
    title: Option<String>,
    /// `#rrggbb`.
    color: Option<String>,
    opening: Option<String>,
    suggestions: Vec<String>,
    /// Whether a visitor may write without signing in.
    anonymous: bool,
    /// Where one-time codes go, if the channel sends any.
    codes_to: Option<CodesTo>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum CodesTo {
    Email,
    Phone,
}

async fn get_web_chat(State(app): State<App>, Site { channel, .. }: Site) -> Result<Json<WebChatLook>> {
    let route = app.engine.visitors.code_route(&channel).await?;
    let (anonymous, spec) = (channel.takes_strangers(), channel.spec);
    Ok(Json(WebChatLook {
        title: spec.title,
        color: spec.color,
        opening: spec.opening,
        suggestions: spec.suggestions,
        anonymous,
        codes_to: route.map(|route| if route.is_email { CodesTo::Email } else { CodesTo::Phone }),
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WebChatMessage {
    /// At most 4,000 characters.
    text: String,
    /// The sender's own id for it. A repeat is dropped.
    key: Option<String>,
    /// The browser's, such as `de-AT`.
    language: Option<String>,
}

async fn send_web_message(
    State(app): State<App>,
    chatter: Chatter,
    Json(WebChatMessage { text, key, language }): Json<WebChatMessage>,
) -> Result<NoContent> {
    chatter.count_message(&app)?;
    app.engine.visitors.prolong(&chatter.session).await?;
    app.engine.conversations.hear_web(&app.worker, &chatter.customer(), Said { text, key, language }).await?;
    Ok(NoContent)
}

async fn call_for_person(State(app): State<App>, chatter: Chatter) -> Result<NoContent> {
    chatter.count_message(&app)?;
    app.engine.visitors.prolong(&chatter.session).await?;
    app.engine.conversations.call_person(&app.worker, &chatter.customer()).await?;
    Ok(NoContent)
}
