//! Looking at tools, and trying them.

use axum::extract::State;
use errand_access::Scope;
use errand_tools::{Offered, Tried, Trying};

use crate::{
    App,
    guard::{Also, Who, require},
    http::{Json, Page, Path, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    use Scope::DefinitionsWrite as Write;
    routes.section("Tools", "Try what agents can call. A tool is saved and published as a definition.");
    // Asking an MCP server is a call to it.
    routes.post_unaudited(
        "/tools/{name}/offers",
        Write,
        "Show what models are told of a tool",
        list_tool_offers,
    );
    routes.post("/tools/{name}/try", Write, "Call a published tool, for real and without approval", try_tool);
}

async fn list_tool_offers(State(app): State<App>, Path(name): Path<String>) -> Result<Json<Page<Offered>>> {
    Ok(Json(Page { items: app.engine.tools.offers(&name).await?, next_cursor: None }))
}

async fn try_tool(
    State(app): State<App>,
    Who(caller): Who,
    _: Also<{ Scope::RunsStart as u8 }>,
    Path(name): Path<String>,
    Json(trying): Json<Trying>,
) -> Result<Json<Tried>> {
    let tool = app.engine.tools.pick(&name, &trying).await?;
    if let Some(scope) = tool.scope {
        require(&caller, scope.parse()?)?;
    }
    Ok(Json(app.working_on(trying.call(tool).await?)))
}
