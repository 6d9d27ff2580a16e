//! Braces inside a tag. Braze skips them there, so its templates often have too few or too many.

use super::{Expr, Parsed, markup::Markup};

/// How the braces around a value are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Braces {
    /// In an output, where only the braces can say where it ends.
    Paired,
    /// In a tag, outside any group.
    Loose,
    /// In a tag, inside a group, which the next `}` belongs to.
    LooseGroup,
}

impl Markup<'_, '_> {
    /// A value and its filters after `{{` or `{`, and whatever closes them.
    pub fn loose_group(&mut self) -> Parsed<Expr> {
        let _ = self.eat("{{-") || self.eat("{{") || self.eat("{");
        let outer = std::mem::replace(&mut self.braces, Braces::LooseGroup);
        let mut expr = if self.at_close() { Expr::Nil } else { self.filtered()? };
        self.braces = outer;
        let _ = ["-}}", "}}", "}", "))"].into_iter().any(|closer| self.eat(closer));
        if let Expr::Path(path) = &mut expr {
            let start = self.at;
            path.keys.extend(self.keys()?);
            path.written.push_str(self.since(start));
        }
        Ok(expr)
    }

    pub fn skip_spare_braces(&mut self) {
        while self.braces == Braces::Loose && self.eat("}") {}
    }
}
