//! Making a catalog from a list of columns, and adding and removing columns.

use errand_store::{
    Spec,
    definitions::{self, Save},
};
use errand_tabular::{Column, Layout};

use super::Refusal;
use crate::{
    Catalog, CatalogSpec, Catalogs, Result,
    catalog::Contents,
    fields,
    import::{self, MOST_TRIES, StagedItem},
};

const MOST_COLUMNS: usize = 1000;

impl Catalogs {
    /// An empty catalog, whose first column holds the ids. An archived one of that name loses its items.
    pub async fn create(
        &self,
        name: &str,
        description: Option<String>,
        columns: Vec<Column>,
        author: &str,
    ) -> Result<Result<(), Refusal>> {
        import::check_name(name)?;
        let mut contents = Contents { key: vec![0], ..Contents::default() };
        if let Err(refusal) = contents.widen(&Layout::default(), columns) {
            return Ok(Err(refusal));
        }
        let (db, key) = (&self.db, &CatalogSpec::key(name));
        let mut empty = Catalog::begin_import(db, name, None).await?;
        let mut tx = definitions::begin(db).await?;
        let before = Catalog::create_or_change(&mut tx, name).await?;
        if definitions::published(&mut tx, key).await?.is_some() {
            return Ok(Err(Refusal::Exists(format!("there is a catalog {name:?}"))));
        }
        let spec = CatalogSpec { description, ..CatalogSpec::default() };
        let body = &serde_json::to_value(&spec)?;
        let version =
            definitions::save(&mut tx, Save { key, body, author, at: db.clock.now(), after: None }).await?;
        definitions::publish(&mut tx, key, version, &[]).await?;
        spec.take_effect(&mut tx, name, db.clock.millis()).await?;
        // New items must not come under the edits and answers of the old.
        empty.contents = Contents { places: before.contents.places, ..contents };
        import::show(db, &mut tx, &before, &empty).await?;
        tx.commit().await?;
        Ok(Ok(()))
    }

    pub async fn add_columns(&self, name: &str, columns: Vec<Column>) -> Result<Result<(), Refusal>> {
        let mut tx = self.db.begin().await?;
        let mut catalog = Catalog::open_to_change(&mut tx, name).await?;
        if catalog.import == 0 {
            return Ok(Err(Refusal::Column(format!(
                "the catalog {name:?} has no ids yet; import a file first"
            ))));
        }
        let shown = catalog.layout().clone();
        if let Err(refusal) = catalog.contents.widen(&shown, columns) {
            return Ok(Err(refusal));
        }
        catalog.save_contents(&mut tx).await?;
        fields::review(&mut tx, &catalog, self.db.clock.millis()).await?;
        tx.commit().await?;
        Ok(Ok(()))
    }

    /// As an import does, it writes a copy of the items, and shows that in one write.
    pub async fn remove_column(&self, name: &str, column: &str) -> Result<Result<(), Refusal>> {
        for _ in 0..MOST_TRIES {
            let before = Catalog::open(&mut *self.db.reader().acquire().await?, name).await?;
            let index =
                before.contents.layout.find(column).filter(|index| !before.contents.key.contains(index));
            let Some(index) = index.filter(|&index| before.filler(index).is_none()) else {
                let why = "is not there, holds the ids, or is filled by an agent";
                return Ok(Err(Refusal::Column(format!("the column {column:?} {why}"))));
            };
            let copy = self.copy_without(&before, index).await?;
            let mut tx = self.db.begin().await?;
            let now = Catalog::open_to_change(&mut tx, name).await?;
            if (now.import, &now.contents) == (before.import, &before.contents) {
                import::show(&self.db, &mut tx, &now, &copy).await?;
                tx.commit().await?;
                return Ok(Ok(()));
            }
        }
        Err(errand_store::Error::Conflict(format!("items of {name:?} kept changing; try again")).into())
    }

    async fn copy_without(&self, catalog: &Catalog, column: usize) -> Result<Catalog> {
        let Contents { mut layout, key, mut typed, places, .. } = catalog.contents.clone();
        let removed = layout.columns.remove(column);
        layout.header_width = layout.header_width.min(layout.columns.len());
        typed.retain(|typed| typed.name != removed.name);
        let key = key.into_iter().map(|key| key - usize::from(key > column)).collect();
        let mut copy = Catalog::begin_import(&self.db, &catalog.name, None).await?;
        copy.contents = Contents { layout, key, typed, places, ..Contents::default() };
        let mut after = 0;
        while let rows = catalog.rows_after(&self.db, after).await?
            && let Some(last) = rows.last()
        {
            after = last.imported.place;
            let narrowed = rows.into_iter().map(|row| {
                let mut item = row.imported;
                if column < item.cells.len() {
                    item.cells.remove(column);
                }
                StagedItem::new(Some(item.place), Some(item.key), item.line, &item.cells)
            });
            let chunk = narrowed.collect::<Result<_, _>>()?;
            let mut tx = self.db.begin().await?;
            copy.append(&mut tx, chunk).await?;
            tx.commit().await?;
        }
        Ok(copy)
    }

    /// Its columns, with those that fields added, and how many items it has.
    pub async fn columns(&self, name: &str) -> Result<(Vec<Column>, u64)> {
        let catalog = Catalog::open(&mut *self.db.reader().acquire().await?, name).await?;
        Ok((catalog.layout().columns.clone(), catalog.contents.items))
    }
}

impl Contents {
    /// Their types hold for later files too. `shown` has the names that are taken.
    fn widen(&mut self, shown: &Layout, columns: Vec<Column>) -> Result<(), Refusal> {
        if shown.columns.len() + columns.len() > MOST_COLUMNS {
            return Err(Refusal::Column(format!("a catalog may be given {MOST_COLUMNS} columns")));
        }
        for column in columns {
            let name = &column.name;
            if name.trim() != name || !(1..=250).contains(&name.len()) || name.contains(char::is_control) {
                return Err(Refusal::Column(
                    "a column's name has 1 to 250 bytes, with no space at its ends".into(),
                ));
            }
            if shown.find(name).or(self.layout.find(name)).is_some() {
                return Err(Refusal::Column(format!("there is already a column {name:?}")));
            }
            self.typed.push(column.clone());
            self.layout.columns.push(column);
        }
        Ok(())
    }
}
