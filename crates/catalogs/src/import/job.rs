//! The job that reads an upload, or imports it. After a crash it starts over; nothing of it had shown.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use errand_runs::Runner;
use errand_store::{
    Db, Tx, Writes,
    jobs::{Handler, Job, Outcome, Task},
};
use tokio::io::AsyncWriteExt;

use super::{
    Importer,
    upload::{Standing, State},
};
use crate::{Catalog, Error, Result, places};

pub const UPLOAD_JOB: &str = "upload";

const REPORT_EVERY: Duration = Duration::from_millis(300);

/// Messages about files name the command's options. An upload has settings for them.
const SETTINGS: [(&str, &str); 8] = [
    ("give --replace", "replace the whole catalog"),
    ("--date-order", "the order of dates"),
    ("--decimal", "the decimal mark"),
    ("--delimiter", "the separator"),
    ("--encoding", "the encoding"),
    ("--header-row", "the header row"),
    ("--input-format", "the file a name that ends in"),
    ("--sheet", "the sheet"),
];

pub struct Uploads(pub Arc<Runner>);

#[async_trait::async_trait]
impl Handler for Uploads {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> errand_store::Result<Vec<Task>> {
        Ok(jobs.into_iter().map(|job| -> Task { Box::pin(work(self.0.clone(), job)) }).collect())
    }
}

async fn work(runner: Arc<Runner>, job: Job) -> errand_store::Result<Outcome> {
    let (db, done) = (&runner.db, Ok(Outcome::Done(Writes::default())));
    let (catalog, id, turn): (String, i64, i64) = serde_json::from_str(&job.payload)?;
    let standing = Standing::load(&mut *db.reader().acquire().await?, &catalog, id).await;
    let mut standing = match standing {
        Ok(standing) if matches!(standing.state, State::Reading | State::Importing) => standing,
        Ok(_) | Err(errand_store::Error::NotFound(_)) => return done,
        Err(error) => return Err(error),
    };

    let rows = AtomicU64::new(0);
    let stepped = tokio::select! {
        stepped = step(&runner, &mut standing, &rows) => stepped,
        superseded = report_progress(db, id, turn, &rows) => return superseded.and(done),
    };
    let mut tx = match stepped {
        Ok(tx) => tx,
        Err(Error::Store(error)) if error.is_outage() => return Err(error),
        Err(error) => {
            (standing.state, standing.error) = (State::Failed, Some(reword(&error.to_string())));
            db.begin().await?
        }
    };
    standing.report.iter_mut().flat_map(|report| &mut report.notes).for_each(|note| *note = reword(note));
    let save = sqlx::query(
        "UPDATE uploads SET standing = $3, progress = $4, turn = turn + 1 WHERE id = $1 AND turn = $2",
    );
    let save =
        save.bind(id).bind(turn).bind(serde_json::to_string(&standing)?).bind(rows.into_inner() as i64);
    if save.execute(&mut *tx).await?.rows_affected() == 0 {
        return done;
    }
    tx.commit().await?;
    if standing.state == State::Done {
        free_space(db, &standing).await?;
    }
    done
}

/// Moves the upload to its next state, which the transaction is to save.
async fn step(runner: &Runner, standing: &mut Standing, rows: &AtomicU64) -> Result<Tx> {
    let (db, progress) = (&runner.db, &|done| rows.store(done, Relaxed));
    let importer = Importer {
        runner,
        catalog: &standing.catalog,
        upload: Some(standing.id),
        settings: &standing.settings,
        progress,
    };
    if standing.state == State::Importing {
        let staged = standing.staged(&mut *db.reader().acquire().await?).await?;
        let reviewed = standing.report.as_ref().map_or(0, |report| report.removed);
        let (tx, mut report) = importer.apply(&staged, &standing.author, reviewed).await?;
        if tx.is_none() {
            report.notes.insert(
                0,
                "nothing was imported: the catalog has changed, and this would now remove more items".into(),
            );
        }
        (standing.state, standing.report) =
            (if tx.is_some() { State::Done } else { State::Ready }, Some(report));
        return Ok(match tx {
            Some(tx) => tx,
            None => db.begin().await?,
        });
    }

    let folder = tempfile::tempdir().map_err(no_room)?;
    let file = folder.path().join(&standing.file);
    unpack(db, standing, &file).await?;
    let staged =
        importer.stage(&file, &standing.settings.read_options()?, true).await.map_err(
            |error| match error {
                Error::File(fault) => {
                    Error::invalid(fault.to_string().replace(&file.display().to_string(), &standing.file))
                }
                other => other,
            },
        )?;
    let report = importer.preview(&staged).await?;
    (standing.state, standing.report, standing.staged) = (State::Ready, Some(report), Some(staged.import));
    Ok(db.begin().await?)
}

async fn unpack(db: &Db, standing: &Standing, path: &Path) -> Result<()> {
    let mut file = tokio::fs::File::create(path).await.map_err(no_room)?;
    for part in 1..=standing.parts {
        let query = sqlx::query_scalar::<_, Vec<u8>>("SELECT bytes FROM upload_parts WHERE id = $1");
        file.write_all(&query.bind(places::id(standing.id, part)).fetch_one(db.reader()).await?)
            .await
            .map_err(no_room)?;
    }
    file.flush().await.map_err(no_room)
}

fn no_room(cause: std::io::Error) -> Error {
    tracing::warn!("an upload could not be put in the temporary folder: {cause}");
    Error::invalid(format!("the server could not put the file in its temporary folder: {}", cause.kind()))
}

/// Ends once this job is no longer the upload's last.
async fn report_progress(db: &Db, id: i64, turn: i64, rows: &AtomicU64) -> errand_store::Result<()> {
    loop {
        tokio::time::sleep(REPORT_EVERY).await;
        let update =
            sqlx::query("UPDATE uploads SET progress = $3 WHERE id = $1 AND turn = $2").bind(id).bind(turn);
        if update.bind(rows.load(Relaxed) as i64).execute(db.writer()).await?.rows_affected() == 0 {
            return Ok(());
        }
    }
}

/// Only the report and the rejected rows are of any more use.
async fn free_space(db: &Db, standing: &Standing) -> errand_store::Result<()> {
    Standing::parts(standing.id).delete_all(db).await?;
    let mut conn = db.reader().acquire().await?;
    let staged = standing.staged(&mut conn).await?;
    let is_shown = Catalog::find(&mut conn, &standing.catalog)
        .await?
        .is_some_and(|catalog| catalog.import == staged.import);
    drop(conn);
    if is_shown { Ok(()) } else { staged.items().delete_all(db).await }
}

fn reword(message: &str) -> String {
    SETTINGS.iter().fold(message.to_owned(), |message, (option, setting)| message.replace(option, setting))
}
