//! A standard as a person types it.

use errand_runs::{models::ModelName, text};
use errand_store::{Problem, Reference, Spec, definitions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checks::{Check, Parameter, ReadyMade};

const MOST_RULESETS: usize = 15;
const MOST_RULES: usize = 20;
const LONGEST_RULE: usize = 2000;

/// Rules that journeys are checked against.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StandardSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Whether a Fail keeps a journey from going live, until it is fixed or waived.
    #[serde(default)]
    pub required: bool,
    /// The journeys that it applies to, which need not exist yet. All when absent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub journeys: Vec<String>,
    /// What judges the rules in plain language. It is shown messages as real people would get them.
    #[serde(default)]
    pub model: ModelName,
    pub rulesets: Vec<RulesetSpec>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "StandardRuleset")]
pub struct RulesetSpec {
    /// Needed without `use`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// It has the built-in checks of this ready-made ruleset. A rule with the same `check` takes one's place.
    #[serde(rename = "use", skip_serializing_if = "Option::is_none")]
    pub ready_made: Option<ReadyMade>,
    #[serde(default)]
    pub scope: Scope,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<RuleSpec>,
}

/// What a model is shown for a rule. An exact check looks only within it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "StandardScope")]
pub enum Scope {
    /// The whole of a journey that has one message.
    Campaign,
    #[default]
    Journey,
    MessageStep,
    BranchStep,
}

/// It has either a `rule` or a `check`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "StandardRule")]
pub struct RuleSpec {
    /// What results call it. When absent, its check, or its ruleset and place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// In plain language, for a model to judge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// An exact check's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// When absent, the check's own, or `fail`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub words: Vec<String>,
    /// Hosts, with their subdomains, such as `example.com` or `example.com/help`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<u32>,
}

/// What breaking a rule counts as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "StandardSeverity")]
pub enum Severity {
    Fail,
    Warning,
    Off,
}

/// A rule with its defaults filled in.
pub(crate) struct Rule {
    pub id: String,
    pub title: String,
    pub ruleset: String,
    pub scope: Scope,
    pub severity: Severity,
    /// `None` for one in plain language, which is its title.
    pub check: Option<&'static Check>,
    pub spec: RuleSpec,
}

impl StandardSpec {
    pub(crate) fn built_in() -> Self {
        let ruleset = |ready_made| RulesetSpec { ready_made: Some(ready_made), ..RulesetSpec::default() };
        Self { rulesets: ReadyMade::ALL.map(ruleset).into(), ..Self::default() }
    }

    pub(crate) fn applies_to(&self, journey: &str) -> bool {
        self.journeys.is_empty() || self.journeys.iter().any(|name| name == journey)
    }

    /// With those that are turned off.
    pub(crate) fn rules(&self) -> Vec<Rule> {
        self.rulesets.iter().flat_map(RulesetSpec::resolve).collect()
    }
}

impl RulesetSpec {
    fn resolve(&self) -> Vec<Rule> {
        let name = self.name.as_deref().or(self.ready_made.map(ReadyMade::title)).unwrap_or_default();
        let is_replaced =
            |check: &Check| self.rules.iter().any(|rule| rule.check.as_deref() == Some(check.id));
        let given = self.ready_made.into_iter().flat_map(ReadyMade::checks);
        let given = given.filter(|check| check.is_built_in && !is_replaced(check));
        let given = given.map(|check| RuleSpec { check: Some(check.id.into()), ..RuleSpec::default() });
        let resolve = |(index, spec): (usize, RuleSpec)| {
            let check = spec.check.as_deref().and_then(Check::named);
            let by_place = || format!("{}-{}", name.trim().to_lowercase().replace(' ', "-"), index + 1);
            Rule {
                id: spec.id.clone().or(spec.check.clone()).unwrap_or_else(by_place),
                title: check
                    .map(|check| check.title)
                    .or(spec.rule.as_deref())
                    .unwrap_or_default()
                    .trim()
                    .into(),
                ruleset: name.into(),
                scope: self.scope,
                severity: spec.severity.or(check.map(|check| check.severity)).unwrap_or(Severity::Fail),
                check,
                spec,
            }
        };
        self.rules.iter().cloned().chain(given).enumerate().map(resolve).collect()
    }

