//! A catalog's definition. Its columns and items are data, and come from imports.

use errand_filter::Filter;
use errand_runs::agent::AgentSpec;
use errand_store::{Conn, Problem, Reference, Result, Spec, definitions};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Catalog, fields};

pub(crate) const MOST_SELECTED: usize = 50;
const MOST_FIELDS: usize = 100;

/// A table of records that agents can fill and templates can look up.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CatalogSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Named lists of items, for `{% catalog_selection_items CATALOG NAME %}`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub selections: IndexMap<String, Selection>,
    /// The agents that keep its columns filled. Removing one keeps the values that it wrote.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub fields: IndexMap<String, FieldSpec>,
}

/// An agent at work on a catalog.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FieldSpec {
    pub agent: String,
    /// The column for each input, and nothing else is sent. When absent, the agent's inputs take the columns
    /// of their names; an agent that names none gets every column that no other field fills.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub inputs: IndexMap<String, String>,
    /// Inputs without which a row is skipped, besides those that the agent requires.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub required: Vec<String>,
    /// Only rows that pass.
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub filter: Option<Filter>,
    /// The column for each output that is wanted. When absent, each goes in the column of its name. A column
    /// that the catalog has gets its blanks filled; any other is added.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub outputs: IndexMap<String, String>,
    /// Whether answers also take the place of imported values. They never replace a hand edit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub overwrite: bool,
    /// Whether a cell is filled again when its inputs change. Otherwise it is marked as outdated.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub recalculate: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub filter: Option<Filter>,
    /// A column to sort by; the catalog's own order when absent. Blanks come last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sort: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub descending: bool,
    /// From 1 to 50; 50 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

impl Spec for CatalogSpec {
    const KIND: &'static str = "catalog";

    fn check(&self, _name: &str) -> Vec<Problem> {
        let out_of_range =
            |selection: &Selection| selection.limit.is_some_and(|n| !(1..=MOST_SELECTED).contains(&n));
        let faulty = self.selections.iter().filter(|(_, selection)| out_of_range(selection));
        let limits = faulty.map(|(name, _)| {
            Problem::at(&["selections", name, "limit"], format!("from 1 to {MOST_SELECTED}"))
        });
        let names = self.fields.keys().filter_map(|name| {
            Some(Problem::at(&["fields", name], format!("its name {}", definitions::check_name(name).err()?)))
        });
        let count = (self.fields.len() > MOST_FIELDS)
            .then(|| Problem::at(&["fields"], format!("at most {MOST_FIELDS}")));
        limits.chain(names).chain(count).collect()
    }

    async fn check_in(&self, conn: &mut Conn, name: &str) -> Result<Vec<Problem>> {
        let mut catalog = Catalog::find(conn, name).await?.unwrap_or_default();
        catalog.attach(conn, &self.fields).await
    }

    async fn take_effect(&self, tx: &mut Conn, name: &str, now: i64) -> Result<()> {
        fields::follow(tx, name, self, now).await
    }

    fn references(&self) -> Vec<Reference> {
        self.fields.values().map(|field| Reference::new("fields", AgentSpec::KIND, &field.agent)).collect()
    }
}
