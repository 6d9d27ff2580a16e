//! The job that reads an upload, or imports it. After a crash it starts over; nothing of it had shown.

use std::{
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
    uploads::{self, State, Turn},
};
use errand_tabular::ReadSettings;

use super::{
    Importer,
    upload::{Standing, TARGET, Upload},
};
use crate::{Catalog, Error, Result};

pub const UPLOAD_JOB: &str = "upload";

const REPORT_EVERY: Duration = Duration::from_millis(300);

pub struct Uploads(pub Arc<Runner>);

#[async_trait::async_trait]
impl Handler for Uploads {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> errand_store::Result<Vec<Task>> {
        Ok(jobs.into_iter().map(|job| -> Task { Box::pin(work(self.0.clone(), job)) }).collect())
    }
}

async fn work(runner: Arc<Runner>, job: Job) -> errand_store::Result<Outcome> {
    let (db, done) = (&runner.db, Ok(Outcome::Done(Writes::default())));
    let turn: Turn = serde_json::from_str(&job.payload)?;
    let catalog = turn.target.trim_start_matches(TARGET);
    let standing = Standing::load(&mut *db.reader().acquire().await?, catalog, turn.id).await;
    let mut standing = match standing {
        Ok(standing) if matches!(standing.upload.state, State::Reading | State::Importing) => standing,
        Ok(_) | Err(errand_store::Error::NotFound(_)) => return done,
        Err(error) => return Err(error),
    };

    let rows = AtomicU64::new(0);
    let stepped = tokio::select! {
        stepped = step(&runner, &mut standing, &rows) => stepped,
        superseded = report_progress(db, &turn, &rows) => return superseded.and(done),
    };
    let upload = &mut standing.upload;
    let mut tx = match stepped {
        Ok(tx) => tx,
        Err(Error::Store(error)) if error.is_outage() => return Err(error),
        Err(error) => {
            (upload.state, upload.error) = (State::Failed, Some(reword(&error.to_string())));
            db.begin().await?
        }
    };
    upload.report.iter_mut().flat_map(|report| &mut report.notes).for_each(|note| *note = reword(note));
    if !turn.save(&mut tx, &standing, rows.into_inner(), true).await? {
        return done;
    }
    tx.commit().await?;
    if standing.upload.state == State::Done {
        free_space(db, &standing).await?;
    }
    done
}

/// Moves the upload to its next state, which the transaction is to save.
async fn step(runner: &Runner, standing: &mut Standing, rows: &AtomicU64) -> Result<Tx> {
    let (db, progress) = (&runner.db, &|done| rows.store(done, Relaxed));
    let Upload { catalog, file, settings, state, report, .. } = standing.upload.clone();
    let importer =
        Importer { runner, catalog: &catalog, upload: Some(standing.id), settings: &settings, progress };
    if state == State::Importing {
        let staged = standing.staged(&mut *db.reader().acquire().await?).await?;
        let reviewed = report.map_or(0, |report| report.removed);
        let (tx, mut report) = importer.apply(&staged, &standing.author, reviewed).await?;
        if tx.is_none() {
            report.notes.insert(
                0,
                "nothing was imported: the catalog has changed, and this would now remove more items".into(),
            );
        }
        (standing.upload.state, standing.upload.report) =
            (if tx.is_some() { State::Done } else { State::Ready }, Some(report));
        return Ok(match tx {
            Some(tx) => tx,
            None => db.begin().await?,
        });
    }

    let file = uploads::unpack(db, standing.id, &file).await?;
    let staged =
        importer.stage(&file.path, &settings.read_options()?, true).await.map_err(|error| match error {
            Error::File(fault) => Error::invalid(file.as_sent(&fault.to_string())),
            other => other,
        })?;
    standing.upload.report = Some(importer.preview(&staged).await?);
    (standing.upload.state, standing.staged) = (State::Ready, Some(staged.import));
    Ok(db.begin().await?)
}

/// Ends once this job is no longer the upload's last.
async fn report_progress(db: &Db, turn: &Turn, rows: &AtomicU64) -> errand_store::Result<()> {
    loop {
        tokio::time::sleep(REPORT_EVERY).await;
        if !turn.report(db, rows.load(Relaxed)).await? {
            return Ok(());
        }
    }
}

/// Only the report and the rejected rows are of any more use.
async fn free_space(db: &Db, standing: &Standing) -> errand_store::Result<()> {
    uploads::delete_file(db, standing.id).await?;
    let mut conn = db.reader().acquire().await?;
    let staged = standing.staged(&mut conn).await?;
    let is_shown = Catalog::find(&mut conn, &standing.upload.catalog)
        .await?
        .is_some_and(|catalog| catalog.import == staged.import);
    drop(conn);
    if is_shown { Ok(()) } else { staged.items().delete_all(db).await }
}

fn reword(message: &str) -> String {
    ReadSettings::reword(&message.replace("give --replace", "replace the whole catalog"))
}
