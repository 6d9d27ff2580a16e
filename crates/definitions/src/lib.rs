//! Definitions of every kind as YAML documents: reading them with their places, applying them,
//! their history, diffs and export. The kinds themselves belong to the features.

mod apply;
mod document;
mod gate;
mod history;
mod kind;
mod users;
mod view;
mod yaml;

use std::sync::Arc;

use errand_store::{Db, Secrets};

pub use self::{
    apply::{Applied, Change, Effect, Stage},
    document::Document,
    gate::{Gate, Publishing},
    kind::Kind,
    view::{Checked, Definition, DefinitionSummary},
    yaml::{from_yaml, to_yaml},
};

/// A workspace's definitions.
pub struct Definitions {
    db: Db,
    secrets: Arc<Secrets>,
    /// In the order of an export: what is used comes before what uses it.
    kinds: Vec<Kind>,
    gates: Vec<Arc<dyn Gate>>,
}

impl Definitions {
    pub fn new(db: Db, secrets: Arc<Secrets>, kinds: Vec<Kind>) -> Self {
        Self { db, secrets, kinds, gates: Vec::new() }
    }

    /// Lets `gate` refuse any publication.
    pub fn with_gate(mut self, gate: Arc<dyn Gate>) -> Self {
        self.gates.push(gate);
        self
    }

    /// Whether definitions of this kind are for admins to change.
    pub fn is_setting(&self, kind: &str) -> bool {
        self.kind(kind).is_ok_and(|kind| kind.is_setting)
    }

    fn kind(&self, name: &str) -> Result<&Kind, String> {
        self.kinds.iter().find(|kind| kind.name == name).ok_or_else(|| {
            let known: Vec<_> = self.kinds.iter().map(|kind| kind.name).collect();
            format!("unknown kind {name:?}; known: {}", known.join(", "))
        })
    }
}
