//! The tools of an MCP server: one at an address, through the guard, or a program of the operator's.

mod programs;
mod session;

use std::{sync::Arc, time::Duration};

use errand_runs::tools::{Action, Call, Callable, Effect, Offer, Tool, ToolError};
use errand_store::{Error, Result};
use rmcp::{
    ServiceError,
    model::{CallToolRequestParams, CallToolResult, ContentBlock, ResourceContents},
};
use serde_json::Value;

pub use self::programs::McpServers;
use self::session::Session;
use crate::{ToolSpec, Tools};

const LISTING_TIMEOUT: Duration = Duration::from_secs(30);
const MOST_PAGES: usize = 20;

struct Server {
    tools: Tools,
    spec: ToolSpec,
}

impl Server {
    /// Each call to an address has a session of its own, so that runs share no state there.
    async fn connect(&self) -> Result<Arc<Session>> {
        match &self.spec.url {
            Some(url) => {
                Session::at(&self.tools.web, url, self.spec.credential.as_deref()).await.map(Arc::new)
            }
            None => self.tools.servers.session(self.spec.server.as_deref().unwrap_or_default()).await,
        }
    }

    async fn list(&self) -> Result<Vec<rmcp::model::Tool>> {
        let session = self.connect().await?;
        let listed = session.peer().list_all_tools_with_max_pages(MOST_PAGES).await;
        Ok(listed.map_err(|error| Error::Invalid(session.explain(&error)))?.items)
    }
}

pub(crate) async fn open(tools: &Tools, name: &str, spec: &ToolSpec) -> Result<Vec<Tool>> {
    let server = Arc::new(Server { tools: tools.clone(), spec: spec.clone() });
    let listed = tokio::time::timeout(LISTING_TIMEOUT, server.list()).await;
    let mut listed = listed.map_err(|_| {
        Error::Invalid(format!("the MCP server listed no tools within {LISTING_TIMEOUT:?}"))
    })??;
    if let Some(missing) = spec.only.iter().find(|wanted| listed.iter().all(|tool| tool.name != **wanted)) {
        let names: Vec<_> = listed.iter().map(|tool| &*tool.name).collect();
        return Err(Error::Invalid(format!(
            "the MCP server has no tool {missing:?}; it has: {}",
            names.join(", ")
        )));
    }
    listed.retain(|tool| spec.only.is_empty() || spec.only.iter().any(|wanted| tool.name == *wanted));

    let tool = |listed: rmcp::model::Tool| {
        let hints = listed.annotations.unwrap_or_default();
        let effect = match (hints.read_only_hint, hints.idempotent_hint) {
            (Some(true), _) => Effect::None,
            (_, Some(true)) => Effect::Repeatable,
            _ => Effect::Once,
        };
        let about: Vec<_> =
            spec.description.as_deref().into_iter().chain(listed.description.as_deref()).collect();
        let parameters = Arc::unwrap_or_clone(listed.input_schema).into();
        let offer =
            Offer { name: format!("{name}_{}", listed.name), description: about.join("\n"), parameters };
        let remote = Remote { server: server.clone(), name: listed.name.into() };
        Tool {
            offer,
            supervised: false,
            confirm: false,
            effect,
            scope: None,
            action: Action::Call(Arc::new(remote)),
        }
    };
    Ok(listed.into_iter().map(tool).collect())
}

struct Remote {
    server: Arc<Server>,
    name: String,
}

#[async_trait::async_trait]
impl Callable for Remote {
    async fn call(&self, call: Call<'_>) -> Result<Value, ToolError> {
        let session = self.server.connect().await.map_err(|error| ToolError::Failed(error.to_string()))?;
        let arguments = call.arguments.as_object().cloned().unwrap_or_default();
        match session
            .peer()
            .call_tool(CallToolRequestParams::new(self.name.clone()).with_arguments(arguments))
            .await
        {
            Ok(result) if result.is_error == Some(true) => {
                Err(ToolError::Failed(session.hide_secret(text(&result))))
            }
            Ok(result) => Ok(session.hide_secret(text(&result)).into()),
            Err(error) if matches!(error, ServiceError::McpError(_)) || error.is_authorization_required() => {
                Err(ToolError::Failed(session.explain(&error)))
            }
            Err(error) => Err(ToolError::Unknown(session.explain(&error))),
        }
    }
}

fn text(result: &CallToolResult) -> String {
    fn part(block: &ContentBlock) -> &str {
        match block {
            ContentBlock::Text(block) => &block.text,
            ContentBlock::ResourceLink(link) => &link.uri,
            ContentBlock::Resource(embedded)
                if let ResourceContents::TextResourceContents { text, .. } = &embedded.resource =>
            {
                text
            }
            _ => "(Something that is not text is left out.)",
        }
    }
    match &result.structured_content {
        _ if !result.content.is_empty() => result.content.iter().map(part).collect::<Vec<_>>().join("\n"),
        Some(structured) => structured.to_string(),
        None => "It gave no result.".into(),
    }
}
