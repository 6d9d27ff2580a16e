//! The bounds on one render, and the count of what it has spent.

use std::cell::Cell;

use crate::error::Fallible;

/// Reading or writing this much text counts as one step.
const BYTES_PER_STEP: usize = 64;

/// What one render may use. The defaults are far above what a real message needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Tags, outputs, filters, loop turns and list items visited, plus one for each 64 bytes handled.
    pub steps: usize,
    /// Blocks and content blocks inside one another.
    pub depth: usize,
    /// The size of the output, and of each string made on the way.
    pub bytes: usize,
    /// The length of each list that a filter makes.
    pub items: usize,
    /// Different questions put to the resolver.
    pub lookups: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 5_000_000, depth: 100, bytes: 10_000_000, items: 1_000_000, lookups: 200 }
    }
}

pub(crate) struct Budget {
    pub limits: Limits,
    spent: Cell<usize>,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, spent: Cell::new(0) }
    }

    pub fn spent(&self) -> usize {
        self.spent.get()
    }

    #[inline]
    pub fn spend(&self, steps: usize) -> Fallible<()> {
        self.spent.set(self.spent.get().saturating_add(steps));
        if self.spent.get() > self.limits.steps {
            return Err(over("the template takes more than", self.limits.steps, "steps"));
        }
        Ok(())
    }

    /// Spends one step, and more for long text.
    #[inline]
    pub fn handle(&self, bytes: usize) -> Fallible<()> {
        self.spend(1 + bytes / BYTES_PER_STEP)
    }

    #[inline]
    pub fn allow_bytes(&self, bytes: usize) -> Fallible<()> {
        if bytes > self.limits.bytes {
            return Err(over("the text grows beyond", self.limits.bytes, "bytes"));
        }
        Ok(())
    }

    pub fn allow_items(&self, items: usize) -> Fallible<()> {
        if items > self.limits.items {
            return Err(over("the list grows beyond", self.limits.items, "items"));
        }
        Ok(())
    }
}

#[cold]
fn over(what: &str, limit: usize, unit: &str) -> String {
    format!("{what} the limit of {limit} {unit}")
}
