//! Templates inside templates: content blocks, `include`, `render` and `:rerender`.

use std::{mem, rc::Rc};

use super::{Flow, Locate, Outcome, Renderer, fault, scope::Scope};
use crate::{
    Error, Lookup, Template,
    error::quoted,
    syntax::{Expr, Partial},
    value::{Builder, Loop, Text, Value},
};

/// A content block that has been fetched.
#[derive(Clone, Copy)]
struct Block<'a> {
    name: &'a str,
    template: &'a Template,
}

impl<'a> Block<'a> {
    /// The name that the value after `with` or `for` goes by.
    fn subject_name(self, partial: &'a Partial) -> &'a str {
        partial.alias.as_deref().or(self.name.rsplit('/').next()).unwrap_or_default()
    }
}

impl<'a> Renderer<'a> {
    /// `content_blocks.${name}`, which shares the variables of the template around it.
    pub(super) fn content_block(&mut self, at: usize, name: &'a Expr) -> Outcome<Value<'a>> {
        let block = self.deeper(at, |this| this.fetch(at, name))?;
        let mut out = Builder::new(self.budget);
        self.run(at, block, &mut out)?;
        Ok(Value::Text(out.finish()))
    }

    pub(super) fn include(&mut self, at: usize, partial: &'a Partial, out: &mut Builder) -> Outcome<Flow> {
        if self.scope.isolated {
            return fault(at, "`include` cannot be used inside `render`");
        }
        let block = self.fetch(at, &partial.name)?;
        let subject = partial.subject.as_ref().map(|subject| self.value(subject)).transpose()?;
        let outer = self.scope.bound.len();
        let arguments = self.arguments(at, partial)?;
        self.scope.bound.extend(arguments);

        let mut flow = Flow::Next;
        match subject {
            None => flow = self.run(at, block, out)?,
            Some(subject) => {
                let subjects = if subject.is_array() { subject } else { Value::list(vec![subject]) };
                for item in subjects.items() {
                    self.scope.bound.push((block.subject_name(partial), item));
                    flow = self.run(at, block, out)?;
                    self.scope.bound.pop();
                    if flow != Flow::Next {
                        break;
                    }
                }
            }
        }
        self.scope.bound.truncate(outer);
        Ok(flow)
    }

    /// `render`, whose block sees the data and its arguments, and changes nothing outside.
    pub(super) fn render_isolated(
        &mut self,
        at: usize,
        partial: &'a Partial,
        out: &mut Builder,
    ) -> Outcome<()> {
        let block = self.fetch(at, &partial.name)?;
        let subject = partial.subject.as_ref().map(|subject| self.value(subject)).transpose()?;
        let arguments = self.arguments(at, partial)?;
        let mut run = |this: &mut Self, subject: Option<Value<'a>>, forloop: Option<Value<'a>>| {
            let mut scope = Scope { isolated: true, ..Scope::default() };
            let forloop = forloop.map(|forloop| ("forloop", forloop));
            let subject = subject.map(|subject| (block.subject_name(partial), subject));
            for (name, value) in forloop.into_iter().chain(arguments.iter().cloned()).chain(subject) {
                this.budget.handle(name.len()).at(at)?;
                scope.assign(name, value);
            }
            let outer = mem::replace(&mut this.scope, scope);
            let outcome = this.run(at, block, out);
            this.scope = outer;
            outcome.map(drop)
        };
        match subject {
            Some(all @ (Value::Array(_) | Value::List(_) | Value::Range(..) | Value::Object(_)))
                if partial.repeats =>
            {
                let (items, window) = self.window(at, all, 0, None)?;
                let state = Rc::new(Loop { name: block.name, length: window.len(), ..Loop::default() });
                window.into_iter().try_for_each(|index| {
                    state.index.set(index);
                    run(self, Some(items.item(index)), Some(Value::Loop(state.clone())))
                })
            }
            subject => run(self, subject, None),
        }
    }

    /// Runs looked-up text as Liquid. What it gives is data, and nothing in it is rerendered again.
    pub(super) fn rerender(&mut self, at: usize, source: &str) -> Outcome<String> {
        if self.rerendering || !source.contains("{{") && !source.contains("{%") {
            self.budget.handle(source.len()).at(at)?;
            return Ok(source.to_owned());
        }
        self.budget.spend(source.len()).at(at)?;
        let template = Template::parse(source).map_err(|error| format!("rerendered text: {error}")).at(at)?;
        let template = self.world.templates.push_get(Box::new(template));
        let mut out = Builder::new(self.budget);
        self.rerendering = true;
        self.run_within(at, template, &|| "rerendered text".to_owned(), &mut out)?;
        self.rerendering = false;
        Ok(out.into_string())
    }

    fn fetch(&mut self, at: usize, name: &'a Expr) -> Outcome<Block<'a>> {
        let name: Text = match self.inspected(at, name)? {
            Value::Text(name) => name,
            other => {
                return fault(at, format!("expected a content block's name, found {}", other.describe()));
            }
        };
        let (name, template) =
            self.ask(at, Lookup::ContentBlock(name.to_string()), |answers| &answers.blocks)?;
        Ok(Block { name, template })
    }

    fn arguments(&mut self, at: usize, partial: &'a Partial) -> Outcome<Vec<(&'a str, Value<'a>)>> {
        self.budget.spend(partial.arguments.len()).at(at)?;
        partial.arguments.iter().map(|(name, value)| Ok((name.as_str(), self.value(value)?))).collect()
    }

    fn run(&mut self, at: usize, block: Block<'a>, out: &mut Builder) -> Outcome<Flow> {
        self.run_within(at, block.template, &|| format!("content block {}", quoted(block.name)), out)
    }

    /// Runs another template. A stop inside it is reported here, with its innermost place as well.
    fn run_within(
        &mut self,
        at: usize,
        template: &'a Template,
        name: &dyn Fn() -> String,
        out: &mut Builder,
    ) -> Outcome<Flow> {
        self.budget.spend(1).at(at)?;
        self.deeper(at, |this| {
            this.nodes(&template.nodes, out).map_err(|mut stop| {
                let inner = mem::replace(&mut stop.at, at);
                stop.within.get_or_insert_with(|| {
                    format!("{}: {}", name(), Error::new(&template.source, inner, ""))
                });
                stop
            })
        })
    }
}
