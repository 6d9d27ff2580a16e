//! What an agent's author should hear about paying for the same instructions again and again.

use errand_model::ProviderType;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Assignment;

/// Hosted providers cache no shorter prompt.
const SHORTEST_CACHED_TOKENS: u64 = 1024;
const WORTH_SAYING_TOKENS: u64 = 50;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Thrift {
    /// How a variable's place defeats the provider's prefix cache, if it does.
    pub prefix_cache: Option<String>,
    /// What keeps catalog rows from sharing calls, if `rows_per_call` is set and anything does.
    pub packing: Option<String>,
}

impl Assignment {
    pub(crate) fn thrift(&self) -> Thrift {
        let Some((variable, offset)) = self.first_variable() else {
            return Thrift { prefix_cache: None, packing: self.unpacked() };
        };
        let advice =
            "Leave it out of the instructions, and select it as an input: the model is sent those anyway";
        let packing = self.unpacked().or(self.packing.as_ref().map(|_| {
            format!("only rows whose instructions come out the same share a call, and these read {variable}. {advice}")
        }));
        let prefix_cache = self.uncached_tokens(offset).map(|tokens| {
            format!(
                "the variable {variable} keeps about {tokens} tokens that never change out of the provider's prefix \
                 cache. {advice}"
            )
        });
        Thrift { prefix_cache, packing }
    }

    /// In words, and about where it stands in the instructions.
    fn first_variable(&self) -> Option<(String, usize)> {
        let (template, source) = (&self.agent.instructions, &self.agent.spec.instructions);
        let Some(variable) = template.variables().first() else {
            let name = self.agent.reads.first()?;
            return Some((format!("input.{name} (in a content block)"), source.find("content_blocks")?));
        };
        let above: usize =
            source.split_inclusive('\n').take(variable.line.saturating_sub(1)).map(str::len).sum();
        Some((format!("{} (line {})", variable.path.join("."), variable.line), above + variable.column))
    }

    /// What could be cached, were it not for a variable at `offset`.
    fn uncached_tokens(&self, offset: usize) -> Option<u64> {
        let fixed = self.head.tokens();
        let before = self.head.text.instructions.len() - self.agent.spec.instructions.len() + offset;
        let after = fixed.saturating_sub((before + self.head.schema_bytes) as u64 / 4);
        let lost = match self.model.provider.as_ref().map(|provider| provider.spec.provider_type) {
            None | Some(ProviderType::OpenaiCompatible) => after,
            _ if fixed < SHORTEST_CACHED_TOKENS => 0,
            Some(ProviderType::Gemini) => after,
            // These cache up to a mark at the end of the instructions.
            Some(_) => fixed,
        };
        (lost >= WORTH_SAYING_TOKENS).then_some(lost)
    }
}
