//! Loading people from a file. The whole file is read before anything changes; then rows go in by chunks,
//! through the same door as any other change.

mod erasure;
mod mapping;
mod upload;

use std::{
    collections::{BTreeMap, HashSet},
    hash::BuildHasher,
    path::{Path, PathBuf},
    sync::Arc,
};

use errand_store::{Conn, Error, Result};
use errand_tabular::{Cell, Layout, ReadOptions, ReadSettings, Reader, Row};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::{sync::mpsc, task::spawn_blocking};

use self::mapping::{Mapping, Person};
pub(crate) use self::upload::TARGET;
pub use self::{
    mapping::MappedColumn,
    upload::{IMPORT_JOB, Imports, Upload},
};
use crate::{
    Change, Groups, People, Profile, Who, address,
    apply::{self, Source},
    attributes,
    keys::Key,
};

const CHUNK_ROWS: usize = 2048;
const CHUNK_BYTES: usize = 4_000_000;
const SAMPLE_ROWS: usize = 5;
const LISTED_FAULTS: usize = 200;

/// How a file goes into profiles.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "ProfileImportSettings")]
pub struct Settings {
    /// Where columns go: to an attribute, to `group:NAME`, or with null nowhere. The others go where their
    /// names suggest.
    pub columns: BTreeMap<String, Option<String>>,
    /// Whether `NULL` is text. Otherwise it is a blank.
    pub keep_null: bool,
    /// Such as `US`: for phone numbers whose row shows no country.
    pub country: Option<String>,
    /// Whether people who join a segment through this import enter its journeys.
    pub start_journeys: bool,
    pub reading: ReadSettings,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProfileImportReport")]
pub struct Report {
    pub columns: Vec<MappedColumn>,
    /// All that the file has.
    pub rows: u64,
    pub added: u64,
    /// Rows about someone who has a profile by then.
    pub updated: u64,
    pub rejected: u64,
    /// Values that were left out of rows that went in.
    pub dropped: u64,
    /// Cells that say `NULL`.
    pub nulls: u64,
    /// The first 200.
    pub faults: Vec<RowFault>,
    /// The first few rows, as they would be written.
    pub sample: Vec<Map<String, Value>>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RowFault {
    pub line: u64,
    pub reason: String,
    /// Whether the whole row was left out, or only a value.
    pub is_rejected: bool,
}

impl Report {
    pub fn rows_done(&self) -> u64 {
        self.added + self.updated + self.rejected
    }

    fn fault(&mut self, line: u64, reason: &str, is_rejected: bool) {
        *(if is_rejected { &mut self.rejected } else { &mut self.dropped }) += 1;
        if self.faults.len() < LISTED_FAULTS {
            self.faults.push(RowFault { line, reason: reason.to_owned(), is_rejected });
        }
    }

    /// `outcomes` says, for each of the chunk's people, whether they are new.
    fn count(&mut self, chunk: &Chunk, mut outcomes: impl Iterator<Item = Result<bool, String>>) {
        for (line, dropped) in &chunk.rows {
            match dropped.clone().and_then(|dropped| Ok((outcomes.next().transpose()?, dropped))) {
                Err(reason) => self.fault(*line, &reason, true),
                Ok((is_new, dropped)) => {
                    *(if is_new == Some(true) { &mut self.added } else { &mut self.updated }) += 1;
                    dropped.iter().for_each(|reason| self.fault(*line, reason, false));
                }
            }
        }
    }
}

#[derive(Default)]
struct Chunk {
    /// Each row's line, and why values were left out of it, or why it is rejected.
    rows: Vec<(u64, Result<Vec<String>, String>)>,
    /// One for each row that is not rejected.
    changes: Vec<(Who, Change)>,
}

struct File {
    path: PathBuf,
    options: ReadOptions,
    keep_null: bool,
}

impl File {
    /// Gives each row to `take` until that says to stop. `Layout` has the kinds that those rows show.
    fn read(&self, mut take: impl FnMut(Row) -> bool) -> Result<(Layout, u64)> {
        let unreadable = |fault: errand_tabular::Error| Error::Invalid(fault.to_string());
        let (mut reader, mut nulls) = (Reader::open(&self.path, &self.options).map_err(unreadable)?, 0);
        while let Some(mut row) = reader.next_uncounted().map_err(unreadable)? {
            for cell in
                row.cells.iter_mut().filter(|cell| matches!(cell, Cell::Text(text) if text.trim() == "NULL"))
            {
                nulls += 1;
                if !self.keep_null {
                    *cell = Cell::Blank;
                }
            }
            reader.count(&row);
            if !take(row) {
                break;
            }
        }
        Ok((reader.finish(), nulls))
    }

