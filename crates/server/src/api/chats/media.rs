//! The files that customers send. Twilio keeps them, and only this server has its token.

use axum::{
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use errand_conversations::ConversationId;
use serde_json::json;

use crate::{
    App,
    http::{Operation, Output, Path, Result},
};

/// None of these can hold a script. Anything else is only ever downloaded.
const SHOWN: [&str; 4] = ["image/jpeg", "image/png", "image/gif", "image/webp"];

pub(super) struct File(String, Vec<u8>);

pub(super) async fn get_chat_media(
    State(app): State<App>,
    Path((id, line, index)): Path<(ConversationId, u32, u8)>,
) -> Result<File> {
    let (content_type, bytes) = app.engine.conversations.chat_media(id, line.into(), index.into()).await?;
    Ok(File(content_type, bytes))
}

impl IntoResponse for File {
    fn into_response(self) -> Response {
        let shown = SHOWN.into_iter().find(|shown| self.0.eq_ignore_ascii_case(shown));
        let (content_type, disposition) =
            shown.map_or(("application/octet-stream", "attachment"), |shown| (shown, "inline"));
        ([(header::CONTENT_TYPE, content_type), (header::CONTENT_DISPOSITION, disposition)], self.1)
            .into_response()
    }
}

impl Output for File {
    fn describe(operation: &mut Operation) {
        operation.answer(StatusCode::OK, Some(("*/*", json!({"type": "string", "format": "binary"}))));
    }
}
