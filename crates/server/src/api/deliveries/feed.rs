//! The in-app feed: for an app's server, with a key; and for the app itself, with one person's token.

use axum::{
    extract::State,
    http::{HeaderName, header},
};
use errand_access::Scope;
use errand_deliveries::feed::FeedItem;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    App,
    http::{Access, ApiError, Json, NoContent, Page, Paging, Path, Query, Result, Routes},
};

type Headers = [(HeaderName, &'static str); 1];

/// The token is all that lets a caller in, so a page of any site may bring it.
const ANY_SITE: Headers = [(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")];

pub(super) fn routes(routes: &mut Routes) {
    routes.get(
        "/feeds/{channel}",
        Scope::PeopleRead,
        "List a person's in-app messages, newest first",
        list_feed,
    );
    routes.post_unaudited(
        "/feeds/{channel}/{id}/read",
        Scope::PeopleWrite,
        "Mark an in-app message read",
        mark_read,
    );
}

pub(super) fn signed_routes(routes: &mut Routes) {
    routes.get(
        "/feeds/{channel}",
        Access::Anyone,
        "List one's own in-app messages, newest first",
        list_own_feed,
    );
    let about = "Mark one's own in-app message read";
    routes.post_unaudited("/feeds/{channel}/{id}/read", Access::Anyone, about, mark_own_read);
}

#[derive(Deserialize, JsonSchema)]
struct Reader {
    external_id: String,
}

#[derive(Deserialize, JsonSchema)]
struct Token {
    /// `EXPIRES.SIGNATURE`: Unix seconds, and the hex HMAC-SHA256 of `EXPIRES.EXTERNAL_ID` under the channel's secret.
    token: String,
}

impl Token {
    async fn check(&self, app: &App, channel: &str, reader: &Reader) -> Result<()> {
        if app.engine.post.token_holds(channel, &self.token, &reader.external_id).await? {
            return Ok(());
        }
        Err(ApiError::forbidden(
            "this token has expired, or was not signed for this person with this channel's secret",
        ))
    }
}

async fn list_feed(
    State(app): State<App>,
    Path(channel): Path<String>,
    Query(reader): Query<Reader>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<FeedItem>>> {
    let feed = app.engine.post.feed(&channel, &reader.external_id).await?;
    let items = feed.items(paging.cursor()?, paging.limit()? + 1).await?;
    Ok(Json(paging.page(items, |item| item.place)?))
}

async fn mark_read(
    State(app): State<App>,
    Path((channel, id)): Path<(String, String)>,
    Query(reader): Query<Reader>,
) -> Result<NoContent> {
    app.engine.post.feed(&channel, &reader.external_id).await?.mark_read(&id).await?;
    Ok(NoContent)
}

async fn list_own_feed(
    app: State<App>,
    channel: Path<String>,
    reader: Query<Reader>,
    Query(token): Query<Token>,
    paging: Query<Paging>,
) -> (Headers, Result<Json<Page<FeedItem>>>) {
    let answer = async {
        token.check(&app, &channel.0, &reader.0).await?;
        list_feed(app, channel, reader, paging).await
    };
    (ANY_SITE, answer.await)
}

async fn mark_own_read(
    app: State<App>,
    path: Path<(String, String)>,
    reader: Query<Reader>,
    Query(token): Query<Token>,
) -> (Headers, Result<NoContent>) {
    let answer = async {
        token.check(&app, &path.0.0, &reader.0).await?;
        mark_read(app, path, reader).await
    };
    (ANY_SITE, answer.await)
}
