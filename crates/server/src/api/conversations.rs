//! The Background channel, its conversations, and answering runs that wait.

use std::convert::Infallible;

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use errand_access::{Caller, Scope};
use errand_conversations::{
    ConversationDetail, ConversationFilter, ConversationId, ConversationView, Feed, Origin, Reader, Request,
    Speaker, Started, Subject, TriggerSummary, language,
};
use errand_runs::log::{self, Run, RunId};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::runs::Wait;
use crate::{
    App,
    guard::{Also, Who, require},
    http::{
        Accepted, Access, Idempotency, Json, NoContent, Operation, Output, Page, Paging, Path, Query, Result,
        Routes,
    },
};

/// The answer shows what was said before.
type AlsoReads = Also<{ Scope::RunsRead as u8 }>;

pub(super) fn routes(routes: &mut Routes) {
    use Scope::{RunsRead as Read, RunsStart as Start};
    routes.section("Conversations", "Set an agent to work in the background, follow it, and answer it.");
    routes.post_unaudited("/background/conversations", Start, "Start a conversation", start_conversation);
    routes.get("/conversations", Read, "List conversations, newest first", list_conversations);
    routes.get("/conversations/{id}", Read, "Read a conversation's messages and plans", get_conversation);
    routes.get("/conversations/{id}/events", Read, "Stream a conversation's messages", stream_conversation);
    let about = "Answer a question or follow up; takes runs:read too";
    routes.post_unaudited("/conversations/{id}/messages", Start, about, send_utterance);
    routes.delete(
        "/conversations/{id}",
        Scope::PeopleWrite,
        "Delete a conversation and its runs",
        delete_conversation,
    );
    routes.post(
        "/runs/{id}/respond",
        Start,
        "Answer, approve or reject a waiting run; takes runs:read too",
        respond_to_run,
    );
    routes.post("/runs/{id}/cancel", Start, "Cancel a run's whole plan; takes runs:read too", cancel_run);
    routes.get(
        "/assistant",
        Read,
        "List what waits for the caller, and their latest results",
        get_assistant_feed,
    );
    routes.post_unaudited("/assistant/read", Read, "Mark the caller's results as read", mark_assistant_read);
    routes.get(
        "/triggers",
        Scope::DefinitionsRead,
        "List triggers, with how often they fired",
        list_triggers,
    );
    routes.get("/languages", Access::SignedIn, "List the languages that can be detected", list_languages);
}

fn speaker(caller: &Caller) -> Speaker {
    Speaker {
        name: caller.author().into(),
        scopes: Some(caller.scopes().iter().map(ToString::to_string).collect()),
    }
}

async fn reader(app: &App, caller: &Caller) -> Result<Reader> {
    Ok(Reader { id: caller.id(), email: errand_access::account::me(app.db(), caller).await?.email })
}

#[derive(Serialize, JsonSchema)]
struct BackgroundStarted {
    #[serde(flatten)]
    started: Started,
    conversation: ConversationView,
    /// What signs the requests to `callback_url`. It is always the same for one key.
    #[serde(skip_serializing_if = "Option::is_none")]
    callback_secret: Option<String>,
}

async fn start_conversation(
    State(app): State<App>,
    Who(caller): Who,
    Query(wait): Query<Wait>,
    Idempotency(once): Idempotency,
    Json(request): Json<Request>,
) -> Result<Accepted<BackgroundStarted>> {
    if matches!(request.subject, Some(Subject::Record { .. })) {
        require(&caller, Scope::CatalogsRead)?;
    }
    // A draft can say anything, so trying one is for those who could publish it.
    if request.version.is_some() {
        require(&caller, Scope::DefinitionsWrite)?;
    }
    let (all, wait, once) = (&app.engine.conversations, wait.time()?, once.of(&request)?);
    let callback_secret = match request.callback_url {
        Some(_) => Some(all.callback_secret(&caller.id()).await?),
        None => None,
    };
    let source = if matches!(caller.who(), errand_access::Who::User(_)) { "console" } else { "api" }.into();
    let origin = Origin { source, speaker: speaker(&caller), starter: Some(caller.id()) };
    let started = all.start(&app.worker, request, origin, once).await?;
    app.within(wait, all.settle(&app.worker, started.conversation_id)).await?;
    Ok(Accepted(BackgroundStarted {
        started,
        conversation: all.view(started.conversation_id).await?,
        callback_secret,
    }))
}

