//! Who is asking.

use std::fmt;

use crate::{Error, Result, Role, Scope};

/// A signed-in person, an API key, or someone at the command line.
#[derive(Debug, Clone)]
pub struct Caller {
    pub(crate) who: Who,
    pub(crate) author: String,
    pub(crate) scopes: Vec<Scope>,
    /// When a key stops working. No key that it makes outlasts it.
    pub(crate) expires_at: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Who {
    User(i64),
    Key(i64),
    /// Whoever can open the database can do anything.
    Operator,
}

impl fmt::Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User(id) => write!(f, "user:{id}"),
            Self::Key(id) => write!(f, "key:{id}"),
            Self::Operator => f.write_str("cli"),
        }
    }
}

impl Caller {
    /// Someone at the command line, by the name of their account on the machine.
    pub fn operator(name: &str) -> Self {
        Self { who: Who::Operator, author: name.to_owned(), scopes: Scope::ALL.into(), expires_at: None }
    }

    pub(crate) fn user(id: i64, name: String, role: Role) -> Self {
        Self { who: Who::User(id), author: name, scopes: role.scopes(), expires_at: None }
    }

    /// The name that versions and the audit log credit.
    pub fn author(&self) -> &str {
        &self.author
    }

    /// Never changes, and is never shared with another person or key.
    pub fn id(&self) -> String {
        self.who.to_string()
    }

    pub fn who(&self) -> Who {
        self.who
    }

    pub fn scopes(&self) -> &[Scope] {
        &self.scopes
    }

    pub fn can(&self, scope: Scope) -> bool {
        self.scopes.contains(&scope)
    }

    /// Nobody hands out, or takes away, more than they have themselves.
    pub(crate) fn must_hold(&self, scopes: &[Scope]) -> Result<()> {
        match scopes.iter().find(|&&scope| !self.can(scope)) {
            Some(scope) => Err(Error::Forbidden(format!("this involves the scope {scope}, which you lack"))),
            None => Ok(()),
        }
    }
}
