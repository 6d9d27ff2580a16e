//! Journeys. An entry is one person's way through one. Entries change only in a `Sitting`, inside a transaction
//! that holds their profiles: the one that accepts an event, or the one that commits a job.

mod board;
mod entry;
mod estimate;
mod keeper;
mod listener;
mod plan;
pub mod proof;
mod publish;
mod rehearsal;
pub mod results;
pub mod retention;
mod sitting;
mod spec;
mod tally;
mod time;
mod trigger;
mod values;
mod work;

use std::sync::{Arc, Mutex};

use errand_deliveries::Post;
use errand_people::People;
use errand_runs::Runner;
use errand_store::{Db, jobs::Capacity};

pub use self::{
    board::Status,
    entry::{EntryId, EntryState, Stop},
    estimate::Estimate,
    keeper::{KEEPER_JOB, Keepers},
    rehearsal::{Sample, Test, TestRun},
    spec::{ActionSpec, JourneySpec, Link, MOST_STEPS, StepSpec, Trigger, Wanted},
    tally::pulse,
    time::{Period, Schedule, WallTime},
    trigger::{Recipient, check_context},
    work::{STEP_JOB, Steps},
};

/// The queue of entries whose wait is over. Their jobs do nothing but commit.
const WAKE_QUEUE: &str = "journeys:";

pub struct Journeys {
    db: Db,
    runner: Arc<Runner>,
    people: Arc<People>,
    post: Arc<Post>,
    board: Mutex<Option<Arc<board::Board>>>,
}

impl Journeys {
    pub fn new(runner: Arc<Runner>, people: Arc<People>, post: Arc<Post>) -> Self {
        Self { db: runner.db.clone(), runner, people, post, board: Mutex::default() }
    }

    /// What its own queue can start now.
    pub fn capacity(queue: &str) -> Option<Capacity> {
        (queue == WAKE_QUEUE).then_some(Capacity { jobs: 512, paused_for: None })
    }
}
