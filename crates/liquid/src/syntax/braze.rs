//! Parses Braze's tags, whose arguments are plain words with `{{ }}` among them.

use super::{Catalog, ConnectedContent, Expr, Kind, Node, Parsed, Wanted, markup::Markup, scanner::Tag};
use crate::{error::quoted, value::is_space};

impl<'s> Markup<'s, '_> {
    pub fn abort_message(&mut self) -> Parsed<Kind> {
        let bracketed = self.eat("(");
        let reason = if self.at_end() || self.rest().starts_with(')') { None } else { Some(self.reason()?) };
        if bracketed {
            self.expect(")")?;
        }
        Ok(Kind::Abort(reason))
    }

    /// Quoted text runs to the last such quote, so that it may hold an apostrophe.
    fn reason(&mut self) -> Parsed<Expr> {
        let rest = self.rest();
        let quoted = |quote| rest.strip_prefix(quote)?.rsplit_once(quote);
        let Some((text, _)) = quoted('"').or_else(|| quoted('\'')) else { return self.value() };
        self.at += text.len() + 2;
        Ok(Expr::Text(text.to_owned()))
    }

    pub fn catalog(&mut self, tag: Tag) -> Parsed<Kind> {
        let name = self.word("a catalog's name")?;
        self.notes.catalog(&name);
        let wanted = if tag.name == "catalog_items" {
            let mut ids = vec![self.word("an item's id")?];
            while !self.at_end() && !at_option(self.rest()) {
                ids.push(self.word("an item's id")?);
            }
            Wanted::Ids(ids)
        } else {
            Wanted::Selection(self.word("a selection's name")?)
        };
        let rerender = self.eat(":rerender");
        self.notes.assign("items");
        Ok(Kind::Catalog(Box::new(Catalog { name, wanted, rerender })))
    }

    pub fn connected_content(&mut self) -> Parsed<Kind> {
        let mut call = Box::new(ConnectedContent {
            url: self.word("a URL")?,
            method: None,
            headers: None,
            body: None,
            content_type: None,
            credentials: None,
            cache_max_age: None,
            save: None,
            no_cache: false,
            retry: false,
            rerender: false,
        });
        while self.eat(":") {
            let at = self.at - 1;
            match self.expect_name("an option's name")? {
                "method" => call.method = Some(self.word("a method")?),
                "headers" => call.headers = Some(self.phrase("headers")?),
                "body" => call.body = Some(self.phrase("a body")?),
                "content_type" => call.content_type = Some(self.phrase("a content type")?),
                "basic_auth" | "auth_credentials" => {
                    let name = self.word("a credential's name")?;
                    self.notes.credential(&name);
                    call.credentials = Some(name);
                }
                "cache_max_age" => call.cache_max_age = Some(self.word("a number of seconds")?),
                "save" => call.save = Some(self.target()?),
                "no_cache" => call.no_cache = true,
                "retry" => call.retry = true,
                "rerender" => call.rerender = true,
                option => {
                    return Err(
                        self.error(at, format!("`connected_content` has no option {}", quoted(option)))
                    );
                }
            }
        }
        self.notes.lookup();
        self.notes.assign(call.save.as_deref().unwrap_or(ConnectedContent::UNSAVED));
        Ok(Kind::ConnectedContent(call))
    }

    /// An argument that ends at white space, unless it is quoted.
    fn word(&mut self, what: &str) -> Parsed<Expr> {
        let rest = self.rest();
        let after_path = rest.trim_start_matches(|next: char| next.is_alphanumeric() || "_.".contains(next));
        if after_path.starts_with("${") && !after_path.starts_with("${{") {
            return self.value();
        }
        self.argument(what, |rest| rest.starts_with(is_space))
    }

    /// An argument that ends at the next option that is not inside a JSON value.
    fn phrase(&mut self, what: &str) -> Parsed<Expr> {
        let json = self.rest().starts_with(['{', '[']) && !self.rest().starts_with("{{");
        let (mut open, mut in_string, mut escaped, mut spaced) = (0_usize, false, false, false);
        self.argument(what, |rest| {
            match rest.as_bytes()[0] {
                _ if !json => {}
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'"' => in_string = !in_string,
                b'{' | b'[' if !in_string => open += 1,
                b'}' | b']' if !in_string => open = open.saturating_sub(1),
                _ => {}
            }
            // Each run of white space is looked past once.
            let was_spaced = std::mem::replace(&mut spaced, rest.starts_with(is_space));
            open == 0 && spaced && !was_spaced && {
                let next = rest.trim_start_matches(is_space);
                next.is_empty() || at_option(next)
            }
        })
    }

    fn argument(&mut self, what: &str, ends: impl FnMut(&str) -> bool) -> Parsed<Expr> {
        let (at, rest) = (self.position(), self.rest());
        if rest.is_empty() || at_option(rest) {
            return Err(self.expected(what));
        }
        let Some(quote) = rest.get(..1).filter(|first| ["\"", "'"].contains(first)) else {
            return self.interpolated(ends);
        };
        self.at += 1;
        let argument = self.interpolated(|rest| rest.starts_with(quote))?;
        if self.eat(quote) { Ok(argument) } else { Err(self.error(at, "this quote is never closed")) }
    }

    /// Text and outputs, up to where `ends` says. It is asked once at each character of the text.
    fn interpolated(&mut self, mut ends: impl FnMut(&str) -> bool) -> Parsed<Expr> {
        let mut nodes: Vec<Node> = Vec::new();
        loop {
            let (at, rest): (usize, &'s str) = (self.at, &self.source[self.at..]);
            if rest.starts_with("{{") {
                nodes.push(Node { at, kind: Kind::Output(self.output()?) });
                continue;
            }
            let stops = |index: &usize| rest[*index..].starts_with("{{") || ends(&rest[*index..]);
            let length = rest.char_indices().map(|(index, _)| index).find(stops).unwrap_or(rest.len());
            if length > 0 {
                nodes.push(Node { at, kind: Kind::Text(rest[..length].to_owned()) });
            }
            self.at += length;
            if !rest[length..].starts_with("{{") {
                break;
            }
        }
        Ok(match nodes.as_slice() {
            [Node { kind: Kind::Text(text), .. }] => Expr::Text(text.clone()),
            [Node { kind: Kind::Output(expr), .. }] => expr.clone(),
            _ => Expr::Interpolated(nodes),
        })
    }
}

/// Why a tag is refused. Some of Braze's stand for data that only Braze holds.
pub(super) fn unknown_tag(name: &str) -> String {
    let missing = match name {
        "promotion" => "promotion codes; pass the code in as data",
        "shopping_cart" => "shopping carts; pass the cart in as data",
        "landing_page_url" => "landing pages; write the page's URL",
        _ => return format!("unknown tag {}", quoted(name)),
    };
    format!(
        "Braze's `{name}` tag is not supported, as Errand keeps no {missing}, or fetch it with `connected_content`"
    )
}

fn at_option(text: &str) -> bool {
    text.strip_prefix(':').is_some_and(|name| name.starts_with(char::is_alphabetic))
}