    fn survey(&self, settings: &Settings, groups: Groups) -> Result<(Mapping, Report)> {
        let (mut rows, mut examples) = (0, Vec::<Vec<String>>::new());
        let (layout, nulls) = self.read(|row| {
            rows += 1;
            examples.resize(examples.len().max(row.cells.len()), Vec::new());
            for (cell, seen) in row.cells.iter().zip(&mut examples) {
                seen.extend(
                    (seen.len() < 3 && !cell.is_blank())
                        .then(|| attributes::excerpt(&cell.text()).to_owned()),
                );
            }
            true
        })?;
        let notes = layout.notes.clone();
        let mapping = Mapping::new(layout, examples, settings, groups).map_err(Error::Invalid)?;
        let report = Report { columns: mapping.columns.clone(), rows, nulls, notes, ..Report::default() };
        Ok((mapping, report))
    }

    fn send(&self, mapping: &Mapping, mut skipped: u64, chunks: &mpsc::Sender<Result<Chunk>>) {
        let (mut chunk, mut bytes) = (Chunk::default(), 0);
        let read = self.read(|row| {
            if skipped > 0 {
                skipped -= 1;
                return true;
            }
            let dropped = mapping.person(&row).map(|Person { who, attributes, dropped }| {
                bytes += attributes::members_weight(&attributes, 0);
                chunk.changes.push((who, Change::Attributes(attributes)));
                dropped
            });
            chunk.rows.push((row.line, dropped));
            if chunk.rows.len() < CHUNK_ROWS && bytes < CHUNK_BYTES {
                return true;
            }
            bytes = 0;
            chunks.blocking_send(Ok(std::mem::take(&mut chunk))).is_ok()
        });
        let _ = chunks.blocking_send(read.map(|_| chunk));
    }
}

/// One pass over a file.
struct Import<'a> {
    people: &'a People,
    chunks: mpsc::Receiver<Result<Chunk>>,
    report: Report,
    identifies: bool,
    may_enter: bool,
    /// In a preview, hashes of the keys that people would have been given by now.
    added: HashSet<u64>,
}

impl<'a> Import<'a> {
    /// It goes on from where `earlier` had got to.
    async fn open(
        people: &'a People,
        path: &Path,
        options: ReadOptions,
        settings: &Settings,
        earlier: Option<Report>,
    ) -> Result<Self> {
        settings.check()?;
        let groups = Groups::load(&mut *people.db.reader().acquire().await?).await?;
        let file = Arc::new(File { path: path.to_owned(), options, keep_null: settings.keep_null });
        let (surveyed, copy) = (file.clone(), settings.clone());
        let survey = spawn_blocking(move || surveyed.survey(&copy, groups)).await;
        let (mapping, report) = survey.map_err(|panic| Error::Stopped(panic.to_string()))??;
        let (report, identifies) = (earlier.unwrap_or(report), mapping.identifies());
        let ((sender, chunks), done) = (mpsc::channel(1), report.rows_done());
        spawn_blocking(move || file.send(&mapping, done, &sender));
        Ok(Self {
            people,
            chunks,
            report,
            identifies,
            may_enter: settings.start_journeys,
            added: HashSet::new(),
        })
    }

    async fn next(&mut self) -> Result<Option<Chunk>> {
        self.chunks.recv().await.transpose()
    }

