//! Models, and the providers that serve them.

use axum::extract::State;
use errand_access::Scope;
use errand_runs::models::{ModelChoices, diagnose};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    App,
    http::{Json, Page, Path, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    use Scope::{DefinitionsRead as Read, SettingsWrite};
    routes.section("Models", "What agents can run on. A provider is saved as a definition.");
    routes.get("/models", Read, "Read what `auto` is, the providers, and prices", get_models);
    routes.get("/providers/{name}/models", Read, "Ask a provider for its models", list_provider_models);
    routes.post_unaudited(
        "/providers/{name}/test",
        SettingsWrite,
        "Check a provider with small calls",
        test_provider,
    );
}

async fn get_models(State(app): State<App>) -> Result<Json<ModelChoices>> {
    Ok(Json(app.engine.runner.models.choices().await?))
}

async fn list_provider_models(
    State(app): State<App>,
    Path(name): Path<String>,
) -> Result<Json<Page<String>>> {
    Ok(Json(Page { items: app.engine.runner.models.offered_by(&name).await?, next_cursor: None }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProviderTest {
    /// Without its provider's name. When absent, the models that agents use are tried.
    model: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Diagnosis {
    ok: bool,
    findings: Vec<Finding>,
}

#[derive(Serialize, JsonSchema)]
struct Finding {
    ok: bool,
    message: String,
}

async fn test_provider(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(test): Json<ProviderTest>,
) -> Result<Json<Diagnosis>> {
    let found = diagnose(&app.engine.runner, &name, test.model.as_deref()).await?;
    let finding =
        |step: Result<_, _>| Finding { ok: step.is_ok(), message: step.unwrap_or_else(|fault| fault) };
    let findings: Vec<_> = found.into_iter().map(finding).collect();
    Ok(Json(Diagnosis { ok: findings.iter().all(|finding| finding.ok), findings }))
}
