//! A file that waits to be imported would keep an erased person, and then bring them back.

use std::sync::Arc;

use errand_store::{
    Error, Result,
    uploads::{self, State},
};
use tokio::task::spawn_blocking;

use super::{File, MappedColumn, TARGET, Upload};
use crate::{Groups, Marks, People};

const DISCARDED: &str = "someone in this file was erased, so it was discarded; upload it again without them";

impl People {
    /// Stops and discards each import whose file names one of these people.
    pub(crate) async fn erase_from_uploads(&self, marks: &Arc<Marks>) -> Result<()> {
        crate::tidy(&self.db).await?;
        for (id, _, upload) in uploads::list::<Upload>(&self.db, TARGET).await? {
            let is_named = match upload.state {
                State::Done => false,
                _ if upload.error.as_deref() == Some(DISCARDED) => continue,
                _ => self.is_named_in(id, &upload, marks.clone()).await?,
            };
            let mut tx = uploads::begin(&self.db, id).await?;
            let Some((_, mut upload)) = uploads::load::<Upload>(&mut tx, TARGET, id).await? else { continue };
            if upload.state == State::Done {
                // Its file is gone, so nothing says whose values these were.
                let faults = upload.report.iter_mut().flat_map(|report| &mut report.faults);
                faults.for_each(|fault| fault.reason = unquoted(&fault.reason));
            } else if is_named {
                (upload.state, upload.error, upload.report) = (State::Failed, Some(DISCARDED.into()), None);
            } else {
                continue;
            }
            uploads::stop(&mut tx, id, &upload).await?;
            sqlx::query("DELETE FROM upload_parts WHERE upload = $1").bind(id).execute(&mut *tx).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// A file that cannot be read may name anyone.
    async fn is_named_in(&self, id: i64, upload: &Upload, marks: Arc<Marks>) -> Result<bool> {
        let unpacked = uploads::unpack(&self.db, id, &upload.file).await?;
        let options = upload.settings.reading.clone().options().map_err(Error::Invalid)?;
        let groups = Groups::load(&mut *self.db.reader().acquire().await?).await?;
        let (settings, known) = (upload.settings.clone(), upload.report.clone());
        let search = spawn_blocking(move || {
            let (file, mut is_named) =
                (File { path: unpacked.path.clone(), options, keep_null: true }, false);
            let report = known.or_else(|| Some(file.survey(&settings, groups).ok()?.1)).unwrap_or_default();
            // Until a column says who each row is about, any might.
            let any_might = !report.columns.iter().any(MappedColumn::identifies);
            let ids =
                report.columns.iter().position(|column| column.target.as_deref() == Some("external_id"));
            let read = file.read(|row| {
                is_named = row.cells.iter().map(|cell| cell.text()).enumerate().any(|(place, text)| {
                    marks.is_addressed_in(&text)
                        || ((any_might || ids == Some(place)) && marks.has_name(&text))
                });
                !is_named
            });
            drop(unpacked);
            is_named || read.is_err()
        });
        search.await.map_err(|panic| Error::Stopped(panic.to_string()))
    }
}

/// Without what stands between its first and last quotation marks.
fn unquoted(reason: &str) -> String {
    match (reason.split_once('"'), reason.rsplit_once('"')) {
        (Some((before, _)), Some((_, after))) => format!("{before}\"…\"{after}"),
        _ => reason.to_owned(),
    }
}
