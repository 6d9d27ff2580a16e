//! Parses the insides of Liquid's standard tags.

use super::{Cycle, Expr, Kind, Loop, Parsed, Partial, braze, markup::Markup, scanner::Tag};
use crate::error::quoted;

/// The tags that editors offer.
#[rustfmt::skip]
pub const TAGS: &[&str] = &[
    "if", "elsif", "else", "endif", "unless", "endunless", "case", "when", "endcase", "for", "endfor", "break",
    "continue", "assign", "capture", "endcapture", "comment", "endcomment", "raw", "endraw", "cycle", "echo",
    "increment", "decrement", "liquid", "include", "render", "abort_message", "random", "catalog_items",
    "catalog_selection_items", "connected_content",
];

impl Markup<'_, '_> {
    /// A tag that encloses nothing.
    pub fn lone_tag(&mut self, tag: Tag) -> Parsed<Kind> {
        let kind = match tag.name {
            "assign" => self.assign()?,
            "echo" if self.at_end() => Kind::Output(Expr::Nil),
            "echo" => Kind::Output(self.filtered()?),
            "break" => Kind::Break,
            "continue" => Kind::Continue,
            "cycle" => self.cycle()?,
            "increment" => Kind::Increment(self.counter()?),
            "decrement" => Kind::Decrement(self.counter()?),
            "include" => Kind::Include(self.partial()?),
            "render" if self.rest().starts_with(['"', '\'']) => Kind::Render(self.partial()?),
            "render" => return Err(self.expected("a content block's name in quotes")),
            "abort_message" => self.abort_message()?,
            "random" if self.at_end() => Kind::Random(None),
            "random" => Kind::Random(Some(self.value()?)),
            "catalog_items" | "catalog_selection_items" => self.catalog(tag)?,
            "connected_content" => self.connected_content()?,
            "" => return Err(self.expected("a tag's name")),
            name => return Err(self.error(tag.at, braze::unknown_tag(name))),
        };
        self.end()?;
        Ok(kind)
    }

    fn assign(&mut self) -> Parsed<Kind> {
        let name = self.target()?;
        self.expect("=")?;
        let value = self.filtered()?;
        if matches!(value, Expr::Filtered(..)) {
            // Braze ignores a comparison after a filter, and one of its published examples has one.
            self.comparison()?;
        }
        self.notes.assign(&name);
        Ok(Kind::Assign(name, value))
    }

    fn counter(&mut self) -> Parsed<String> {
        self.target().inspect(|name| self.notes.assign(name))
    }

    fn cycle(&mut self) -> Parsed<Kind> {
        let at = self.position();
        let mut values = vec![self.value()?];
        let mut group = None;
        if self.eat(":") {
            group = values.pop();
            values.push(self.value()?);
        }
        while self.eat(",") && !self.at_end() {
            values.push(self.value()?);
        }
        // Unnamed cycles share a position when they list the same literals; the others stand alone.
        let group =
            group.unwrap_or_else(|| match values.iter().any(|value| matches!(value, Expr::Path(_))) {
                true => Expr::Text(format!("\0{at}{}", self.since(at))),
                false => Expr::Text(format!("\0{values:?}")),
            });
        Ok(Kind::Cycle(Box::new(Cycle { group, values })))
    }

    fn partial(&mut self) -> Parsed<Box<Partial>> {
        let name = self.value()?;
        self.notes.content_block(&name);
        let mut partial = Partial { name, subject: None, repeats: false, alias: None, arguments: Vec::new() };
        loop {
            self.eat(",");
            if let Some(label) = self.label() {
                partial.arguments.push((label.to_owned(), self.value()?));
            } else if self.eat_word("with") {
                partial.subject = Some(self.value()?);
            } else if self.eat_word("for") {
                (partial.subject, partial.repeats) = (Some(self.value()?), true);
            } else if self.eat_word("as") {
                partial.alias = Some(self.target()?);
            } else {
                return Ok(Box::new(partial));
            }
        }
    }

    /// Like Ruby Liquid, this ignores whatever follows the list of values.
    pub fn when(&mut self) -> Parsed<Vec<Expr>> {
        let mut values = vec![self.value()?];
        while self.eat(",") || self.eat_word("or") {
            values.push(self.value()?);
        }
        Ok(values)
    }

    /// The opening tag of a `for` or a `tablerow`.
    pub fn loop_header(&mut self, tag: &str) -> Parsed<Box<Loop>> {
        let variable = self.expect_name("a name for the loop's variable")?;
        if !self.eat_word("in") {
            return Err(self.expected("`in`"));
        }
        let start = self.at;
        let mut spec = Box::new(Loop {
            variable: variable.to_owned(),
            collection: self.value()?,
            name: format!("{variable}-{}", self.since(start)),
            limit: None,
            offset: None,
            continues: false,
            reversed: false,
            columns: None,
            body: Vec::new(),
            otherwise: Vec::new(),
        });
        loop {
            self.eat(",");
            let at = self.position();
            match (self.label(), tag) {
                (Some("limit"), _) => spec.limit = Some(self.value()?),
                (Some("offset"), "for") if self.eat_word("continue") => spec.continues = true,
                (Some("offset"), _) => spec.offset = Some(self.value()?),
                (Some("cols"), "tablerow") => spec.columns = Some(self.value()?),
                (Some(label), _) => {
                    return Err(self.error(at, format!("`{tag}` has no option {}", quoted(label))));
                }
                (None, "for") if self.eat_word("reversed") => spec.reversed = true,
                (None, _) => return self.end().map(|()| spec),
            }
        }
    }
}
