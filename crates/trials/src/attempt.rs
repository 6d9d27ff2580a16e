//! What came of one case on one side.

use errand_conversations::ConversationId;
use errand_runs::{
    Failure, Reason,
    log::{Called, RunId, Spent},
};
use errand_store::{Result, Statement, Time, Writes, params};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Id;

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "TestAttempt")]
pub struct Attempt {
    pub status: Status,
    /// The agent's last. A fallback is no answer, so this is null if its run failed.
    pub output: Value,
    /// The agent's first.
    pub run: Option<RunId>,
    /// The agent's, the customer's and the judge's.
    pub runs: Vec<RunId>,
    pub failure: Option<Failure>,
    /// The agent's time, without any wait.
    pub duration_ms: u64,
    /// The agent's, with its team's.
    pub usage: Spent,
    /// The judge's, and that of the model that played the customer.
    pub grading: Spent,
    pub grades: Vec<Grade>,
    pub calls: Vec<Called>,
    /// Of a simulation.
    pub transcript: Vec<Line>,
    /// The preview in which a simulation on a channel was held. Previews are kept for 7 days.
    pub chat: Option<ConversationId>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "TestStatus")]
pub enum Status {
    #[default]
    Pending,
    Passed,
    Failed,
    /// Nothing failed, but something could not be judged.
    Inconclusive,
    Cancelled,
}

/// One thing that was checked.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TestGrade")]
pub struct Grade {
    pub kind: Kind,
    pub about: String,
    /// As it was first given, even if it has been overruled.
    pub status: Mark,
    pub reason: Option<String>,
    pub overruled: Option<Overruled>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "TestGradeKind")]
pub enum Kind {
    /// A run failed.
    Run,
    Expected,
    Check,
    Call,
    /// A model judged it.
    Rubric,
}

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "TestMark")]
pub enum Mark {
    Passed,
    Inconclusive,
    Failed,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TestOverruled")]
pub struct Overruled {
    pub status: Mark,
    pub by: String,
    pub note: Option<String>,
    #[schemars(with = "Time")]
    pub at: Timestamp,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TestLine")]
pub struct Line {
    pub role: Speaker,
    pub text: String,
    /// What the agent called before it said this.
    pub calls: Vec<Called>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "TestSpeaker")]
pub enum Speaker {
    Customer,
    Agent,
}

impl Status {
    const ALL: [Self; 5] = [Self::Pending, Self::Passed, Self::Failed, Self::Inconclusive, Self::Cancelled];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Inconclusive => "inconclusive",
            Self::Cancelled => "cancelled",
        }
    }

    pub(crate) fn read(word: &str) -> Self {
        Self::ALL.into_iter().find(|status| status.as_str() == word).unwrap_or_default()
    }

    pub fn is_graded(self) -> bool {
        !matches!(self, Self::Pending | Self::Cancelled)
    }
}

impl Grade {
    pub(crate) fn new(kind: Kind, about: String, status: Mark, reason: Option<String>) -> Self {
        Self { kind, about, status, reason, overruled: None }
    }

    pub(crate) fn exact(kind: Kind, about: String, fault: Option<String>) -> Self {
        Self::new(kind, about, if fault.is_some() { Mark::Failed } else { Mark::Passed }, fault)
    }

    pub fn mark(&self) -> Mark {
        self.overruled.as_ref().map_or(self.status, |overruled| overruled.status)
    }
}

impl Attempt {
    /// Gives it the status of its worst grade.
    pub(crate) fn conclude(&mut self) {
        self.status = match self.grades.iter().map(Grade::mark).max() {
            None | Some(Mark::Passed) => Status::Passed,
            Some(Mark::Inconclusive) => Status::Inconclusive,
            Some(Mark::Failed) => Status::Failed,
        };
    }

    /// A provider's trouble, or a limit, says nothing about the agent.
    pub(crate) fn fail(&mut self, failure: Failure) {
        use Reason::*;
        let is_chance = matches!(
            failure.reason,
            RateLimited
                | ProviderAuth
                | ProviderQuota
                | ModelUnavailable
                | DailyLimit
                | Budget
                | ToolUnavailable
        );
        let (mark, reason) = (
            if is_chance { Mark::Inconclusive } else { Mark::Failed },
            format!("{} ({})", failure.message, failure.reason),
        );
        self.grades.push(Grade::new(Kind::Run, "the agent answers".into(), mark, Some(reason)));
        (self.output, self.failure) = (Value::Null, Some(failure));
    }

    /// A line for each grade that did not pass.
    pub fn faults(&self) -> Vec<String> {
        let told = |grade: &Grade| match (&grade.overruled, &grade.reason) {
            (Some(Overruled { by, note, .. }), _) => {
                format!("{}: overruled by {by}. {}", grade.about, note.as_deref().unwrap_or_default())
            }
            (None, reason) => format!("{}: {}", grade.about, reason.as_deref().unwrap_or_default()),
        };
        self.grades.iter().filter(|grade| grade.mark() != Mark::Passed).map(told).collect()
    }

    /// The transcript as text, with the agent's calls.
    pub(crate) fn told(&self) -> String {
        self.transcript
            .iter()
            .map(|line| told_calls(&line.calls) + &line.spoken())
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub(crate) fn save(&self, writes: &mut Writes, test: Id, place: i64, side: i64) -> Result<()> {
        // `+ 0` keeps the planner off the index by status, where it would read the whole side for each row.
        static SAVE: Statement = Statement::rows(
            "UPDATE test_results SET status = v.column4, attempt = v.column5 FROM (VALUES {rows}) AS v
             WHERE test = v.column1 AND place = v.column2 AND side + 0 = v.column3",
        );
        writes.add(&SAVE, params![test.0, place, side, self.status.as_str(), serde_json::to_string(self)?]);
        Ok(())
    }
}

impl Line {
    /// As the other party saw it. Further lines are indented, so that none can pass for another speaker's.
    pub(crate) fn spoken(&self) -> String {
        let speaker = if self.role == Speaker::Agent { "Agent" } else { "Customer" };
        format!("{speaker}: {}", self.text.replace('\n', "\n  "))
    }
}

/// A line for each.
pub(crate) fn told_calls(calls: &[Called]) -> String {
    let told = |Called { tool, arguments, result, .. }: &Called| {
        format!("[The agent called {tool} with {arguments}, and got {}]\n", Value::from(result.as_str()))
    };
    calls.iter().map(told).collect()
}
