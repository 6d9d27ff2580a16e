//! Reading items. What a column shows is a hand edit, or else an agent's answer or the file's own value.

use std::collections::{BTreeMap, HashMap};

use errand_runs::agent::{Binding, Input};
use errand_store::{Conn, Db, Error, Result, batch, params};
use errand_tabular::Cell;
use serde_json::{Map, Value};

use crate::{
    Catalog,
    fields::AgentCell,
    places::{Place, Span, lines, place_of},
};

#[derive(Clone)]
pub(crate) struct Item {
    pub place: Place,
    /// Empty in the catalog behind an enriched file.
    pub key: String,
    pub line: u64,
    pub cells: Vec<Cell>,
}

impl Item {
    /// A row may be shorter than the list of columns.
    pub fn cell(&self, column: usize) -> Option<&Cell> {
        self.cells.get(column).filter(|cell| !cell.is_blank())
    }

    pub fn set(&mut self, column: usize, cell: Cell) {
        if self.cells.len() <= column {
            self.cells.resize(column + 1, Cell::Blank);
        }
        self.cells[column] = cell;
    }
}

/// By column name.
pub(crate) type Edits = BTreeMap<String, Cell>;

/// An item in its layers.
#[derive(Clone)]
pub(crate) struct Row {
    pub imported: Item,
    pub edits: Edits,
    /// For each of the catalog's fields.
    pub cells: Vec<Option<AgentCell>>,
}

/// How much of a field's cells to read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    Nothing,
    Values,
    Whole,
}

/// Rows as the database gave them. Parsing is apart, so that a scan can do it on another thread.
pub(crate) struct Fetched {
    items: String,
    edits: String,
    cells: Vec<String>,
}

/// What is left at places whose item is gone.
#[derive(Default)]
pub(crate) struct Leftovers {
    pub edits: Vec<Place>,
    /// With the index of their field.
    pub cells: Vec<(usize, Place, AgentCell)>,
}

impl Row {
    /// What it shows, or would show without one field's answer.
    pub fn into_item(self, catalog: &Catalog, without: Option<usize>) -> Item {
        let Self { imported: mut item, edits, cells } = self;
        for (index, (field, cell)) in catalog.fields.iter().zip(cells).enumerate() {
            let Some(output) = cell.and_then(|cell| cell.output).filter(|_| without != Some(index)) else {
                continue;
            };
            for target in &field.targets {
                if let Some(value) = target.value(&output)
                    && (field.spec.overwrite || item.cell(target.index).is_none())
                {
                    item.set(target.index, value.into());
                }
            }
        }
        for (name, cell) in edits {
            if let Some(column) = catalog.layout().find(&name) {
                item.set(column, cell);
            }
        }
        item
    }

    pub fn is_edited(&self, catalog: &Catalog, column: usize) -> bool {
        self.edits.keys().any(|name| catalog.layout().find(name) == Some(column))
    }
}

impl Fetched {
    /// In the order of their places.
    pub fn parse(self) -> Result<(Vec<Row>, Leftovers)> {
        let row = |(place, [key, line, cells]): (Place, [&str; 3])| {
            let imported = Item {
                place,
                key: key.to_owned(),
                line: line.parse().unwrap_or(0),
                cells: serde_json::from_str(cells)?,
            };
            Ok(Row { imported, edits: Edits::new(), cells: vec![None; self.cells.len()] })
        };
        let mut rows: Vec<Row> = lines(&self.items).map(row).collect::<Result<_>>()?;
        rows.sort_by_key(|row| row.imported.place);
        let find = |rows: &[Row], place| rows.binary_search_by_key(&place, |row| row.imported.place).ok();

        let mut leftovers = Leftovers::default();
        for (place, [edits]) in lines(&self.edits) {
            match find(&rows, place) {
                Some(index) => rows[index].edits = serde_json::from_str(edits)?,
                None => leftovers.edits.push(place),
            }
        }
        for (field, cells) in self.cells.iter().enumerate() {
            for (place, [output, memo]) in lines(cells) {
                let cell = AgentCell::parse(output, memo)?;
                match find(&rows, place) {
                    Some(index) => rows[index].cells[field] = Some(cell),
                    None => leftovers.cells.push((field, place, cell)),
                }
            }
        }
        Ok((rows, leftovers))
    }
}

