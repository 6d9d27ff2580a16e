//! How definitions name a model.

use std::{fmt, str::FromStr};

use errand_model::ProviderType;
use errand_store::{Reference, Spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BUILT_IN, ProviderSpec};

/// `auto`, `PROVIDER/MODEL`, or `built-in/` followed by a hub name or a folder.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub enum ModelName {
    #[default]
    Auto,
    Named {
        provider: String,
        model: String,
    },
}

impl ModelName {
    pub fn reference(&self, field: &'static str) -> Option<Reference> {
        match self {
            Self::Named { provider, .. } if provider != BUILT_IN => Some(Reference {
                optional: implied_type(provider).is_some(),
                ..Reference::new(field, ProviderSpec::KIND, provider)
            }),
            _ => None,
        }
    }
}

/// The type of a provider that works by its name alone, with the usual key variable.
pub(super) fn implied_type(provider: &str) -> Option<ProviderType> {
    provider.parse().ok().filter(|kind: &ProviderType| kind.default_base_url().is_some())
}

impl FromStr for ModelName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.trim().split_once('/') {
            None if name.trim().eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            Some((provider, model)) if !provider.is_empty() && !model.is_empty() => {
                Ok(Self::Named { provider: provider.to_owned(), model: model.to_owned() })
            }
            _ => Err(format!("{name:?} is not a model; write auto, PROVIDER/MODEL or built-in/HUB_NAME")),
        }
    }
}

impl TryFrom<String> for ModelName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl fmt::Display for ModelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Named { provider, model } => write!(f, "{provider}/{model}"),
        }
    }
}

impl From<ModelName> for String {
    fn from(name: ModelName) -> Self {
        name.to_string()
    }
}
