//! Folds a file into what a catalog already has. Items are matched by id, never by position.

use std::collections::HashMap;

use errand_store::Db;
use errand_tabular::Cell;

use super::{Imported, stage::NewItem};
use crate::{Catalog, Result, catalog::Item};

/// A new import: the old items in their order, with the file's values in the file's columns, then
/// the file's other rows.
pub(super) async fn merge(db: &Db, old: &Catalog, file: &Catalog, tally: &mut Imported) -> Result<Catalog> {
    let mut merged = Catalog::begin_import(db, &old.name).await?;

    merged.contents.layout = old.contents.layout.clone();
    let places = merged.contents.layout.absorb(&file.contents.layout);
    merged.contents.id_column = file.contents.id_column.map(|column| places[column]);
    let new_id_column = merged.contents.id_column.filter(|_| old.contents.id_column.is_none());
    let width = merged.contents.layout.columns.len();
    let overlay = |mut cells: Vec<Cell>, row: &Item| {
        cells.resize(width, Cell::default());
        for (column, &place) in places.iter().enumerate() {
            cells[place] = row.cells.get(column).cloned().unwrap_or_default();
        }
        cells
    };

    let mut after = 0;
    while let (items, rows) = matched(db, old, file, after).await?
        && let Some(last) = items.last()
    {
        after = last.id;
        let mut chunk = Vec::with_capacity(items.len());
        for Item { key, line, mut cells, .. } in items {
            cells.resize(width, Cell::default());
            if let Some(column) = new_id_column {
                cells[column] = key.as_deref().unwrap_or_default().into();
            }
            let updated = rows.get(&key).map(|row| overlay(cells.clone(), row));
            *match &updated {
                None => &mut tally.kept,
                Some(updated) if *updated == cells => &mut tally.unchanged,
                Some(_) => &mut tally.changed,
            } += 1;
            chunk.push(NewItem::new(key, line, &updated.unwrap_or(cells))?);
        }
        merged.append(db, chunk).await?;
    }

    let mut after = 0;
    while let (rows, known) = matched(db, file, old, after).await?
        && let Some(last) = rows.last()
    {
        after = last.id;
        let new = rows.iter().filter(|row| !known.contains_key(&row.key));
        let chunk: Vec<_> = new
            .map(|row| NewItem::new(row.key.clone(), row.line, &overlay(Vec::new(), row)))
            .collect::<Result<_>>()?;
        tally.added += chunk.len() as u64;
        merged.append(db, chunk).await?;
    }
    Ok(merged)
}

/// The next chunk of `these`, and the items of `those` that have the same ids.
async fn matched(
    db: &Db,
    these: &Catalog,
    those: &Catalog,
    after: i64,
) -> Result<(Vec<Item>, HashMap<Option<String>, Item>)> {
    let items = these.items_after(db, after).await?;
    let keys: Vec<_> = items.iter().filter_map(|item| item.key.as_deref()).collect();
    let matches = those.items_by_key(&mut *db.reader().acquire().await?, keys.into_iter()).await?;
    Ok((items, matches.into_iter().map(|item| (item.key.clone(), item)).collect()))
}