    fn problems(&self) -> Vec<Problem> {
        let is_named = self
            .name
            .as_ref()
            .map_or(self.ready_made.is_some(), |name| (1..=100).contains(&name.trim().len()));
        let faults = [
            ("name", !is_named, "give it a name of up to 100 characters, or `use` a ready-made one".into()),
            ("rules", self.rules.is_empty() && self.ready_made.is_none(), "add a rule".into()),
            ("rules", self.rules.len() > MOST_RULES, format!("at most {MOST_RULES}")),
        ];
        let own =
            faults.into_iter().filter(|fault| fault.1).map(|(field, _, why)| Problem::at(&[field], why));
        let rules = self.rules.iter().take(MOST_RULES).enumerate();
        own.chain(rules.filter_map(|(index, rule)| Some(within("rules", index, rule.check().err()?))))
            .collect()
    }
}

impl RuleSpec {
    fn check(&self) -> Result<(), Problem> {
        let at = |field: &'static str| move |fault: String| Problem::at(&[field], fault);
        self.id.as_deref().map_or(Ok(()), definitions::check_name).map_err(at("id"))?;
        let check = match (&self.rule, &self.check) {
            (Some(rule), None) if (1..=LONGEST_RULE).contains(&rule.trim().len()) => None,
            (Some(_), None) => return Err(at("rule")(format!("1 to {LONGEST_RULE} characters"))),
            (None, Some(id)) => Some(Check::named(id).ok_or_else(|| {
                let known: Vec<_> = Check::all().map(|check| check.id).collect();
                at("check")(format!("unknown check {id:?}; known: {}", known.join(", ")))
            })?),
            _ => return Err(Problem::at(&[], "give either a `rule` in plain language, or a `check`")),
        };
        let given = [
            ("words", Parameter::Words, !self.words.is_empty()),
            ("links", Parameter::Links, !self.links.is_empty()),
            ("max", Parameter::Max, self.max.is_some()),
        ];
        for (field, parameter, is_given) in given {
            match check.filter(|check| check.parameter == Some(parameter)) {
                None if is_given => return Err(at(field)("this rule does not take it".into())),
                Some(check) if !is_given && !check.is_built_in => {
                    return Err(at(field)("this check needs it".into()));
                }
                _ => {}
            }
        }
        text::check_words(&self.words).map_err(at("words"))?;
        text::check_links(&self.links).map_err(at("links"))?;
        if self.max == Some(0) { Err(at("max")("at least 1".into())) } else { Ok(()) }
    }
}

fn within(list: &str, index: usize, mut problem: Problem) -> Problem {
    problem.path.splice(..0, [list.into(), index.to_string()]);
    problem
}

impl Spec for StandardSpec {
    const KIND: &'static str = "standard";

    fn check(&self, _name: &str) -> Vec<Problem> {
        if !(1..=MOST_RULESETS).contains(&self.rulesets.len()) {
            return vec![Problem::at(&["rulesets"], format!("1 to {MOST_RULESETS} rulesets"))];
        }
        let names = self.journeys.iter().filter_map(|name| definitions::check_name(name).err());
        let rulesets = self.rulesets.iter().enumerate().flat_map(|(index, ruleset)| {
            ruleset.problems().into_iter().map(move |problem| within("rulesets", index, problem))
        });
        names.map(|fault| Problem::at(&["journeys"], fault)).chain(rulesets).collect()
    }

    /// Or every journey would have to pass the copy as well.
    fn become_copy(&mut self) {
        self.required = false;
    }

    fn references(&self) -> Vec<Reference> {
        self.model.reference("model").into_iter().collect()
    }
}
