//! The links in a message. People follow them, so they answer with pages.

use axum::{
    extract::State,
    http::{Method, StatusCode, header},
    response::{Html, IntoResponse, Response},
};
use errand_deliveries::Subscription;
use errand_people::Medium;
use html_escape::encode_text;
use serde_json::json;
use url::Url;

use crate::{
    App,
    http::{Access::Anyone, Input, Operation, Output, Path, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.get("/unsubscribe/{token}", Anyone, "Show the page that offers to unsubscribe", offer_unsubscribe);
    routes.post_unaudited("/unsubscribe/{token}", Anyone, "Unsubscribe, in one click", unsubscribe);
    routes.get("/click/{token}/{link}", Anyone, "Follow a link in an email", follow_link);
}

/// Mail filters open every link, so this changes nothing.
async fn offer_unsubscribe(State(app): State<App>, Path(token): Path<String>) -> Result<Landing<Notice>> {
    Ok(Landing(app.engine.post.subscription(&token).await?.map(Notice)))
}

async fn unsubscribe(State(app): State<App>, Path(token): Path<String>) -> Result<Landing<Notice>> {
    let subscription = app.engine.post.unsubscribe(&token).await?;
    app.worker.wake();
    Ok(Landing(subscription.map(Notice)))
}

impl Input for Method {}

async fn follow_link(
    State(app): State<App>,
    method: Method,
    Path((token, link)): Path<(String, usize)>,
) -> Result<Landing<Onward>> {
    let target = app.engine.post.click(&token, link, method == Method::GET).await?;
    app.worker.wake();
    Ok(Landing(target.and_then(|url| url.parse().ok()).map(Onward)))
}

/// `None` for a link that leads nowhere.
struct Landing<T>(Option<T>);

struct Notice(Subscription);

struct Onward(Url);

fn page(title: &str, body: &str) -> Html<String> {
    Html(format!(include_str!("page.html"), title = title, body = body))
}

impl<T: IntoResponse> IntoResponse for Landing<T> {
    fn into_response(self) -> Response {
        let why =
            "<p>It is incomplete, or comes from a test message, or its message has since been deleted.</p>";
        self.0.ok_or_else(|| (StatusCode::NOT_FOUND, page("This link does not work", why))).into_response()
    }
}

impl<T: Output> Output for Landing<T> {
    fn describe(operation: &mut Operation) {
        T::describe(operation);
        let error = json!({"$ref": "#/components/schemas/ErrorBody"});
        operation.answer(StatusCode::NOT_FOUND, Some(("text/html", json!({"type": "string"}))));
        operation.answer(StatusCode::NOT_FOUND, Some(("application/json", error)));
    }
}

impl IntoResponse for Notice {
    fn into_response(self) -> Response {
        let Subscription { medium, group, is_subscribed } = self.0;
        let messages = match medium {
            Medium::Email => "emails",
            Medium::Sms => "text messages",
            Medium::Whatsapp => "WhatsApp messages",
            Medium::Push => "notifications",
            Medium::Webhook | Medium::InApp => "messages",
        };
        let what = match group {
            Some(group) => format!("our <b>{}</b> {messages}", encode_text(&group.replace(['-', '_'], " "))),
            None => format!("{messages} from us"),
        };
        let button = "<form method=\"post\"><button>Unsubscribe</button></form>";
        if is_subscribed {
            page("Unsubscribe?", &format!("<p>You will no longer get {what}.</p>{button}")).into_response()
        } else {
            page("You are unsubscribed", &format!("<p>You will no longer get {what}.</p>")).into_response()
        }
    }
}

impl Output for Notice {
    fn describe(operation: &mut Operation) {
        operation.answer(StatusCode::OK, Some(("text/html", json!({"type": "string"}))));
    }
}

impl IntoResponse for Onward {
    fn into_response(self) -> Response {
        (StatusCode::FOUND, [(header::LOCATION, String::from(self.0))]).into_response()
    }
}

impl Output for Onward {
    fn describe(operation: &mut Operation) {
        operation.answer(StatusCode::FOUND, None);
    }
}
