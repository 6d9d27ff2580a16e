//! `for` and `tablerow`.

use std::{mem, ops::Range, rc::Rc};

use super::{Flow, Locate, Outcome, Renderer};
use crate::{
    escape::Safe,
    syntax::{self, Expr},
    value::{Builder, Loop, Value},
};

impl<'a> Renderer<'a> {
    pub(super) fn for_loop(&mut self, at: usize, spec: &'a syntax::Loop, out: &mut Builder) -> Outcome<Flow> {
        self.budget.handle(spec.name.len()).at(at)?;
        let collection = self.value(&spec.collection)?;
        let offset = match spec.continues {
            true => self.scope.offsets.get(&*spec.name).map_or(0, |stopped| *stopped as i128),
            false => self.bound(at, spec.offset.as_ref())?.unwrap_or(0),
        };
        let limit = self.bound(at, spec.limit.as_ref())?;
        let (items, window) = self.window(at, collection, offset, limit)?;
        let stopped = usize::try_from(offset + window.len() as i128).unwrap_or(0);
        self.scope.offsets.insert(&spec.name, stopped);
        if window.is_empty() {
            return self.block(at, &spec.otherwise, out);
        }

        let parent = mem::take(&mut self.scope.forloop);
        let state = Rc::new(Loop { name: &spec.name, length: window.len(), parent, ..Loop::default() });
        self.scope.forloop = Value::Loop(state.clone());
        for index in 0..window.len() {
            let item = items.item(if spec.reversed { window.end - 1 - index } else { window.start + index });
            state.index.set(index);
            if self.turn(at, spec, item, ("forloop", &state), out)? == Flow::Break {
                break;
            }
        }
        self.scope.forloop = state.parent.clone();
        Ok(Flow::Next)
    }

    pub(super) fn table_row(&mut self, at: usize, spec: &'a syntax::Loop, out: &mut Builder) -> Outcome<()> {
        let collection = self.value(&spec.collection)?;
        if !collection.is_truthy() {
            return Ok(());
        }
        let mut option = |expr: &'a Option<Expr>| -> Outcome<Option<i128>> {
            let Some(expr) = expr else { return Ok(None) };
            Ok(Some(self.inspected(at, expr)?.truncated().at(at)?.into()))
        };
        let (offset, limit, columns) = (option(&spec.offset)?, option(&spec.limit)?, option(&spec.columns)?);
        let (items, window) = self.window(at, collection, offset.unwrap_or(0), limit)?;
        let columns = columns.map_or(Some(window.len()), |columns| usize::try_from(columns).ok());
        let columns = columns.filter(|columns| *columns > 0).unwrap_or(usize::MAX);
        let state = Rc::new(Loop { length: window.len(), columns: Some(columns), ..Loop::default() });

        let markup = |out: &mut Builder, html: &str| out.push(html, Safe::Anywhere).at(at);
        markup(out, "<tr class=\"row1\">\n")?;
        for (index, position) in window.enumerate() {
            let (row, column) = (index / columns + 1, index % columns + 1);
            if column == 1 && row > 1 {
                markup(out, &format!("</tr>\n<tr class=\"row{row}\">"))?;
            }
            markup(out, &format!("<td class=\"col{column}\">"))?;
            state.index.set(index);
            let flow = self.turn(at, spec, items.item(position), ("tablerowloop", &state), out)?;
            markup(out, "</td>")?;
            if flow == Flow::Break {
                break;
            }
        }
        markup(out, "</tr>\n")
    }

    fn turn(
        &mut self,
        at: usize,
        spec: &'a syntax::Loop,
        item: Value<'a>,
        (state_name, state): (&'a str, &Rc<Loop<'a>>),
        out: &mut Builder,
    ) -> Outcome<Flow> {
        let outer = self.scope.bound.len();
        self.scope.bound.extend([(state_name, Value::Loop(state.clone())), (&*spec.variable, item)]);
        let flow = self.block(at, &spec.body, out);
        self.scope.bound.truncate(outer);
        flow
    }

    /// A `for` loop's `limit` or `offset`, where nil is the same as none.
    fn bound(&mut self, at: usize, expr: Option<&'a Expr>) -> Outcome<Option<i128>> {
        match expr.map(|expr| self.inspected(at, expr)).transpose()? {
            None | Some(Value::Nil) => Ok(None),
            Some(value) => Ok(Some(value.integer().at(at)?.into())),
        }
    }

    /// What a loop goes over, as an array or a range, and which positions of it.
    pub(super) fn window(
        &self,
        at: usize,
        collection: Value<'a>,
        offset: i128,
        limit: Option<i128>,
    ) -> Outcome<(Value<'a>, Range<usize>)> {
        let items = match collection {
            Value::Text(ref text) if !text.is_empty() => return Ok((Value::list(vec![collection]), 0..1)),
            Value::Object(object) => {
                self.budget.spend(object.len() * 2).at(at)?;
                Value::list(object.iter().map(Value::pair).collect())
            }
            other => other,
        };
        let within = |position: i128| position.clamp(0, items.len() as i128) as usize;
        let window = within(offset)..limit.map_or(items.len(), |limit| within(offset + limit));
        Ok((items, window))
    }
}
