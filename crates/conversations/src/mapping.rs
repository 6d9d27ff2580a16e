//! The Liquid of triggers and channel identities. It makes no look-ups, so it can be rendered inside a transaction.

use errand_liquid::{Escape, Options, Template};
use errand_runs::context;
use errand_store::{Error, Problem, Result};
use indexmap::IndexMap;
use jiff::Timestamp;
use serde_json::{Map, Value};

pub(crate) fn problem(path: &[&str], source: &str) -> Option<Problem> {
    const NO_LOOKUPS: &str =
        "content blocks, catalogs and Connected Content work only in the agent's instructions";
    context::parse(path, source)
        .map_or_else(Some, |it| it.has_lookups().then(|| Problem::at(path, NO_LOOKUPS)))
}

/// What templates read.
pub(crate) struct Scene {
    pub variables: Map<String, Value>,
    pub now: Timestamp,
}

impl Scene {
    /// `None` if it comes out blank, or calls `abort_message`.
    pub fn render(&self, field: &str, source: &str, escape: Escape) -> Result<Option<String>> {
        let options = Options { escape, now: Some(self.now), ..Options::default() };
        let rendered =
            Template::parse(source).and_then(|template| template.render(&self.variables, &options));
        let rendered = rendered.map_err(|fault| Error::Invalid(format!("{field}: {fault}")))?;
        Ok(Some(rendered.text.trim().to_owned())
            .filter(|text| !text.is_empty() && rendered.aborted.is_none()))
    }

    pub fn text(&self, field: &str, source: &str) -> Result<Option<String>> {
        self.render(field, source, Escape::None)
    }

    pub fn context(&self, sources: &IndexMap<String, String>) -> Result<Map<String, Value>> {
        let value = |(name, source): (&String, &String)| Ok((name.clone(), self.text(name, source)?.into()));
        sources.iter().map(value).collect()
    }
}
