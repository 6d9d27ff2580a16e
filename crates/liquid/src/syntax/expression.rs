//! Parses values, paths, filters and conditions.

use super::{
    Condition, Expr, FilterCall, Join, Key, MAX_EXPRESSION_DEPTH, Operator, Parsed, Path, Test,
    braces::Braces, markup::Markup,
};
use crate::{error::quoted, filters, value::Number};

const OPERATORS: [(&str, Operator); 7] = [
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<>", Operator::NotEqual),
    ("<=", Operator::LessOrEqual),
    (">=", Operator::GreaterOrEqual),
    ("<", Operator::Less),
    (">", Operator::Greater),
];

impl Markup<'_, '_> {
    /// `{{ value | filters }}`, as an output or as Braze's grouping inside one.
    pub fn output(&mut self) -> Parsed<Expr> {
        let at = self.position();
        self.at += if self.rest().starts_with("{{-") { 3 } else { 2 };
        let outer = std::mem::replace(&mut self.braces, Braces::Paired);
        let expr = if self.at_close() { Expr::Nil } else { self.filtered()? };
        self.braces = outer;
        if self.eat("}}") || self.eat("-}}") {
            Ok(expr)
        } else if self.rest().contains("}}") {
            Err(self.expected("`|` or `}}`"))
        } else {
            Err(self.error(at, "this `{{` is never closed with `}}`"))
        }
    }

    pub fn at_close(&mut self) -> bool {
        let rest = self.rest();
        rest.is_empty() || rest.starts_with("}}") || rest.starts_with("-}}")
    }

    pub fn filtered(&mut self) -> Parsed<Expr> {
        let input = self.value()?;
        let mut calls = Vec::new();
        while !self.rest().starts_with("||") && self.eat("|") && !self.at_close() {
            calls.push(self.filter_call()?);
            self.skip_spare_braces();
        }
        Ok(if calls.is_empty() { input } else { Expr::Filtered(Box::new(input), calls) })
    }

    fn filter_call(&mut self) -> Parsed<FilterCall> {
        let at = self.position();
        let name = self.expect_name("a filter's name")?;
        let filter = filters::named(name).map_err(|why| self.error(at, why))?;
        let (mut arguments, mut allow_false) = (Vec::new(), None);
        let mut more = self.eat(":");
        while more && !self.at_close() && !self.rest().starts_with('|') {
            match self.label() {
                None => arguments.push(self.value()?),
                Some("allow_false") if filter.is_default() => allow_false = Some(self.value()?),
                Some(label) => {
                    return Err(self.error(at, format!("`{name}` has no option {}", quoted(label))));
                }
            }
            more = self.eat(",");
        }
        filter.check_arity(arguments.len()).map_err(|why| self.error(at, why))?;
        if filter.is_default() {
            arguments.resize(1, Expr::Empty);
            arguments.extend(allow_false);
        }
        Ok(FilterCall { at, filter, arguments })
    }

    pub fn value(&mut self) -> Parsed<Expr> {
        if self.depth == MAX_EXPRESSION_DEPTH {
            let message = format!("expressions nest beyond the limit of {MAX_EXPRESSION_DEPTH} levels");
            return Err(self.error(self.at, message));
        }
        self.depth += 1;
        let value = self.unguarded_value();
        self.depth -= 1;
        self.skip_spare_braces();
        value
    }

    fn unguarded_value(&mut self) -> Parsed<Expr> {
        let at = self.position();
        if self.braces != Braces::Paired && self.rest().starts_with('{') {
            self.loose_group()
        } else if self.rest().starts_with("{{") {
            self.output()
        } else if let Some(text) = self.string()? {
            Ok(Expr::Text(text.to_owned()))
        } else if let Some(number) = self.number()? {
            Ok(Expr::Number(number))
        } else if self.eat("(") {
            let first = self.value()?;
            if !self.eat("..") {
                return Err(self.error(at, "parentheses only make a range, such as `(1..5)`"));
            }
            let last = self.value()?;
            self.expect(")")?;
            Ok(Expr::Range { at, ends: Box::new([first, last]) })
        } else {
            self.path()
        }
    }

