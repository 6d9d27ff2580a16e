//! How runs end, and what each ending costs.

use std::fmt;

use errand_model::ModelError;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Declares an enum whose variants have one spelling in JSON, in SQL and on the command line.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        $(#[$meta])*
        pub enum $name { $($(#[$doc])* #[serde(rename = $word)] $variant,)* }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                match word {
                    $($word => Ok(Self::$variant),)*
                    _ => Err(format!("expected one of {}", [$($word),*].join(", "))),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

words! {
    #[schemars(rename = "RunState")]
    State {
        /// Not started, or backing off.
        Queued = "queued",
        Running = "running",
        /// For a person.
        Waiting = "waiting",
        Succeeded = "succeeded",
        Failed = "failed",
        Cancelled = "cancelled",
    }
}

words! {
    /// Why a run failed, or why it waits.
    Reason {
        RateLimited = "rate_limited",
        Timeout = "timeout",
        ProviderAuth = "provider_auth",
        ProviderQuota = "provider_quota",
        ModelUnavailable = "model_unavailable",
        InvalidOutput = "invalid_output",
        /// Its answer broke a guard, even after a repair, or could not be judged.
        Guard = "guard",
        Refused = "refused",
        DailyLimit = "daily_limit",
        Budget = "budget",
        Paused = "paused",
        MissingInput = "missing_input",
        /// No cutting of its values makes the input fit.
        InputTooLarge = "input_too_large",
        /// The instructions could not be rendered with this input.
        TemplateError = "template_error",
        /// The instructions called `abort_message`.
        Aborted = "aborted",
        /// With nobody to ask, it needed something from the user.
        MissingInformation = "missing_information",
        /// With nobody to ask, it needed a supervised tool.
        ApprovalRequired = "approval_required",
        StepLimit = "step_limit",
        /// Nobody answered in 7 days.
        NoActivity = "no_activity",
        /// A tool was cut off, and may or may not have done its work.
        EffectUnknown = "effect_unknown",
        /// Its tools could not be listed, as when an MCP server is down.
        ToolUnavailable = "tool_unavailable",
    }
}

impl State {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running | Self::Waiting)
    }
}

impl Reason {
    pub fn costs_credits(self) -> bool {
        use Reason::*;
        matches!(
            self,
            Timeout
                | InvalidOutput
                | Guard
                | Refused
                | MissingInformation
                | ApprovalRequired
                | StepLimit
                | NoActivity
                | EffectUnknown
        )
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub reason: Reason,
    /// What happened, and which setting changes it.
    pub message: String,
}

impl Failure {
    /// What a run that needed a person had to do without. Its message ends with that, after the first colon.
    pub fn lacking(&self) -> Option<&str> {
        let needed_a_person = matches!(self.reason, Reason::MissingInformation | Reason::ApprovalRequired);
        self.message.split_once(": ").filter(|_| needed_a_person).map(|(_, lacking)| lacking)
    }

    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into() }
    }
}

impl From<&ModelError> for Failure {
    fn from(error: &ModelError) -> Self {
        let reason = match error {
            ModelError::RateLimited { .. } => Reason::RateLimited,
            ModelError::Timeout => Reason::Timeout,
            ModelError::Auth(_) | ModelError::Forbidden(_) => Reason::ProviderAuth,
            ModelError::Quota(_) => Reason::ProviderQuota,
            ModelError::Unavailable(_) | ModelError::CutOff(_) | ModelError::Rejected(_) => {
                Reason::ModelUnavailable
            }
            ModelError::TooLong { .. } => Reason::InputTooLarge,
        };
        Self::new(reason, error.to_string())
    }
}

/// A failure that every run would share until some time. Bulk work waits it out; a run that
/// someone is waiting for fails to its fallback.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Halt {
    #[serde(flatten)]
    pub failure: Failure,
    #[schemars(with = "errand_store::Time")]
    pub until: Timestamp,
}
