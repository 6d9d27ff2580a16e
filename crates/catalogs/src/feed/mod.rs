//! A catalog that another system keeps up to date by API. What it writes takes the place of a file's
//! values, so hand edits and agents' answers lie over it as they do over an import.

mod columns;

use std::collections::HashMap;

use errand_store::{Result, Tx};
use errand_tabular::Cell;
use serde_json::{Map, Value};

use crate::{
    Catalog, Catalogs,
    edit::save_edits,
    import::{StagedItem, key_of},
    places::{Place, Span},
    rows::{Edits, Row},
};

const MOST_ITEM_BYTES: usize = 1_000_000;

/// What a write does with the item of its id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// There must be none.
    Create,
    /// It makes the item, or blanks the columns that are not given.
    Replace,
    /// It changes the given columns. `$add` and `$remove` edit a list.
    Update,
}

/// Why nothing was written, in words for the caller.
#[derive(Debug)]
pub enum Refusal {
    Column(String),
    Value(String),
    Id(String),
    TooLarge(String),
    Exists(String),
}

impl Catalogs {
    /// Writes all the items or none; their ids differ. Returns the ids that an update did not find.
    pub async fn write_items(
        &self,
        name: &str,
        mode: Mode,
        items: Vec<(String, Map<String, Value>)>,
    ) -> Result<Result<Vec<String>, Refusal>> {
        let mut tx = self.db.begin().await?;
        let mut catalog = Catalog::open_to_change(&mut tx, name).await?;
        let ids: Vec<_> = items.iter().map(|(id, _)| id.as_str()).collect();
        let mut olds = catalog.rows_by_id(&mut tx, &ids).await?;
        let (mut staged, mut replaced, mut edits, mut missing) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (id, values) in &items {
            let old = olds.remove(id);
            match (mode, &old) {
                (Mode::Create, Some(_)) => {
                    return Ok(Err(Refusal::Exists(format!("there is an item {id:?}"))));
                }
                (Mode::Update, None) => {
                    missing.push(id.clone());
                    continue;
                }
                _ => {}
            }
            let (cells, edited) = match catalog.written(old.as_ref(), mode, id, values) {
                Ok(written) => written,
                Err(refusal) => return Ok(Err(refusal)),
            };
            let place = old.as_ref().map(|old| old.imported.place);
            let item = StagedItem::new(place, Some(id.clone()), 0, &cells)?;
            if item.cells.len() > MOST_ITEM_BYTES {
                return Ok(Err(Refusal::TooLarge(format!("the item {id:?} would hold over 1 MB"))));
            }
            if !edited.is_empty() {
                let mut all = old.as_ref().map(|old| old.edits.clone()).unwrap_or_default();
                all.extend(edited);
                edits.push((id, all));
            }
            staged.push(item);
            replaced.extend(old);
        }

        catalog.remove(&mut tx, &replaced).await?;
        catalog.append(&mut tx, staged).await?;
        catalog.save_contents(&mut tx).await?;
        let places = catalog.places_of(&mut tx, &ids).await?;
        for (id, edits) in edits {
            save_edits(&mut tx, &catalog, places[id], &edits).await?;
        }
        self.settle_all(tx, catalog, places.into_values().collect()).await?;
        Ok(Ok(missing))
    }

    /// Returns how many of them there were.
    pub async fn delete_items(&self, name: &str, ids: &[&str]) -> Result<usize> {
        let mut tx = self.db.begin().await?;
        let mut catalog = Catalog::open_to_change(&mut tx, name).await?;
        let rows: Vec<_> = catalog.rows_by_id(&mut tx, ids).await?.into_values().collect();
        catalog.remove(&mut tx, &rows).await?;
        catalog.save_contents(&mut tx).await?;
        self.settle_all(tx, catalog, rows.iter().map(|row| row.imported.place).collect()).await?;
        Ok(rows.len())
    }
}

impl Catalog {
    async fn rows_by_id(&self, tx: &mut Tx, ids: &[&str]) -> Result<HashMap<String, Row>> {
        let places: Vec<Place> = self.places_of(tx, ids).await?.into_values().collect();
        let rows = self.rows(tx, Span::Only(&places)).await?;
        Ok(rows.into_iter().map(|row| (row.imported.key.clone(), row)).collect())
    }

    async fn remove(&mut self, tx: &mut Tx, rows: &[Row]) -> Result<()> {
        for row in rows {
            let bytes = serde_json::to_string(&row.imported.cells)?.len() as u64;
            self.contents.bytes = self.contents.bytes.saturating_sub(bytes);
        }
        self.contents.items -= rows.len() as u64;
        self.contents.rewrites += 1;
        self.items().delete(tx, rows.iter().map(|row| row.imported.place)).await
    }

    /// The item's own cells, and the edits of columns that fields added.
    fn written(
        &self,
        old: Option<&Row>,
        mode: Mode,
        id: &str,
        values: &Map<String, Value>,
    ) -> Result<(Vec<Cell>, Edits), Refusal> {
        let &[key] = &self.contents.key[..] else {
            return Err(Refusal::Id(format!("the catalog {:?} has no one column of ids", self.name)));
        };
        let kept = old.filter(|_| mode == Mode::Update);
        let mut cells = kept.map(|old| old.imported.cells.clone()).unwrap_or_default();
        cells.resize(self.contents.layout.columns.len(), Cell::Blank);
        let (shown, mut edits) = (old.map(|old| old.clone().into_item(self, None)), Edits::new());
        for (name, value) in values {
            let index = self.column(name, "the item").map_err(|fault| Refusal::Column(fault.to_string()))?;
            let column = &self.layout().columns[index];
            let held = cells.get(index).map_or(Value::Null, |cell| column.value(cell));
            let cell = column.accept(edited_list(held, value).as_ref().unwrap_or(value));
            let cell = cell.map_err(|fault| Refusal::Value(format!("{id}: {name}: {fault}")))?;
            // An item that was read and is sent back must not pin what an agent wrote.
            let showing = shown.as_ref().map_or(Value::Null, |shown| self.value(shown, index));
            let is_echo =
                self.fields.iter().any(|field| field.fills(index)) && showing == column.value(&cell);
            match cells.get_mut(index) {
                Some(own) if is_echo => {
                    *own = old.and_then(|old| old.imported.cell(index)).cloned().unwrap_or_default();
                }
                Some(own) => *own = cell,
                None if is_echo => {}
                None => drop(edits.insert(column.name.clone(), cell)),
            }
        }
        cells[key] = id.into();
        if key_of(&cells, &self.contents.layout, &[key]).map_err(Refusal::Id)? != id {
            return Err(Refusal::Id(format!("the id {id:?} starts or ends with a space")));
        }
        Ok((cells, edits))
    }
}

/// `None` unless the value is only `$add` and `$remove`.
fn edited_list(held: Value, value: &Value) -> Option<Value> {
    let orders = value.as_object().filter(|orders| !orders.is_empty())?;
    if !orders.iter().all(|(order, items)| ["$add", "$remove"].contains(&order.as_str()) && items.is_array())
    {
        return None;
    }
    let given = |order| orders.get(order).and_then(Value::as_array).into_iter().flatten().cloned();
    let mut seen: std::collections::HashSet<_> = given("$remove").collect();
    let held = if let Value::Array(items) = held { items } else { Vec::new() };
    Some(held.into_iter().chain(given("$add")).filter(|item| seen.insert(item.clone())).collect())
}
