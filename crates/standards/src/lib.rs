//! Standards. A [`Review`] is a journey with all that it uses and the rules that apply, read in one go. Its exact checks
//! are cheap, and are made anew whenever anyone asks. Only what a model found is kept, under a hash of what it covered.

mod book;
mod checks;
mod draft;
mod gate;
mod history;
mod judging;
mod report;
mod review;
mod sample;
mod spec;
mod waivers;

use std::sync::Arc;

use errand_runs::Runner;
use errand_store::Db;
use serde_json::Value;

pub use self::{
    book::Against,
    checks::Catalogue,
    history::{Evaluation, EvaluationFilter, Summary, date_evaluations, quotes},
    report::{Counts, Report, Status, Verdict},
    review::Review,
    spec::StandardSpec,
    waivers::Waiver,
};

pub struct Standards {
    db: Db,
    runner: Arc<Runner>,
}

impl Standards {
    pub fn new(runner: Arc<Runner>) -> Self {
        Self { db: runner.db.clone(), runner }
    }
}

fn digest(of: &Value) -> String {
    blake3::hash(of.to_string().as_bytes()).to_hex()[..32].into()
}