    async fn preview(&mut self, chunk: &Chunk) -> Result<()> {
        let conn = &mut *self.people.db.reader().acquire().await?;
        let keys: Vec<_> = chunk.changes.iter().map(|(who, _)| Key::of(who).ok().flatten()).collect();
        let held: HashSet<_> =
            Key::holders(conn, keys.iter().flatten()).await?.into_iter().map(|(key, _)| key).collect();
        let ids: Vec<_> = chunk
            .changes
            .iter()
            .filter_map(|(who, _)| if let Who::Id(id) = who { Some(*id) } else { None })
            .collect();
        let found = Profile::load_many(conn, &ids).await?;
        let hasher = self.added.hasher().clone();
        let outcomes = chunk.changes.iter().zip(&keys).map(|((who, change), key)| {
            let is_new = match (who, key) {
                (Who::Id(id), _) if !found.contains_key(id) => return Err(who.unknown()),
                (_, Some(key)) => !held.contains(key) && self.added.insert(hasher.hash_one(key)),
                _ => false,
            };
            // A later row may name them by an address alone.
            if let Change::Attributes(written) = change {
                let text = |name| written.get(name).and_then(Value::as_str);
                let email = text("email").map(|email| Key::Email(email.to_lowercase()));
                let addresses = email.into_iter().chain(text("phone").map(|phone| Key::Phone(phone.into())));
                self.added.extend(addresses.map(|key| hasher.hash_one(key)));
            }
            Ok(is_new)
        });
        self.report.count(chunk, outcomes);
        for (who, change) in chunk.changes.iter().take(SAMPLE_ROWS - self.report.sample.len()) {
            let Change::Attributes(written) = change else { continue };
            let id = if let Who::External { id, .. } = who {
                Some(("external_id".to_owned(), id.as_str().into()))
            } else {
                None
            };
            self.report.sample.push(id.into_iter().chain(written.clone()).collect());
        }
        Ok(())
    }

    /// The report as it stands once `tx` is committed.
    async fn apply(&self, tx: &mut Conn, chunk: &Chunk) -> Result<Report> {
        let (People { db, listeners, .. }, changes) = (self.people, chunk.changes.iter().collect::<Vec<_>>());
        let (mut highest, _) = People::census(tx).await?;
        let source = Source::Import { may_enter: self.may_enter };
        let outcomes = apply::run(tx, &changes, source, db.clock.now(), listeners).await?;
        let mut is_new = |id: i64| (id > highest).then(|| highest = id).is_some();
        let mut report = self.report.clone();
        report.count(chunk, outcomes.into_iter().map(|outcome| outcome.map(|id| is_new(id.0))));
        Ok(report)
    }
}

impl Settings {
    fn check(&self) -> Result<()> {
        match self.country.as_deref().filter(|code| !address::is_country(code)) {
            Some(code) => Err(Error::Invalid(format!("country: {code:?} is not a country such as US"))),
            None => Ok(()),
        }
    }
}

impl People {
    /// `progress` is told how many rows have been gone through.
    pub async fn import_file(
        &self,
        (path, options): (&Path, ReadOptions),
        settings: &Settings,
        dry_run: bool,
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Report> {
        let mut import = Import::open(self, path, options, settings, None).await?;
        if !import.identifies {
            let names: Vec<_> = import.report.columns.iter().map(|column| column.name.as_str()).collect();
            return Err(Error::Invalid(format!(
                "{}: no column says who each row is about; choose one of {names:?}, as in --map COLUMN=external_id \
                 (or =email, or =phone)",
                path.display()
            )));
        }
        while let Some(chunk) = import.next().await? {
            if dry_run {
                import.preview(&chunk).await?;
            } else {
                let commit = || async {
                    let mut tx = self.db.begin().await?;
                    let report = import.apply(&mut tx, &chunk).await?;
                    tx.commit().await?;
                    Ok(report)
                };
                import.report = Error::outlast(commit).await?;
            }
            progress(import.report.rows_done());
        }
        Ok(import.report)
    }
}
