//! A source's index in this process, and the two steps that keep it current: reading and embedding.

use std::sync::Arc;

use errand_filter::Filter;
use errand_model::ModelError;
use errand_runs::{Runner, models::Models};
use errand_store::{Db, Result};
use tokio::sync::{Mutex, RwLock};

use crate::{
    cache::{self, Cached},
    index::{Entry, Index, Vector},
    off_thread,
    origin::Origin,
    plan::Plan,
};

const READ_AT_ONCE: usize = 1024;
const EMBEDDED_AT_ONCE: usize = 64;
/// How often a `where` with a relative time is looked at again.
const CLOCK_MILLIS: i64 = 60_000;

pub(crate) struct Source {
    pub plan: Plan,
    pub index: Arc<RwLock<Index>>,
    db: Db,
    models: Arc<Models>,
    /// The stamp that the index has reached, and when everything was last read.
    reached: Mutex<Option<(i64, i64)>>,
    embedding: Mutex<()>,
}

impl Source {
    pub fn new(runner: &Runner, plan: Plan) -> Self {
        let (db, models) = (runner.db.clone(), runner.models.clone());
        Self {
            plan,
            index: Arc::default(),
            db,
            models,
            reached: Mutex::default(),
            embedding: Mutex::default(),
        }
    }

    /// Brings the texts up to date, with the vectors that are cached. Returns their stamp. It may be dropped
    /// at any point.
    pub async fn refresh(&self) -> Result<i64> {
        let (mut reached, now) = (self.reached.lock().await, self.db.clock.millis());
        let follows_clock = self.plan.spec.filter.as_ref().is_some_and(Filter::follows_clock);
        reached.take_if(|(_, at)| follows_clock && now - *at >= CLOCK_MILLIS);
        let (from, stamp) = (reached.map(|(stamp, _)| stamp), self.stamp().await?);
        if from == Some(stamp) {
            return Ok(stamp);
        }

        let (origin, places) =
            Origin::open(&mut *self.db.reader().acquire().await?, &self.plan, from, stamp).await?;
        let mut gone = Vec::new();
        for places in places.chunks(READ_AT_ONCE) {
            gone.extend(self.read(&origin, places).await?);
        }
        // If an import came meanwhile, items may only have seemed to be gone.
        if !gone.is_empty() && self.stamp().await? == stamp {
            cache::delete(&self.db, self.plan.space, &gone).await?;
        }
        *reached = Some((stamp, reached.map_or(now, |(_, at)| at)));
        Ok(stamp)
    }

    pub async fn stamp(&self) -> Result<i64> {
        Origin::stamp(&mut *self.db.reader().acquire().await?, &self.plan).await
    }

    /// Returns the places that have a cached vector but no record.
    async fn read(&self, origin: &Origin, places: &[u32]) -> Result<Vec<u32>> {
        let mut conn = self.db.reader().acquire().await?;
        let records = origin.read(&mut conn, &self.plan, places, self.db.clock.now()).await?;
        drop(conn);
        let (searched, places) = (self.plan.searched, places.to_vec());
        let lacking = self.change(move |index| {
            let mut entries =
                records.into_iter().filter_map(|record| Entry::new(record, searched)).peekable();
            for &place in &places {
                index.put(place, entries.next_if(|entry| entry.place == place));
            }
            places.into_iter().filter(|&place| !index.is_embedded(place)).collect::<Vec<_>>()
        });
        let lacking = lacking.await?;
        let cached = cache::read(&mut *self.db.reader().acquire().await?, self.plan.space, &lacking).await?;
        self.change(move |index| {
            let gone = cached.keys().copied().filter(|&place| !index.has(place)).collect();
            index.embed(&cached);
            gone
        })
        .await
    }

    /// The lock is taken first, so that changes apply in order even if their caller is dropped.
    async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Index) -> T + Send + 'static,
    ) -> Result<T> {
        let mut index = self.index.clone().write_owned().await;
        off_thread(move || change(&mut index)).await
    }

    /// Embeds some of the entries that have no vector. Returns whether any are left.
    pub async fn embed_some(&self) -> Result<Result<bool, ModelError>> {
        let _turn = self.embedding.lock().await;
        let mut waiting = self.index.read().await.unembedded(EMBEDDED_AT_ONCE);
        let places: Vec<_> = waiting.iter().map(|entry| entry.place).collect();
        let cached = cache::read(&mut *self.db.reader().acquire().await?, self.plan.space, &places).await?;
        waiting.retain(|entry| cached.get(&entry.place).is_none_or(|(hash, _)| *hash != entry.hash));

        let texts: Vec<_> = waiting.iter().flat_map(|entry| entry.texts.clone()).collect();
        let mut vectors = match self.embed(&texts).await {
            Ok(vectors) => vectors.into_iter(),
            Err(error) => return Ok(Err(error)),
        };
        let mut made = Cached::new();
        for entry in waiting {
            made.insert(entry.place, (entry.hash, Vector::mean(vectors.by_ref().take(entry.texts.len()))));
        }
        if !made.is_empty() {
            cache::save(&self.db, self.plan.space, &made).await?;
        }
        let mut index = self.index.write().await;
        let fit = [&cached, &made].map(|vectors| index.embed(vectors));
        Ok(if fit == [true; 2] { Ok(index.embedded() < index.len()) } else { Err(changed_size()) })
    }

    /// Vectors that fit the index.
    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, ModelError> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let vectors = self.models.embedder(&self.plan.model).await?.embed(texts).await?;
        let width = self.index.read().await.width().or(vectors.first().map(Vec::len));
        if vectors.iter().any(|vector| vector.is_empty() || Some(vector.len()) != width) {
            return Err(changed_size());
        }
        Ok(vectors)
    }

    /// How many entries are embedded, of how many.
    pub async fn counts(&self) -> (usize, usize) {
        let index = self.index.read().await;
        (index.embedded(), index.len())
    }

    pub fn describe(&self, error: &ModelError) -> String {
        format!("cannot embed with {}: {error}", self.plan.model)
    }
}

fn changed_size() -> ModelError {
    ModelError::Rejected("its vectors have changed in size; rebuild the source".into())
}
