//! Runs text, outputs and the simple tags, and hands the others on.

use super::{Flow, Locate, Outcome, Reason, Renderer, fault, scope::Assigned, stop};
use crate::{
    escape::Safe,
    syntax::{Branch, Cycle, Expr, Kind, Node, When},
    value::{Builder, Number, Text, Value},
};

impl<'a> Renderer<'a> {
    pub(super) fn nodes(&mut self, nodes: &'a [Node], out: &mut Builder) -> Outcome<Flow> {
        for node in nodes {
            let flow = self.node(node, out)?;
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    /// Runs the inside of a block.
    pub(super) fn block(&mut self, at: usize, nodes: &'a [Node], out: &mut Builder) -> Outcome<Flow> {
        self.budget.spend(1).at(at)?;
        self.deeper(at, |this| this.nodes(nodes, out))
    }

    pub(super) fn deeper<T>(&mut self, at: usize, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let limit = self.budget.limits.depth;
        if self.depth >= limit {
            return fault(at, format!("blocks and content blocks nest beyond the limit of {limit} levels"));
        }
        self.depth += 1;
        let outcome = run(self);
        self.depth -= 1;
        outcome
    }

    pub(super) fn captured(&mut self, at: usize, nodes: &'a [Node]) -> Outcome<(Text<'a>, Flow)> {
        let mut out = Builder::new(self.budget);
        let flow = self.block(at, nodes, &mut out)?;
        Ok((out.finish(), flow))
    }

    fn node(&mut self, node: &'a Node, out: &mut Builder) -> Outcome<Flow> {
        let at = node.at;
        self.budget.spend(1).at(at)?;
        let done = match &node.kind {
            Kind::Text(text) | Kind::Raw(text) => {
                self.budget.handle(text.len()).and_then(|()| out.push(text, Safe::Anywhere)).at(at)
            }
            Kind::Output(expr) => self.output(at, expr, out),
            Kind::Assign(name, expr) => self.assign(at, name, |this| this.printable(expr)),
            Kind::Capture(name, body) => return self.capture(at, name, body),
            Kind::If(branches) => return self.conditional(at, branches, out),
            Kind::Case(subject, whens) => return self.case(at, subject, whens, out),
            Kind::For(spec) => return self.for_loop(at, spec, out),
            Kind::TableRow(spec) => self.table_row(at, spec, out),
            Kind::Break => return Ok(Flow::Break),
            Kind::Continue => return Ok(Flow::Continue),
            Kind::Cycle(cycle) => self.cycle(at, cycle, out),
            Kind::Increment(name) => self.count(at, name, 1, out),
            Kind::Decrement(name) => self.count(at, name, -1, out),
            Kind::IfChanged(body) => return self.if_changed(at, body, out),
            Kind::Include(partial) => return self.include(at, partial, out),
            Kind::Render(partial) => self.render_isolated(at, partial, out),
            Kind::Abort(reason) => self.abort(at, reason.as_ref()),
            Kind::Random(bound) => self.random(at, bound.as_ref(), out),
            Kind::Catalog(catalog) => self.catalog(at, catalog),
            Kind::ConnectedContent(call) => self.connected_content(at, call, out),
        };
        done.map(|()| Flow::Next)
    }

    fn output(&mut self, at: usize, expr: &'a Expr, out: &mut Builder) -> Outcome<()> {
        let before = out.len();
        self.printable(expr)?.print(out).at(at)?;
        if out.len() == before {
            self.note_printed_nothing(expr);
        }
        Ok(())
    }

    fn assign(
        &mut self,
        at: usize,
        name: &'a str,
        value: impl FnOnce(&mut Self) -> Outcome<Value<'a>>,
    ) -> Outcome<()> {
        self.budget.handle(name.len()).at(at)?;
        let mark = self.gaps.mark();
        let value = value(self)?;
        self.scope.assigned.insert(name, Assigned { value, gaps: self.gaps.take(mark) });
        Ok(())
    }

    fn capture(&mut self, at: usize, name: &'a str, body: &'a [Node]) -> Outcome<Flow> {
        let mut flow = Flow::Next;
        self.assign(at, name, |this| {
            let text;
            (text, flow) = this.captured(at, body)?;
            Ok(Value::Text(text))
        })?;
        Ok(flow)
    }

    fn conditional(&mut self, at: usize, branches: &'a [Branch], out: &mut Builder) -> Outcome<Flow> {
        for branch in branches {
            let holds = match &branch.condition {
                Some(condition) => self.holds(condition)? != branch.negated,
                None => true,
            };
            if holds {
                return self.block(at, &branch.body, out);
            }
        }
        Ok(Flow::Next)
    }

    /// Every matching value runs its body, and an `else` runs if nothing before it matched.
    fn case(&mut self, at: usize, subject: &'a Expr, whens: &'a [When], out: &mut Builder) -> Outcome<Flow> {
        let mut matched = false;
        for when in whens {
            self.budget.spend(1).at(at)?;
            let mut turns = usize::from(when.values.is_empty() && !matched);
            for value in &when.values {
                if self.equal(at, subject, value)? {
                    (matched, turns) = (true, turns + 1);
                }
            }
            for _ in 0..turns {
                let flow = self.block(at, &when.body, out)?;
                if flow != Flow::Next {
                    return Ok(flow);
                }
            }
        }
        Ok(Flow::Next)
    }

    fn cycle(&mut self, at: usize, cycle: &'a Cycle, out: &mut Builder) -> Outcome<()> {
        let group = self.value(&cycle.group)?.canonical(self.budget).at(at)?;
        let position = self.scope.cycles.entry(group).or_default();
        let current = cycle.values.get(*position);
        *position = if *position + 1 < cycle.values.len() { *position + 1 } else { 0 };
        current.map_or(Ok(()), |value| self.output(at, value, out))
    }

    /// `increment` prints the count from before its change, and `decrement` the one from after.
    fn count(&mut self, at: usize, name: &'a str, change: i128, out: &mut Builder) -> Outcome<()> {
        self.budget.handle(name.len()).at(at)?;
        let count = self.scope.counters.entry(name).or_default();
        *count += change;
        Value::int(*count - change.max(0)).print(out).at(at)
    }

    fn if_changed(&mut self, at: usize, body: &'a [Node], out: &mut Builder) -> Outcome<Flow> {
        let (text, flow) = self.captured(at, body)?;
        if self.scope.last_changed.as_deref() != Some(&text) {
            self.scope.last_changed = Some(text.to_string());
            Value::Text(text).print(out).at(at)?;
        }
        Ok(flow)
    }

    fn abort(&mut self, at: usize, reason: Option<&'a Expr>) -> Outcome<()> {
        let given = reason.map(|reason| self.text(at, reason)).transpose()?.filter(|text| !text.is_empty());
        stop(at, Reason::Abort(given.as_deref().unwrap_or("{% abort_message %} called").to_owned()))
    }

    fn random(&mut self, at: usize, bound: Option<&'a Expr>, out: &mut Builder) -> Outcome<()> {
        let bound = bound.map(|bound| self.integer(at, bound)).transpose()?;
        let random = self.random.get_or_insert_with(fastrand::Rng::new);
        let number = match bound {
            // Never with an exponent, which the math filters would not read back.
            None => return out.push(&format!("{:.16}", random.f64()), Safe::Anywhere).at(at),
            Some(bound @ 1..) => Number::Int(random.i64(0..bound).into()),
            Some(bound) => return fault(at, format!("`random` needs a bound above 0, found {bound}")),
        };
        Value::Number(number).print(out).at(at)
    }
}
