//! Reading runs' events back for their next step. Jobs that were claimed together share one query.

use std::collections::HashMap;

use errand_store::{Clerk, Db, Result, batch};

use super::{Entry, RunId};

pub(crate) struct Recaller(pub Db);

/// A run's events as they are stored, each part with its number.
#[derive(Clone, Default)]
pub(crate) struct Parts(Vec<(i64, String)>);

impl Clerk for Recaller {
    type Ask = RunId;
    type Answer = Parts;

    const MOST: usize = 256;

    async fn serve(&self, runs: &[RunId]) -> Result<Vec<Parts>> {
        let mut ids: Vec<batch::Param> = runs.iter().map(|run| run.0.into()).collect();
        ids.sort_unstable();
        ids.dedup();
        let sql = "SELECT run, part, events FROM run_events WHERE run IN ({list})";
        let rows: Vec<(i64, i64, String)> =
            batch::fetch(&mut *self.0.reader().acquire().await?, sql, &[], 1, &ids).await?;
        let mut found = HashMap::<_, Parts>::new();
        rows.into_iter().for_each(|(run, part, events)| found.entry(run).or_default().0.push((part, events)));
        Ok(runs.iter().map(|run| found.get(&run.0).cloned().unwrap_or_default()).collect())
    }
}

impl Parts {
    pub fn entries(mut self) -> Result<Vec<Entry>> {
        self.0.sort_unstable();
        let mut entries = Vec::new();
        for (_, events) in self.0 {
            entries.extend(serde_json::from_str::<Vec<Entry>>(&events)?);
        }
        Ok(entries)
    }
}
