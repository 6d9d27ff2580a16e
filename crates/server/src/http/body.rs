//! Reading a body whole, within limits.

use std::{error::Error, io};

use axum::{
    body::{Body, Bytes},
    http::StatusCode,
};
use futures_util::StreamExt;

use super::{ApiError, Result};

/// Below the parser's own 128, so that what is taken can still be read when it is stored inside something else.
const DEEPEST_JSON: usize = 100;
/// Each takes far more memory than its text.
const MOST_JSON_VALUES: usize = 1_000_000;

/// The error begins with `what`, such as "a webhook".
pub(crate) async fn read(body: Body, largest: usize, what: &str) -> Result<Bytes> {
    let (mut chunks, mut whole) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await.transpose().map_err(cut_short)? {
        if whole.len() + chunk.len() > largest {
            let (size, unit) =
                if largest < 1_000_000 { (largest / 1000, "KB") } else { (largest / 1_000_000, "MB") };
            return Err(too_large(format!("{what} holds at most {size} {unit}")));
        }
        whole.extend_from_slice(&chunk);
    }
    Ok(whole.into())
}

pub(super) fn cut_short(error: axum::Error) -> ApiError {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    if causes
        .any(|cause| cause.downcast_ref().is_some_and(|it: &io::Error| it.kind() == io::ErrorKind::TimedOut))
    {
        return ApiError::new(
            StatusCode::REQUEST_TIMEOUT,
            "the body stalled, or came at less than 1 KB a second",
        );
    }
    ApiError::bad_request("the body did not arrive whole")
}

/// Measures JSON without building it. Whether it is well formed is left to the parser.
pub(crate) fn check_json(text: &[u8]) -> Result<()> {
    let (mut bytes, mut depth, mut values) = (text.iter(), 0_usize, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => {
                while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\') {
                    bytes.next();
                }
            }
            b'[' | b'{' if depth == DEEPEST_JSON => {
                return Err(ApiError::bad_request(format!("JSON nests at most {DEEPEST_JSON} deep")));
            }
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
    }
    if values > MOST_JSON_VALUES {
        return Err(too_large(format!("JSON holds at most {MOST_JSON_VALUES} values")));
    }
    Ok(())
}

fn too_large(message: String) -> ApiError {
    ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, message)
}
