//! A search: what is asked, what it waits for, and what it gives.

use std::{sync::Arc, time::Duration};

use errand_filter::{Filter, Now};
use errand_model::ModelError;
use errand_runs::WorkspaceSpec;
use errand_store::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::time::{Instant, timeout_at};

use crate::{
    Knowledge,
    index::{Entry, Index, embedded_part, text_of},
    off_thread,
    plan::Plan,
    source::Source,
    spec::MOST_RESULTS,
};

/// How long a search waits for the embedding model before it makes do with words.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);
/// With more entries than this left to embed, a search does not wait for them.
const WAITED_FOR: usize = 2000;
const LONGEST_QUERY: usize = 10_000;
const TITLE_CHARS: usize = 80;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "KnowledgeSearch")]
pub struct Search {
    /// A question or some words, of at most 10,000 bytes.
    pub query: String,
    /// Only results that pass. It may name only the fields that results have.
    #[serde(rename = "where")]
    pub filter: Option<Filter>,
    /// From 1 to 100; the source's `results` when absent.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "KnowledgeResults")]
pub struct Found {
    /// The best first.
    pub results: Vec<Hit>,
    /// Why some or all were matched by their words alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "KnowledgeResult")]
pub struct Hit {
    pub source: String,
    /// An item's id, or a document's name with `#` and the passage's number.
    pub id: String,
    pub title: String,
    /// From 0 to 1, beside the rest of the source. It does not say whether any result is a good one.
    pub score: f64,
    pub fields: Map<String, Value>,
}

/// What a search asks besides its query, checked against a plan.
struct Terms {
    filter: Option<Filter>,
    /// The column of each field that the filter names.
    fields: Vec<(String, usize)>,
    limit: usize,
    now: Now,
}

impl Knowledge {
    pub async fn search(&self, name: &str, search: Search) -> Result<Found> {
        self.search_version(name, None, search, PATIENCE).await
    }

    pub(crate) async fn search_version(
        &self,
        name: &str,
        version: Option<i64>,
        Search { query, filter, limit }: Search,
        patience: Duration,
    ) -> Result<Found> {
        let (source, spec) = self.open(name, version).await?;
        let terms = self.terms(&source.plan, filter, limit.unwrap_or(spec.results())).await?;
        let texts = to_embed(std::slice::from_ref(&query))?;
        source.refresh().await?;
        if texts.is_empty() || source.counts().await.1 == 0 {
            return Ok(Found { results: Vec::new(), warning: None });
        }

        let deadline = Instant::now() + patience;
        let vectors = timeout_at(deadline, source.embed(&texts)).await.unwrap_or(Err(ModelError::Timeout));
        let warning = match &vectors {
            Ok(_) => catch_up(&source, deadline).await?,
            Err(error) => Some(format!("only words were matched: {}", source.describe(error))),
        };
        let results = rank(source, vec![query], vectors.unwrap_or_default(), terms).await?;
        Ok(Found { results: results.into_iter().flatten().collect(), warning })
    }

    /// Many searches of a source that is [in sync](Self::sync). It fails rather than make do with words.
    pub async fn search_all(
        &self,
        name: &str,
        queries: Vec<String>,
        filter: Option<Filter>,
        limit: usize,
    ) -> Result<Vec<Vec<Hit>>> {
        let (source, _) = self.open(name, None).await?;
        let (terms, texts) = (self.terms(&source.plan, filter, limit).await?, to_embed(&queries)?);
        source.refresh().await?;
        let vectors = source.embed(&texts).await.map_err(|error| Error::Invalid(source.describe(&error)))?;
        rank(source, queries, vectors, terms).await
    }

    async fn terms(&self, plan: &Plan, filter: Option<Filter>, limit: usize) -> Result<Terms> {
        let now = WorkspaceSpec::now_in(&self.db, filter.as_ref()).await?;
        Terms::new(plan, filter, limit, now)
    }
}

/// Those that are not blank.
fn to_embed(queries: &[String]) -> Result<Vec<String>> {
    if queries.iter().any(|query| query.len() > LONGEST_QUERY) {
        return Err(Error::Invalid(format!("a query holds at most {LONGEST_QUERY} bytes")));
    }
    Ok(queries.iter().map(|query| embedded_part(query)).filter(|text| !text.is_empty()).collect())
}

/// Embeds what has just changed. Returns a warning if any entry is left without a vector.
async fn catch_up(source: &Source, deadline: Instant) -> Result<Option<String>> {
    let (embedded, items) = source.counts().await;
    let mut is_behind = (1..=WAITED_FOR).contains(&(items - embedded));
    while is_behind {
        is_behind = timeout_at(deadline, source.embed_some()).await.ok().transpose()? == Some(Ok(true));
    }
    let (embedded, items) = source.counts().await;
    let left = items - embedded;
    Ok((left > 0)
        .then(|| format!("{left} of {items} items are not embedded yet, so only their words were matched")))
}

/// There is a vector for each query that is not blank, or for none.
async fn rank(
    source: Arc<Source>,
    queries: Vec<String>,
    vectors: Vec<Vec<f32>>,
    terms: Terms,
) -> Result<Vec<Vec<Hit>>> {
    let index = source.index.clone().read_owned().await;
    off_thread(move || {
        let mut vectors = vectors.iter();
        let rank = |query: &String| match query.trim() {
            "" => Vec::new(),
            query => terms.rank(&source.plan, &index, query, vectors.next().map(Vec::as_slice)),
        };
        queries.iter().map(rank).collect()
    })
    .await
}

impl Terms {
    fn new(plan: &Plan, filter: Option<Filter>, limit: usize, now: Now) -> Result<Self> {
        if !(1..=MOST_RESULTS).contains(&limit) {
            return Err(Error::Invalid(format!("limit: from 1 to {MOST_RESULTS}")));
        }
        let field = |name: &str| {
            let is_named = |column: &String| column.trim().to_lowercase() == name.trim().to_lowercase();
            let column = plan.columns.iter().position(is_named).ok_or_else(|| {
                let known = plan.columns.join(", ");
                Error::Invalid(format!(
                    "where: {:?} has no field {name:?}; its fields are: {known}",
                    plan.name
                ))
            })?;
            Ok((name.to_owned(), column))
        };
        let fields = filter.iter().flat_map(Filter::fields).map(field).collect::<Result<_>>()?;
        Ok(Self { filter, fields, limit, now })
    }

    fn rank(&self, plan: &Plan, index: &Index, query: &str, vector: Option<&[f32]>) -> Vec<Hit> {
        let passes = |entry: &Entry| {
            let column =
                |name: &str| self.fields.iter().find(|(field, _)| field == name).map(|(_, column)| *column);
            let get = |name: &str| entry.values.get(column(name)?).cloned();
            self.filter.as_ref().is_none_or(|filter| filter.matches(&get, &self.now))
        };
        let hit = |(score, entry): (f32, &Entry)| {
            let given = plan.columns.iter().cloned().zip(entry.values.iter().cloned());
            let title = Some(text_of(&entry.values[0])).filter(|title| !title.trim().is_empty());
            Hit {
                source: plan.name.clone(),
                id: entry.id.clone(),
                title: shorten(title.as_deref().unwrap_or(&entry.id).trim()),
                score: (f64::from(score) * 10_000.0).round() / 10_000.0,
                fields: given.filter(|(_, value)| !value.is_null()).collect(),
            }
        };
        index.search(query, vector, self.limit, passes).into_iter().map(hit).collect()
    }
}

fn shorten(text: &str) -> String {
    text.char_indices()
        .nth(TITLE_CHARS)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
