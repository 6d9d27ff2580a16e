//! An import over HTTP: a preview to review, then a job that saves its place with each chunk.

use std::sync::Arc;

use errand_store::{
    Conn, Error, Once, Result, Writes,
    jobs::{Handler, Job, Outcome, Task},
    uploads::{self, Receiver, State, Turn},
};
use errand_tabular::ReadSettings;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Import, Report, Settings};
use crate::People;

pub const IMPORT_JOB: &str = "profile import";
pub(crate) const TARGET: &str = "profiles";

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProfileImport")]
pub struct Upload {
    pub id: String,
    pub file: String,
    pub state: State,
    /// How many rows it has gone through in this state.
    pub rows: u64,
    pub error: Option<String>,
    pub settings: Settings,
    /// Once it is ready, what it would change; from the commit on, what it has changed.
    pub report: Option<Report>,
}

async fn load(conn: &mut Conn, id: i64) -> Result<Upload> {
    let gone = || Error::NotFound(format!("there is no import {id} of profiles; one is kept for a day"));
    let (rows, upload) = uploads::load(conn, TARGET, id).await?.ok_or_else(gone)?;
    Ok(Upload { rows, ..upload })
}

impl People {
    pub async fn receive(&self, file: &str) -> Result<Receiver> {
        Receiver::open(&self.db, TARGET, file).await
    }

    /// Starts reading the file.
    pub async fn received(&self, mut receiver: Receiver, once: Once) -> Result<Upload> {
        let (mut tx, earlier) = receiver.finish(once).await?;
        if let Some(earlier) = earlier {
            return load(&mut tx, earlier).await;
        }
        let (id, file, settings) = (receiver.id.to_string(), receiver.file, Settings::default());
        let upload = Upload { id, file, state: State::Reading, rows: 0, error: None, settings, report: None };
        uploads::start(&mut tx, receiver.id, &upload, IMPORT_JOB, self.db.clock.millis()).await?;
        tx.commit().await?;
        Ok(upload)
    }

    pub async fn upload(&self, id: i64) -> Result<Upload> {
        load(&mut *self.db.reader().acquire().await?, id).await
    }

    /// Those that are not done, newest first.
    pub async fn uploads(&self) -> Result<Vec<Upload>> {
        let all = uploads::list(&self.db, TARGET)
            .await?
            .into_iter()
            .map(|(_, rows, upload)| Upload { rows, ..upload });
        Ok(all.filter(|upload| upload.state != State::Done).collect())
    }

    /// Reads the file again.
    pub async fn resettle_upload(&self, id: i64, settings: Settings) -> Result<Upload> {
        settings.check().and(settings.reading.clone().options().map_err(Error::Invalid))?;
        self.restart(id, |upload| {
            upload.state.check_resettle()?;
            (upload.state, upload.settings) = (State::Reading, settings);
            Ok(true)
        })
        .await
    }

    pub async fn commit_upload(&self, id: i64) -> Result<Upload> {
        self.restart(id, |upload| {
            let starts = upload.state.check_commit()?;
            if starts {
                (upload.state, upload.report) = (State::Importing, None);
            }
            Ok(starts)
        })
        .await
    }

    /// `change` says whether there is new work.
    async fn restart(&self, id: i64, change: impl FnOnce(&mut Upload) -> Result<bool>) -> Result<Upload> {
        let mut tx = uploads::begin(&self.db, id).await?;
        let mut upload = load(&mut tx, id).await?;
        if change(&mut upload)? {
            (upload.error, upload.rows) = (None, 0);
            uploads::start(&mut tx, id, &upload, IMPORT_JOB, self.db.clock.millis()).await?;
        }
        tx.commit().await?;
        Ok(upload)
    }

    /// Rows that have gone in stay.
    pub async fn delete_upload(&self, id: i64) -> Result<()> {
        self.upload(id).await?;
        uploads::abandon(&self.db, id).await
    }
}

pub struct Imports(pub Arc<People>);

#[async_trait::async_trait]
impl Handler for Imports {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        Ok(jobs.into_iter().map(|job| -> Task { Box::pin(work(self.0.clone(), job)) }).collect())
    }
}

async fn work(people: Arc<People>, job: Job) -> Result<Outcome> {
    let (db, done) = (&people.db, Ok(Outcome::Done(Writes::default())));
    let turn: Turn = serde_json::from_str(&job.payload)?;
    let mut upload = match people.upload(turn.id).await {
        Ok(upload) if matches!(upload.state, State::Reading | State::Importing) => upload,
        Ok(_) | Err(Error::NotFound(_)) => return done,
        Err(error) => return Err(error),
    };
    match pass(&people, &turn, &mut upload).await {
        Ok(None) => return done,
        Ok(Some(state)) => upload.state = state,
        Err(error) if error.is_outage() => return Err(error),
        Err(error) => {
            (upload.state, upload.error) = (State::Failed, Some(ReadSettings::reword(&error.to_string())))
        }
    }
    if let (State::Done, Some(report)) = (upload.state, &mut upload.report) {
        // Erasing a person does not reach what is kept here.
        report.columns.iter_mut().for_each(|column| column.examples.clear());
    }
    let rows = upload.report.as_ref().map_or(0, Report::rows_done);
    let is_saved = turn.save(&mut *db.writer().acquire().await?, &upload, rows, true).await?;
    if is_saved && upload.state == State::Done {
        uploads::delete_file(db, turn.id).await?;
    }
    done
}

/// Goes through the file, and returns the upload's next state, unless the turn has passed to another job.
async fn pass(people: &People, turn: &Turn, upload: &mut Upload) -> Result<Option<State>> {
    let (db, is_preview) = (&people.db, upload.state == State::Reading);
    let options = upload.settings.reading.clone().options().map_err(Error::Invalid)?;
    let earlier = upload.report.clone().filter(|_| !is_preview);
    let file = uploads::unpack(db, turn.id, &upload.file).await?;
    let mut import =
        Import::open(people, &file.path, options, &upload.settings, earlier).await.map_err(|error| {
            match error {
                Error::Invalid(fault) => Error::Invalid(file.as_sent(&fault)),
                other => other,
            }
        })?;
    import.report.notes.iter_mut().for_each(|note| *note = ReadSettings::reword(note));
    if !import.identifies {
        upload.report = Some(import.report);
        return Err(Error::Invalid(
            "no column says who each row is about; choose one for external_id, email or phone".into(),
        ));
    }
    while let Some(chunk) = import.next().await? {
        if is_preview {
            import.preview(&chunk).await?;
            if !turn.report(db, import.report.rows_done()).await? {
                return Ok(None);
            }
        } else {
            let mut tx = db.begin().await?;
            import.report = import.apply(&mut tx, &chunk).await?;
            upload.report = Some(import.report.clone());
            if !turn.save(&mut tx, upload, import.report.rows_done(), false).await? {
                return Ok(None);
            }
            tx.commit().await?;
        }
    }
    upload.report = Some(import.report);
    Ok(Some(if is_preview { State::Ready } else { State::Done }))
}