impl Catalog {
    /// `depth` is asked about each field.
    pub(crate) async fn fetch(
        &self,
        conn: &mut Conn,
        span: Span<'_>,
        depth: impl Fn(usize) -> Depth,
    ) -> Result<Fetched> {
        let items = self.items().read(conn, &["key", "line", "cells"], span).await?;
        let edits =
            if self.id == 0 { String::new() } else { self.edits().read(conn, &["cells"], span).await? };
        let mut cells = Vec::with_capacity(self.fields.len());
        for (index, field) in self.fields.iter().enumerate() {
            cells.push(match depth(index) {
                Depth::Nothing => String::new(),
                Depth::Values => field.cells().read(conn, &["output"], span).await?,
                Depth::Whole => field.cells().read(conn, &["output", "memo"], span).await?,
            });
        }
        Ok(Fetched { items, edits, cells })
    }

    pub(crate) async fn rows(&self, conn: &mut Conn, span: Span<'_>) -> Result<Vec<Row>> {
        Ok(self.fetch(conn, span, |_| Depth::Whole).await?.parse()?.0)
    }

    /// What the items show.
    pub(crate) async fn shown(&self, conn: &mut Conn, span: Span<'_>) -> Result<Vec<Item>> {
        let (rows, _) = self.fetch(conn, span, |_| Depth::Values).await?.parse()?;
        Ok(rows.into_iter().map(|row| row.into_item(self, None)).collect())
    }

    /// The place of the `count`th item after `after`, or a higher one than any item's if there are fewer.
    pub(crate) async fn reach(&self, conn: &mut Conn, after: Place, count: usize) -> Result<Place> {
        if self.contents.items == u64::from(self.contents.places) {
            return Ok(after.saturating_add(Place::try_from(count).unwrap_or(Place::MAX)));
        }
        self.items().reach(conn, after, count).await
    }

    /// The next chunk of rows in order, without the states of their cells; none at the end.
    pub(crate) async fn rows_after(&self, db: &Db, mut after: Place) -> Result<Vec<Row>> {
        let (conn, mut rows) = (&mut *db.reader().acquire().await?, Vec::new());
        while rows.is_empty() && after < self.contents.places {
            let last = self.reach(conn, after, self.chunk_size()).await?;
            (rows, _) = self.fetch(conn, Span::Between(after, last), |_| Depth::Values).await?.parse()?;
            after = last;
        }
        Ok(rows)
    }

    pub(crate) async fn items_after(&self, db: &Db, after: Place) -> Result<Vec<Item>> {
        Ok(self.rows_after(db, after).await?.into_iter().map(|row| row.into_item(self, None)).collect())
    }

    /// The places of those that are there.
    pub(crate) async fn places_of(&self, conn: &mut Conn, keys: &[&str]) -> Result<HashMap<String, Place>> {
        let keys: Vec<_> = keys.iter().map(|&key| key.into()).collect();
        let sql = "SELECT key, id FROM items WHERE import = ? AND key IN ({list})";
        let found: Vec<(String, i64)> = batch::fetch(conn, sql, &params![self.import], 1, &keys).await?;
        Ok(found.into_iter().map(|(key, id)| (key, place_of(id))).collect())
    }

    pub(crate) async fn place_of(&self, conn: &mut Conn, key: &str) -> Result<Place> {
        self.places_of(conn, &[key]).await?.remove(key).ok_or_else(|| self.no_item(key))
    }

    pub(crate) async fn row(&self, conn: &mut Conn, key: &str) -> Result<Row> {
        let place = self.place_of(conn, key).await?;
        self.rows(conn, Span::Only(&[place])).await?.pop().ok_or_else(|| self.no_item(key))
    }

    /// The items that have these ids, by id.
    pub(crate) async fn items_by_key(&self, db: &Db, keys: &[&str]) -> Result<HashMap<String, Item>> {
        let conn = &mut *db.reader().acquire().await?;
        let mut places: Vec<_> = self.places_of(conn, keys).await?.into_values().collect();
        places.sort_unstable();
        let items = self.shown(conn, Span::Only(&places)).await?;
        Ok(items.into_iter().map(|item| (item.key.clone(), item)).collect())
    }

    pub(crate) fn no_item(&self, key: &str) -> Error {
        Error::NotFound(format!("the catalog {:?} has no item {key:?}", self.name))
    }

    pub(crate) fn value(&self, item: &Item, column: usize) -> Value {
        item.cell(column).map_or(Value::Null, |cell| self.layout().columns[column].value(cell))
    }

    pub(crate) fn values(&self, item: &Item) -> Map<String, Value> {
        let columns = self.layout().columns.iter().enumerate();
        columns.map(|(index, column)| (column.name.clone(), self.value(item, index))).collect()
    }

    /// What an agent gets of an item, as it is written. The binding's sources are columns.
    pub(crate) fn input(&self, binding: &Binding, item: &Item) -> Input {
        let columns = &self.layout().columns;
        binding.input(|column| item.cell(column).map_or(Value::Null, |cell| columns[column].as_written(cell)))
    }
}
