//! The MCP servers that run on this machine. Only the operator's own file can name a command.

use std::{collections::BTreeMap, env, path::Path, process::Stdio, sync::Arc};

use errand_store::{Error, Result};
use serde::Deserialize;
use tokio::{process::Command, sync::Mutex};

use super::Session;

/// All that a program inherits. The rest may hold the database's password and the key to its secrets.
const INHERITED: [&str; 8] = ["PATH", "HOME", "USER", "LOGNAME", "LANG", "TMPDIR", "SHELL", "TERM"];

/// `{"mcpServers": {NAME: {"command", "args", "env"}}}`, as MCP clients commonly keep it.
#[derive(Default, Deserialize)]
pub struct McpServers {
    #[serde(rename = "mcpServers")]
    programs: BTreeMap<String, Program>,
}

#[derive(Deserialize)]
struct Program {
    command: String,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(skip)]
    running: Mutex<Option<Arc<Session>>>,
}

impl McpServers {
    pub fn read(file: &Path) -> Result<Self> {
        let unreadable = |fault: String| {
            Error::Invalid(format!("cannot read the MCP servers in {}: {fault}", file.display()))
        };
        let text = std::fs::read(file).map_err(|fault| unreadable(fault.to_string()))?;
        serde_json::from_slice(&text).map_err(|fault| unreadable(fault.to_string()))
    }

    /// A program starts at its first use, and again if it has ended.
    pub(super) async fn session(&self, name: &str) -> Result<Arc<Session>> {
        let Some(program) = self.programs.get(name) else {
            return Err(Error::Invalid(format!(
                "there is no MCP server {name:?} here; the operator lists them in the file that --mcp-servers names"
            )));
        };
        let mut running = program.running.lock().await;
        if let Some(session) = running.as_ref().filter(|session| !session.peer().is_transport_closed()) {
            return Ok(session.clone());
        }
        let inherited = INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?)));
        let mut command = Command::new(&program.command);
        command.args(&program.args).env_clear().envs(inherited).envs(&program.env);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn();
        let child = child
            .map_err(|fault| Error::Invalid(format!("cannot start the MCP server {name:?}: {fault}")))?;
        Ok(running.insert(Arc::new(Session::with(child).await?)).clone())
    }
}
