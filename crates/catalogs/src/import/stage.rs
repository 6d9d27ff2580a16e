//! Reads a file into a new import, which nothing shows yet.

use std::path::Path;

use errand_store::{Conn, Db, batch, params, take_ids, uploads::KEPT_MILLIS};
use errand_tabular::{Cell, ReadOptions, Reader};
use tokio::sync::mpsc;

use super::{Rejection, Rules, keys::Uniqueness};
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
    pub(crate) async fn begin_import(db: &Db, name: &str, upload: Option<i64>) -> Result<Self> {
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
    let reading = tokio::task::spawn_blocking(move || read(&path, &options, rules, &sender));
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
    let Contents { layout, key, ignored, typed, .. } = read?;
    staged.contents = Contents { layout, key, ignored, typed, ..staged.contents };
    staged.save_contents(&mut *db.writer().acquire().await?).await?;
    Ok(staged)
}

fn read(
    file: &Path,
    options: &ReadOptions,
    mut rules: Option<Rules>,
    chunks: &mpsc::Sender<Chunk>,
) -> Result<Contents> {
    let mut reader = Reader::open(file, options)?;
    let mut next = reader.next_uncounted()?;
    rules.as_mut().map(|rules| rules.begin(reader.layout(), next.as_ref())).transpose()?;
    while next.is_some() {
        let key = rules.as_ref().map(|rules| rules.key.clone()).unwrap_or_default();
        let (mut chunk, mut rows, mut bytes) = (Chunk { key, ..Chunk::default() }, 0, 0);
        while rows < CHUNK_ITEMS
            && bytes < CHUNK_BYTES
            && let Some(mut row) = next.take()
        {
            let (key, fault) =
                rules.as_ref().map(|rules| rules.admit(&mut row, reader.layout())).unwrap_or_default();
            let item = StagedItem::new(None, key, row.line, &row.cells)?;
            (rows, bytes) = (rows + 1, bytes + item.cells.len());
            match fault {
                Some(reason) => chunk.rejections.push(Rejection {
                    line: row.line,
                    key: item.key,
                    reason,
                    cells: row.cells,
                }),
                None => {
                    reader.count(&row);
                    chunk.items.push(item);
                }
            }
            next = reader.next_uncounted()?;
        }
        if chunks.blocking_send(chunk).is_err() {
            break;
        }
    }
    let layout = reader.finish();
    Ok(match rules {
        Some(rules) => rules.finish(layout)?,
        None => Contents { layout, ..Contents::default() },
    })
}
