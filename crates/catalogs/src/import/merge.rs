//! Folds a file into what a catalog already has. Items are matched by id, never by position, and keep their
//! places, to which edits and agents' answers are tied.

use std::collections::HashMap;

use errand_store::Db;
use errand_tabular::{Cell, Layout};

use super::{
    Settings, StagedItem, keys,
    report::{Change, EXAMPLES, Report},
};
use crate::{Catalog, Error, Result, catalog::Contents, rows::Item};

pub(super) struct Merge<'a> {
    /// Only what its import holds.
    old: Catalog,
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
    pub fn new(before: &Catalog, file: &'a Catalog, settings: &Settings) -> Result<Self> {
        let old = Catalog::bare(&before.name, before.import, before.contents.clone());
        let (old_key, new_key) = (old.key_names(), file.key_names());
        let lower = |key: &[String]| key.iter().map(|name| name.to_lowercase()).collect::<Vec<_>>();
        let has_hashes = old_key.is_empty() && lower(&new_key) == ["id"] && old.layout().find("id").is_none();
        let can_match = lower(&old_key) == lower(&new_key) || has_hashes;
        let replace = settings.replace || old.import == 0;
        if !can_match && !replace {
            return Err(Error::invalid(format!(
                "the items of {:?} are identified by {}, not by {}; give --replace to start it afresh",
                old.name,
                keys::describe(&old_key),
                keys::describe(&new_key)
            )));
        }

        let taken: Vec<_> = (0..file.layout().columns.len())
            .filter(|column| !file.contents.ignored.contains(column))
            .collect();
        let given = Layout {
            columns: taken.iter().map(|&column| file.layout().columns[column].clone()).collect(),
            ..file.layout().clone()
        };
        let mut layout = old.layout().clone();
        let (width, joined) = (layout.columns.len(), layout.absorb(&given));
        let mut sources: Vec<_> =
            (0..layout.columns.len()).map(|column| ((column < width).then_some(column), None)).collect();
        for ((&column, &source), own) in joined.iter().zip(&taken).zip(&given.columns) {
            sources[column].1 = Some(source);
            if settings.types.keys().any(|name| file.layout().find(name) == Some(source)) {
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
        let contents = Contents { layout, key, places: old.contents.places, ..Contents::default() };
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
        let (mut after, mut seen) = (0, 0);
        while let items = self.old.items_after(db, after).await?
            && let Some(last) = items.last()
        {
            (after, seen) = (last.place, seen + items.len() as u64);
            let rows = match self.can_match {
                true => self.file.items_by_key(db, &keys_of(&items)).await?,
                false => HashMap::new(),
            };
            let mut chunk = Vec::with_capacity(items.len());
            for item in &items {
                let row = rows.get(&item.key);
                self.tally(item, row, report);
                if into.is_some() && (row.is_some() || !self.replace) {
                    let line = row.map_or(item.line, |row| row.line);
                    chunk.push(StagedItem::new(
                        Some(item.place),
                        Some(item.key.clone()),
                        line,
                        &self.cells(Some(item), row),
                    )?);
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
            let known = self.old.places_of(&mut *db.reader().acquire().await?, &keys_of(&rows)).await?;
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

    fn cells(&self, item: Option<&Item>, row: Option<&Item>) -> Vec<Cell> {
        let cell =
            |(column, &(old, new)): (usize, &(Option<usize>, Option<usize>))| match (row.zip(new), item) {
                (Some((row, new)), _) => row.cells.get(new).cloned(),
                (None, Some(item)) if self.is_new_id(column) => Some(item.key.as_str().into()),
                (None, item) => item.zip(old).and_then(|(item, old)| item.cells.get(old).cloned()),
            };
        self.sources.iter().enumerate().map(|column| cell(column).unwrap_or_default()).collect()
    }

    /// Whether it is the column in which an export gave the items' hashes.
    fn is_new_id(&self, column: usize) -> bool {
        self.sources[column].0.is_none() && self.contents.key == [column]
    }

    fn tally(&self, item: &Item, row: Option<&Item>, report: &mut Report) {
        let Some(row) = row else {
            return *if self.replace { &mut report.removed } else { &mut report.kept } += 1;
        };
        let given = self
            .sources
            .iter()
            .enumerate()
            .filter(|&(column, source)| source.1.is_some() && !self.is_new_id(column));
        let pairs = given.map(|(_, &source)| source).chain(self.dropped.iter().map(|&old| (Some(old), None)));
        let differs = |&(old, new): &(Option<usize>, Option<usize>)| {
            old.and_then(|old| item.cell(old)).map(Cell::text)
                != new.and_then(|new| row.cell(new)).map(Cell::text)
        };
        let mut changes = pairs.filter(differs).peekable();
        *if changes.peek().is_some() { &mut report.changed } else { &mut report.unchanged } += 1;
        for (old, new) in changes.take(EXAMPLES - report.changes.len()) {
            let name =
                old.map(|old| self.old.column_names()[old]).or(new.map(|new| self.file.column_names()[new]));
            report.changes.push(Change {
                id: item.key.clone(),
                column: name.unwrap_or_default().to_owned(),
                from: old.map(|old| self.old.value(item, old)).unwrap_or_default(),
                to: new.map(|new| self.file.value(row, new)).unwrap_or_default(),
                edited: false,
            });
        }
    }
}

fn keys_of(items: &[Item]) -> Vec<&str> {
    items.iter().map(|item| item.key.as_str()).collect()
}

async fn write(db: &Db, into: &mut Option<&mut Catalog>, items: Vec<StagedItem>) -> Result<()> {
    let Some(into) = into else { return Ok(()) };
    let mut tx = db.begin().await?;
    into.append(&mut tx, items).await?;
    Ok(tx.commit().await?)
}
