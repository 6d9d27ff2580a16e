//! What a feature says about its kind of definition, so that saving, checking, history and export
//! are the same code for every kind.

use std::fmt;

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Conn, Result, Secret,
    definitions::{self, Key},
};

/// The body of a definition, as a person types it.
pub trait Spec: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const KIND: &'static str;
    /// Whether it is for admins to change: it holds secrets, or bounds what others may spend.
    const IS_SETTING: bool = false;
    /// Whether its feature heeds the state `paused`.
    const CAN_PAUSE: bool = false;

    /// The faults that show without looking at any other definition.
    fn check(&self, _name: &str) -> Vec<Problem> {
        Vec::new()
    }

    /// The faults that show only beside the workspace's other definitions.
    fn check_in(&self, _conn: &mut Conn, _name: &str) -> impl Future<Output = Result<Vec<Problem>>> + Send {
        async { Ok(Vec::new()) }
    }

    /// Runs in the transaction that publishes, pauses or resumes it or what it uses. For a kind that can pause,
    /// also in the one that archives it.
    fn take_effect(&self, _tx: &mut Conn, _name: &str, _now: i64) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Makes it fit to be published as a copy of itself.
    fn become_copy(&mut self) {}

    fn references(&self) -> Vec<Reference> {
        Vec::new()
    }

    /// Each secret, with the name of its field.
    fn secrets(&mut self) -> Vec<(&'static str, &mut Secret)> {
        Vec::new()
    }

    /// Where its secrets are sent. A stored secret is never used for anywhere else, so restoring
    /// an old address cannot send it a newer key.
    fn audience(&self) -> String {
        String::new()
    }

    fn key(name: &str) -> Key {
        Key::new(Self::KIND, name)
    }

    /// The published version, which must be there.
    fn require(conn: &mut Conn, name: &str) -> impl Future<Output = Result<Self>> + Send {
        async move { definitions::require(conn, &Self::key(name)).await?.parse() }
    }

    fn published(conn: &mut Conn, name: &str) -> impl Future<Output = Result<Option<Self>>> + Send {
        async move {
            definitions::published(conn, &Self::key(name)).await?.map(|version| version.parse()).transpose()
        }
    }
}

/// A use of another definition.
#[derive(Debug, Clone)]
pub struct Reference {
    /// The top-level field that names it.
    pub field: &'static str,
    /// The keys and indexes from there on.
    pub within: Vec<String>,
    pub key: Key,
    /// Whether it also works undefined, as the provider `openai` does.
    pub optional: bool,
}

impl Reference {
    pub fn new(field: &'static str, kind: &str, name: &str) -> Self {
        Self { field, within: Vec::new(), key: Key::new(kind, name), optional: false }
    }
}

/// A fault in a document, at a path of keys and indexes within it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Problem {
    pub path: Vec<String>,
    pub message: String,
    /// Within the text at `path`, such as a template, from 1. With no `path`, within the whole YAML.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
}

impl Problem {
    pub fn at(path: &[&str], message: impl Into<String>) -> Self {
        let path = path.iter().map(|&step| step.to_owned()).collect();
        Self { path, message: message.into(), line: None, column: None }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path.join("."))?;
        }
        f.write_str(&self.message)?;
        match self.line.zip(self.column).filter(|_| !self.path.is_empty()) {
            Some((line, column)) => write!(f, " (line {line}, column {column} of the template)"),
            None => Ok(()),
        }
    }
}
