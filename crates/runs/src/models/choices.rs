//! The models that an agent can be given.

use errand_model::ProviderType;
use errand_store::{
    Error, Result, Spec,
    definitions::{self, State},
};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::{BUILT_IN, DEFAULT_MODEL, Models, ProviderSpec, SMALLER_MODEL};
use crate::{ModelRate, WorkspaceSpec};

#[derive(Serialize, JsonSchema)]
pub struct ModelChoices {
    /// What `auto` stands for. Null until its first use, which settles on a built-in model.
    pub auto: Option<String>,
    /// Whether `auto` is a small model that runs in this server.
    pub auto_is_built_in: bool,
    /// Built-in models that are known to work.
    pub built_in: Vec<String>,
    pub providers: Vec<ProviderChoice>,
    /// Credits and prices, by PROVIDER/MODEL.
    pub rates: IndexMap<String, ModelRate>,
    /// The highest daily limit that an agent may have.
    pub max_daily_runs: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct ProviderChoice {
    pub name: String,
    #[serde(rename = "type")]
    pub provider_type: ProviderType,
    /// Where its calls go.
    pub address: String,
}

impl Models {
    pub async fn choices(&self) -> Result<ModelChoices> {
        let workspace = WorkspaceSpec::load(&mut *self.db.reader().acquire().await?).await?;
        let mut providers = Vec::new();
        for standing in definitions::standings(&self.db, Some(ProviderSpec::KIND)).await? {
            if let Some(body) = standing.published_body.filter(|_| standing.head.state != State::Archived) {
                let spec: ProviderSpec = serde_json::from_value(body)?;
                let (name, address) = (standing.head.key.name, spec.address().to_owned());
                providers.push(ProviderChoice { name, provider_type: spec.provider_type, address });
            }
        }
        let auto = workspace.auto.as_ref().map(ToString::to_string);
        Ok(ModelChoices {
            auto_is_built_in: auto.as_ref().is_none_or(|name| name.split('/').next() == Some(BUILT_IN)),
            auto,
            built_in: [DEFAULT_MODEL, SMALLER_MODEL].map(|source| format!("{BUILT_IN}/{source}")).into(),
            providers,
            max_daily_runs: workspace.max_daily_runs(),
            rates: workspace.models,
        })
    }

    /// The models that a provider says it has.
    pub async fn offered_by(&self, name: &str) -> Result<Vec<String>> {
        let provider = self.provider(&mut *self.db.reader().acquire().await?, name).await?;
        let list = async { provider.hosted.as_ref().map_err(Clone::clone)?.list_models().await };
        list.await
            .map_err(|error| Error::Invalid(format!("the provider {name:?} cannot list its models: {error}")))
    }
}
