//! The columns that a record tool may touch, and the arguments that follow from them.

use errand_catalogs::browse::CatalogColumn;
use errand_filter::{Condition, Filter, Op};
use errand_store::Problem;
use errand_tabular::Kind;
use serde_json::{Map, Value, json};

use crate::{ToolSpec, ToolType};

const MOST_WORDS: usize = 8;

pub(crate) struct Reach {
    columns: Vec<CatalogColumn>,
    pub owner: Option<String>,
}

pub(super) fn find<'a>(all: &'a [CatalogColumn], name: &str) -> Option<&'a CatalogColumn> {
    let exact = all.iter().find(|column| column.name == name);
    exact.or_else(|| all.iter().find(|column| column.name.to_lowercase() == name.trim().to_lowercase()))
}

impl Reach {
    /// With no `fields`, as for a catalog that is attached to an agent, a look-up reaches every column.
    pub fn new(spec: &ToolSpec, mut all: Vec<CatalogColumn>) -> Result<Self, Problem> {
        let find = |field: &str, name: &str| {
            find(&all, name).map(|column| column.name.clone()).ok_or_else(|| {
                let names: Vec<_> = all.iter().map(|column| column.name.as_str()).collect();
                Problem::at(
                    &[field],
                    format!("the catalog has no column {name:?}; its columns are: {}", names.join(", ")),
                )
            })
        };
        let fields = spec.fields.iter().map(|name| find("fields", name)).collect::<Result<Vec<_>, _>>()?;
        let owner = spec.owner.as_ref().map(|name| find("owner", name)).transpose()?;
        spec.filter.iter().flat_map(Filter::fields).try_for_each(|name| find("where", name).map(drop))?;

        let is_owner = |column: &CatalogColumn| owner.as_ref() == Some(&column.name);
        for column in &all {
            let fault = match (spec.tool_type, fields.contains(&column.name)) {
                (ToolType::CreateRecord | ToolType::UpdateRecord, true) if is_owner(column) => {
                    "is the owner, which no model may set"
                }
                (ToolType::UpdateRecord, true) if column.key => "identifies a record, so it cannot change",
                (ToolType::CreateRecord, false) if column.key && !is_owner(column) => {
                    "identifies a record, so a new one needs it"
                }
                _ => continue,
            };
            return Err(Problem::at(&["fields"], format!("{:?} {fault}", column.name)));
        }
        all.retain(|column| fields.is_empty() || fields.contains(&column.name));
        Ok(Self { columns: all, owner })
    }

    fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.name.as_str()).collect()
    }

    pub fn show(&self, id: String, values: &Map<String, Value>) -> Value {
        let mut record = Map::from_iter([("id".to_owned(), Value::from(id))]);
        for name in self.names() {
            // A column that is called `id` must not hide what other tools know the record by.
            let label = if name == "id" && values.get(name).map(text).as_deref() != record["id"].as_str() {
                "id (column)"
            } else {
                name
            };
            if let Some(value) = values.get(name).filter(|value| !value.is_null()) {
                record.entry(label).or_insert_with(|| value.clone());
            }
        }
        record.into()
    }

    pub fn parameters(&self, tool_type: ToolType) -> Value {
        let id = json!({"type": "string", "description": "The record's id."});
        let (properties, required): (_, &[&str]) = match tool_type {
            ToolType::CreateRecord => (json!({"values": self.values()}), &["values"]),
            ToolType::UpdateRecord => (json!({"id": id, "values": self.values()}), &["id", "values"]),
            ToolType::DeleteRecord => (json!({"id": id}), &["id"]),
            _ => {
                let filter = format!(
                    "Conditions joined by `and` or `or`, each a field, one of = != < > contains, and a value. \
                     The fields are: {}.",
                    self.names().join(", ")
                );
                let properties = json!({
                    "search": {"type": "string", "description": "Words that must all be in the record."},
                    "id": id,
                    "filter": {"type": "string", "description": filter},
                    "sort": {"type": "string", "enum": self.names()},
                    "descending": {"type": "boolean"},
                });
                (properties, &[])
            }
        };
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }

    fn values(&self) -> Value {
        let schema = |column: &CatalogColumn| match column.kind {
            Kind::String => json!({"type": "string"}),
            Kind::Number => json!({"type": "number"}),
            Kind::Boolean => json!({"type": "boolean"}),
            Kind::Time => json!({"type": "string", "description": "A date or time, in ISO 8601."}),
            Kind::Json => json!({"type": "string", "description": "As JSON text."}),
        };
        let properties: Map<_, _> =
            self.columns.iter().map(|column| (column.name.clone(), schema(column))).collect();
        let keys: Vec<_> =
            self.columns.iter().filter(|column| column.key).map(|column| &column.name).collect();
        json!({"type": "object", "properties": properties, "required": keys, "additionalProperties": false})
    }

    /// What a model asked for. Matching on any other column would give its values away.
    pub fn conditions(&self, search: Option<&str>, filter: Option<&str>) -> Result<Vec<Filter>, String> {
        let (names, mut conditions) = (self.names(), Vec::new());
        if let Some(filter) = filter {
            let filter: Filter = filter.parse().map_err(|fault| format!("filter: {fault}"))?;
            if let Some(name) = filter.fields().into_iter().find(|name| !names.contains(name)) {
                return Err(format!(
                    "filter: there is no field {name:?}; the fields are: {}",
                    names.join(", ")
                ));
            }
            conditions.push(filter);
        }
        for (count, word) in search.unwrap_or_default().split_whitespace().enumerate() {
            if count == MOST_WORDS {
                return Err(format!("search: at most {MOST_WORDS} words"));
            }
            let holds =
                |name: &&str| Condition::new(*name, Op::Contains, word.into()).ok().map(Filter::Condition);
            conditions.push(Filter::Any(names.iter().filter_map(holds).collect()));
        }
        Ok(conditions)
    }
}

/// A cell as the id that it holds, which a file of digits makes a number.
pub(super) fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
