//! What a template refers to, noted while it is parsed.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Expr, Key, Path};
use crate::error::Locator;

/// Something that a template reads from its data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// The path's names, up to its first position or computed key: `a.b[0].c` is `["a", "b"]`.
    pub path: Vec<String>,
    /// Where it is first read.
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Usage {
    pub variables: Vec<Variable>,
    pub content_blocks: BTreeSet<String>,
    pub catalogs: BTreeSet<String>,
    pub credentials: BTreeSet<String>,
    pub has_lookups: bool,
}

#[derive(Default)]
pub(super) struct Notes {
    usage: Usage,
    /// Each path, and where it is first read.
    reads: HashMap<Vec<String>, usize>,
    assigned: HashSet<String>,
    /// The names that the enclosing loops bind.
    pub bound: Vec<String>,
}

impl Notes {
    pub fn assign(&mut self, name: &str) {
        self.assigned.insert(name.to_owned());
    }

    pub fn read(&mut self, path: &Path) {
        let Some(root) = path.root.fixed() else { return };
        let own = self.assigned.contains(root) || self.bound.iter().any(|name| name == root);
        if !own || matches!(path.root, Key::Attribute(_)) {
            let names = [root].into_iter().chain(path.keys.iter().map_while(Key::fixed));
            self.reads.entry(names.map(str::to_owned).collect()).or_insert(path.at);
        }
    }

    pub fn lookup(&mut self) {
        self.usage.has_lookups = true;
    }

    pub fn content_block(&mut self, name: &Expr) {
        self.lookup();
        if let Expr::Text(name) = name {
            self.usage.content_blocks.insert(name.clone());
        }
    }

    pub fn catalog(&mut self, name: &Expr) {
        self.lookup();
        if let Expr::Text(name) = name {
            self.usage.catalogs.insert(name.clone());
        }
    }

    pub fn credential(&mut self, name: &Expr) {
        if let Expr::Text(name) = name {
            self.usage.credentials.insert(name.clone());
        }
    }

    pub fn finish(self, source: &str) -> Usage {
        let mut reads = Vec::from_iter(self.reads);
        reads.sort_unstable_by_key(|(_, at)| *at);
        let mut locator = Locator::new(source);
        let variables = reads.into_iter().map(|(path, at)| {
            let (line, column) = locator.locate(at);
            Variable { path, line, column }
        });
        Usage { variables: variables.collect(), ..self.usage }
    }
}
