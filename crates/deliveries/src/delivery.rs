//! A delivery's states, and how what is heard of it moves it between them.

use std::time::Duration;

use errand_channels::{Setback, SetbackKind};
use errand_people::{Medium, ProfileId};
use errand_store::{Clock, Result};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::message::Terms;

/// The seconds after each try until the next. After the last, it is given up.
const BACKOFF: [i64; 7] = [5, 30, 120, 600, 1800, 7200, 21_600];
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "DeliveryState")]
pub enum State {
    Sending,
    Retrying,
    Sent,
    Delivered,
    Read,
    Skipped,
    Failed,
    Unknown,
    Dismissed,
}

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Sending => "sending",
            Self::Retrying => "retrying",
            Self::Sent => "sent",
            Self::Delivered => "delivered",
            Self::Read => "read",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
            Self::Dismissed => "dismissed",
        }
    }

    /// Whether the channel is known to have taken it.
    pub fn is_sent(self) -> bool {
        matches!(self, Self::Sent | Self::Delivered | Self::Read)
    }

    /// News comes in any order, and only moves a delivery up this scale.
    pub(crate) fn rank(self) -> u8 {
        match self {
            Self::Sending | Self::Retrying | Self::Unknown | Self::Dismissed => 0,
            Self::Sent => 1,
            Self::Skipped | Self::Failed => 2,
            Self::Delivered => 3,
            Self::Read => 4,
        }
    }
}

/// What asked for a message.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    pub journey: String,
    pub step: String,
    pub entry: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Ended {
        state: State,
        reason: Option<String>,
    },
    /// Quiet hours, or a passing fault. Send it again then, with the same key.
    Later {
        until: Timestamp,
    },
}

/// Why a message does not go now.
#[derive(Debug, Clone)]
pub(crate) enum Stop {
    End(State, String),
    Hold(Timestamp),
}

impl Stop {
    pub fn skip(reason: impl Into<String>) -> Self {
        Self::End(State::Skipped, reason.into())
    }
}

/// A delivery's row, without its content.
#[derive(Clone)]
pub(crate) struct Record {
    pub id: String,
    pub profile: ProfileId,
    pub channel: String,
    pub medium: Medium,
    pub is_sandbox: bool,
    pub origin: Origin,
    pub terms: Terms,
    pub state: State,
    pub reason: Option<String>,
    pub address: Option<String>,
    pub attempts: i64,
    pub due: Option<i64>,
    pub counted_at: Option<i64>,
    pub provider_id: Option<String>,
}

impl Record {
    pub fn verdict(&self) -> Verdict {
        match self.due {
            Some(due) => Verdict::Later { until: Clock::timestamp(due) },
            None => Verdict::Ended { state: self.state, reason: self.reason.clone() },
        }
    }

    /// What its events say of it.
    pub fn properties(&self) -> Map<String, Value> {
        let Origin { journey, step, .. } = &self.origin;
        let facts =
            [("delivery", &self.id), ("channel", &self.channel), ("journey", journey), ("step", step)];
        facts.into_iter().map(|(name, value)| (name.into(), value.as_str().into())).collect()
    }

    pub fn end(&mut self, state: State, reason: Option<String>) {
        (self.state, self.reason, self.due) = (state, reason, None);
        if matches!(state, State::Skipped | State::Failed) {
            self.counted_at = None;
        }
    }

    pub fn wait(&mut self, until: i64) {
        (self.state, self.due) = (State::Retrying, Some(until));
    }

    /// Takes in what came of the try `attempt`. Returns whether that was news.
    pub fn hear(
        &mut self,
        attempt: i64,
        news: &Result<State, Setback>,
        deduplicates: bool,
        now: i64,
    ) -> bool {
        let is_latest = attempt == self.attempts;
        match news {
            Ok(state) if state.rank() > self.state.rank() && (is_latest || *state != State::Sent) => {
                self.end(*state, None);
            }
            Ok(_) => return false,
            Err(_) if !is_latest => return false,
            Err(Setback { kind, reason }) => match (kind, self.state) {
                (SetbackKind::CutOff, State::Sending) if deduplicates => {
                    self.back_off(reason, Duration::ZERO, State::Unknown, now)
                }
                (SetbackKind::CutOff, State::Sending) => self.end(State::Unknown, Some(reason.clone())),
                (SetbackKind::Passing, State::Sending) => {
                    self.back_off(reason, Duration::ZERO, State::Failed, now)
                }
                (SetbackKind::Throttled(wait), State::Sending) => {
                    self.back_off(reason, *wait, State::Failed, now)
                }
                (SetbackKind::CutOff, _) => return false,
                (_, State::Sending | State::Sent | State::Unknown | State::Dismissed) => {
                    self.end(State::Failed, Some(reason.clone()))
                }
                _ => return false,
            },
        }
        true
    }

    fn back_off(&mut self, reason: &str, at_least: Duration, at_last: State, now: i64) {
        let Some(seconds) = usize::try_from(self.attempts - 1).ok().and_then(|n| BACKOFF.get(n)) else {
            return self.end(at_last, Some(format!("{reason}; given up after {} tries", self.attempts)));
        };
        self.reason = Some(reason.to_owned());
        self.wait(now + fastrand::i64(seconds * 1000..seconds * 1250).max(pause_millis(at_least)));
    }
}

/// How long a service's request to be left alone is heeded.
pub(crate) fn pause_millis(asked: Duration) -> i64 {
    asked.min(LONGEST_PAUSE).as_millis() as i64
}

/// Reads a plain enum from the word that it is stored as.
pub(crate) fn from_word<T: DeserializeOwned>(word: String) -> Result<T> {
    Ok(serde_json::from_value(word.into())?)
}
