//! Folds a file into what a catalog already has. Items are matched by id, never by position, and keep their
//! places, to which edits and agents' answers are tied.

use std::collections::{HashMap, HashSet};

use errand_store::Db;
use errand_tabular::{Cell, Column, Layout};

use super::{
    Rejection, StagedItem, keys,
    report::{Change, EXAMPLES, Report},
};
use crate::{
    Catalog, Error, Result,
    catalog::Contents,
    rows::{Item, Row},
};

pub(super) struct Merge<'a> {
    old: &'a Catalog,
    file: &'a Catalog,
    replace: bool,
    /// Whether the same id means the same item in both.
    can_match: bool,
    /// The result's layout and key.
    pub contents: Contents,
    /// For each column of the result, which it is in the old import and in the file.
    pub sources: Vec<(Option<usize>, Option<usize>)>,
    /// Old columns that the result lacks.
    pub dropped: Vec<usize>,
}

impl<'a> Merge<'a> {
    pub fn new(old: &'a Catalog, file: &'a Catalog, replace: bool) -> Result<Self> {
        let (old_key, new_key, replace) = (old.key_names(), file.key_names(), replace || old.import == 0);
        let can_match =
            old_key.iter().map(|name| name.to_lowercase()).eq(new_key.iter().map(|name| name.to_lowercase()));
        if !can_match && !replace {
            return Err(Error::invalid(format!(
                "the items of {:?} are identified by {}, not by {}; give --replace to start it afresh",
                old.name,
                keys::describe(&old_key),
                keys::describe(&new_key)
            )));
        }
        if replace && file.contents.items == 0 && old.contents.items > 0 {
            let why = if file.contents.rejected > 0 {
                "every row of the file is rejected"
            } else {
                "the file has no rows"
            };
            return Err(Error::invalid(format!("{why}, so it does not replace the items of {:?}", old.name)));
        }

        let taken: Vec<_> = (0..file.layout().columns.len())
            .filter(|column| !file.contents.ignored.contains(column))
            .collect();
        let columns = taken.iter().map(|&column| file.layout().columns[column].clone()).collect();
        let (given, mut layout) = (Layout { columns, ..file.layout().clone() }, old.contents.layout.clone());
        let (width, joined) = (layout.columns.len(), layout.absorb(&given));
        let mut sources: Vec<_> =
            (0..layout.columns.len()).map(|column| ((column < width).then_some(column), None)).collect();
        for ((&column, &source), own) in joined.iter().zip(&taken).zip(&given.columns) {
            sources[column].1 = Some(source);
            if file.contents.typed.iter().any(|typed| file.layout().find(&typed.name) == Some(source)) {
                layout.columns[column].kind = own.kind;
            }
        }
        let mut dropped = Vec::new();
        if replace {
            dropped = (0..width).filter(|column| !joined.contains(column)).collect();
            (layout, sources) = (given, joined.iter().map(|&column| sources[column]).collect());
        }
        let place_in_result = |&column: &usize| sources.iter().position(|source| source.1 == Some(column));
        let key = file.contents.key.iter().filter_map(place_in_result).collect();
        let typed =
            file.contents.typed.iter().filter(|typed| layout.find(&typed.name).is_some()).cloned().collect();
        let contents = Contents { layout, key, typed, places: old.contents.places, ..Contents::default() };
        Ok(Self { old, file, replace, can_match, contents, sources, dropped })
    }

    /// Whether the file's own import is the result.
    pub fn is_trivial(&self) -> bool {
        self.old.contents.places == 0 && self.replace && self.file.contents.ignored.is_empty()
    }

