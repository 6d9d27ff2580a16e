//! How a send can go wrong, in the terms that decide what happens next.

use std::time::Duration;

use crate::{HttpError, HttpRequest, HttpResponse};

const TIMEOUT: Duration = Duration::from_secs(20);
const LONGEST_ANSWER: usize = 1_000_000;
const LONGEST_QUOTE: usize = 300;
/// The seconds before each further try.
const BACKOFF: [i64; 8] = [1, 5, 30, 120, 600, 3600, 4 * 3600, 12 * 3600];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Setback {
    pub kind: SetbackKind,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetbackKind {
    /// It was not taken, and may be later: an outage, or a key that someone has to mend.
    Passing,
    /// It was not taken, and the service wants no messages at all for this long.
    Throttled(Duration),
    /// It may or may not have been taken.
    CutOff,
    /// This message will never be taken.
    Refused,
    /// No message to this address will be.
    BadAddress,
    /// Its owner has told the service to stop.
    OptedOut,
}

impl SetbackKind {
    pub fn because(self, reason: impl Into<String>) -> Setback {
        Setback { kind: self, reason: reason.into() }
    }

    /// For a receiver that drops repeats: how long to wait after so many further `tries`, if there is to be another.
    pub fn backoff_millis(self, tries: usize) -> Option<i64> {
        let usual = *BACKOFF.get(tries)?;
        match self {
            Self::Throttled(asked) => Some(1000 * usual.max(asked.as_secs().min(3600) as i64)),
            Self::Passing | Self::CutOff => Some(1000 * usual),
            _ => None,
        }
    }

    pub(crate) fn throttled(response: &HttpResponse) -> Self {
        Self::Throttled(response.retry_after.unwrap_or(Duration::from_secs(1)))
    }
}

impl From<HttpError> for Setback {
    fn from(error: HttpError) -> Self {
        let kind = match error {
            HttpError::Refused(_) | HttpError::Invalid(_) => SetbackKind::Refused,
            HttpError::Unreachable(_) => SetbackKind::Passing,
            HttpError::Failed(_) => SetbackKind::CutOff,
        };
        kind.because(error.to_string())
    }
}

pub(crate) fn post(url: String, headers: &[(&str, &str)], body: String) -> HttpRequest {
    HttpRequest {
        method: "POST".into(),
        url,
        headers: headers.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
        body: Some(body),
        timeout: TIMEOUT,
        max_bytes: LONGEST_ANSWER,
        follow_redirects: false,
    }
}

/// Such as `Twilio answered 400: what it said`, on one short line.
pub(crate) fn answered(who: &str, status: u16, said: &str) -> String {
    let said: String = said.chars().take(LONGEST_QUOTE).collect();
    match said.split_whitespace().collect::<Vec<_>>().join(" ") {
        said if said.is_empty() => format!("{who} answered {status}"),
        said => format!("{who} answered {status}: {said}"),
    }
}
