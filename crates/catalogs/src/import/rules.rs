//! How a file's rows become a catalog's items: their ids, their chosen types, and what is left out.

use errand_store::Result;
use errand_tabular::{Cell, Column, Format, Kind, Layout, Row};

use super::{
    Settings,
    keys::{Identity, is_hash, key_of},
};
use crate::{
    Catalog,
    catalog::{Contents, no_column},
};

pub(super) struct Rules {
    before: Catalog,
    identity: Identity,
    /// Columns with the kind that was chosen for them, now or for an earlier file.
    typed: Vec<Column>,
    /// Those of them that the file must have.
    asked: Vec<String>,
    /// Whether a row that cannot be an item is left out. Otherwise it is an error.
    pub tolerant: bool,
    pub key: Vec<usize>,
    /// In an export of the catalog: the column `id` that the export added,
    made_id: Option<usize>,
    /// and the catalog's own `id`, which then goes by another name.
    own_id: Option<usize>,
}

impl Rules {
    pub fn new(before: Catalog, settings: &Settings, tolerant: bool) -> Self {
        let asked = settings.types.iter().map(|(name, &kind)| Column::new(name, kind));
        let is_asked = |column: &&Column| {
            settings.types.keys().any(|name| name.to_lowercase() == column.name.to_lowercase())
        };
        let earlier = before.contents.typed.iter().filter(|column| !is_asked(column)).cloned();
        let typed = asked.chain(earlier).map(|column| Column {
            decimal: settings.decimal.or(column.decimal),
            date_order: settings.date_order.or(column.date_order),
            ..column
        });
        Self {
            identity: Identity::new(&before, settings.key.as_deref(), settings.replace),
            typed: typed.collect(),
            asked: settings.types.keys().cloned().collect(),
            before,
            tolerant,
            key: Vec::new(),
            made_id: None,
            own_id: None,
        }
    }

    /// Finds the key. The first row tells an export of the catalog from a file with ids of its own.
    pub fn begin(&mut self, layout: &Layout, first: Option<&Row>) -> Result<()> {
        self.key = self.identity.columns(layout)?;
        let (before, known) = (&self.before, &self.before.contents);
        let own = known.layout.find("id");
        let Some(id) =
            layout.find("id").filter(|_| before.import != 0 && own.is_none_or(|own| known.key != [own]))
        else {
            return Ok(());
        };
        let cells = first.map_or(&[][..], |row| &row.cells);
        let first_id = cells.get(id).map(Cell::text).unwrap_or_default();
        self.own_id = own.and_then(|_| layout.find(&before.free_name("id", &[])));
        let is_made = match own {
            Some(_) => self.own_id.is_some(),
            None if known.key.is_empty() => is_hash(&first_id),
            None => self.key != [id] && key_of(cells, layout, &self.key).is_ok_and(|key| key == first_id),
        };
        if is_made {
            self.made_id = Some(id);
            self.key
                .iter_mut()
                .filter(|column| **column == id)
                .for_each(|column| *column = self.own_id.unwrap_or(id));
            if self.key.is_empty() {
                self.key = vec![id];
            }
        }
        Ok(())
    }

    /// Whether the ids are hashes that an export gave.
    fn has_hashes(&self) -> bool {
        self.made_id.is_some_and(|id| self.key == [id])
    }

    /// What attached fields have written comes back with an export.
    fn written(&self, layout: &Layout) -> impl Iterator<Item = usize> {
        let before = &self.before;
        let added = (before.contents.layout.columns.len()..before.layout().columns.len())
            .filter(|_| before.import != 0);
        let found = added.filter(|&column| before.filler(column).is_some());
        found
            .filter_map(|column| layout.find(&before.layout().columns[column].name))
            .filter(|column| !self.key.contains(column))
    }

    /// The row's id, if it has one, and why it is no item, if it is none.
    pub fn admit(&self, row: &mut Row, layout: &Layout) -> (Option<String>, Option<String>) {
        if matches!(layout.format, Format::Csv | Format::Tsv) {
            row.cells.iter_mut().for_each(Cell::unguard);
        }
        for column in self.written(layout) {
            row.cells.get_mut(column).map(std::mem::take);
        }
        // A row that was added to an export has no hash yet.
        let is_new = self.has_hashes() && row.cells.get(self.key[0]).is_none_or(Cell::is_blank);
        let misfit = |typed: &Column| {
            let fault = typed.misfit(row.cells.get(layout.find(&typed.name)?)?)?;
            Some(format!("in the column {:?}, {fault}", typed.name))
        };
        match key_of(&row.cells, layout, if is_new { &[] } else { &self.key }) {
            Ok(key) => (Some(key), self.typed.iter().find_map(misfit)),
            Err(fault) => (None, Some(fault)),
        }
    }

    /// Sets what was chosen over what the cells suggest.
    pub fn finish(self, mut layout: Layout) -> Result<Contents> {
        if let [column] = self.key[..] {
            layout.columns[column].kind = Kind::String;
        }
        if let Some(unknown) = self.asked.iter().find(|name| layout.find(name).is_none()) {
            return Err(no_column(&layout, unknown, "`types`"));
        }
        let ignored = self.written(&layout).chain(self.made_id).collect();
        if let Some((made, own)) = self.made_id.zip(self.own_id) {
            let alias = std::mem::replace(&mut layout.columns[own].name, "id".into());
            layout.columns[made].name = alias;
        }
        for typed in &self.typed {
            let Some(column) = layout.find(&typed.name).map(|column| &mut layout.columns[column]) else {
                continue;
            };
            let about = format!("column {:?} ", column.name);
            column.decimal = typed.decimal.or(column.decimal.filter(|&mark| mark == '.'));
            (column.kind, column.date_order, column.empty) =
                (typed.kind, typed.date_order.or(column.date_order), false);
            layout.notes.retain(|note| !note.starts_with(&about));
        }
        let key = if self.has_hashes() { Vec::new() } else { self.key };
        Ok(Contents { layout, key, ignored, typed: self.typed, ..Contents::default() })
    }
}
