//! `errand mcp`.

use std::sync::Arc;

use anyhow::Result;
use errand_store::Role;

use crate::workspace::Workspace;

pub async fn run(workspace: &Workspace) -> Result<()> {
    let engine = workspace.engine().await?;
    let worker = Arc::new(engine.start_worker(Role::Command, &crate::workspace::host_name()).await?);
    let served = errand_server::serve_mcp(engine.runner.clone(), worker.clone()).await;
    Ok(served.and(worker.stop().await)?)
}
