//! A catalog's definition. Its columns and items are data, and come from imports.

use errand_filter::Filter;
use errand_store::{Problem, Spec};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) const MOST_SELECTED: usize = 50;

/// A table of records that templates can look up.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CatalogSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Named lists of items, for `{% catalog_selection_items CATALOG NAME %}`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub selections: IndexMap<String, Selection>,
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
        faulty
            .map(|(name, _)| {
                Problem::at(&["selections", name, "limit"], format!("from 1 to {MOST_SELECTED}"))
            })
            .collect()
    }
}
