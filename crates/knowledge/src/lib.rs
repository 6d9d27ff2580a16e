//! Knowledge sources: search over a catalog's fields or over documents, by words and by meaning.
//!
//! A process holds an `index` in memory for each `source` that it uses, and brings its texts up to date before
//! each search. Vectors come later, from a job or from whoever searches, and are kept in the `cache`.

mod cache;
pub mod documents;
mod index;
mod origin;
mod plan;
mod search;
mod source;
mod spec;
mod sync;
mod tool;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use errand_runs::Runner;
use errand_store::{Db, Error, Result};
use parking_lot::Mutex;

pub use self::{
    cache::tidy,
    search::{Found, Hit, Search},
    spec::KnowledgeSpec,
    sync::{Status, SyncState, Syncs},
};
use self::{plan::Plan, source::Source};

/// How long an unused index stays in memory, and one for another version of a source that is in use.
const KEPT: Duration = Duration::from_secs(24 * 3600);
const OTHER_VERSION_KEPT: Duration = Duration::from_secs(60);

pub struct Knowledge {
    db: Db,
    runner: Arc<Runner>,
    /// By their plans' keys, each with its last use.
    sources: Mutex<HashMap<i64, (Arc<Source>, Instant)>>,
}

impl Knowledge {
    pub fn new(runner: Arc<Runner>) -> Self {
        Self { db: runner.db.clone(), runner, sources: Mutex::default() }
    }

    /// Without a `version`, the published one.
    async fn open(&self, name: &str, version: Option<i64>) -> Result<(Arc<Source>, KnowledgeSpec)> {
        let plan = Plan::load(&mut *self.db.reader().acquire().await?, name, version).await?;
        let (spec, mut sources) = (plan.spec.clone(), self.sources.lock());
        sources.retain(|&key, (source, used)| {
            key == plan.key
                || used.elapsed() < if source.plan.name == name { OTHER_VERSION_KEPT } else { KEPT }
        });
        let (source, used) = sources
            .entry(plan.key)
            .or_insert_with(|| (Arc::new(Source::new(&self.runner, plan)), Instant::now()));
        *used = Instant::now();
        Ok((source.clone(), spec))
    }
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|panic| Error::Stopped(panic.to_string()))
}

fn hash(bytes: &[u8]) -> i64 {
    i64::from_le_bytes(std::array::from_fn({
        let hash = blake3::hash(bytes);
        move |index| hash.as_bytes()[index]
    }))
}
