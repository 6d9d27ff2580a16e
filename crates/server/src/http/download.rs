//! A table that is sent as it is written, so that its size takes no memory.

use std::io::{self, Write};

use axum::{
    body::{Body, Bytes},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use errand_tabular::Format;
use futures_util::{StreamExt, stream};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use tokio::sync::mpsc;

use super::{ApiError, Operation, Output, Result};

const FORMATS: [(Format, &str, &str); 4] = [
    (Format::Csv, "csv", "text/csv"),
    (Format::Tsv, "tsv", "text/tab-separated-values"),
    (Format::Jsonl, "jsonl", "application/jsonl"),
    (Format::Xlsx, "xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
];

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub(crate) struct ExportFormat {
    #[serde(default)]
    pub format: Format,
}

pub(crate) struct Download(Response);

impl Download {
    /// `write` runs beside the response. Its error is the answer if it comes before any bytes; later, it
    /// breaks the connection, so that no client takes a part for the whole.
    pub async fn start<F>(
        stem: &str,
        format: Format,
        write: impl FnOnce(Box<dyn Write + Send>) -> F,
    ) -> Result<Self>
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let (sender, mut chunks) = mpsc::channel(4);
        let writing = tokio::spawn(write(Box::new(Pipe(sender))));
        let ended = async { writing.await.map_err(ApiError::internal)? };
        let body = match chunks.recv().await {
            None => ended.await.map(|()| Body::empty())?,
            Some(first) => {
                let bytes = stream::iter([first]).chain(stream::poll_fn(move |task| chunks.poll_recv(task)));
                let end = async { ended.await.map(|()| Bytes::new()).map_err(|fault| format!("{fault:?}")) };
                Body::from_stream(bytes.map(Ok).chain(stream::once(end)))
            }
        };
        let (_, ending, media_type) =
            FORMATS.into_iter().find(|known| known.0 == format).unwrap_or(FORMATS[0]);
        let name =
            format!("attachment; filename*=UTF-8''{}.{ending}", utf8_percent_encode(stem, NON_ALPHANUMERIC));
        Ok(Self(
            ([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &name)], body)
                .into_response(),
        ))
    }
}

struct Pipe(mpsc::Sender<Bytes>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = tokio::task::block_in_place(|| self.0.blocking_send(Bytes::copy_from_slice(bytes)));
        sent.map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl IntoResponse for Download {
    fn into_response(self) -> Response {
        self.0
    }
}

impl Output for Download {
    fn describe(operation: &mut Operation) {
        for (.., media_type) in FORMATS {
            operation.answer(StatusCode::OK, Some((media_type, json!({}))));
        }
    }
}
