//! Chats with customers: reading them, what staff do in them, and previews.

mod inbox;
mod media;

use axum::extract::State;
use errand_access::Scope;
use errand_conversations::{
    ConversationId,
    chat::{ChatDetail, ChatFilter, ChatView, Figures, Preview, UnsavedWorkflow},
};
use errand_people::ProfileId;
use schemars::JsonSchema;
use serde::Deserialize;

use super::runs::Wait;
use crate::{
    App,
    guard::{Also, Who, mandate, require},
    http::{Created, Json, NoContent, Page, Paging, Path, Query, Result, Routes},
};

/// A preview can be anyone's, and shows their profile.
type AlsoPeople = Also<{ Scope::PeopleRead as u8 }>;

pub(super) fn routes(routes: &mut Routes) {
    use Scope::{InboxRead as Read, RunsStart as Start};
    routes.section(
        "Chats",
        "Conversations with customers, the inbox in which staff take them over, and previews.",
    );
    routes.get("/chats", Read, "List chats", list_chats);
    routes.get("/chats/{id}", Read, "Read a chat's transcript, and who it is with", get_chat);
    routes.delete("/chats/{id}", Scope::PeopleWrite, "Delete a chat and its runs", delete_chat);
    routes.get(
        "/chats/{id}/lines/{line}/media/{index}",
        Read,
        "Fetch a file that a customer sent",
        media::get_chat_media,
    );
    inbox::routes(routes);
    let about = "Start a chat that changes and sends nothing; takes people:read too";
    routes.post_unaudited("/chat_previews", Start, about, start_chat_preview);
    let about = "Write as a preview's customer; takes people:read too";
    routes.post_unaudited("/chat_previews/{id}/messages", Start, about, say_in_chat_preview);
    routes.get("/chat_figures", Scope::RunsRead, "Add up what each workflow has come to", get_chat_figures);
}

async fn list_chats(
    State(app): State<App>,
    Who(caller): Who,
    Query(filter): Query<ChatFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<ChatView>>> {
    let found =
        app.engine.conversations.chats(filter, &caller.id(), paging.cursor()?, paging.limit()? + 1).await?;
    Ok(Json(paging.page(found, |chat| chat.id)?))
}

async fn get_chat(State(app): State<App>, Path(id): Path<ConversationId>) -> Result<Json<ChatDetail>> {
    Ok(Json(app.engine.conversations.chat(id).await?))
}

async fn delete_chat(State(app): State<App>, Path(id): Path<ConversationId>) -> Result<NoContent> {
    app.engine.trials.forget(id.subject()).await?;
    app.engine.conversations.delete_chat(id).await?;
    Ok(NoContent)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewChatPreview {
    /// One that has an agent.
    channel: String,
    /// An anonymous visitor when absent.
    profile: Option<ProfileId>,
    /// Whether workflows in the state `draft` are open too.
    #[serde(default)]
    drafts: bool,
    /// In place of any of its name. It takes definitions:write.
    workflow: Option<UnsavedWorkflow>,
}

async fn start_chat_preview(
    State(app): State<App>,
    Who(caller): Who,
    _: AlsoPeople,
    Json(NewChatPreview { channel, profile, drafts, workflow }): Json<NewChatPreview>,
) -> Result<Created<ChatDetail>> {
    // What is unsaved can say anything, so trying it is for those who could publish it.
    if workflow.is_some() {
        require(&caller, Scope::DefinitionsWrite)?;
    }
    let (all, preview) = (
        &app.engine.conversations,
        Preview { drafts, workflow, mandate: mandate(&caller), ..Preview::default() },
    );
    let id = all.open_preview(&channel, profile, preview).await?;
    Ok(Created(all.chat(id).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ChatText {
    /// At most 4,000 characters.
    text: String,
}

async fn say_in_chat_preview(
    State(app): State<App>,
    _: AlsoPeople,
    Path(id): Path<ConversationId>,
    Query(wait): Query<Wait>,
    Json(ChatText { text }): Json<ChatText>,
) -> Result<Json<ChatDetail>> {
    let (all, wait) = (&app.engine.conversations, wait.time()?);
    all.say_in_preview(id, &text).await?;
    app.worker.wake();
    app.within(wait, all.settle_chat(&app.worker, id)).await?;
    Ok(Json(all.chat(id).await?))
}

#[derive(Deserialize, JsonSchema)]
struct Days {
    /// UTC days, today included; 30 when absent.
    days: Option<u16>,
}

async fn get_chat_figures(
    State(app): State<App>,
    Query(Days { days }): Query<Days>,
) -> Result<Json<Page<Figures>>> {
    Ok(Json(Page {
        items: app.engine.conversations.chat_figures(days.unwrap_or(30)).await?,
        next_cursor: None,
    }))
}
