//! Backups, restores, and moving a workspace to another database, on either engine.
//!
//! A workspace travels as a stream of parts. A snapshot or a file makes them, and a file or an empty
//! database takes them. The three commands are three of those pairs.

mod error;
mod file;
mod parts;
mod schema;
mod source;
mod target;

use std::{
    io::{Read, Write},
    path::Path,
};

use errand_store::{Clock, Conn, Db, jobs, migrate, take_ids};
use tokio::{task::spawn_blocking, try_join};

pub use self::{
    error::{Error, Result},
    file::NewFile,
    parts::{Contents, Progress},
    target::Key,
};
use self::{source::Source, target::Target};

/// Sequences whose ids others have seen, or from which idempotency keys are made.
const SEEN_OUTSIDE: [&str; 4] = ["runs", "entries", "conversations", "alerts"];
/// The profiles that were made, and those that are gone. Their difference is how many there are.
const PROFILES: [&str; 2] = ["profiles", "profiles gone"];
/// The releases of earlier formats try every profile id in turn, and would never get across a gap.
const PROFILE_GAPS_SINCE: i64 = 2;
/// More than a workspace takes of any of them.
const IDS_A_SECOND: i64 = 100_000;

/// Connects to a database that is there already, and leaves it in its format.
pub async fn connect(location: &str, clock: Clock) -> Result<Db> {
    if !Db::is_url(location) && !Path::new(location).exists() {
        return Err(Error::NoFile(location.to_owned()));
    }
    Ok(Db::connect(location, clock).await?)
}

/// Writes the workspace as it is at one moment. Servers go on meanwhile.
pub async fn backup(db: &Db, out: impl Write + Send + 'static, progress: Progress<'_>) -> Result<Contents> {
    let mut source = Source::snapshot(db).await?;
    let (header, (sender, receiver)) = (source.header.clone(), parts::channel());
    let writing = spawn_blocking(move || file::write(out, &header, receiver));
    let sent = source.send(sender, progress).await;
    writing.await?.map_err(Error::Write)?;
    sent
}

/// How to restore.
#[derive(Clone, Copy)]
pub struct Restoring<'a> {
    pub key: Key<'a>,
    /// Leaves a backup of an older format as it is, for the release that wrote that format.
    pub keep_format: bool,
}

/// Loads a backup into an empty database, all or nothing. Its jobs are [held](jobs::held): the workspace
/// that it was taken from went on, and may have done them.
pub async fn restore(
    db: &Db,
    input: impl Read + Send + 'static,
    how: Restoring<'_>,
    progress: Progress<'_>,
) -> Result<Contents> {
    let mut target = Target::begin(db).await?;
    let (reader, header) = spawn_blocking(|| file::Reader::open(input)).await??;
    let (sender, mut receiver) = parts::channel();
    let reading = spawn_blocking(move || reader.send(&sender));
    let loaded = target.load(&header, &mut receiver, how.key, progress).await;
    // Only its end shows that a file was altered, which would explain any other error.
    while receiver.recv().await.is_some() {}
    reading.await??;
    let contents = loaded?;

    if !how.keep_format {
        migrate::apply(&mut target.tx, header.format, migrate::LATEST).await?;
    }
    jobs::hold_all(&mut target.tx).await?;
    skip_ids(&mut target.tx, db.clock.millis() - header.taken_at.as_millisecond()).await?;
    target.tx.commit().await?;
    Ok(contents)
}

/// Moves a workspace on which no process is at work into an empty database, where its jobs go on. The
/// source keeps its data, but opens no more until it is [reopened](reopen).
pub async fn copy(from: &Db, to: &Db, key: Option<&str>, progress: Progress<'_>) -> Result<Contents> {
    let mut target = Target::begin(to).await?;
    let mut source = Source::frozen(from).await?;
    let (header, (sender, mut receiver)) = (source.header.clone(), parts::channel());
    let loading = target.load(&header, &mut receiver, Key::Given(key), progress);
    let (_, contents) =
        try_join!(source.send(sender, &drop), loading).map_err(|error| error.for_copy_of(from))?;

    migrate::apply(&mut target.tx, header.format, migrate::LATEST).await?;
    // In this order, a crash between the two leaves neither at work rather than both.
    source.close_for_good().await?;
    target.tx.commit().await.map_err(Error::LastStep)?;
    Ok(contents)
}

/// Lets the source of a copy be used again. It is then like a backup from the time of the copy.
pub async fn reopen(db: &Db) -> Result<()> {
    let mut tx = db.begin_exclusive(migrate::LOCK).await?;
    let moved_at = migrate::unmark_moved(&mut tx).await?.ok_or(Error::NotMoved)?;
    skip_ids(&mut tx, db.clock.millis() - moved_at).await?;
    Ok(tx.commit().await?)
}

/// Lets servers work the held jobs, and returns how many there were.
pub async fn resume(db: &Db) -> Result<u64> {
    source::format(&mut *db.reader().acquire().await?).await?;
    Ok(jobs::release_held(db).await?)
}

/// Steps over the ids that another copy may have handed out in the meantime. A new message would otherwise
/// get the key of one that was sent to someone else, and be dropped as a repeat or answer to their links,
/// and an erasure that is repeated by id would hit a new person.
async fn skip_ids(tx: &mut Conn, millis_apart: i64) -> Result<()> {
    let gap = (millis_apart.max(0) / 1000 + 1) * IDS_A_SECOND;
    let allows_gaps = source::format(tx).await? >= PROFILE_GAPS_SINCE;
    for sequence in SEEN_OUTSIDE.into_iter().chain(PROFILES.into_iter().filter(|_| allows_gaps)) {
        take_ids(tx, sequence, gap as usize).await?;
    }
    Ok(())
}
