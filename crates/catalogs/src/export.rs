//! Writes a catalog out, with what an agent has filled in.

use std::{collections::HashMap, io::Write};

use errand_store::Db;
use errand_tabular::{Cell, Column, Field, Format, Kind, Layout, WriteOptions, Writer};
use serde_json::Value;

use crate::{
    Catalog, Catalogs, Destination, Error, Result,
    fill::{self, Fill},
    rows::Item,
};

#[derive(Debug, Clone, Copy, Default)]
pub struct Exported {
    pub rows: u64,
    /// Rows that an agent's answer was written into.
    pub filled: u64,
    /// Rows that should have had an answer, and have none.
    pub unfilled: u64,
}

impl Catalogs {
    /// Like [`export_catalog`], to a stream.
    pub async fn export(&self, name: &str, format: Format, out: Box<dyn Write + Send>) -> Result<Exported> {
        export(&self.db, name, format, |layout, options| Ok(Writer::to_stream(out, layout, options)?)).await
    }
}

/// Writes the items as flat records. In JSON Lines each has an `id`.
pub async fn export_catalog(db: &Db, name: &str, format: Format, to: &Destination) -> Result<Exported> {
    export(db, name, format, |layout, options| to.open(layout, options)).await
}

async fn export(
    db: &Db,
    name: &str,
    format: Format,
    open: impl FnOnce(&Layout, WriteOptions) -> Result<Writer>,
) -> Result<Exported> {
    let catalog = Catalog::open(&mut *db.reader().acquire().await?, name).await?;
    let mut layout = catalog.layout().clone();
    layout.title_rows.clear();
    layout.headless = false;
    layout.columns.iter_mut().for_each(|column| column.header = None);

    let id_column = if let [column] = catalog.contents.key[..] { Some(column) } else { None };
    let has_id =
        id_column.is_some_and(|column| format != Format::Jsonl || layout.columns[column].name == "id");
    if !has_id {
        if let Some(other) = layout.columns.iter().position(|column| column.name == "id") {
            layout.columns[other].name = catalog.free_name("id", &[]);
        }
        layout.columns.insert(0, Column::new("id", Kind::String));
    }
    let options = WriteOptions { format, guard_own_cells: true, ..WriteOptions::default() };
    let writer = open(&layout, options)?;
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
        let items = catalog.items_after(db, after).await?;
        let Some(last) = items.last().map(|item| item.place) else { break };
        let answers = match fill {
            Some(fill) => fill.answers_between(db, after, last).await?,
            None => HashMap::new(),
        };
        after = last;
        for item in &items {
            let (key, answer) = (Cell::from(item.key.as_str()), answers.get(&item.place));
            let own =
                (0..catalog.layout().columns.len()).map(|n| Field::Own(item.cells.get(n).unwrap_or(&blank)));
            let mut fields: Vec<_> = own.collect();
            match id {
                Id::Nowhere => {}
                Id::First => fields.insert(0, Field::Own(&key)),
                Id::In(column) => fields[column] = Field::Own(&key),
            }
            if let Some(fill) = fill {
                place_answer(fill, item, answer.and_then(Option::as_ref), &mut fields);
            }
            writer.write_row(item.line, &fields)?;
            exported.rows += 1;
            exported.filled += u64::from(matches!(answer, Some(Some(_))));
            exported.unfilled += u64::from(matches!(answer, Some(None)));
        }
    }
    if Catalog::of_import(&mut *db.reader().acquire().await?, catalog.import).await?.is_none()
        && catalog.import != 0
    {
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
        let value = output.and_then(|output| fill::part(output, target.field.as_deref()));
        match (&target.column, value) {
            (fill::Column::New(_), value) => fields.push(Field::Written(value.unwrap_or(&Value::Null))),
            (&fill::Column::Existing(column), Some(value))
                if fill.plan.overwrite || item.cell(column).is_none() =>
            {
                fields[column] = Field::Written(value);
            }
            (fill::Column::Existing(_), _) => {}
        }
    }
}
