//! Brands: a voice and rules, written once for every agent that speaks for them.

use std::fmt::Write;

use errand_store::{Problem, Spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Guidelines that come before an agent's instructions. They are plain text, not Liquid.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BrandSpec {
    /// Who the brand is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub voice: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forbidden_words: Vec<String>,
}

impl BrandSpec {
    /// The start of the system prompt.
    pub(crate) fn guidelines(&self) -> String {
        let mut text = "Follow these brand guidelines.\n".to_owned();
        for (label, part) in [("About the brand", &self.description), ("Voice", &self.voice)] {
            if let Some(part) = part {
                let _ = writeln!(text, "{label}: {}", part.trim());
            }
        }
        for rule in &self.rules {
            let _ = writeln!(text, "- {}", rule.trim());
        }
        if !self.forbidden_words.is_empty() {
            let _ = writeln!(text, "Never use these words: {}.", self.forbidden_words.join(", "));
        }
        text + "\n"
    }
}

impl Spec for BrandSpec {
    const KIND: &'static str = "brand";

    fn check(&self, _name: &str) -> Vec<Problem> {
        let too_long = self.guidelines().chars().count() > 100_000;
        too_long.then(|| Problem::at(&[], "a brand holds at most 100,000 characters")).into_iter().collect()
    }
}
