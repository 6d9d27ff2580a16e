//! What a person can tell a field to do.

use errand_runs::log;
use errand_store::{Conn, Error, Once, Result, Writes, jobs::PARKED, take_ids};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Field, Sheet,
    pass::{MOST_AT_ONCE, Pass, Purpose, RerunCells, RerunOrder},
    review, wake,
};
use crate::{Catalog, Catalogs, edit::forget_lost_columns};

#[derive(Clone, Copy)]
pub enum Control {
    /// Runs that have begun still end.
    Pause,
    /// Also tries a halted field again at once.
    Resume,
    /// Cells that are not filled yet stay as they are. New items are still filled.
    Cancel,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rerun {
    pub cells: RerunCells,
    /// Only in the items with these ids.
    #[schemars(length(max = MOST_AT_ONCE))]
    pub items: Option<Vec<String>>,
}

impl Catalogs {
    pub async fn control(&self, name: &str, field: &str, control: Control) -> Result<()> {
        let (mut tx, now) = (self.db.begin().await?, self.db.clock.millis());
        let catalog = Catalog::open_to_change(&mut tx, name).await?;
        let mut field = catalog.fields[catalog.field(field)?].clone();
        if !field.attached {
            return Err(Error::Conflict(format!("the field {:?} is detached", field.name)));
        }
        field.paused = matches!(control, Control::Pause);
        match control {
            Control::Pause => {
                let mut writes = Writes::default();
                writes.defer(field.batch(), PARKED);
                writes.apply(&mut tx).await?;
            }
            Control::Resume => go_on(&mut tx, &field, now).await?,
            Control::Cancel => {
                stop(&mut tx, catalog.id, &mut field).await?;
                Pass::start(&mut tx, &catalog, &Purpose::Cancel(field.id), now).await?;
            }
        }
        field.save(&mut tx).await?;
        wake(&mut tx, &catalog, now).await?;
        Ok(tx.commit().await?)
    }

    pub async fn rerun(&self, name: &str, field: &str, rerun: &Rerun, once: Once) -> Result<()> {
        let (mut tx, now) = (self.db.begin().await?, self.db.clock.millis());
        let catalog = Catalog::open_to_change(&mut tx, name).await?;
        let sheet = Sheet::load(&mut tx, &self.runner, catalog.into()).await?;
        let order = sheet.order_for(&mut tx, sheet.catalog.field(field)?, rerun).await?;
        if once.earlier(&mut tx, order.field, now).await?.is_some() {
            return Ok(());
        }
        let order = RerunOrder { since: take_ids(&mut tx, "answers", 0).await?, ..order };
        Pass::start(&mut tx, &sheet.catalog, &Purpose::Rerun(order), now).await?;
        Ok(tx.commit().await?)
    }

    /// Removes a detached field's values, and the columns that it added.
    pub async fn discard(&self, name: &str, field: &str) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let before = Catalog::open_to_change(&mut tx, name).await?;
        let field = &before.fields[before.field(field)?];
        if field.attached {
            return Err(Error::Conflict(format!("the field {:?} is attached", field.name)));
        }
        sqlx::query("UPDATE fields SET catalog = NULL WHERE id = $1")
            .bind(field.id)
            .execute(&mut *tx)
            .await?;

        forget_lost_columns(&mut tx, &before).await?;
        review(&mut tx, &before, self.db.clock.millis()).await?;
        Ok(tx.commit().await?)
    }

    /// Refuses to discard a field whose column another one reads.
    pub async fn check_unread(&self, name: &str, field: &str) -> Result<()> {
        let sheet = self.sheet(&mut *self.db.reader().acquire().await?, name).await?;
        let (catalog, index) = (&sheet.catalog, sheet.catalog.field(field)?);
        let is_lost = |column| catalog.fields[index].fills(column) && catalog.is_added(column);
        for (other, bound) in sheet.agents.iter().enumerate().filter(|&(other, _)| other != index) {
            if let Ok(bound) = bound
                && bound.reading.inputs().chain(bound.reading.filtered_by.iter().copied()).any(is_lost)
            {
                let reader = &catalog.fields[other].name;
                return Err(Error::Conflict(format!(
                    "the field {reader:?} reads what {field:?} fills; change that first"
                )));
            }
        }
        Ok(())
    }
}

impl Sheet {
    /// No answer so far is new enough for it.
    pub(super) async fn order_for(&self, conn: &mut Conn, field: usize, rerun: &Rerun) -> Result<RerunOrder> {
        self.bound(field)?;
        let mut places = None;
        if let Some(items) = &rerun.items {
            if items.len() > MOST_AT_ONCE {
                return Err(Error::Invalid(format!("items: at most {MOST_AT_ONCE}")));
            }
            let found =
                self.catalog.places_of(conn, &items.iter().map(String::as_str).collect::<Vec<_>>()).await?;
            if let Some(unknown) = items.iter().find(|id| !found.contains_key(*id)) {
                return Err(self.catalog.no_item(unknown));
            }
            places = Some(found.into_values().collect());
        }
        Ok(RerunOrder { field: self.catalog.fields[field].id, cells: rerun.cells, places, since: i64::MAX })
    }
}

/// Cancels a field's reruns, and its runs that have not begun. Any of its questions that are left will be queued anew.
pub(super) async fn stop(tx: &mut Conn, catalog: i64, field: &mut Field) -> Result<()> {
    log::cancel_waiting(tx, field.batch()).await?;
    (field.queued, field.paused) = (0, false);
    let id = field.id;
    Pass::drop_where(tx, catalog, |purpose| matches!(purpose, Purpose::Rerun(order) if order.field == id))
        .await?;
    forget_halt(tx, field).await
}

pub(super) async fn go_on(tx: &mut Conn, field: &Field, now: i64) -> Result<()> {
    field.batch().hasten(tx, now).await?;
    forget_halt(tx, field).await
}

async fn forget_halt(tx: &mut Conn, field: &Field) -> Result<()> {
    sqlx::query("UPDATE fills SET halt = NULL WHERE id = $1").bind(field.id).execute(tx).await?;
    Ok(())
}
