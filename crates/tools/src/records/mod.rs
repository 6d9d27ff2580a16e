//! Looking up, creating, updating and deleting a catalog's records.

mod personal;
mod reach;

use std::sync::Arc;

use errand_catalogs::{
    Catalogs, Edit, NewItem,
    browse::{Selected, Wanted},
};
use errand_filter::{Condition, Filter, Op};
use errand_runs::{
    causes,
    tools::{Action, Call, Callable, Effect, Offer, Tool, ToolError},
};
use errand_store::{Error, Result};
use serde_json::{Value, json};

pub(crate) use self::{personal::close_search, reach::Reach};
use crate::{ToolSpec, ToolType, Tools, profile, spec::unfit};

const USUAL_LIMIT: usize = 10;
/// The most records of one person that a look-up counts.
const MOST_OWNED: usize = 1000;

struct Records {
    tools: Tools,
    catalog: String,
    spec: ToolSpec,
    reach: Reach,
    /// The column by which any tool tells whose a record of this catalog is. It binds them all in a chat.
    personal_by: Option<String>,
    /// A column that seems to name a person. Without an owner, it closes the records to a chat.
    names_people: Option<String>,
}

/// A column, and the external id that it must hold.
type Owner<'a> = Option<(&'a str, String)>;

pub(crate) async fn open(tools: &Tools, spec: &ToolSpec) -> Result<Tool> {
    let catalog = spec.catalog.clone().unwrap_or_default();
    let columns = Catalogs::columns_in(&mut *tools.db.reader().acquire().await?, &catalog).await?;
    if columns.is_empty() {
        return Err(Error::Invalid(format!(
            "the catalog {catalog:?} has no columns yet; import a file first"
        )));
    }
    let personal_by = personal::owner_column(&columns, &tools.on_catalog(&catalog).await?);
    let names_people = personal::people_column(&columns, std::slice::from_ref(spec))
        // A new record shows nobody else's.
        .filter(|_| spec.tool_type != ToolType::CreateRecord);
    let reach = Reach::new(spec, columns).map_err(unfit)?;
    let (does, effect) = match spec.tool_type {
        ToolType::CreateRecord => ("Adds a record to", Effect::Once),
        ToolType::UpdateRecord => ("Changes a record in", Effect::Repeatable),
        ToolType::DeleteRecord => ("Deletes a record from", Effect::Repeatable),
        _ => ("Looks up records in", Effect::None),
    };
    let (description, parameters) = (format!("{does} {catalog}."), reach.parameters(spec.tool_type));
    Ok(Tool {
        offer: Offer { name: String::new(), description, parameters },
        supervised: false,
        confirm: false,
        effect,
        scope: Some(if effect == Effect::None { "catalogs:read" } else { "catalogs:write" }),
        action: Action::Call(Arc::new(Records {
            tools: tools.clone(),
            catalog,
            spec: spec.clone(),
            reach,
            personal_by,
            names_people,
        })),
    })
}

