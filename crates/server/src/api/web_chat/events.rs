//! A visitor's chat as it happens. The stream ends when their session does, and the client asks again to learn why.

use std::time::Duration;

use axum::{
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response, Sse, sse::Event},
};
use errand_conversations::chat::{Cursor, PublicLine, Status, Update};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::frame::Chatter;
use crate::{
    App,
    guard::Seat,
    http::{ApiError, Operation, Output, Query, Result},
};

/// How often a quiet stream shows that it is alive, and checks its session.
const BEAT: Duration = Duration::from_secs(15);

#[derive(Deserialize, JsonSchema)]
pub(super) struct Resume {
    /// The id of the last line that the client has. Without it, the history comes first.
    after: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct WebChatDraft {
    /// The whole reply so far. Empty, it withdraws what was shown.
    text: String,
}

pub(super) struct ChatEvents(Response);

/// One open stream.
struct Listening {
    app: App,
    chatter: Chatter,
    _seat: Seat,
}

impl Listening {
    /// The events for some updates, or for a beat, which has none. A draft only ever follows a line.
    async fn tell(&self, updates: Vec<Update>) -> Result<Vec<Result<Event, axum::Error>>> {
        if updates.is_empty() || updates.iter().any(|update| matches!(update, Update::Line(_))) {
            let visitors = &self.app.engine.visitors;
            let channel = visitors.channel(&self.chatter.site.channel.name).await?;
            visitors.session(&channel, &self.chatter.secret).await?;
        }
        if updates.is_empty() {
            return Ok(vec![Ok(Event::default().comment(""))]);
        }
        let event = |update| match update {
            Update::Line(line) => Event::default().event("line").json_data(line),
            Update::Draft(text) => Event::default().event("draft").json_data(WebChatDraft { text }),
            Update::Status(status) => Event::default().event("status").json_data(status),
        };
        Ok(updates.into_iter().map(event).collect())
    }
}

pub(super) async fn follow_web_chat(
    State(app): State<App>,
    chatter: Chatter,
    Query(Resume { after }): Query<Resume>,
) -> Result<ChatEvents> {
    let after = after.map(|id| id.parse::<Cursor>()).transpose();
    let after = after.map_err(|_| ApiError::bad_request("after: expected a line's id"))?;
    let seat = app.guard.visitors.seat(chatter.site.client)?;
    let follower = app.engine.conversations.follow(chatter.customer(), after);
    let closing = app.closing.clone().cancelled_owned();

    let listening = Listening { app, chatter, _seat: seat };
    let told = stream::unfold((follower, listening), async |(mut follower, listening)| {
        // A beat drops the wait for news. Left pending, that could hold the connection that the beat needs.
        let news = tokio::time::timeout(BEAT, follower.next(&listening.app.worker)).await;
        let updates = news.unwrap_or(Ok(Vec::new())).map_err(ApiError::from).ok()?;
        Some((stream::iter(listening.tell(updates).await.ok()?), (follower, listening)))
    });
    Ok(ChatEvents(
        ([("x-accel-buffering", "no")], Sse::new(told.flatten().take_until(closing))).into_response(),
    ))
}

impl IntoResponse for ChatEvents {
    fn into_response(self) -> Response {
        self.0
    }
}

impl Output for ChatEvents {
    fn describe(operation: &mut Operation) {
        let data = [
            operation.output_schema::<PublicLine>(),
            operation.output_schema::<WebChatDraft>(),
            operation.output_schema::<Status>(),
        ];
        let event = json!({
            "type": "object",
            "description": "Each `line` so far and a `status`, at once; and then whatever changes.",
            "required": ["event", "data"],
            "properties": {
                "event": {"enum": ["line", "draft", "status"]},
                "data": {"type": "string", "contentMediaType": "application/json", "contentSchema": {"anyOf": data}},
            },
        });
        operation.answer(StatusCode::OK, Some(("text/event-stream", event)));
    }
}
