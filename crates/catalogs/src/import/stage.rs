//! Reads a file into a new import, which nothing shows yet.

use std::path::Path;

use errand_store::{Conn, Db, batch, params, take_ids};
use errand_tabular::{Cell, Column, Format, Kind, Layout, ReadOptions, Reader, Row};
use tokio::sync::mpsc;

use super::{
    KEPT_MILLIS, Rejection, Settings,
    keys::{Identity, Uniqueness, key_of},
};
use crate::{
    Catalog, Error, Result,
    catalog::{CHUNK_BYTES, CHUNK_ITEMS, Contents},
    places::{self, Place},
};

pub(crate) struct StagedItem {
    /// The next free one when absent.
    place: Option<Place>,
    pub key: Option<String>,
    pub line: u64,
    pub cells: String,
}

impl StagedItem {
    pub fn new(
        place: Option<Place>,
        key: Option<String>,
        line: u64,
        cells: &[Cell],
    ) -> errand_store::Result<Self> {
        Ok(Self { place, key, line, cells: serde_json::to_string(cells)? })
    }
}

impl Catalog {
    pub(super) async fn begin_import(db: &Db, name: &str, upload: Option<i64>) -> Result<Self> {
        let mut tx = db.begin().await?;
        let import = take_ids(&mut tx, "imports", 1).await?;
        sqlx::query("INSERT INTO imports (id, catalog, upload, expires_at) VALUES ($1, $2, $3, $4)")
            .bind(import)
            .bind(name)
            .bind(upload)
            .bind(db.clock.millis() + 2 * KEPT_MILLIS)
            .execute(&mut *tx)
            .await?;
        tx.commit().await?;
        Ok(Self::bare(name, import, Contents::default()))
    }

    pub(crate) async fn append(&mut self, tx: &mut Conn, items: Vec<StagedItem>) -> errand_store::Result<()> {
        let (contents, mut rows) = (&mut self.contents, Vec::with_capacity(items.len() * 5));
        for StagedItem { place, key, line, cells } in items {
            let full = || {
                errand_store::Error::Invalid(
                    "the catalog has had over 4 billion items; start a new one".into(),
                )
            };
            let place = place
                .or(contents.places.checked_add(1).filter(|&next| next < Place::MAX))
                .ok_or_else(full)?;
            contents.places = contents.places.max(place);
            contents.items += 1;
            contents.bytes += cells.len() as u64;
            rows.extend(params![places::id(self.import, place), self.import, key, line, cells]);
        }
        batch::execute(tx, "INSERT INTO items (id, import, key, line, cells) VALUES {rows}", 5, &rows).await
    }
}

/// How a file's rows become a catalog's items.
pub(super) struct Rules {
    identity: Identity,
    /// Columns with the kind that was chosen for them.
    typed: Vec<Column>,
    /// The names of columns that go no further.
    ignored: Vec<String>,
    /// Whether a row that cannot be an item is left out. Otherwise it is an error.
    tolerant: bool,
}

impl Rules {
    pub fn new(before: &Catalog, settings: &Settings, tolerant: bool) -> Self {
        let typed = settings.types.iter().map(|(name, &kind)| Column {
            decimal: settings.decimal,
            date_order: settings.date_order,
            ..Column::new(name, kind)
        });
        // These come with an export of the catalog: what agents wrote, and an id that several columns make.
        let names = before.column_names();
        let written =
            (0..names.len()).filter(|&column| before.is_added(column) && before.filler(column).is_some());
        let made_id = (before.contents.key.len() > 1 && before.layout().find("id").is_none()).then_some("id");
        let ignored = written.map(|column| names[column]).chain(made_id).filter(|_| before.import != 0);
        Self {
            identity: Identity::new(before, settings.key.as_deref(), settings.replace),
            typed: typed.collect(),
            ignored: ignored.map(str::to_owned).collect(),
            tolerant,
        }
    }

    fn ignored_in(&self, layout: &Layout, key: &[usize]) -> Vec<usize> {
        self.ignored
            .iter()
            .filter_map(|name| layout.find(name))
            .filter(|column| !key.contains(column))
            .collect()
    }

    /// The row's id, or why it is no item.
    fn admit(&self, row: &mut Row, layout: &Layout, key: &[usize]) -> Result<String, String> {
        // A catalog takes back its own exports.
        if matches!(layout.format, Format::Csv | Format::Tsv) {
            row.cells.iter_mut().for_each(Cell::unguard);
        }
        for column in self.ignored_in(layout, key) {
            row.cells.get_mut(column).map(std::mem::take);
        }
        for typed in &self.typed {
            if let Some(fault) =
                layout.find(&typed.name).and_then(|column| typed.misfit(row.cells.get(column)?))
            {
                return Err(format!("in the column {:?}, {fault}", typed.name));
            }
        }
        key_of(&row.cells, layout, key)
    }

