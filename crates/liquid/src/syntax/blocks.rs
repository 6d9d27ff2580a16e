//! Parses a template's structure: the tags that enclose other things.

use std::mem;

use super::{
    Branch, Kind, MAX_BLOCK_DEPTH, MAX_SOURCE_BYTES, Node, Parsed, Usage, When,
    markup::Markup,
    scanner::{Scanner, Tag, Token},
    usage::Notes,
};
use crate::{Error, error::quoted, value::is_space};

pub(crate) fn parse(source: &str) -> Parsed<(Vec<Node>, Usage)> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(Error::new(
            source,
            0,
            format!("the template is over the limit of {MAX_SOURCE_BYTES} bytes"),
        ));
    }
    let mut parser = Parser { source, scanner: Scanner::new(source), notes: Notes::default(), depth: 0 };
    let nodes = parser.all_nodes()?;
    Ok((nodes, parser.notes.finish(source)))
}

struct Parser<'s> {
    source: &'s str,
    scanner: Scanner<'s>,
    notes: Notes,
    depth: usize,
}

impl<'s> Parser<'s> {
    fn all_nodes(&mut self) -> Parsed<Vec<Node>> {
        match self.nodes()? {
            (nodes, None) => Ok(nodes),
            (_, Some(tag)) => Err(self.error(tag, format!("{} has no opening tag", quoted(tag.name)))),
        }
    }

    /// Parses up to the end, or to a tag that divides or closes a block.
    fn nodes(&mut self) -> Parsed<(Vec<Node>, Option<Tag<'s>>)> {
        let mut nodes = Vec::new();
        while let Some(token) = self.scanner.next()? {
            match token {
                Token::Text(_, "") => {}
                Token::Text(at, text) => nodes.push(Node { at, kind: Kind::Text(text.to_owned()) }),
                Token::Output(at) => nodes.push(self.output(at)?),
                Token::Tag(tag)
                    if tag.name.starts_with("end") || matches!(tag.name, "else" | "elsif" | "when") =>
                {
                    return Ok((nodes, Some(tag)));
                }
                Token::Tag(tag) => self.tag(tag, &mut nodes)?,
            }
        }
        Ok((nodes, None))
    }

    fn output(&mut self, at: usize) -> Parsed<Node> {
        let mut markup = Markup::new(self.source, at, &mut self.notes);
        let kind = Kind::Output(markup.output()?);
        self.scanner.resume(markup.at);
        Ok(Node { at, kind })
    }

    fn tag(&mut self, tag: Tag<'s>, nodes: &mut Vec<Node>) -> Parsed<()> {
        let kind = match tag.name {
            "#" => return self.inline_comment(tag),
            "comment" => return self.comment(tag),
            "doc" => return self.verbatim(tag, &["enddoc", "doc"]).map(drop),
            "liquid" => return self.liquid(tag, nodes),
            // These label a message for Braze's own reports and translations.
            "message_extras" => return Ok(()),
            "translation" => return self.body(tag, &[]).map(|(body, _)| nodes.extend(body)),
            "raw" => self.verbatim(tag, &["endraw"]).map(|text| Kind::Raw(text.to_owned())),
            "if" | "unless" => self.conditional(tag),
            "case" => self.case(tag),
            "for" | "tablerow" => self.repetition(tag),
            "capture" => self.capture(tag),
            "ifchanged" => self.body(tag, &[]).map(|(body, _)| Kind::IfChanged(body)),
            _ => self.markup(tag).lone_tag(tag),
        };
        nodes.push(Node { at: tag.at, kind: kind? });
        Ok(())
    }

    /// One part of a block, and the divider after it unless the block ends there.
    fn body(&mut self, opener: Tag<'s>, dividers: &[&str]) -> Parsed<(Vec<Node>, Option<Tag<'s>>)> {
        match self.deeper(opener, Self::nodes)? {
            (nodes, Some(tag)) if tag.name.strip_prefix("end") == Some(opener.name) => Ok((nodes, None)),
            (nodes, Some(tag)) if dividers.contains(&tag.name) => Ok((nodes, Some(tag))),
            (_, Some(tag)) => {
                let (name, line) = (opener.name, self.error(opener, "").line);
                let found = quoted(tag.name);
                Err(self.error(
                    tag,
                    format!("expected `end{name}` for the `{name}` on line {line}, found {found}"),
                ))
            }
            (_, None) => Err(self.unclosed(opener)),
        }
    }

