//! What staff do in chats, and the approvals that wait for them.

use axum::extract::State;
use errand_access::{Caller, Scope, users};
use errand_conversations::{
    ConversationId, Speaker,
    chat::{Action, Approval, ChatDetail, Colleague, StaffReply, Waiting},
};
use errand_runs::{Response, log::RunId};
use errand_store::Error;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ChatText;
use crate::{
    App,
    guard::{Also, Who},
    http::{Json, NoContent, Page, Paging, Path, Query, Result, Routes},
};

type Id = Path<ConversationId>;
type Detail = Result<Json<ChatDetail>>;
/// The answer is the whole transcript.
type AlsoReads = Also<{ Scope::InboxRead as u8 }>;

pub(super) fn routes(routes: &mut Routes) {
    use Scope::{InboxRead as Read, InboxWrite as Write};
    routes.get("/inbox", Read, "Count what waits for staff, and list who can take it", get_inbox);
    routes.post(
        "/chats/{id}/assign",
        Write,
        "Assign a chat to a colleague, or to nobody; takes inbox:read too",
        assign_chat,
    );
    routes.post(
        "/chats/{id}/take_over",
        Write,
        "Take a chat over, and silence the agent; takes inbox:read too",
        take_over_chat,
    );
    routes.post(
        "/chats/{id}/replies",
        Write,
        "Reply to the customer, taking over; takes inbox:read too",
        reply_in_chat,
    );
    routes.post(
        "/chats/{id}/notes",
        Write,
        "Add a note that only staff see; takes inbox:read too",
        note_in_chat,
    );
    routes.post("/chats/{id}/resolve", Write, "End a chat; takes inbox:read too", resolve_chat);
    routes.post(
        "/chats/{id}/hand_back",
        Write,
        "Give a chat back to the agent; takes inbox:read too",
        hand_back_chat,
    );
    routes.get("/approvals", Read, "List the calls that wait for approval, oldest first", list_approvals);
    routes.post("/approvals/{run}", Write, "Approve or reject a call", decide_approval);
}

async fn staff(app: &App) -> Result<Vec<Colleague>> {
    let colleague = |user: users::User| Colleague {
        id: errand_access::Who::User(user.id).to_string(),
        name: if user.name.trim().is_empty() { user.email } else { user.name },
    };
    Ok(users::inbox_staff(app.db()).await?.into_iter().map(colleague).collect())
}

async fn act(app: &App, caller: &Caller, id: ConversationId, action: Action) -> Detail {
    let known = staff(app).await?.into_iter().find(|colleague| colleague.id == caller.id());
    let by = known.unwrap_or_else(|| Colleague { id: caller.id(), name: caller.author().into() });
    app.engine.conversations.act(&app.worker, id, &by, action).await?;
    Ok(Json(app.engine.conversations.chat(id).await?))
}

#[derive(Serialize, JsonSchema)]
struct InboxSummary {
    #[serde(flatten)]
    waiting: Waiting,
    /// The caller's id, as an assignee has it.
    me: String,
    staff: Vec<Colleague>,
}

async fn get_inbox(State(app): State<App>, Who(caller): Who) -> Result<Json<InboxSummary>> {
    let (me, staff) = (caller.id(), staff(&app).await?);
    Ok(Json(InboxSummary { waiting: app.engine.conversations.waiting(&me).await?, me, staff }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ChatAssignment {
    /// An id from the inbox's `staff`.
    to: Option<String>,
}

async fn assign_chat(
    State(app): State<App>,
    Who(caller): Who,
    _: AlsoReads,
    Path(id): Id,
    Json(ChatAssignment { to }): Json<ChatAssignment>,
) -> Detail {
    let staff = staff(&app).await?;
    let find = |to: String| {
        let found = staff.into_iter().find(|colleague| colleague.id == to);
        found.ok_or_else(|| Error::Invalid(format!("to: nobody who works the inbox has the id {to:?}")))
    };
    act(&app, &caller, id, Action::Assign(to.map(find).transpose()?)).await
}

async fn take_over_chat(State(app): State<App>, Who(caller): Who, _: AlsoReads, Path(id): Id) -> Detail {
    act(&app, &caller, id, Action::TakeOver).await
}

async fn reply_in_chat(
    State(app): State<App>,
    Who(caller): Who,
    _: AlsoReads,
    Path(id): Id,
    Json(reply): Json<StaffReply>,
) -> Detail {
    act(&app, &caller, id, Action::Reply(reply)).await
}

async fn note_in_chat(
    State(app): State<App>,
    Who(caller): Who,
    _: AlsoReads,
    Path(id): Id,
    Json(note): Json<ChatText>,
) -> Detail {
    act(&app, &caller, id, Action::Note(note.text)).await
}

async fn resolve_chat(State(app): State<App>, Who(caller): Who, _: AlsoReads, Path(id): Id) -> Detail {
    act(&app, &caller, id, Action::Resolve).await
}

async fn hand_back_chat(State(app): State<App>, Who(caller): Who, _: AlsoReads, Path(id): Id) -> Detail {
    act(&app, &caller, id, Action::HandBack).await
}

async fn list_approvals(
    State(app): State<App>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Approval>>> {
    let found = app.engine.conversations.approvals(paging.cursor()?, paging.limit()? + 1).await?;
    Ok(Json(paging.page(found, |approval| approval.run)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ApprovalDecision {
    approve: bool,
    /// The reason. The agent is told it.
    text: Option<String>,
    /// The id of the question that was seen.
    question: Option<String>,
}

async fn decide_approval(
    State(app): State<App>,
    Who(caller): Who,
    Path(run): Path<RunId>,
    Json(ApprovalDecision { approve, text, question }): Json<ApprovalDecision>,
) -> Result<NoContent> {
    let (response, speaker) = (
        Response { approve: Some(approve), text, question },
        Speaker { name: caller.author().into(), scopes: None },
    );
    app.engine.conversations.respond(&app.worker, run, response, &speaker).await?;
    Ok(NoContent)
}
