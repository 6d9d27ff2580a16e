//! The condition language of segments, branches, triggers and `--where`.
//!
//! A [`Filter`] has a text form, for people to type, and a document form, for definitions and forms.
//!
//! ```
//! use errand_filter::{Filter, Now};
//! use serde_json::json;
//!
//! let filter: Filter = "Status = Active and Variant Price > 10".parse()?;
//! let row = json!({"Status": "active", "Variant Price": 12.5});
//! assert!(filter.matches(&|field| row.get(field).cloned(), &Now::utc(jiff::Timestamp::now())));
//! # Ok::<(), errand_filter::Error>(())
//! ```

mod condition;
mod display;
mod document;
mod moment;
mod op;
mod operand;
mod parse;
mod pattern;

use std::collections::HashSet;

pub use condition::Condition;
pub use moment::Now;
pub use op::Op;
use serde::Serialize;
use serde_json::Value;

/// The deepest that groups and negations may nest.
pub const MAX_DEPTH: usize = 16;
/// The most conditions in one filter.
pub const MAX_CONDITIONS: usize = 256;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    #[serde(untagged)]
    Condition(Condition),
}

/// Why something is not a filter.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}{}", .position.map(|position| format!(" (at character {position})")).unwrap_or_default())]
pub struct Error {
    pub message: String,
    /// The place in the text form, in characters from 1.
    pub position: Option<usize>,
}

impl Error {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), position: None }
    }
}

impl Filter {
    /// Whether the record whose fields `get` looks up passes. Relative times count from `now`.
    pub fn matches(&self, get: &dyn Fn(&str) -> Option<Value>, now: &Now) -> bool {
        match self {
            Self::All(filters) => filters.iter().all(|filter| filter.matches(get, now)),
            Self::Any(filters) => filters.iter().any(|filter| filter.matches(get, now)),
            Self::Not(filter) => !filter.matches(get, now),
            Self::Condition(condition) => condition.matches(&get(condition.field()).unwrap_or_default(), now),
        }
    }

    /// The fields that the filter reads, each once, in the order written.
    pub fn fields(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        self.conditions().into_iter().map(Condition::field).filter(|field| seen.insert(*field)).collect()
    }

    /// Whether a record may pass or fail it just because time goes by.
    pub fn follows_clock(&self) -> bool {
        self.conditions().into_iter().any(Condition::follows_clock)
    }

    /// Whether the time zone can decide it.
    pub fn reads_days(&self) -> bool {
        match self {
            Self::Condition(condition) => condition.reads_days(),
            group => group.parts().iter().any(Self::reads_days),
        }
    }

    /// Every condition, in the order written.
    pub fn conditions(&self) -> Vec<&Condition> {
        match self {
            Self::Condition(condition) => vec![condition],
            group => group.parts().iter().flat_map(Self::conditions).collect(),
        }
    }

    fn parts(&self) -> &[Self] {
        match self {
            Self::All(filters) | Self::Any(filters) => filters,
            Self::Not(filter) => std::slice::from_ref(filter),
            Self::Condition(_) => &[],
        }
    }

    fn depth(&self) -> usize {
        self.parts().iter().map(|part| part.depth() + 1).max().unwrap_or(0)
    }

    fn within_limits(self) -> Result<Self, Error> {
        if self.depth() > MAX_DEPTH {
            return Err(too_deep());
        }
        if self.conditions().len() > MAX_CONDITIONS {
            return Err(too_many());
        }
        Ok(self)
    }
}

fn too_deep() -> Error {
    Error::new(format!("the filter is nested more than {MAX_DEPTH} deep, the limit"))
}

fn too_many() -> Error {
    Error::new(format!(
        "the filter has more than {MAX_CONDITIONS} conditions, the limit; for many values use a list, as in \
         sku in (A1, B2)"
    ))
}