async fn list_conversations(
    State(app): State<App>,
    Query(filter): Query<ConversationFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<ConversationView>>> {
    let found = app.engine.conversations.list(filter, paging.cursor()?, paging.limit()? + 1).await?;
    Ok(Json(paging.page(found, |conversation| conversation.id)?))
}

async fn get_conversation(
    State(app): State<App>,
    Path(id): Path<ConversationId>,
    Query(wait): Query<Wait>,
) -> Result<Json<ConversationDetail>> {
    app.within(wait.time()?, app.engine.conversations.settle(&app.worker, id)).await?;
    Ok(Json(app.engine.conversations.detail(id).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Utterance {
    text: String,
}

async fn send_utterance(
    State(app): State<App>,
    Who(caller): Who,
    _: AlsoReads,
    Path(id): Path<ConversationId>,
    Json(Utterance { text }): Json<Utterance>,
) -> Result<Accepted<ConversationView>> {
    app.engine.conversations.say(&app.worker, id, text, &speaker(&caller)).await?;
    Ok(Accepted(app.engine.conversations.view(id).await?))
}

async fn delete_conversation(State(app): State<App>, Path(id): Path<ConversationId>) -> Result<NoContent> {
    app.engine.conversations.delete(id).await?;
    Ok(NoContent)
}

async fn respond_to_run(
    State(app): State<App>,
    Who(caller): Who,
    _: AlsoReads,
    Path(id): Path<RunId>,
    Json(response): Json<errand_runs::Response>,
) -> Result<Json<Run>> {
    app.engine.conversations.respond(&app.worker, id, response, &speaker(&caller)).await?;
    Ok(Json(log::get(app.db(), id).await?))
}

async fn cancel_run(State(app): State<App>, _: AlsoReads, Path(id): Path<RunId>) -> Result<Json<Run>> {
    app.engine.conversations.cancel(&app.worker, id).await?;
    Ok(Json(log::get(app.db(), id).await?))
}

async fn get_assistant_feed(State(app): State<App>, Who(caller): Who) -> Result<Json<Feed>> {
    Ok(Json(app.engine.conversations.feed(&reader(&app, &caller).await?).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AssistantRead {
    /// All of them when absent.
    conversation: Option<ConversationId>,
}

async fn mark_assistant_read(
    State(app): State<App>,
    Who(caller): Who,
    Json(read): Json<AssistantRead>,
) -> Result<NoContent> {
    app.engine.conversations.mark_read(&reader(&app, &caller).await?, read.conversation).await?;
    Ok(NoContent)
}

async fn list_triggers(
    State(app): State<App>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<TriggerSummary>>> {
    Ok(Json(paging.slice(app.engine.conversations.triggers().await?, |trigger| trigger.name.clone())?))
}

async fn list_languages() -> Json<Page<language::Choice>> {
    Json(Page { items: language::choices(), next_cursor: None })
}

struct Messages(Response);

async fn stream_conversation(
    State(app): State<App>,
    Path(id): Path<ConversationId>,
    headers: HeaderMap,
) -> Result<Messages> {
    app.engine.conversations.view(id).await?;
    let seen = headers.get("last-event-id").and_then(|value| value.to_str().ok()?.parse().ok()).unwrap_or(0);
    let closing = app.closing.clone().cancelled_owned();
    // After a fault the stream just stops, and the client comes back with the last id that it saw.
    let batches = stream::unfold((app, Some(seen)), move |(app, seen)| async move {
        let all = &app.engine.conversations;
        let messages = all.news(&app.worker, id, seen?).await.ok()?;
        let mut events = Vec::new();
        for message in &messages {
            events
                .push(Event::default().event("message").id(message.id.to_string()).json_data(message).ok()?);
        }
        if messages.is_empty() {
            events.push(Event::default().event("end").json_data(all.view(id).await.ok()?).ok()?);
        }
        Some((stream::iter(events), (app, messages.last().map(|message| message.id))))
    });
    let events = batches.flatten().map(Ok::<_, Infallible>).take_until(closing);
    Ok(Messages(
        ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response(),
    ))
}

impl IntoResponse for Messages {
    fn into_response(self) -> Response {
        self.0
    }
}

impl Output for Messages {
    fn describe(operation: &mut Operation) {
        let event = json!({
            "type": "object",
            "description": "Each `message` after `Last-Event-ID`, then `end` with the conversation once it has ended.",
            "required": ["event", "data"],
            "properties": {"event": {"enum": ["message", "end"]}, "id": {"type": "string"}, "data": {"type": "string"}},
        });
        operation.answer(StatusCode::OK, Some(("text/event-stream", event)));
    }
}
