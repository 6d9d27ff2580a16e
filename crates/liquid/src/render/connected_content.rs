//! `connected_content`: gathers the request's parts, then saves or prints the response.

use super::{Locate, Outcome, Renderer, fault, request::Parts};
use crate::{
    Lookup,
    escape::Safe,
    syntax::{ConnectedContent, Expr},
    value::{Builder, Text, Value},
};

impl<'a> Renderer<'a> {
    pub(super) fn connected_content(
        &mut self,
        at: usize,
        call: &'a ConnectedContent,
        out: &mut Builder,
    ) -> Outcome<()> {
        let request =
            self.parts(at, call)?.request(self.budget).map_err(|why| format!("connected_content: {why}"));
        let response =
            self.ask(at, Lookup::ConnectedContent(request.at(at)?), |answers| &answers.responses)?;
        if call.retry && !(200..300).contains(&response.status) {
            return fault(
                at,
                format!("connected_content: the server answered with status {}", response.status),
            );
        }
        let name = call.save.as_deref().unwrap_or(ConnectedContent::UNSAVED);
        let saved = match response.text.as_ref().filter(|_| call.save.is_none()) {
            None if call.rerender => self.world.keep(self.rerender_strings(at, &response.saved)?).into(),
            None => (&response.saved).into(),
            Some(text) if call.rerender => {
                out.push(&self.rerender(at, text)?, Safe::Nowhere).at(at)?;
                Value::Nil
            }
            Some(text) => Value::data(text).print(out).map(|()| Value::Nil).at(at)?,
        };
        self.scope.assign(name, saved);
        Ok(())
    }

    fn parts(&mut self, at: usize, call: &'a ConnectedContent) -> Outcome<Parts<'a>> {
        let cache_max_age =
            call.cache_max_age.as_ref().map(|seconds| self.integer(at, seconds)).transpose()?;
        let url = self.text(at, &call.url)?;
        let mut text = |expr: &'a Option<Expr>| -> Outcome<Option<Text<'a>>> {
            expr.as_ref().map(|expr| self.text(at, expr)).transpose()
        };
        Ok(Parts {
            url,
            method: text(&call.method)?,
            headers: text(&call.headers)?,
            body: text(&call.body)?,
            content_type: text(&call.content_type)?,
            credentials: text(&call.credentials)?,
            cache_max_age: if call.no_cache { Some(0) } else { cache_max_age },
        })
    }
}
