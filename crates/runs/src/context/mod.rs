//! What templates and prompts draw on besides their input: brands, content blocks, catalogs and
//! Connected Content.

mod brand;
mod connected;

use std::{collections::BTreeMap, sync::Arc};

use errand_liquid::{Lookup, Resolver, Template};
use errand_store::{Conn, Db, Problem, Reference, Result, Spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::{
    brand::BrandSpec,
    connected::{ConnectedContent, CredentialSpec},
};

/// A piece of Liquid that templates include as `{{content_blocks.${NAME}}}`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContentBlockSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub content: String,
}

impl ContentBlockSpec {
    /// Each block that `template` includes by name, directly or through others.
    pub(crate) async fn reached_from(
        conn: &mut Conn,
        template: &Template,
    ) -> Result<BTreeMap<String, Template>> {
        let (mut reached, mut names) = (BTreeMap::new(), template.content_blocks());
        while let Some(name) = names.pop() {
            if !reached.contains_key(&name)
                && let Some(block) = Self::published(conn, &name).await?
                && let Ok(block) = Template::parse(&block.content)
            {
                names.extend(block.content_blocks());
                reached.insert(name, block);
            }
        }
        Ok(reached)
    }
}

impl Spec for ContentBlockSpec {
    const KIND: &'static str = "content_block";

    fn check(&self, _name: &str) -> Vec<Problem> {
        if self.content.len() > 50_000 {
            return vec![Problem::at(&["content"], "at most 50KB")];
        }
        parse(&["content"], &self.content).err().into_iter().collect()
    }

    fn references(&self) -> Vec<Reference> {
        references("content", &self.content)
    }
}

/// Parses the template at `path` in a definition.
pub fn parse(path: &[&str], source: &str) -> Result<Template, Problem> {
    Template::parse(source).map_err(|error| Problem {
        line: Some(error.line),
        column: Some(error.column),
        ..Problem::at(path, error.message)
    })
}

/// The definitions that the template in `field` names.
pub(crate) fn references(field: &'static str, source: &str) -> Vec<Reference> {
    named_in(source).iter().map(|(kind, name)| Reference::new(field, kind, name)).collect()
}

/// The kind and the name of each definition that a template names.
pub fn named_in(source: &str) -> Vec<(&'static str, String)> {
    let Ok(template) = Template::parse(source) else { return Vec::new() };
    let named = [
        (ContentBlockSpec::KIND, template.content_blocks()),
        (CredentialSpec::KIND, template.credentials()),
        ("catalog", template.catalogs()),
    ];
    named.into_iter().flat_map(|(kind, names)| names.into_iter().map(move |name| (kind, name))).collect()
}

/// Catalog look-ups, which a feature above this crate answers with lists of items.
#[async_trait::async_trait]
pub trait CatalogLookups: Send + Sync {
    async fn items(&self, catalog: &str, ids: &[String]) -> Result<Value>;
    async fn selection(&self, catalog: &str, selection: &str) -> Result<Value>;
}

/// Answers a template's look-ups from the workspace.
pub struct Lookups {
    pub db: Db,
    pub catalogs: Arc<dyn CatalogLookups>,
    pub connected: ConnectedContent,
}

impl Lookups {
    async fn answer(&self, lookup: &Lookup) -> Result<Value> {
        match lookup {
            Lookup::ContentBlock(name) => {
                let block =
                    ContentBlockSpec::published(&mut *self.db.reader().acquire().await?, name).await?;
                Ok(block.map(|block| block.content).into())
            }
            Lookup::CatalogItems { catalog, ids } => self.catalogs.items(catalog, ids).await,
            Lookup::CatalogSelection { catalog, selection } => {
                self.catalogs.selection(catalog, selection).await
            }
            Lookup::ConnectedContent(request) => self.connected.fetch(request).await,
        }
    }
}

#[async_trait::async_trait]
impl Resolver for Lookups {
    async fn resolve(&self, lookup: &Lookup) -> Result<Value, String> {
        self.answer(lookup).await.map_err(|error| error.to_string())
    }
}
