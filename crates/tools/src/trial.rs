//! Looking at a published tool, and calling it by hand.

use std::time::{Duration, Instant};

use errand_people::ProfileId;
use errand_runs::{
    Mandate,
    agent::Validator,
    log::RunId,
    tools::{Action, Call, Effect, Tool, ToolError},
};
use errand_store::{Error, Result, Spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{ToolSpec, Tools};

const TIMEOUT: Duration = Duration::from_secs(30);

/// A tool as models are told of it.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "OfferedTool")]
pub struct Offered {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
    /// Whether a call may change something.
    pub changes: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ToolTrial")]
pub struct Trying {
    /// Which one, where an MCP server has several.
    pub tool: Option<String>,
    #[serde(default)]
    pub arguments: Map<String, Value>,
    /// The person for whom it acts.
    pub profile: Option<ProfileId>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ToolTrialResult")]
pub struct Tried {
    pub succeeded: bool,
    /// What a model would be given: the result, or why there is none.
    pub result: Value,
    pub duration_ms: u64,
}

impl Tools {
    async fn published(&self, name: &str) -> Result<Vec<Tool>> {
        let spec = ToolSpec::require(&mut *self.db.reader().acquire().await?, name).await?;
        self.build(name, &spec).await
    }

    pub async fn offers(&self, name: &str) -> Result<Vec<Offered>> {
        let offered = |Tool { offer, effect, .. }| Offered {
            name: offer.name,
            description: offer.description,
            parameters: offer.parameters,
            changes: effect != Effect::None,
        };
        Ok(self.published(name).await?.into_iter().map(offered).collect())
    }

    /// The tool that `trying` means. The caller checks its scope.
    pub async fn pick(&self, name: &str, trying: &Trying) -> Result<Tool> {
        let tools = self.published(name).await?;
        let names = tools.iter().map(|tool| tool.offer.name.as_str()).collect::<Vec<_>>().join(", ");
        let mut tools =
            tools.into_iter().filter(|tool| trying.tool.as_ref().is_none_or(|it| *it == tool.offer.name));
        match (tools.next(), tools.next()) {
            (Some(tool), None) => Ok(tool),
            _ => Err(Error::Invalid(format!("tool: name one of {names}"))),
        }
    }
}

impl Trying {
    /// The call is real.
    pub async fn call(self, tool: Tool) -> Result<Tried> {
        let Action::Call(callable) = tool.action else {
            return Err(Error::Invalid("this tool runs an agent; try that agent itself".into()));
        };
        let arguments = &Value::from(self.arguments);
        let checked = Validator::new(&tool.offer.parameters).and_then(|validator| validator.check(arguments));
        checked.map_err(|fault| Error::Invalid(format!("arguments: {fault}")))?;
        let (key, subject) =
            (format!("trial-{:032x}", fastrand::u128(..)), self.profile.map(ProfileId::subject));
        let (mandate, start) = (&Mandate::default(), Instant::now());
        let call = Call {
            arguments,
            key: &key,
            run: RunId(0),
            subject: subject.as_deref(),
            mandate,
            timeout: TIMEOUT,
        };
        let (succeeded, result) = match tokio::time::timeout(TIMEOUT, callable.call(call)).await {
            Ok(Ok(result)) => (true, result),
            Ok(Err(ToolError::Failed(cause) | ToolError::Unknown(cause))) => (false, cause.into()),
            Err(_) => (false, format!("there was no answer within {TIMEOUT:?}").into()),
        };
        Ok(Tried { succeeded, result, duration_ms: start.elapsed().as_millis() as u64 })
    }
}
