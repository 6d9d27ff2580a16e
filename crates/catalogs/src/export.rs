//! Writes a catalog out, with what an agent has filled in.

use errand_store::Db;
use errand_tabular::{Cell, Column, Field, Format, Kind, WriteOptions, Writer};
use serde_json::Value;

use crate::{
    Catalog, Destination, Error, Result,
    catalog::Item,
    fill::{Fill, Place},
};

#[derive(Debug, Clone, Copy, Default)]
pub struct Exported {
    pub rows: u64,
    /// Rows that an agent's answer was written into.
    pub filled: u64,
    /// Rows that should have had an answer, and have none.
    pub unfilled: u64,
}

/// Writes the items as flat records. In JSON Lines each has an `id`.
pub async fn export_catalog(db: &Db, name: &str, format: Format, to: &Destination) -> Result<Exported> {
    let catalog = Catalog::open(db, name).await?;
    let mut layout = catalog.contents.layout.clone();
    layout.title_rows.clear();
    layout.headless = false;
    layout.columns.iter_mut().for_each(|column| column.header = None);

    let id_column = catalog.contents.id_column;
    let has_id =
        id_column.is_some_and(|column| format != Format::Jsonl || layout.columns[column].name == "id");
    if !has_id {
        if let Some(other) = layout.columns.iter().position(|column| column.name == "id") {
            layout.columns[other].name = catalog.free_name("id", &[]);
        }
        layout.columns.insert(0, Column::new("id", Kind::String));
    }
    let options = WriteOptions { format, guard_own_cells: true, ..WriteOptions::default() };
    let writer = to.open(&layout, options)?;
    let id = id_column.filter(|_| has_id).map_or(Id::First, Id::In);
    write(db, &catalog, None, id, writer).await
}

/// Where an item's id is written.
#[derive(Clone, Copy)]
pub(crate) enum Id {
    Nowhere,
    First,
    In(usize),
}

pub(crate) async fn write(
    db: &Db,
    catalog: &Catalog,
    fill: Option<&Fill>,
    id: Id,
    mut writer: Writer,
) -> Result<Exported> {
    let (mut exported, mut after, blank) = (Exported::default(), 0, Cell::default());
    loop {
        let rows = answered_items(db, catalog, fill, after).await?;
        let Some((last, _)) = rows.last() else { break };
        after = last.id;
        for (item, answer) in &rows {
            let key = Cell::from(item.key.as_deref().unwrap_or_default());
            let own = (0..catalog.contents.layout.columns.len())
                .map(|n| Field::Own(item.cells.get(n).unwrap_or(&blank)));
            let mut fields: Vec<_> = own.collect();
            match id {
                Id::Nowhere => {}
                Id::First => fields.insert(0, Field::Own(&key)),
                Id::In(column) => fields[column] = Field::Own(&key),
            }
            if let Some(fill) = fill {
                place_answer(fill, item, answer.as_ref().and_then(Option::as_ref), &mut fields);
            }
            writer.write_row(item.line, &fields)?;
            exported.rows += 1;
            exported.filled += u64::from(matches!(answer, Some(Some(_))));
            exported.unfilled += u64::from(matches!(answer, Some(None)));
        }
    }
    if exported.rows != catalog.contents.items {
        return Err(Error::invalid(format!(
            "the catalog {:?} was imported anew meanwhile; export it again",
            catalog.name
        )));
    }
    writer.finish()?;
    Ok(exported)
}

fn place_answer<'a>(fill: &Fill, item: &Item, output: Option<&'a Value>, fields: &mut Vec<Field<'a>>) {
    for target in &fill.plan.targets {
        let value =
            output.and_then(|output| target.field.as_ref().map_or(Some(output), |field| output.get(field)));
        // An answer of nothing never wipes a cell.
        let value = value
            .filter(|value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty()));
        match (&target.place, value) {
            (Place::New(_), value) => fields.push(Field::Written(value.unwrap_or(&Value::Null))),
            (&Place::Existing(column), Some(value)) if fill.plan.overwrite || item.cell(column).is_none() => {
                fields[column] = Field::Written(value);
            }
            (Place::Existing(_), _) => {}
        }
    }
}

/// The next items. Each has no cell, a cell that awaits its answer, or the answer.
async fn answered_items(
    db: &Db,
    catalog: &Catalog,
    fill: Option<&Fill>,
    after: i64,
) -> Result<Vec<(Item, Option<Option<Value>>)>> {
    let items = catalog.items_after(db, after).await?;
    let mut answers = match (fill, items.last()) {
        (Some(fill), Some(last)) => fill.answers_between(db, after, last.id).await?,
        _ => Default::default(),
    };
    let answered = |item: Item| {
        let answer =
            answers.remove(&item.id).map(|output| output.as_deref().map(serde_json::from_str).transpose());
        Ok((item, answer.transpose()?))
    };
    items.into_iter().map(answered).collect()
}

impl Catalog {
    /// `wanted`, with a number added if a column or one of `also_taken` has that name.
    pub(crate) fn free_name(&self, wanted: &str, also_taken: &[&str]) -> String {
        let names = self.column_names();
        let is_free = |name: &String| {
            !names.iter().chain(also_taken).any(|taken| taken.to_lowercase() == name.to_lowercase())
        };
        let numbered = (2..).map(|n| format!("{wanted}_{n}"));
        [wanted.to_owned()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }
}
