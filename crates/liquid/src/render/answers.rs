//! The resolver's answers, checked and parsed once and kept for later passes.

use std::collections::HashMap;

use serde_json::{Value as Json, json};

use super::{Outcome, Reason, Renderer, stop};
use crate::{
    Error, Lookup, Template,
    error::{Fallible, quoted},
};

/// The most items that a selection gives, as in Braze.
const SELECTION_ITEMS: usize = 50;

/// A look-up that a pass stopped at.
pub(crate) struct Question {
    pub lookup: Lookup,
    pub place: Error,
    /// The work that led here, which the next pass repeats.
    pub steps: usize,
}

impl Question {
    pub fn fail(&self, why: &str) -> Error {
        let subject = match &self.lookup {
            Lookup::ContentBlock(name) => format!("content block {}", quoted(name)),
            Lookup::CatalogItems { catalog, .. } | Lookup::CatalogSelection { catalog, .. } => {
                format!("catalog {}", quoted(catalog))
            }
            // The URL may hold a secret or personal data.
            Lookup::ConnectedContent(_) => "connected_content".to_owned(),
        };
        Error { message: format!("{}{subject}: {why}", self.place.message), ..self.place }
    }
}

pub(super) struct Response {
    pub status: u64,
    /// What is printed without `:save`: empty after a failure, and `None` for JSON.
    pub text: Option<String>,
    /// What `:save` stores.
    pub saved: Json,
}

impl Response {
    pub fn new(status: u64, body: &str) -> Self {
        let succeeded = (200..300).contains(&status);
        let document = serde_json::from_str(body);
        let text = if succeeded { document.is_err().then(|| body.to_owned()) } else { Some(String::new()) };
        let saved = match document {
            Ok(Json::Object(mut object)) => {
                object.insert("__http_status_code__".into(), status.into());
                Json::Object(object)
            }
            _ if !succeeded => json!({"__http_status_code__": status}),
            Ok(document) => document,
            Err(_) => body.into(),
        };
        Self { status, text, saved }
    }
}

#[derive(Default)]
pub(crate) struct Answers {
    pub(super) blocks: HashMap<Lookup, (String, Template)>,
    pub(super) items: HashMap<Lookup, Json>,
    pub(super) responses: HashMap<Lookup, Response>,
}

impl Answers {
    pub fn len(&self) -> usize {
        self.blocks.len() + self.items.len() + self.responses.len()
    }

    pub fn add(&mut self, lookup: &Lookup, answer: Json) -> Fallible<()> {
        let key = lookup.clone();
        match (lookup, answer) {
            (Lookup::ContentBlock(_), Json::Null) => return Err("there is none by that name".into()),
            (Lookup::ContentBlock(name), Json::String(source)) => {
                let template = Template::parse(&source).map_err(|error| error.to_string())?;
                self.blocks.insert(key, (name.clone(), template));
            }
            (Lookup::CatalogItems { .. }, items @ Json::Array(_)) => _ = self.items.insert(key, items),
            (Lookup::CatalogSelection { .. }, Json::Array(mut items)) => {
                items.truncate(SELECTION_ITEMS);
                self.items.insert(key, items.into());
            }
            (Lookup::ConnectedContent(_), answer) => {
                let status = answer["status"].as_u64().ok_or("the resolver's answer has no status")?;
                self.responses
                    .insert(key, Response::new(status, answer["body"].as_str().unwrap_or_default()));
            }
            _ => return Err("the resolver's answer has the wrong shape".into()),
        }
        Ok(())
    }
}

impl<'a> Renderer<'a> {
    /// The answer to a look-up. Without one, the pass stops to have it asked.
    pub(super) fn ask<T>(
        &self,
        at: usize,
        lookup: Lookup,
        shelf: fn(&Answers) -> &HashMap<Lookup, T>,
    ) -> Outcome<&'a T> {
        match self.answers.and_then(|answers| shelf(answers).get(&lookup)) {
            Some(answer) => Ok(answer),
            None => stop(at, Reason::Needs(lookup)),
        }
    }
}