    fn number(&mut self) -> Parsed<Option<Number>> {
        let rest = self.rest();
        let digits = |from: usize| rest[from..].bytes().take_while(u8::is_ascii_digit).count();
        let sign = usize::from(rest.starts_with('-'));
        let mut length = sign + digits(sign);
        if length == sign {
            return Ok(None);
        }
        if rest[length..].starts_with('.') && digits(length + 1) > 0 {
            length += 1 + digits(length + 1);
        }
        let number =
            Number::parse(&rest[..length]).ok_or_else(|| self.error(self.at, "the number is too large"))?;
        self.at += length;
        Ok(Some(number))
    }

    fn path(&mut self) -> Parsed<Expr> {
        let at = self.position();
        let root = if self.eat("[") { self.index()? } else { self.key("a value")? };
        let keys = self.keys()?;
        if let Key::Name(name) = &root {
            match (name.as_str(), keys.as_slice()) {
                ("nil" | "null", []) => return Ok(Expr::Nil),
                ("true", []) => return Ok(Expr::Bool(true)),
                ("false", []) => return Ok(Expr::Bool(false)),
                ("blank", []) => return Ok(Expr::Blank),
                ("empty", []) => return Ok(Expr::Empty),
                ("content_blocks", [key]) => return Ok(self.content_block(at, key)),
                _ => {}
            }
        }
        let path = Path { at, written: self.since(at).to_owned(), root, keys };
        self.notes.read(&path);
        Ok(Expr::Path(Box::new(path)))
    }

    /// Each `.name` and `[index]` that comes next.
    pub fn keys(&mut self) -> Parsed<Vec<Key>> {
        let mut keys = Vec::new();
        loop {
            if self.eat("[") {
                keys.push(self.index()?);
            } else if !self.rest().starts_with("..") && self.eat(".") {
                keys.push(self.key("a name after `.`")?);
            } else {
                return Ok(keys);
            }
        }
    }

    fn content_block(&mut self, at: usize, key: &Key) -> Expr {
        let name = match key {
            Key::Name(name) | Key::Attribute(name) => Expr::Text(name.clone()),
            Key::Index(name) => name.clone(),
        };
        self.notes.content_block(&name);
        Expr::ContentBlock { at, name: Box::new(name) }
    }

    fn index(&mut self) -> Parsed<Key> {
        let index = self.value()?;
        self.expect("]")?;
        Ok(Key::Index(index))
    }

    /// `name` or `${any text}`.
    fn key(&mut self, what: &str) -> Parsed<Key> {
        let at = self.position();
        if !self.eat("${") {
            let unopened = self.braces != Braces::Paired && self.eat("$");
            let name = self.expect_name(what)?.to_owned();
            return Ok(if unopened { Key::Attribute(name) } else { Key::Name(name) });
        }
        let Some((name, _)) = self.rest().split_once('}') else {
            return Err(self.error(at, "this `${` is never closed with `}`"));
        };
        self.at += name.len() + 1;
        Ok(Key::Attribute(name.trim_end().to_owned()))
    }

    /// The whole of an `if`, `elsif` or `unless` tag.
    pub fn condition(&mut self) -> Parsed<Condition> {
        let mut tests = Vec::new();
        loop {
            let test = self.test()?;
            if self.eat_word("and") || self.eat("&&") {
                tests.push((test, Some(Join::And)));
            } else if self.eat_word("or") || self.eat("||") {
                tests.push((test, Some(Join::Or)));
            } else if self.at_end() {
                tests.push((test, None));
                return Ok(tests);
            } else if self.rest().starts_with('|') {
                return Err(self.error(self.at, "a condition takes no filters; `assign` the result first"));
            } else {
                return Err(self.expected("a comparison, `and` or `or`"));
            }
        }
    }

    fn test(&mut self) -> Parsed<Test> {
        let at = self.position();
        let left = self.value()?;
        Ok(Test { at, left, right: self.comparison()? })
    }

    /// An operator and the value after it.
    pub fn comparison(&mut self) -> Parsed<Option<(Operator, Expr)>> {
        let sign = OPERATORS.iter().find(|(sign, _)| self.eat(sign)).map(|(_, operator)| *operator);
        let operator = sign.or_else(|| self.eat_word("contains").then_some(Operator::Contains));
        operator.map(|operator| Ok((operator, self.value()?))).transpose()
    }
}
