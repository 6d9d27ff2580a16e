//! People and invitations.

use axum::extract::State;
use errand_access::{
    Role,
    Scope::AccessAdmin,
    links::{self, Invitation, Invite, Link},
    users::{self, User},
};
use errand_store::Time;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    App,
    guard::Who,
    http::{Created, Json, NoContent, Page, Paging, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section("People", "Who can sign in. Errand sends no mail: pass each link on yourself.");
    routes.get("/users", AccessAdmin, "List people", list_users);
    routes.put_unaudited("/users/{id}/role", AccessAdmin, "Change a role", change_role);
    routes.post_unaudited("/users/{id}/reset", AccessAdmin, "Make a password reset link", reset_password);
    routes.delete_unaudited("/users/{id}", AccessAdmin, "Remove a person", remove_user);
    routes.get("/invitations", AccessAdmin, "List open invitations", list_invitations);
    routes.post_unaudited("/invitations", AccessAdmin, "Invite a person", invite);
    routes.delete_unaudited("/invitations/{id}", AccessAdmin, "Withdraw an invitation", withdraw_invitation);
}

/// It works once, and cannot be shown again.
#[derive(Serialize, JsonSchema)]
struct OneTimeLink {
    url: String,
    #[schemars(with = "Time")]
    expires_at: Timestamp,
}

fn shown(app: &App, link: Link) -> Created<OneTimeLink> {
    Created(OneTimeLink { url: links::url(&app.url(), &link.token), expires_at: link.expires_at })
}

async fn list_users(State(app): State<App>, Query(paging): Query<Paging>) -> Result<Json<Page<User>>> {
    Ok(Json(paging.slice(users::list(app.db()).await?, |user| user.id)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RoleChange {
    role: Role,
}

async fn change_role(
    State(app): State<App>,
    Who(caller): Who,
    Path(id): Path<i64>,
    Json(change): Json<RoleChange>,
) -> Result<Json<User>> {
    Ok(Json(users::set_role(app.db(), &caller, id, change.role).await?))
}

async fn reset_password(
    State(app): State<App>,
    Who(caller): Who,
    Path(id): Path<i64>,
) -> Result<Created<OneTimeLink>> {
    Ok(shown(&app, links::reset(app.db(), &caller, id).await?))
}

async fn remove_user(State(app): State<App>, Who(caller): Who, Path(id): Path<i64>) -> Result<NoContent> {
    users::remove(app.db(), &caller, id).await?;
    Ok(NoContent)
}

async fn list_invitations(
    State(app): State<App>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Invitation>>> {
    Ok(Json(paging.slice(links::invitations(app.db()).await?, |invitation| invitation.id)?))
}

async fn invite(
    State(app): State<App>,
    Who(caller): Who,
    Json(new): Json<Invite>,
) -> Result<Created<OneTimeLink>> {
    Ok(shown(&app, links::invite(app.db(), &caller, &new).await?))
}

async fn withdraw_invitation(
    State(app): State<App>,
    Who(caller): Who,
    Path(id): Path<i64>,
) -> Result<NoContent> {
    links::withdraw(app.db(), &caller, id).await?;
    Ok(NoContent)
}
