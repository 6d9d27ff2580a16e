//! Strings that remember which of their parts are data.
//!
//! Nothing is escaped until it reaches its destination. So conditions and filters see the same text
//! under every `Escape`, and no part is escaped twice however often it is captured or appended.

use std::{
    ops::{Deref, Range},
    rc::Rc,
};

use crate::{
    Escape,
    budget::Budget,
    error::Fallible,
    escape::{Safe, ends_in_a_query_value},
};

/// What Ruby's `strip` and `split` take for white space.
pub(crate) fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t'..='\r' | '\0')
}

#[derive(Clone)]
pub(crate) enum Text<'a> {
    Borrowed(&'a str, Safe),
    Shared(Rc<Marked>),
}

#[derive(Default)]
pub(crate) struct Marked {
    text: String,
    /// Where each run but the last ends, and where it is safe.
    runs: Vec<(usize, Safe)>,
    last: Safe,
}

impl Marked {
    fn push(&mut self, text: &str, safe: Safe) {
        if text.is_empty() {
            return;
        }
        if safe != self.last && !self.text.is_empty() {
            self.runs.push((self.text.len(), self.last));
        }
        self.last = safe;
        self.text.push_str(text);
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text, _) => text,
            Self::Shared(marked) => &marked.text,
        }
    }
}

impl Text<'_> {
    pub fn new(text: String, safe: Safe) -> Self {
        Self::Shared(Rc::new(Marked { text, runs: Vec::new(), last: safe }))
    }

    pub fn weight(&self) -> usize {
        self.len() + size_of_val(self.marks().0)
    }

    fn marks(&self) -> (&[(usize, Safe)], Safe) {
        match self {
            Self::Borrowed(_, safe) => (&[], *safe),
            Self::Shared(marked) => (&marked.runs, marked.last),
        }
    }

    pub fn runs(&self) -> impl Iterator<Item = (&str, Safe)> {
        self.runs_in(0..self.len())
    }

    fn runs_in(&self, Range { mut start, end }: Range<usize>) -> impl Iterator<Item = (&str, Safe)> {
        let (runs, last) = self.marks();
        let runs = &runs[runs.partition_point(|(run_end, _)| *run_end <= start)..];
        runs.iter().copied().chain([(end, last)]).map_while(move |(run_end, safe)| {
            let run = start..run_end.min(end);
            start = run.end;
            (!run.is_empty()).then(|| (&self[run], safe))
        })
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        match self {
            Self::Borrowed(text, safe) => Self::Borrowed(&text[range], *safe),
            Self::Shared(_) if range.len() == self.len() => self.clone(),
            Self::Shared(_) => {
                let mut marked = Marked::default();
                self.runs_in(range).for_each(|(run, safe)| marked.push(run, safe));
                Self::Shared(Rc::new(marked))
            }
        }
    }

    /// Where a part that was cut from this text lies in it.
    pub fn range_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.as_ptr().addr();
        start..start + part.len()
    }

    pub fn keep(&self, part: &str) -> Self {
        self.slice(self.range_of(part))
    }

    pub fn escaped(&self, escape: Escape, budget: &Budget) -> Fallible<String> {
        let mut out = Builder::for_destination(escape, self.len(), budget);
        out.append(self)?;
        Ok(out.into_string())
    }
}

/// Text that is being put together, within the size limit.
pub(crate) struct Builder<'b> {
    marked: Marked,
    /// Known for the final output, which is escaped as it is written and so needs no marks.
    destination: Option<Escape>,
    pub budget: &'b Budget,
}

impl<'b> Builder<'b> {
    pub fn new(budget: &'b Budget) -> Self {
        Self { marked: Marked::default(), destination: None, budget }
    }

    pub fn for_destination(escape: Escape, capacity: usize, budget: &'b Budget) -> Self {
        let marked = Marked { text: String::with_capacity(capacity), ..Marked::default() };
        Self { marked, destination: Some(escape), budget }
    }

    pub fn len(&self) -> usize {
        self.marked.text.len()
    }

    #[inline]
    pub fn push(&mut self, text: &str, safe: Safe) -> Fallible<()> {
        self.budget.allow_bytes(self.len() + text.len())?;
        match self.destination {
            None => self.marked.push(text, safe),
            Some(escape) if safe.covers(escape) => self.marked.text.push_str(text),
            Some(escape) => {
                let is_in_link = escape == Escape::Html
                    && !safe.covers(Escape::Url)
                    && ends_in_a_query_value(&self.marked.text);
                let escape = if is_in_link { Escape::Url } else { escape };
                escape.write(text, &mut self.marked.text);
                self.budget.allow_bytes(self.len())?;
            }
        }
        Ok(())
    }

    pub fn append(&mut self, text: &Text) -> Fallible<()> {
        self.append_range(text, 0..text.len())
    }

    pub fn append_range(&mut self, text: &Text, range: Range<usize>) -> Fallible<()> {
        text.runs_in(range).try_for_each(|(run, safe)| self.push(run, safe))
    }

    pub fn finish<'a>(self) -> Text<'a> {
        Text::Shared(Rc::new(self.marked))
    }

    pub fn into_string(self) -> String {
        self.marked.text
    }
}
