//! Published agents as MCP tools, on any transport.

use std::sync::Arc;

use errand_runs::{
    Mandate, Runner, State,
    agent::{AgentSpec, Need, Output},
    direct::{self, Requests},
    log::Run,
};
use errand_store::{Error, Once, Result, Spec, definitions, jobs::Worker};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
};
use serde_json::{Map, Value, json};

use crate::App;

/// Where the runs are worked.
pub(crate) trait Workplace: Send + Sync + 'static {
    fn parts(&self) -> (&Runner, &Worker);
}

impl Workplace for App {
    fn parts(&self) -> (&Runner, &Worker) {
        (&self.engine.runner, &self.worker)
    }
}

impl Workplace for (Arc<Runner>, Arc<Worker>) {
    fn parts(&self) -> (&Runner, &Worker) {
        (&self.0, &self.1)
    }
}

pub(crate) struct Agents<W> {
    pub workplace: W,
    pub mandate: Mandate,
}

/// Serves one client on standard input and output, until it leaves.
pub async fn serve_mcp(runner: Arc<Runner>, worker: Arc<Worker>) -> Result<()> {
    let stopped = |error: &dyn std::error::Error| Error::Stopped(format!("MCP: {error}"));
    let agents = Agents { workplace: (runner, worker), mandate: Mandate::default() };
    let serving = agents.serve(rmcp::transport::stdio()).await.map_err(|error| stopped(&error))?;
    serving.waiting().await.map(drop).map_err(|error| stopped(&error))
}

impl<W: Workplace> Agents<W> {
    async fn list(&self) -> Result<Vec<Tool>> {
        let mut tools = Vec::new();
        for standing in definitions::standings(&self.workplace.parts().0.db, Some(AgentSpec::KIND)).await? {
            if let Some(body) =
                standing.published_body.filter(|_| standing.head.state == definitions::State::Active)
            {
                tools.push(describe(standing.head.key.name, &serde_json::from_value(body)?));
            }
        }
        tools.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(tools)
    }

    async fn run(
        &self,
        agent: &str,
        input: Map<String, Value>,
        given_up: impl Future,
    ) -> Result<CallToolResult> {
        let (runner, worker) = self.workplace.parts();
        let requests = Requests {
            assignment: &*runner.current(agent).await?,
            inputs: &[input],
            source: "mcp",
            subject: None,
            fresh: false,
            once: Once::default(),
            mandate: self.mandate.clone(),
        };
        let started = direct::start(runner, worker, requests).await?;
        let run = tokio::select! {
            runs = started.wait(runner, worker) => runs?.pop(),
            () = async { drop(given_up.await) } => {
                started.cancel(&runner.db).await?;
                None
            }
        };
        Ok(run.map_or_else(|| failure("The run was cancelled.".into()), result))
    }
}

fn describe(name: String, spec: &AgentSpec) -> Tool {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (input, need) in spec.inputs.iter().flatten() {
        properties.insert(input.clone(), json!({"type": "string"}));
        required.extend((*need == Need::Required).then_some(input));
    }
    if spec.inputs.is_none() {
        properties
            .insert("objective".into(), json!({"type": "string", "description": "What the agent is to do."}));
    }
    let input = [("type", "object".into()), ("properties", properties.into()), ("required", json!(required))];
    let input: Map<_, _> = input.into_iter().map(|(keyword, value)| (keyword.into(), value)).collect();
    // The instructions are for those who may read definitions.
    let description = spec.description.clone().unwrap_or_else(|| format!("Runs the agent {name}."));
    let mut tool = Tool::new(name, description, input);
    let output =
        Output::compile(spec.output.as_ref()).ok().filter(|output| output.schema()["type"] == "object");
    tool.output_schema = output.and_then(|output| output.schema().as_object().cloned()).map(Arc::new);
    tool
}

fn result(run: Run) -> CallToolResult {
    match (run.state, run.output) {
        (State::Succeeded, Value::String(text)) => CallToolResult::success(vec![ContentBlock::text(text)]),
        (State::Succeeded, output) if output.is_object() => CallToolResult::structured(output),
        (State::Succeeded, output) => CallToolResult::success(vec![ContentBlock::text(output.to_string())]),
        (_, output) => {
            let reason = run.reason.map_or("cancelled".into(), |reason| reason.to_string());
            let fallback =
                if run.used_fallback { format!("\nIts fallback is: {output}") } else { String::new() };
            failure(format!(
                "Run {} failed ({reason}): {}{fallback}",
                run.id,
                run.message.unwrap_or_default()
            ))
        }
    }
}

fn failure(text: String) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(text)])
}

fn refusal(error: Error) -> ErrorData {
    match error {
        Error::NotFound(_) | Error::Invalid(_) | Error::Faults(_) => {
            ErrorData::invalid_params(error.to_string(), None)
        }
        _ => {
            tracing::error!(%error, "an MCP request failed");
            ErrorData::internal_error("the server failed; its log has the cause", None)
        }
    }
}

impl<W: Workplace> ServerHandler for Agents<W> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("errand", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.list().await.map(ListToolsResult::with_all_items).map_err(refusal)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        definitions::check_name(&request.name).map_err(|fault| ErrorData::invalid_params(fault, None))?;
        let run = self.run(&request.name, request.arguments.unwrap_or_default(), context.ct.cancelled());
        run.await.map(Into::into).map_err(refusal)
    }
}
