//! Ways to render, and a resolver that answers from a table and remembers what it was asked.

use std::sync::Mutex;

use async_trait::async_trait;
use errand_liquid::{Error, Escape, HttpRequest, Lookup, Options, Rendered, Resolver, Template};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Outside {
    pub blocks: Value,
    /// Each catalog's items.
    pub catalogs: Value,
    /// The answer to every request.
    pub response: Value,
    pub asked: Mutex<Vec<Lookup>>,
}

#[async_trait]
impl Resolver for Outside {
    async fn resolve(&self, lookup: &Lookup) -> Result<Value, String> {
        self.asked.lock().unwrap().push(lookup.clone());
        let items = |catalog: &str| self.catalogs[catalog].as_array().ok_or("no such catalog");
        Ok(match lookup {
            Lookup::ContentBlock(name) => self.blocks[name].clone(),
            Lookup::CatalogItems { catalog, ids } => {
                let items = items(catalog)?;
                ids.iter().filter_map(|id| items.iter().find(|item| item["id"] == *id)).cloned().collect()
            }
            Lookup::CatalogSelection { catalog, .. } => json!(items(catalog)?),
            Lookup::ConnectedContent(_) => self.response.clone(),
        })
    }
}

impl Outside {
    pub fn with_blocks(blocks: Value) -> Self {
        Self { blocks, ..Self::default() }
    }

    pub fn answering(status: u16, body: &str) -> Self {
        Self { response: json!({"status": status, "body": body}), ..Self::default() }
    }

    pub fn render_with(&self, source: &str, data: &Value, options: &Options) -> Result<Rendered, Error> {
        let data = data.as_object().cloned().unwrap_or_default();
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        runtime.block_on(Template::parse(source)?.render_with(&data, options, self))
    }

    pub fn render(&self, source: &str, data: &Value) -> Result<Rendered, Error> {
        self.render_with(source, data, &Options::default())
    }

    #[track_caller]
    pub fn text(&self, source: &str, data: &Value) -> String {
        self.render(source, data).unwrap().text
    }

    #[track_caller]
    pub fn last_request(&self) -> HttpRequest {
        match self.asked.lock().unwrap().last() {
            Some(Lookup::ConnectedContent(request)) => request.clone(),
            other => panic!("expected a request, found {other:?}"),
        }
    }
}

pub fn render(source: &str, data: &Value, options: &Options) -> Result<Rendered, Error> {
    Template::parse(source)?.render(&data.as_object().cloned().unwrap_or_default(), options)
}

pub fn escaping(escape: Escape) -> Options {
    Options { escape, ..Options::default() }
}

/// Checks that each template gives the text beside it.
#[track_caller]
pub fn assert_renders(data: &Value, options: &Options, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        let text = render(source, data, options).map(|rendered| rendered.text);
        assert_eq!(text.as_deref(), Ok(*expected), "{source}");
    }
}

/// The error, as a person would read it.
#[track_caller]
pub fn error(source: &str, data: &Value) -> String {
    render(source, data, &Options::default()).unwrap_err().to_string()
}