    /// Sets what was chosen over what the cells suggest.
    fn impose(&self, layout: &mut Layout, key: &[usize]) -> Result<()> {
        if let [column] = *key {
            layout.columns[column].kind = Kind::String;
        }
        for typed in &self.typed {
            let found = layout
                .find(&typed.name)
                .ok_or_else(|| crate::catalog::no_column(layout, &typed.name, "`types`"))?;
            let column = &mut layout.columns[found];
            let about = format!("column {:?} ", column.name);
            column.decimal = typed.decimal.or(column.decimal.filter(|&mark| mark == '.'));
            (column.kind, column.date_order, column.empty) =
                (typed.kind, typed.date_order.or(column.date_order), false);
            layout.notes.retain(|note| !note.starts_with(&about));
        }
        Ok(())
    }
}

#[derive(Default)]
struct Chunk {
    items: Vec<StagedItem>,
    rejections: Vec<Rejection>,
    key: Vec<usize>,
}

/// Any rows will do, exactly as they are, and get no ids.
pub(crate) async fn stage_whole(
    db: &Db,
    name: &str,
    file: &Path,
    options: &ReadOptions,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Catalog> {
    stage(db, Catalog::begin_import(db, name, None).await?, (file, options), None, progress).await
}

pub(super) async fn stage(
    db: &Db,
    mut staged: Catalog,
    (file, options): (&Path, &ReadOptions),
    rules: Option<Rules>,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Catalog> {
    let (tolerant, mut uniqueness) = (rules.as_ref().map(|rules| rules.tolerant), Uniqueness::default());
    let (sender, mut chunks) = mpsc::channel(1);
    let (path, options) = (file.to_owned(), options.clone());
    let reading = tokio::task::spawn_blocking(move || read(&path, &options, rules.as_ref(), &sender));
    while let Some(Chunk { mut items, mut rejections, key }) = chunks.recv().await {
        staged.contents.key = key;
        if tolerant.is_some() {
            rejections
                .extend(uniqueness.enforce(&mut *db.reader().acquire().await?, &staged, &mut items).await?);
            rejections.sort_by_key(|rejection| rejection.line);
        }
        if let (Some(false), Some(Rejection { line, reason, .. })) = (tolerant, rejections.first()) {
            let fix =
                "nothing was imported. Mend it, choose the ids with --id or --no-id, or give --skip-bad-rows";
            return Err(Error::invalid(format!("{}, line {line}: {reason}; {fix}", file.display())));
        }
        let mut tx = db.begin().await?;
        staged.append(&mut tx, items).await?;
        Rejection::keep(&mut tx, &mut staged, &rejections).await?;
        tx.commit().await?;
        progress(staged.contents.items);
    }
    let read = reading.await.map_err(|panic| Error::invalid(format!("{}: {panic}", file.display())))?;
    let Contents { layout, key, ignored, .. } = read?;
    staged.contents = Contents { layout, key, ignored, ..staged.contents };
    staged.save_contents(&mut *db.writer().acquire().await?).await?;
    Ok(staged)
}

fn read(
    file: &Path,
    options: &ReadOptions,
    rules: Option<&Rules>,
    chunks: &mpsc::Sender<Chunk>,
) -> Result<Contents> {
    let mut reader = Reader::open(file, options)?;
    let key = rules.map(|rules| rules.identity.columns(reader.layout())).transpose()?.unwrap_or_default();
    loop {
        let (mut chunk, mut rows, mut bytes) = (Chunk { key: key.clone(), ..Chunk::default() }, 0, 0);
        while rows < CHUNK_ITEMS
            && bytes < CHUNK_BYTES
            && let Some(mut row) = reader.next_row()?
        {
            let id = rules.map(|rules| rules.admit(&mut row, reader.layout(), &key)).transpose();
            let item = StagedItem::new(None, None, row.line, &row.cells)?;
            (rows, bytes) = (rows + 1, bytes + item.cells.len());
            match id {
                Ok(key) => chunk.items.push(StagedItem { key, ..item }),
                Err(reason) => chunk.rejections.push(Rejection { line: row.line, reason, cells: row.cells }),
            }
        }
        if rows == 0 || chunks.blocking_send(chunk).is_err() {
            break;
        }
    }
    let mut layout = reader.finish();
    rules.map(|rules| rules.impose(&mut layout, &key)).transpose()?;
    let ignored = rules.map(|rules| rules.ignored_in(&layout, &key)).unwrap_or_default();
    Ok(Contents { layout, key, ignored, ..Contents::default() })
}
