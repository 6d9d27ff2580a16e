//! What a test's attempts share: its terms, and its agents ready to run.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use errand_conversations::Conversations;
use errand_runs::{Assignment, Failure, Runner, agent::Brief, judge};
use errand_store::{Conn, Result};

use super::customer;
use crate::{Id, Trials, test::Terms};

/// How soon a running test notices a new limit or a new key.
const FRESH_FOR: Duration = Duration::from_secs(1);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Part {
    /// A side, with what a conversation adds to it.
    Agent(usize, Option<Brief>),
    Customer {
        may_leave: bool,
    },
    Judge,
}

/// With why its model cannot be called, if so.
type Ready = Result<(Arc<Assignment>, Option<Failure>), Failure>;

pub(super) struct Stage {
    pub runner: Arc<Runner>,
    pub conversations: Arc<Conversations>,
    pub terms: Terms,
    /// Of its runs.
    pub source: String,
    since: Instant,
    cast: tokio::sync::Mutex<HashMap<Part, Ready>>,
}

#[derive(Default)]
pub(super) struct Stages(Mutex<HashMap<Id, Arc<Stage>>>);

impl Stages {
    /// `None` if the test was deleted.
    pub async fn of(&self, trials: &Trials, conn: &mut Conn, test: Id) -> Result<Option<Arc<Stage>>> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known().retain(|_, stage| stage.since.elapsed() < FRESH_FOR);
        if let Some(stage) = known().get(&test).cloned() {
            return Ok(Some(stage));
        }
        let query = sqlx::query_as("SELECT test_set, terms FROM tests WHERE id = $1").bind(test.0);
        let Some((set, terms)): Option<(String, String)> = query.fetch_optional(conn).await? else {
            return Ok(None);
        };
        let stage = Arc::new(Stage {
            runner: trials.runner.clone(),
            conversations: trials.conversations.clone(),
            terms: serde_json::from_str(&terms)?,
            source: format!("test:{set}"),
            since: Instant::now(),
            cast: Default::default(),
        });
        known().insert(test, stage.clone());
        Ok(Some(stage))
    }
}

impl Stage {
    pub async fn cast(&self, part: Part) -> Result<Ready> {
        let (mut cast, Terms { set, sides, judge: model, .. }) = (self.cast.lock().await, &self.terms);
        if let Some(ready) = cast.get(&part) {
            return Ok(ready.clone());
        }
        let (name, version, spec) = match &part {
            Part::Agent(side, brief) => {
                let spec = || sides[*side].spec.clone();
                (
                    &*set.agent,
                    sides[*side].version,
                    brief.as_ref().map_or_else(spec, |brief| brief.apply(spec())),
                )
            }
            Part::Customer { may_leave } => {
                (customer::CUSTOMER, 0, customer::spec(model.clone(), *may_leave))
            }
            Part::Judge => (judge::NAME, 0, judge::spec(model.clone())),
        };
        let ready = Box::pin(self.runner.ready(|| self.runner.trial(name, version, spec.clone()))).await?;
        Ok(cast.entry(part).or_insert(ready).clone())
    }
}
