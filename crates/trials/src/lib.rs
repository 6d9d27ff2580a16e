//! Test sets and simulations. A **test** runs a set's cases on one or two **sides**, each a version of the agent on a
//! model. One case on one side is an **attempt**: a row, and one job whose turns are ordinary runs.

mod attempt;
mod case;
mod checks;
mod erasure;
mod expectation;
mod export;
mod gate;
mod import;
mod junit;
mod mentions;
mod report;
mod results;
mod score;
mod set;
mod start;
mod stored;
mod test;
mod work;

use std::sync::Arc;

use errand_conversations::Conversations;
use errand_runs::Runner;
use errand_store::{Db, Result, Statement, Writes, params};

pub use self::{
    attempt::{Attempt, Grade, Mark, Status},
    case::Case,
    erasure::{PersonalCase, PersonalResult, outlive_chats},
    gate::{RequiredTests, Requirement, requirements},
    import::{CaseFile, Imported, LARGEST_FILE, Role},
    report::{Comparison, Matrix, Report, SideReport},
    results::{CaseResult, Change, Overruling, ResultFilter},
    score::{Score, percent},
    set::{SetSummary, TestSetSpec},
    start::{Estimate, Plan, Request, SideRequest},
    stored::{NewCase, StoredCase},
    test::{Test, TestFilter, TestState, expire},
    work::{ATTEMPT_JOB, Attempts},
};

const CHANGES: &str = "test_changes";

pub struct Trials {
    db: Db,
    runner: Arc<Runner>,
    conversations: Arc<Conversations>,
}

impl Trials {
    pub fn new(runner: Arc<Runner>, conversations: Arc<Conversations>) -> Self {
        Self { db: runner.db.clone(), runner, conversations }
    }
}

/// Of a test or a stored case. In JSON it is a string, so that clients treat it as a name.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(into = "String", try_from = "String")]
#[schemars(rename = "TestId")]
pub struct Id(pub i64);

impl From<Id> for String {
    fn from(id: Id) -> Self {
        id.0.to_string()
    }
}

impl TryFrom<String> for Id {
    type Error = std::num::ParseIntError;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        id.parse().map(Self)
    }
}

/// A number that differs after any change to a test or a stored case.
pub async fn pulse(db: &Db) -> Result<i64> {
    let query = sqlx::query_scalar("SELECT next FROM sequences WHERE name = $1").bind(CHANGES);
    Ok(query.fetch_optional(db.reader()).await?.unwrap_or(0))
}

/// Writes that move the pulse, to add others to.
fn change() -> Writes {
    static COUNT: Statement = Statement::deltas(
        1,
        "INSERT INTO sequences (name, next) VALUES {rows}
         ON CONFLICT (name) DO UPDATE SET next = sequences.next + excluded.next",
    );
    let mut writes = Writes::default();
    writes.add(&COUNT, params![CHANGES, 1_i64]);
    writes
}
