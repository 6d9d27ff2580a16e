//! A segment: a named filter over people, always worked out afresh.

use errand_filter::Filter;
use errand_store::{Conn, Error, Problem, Reference, Result, Spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Audience;

/// The people who pass a filter.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SegmentSpec {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(rename = "where")]
    pub filter: Filter,
}

impl Spec for SegmentSpec {
    const KIND: &'static str = "segment";

    async fn check_in(&self, conn: &mut Conn, name: &str) -> Result<Vec<Problem>> {
        let fault = match Audience::compile_within(conn, &self.filter, Some(name)).await {
            Ok(audience) => {
                audience.extra_fields().next().map(|field| format!("{field} exists only in a journey"))
            }
            Err(Error::Invalid(fault)) => Some(fault),
            Err(error) => return Err(error),
        };
        Ok(fault.into_iter().map(|fault| Problem::at(&["where"], fault)).collect())
    }

    fn references(&self) -> Vec<Reference> {
        let names = Audience::segments_in(&self.filter);
        names.iter().map(|name| Reference::new("where", Self::KIND, name)).collect()
    }
}
