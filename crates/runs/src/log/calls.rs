//! The calls that a run made to its tools.

use errand_store::{Clerk, Db, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Event, Recaller, RunId, ToolOutcome};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ToolCallMade")]
pub struct Called {
    pub tool: String,
    pub arguments: Value,
    pub outcome: ToolOutcome,
    /// As the model was given it.
    pub result: String,
}

/// Those that have ended, in order. What a team's member called comes before the call that gave it its task.
pub async fn calls(db: &Db, id: RunId) -> Result<Vec<Called>> {
    let (mut made, mut asked, mut children) = (Vec::new(), Vec::new(), Vec::new());
    for entry in Recaller(db.clone()).serve(&[id]).await?.remove(0).entries()? {
        match entry.event {
            Event::Reply { tool_calls, .. } => (asked, children) = (tool_calls, Vec::new()),
            Event::ToolStarted { call, child: Some(child), .. } => children.push((call, child.run)),
            Event::ToolResult { call, tool, outcome, result, .. } => {
                if let Some(&(_, child)) = children.iter().find(|(index, _)| *index == call) {
                    made.extend(Box::pin(calls(db, child)).await?);
                }
                let arguments = asked.get(call).map(|call| call.arguments.clone()).unwrap_or_default();
                made.push(Called { tool, arguments, outcome, result });
            }
            _ => {}
        }
    }
    Ok(made)
}
