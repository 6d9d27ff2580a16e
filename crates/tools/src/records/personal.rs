//! Whether a catalog's records are particular people's, which decides what a customer's chat reaches of them.

use std::sync::Arc;

use errand_catalogs::{Catalogs, browse::CatalogColumn};
use errand_runs::tools::{Action, Call, Callable, Tool, ToolError};
use errand_store::Result;
use serde_json::Value;

use super::reach::find;
use crate::{ToolSpec, Tools, binding};

/// The column by which any of a catalog's `tools` tells whose a record is.
pub(super) fn owner_column(columns: &[CatalogColumn], tools: &[ToolSpec]) -> Option<String> {
    tools.iter().find_map(|tool| Some(find(columns, tool.owner.as_ref()?)?.name.clone()))
}

/// A column that seems to name a person, and that none of `tools` lists as `unpinned`.
pub(super) fn people_column(columns: &[CatalogColumn], tools: &[ToolSpec]) -> Option<String> {
    let unpinned = tools.iter().flat_map(|tool| &tool.unpinned).filter_map(|name| find(columns, name));
    let is_unpinned = |name: &str| unpinned.clone().any(|column| column.name == name);
    let names_people = |name: &&String| binding::identifier(name).is_some() && !is_unpinned(name);
    columns.iter().map(|column| &column.name).find(names_people).cloned()
}

/// A search that customers cannot make.
struct Closed {
    inner: Arc<dyn Callable>,
    why: String,
}

/// A search ranks everyone's records together, so one of personal records is closed to customers.
pub(crate) async fn close_search(tools: &Tools, catalog: &str, search: &mut Tool) -> Result<()> {
    let columns = Catalogs::columns_in(&mut *tools.db.reader().acquire().await?, catalog).await?;
    let others = tools.on_catalog(catalog).await?;
    let column = owner_column(&columns, &others).or_else(|| people_column(&columns, &others));
    if let (Some(column), Action::Call(inner)) = (column, search.action.clone()) {
        let why = format!(
            "the column {column:?} of {catalog} seems to name people, so customers cannot search these records; \
             use a record tool with an `owner`, or if it names no customer, add one that lists it as `unpinned`"
        );
        search.action = Action::Call(Arc::new(Closed { inner, why }));
    }
    Ok(())
}

#[async_trait::async_trait]
impl Callable for Closed {
    async fn call(&self, call: Call<'_>) -> Result<Value, ToolError> {
        if call.mandate.is_for_customer {
            return Err(ToolError::Failed(self.why.clone()));
        }
        self.inner.call(call).await
    }
}
