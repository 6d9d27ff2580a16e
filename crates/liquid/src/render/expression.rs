//! Evaluates expressions and conditions.

use std::cmp::Ordering;

use super::{Locate, Outcome, Renderer, fault};
use crate::{
    escape::Safe,
    syntax::{Condition, Expr, FilterCall, Join, Key, Operator, Path, Test},
    value::{Text, Value},
};

impl<'a> Renderer<'a> {
    /// A value that is only looked at.
    pub(super) fn value(&mut self, expr: &'a Expr) -> Outcome<Value<'a>> {
        let mark = self.gaps.mark();
        let value = self.printable(expr);
        self.gaps.forget(mark);
        value
    }

    pub(super) fn text(&mut self, at: usize, expr: &'a Expr) -> Outcome<Text<'a>> {
        let text = self.value(expr)?.text(self.budget).at(at)?;
        self.budget.handle(text.weight()).at(at)?;
        Ok(text)
    }

    pub(super) fn integer(&mut self, at: usize, expr: &'a Expr) -> Outcome<i64> {
        self.inspected(at, expr)?.integer().at(at)
    }

    /// A value whose text is about to be read through.
    pub(super) fn inspected(&mut self, at: usize, expr: &'a Expr) -> Outcome<Value<'a>> {
        let value = self.value(expr)?;
        self.budget.handle(value.bytes()).at(at)?;
        Ok(value)
    }

    /// A value that may be printed, so that the empty data in it is noted.
    pub(super) fn printable(&mut self, expr: &'a Expr) -> Outcome<Value<'a>> {
        match expr {
            Expr::Nil => Ok(Value::Nil),
            Expr::Bool(flag) => Ok(Value::Bool(*flag)),
            Expr::Number(number) => Ok(Value::Number(*number)),
            Expr::Text(text) => Ok(Value::Text(Text::Borrowed(text, Safe::Anywhere))),
            Expr::Blank | Expr::Empty => Ok(Value::EMPTY),
            Expr::Range { at, ends } => self.range(*at, ends),
            Expr::Path(path) => self.path(path),
            Expr::ContentBlock { at, name } => self.content_block(*at, name),
            Expr::Filtered(input, calls) => self.filtered(input, calls),
            Expr::Interpolated(nodes) => self
                .captured(nodes.first().map_or(0, |node| node.at), nodes)
                .map(|(text, _)| Value::Text(text)),
        }
    }

    fn range(&mut self, at: usize, [first, last]: &'a [Expr; 2]) -> Outcome<Value<'a>> {
        let mut end = |expr| self.operand(at, expr)?.truncated().at(at);
        Ok(Value::Range(end(first)?, end(last)?))
    }

    fn path(&mut self, path: &'a Path) -> Outcome<Value<'a>> {
        let at = path.at;
        self.budget.handle(path.written.len() + size_of_val(&*self.scope.bound)).at(at)?;
        let (mut value, from_data) = match &path.root {
            Key::Name(name) => self.variable(at, name)?,
            Key::Attribute(name) => (attribute(&Value::Object(self.data), name), true),
            Key::Index(name) => match self.operand(at, name)? {
                Value::Text(name) => self.variable(at, &name)?,
                _ => (Value::Nil, true),
            },
        };
        for key in &path.keys {
            value = match key {
                Key::Name(name) => value.property(name, self.budget).at(at)?,
                Key::Attribute(name) => attribute(&value, name),
                Key::Index(index) => value.index(&self.operand(at, index)?),
            };
        }
        if from_data && (value.is_nil() || matches!(&value, Value::Text(text) if text.is_empty())) {
            self.gaps.0.push(&path.written);
        }
        Ok(value)
    }

    /// A value inside brackets or parentheses.
    fn operand(&mut self, at: usize, expr: &'a Expr) -> Outcome<Value<'a>> {
        self.deeper(at, |this| this.inspected(at, expr))
    }

    /// A name's value, and whether it is the data's rather than the template's own.
    fn variable(&mut self, at: usize, name: &str) -> Outcome<(Value<'a>, bool)> {
        let Some((value, gaps)) = self.scope.get(name) else {
            return Ok((self.data.get(name).map_or(Value::Nil, Value::from), true));
        };
        gaps.iter().try_for_each(|gap| self.budget.handle(gap.len())).at(at)?;
        self.gaps.0.extend(gaps);
        Ok((value, false))
    }

    /// Notes the data behind an output that came to nothing, such as an empty list.
    pub(super) fn note_printed_nothing(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Filtered(input, calls) if !calls.iter().any(|call| call.filter.is_default()) => {
                self.note_printed_nothing(input);
            }
            Expr::Path(path) => {
                let own = path.root.fixed().is_some_and(|name| self.scope.get(name).is_some());
                if !own || matches!(path.root, Key::Attribute(_)) {
                    self.gaps.0.push(&path.written);
                }
            }
            _ => {}
        }
    }

    fn filtered(&mut self, input: &'a Expr, calls: &'a [FilterCall]) -> Outcome<Value<'a>> {
        let start = self.gaps.mark();
        self.deeper(calls.first().map_or(0, |call| call.at), |this| {
            let mut value = this.printable(input)?;
            for FilterCall { at, filter, arguments } in calls {
                let before = this.gaps.mark();
                let mut values = [Value::Nil, Value::Nil];
                for (index, (slot, argument)) in values.iter_mut().zip(arguments).enumerate() {
                    let printed = index == 0 && filter.prints_argument();
                    *slot = if printed { this.printable(argument)? } else { this.value(argument)? };
                }
                value = filter.apply(value, &values[..arguments.len()], this.world).at(*at)?;
                if filter.is_default() {
                    // A default that is itself empty data covers the input, and takes its place.
                    let covered = if value.is_nil() || value.is_empty() { before } else { this.gaps.mark() };
                    this.gaps.0.drain(start..covered);
                }
            }
            Ok(value)
        })
    }

    pub(super) fn holds(&mut self, condition: &'a Condition) -> Outcome<bool> {
        for (test, join) in condition {
            match (self.test(test)?, join) {
                (true, Some(Join::And)) | (false, Some(Join::Or)) => {}
                (settled, _) => return Ok(settled),
            }
        }
        Ok(false)
    }

    fn test(&mut self, Test { at, left, right }: &'a Test) -> Outcome<bool> {
        let at = *at;
        self.budget.spend(1).at(at)?;
        let Some((operator, right)) = right else { return Ok(self.value(left)?.is_truthy()) };
        let accepts = match operator {
            Operator::Equal => return self.equal(at, left, right),
            Operator::NotEqual => return self.equal(at, left, right).map(|equal| !equal),
            Operator::Contains => {
                return self.inspected(at, left)?.contains(&self.inspected(at, right)?, self.budget).at(at);
            }
            Operator::Less => Ordering::is_lt,
            Operator::LessOrEqual => Ordering::is_le,
            Operator::Greater => Ordering::is_gt,
            Operator::GreaterOrEqual => Ordering::is_ge,
        };
        if is_predicate(left) || is_predicate(right) {
            return Ok(false);
        }
        let (left, right) = (self.inspected(at, left)?, self.inspected(at, right)?);
        match left.order(&right) {
            Some(order) => Ok(accepts(order)),
            None if left.is_ordered() && right.is_ordered() => fault(at, left.cannot_compare(&right)),
            None => Ok(false),
        }
    }

    pub(super) fn equal(&mut self, at: usize, left: &'a Expr, right: &'a Expr) -> Outcome<bool> {
        self.budget.spend(1).at(at)?;
        match (left, right) {
            _ if is_predicate(left) && is_predicate(right) => Ok(false),
            (Expr::Blank, other) | (other, Expr::Blank) => Ok(self.inspected(at, other)?.is_blank()),
            (Expr::Empty, other) | (other, Expr::Empty) => Ok(self.value(other)?.is_empty()),
            _ => self.value(left)?.equals(&self.value(right)?, self.budget).at(at),
        }
    }
}

/// In a comparison, `blank` and `empty` are questions about the other side, not values.
fn is_predicate(expr: &Expr) -> bool {
    matches!(expr, Expr::Blank | Expr::Empty)
}

/// `${name}` is the key of exactly that name; failing that, its dots reach into nested objects.
fn attribute<'a>(object: &Value<'a>, name: &str) -> Value<'a> {
    let nested = || name.split('.').try_fold(object.clone(), |object, key| object.entry(key));
    object.entry(name).or_else(nested).unwrap_or_default()
}
