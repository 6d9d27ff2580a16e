//! `catalog_items` and `catalog_selection_items`.

use serde_json::{Map, Value as Json};

use super::{Locate, Outcome, Renderer};
use crate::{
    Lookup,
    syntax::{Catalog, Expr, Wanted},
};

impl<'a> Renderer<'a> {
    pub(super) fn catalog(&mut self, at: usize, tag: &'a Catalog) -> Outcome<()> {
        let catalog = self.text(at, &tag.name)?.to_string();
        let lookup = match &tag.wanted {
            Wanted::Ids(words) => Lookup::CatalogItems { catalog, ids: self.ids(at, words)? },
            Wanted::Selection(name) => {
                Lookup::CatalogSelection { catalog, selection: self.text(at, name)?.to_string() }
            }
        };
        let mut items = self.ask(at, lookup, |answers| &answers.items)?;
        if tag.rerender {
            items = self.world.keep(self.rerender_strings(at, items)?);
        }
        self.scope.assign("items", items.into());
        Ok(())
    }

    /// A list stands for each id in it, and an empty value for none.
    fn ids(&mut self, at: usize, words: &'a [Expr]) -> Outcome<Vec<String>> {
        let mut ids = Vec::new();
        for word in words {
            self.budget.spend(1).at(at)?;
            for id in self.value(word)?.flatten(self.budget).at(at)? {
                let id = id.text(self.budget).at(at)?;
                self.budget.handle(id.len()).at(at)?;
                if !id.is_empty() {
                    ids.push(id.to_string());
                }
            }
        }
        Ok(ids)
    }

    pub(super) fn rerender_strings(&mut self, at: usize, json: &Json) -> Outcome<Json> {
        self.budget.spend(2).at(at)?;
        match json {
            Json::String(source) => self.rerender(at, source).map(Json::String),
            Json::Array(items) => {
                self.deeper(at, |this| items.iter().map(|item| this.rerender_strings(at, item)).collect())
            }
            Json::Object(object) => self.deeper(at, |this| {
                let mut fields = Map::new();
                for (key, value) in object {
                    this.budget.handle(key.len()).at(at)?;
                    fields.insert(key.clone(), this.rerender_strings(at, value)?);
                }
                Ok(fields.into())
            }),
            scalar => Ok(scalar.clone()),
        }
    }
}
