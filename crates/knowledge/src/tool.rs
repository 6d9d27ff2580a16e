//! A source as a tool, for agents.

use std::sync::Arc;

use errand_runs::tools::{Action, Call, Callable, Effect, Offer, Tool, ToolError};
use errand_store::{Error, Result};
use serde_json::{Value, json};

use crate::{Knowledge, Search, plan::Plan, search::PATIENCE};

struct Searcher {
    knowledge: Arc<Knowledge>,
    source: String,
    version: i64,
}

impl Knowledge {
    pub async fn tool(self: &Arc<Self>, source: &str, version: i64) -> Result<Tool> {
        let Plan { spec, columns, .. } =
            Plan::load(&mut *self.db.reader().acquire().await?, source, Some(version)).await?;
        let mut properties =
            json!({"query": {"type": "string", "description": "A question, or words to look for."}});
        if !spec.details.is_empty() {
            let description = format!(
                "Optional conditions, written like: size = large and price < 50. The fields are: {}.",
                columns.join(", ")
            );
            properties["where"] = json!({"type": "string", "description": description});
        }
        let about = spec.description.unwrap_or_else(|| source.to_owned());
        let offer = Offer {
            name: format!("search_{source}"),
            description: format!(
                "Searches: {about}\nGives the closest results, which may not hold the answer."
            ),
            parameters: json!({"type": "object", "properties": properties, "required": ["query"], "additionalProperties": false}),
        };
        let searcher = Searcher { knowledge: self.clone(), source: source.to_owned(), version };
        let action = Action::Call(Arc::new(searcher));
        Ok(Tool {
            offer,
            supervised: false,
            confirm: false,
            effect: Effect::None,
            scope: Some("catalogs:read"),
            action,
        })
    }
}

#[async_trait::async_trait]
impl Callable for Searcher {
    async fn call(&self, call: Call<'_>) -> Result<Value, ToolError> {
        let given = |name: &str| call.arguments[name].as_str().filter(|text| !text.trim().is_empty());
        let filter = given("where").map(str::parse::<errand_filter::Filter>).transpose();
        let filter = filter.map_err(|fault| ToolError::Failed(format!("where: {fault}")))?;
        let search = Search { query: given("query").unwrap_or_default().to_owned(), filter, limit: None };
        // The run needs some of its time to use the results.
        let patience = PATIENCE.min(call.timeout / 2);
        let found = self.knowledge.search_version(&self.source, Some(self.version), search, patience).await?;
        Ok(serde_json::to_value(found).map_err(Error::from)?)
    }
}
