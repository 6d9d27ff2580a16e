//! What a caller may do: scopes, and the roles that bundle them.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One thing that a person or a key may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Scope {
    #[serde(rename = "definitions:read")]
    DefinitionsRead,
    #[serde(rename = "definitions:write")]
    DefinitionsWrite,
    #[serde(rename = "runs:read")]
    RunsRead,
    #[serde(rename = "runs:start")]
    RunsStart,
    #[serde(rename = "catalogs:read")]
    CatalogsRead,
    #[serde(rename = "catalogs:write")]
    CatalogsWrite,
    #[serde(rename = "people:read")]
    PeopleRead,
    #[serde(rename = "people:write")]
    PeopleWrite,
    #[serde(rename = "inbox:read")]
    InboxRead,
    #[serde(rename = "inbox:write")]
    InboxWrite,
    #[serde(rename = "system:read")]
    SystemRead,
    #[serde(rename = "settings:write")]
    SettingsWrite,
    #[serde(rename = "access:admin")]
    AccessAdmin,
}

impl Scope {
    pub const ALL: [Self; 13] = [
        Self::DefinitionsRead,
        Self::DefinitionsWrite,
        Self::RunsRead,
        Self::RunsStart,
        Self::CatalogsRead,
        Self::CatalogsWrite,
        Self::PeopleRead,
        Self::PeopleWrite,
        Self::InboxRead,
        Self::InboxWrite,
        Self::SystemRead,
        Self::SettingsWrite,
        Self::AccessAdmin,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::DefinitionsRead => "definitions:read",
            Self::DefinitionsWrite => "definitions:write",
            Self::RunsRead => "runs:read",
            Self::RunsStart => "runs:start",
            Self::CatalogsRead => "catalogs:read",
            Self::CatalogsWrite => "catalogs:write",
            Self::PeopleRead => "people:read",
            Self::PeopleWrite => "people:write",
            Self::InboxRead => "inbox:read",
            Self::InboxWrite => "inbox:write",
            Self::SystemRead => "system:read",
            Self::SettingsWrite => "settings:write",
            Self::AccessAdmin => "access:admin",
        }
    }

    /// The roles that have it, the narrowest first.
    pub fn roles(self) -> &'static [Role] {
        use Role::{Admin, Editor, Support, Viewer};
        match self {
            Self::InboxRead => &[Support, Viewer, Editor, Admin],
            Self::InboxWrite => &[Support, Editor, Admin],
            Self::DefinitionsRead
            | Self::RunsRead
            | Self::CatalogsRead
            | Self::PeopleRead
            | Self::SystemRead => &[Viewer, Editor, Admin],
            Self::DefinitionsWrite | Self::RunsStart | Self::CatalogsWrite | Self::PeopleWrite => {
                &[Editor, Admin]
            }
            Self::SettingsWrite | Self::AccessAdmin => &[Admin],
        }
    }
}

/// Support works the inbox, and sees nothing else. A viewer reads. An editor also changes agents and catalogs,
/// starts runs and works the inbox. An admin also manages providers, budgets, people and keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Support,
    Viewer,
    Editor,
    Admin,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Support, Self::Viewer, Self::Editor, Self::Admin];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Support => "support",
            Self::Viewer => "viewer",
            Self::Editor => "editor",
            Self::Admin => "admin",
        }
    }

    pub fn scopes(self) -> Vec<Scope> {
        Scope::ALL.into_iter().filter(|scope| scope.roles().contains(&self)).collect()
    }
}

/// Lets a command line and a database column spell a value as the API does.
macro_rules! as_text {
    ($type:ty, $noun:literal) => {
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl FromStr for $type {
            type Err = errand_store::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Self::ALL.into_iter().find(|one| one.as_str().eq_ignore_ascii_case(text)).ok_or_else(|| {
                    let known = Self::ALL.map(Self::as_str).join(", ");
                    errand_store::Error::Invalid(format!("unknown {} {text:?}; use one of {known}", $noun))
                })
            }
        }
    };
}

as_text!(Scope, "scope");
as_text!(Role, "role");