    fn deeper<T>(&mut self, tag: Tag, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_BLOCK_DEPTH {
            return Err(self.error(tag, format!("blocks nest beyond the limit of {MAX_BLOCK_DEPTH} levels")));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn conditional(&mut self, opener: Tag<'s>) -> Parsed<Kind> {
        let (mut branches, mut next) = (Vec::new(), Some(opener));
        while let Some(tag) = next {
            let condition = if tag.name == "else" { None } else { Some(self.markup(tag).condition()?) };
            let body;
            (body, next) = self.body(opener, &["elsif", "else"])?;
            branches.push(Branch { condition, negated: tag.name == "unless", body });
        }
        drop_layout(branches.iter_mut().map(|branch| &mut branch.body).collect());
        Ok(Kind::If(branches))
    }

    fn case(&mut self, opener: Tag<'s>) -> Parsed<Kind> {
        let mut markup = self.markup(opener);
        let subject = markup.value()?;
        markup.end()?;
        let (_, mut next) = self.body(opener, &["when", "else"])?;
        let mut whens = Vec::new();
        while let Some(tag) = next {
            let mut markup = self.markup(tag);
            let values =
                if tag.name == "when" { markup.when()? } else { markup.end().map(|()| Vec::new())? };
            let body;
            (body, next) = self.body(opener, &["when", "else"])?;
            whens.push(When { values, body });
        }
        drop_layout(whens.iter_mut().map(|when| &mut when.body).collect());
        Ok(Kind::Case(subject, whens))
    }

    fn repetition(&mut self, opener: Tag<'s>) -> Parsed<Kind> {
        let mut spec = self.markup(opener).loop_header(opener.name)?;
        let outer = self.notes.bound.len();
        self.notes.bound.extend([spec.variable.clone(), format!("{}loop", opener.name)]);
        let divider;
        (spec.body, divider) = self.body(opener, if opener.name == "for" { &["else"] } else { &[] })?;
        self.notes.bound.truncate(outer);
        if opener.name == "tablerow" {
            return Ok(Kind::TableRow(spec));
        }
        if divider.is_some() {
            spec.otherwise = self.body(opener, &[])?.0;
        }
        drop_layout(vec![&mut spec.body, &mut spec.otherwise]);
        Ok(Kind::For(spec))
    }

    fn capture(&mut self, opener: Tag<'s>) -> Parsed<Kind> {
        let mut markup = self.markup(opener);
        let name = markup.target()?;
        markup.end()?;
        let (body, _) = self.body(opener, &[])?;
        self.notes.assign(&name);
        Ok(Kind::Capture(name, body))
    }

    fn liquid(&mut self, tag: Tag<'s>, nodes: &mut Vec<Node>) -> Parsed<()> {
        let lines = self.scanner.lines_of(tag);
        let outer = mem::replace(&mut self.scanner, lines);
        nodes.extend(self.deeper(tag, Self::all_nodes)?);
        self.scanner = outer;
        Ok(())
    }

    /// The unparsed inside of `raw` or `doc`. `stops` has the closing tag, then any that is refused.
    fn verbatim(&mut self, opener: Tag<'s>, stops: &[&str]) -> Parsed<&'s str> {
        self.markup(opener).end()?;
        if opener.name == "raw" && !self.source[opener.at..].starts_with("{%") {
            return Err(self.error(opener, "`raw` cannot be used inside `liquid`"));
        }
        match self.scanner.verbatim_until(stops)? {
            Some((text, tag)) if tag.name == stops[0] => Ok(text),
            _ => Err(self.unclosed(opener)),
        }
    }

    fn comment(&mut self, opener: Tag<'s>) -> Parsed<()> {
        let mut open = 1;
        while open > 0 {
            match self.scanner.next()?.ok_or_else(|| self.unclosed(opener))? {
                Token::Output(_) => self.scanner.skip_output(),
                Token::Tag(Tag { name: "comment", .. }) => open += 1,
                Token::Tag(Tag { name: "endcomment", .. }) => open -= 1,
                Token::Tag(raw @ Tag { name: "raw", .. }) => {
                    self.scanner.verbatim_until(&["endraw"])?.ok_or_else(|| self.unclosed(raw))?;
                }
                Token::Text(..) | Token::Tag(_) => {}
            }
        }
        Ok(())
    }

    fn inline_comment(&self, tag: Tag) -> Parsed<()> {
        let mut later_lines = self.source[tag.start..tag.end].lines().skip(1).map(str::trim_start);
        if later_lines.all(|line| line.is_empty() || line.starts_with('#')) {
            return Ok(());
        }
        Err(self.error(tag, "each line of this comment must start with `#`"))
    }

    fn markup(&mut self, tag: Tag) -> Markup<'s, '_> {
        Markup::new(&self.source[..tag.end], tag.start, &mut self.notes)
    }

    fn unclosed(&self, opener: Tag) -> Error {
        self.error(opener, format!("this `{0}` is never closed with `end{0}`", opener.name))
    }

    fn error(&self, tag: Tag, message: impl Into<String>) -> Error {
        Error::new(self.source, tag.at, message)
    }
}

/// A block that could print only white space prints nothing: that space was the layout of its tags.
fn drop_layout(bodies: Vec<&mut Vec<Node>>) {
    if bodies.iter().all(|body| is_silent(body)) {
        bodies.into_iter().for_each(|body| body.retain(|node| !matches!(node.kind, Kind::Text(_))));
    }
}

fn is_silent(nodes: &[Node]) -> bool {
    nodes.iter().all(|node| match &node.kind {
        Kind::Text(text) => text.chars().all(is_space),
        Kind::Raw(text) => text.is_empty(),
        Kind::Assign(..) | Kind::Capture(..) => true,
        Kind::If(branches) => branches.iter().all(|branch| is_silent(&branch.body)),
        Kind::Case(_, whens) => whens.iter().all(|when| is_silent(&when.body)),
        Kind::For(spec) | Kind::TableRow(spec) => is_silent(&spec.body) && is_silent(&spec.otherwise),
        Kind::IfChanged(body) => is_silent(body),
        _ => false,
    })
}
