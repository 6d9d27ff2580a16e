//! The kinds of hosted provider, and what it takes to reach one.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which API a provider speaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ProviderType {
    OpenaiCompatible,
    Openai,
    Azure,
    Anthropic,
    Gemini,
    Databricks,
}

impl ProviderType {
    pub const ALL: [Self; 6] =
        [Self::OpenaiCompatible, Self::Openai, Self::Azure, Self::Anthropic, Self::Gemini, Self::Databricks];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::OpenaiCompatible => "openai-compatible",
            Self::Openai => "openai",
            Self::Azure => "azure",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Databricks => "databricks",
        }
    }

    /// The environment variable that the provider's own SDK reads its key from.
    pub fn key_variable(self) -> Option<&'static str> {
        match self {
            Self::OpenaiCompatible => None,
            Self::Openai => Some("OPENAI_API_KEY"),
            Self::Azure => Some("AZURE_OPENAI_API_KEY"),
            Self::Anthropic => Some("ANTHROPIC_API_KEY"),
            Self::Gemini => Some("GEMINI_API_KEY"),
            Self::Databricks => Some("DATABRICKS_TOKEN"),
        }
    }

    /// The environment variable that the provider's own SDK reads its address from.
    pub fn base_url_variable(self) -> Option<&'static str> {
        match self {
            Self::OpenaiCompatible => None,
            Self::Openai => Some("OPENAI_BASE_URL"),
            Self::Azure => Some("AZURE_OPENAI_ENDPOINT"),
            Self::Anthropic => Some("ANTHROPIC_BASE_URL"),
            Self::Gemini => Some("GOOGLE_GEMINI_BASE_URL"),
            Self::Databricks => Some("DATABRICKS_HOST"),
        }
    }

    /// `None` where each customer has an address of their own.
    pub fn default_base_url(self) -> Option<&'static str> {
        match self {
            Self::Openai => Some("https://api.openai.com/v1"),
            Self::Anthropic => Some("https://api.anthropic.com"),
            Self::Gemini => Some("https://generativelanguage.googleapis.com"),
            Self::OpenaiCompatible | Self::Azure | Self::Databricks => None,
        }
    }
}

impl fmt::Display for ProviderType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for ProviderType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|known| known.as_str() == text).ok_or_else(|| {
            format!("unknown provider type {text:?}; known: {}", Self::ALL.map(Self::as_str).join(", "))
        })
    }
}

/// Where a provider is and how to sign in to it.
#[derive(Clone, PartialEq, Eq)]
pub struct Connection {
    pub provider_type: ProviderType,
    pub base_url: Option<String>,
    pub api_key: Option<String>,
    pub api_version: Option<String>,
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").field("provider_type", &self.provider_type).finish_non_exhaustive()
    }
}
