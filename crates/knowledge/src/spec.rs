//! A knowledge source's definition.

use errand_catalogs::{Catalog, CatalogSpec, changes};
use errand_filter::Filter;
use errand_runs::{WorkspaceSpec, models::ModelName, tools::KNOWLEDGE_SOURCE};
use errand_store::{Conn, Problem, Reference, Result, Spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::documents;

pub(crate) const MOST_RESULTS: usize = 100;
const RESULTS: usize = 5;
const MOST_FIELDS: usize = 50;

/// Something that agents can search: a catalog's fields, or uploaded documents.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KnowledgeSpec {
    /// What can be found in it. Agents read this to know when to search it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Without one, the source holds documents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub catalog: Option<String>,
    /// The columns that are searched. The first names an item, and counts most.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// Columns that are not searched, but that results show and searches may filter on. No others are given out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    /// Only rows that pass.
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub filter: Option<Filter>,
    /// The embedding model, as PROVIDER/MODEL or built-in/HUB_NAME; the workspace's when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelName>,
    /// How many results a search gives, from 1 to 100; 5 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub results: Option<usize>,
}

impl KnowledgeSpec {
    pub(crate) fn results(&self) -> usize {
        self.results.unwrap_or(RESULTS)
    }

    /// The fields that it gives out, and how many of them, from the first, are searched.
    pub(crate) fn columns(&self) -> (Vec<String>, usize) {
        match self.catalog {
            Some(_) => ([&self.fields[..], &self.details].concat(), self.fields.len()),
            None => (documents::FIELDS.map(Into::into).into(), documents::SEARCHED),
        }
    }

    /// The columns that each of its parts names.
    fn named(&self) -> [(&'static str, Vec<&str>); 3] {
        [
            ("fields", self.fields.iter().map(String::as_str).collect()),
            ("details", self.details.iter().map(String::as_str).collect()),
            ("where", self.filter.as_ref().map(Filter::fields).unwrap_or_default()),
        ]
    }
}

impl Spec for KnowledgeSpec {
    const KIND: &'static str = KNOWLEDGE_SOURCE;

    fn check(&self, _name: &str) -> Vec<Problem> {
        let mut problems = Vec::new();
        if self.catalog.is_none() {
            let given = self.named().into_iter().filter(|(_, columns)| !columns.is_empty());
            let fault = "only a source over a catalog has this; name the catalog, or leave this out to upload documents";
            problems.extend(given.map(|(part, _)| Problem::at(&[part], fault)));
        } else if self.fields.is_empty() {
            problems.push(Problem::at(&["fields"], "name at least one column to search"));
        }
        let all: Vec<_> = self.fields.iter().chain(&self.details).collect();
        let is_same = |one: &str, other: &str| one.trim().to_lowercase() == other.trim().to_lowercase();
        if all.len() > MOST_FIELDS {
            problems.push(Problem::at(&["fields"], format!("at most {MOST_FIELDS}, with the details")));
        } else if let Some(at) =
            (0..all.len()).find(|&at| all[..at].iter().any(|name| is_same(name, all[at])))
        {
            let part = if at < self.fields.len() { "fields" } else { "details" };
            problems.push(Problem::at(&[part], format!("{:?} is named twice", all[at])));
        }
        if !(1..=MOST_RESULTS).contains(&self.results()) {
            problems.push(Problem::at(&["results"], format!("from 1 to {MOST_RESULTS}")));
        }
        problems
    }

    async fn check_in(&self, conn: &mut Conn, _name: &str) -> Result<Vec<Problem>> {
        let (Some(catalog), mut problems) = (&self.catalog, Vec::new()) else { return Ok(Vec::new()) };
        for (part, columns) in self.named() {
            problems.extend(
                Catalog::lacks(conn, catalog, &columns).await?.map(|fault| Problem::at(&[part], fault)),
            );
        }
        Ok(problems)
    }

    async fn take_effect(&self, tx: &mut Conn, name: &str, now: i64) -> Result<()> {
        changes::wake(tx, Self::KIND, name, now).await
    }

    fn references(&self) -> Vec<Reference> {
        let catalog =
            self.catalog.iter().map(|catalog| Reference::new("catalog", CatalogSpec::KIND, catalog));
        let model = match &self.model {
            None | Some(ModelName::Auto) => Some(Reference {
                optional: true,
                ..Reference::new("model", WorkspaceSpec::KIND, WorkspaceSpec::NAME)
            }),
            Some(model) => model.reference("model"),
        };
        catalog.chain(model).collect()
    }
}
