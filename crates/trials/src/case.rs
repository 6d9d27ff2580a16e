//! A case, as a person types it.

use std::collections::BTreeMap;

use errand_conversations::language;
use errand_store::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::checks::Checks;

const MOST_STATEMENTS: usize = 10;
const LONGEST_STATEMENT: usize = 2000;
const LONGEST_TEXT: usize = 25_000;
const USUAL_TURNS: u32 = 6;
const MOST_TURNS: u32 = 20;

/// An input, or a scenario to play out, and what should come of it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TestCase")]
pub struct Case {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The agent's input; in a simulation, the conversation's context.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub input: Map<String, Value>,
    /// Such as `de`. Results are grouped by it, and a simulation is held in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// Makes it a simulation: who the customer is and what they want, for the model that plays them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    /// The customer's first message; the model writes it when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The external id of the profile whom the agent takes the customer for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// The external id of the person whom it is about, with whom it is erased. It changes nothing in a test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// The customer's messages at most; 6 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_turns: Option<u32>,
    /// The right output. Of an object, only the fields that are given are compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<Checks>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ExpectedCall>,
    /// Statements that a model judges, each on its own. They are a simulation's expected outcomes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rubric: Vec<String>,
    /// What each of these tools answers, in place of being called.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub mocks: BTreeMap<String, Value>,
}

/// A call that the agent or its team must make, or must not.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedCall {
    pub tool: String,
    /// Only those that are given are compared.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub arguments: Map<String, Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub never: bool,
}

impl Case {
    pub fn is_simulation(&self) -> bool {
        self.scenario.is_some()
    }

    pub(crate) fn turns(&self) -> u32 {
        self.max_turns.unwrap_or(USUAL_TURNS)
    }

    pub(crate) fn expects_anything(&self) -> bool {
        self.expected.is_some() || self.checks.is_some() || !self.calls.is_empty() || !self.rubric.is_empty()
    }

    /// One spelling for each language.
    pub(crate) fn language_code(&self) -> Option<String> {
        language::code(self.language.as_deref()?).ok()
    }

    /// What to call it, given its place in a test.
    pub fn title(&self, place: i64) -> String {
        self.name.clone().unwrap_or_else(|| format!("case {place}"))
    }

    pub(crate) fn problems(&self) -> Vec<Problem> {
        let mut problems = rule_problems(self.checks.as_ref(), &self.rubric);
        let mut refuse = |field, message: &str| problems.push(Problem::at(&[field], message));
        if let Some(given) = &self.language
            && let Err(fault) = language::code(given)
        {
            refuse("language", &format!("{fault}, not {:?}", errand_runs::text::opening(given)));
        }
        for (field, text) in [
            ("name", &self.name),
            ("scenario", &self.scenario),
            ("message", &self.message),
            ("user", &self.user),
            ("about", &self.about),
        ] {
            if text.as_ref().is_some_and(|text| text.trim().is_empty() || text.len() > LONGEST_TEXT) {
                refuse(field, "leave it out, or give it up to 25KB of text");
            }
        }
        for (field, is_given) in
            [("message", self.message.is_some()), ("max_turns", self.max_turns.is_some())]
        {
            if is_given && !self.is_simulation() {
                refuse(field, "this is for a simulation; give the case a scenario too");
            }
        }
        if !(1..=MOST_TURNS).contains(&self.turns()) {
            refuse("max_turns", &format!("from 1 to {MOST_TURNS}"));
        }
        if self.expected.as_ref().and_then(Value::as_object).is_some_and(Map::is_empty) {
            refuse("expected", "give at least one field, or leave it out");
        }
        if self.calls.iter().any(|call| call.tool.trim().is_empty()) {
            refuse("calls", "each needs a tool's name");
        }
        problems
    }
}

/// In the rules that a case and a whole set can both have.
pub(crate) fn rule_problems(checks: Option<&Checks>, rubric: &[String]) -> Vec<Problem> {
    let mut problems: Vec<_> = checks.and_then(Checks::problem).into_iter().collect();
    if rubric.len() > MOST_STATEMENTS {
        problems.push(Problem::at(&["rubric"], format!("at most {MOST_STATEMENTS} statements")));
    }
    for (index, statement) in rubric.iter().enumerate() {
        if statement.trim().is_empty() || statement.len() > LONGEST_STATEMENT {
            let message = format!("say what should be true, in at most {LONGEST_STATEMENT} bytes");
            problems.push(Problem::at(&["rubric", &index.to_string()], message));
        }
    }
    problems
}
