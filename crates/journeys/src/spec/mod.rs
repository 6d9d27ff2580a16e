//! A journey as a person types it.

mod check;
mod links;
mod steps;
mod uses;

use errand_filter::Filter;
use errand_store::{Conn, Problem, Reference, Result, Spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    check::MOST_STEPS,
    links::Link,
    steps::{ActionSpec, StepSpec},
};
pub(crate) use self::{links::END, steps::*};
use crate::time::{Length, Schedule};

/// Who enters, and the steps that they go through.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JourneySpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Nobody enters or moves unless it is `live`.
    #[serde(default)]
    pub state: Wanted,
    /// Another id for Braze's trigger routes, which also take the name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_id: Option<String>,
    pub entry: Trigger,
    /// Only people who match can enter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audience: Option<Filter>,
    /// When absent, a person enters once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reentry: Option<Reentry>,
    /// Says that no `reentry` is meant. A schedule that repeats needs one or the other.
    #[serde(default, skip_serializing_if = "is_default")]
    pub once: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub caps: Caps,
    #[serde(default, skip_serializing_if = "is_default")]
    pub exit: Exit,
    /// What counts as success. The first one judges experiments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conversions: Vec<Conversion>,
    /// What publishing this version does with the people who are in the journey.
    #[serde(default, skip_serializing_if = "is_default")]
    pub waiting: Waiting,
    /// Each goes on to the one below, unless it names another or `end`.
    pub steps: Vec<StepSpec>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "JourneyState")]
pub enum Wanted {
    #[default]
    Draft,
    Live,
    Paused,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
#[schemars(rename = "JourneyTrigger")]
pub enum Trigger {
    /// Its properties start the context.
    Event {
        event: String,
        /// It reads the properties as `event.NAME`.
        #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
        filter: Option<Filter>,
    },
    Api {},
    /// On joining it. Those who are in it at the launch do not enter.
    Segment {
        segment: String,
    },
    Schedule(Schedule),
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reentry {
    /// How long after they last entered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Length>,
    /// Whether also while they are still in it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overlap: bool,
}

/// The most entries. Days are the workspace's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "EntryCaps")]
pub struct Caps {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_day: Option<u32>,
}

/// What takes a person out at once.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "JourneyExit")]
pub struct Exit {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<String>,
    #[serde(rename = "if", skip_serializing_if = "Option::is_none")]
    pub filter: Option<Filter>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Conversion {
    pub event: String,
    /// From entering; 7 days when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<Length>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "WaitingRule")]
pub enum Waiting {
    /// They go on in this version.
    #[default]
    Move,
    /// They finish the version that they are on.
    Keep,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Conversion {
    pub(crate) fn window(&self) -> i64 {
        self.within.unwrap_or(Length::days(7)).millis()
    }
}

impl Trigger {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Event { .. } => "event",
            Self::Api {} => "api",
            Self::Segment { .. } => "segment",
            Self::Schedule(_) => "schedule",
        }
    }
}

impl Spec for JourneySpec {
    const KIND: &'static str = "journey";
    const CAN_PAUSE: bool = true;

    fn check(&self, _name: &str) -> Vec<Problem> {
        check::problems(self)
    }

    async fn check_in(&self, conn: &mut Conn, name: &str) -> Result<Vec<Problem>> {
        Ok(check::reentry(self).into_iter().chain(uses::problems(self, conn, name).await?).collect())
    }

    async fn take_effect(&self, tx: &mut Conn, name: &str, now: i64) -> Result<()> {
        crate::publish::take_effect(self, tx, name, now).await
    }

    /// Or everyone would get each message twice.
    fn become_copy(&mut self) {
        (self.state, self.api_id) = (Wanted::Draft, None);
    }

    fn references(&self) -> Vec<Reference> {
        uses::references(self)
    }
}