impl Records {
    async fn owner(&self, call: &Call<'_>) -> Result<Owner<'_>, ToolError> {
        let implied = self.personal_by.as_ref().filter(|_| call.mandate.is_for_customer);
        let Some(column) = self.reach.owner.as_ref().or(implied) else {
            return match self.names_people.as_ref().filter(|_| call.mandate.is_for_customer) {
                Some(column) => Err(ToolError::Failed(format!(
                    "the column {column:?} of {} seems to name people, so customers cannot reach these records; give \
                     a tool on this catalog an `owner`, or use one that lists the column as `unpinned`",
                    self.catalog
                ))),
                None => Ok(None),
            };
        };
        let id = profile::subject(&self.tools.db, call.subject).await?.external_id;
        Ok(Some((
            column,
            id.ok_or_else(|| ToolError::Failed("the user has no external id, so no records".into()))?,
        )))
    }

    /// Narrows `wanted` to what the tool may reach.
    async fn select(
        &self,
        mut wanted: Wanted<'_>,
        mut conditions: Vec<Filter>,
        owner: &Owner<'_>,
    ) -> Result<Selected> {
        let most = wanted.most;
        conditions.extend(self.spec.filter.clone());
        if let Some((column, id)) = owner {
            let owned = Condition::new(*column, Op::Equals, id.as_str().into());
            conditions.push(Filter::Condition(owned.map_err(|fault| Error::Invalid(fault.to_string()))?));
            wanted.most = MOST_OWNED;
        }
        wanted.filter = (!conditions.is_empty()).then_some(Filter::All(conditions));
        let mut selected = self.tools.catalogs.select(&self.catalog, wanted).await?;
        // A filter's `equals` overlooks letter case, and ids that differ in it are different people's.
        if let Some((column, id)) = owner {
            selected
                .items
                .retain(|(_, values)| values.get(*column).is_some_and(|value| reach::text(value) == *id));
            selected.total = selected.items.len();
            selected.items.truncate(most);
        }
        Ok(selected)
    }

    async fn look_up(&self, arguments: &Value, owner: &Owner<'_>) -> Result<Value> {
        // Models fill in arguments that they have no use for with blanks.
        let given = |name: &str| arguments[name].as_str().filter(|text| !text.trim().is_empty());
        let conditions = self.reach.conditions(given("search"), given("filter")).map_err(Error::Invalid)?;
        let (descending, most) = (arguments["descending"] == true, self.spec.limit.unwrap_or(USUAL_LIMIT));
        let wanted = Wanted { id: given("id"), filter: None, sort: given("sort"), descending, most };
        let Selected { items, total } = self.select(wanted, conditions, owner).await?;
        let records: Vec<_> = items.into_iter().map(|(id, values)| self.reach.show(id, &values)).collect();
        Ok(json!({"total": total, "records": records}))
    }

    /// A record that is out of reach is answered for as one that is not there.
    async fn reachable<'a>(&self, arguments: &'a Value, owner: &Owner<'_>) -> Result<&'a str> {
        let id = arguments["id"].as_str().unwrap_or_default();
        let wanted = Wanted { id: Some(id), filter: None, sort: None, descending: false, most: 1 };
        match self.select(wanted, Vec::new(), owner).await?.total {
            0 => Err(Error::NotFound(format!("there is no record {id:?}"))),
            _ => Ok(id),
        }
    }

    async fn act(&self, arguments: &Value, owner: Owner<'_>) -> Result<Value> {
        let (catalogs, name) = (&self.tools.catalogs, &self.catalog);
        let mut values = arguments["values"].as_object().cloned().unwrap_or_default();
        let item = match self.spec.tool_type {
            ToolType::CreateRecord => {
                values.extend(owner.map(|(column, id)| (column.to_owned(), id.into())));
                catalogs.add(name, NewItem { values }).await?
            }
            ToolType::UpdateRecord => {
                let id = self.reachable(arguments, &owner).await?;
                values.retain(|name, _| owner.as_ref().is_none_or(|(column, _)| name != column));
                catalogs.edit(name, id, Edit { values, hand_back: Vec::new() }).await?
            }
            ToolType::DeleteRecord => {
                let id = self.reachable(arguments, &owner).await?;
                return catalogs.delete(name, id).await.map(|()| json!({"deleted": id}));
            }
            _ => return self.look_up(arguments, &owner).await,
        };
        Ok(self.reach.show(item.id, &item.values))
    }
}

#[async_trait::async_trait]
impl Callable for Records {
    async fn call(&self, call: Call<'_>) -> Result<Value, ToolError> {
        let is_own =
            call.mandate.causes.iter().any(|cause| cause.strip_prefix("catalog:") == Some(&self.catalog));
        if is_own && self.spec.tool_type != ToolType::LookUpRecords {
            return Err(ToolError::Failed(
                "a run that fills this catalog cannot also change its records".into(),
            ));
        }
        let owner = self.owner(&call).await?;
        Ok(causes::during(call.mandate.causes.clone(), self.act(call.arguments, owner)).await?)
    }
}
