//! What an agent fills, and in which rows.

use errand_filter::Filter;
use errand_runs::agent::Agent;
use errand_store::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::Catalog;

#[derive(Debug, Clone, Default)]
pub struct AgentField {
    /// Only rows that pass.
    pub filter: Option<Filter>,
    /// Rows that agree on this column share the answer for the first of them.
    pub once_per: Option<String>,
    /// Output fields, each with the column that takes it. The others get columns of their own.
    pub into: Vec<(String, String)>,
    /// Whether an answer replaces what such a column already holds.
    pub overwrite: bool,
    /// Ask for this many rows at most.
    pub limit: Option<u64>,
    /// Ask again, even where there is an answer.
    pub fresh: bool,
    /// Whether it is of use only while the command that started it lives.
    pub attended: bool,
    /// What its runs give as their source.
    pub source: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Target {
    /// `None` for the whole output.
    pub field: Option<String>,
    pub column: Column,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Column {
    Existing(usize),
    New(String),
}

impl AgentField {
    /// Sends each output to the column of its name, where there is one and nothing else is chosen.
    /// So a file that is enriched in place twice gets its columns once.
    pub fn reuse_columns(&mut self, catalog: &Catalog, agent: &Agent) {
        let has_fields = agent.output.fields().is_some();
        for name in agent.columns() {
            let is_chosen = |(field, column): &(String, String)| {
                !has_fields || field == name || column.eq_ignore_ascii_case(name)
            };
            if catalog.column_names().contains(&name) && !self.into.iter().any(is_chosen) {
                self.into.push((name.to_owned(), name.to_owned()));
            }
        }
    }

    /// Where each part of the output goes. A new column never takes an existing one's name.
    pub(super) fn targets(&self, catalog: &Catalog, agent: &Agent) -> Result<Vec<Target>> {
        let (names, has_fields) = (agent.columns(), agent.output.fields().is_some());
        let mut chosen = vec![None; names.len()];
        for (field, column) in &self.into {
            // An output without fields answers to the agent's name, and to any other.
            let index =
                names.iter().position(|name| name == field).or((!has_fields).then_some(0)).ok_or_else(
                    || {
                        Error::Invalid(format!(
                            "--into names the field {field:?}; the agent's fields are: {}",
                            names.join(", ")
                        ))
                    },
                )?;
            let place = Some(catalog.column(column, "--into")?);
            if chosen[index].is_some() || chosen.contains(&place) {
                return Err(Error::Invalid(format!("--into {field}={column} repeats a field or a column")));
            }
            chosen[index] = place;
        }

        let mut added: Vec<String> = Vec::new();
        let target = |(name, existing): (&&str, Option<usize>)| {
            let column = existing.map(Column::Existing).unwrap_or_else(|| {
                let name = catalog.free_name(name, &added.iter().map(String::as_str).collect::<Vec<_>>());
                added.push(name.clone());
                Column::New(name)
            });
            Target { field: has_fields.then(|| (*name).to_owned()), column }
        };
        Ok(names.iter().zip(chosen).map(target).collect())
    }
}
