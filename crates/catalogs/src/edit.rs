//! Changing single items by hand. An edit lies over what files and agents write, until it is handed back.

use errand_store::{Error, Fault, Problem, Result, Tx};
use errand_tabular::Cell;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    Catalog, Catalogs,
    browse::ShownItem,
    fields::{self, Sheet},
    import::{StagedItem, key_of},
    places::{self, Place, Span, lines},
    rows::Edits,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ItemEdit")]
pub struct Edit {
    /// By column. Text will do for any kind of column.
    #[serde(default)]
    pub values: Map<String, Value>,
    /// Columns whose hand edit is dropped, so that the agent's or the file's value shows again.
    #[serde(default)]
    pub hand_back: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewItem {
    /// By column. A value in a column that a field added is a hand edit.
    pub values: Map<String, Value>,
}

impl Catalogs {
    pub async fn edit(&self, name: &str, id: &str, edit: Edit) -> Result<ShownItem> {
        let mut tx = self.db.begin().await?;
        let catalog = Catalog::open_to_change(&mut tx, name).await?;
        let row = catalog.row(&mut tx, id).await?;
        let (place, mut edits) = (row.imported.place, row.edits.clone());
        let (shown, values) = (row.into_item(&catalog, None), accept(&catalog, &edit.values)?);

        let mut forget = |column| edits.retain(|name, _| catalog.layout().find(name) != Some(column));
        for name in &edit.hand_back {
            forget(catalog.column(name, "hand_back")?);
        }
        values.iter().for_each(|&(column, _)| forget(column));
        for (column, cell) in values {
            let name = &catalog.layout().columns[column].name;
            if !catalog.contents.key.contains(&column) {
                edits.insert(name.clone(), cell);
            } else if shown.cell(column).map(Cell::text) != Some(cell.text()) {
                return Err(refusal(
                    name,
                    "it identifies the item, so it cannot change; add a new item instead",
                ));
            }
        }
        save_edits(&mut tx, &catalog, place, &edits).await?;
        self.settle(tx, catalog, place).await?.ok_or_else(|| Error::NotFound(format!("no item {id:?}")))
    }

    pub async fn add(&self, name: &str, item: NewItem) -> Result<ShownItem> {
        let mut tx = self.db.begin().await?;
        let mut catalog = Catalog::open_to_change(&mut tx, name).await?;
        if catalog.import == 0 {
            return Err(Error::Invalid(format!(
                "the catalog {name:?} has no columns yet; import a file first"
            )));
        }
        let (mut cells, mut edits) = (vec![Cell::Blank; catalog.contents.layout.columns.len()], Edits::new());
        for (column, cell) in accept(&catalog, &item.values)?.into_iter().filter(|(_, cell)| !cell.is_blank())
        {
            match cells.get_mut(column) {
                Some(own) => *own = cell,
                None => drop(edits.insert(catalog.layout().columns[column].name.clone(), cell)),
            }
        }
        if cells.iter().all(Cell::is_blank) && catalog.contents.key.is_empty() {
            return Err(Error::Invalid("give at least one value".into()));
        }

        let wanted =
            key_of(&cells, &catalog.contents.layout, &catalog.contents.key).map_err(Error::Invalid)?;
        let mut key = wanted.clone();
        for repeat in 2.. {
            if catalog.places_of(&mut tx, &[&key]).await?.is_empty() {
                break;
            } else if !catalog.contents.key.is_empty() {
                return Err(Error::Conflict(format!("the catalog {name:?} already has an item {key:?}")));
            }
            key = format!("{wanted}-{repeat}");
        }
        catalog.append(&mut tx, vec![StagedItem::new(None, Some(key), 0, &cells)?]).await?;
        catalog.save_contents(&mut tx).await?;
        let place = catalog.contents.places;
        save_edits(&mut tx, &catalog, place, &edits).await?;
        self.settle(tx, catalog, place).await?.ok_or_else(|| Error::NotFound(format!("no item {wanted:?}")))
    }

    pub async fn delete(&self, name: &str, id: &str) -> Result<()> {
        match self.delete_items(name, &[id]).await? {
            0 => Err(Error::NotFound(format!("the catalog {name:?} has no item {id:?}"))),
            _ => Ok(()),
        }
    }

    async fn settle(&self, tx: Tx, catalog: Catalog, place: Place) -> Result<Option<ShownItem>> {
        Ok(self.settle_all(tx, catalog, vec![place]).await?.pop())
    }

    /// Brings the items' cells up to date in the same commit, so that no answer to their old inputs can land.
    pub(crate) async fn settle_all(
        &self,
        mut tx: Tx,
        catalog: Catalog,
        places: Vec<Place>,
    ) -> Result<Vec<ShownItem>> {
        let mut sheet = Sheet::load(&mut tx, &self.runner, catalog.into()).await?;
        let (rows, asked) = sheet.reconcile(&mut tx, Span::Only(&places), None).await?;
        if asked {
            fields::wake(&mut tx, &sheet.catalog, self.db.clock.millis()).await?;
        }
        tx.commit().await?;
        Ok(rows.into_iter().map(|row| sheet.show(row)).collect())
    }
}

fn accept(catalog: &Catalog, values: &Map<String, Value>) -> Result<Vec<(usize, Cell)>> {
    let accept = |(name, value): (&String, &Value)| {
        let column = catalog.column(name, "the item").map_err(|fault| refusal(name, fault.to_string()))?;
        Ok((column, catalog.layout().columns[column].accept(value).map_err(|fault| refusal(name, fault))?))
    };
    values.iter().map(accept).collect()
}

fn refusal(column: &str, message: impl Into<String>) -> Error {
    Error::Faults(vec![Fault {
        place: "the item".into(),
        problem: Problem::at(&["values", column], message),
    }])
}

/// Deletes the edits of columns that the catalog had `before`, lest they come back with a column of that name.
pub(crate) async fn forget_lost_columns(tx: &mut Tx, before: &Catalog) -> Result<()> {
    let after = Catalog::open(tx, &before.name).await?;
    let is_lost = |name: &str| after.layout().find(name).is_none();
    if before.column_names().into_iter().any(is_lost) {
        for (place, [edits]) in
            lines(&after.edits().read(tx, &["cells"], Span::Between(0, Place::MAX)).await?)
        {
            let mut edits: Edits = serde_json::from_str(edits)?;
            if edits.extract_if(.., |name, _| is_lost(name)).count() > 0 {
                save_edits(tx, &after, place, &edits).await?;
            }
        }
    }
    Ok(())
}

pub(crate) async fn save_edits(tx: &mut Tx, catalog: &Catalog, place: Place, edits: &Edits) -> Result<()> {
    if edits.is_empty() {
        return catalog.edits().delete(tx, [place].into_iter()).await;
    }
    sqlx::query(
        "INSERT INTO edits (id, cells) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET cells = excluded.cells",
    )
    .bind(places::id(catalog.id, place))
    .bind(serde_json::to_string(edits)?)
    .execute(&mut **tx)
    .await?;
    Ok(())
}