    /// Counts what changes. With `into`, also writes the result: the old items in their order, and then the new.
    pub async fn run(
        &self,
        db: &Db,
        mut into: Option<&mut Catalog>,
        report: &mut Report,
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<()> {
        // An item whose row has a fault is still in the file.
        let spared = if self.replace && self.can_match {
            Rejection::keys(db, self.file).await?
        } else {
            HashSet::new()
        };
        let (mut after, mut seen) = (0, 0);
        while let olds = self.old.rows_after(db, after).await?
            && let Some(last) = olds.last()
        {
            (after, seen) = (last.imported.place, seen + olds.len() as u64);
            let keys: Vec<_> = olds.iter().map(|old| old.imported.key.as_str()).collect();
            let rows = if self.can_match { self.file.items_by_key(db, &keys).await? } else { HashMap::new() };
            let mut chunk = Vec::with_capacity(olds.len());
            for old in &olds {
                let (item, row) = (&old.imported, rows.get(&old.imported.key));
                if row.is_none() && self.replace && !spared.contains(&item.key) {
                    report.removed += 1;
                    report.touched.push(item.place);
                    continue;
                }
                let cells = self.cells(Some(old), row);
                match row {
                    Some(_) => self.tally(item, &cells, report),
                    None => report.kept += 1,
                }
                if into.is_some() {
                    let line = row.map_or(item.line, |row| row.line);
                    chunk.push(StagedItem::new(Some(item.place), Some(item.key.clone()), line, &cells)?);
                }
            }
            write(db, &mut into, chunk).await?;
            progress(seen);
        }
        report.added = self.file.contents.items - report.changed - report.unchanged;

        let mut after = 0;
        while into.is_some()
            && report.added > 0
            && let rows = self.file.items_after(db, after).await?
            && let Some(last) = rows.last()
        {
            after = last.place;
            let keys: Vec<_> = rows.iter().map(|row| row.key.as_str()).collect();
            let known = self.old.places_of(&mut *db.reader().acquire().await?, &keys).await?;
            let new = rows.iter().filter(|row| !(self.can_match && known.contains_key(&row.key)));
            let chunk = new.map(|row| {
                StagedItem::new(None, Some(row.key.clone()), row.line, &self.cells(None, Some(row)))
            });
            let chunk: Vec<_> = chunk.collect::<Result<_, _>>()?;
            seen += chunk.len() as u64;
            write(db, &mut into, chunk).await?;
            progress(seen);
        }
        Ok(())
    }

    fn cells(&self, old: Option<&Row>, row: Option<&Item>) -> Vec<Cell> {
        let is_written = |column| self.old.fields.iter().any(|field| field.fills(column));
        let has_answers = self.sources.iter().any(|source| source.0.is_some_and(is_written));
        let shown = old.filter(|_| has_answers).map(|old| old.clone().into_item(self.old, None));
        let cell = |(column, &(was, is)): (&Column, &(Option<usize>, Option<usize>))| {
            let of = |catalog: &Catalog, item: &Item, index: usize| {
                column.adopt(
                    item.cells.get(index).cloned().unwrap_or_default(),
                    &catalog.contents.layout.columns[index],
                )
            };
            let kept = || old.zip(was).map(|(old, was)| of(self.old, &old.imported, was));
            let Some(given) = row.zip(is).map(|(row, is)| of(self.file, row, is)) else {
                return kept().unwrap_or_default();
            };
            // An export has what an agent wrote, which must not take the place of the value beneath it.
            let written = shown
                .as_ref()
                .zip(was.filter(|&was| is_written(was)))
                .and_then(|(shown, was)| shown.cell(was));
            if written.is_some_and(|written| written.text() == given.text()) {
                return kept().unwrap_or_default();
            }
            // The same number in another notation is no change.
            let is_same = |kept: &Cell| column.value(kept) == column.value(&given);
            if matches!(given, Cell::Text(_)) { given } else { kept().filter(is_same).unwrap_or(given) }
        };
        self.contents.layout.columns.iter().zip(&self.sources).map(cell).collect()
    }

    fn tally(&self, item: &Item, cells: &[Cell], report: &mut Report) {
        let given = self.sources.iter().enumerate().filter(|(_, source)| source.1.is_some());
        let pairs = given
            .map(|(column, source)| (source.0, Some(column)))
            .chain(self.dropped.iter().map(|&old| (Some(old), None)));
        let cell = |column: usize| Some(&cells[column]).filter(|cell| !cell.is_blank());
        let differs = |&(old, new): &(Option<usize>, Option<usize>)| {
            old.and_then(|old| item.cell(old)).map(Cell::text) != new.and_then(cell).map(Cell::text)
        };
        let mut changes = pairs.filter(differs).peekable();
        *if changes.peek().is_some() { &mut report.changed } else { &mut report.unchanged } += 1;
        report.touched.extend(changes.peek().map(|_| item.place));
        let columns = &self.contents.layout.columns;
        for (old, new) in changes.take(EXAMPLES - report.changes.len()) {
            let name = old.map(|old| self.old.column_names()[old]).or(new.map(|new| &*columns[new].name));
            report.changes.push(Change {
                id: item.key.clone(),
                column: name.unwrap_or_default().to_owned(),
                from: old.map(|old| self.old.value(item, old)).unwrap_or_default(),
                to: new.map(|new| columns[new].value(&cells[new])).unwrap_or_default(),
                edited: false,
            });
        }
    }
}

async fn write(db: &Db, into: &mut Option<&mut Catalog>, items: Vec<StagedItem>) -> Result<()> {
    let Some(into) = into else { return Ok(()) };
    let mut tx = db.begin().await?;
    into.append(&mut tx, items).await?;
    Ok(tx.commit().await?)
}
