//! What checking a journey finds.

use errand_people::ProfileId;
use errand_runs::log::RunId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{StandardSpec, Waiver, checks::VALID_DEFINITION, digest, spec::Rule};

/// Worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "StandardStatus")]
pub enum Status {
    Fail,
    Warning,
    /// It is waived.
    Ignored,
    Pass,
    NotApplicable,
}

/// One rule, at one step or for the whole journey. An exact check that finds nothing has one result.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StandardResult")]
pub struct Verdict {
    pub rule: String,
    pub status: Status,
    /// Null for the journey as a whole.
    pub step: Option<String>,
    pub message: String,
    pub evidence: Option<String>,
    pub fix: Option<String>,
    pub title: String,
    pub ruleset: String,
    /// Null for a built-in check.
    pub standard: Option<String>,
    /// Whether the rule is in plain language.
    pub judged: bool,
    /// Whether no model has ruled on this content. It then counts as broken.
    pub unjudged: bool,
    pub run: Option<RunId>,
    /// Whose message it quotes.
    pub profile: Option<ProfileId>,
    /// Whether it keeps the journey from going live.
    pub blocks: bool,
    /// What a waiver names. It changes with the rule, and with what the rule covered.
    pub key: String,
    pub waiver: Option<Waiver>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StandardCounts")]
pub struct Counts {
    pub pass: usize,
    pub warning: usize,
    pub fail: usize,
    pub not_applicable: usize,
    pub ignored: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StandardApplied")]
pub struct Applied {
    pub name: String,
    pub version: i64,
    pub required: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Totals {
    pub counts: Counts,
    pub blocks_launch: bool,
    /// How many results no model has ruled on.
    pub unjudged: usize,
    /// How many a model ruled on just now.
    pub judged: usize,
    /// How many have an earlier ruling, since what they cover is unchanged.
    pub kept: usize,
    /// How many real people the messages were rendered for.
    pub people: usize,
    pub standards: Vec<Applied>,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[schemars(rename = "StandardReport")]
pub struct Report {
    /// Worst first.
    pub results: Vec<Verdict>,
    #[serde(flatten)]
    pub totals: Totals,
}

impl Status {
    pub fn is_broken(self) -> bool {
        matches!(self, Self::Fail | Self::Warning)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Fail => "Fail",
            Self::Warning => "Warning",
            Self::Ignored => "Ignored",
            Self::Pass => "Pass",
            Self::NotApplicable => "Not applicable",
        }
    }
}

impl Verdict {
    /// One that says nothing yet. `covered` are the hashes of what it is about.
    pub(crate) fn blank(rule: &Rule, standard: Option<String>, covered: &[&str]) -> Self {
        Self {
            rule: rule.id.clone(),
            status: Status::Pass,
            step: None,
            message: String::new(),
            evidence: None,
            fix: None,
            title: rule.title.clone(),
            ruleset: rule.ruleset.clone(),
            key: digest(&json!([standard, rule.scope, rule.spec, covered])),
            standard,
            judged: rule.check.is_none(),
            unjudged: false,
            run: None,
            profile: None,
            blocks: false,
            waiver: None,
        }
    }

    /// What may be kept or shown where a person's data may not. An exact check's message never holds any.
    pub(crate) fn impersonal(mut self) -> Self {
        if self.profile.take().is_some() {
            self.evidence = None;
            if self.judged {
                (self.message, self.fix) = (Self::wordless(self.unjudged).into(), None);
            }
        }
        self
    }

    /// The message of a broken rule, without the model's own words.
    pub(crate) fn wordless(is_unjudged: bool) -> &'static str {
        if is_unjudged { "it could not be judged" } else { "a model found that this breaks the rule" }
    }
}

impl Report {
    /// Of a journey that cannot even be read.
    pub fn unreadable(fault: &str) -> Self {
        let rules = StandardSpec::built_in().rules().into_iter().filter(|rule| rule.id == VALID_DEFINITION);
        let result = |rule| Verdict {
            status: Status::Fail,
            message: fault.into(),
            ..Verdict::blank(&rule, None, &[])
        };
        Self::new(rules.map(result).collect(), Totals::default())
    }

    pub(crate) fn new(mut results: Vec<Verdict>, totals: Totals) -> Self {
        results.sort_by_key(|result| result.status);
        let count = |status| results.iter().filter(|result| result.status == status).count();
        let counts = Counts {
            pass: count(Status::Pass),
            warning: count(Status::Warning),
            fail: count(Status::Fail),
            not_applicable: count(Status::NotApplicable),
            ignored: count(Status::Ignored),
        };
        let blocks_launch = results.iter().any(|result| result.blocks);
        let unjudged = results.iter().filter(|result| result.unjudged && result.status.is_broken()).count();
        Self { results, totals: Totals { counts, blocks_launch, unjudged, ..totals } }
    }
}
