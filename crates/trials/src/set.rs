//! The `test_set` definition.

use std::collections::{BTreeMap, HashSet};

use errand_runs::{
    agent::{AgentSpec, Output},
    models::ModelName,
};
use errand_store::{
    Conn, Error, Problem, Reference, Result, Spec,
    definitions::{self, Head, Key, State},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Case, Test, TestFilter, Trials, case::rule_problems, checks::Checks, expectation, stored};

/// Cases to try an agent on, and how its answers are graded.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TestSetSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub agent: String,
    /// Whether a changed version of the agent must pass this before it can be published.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    /// The share of cases that must pass, from 0 to 1; all when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass_rate: Option<f64>,
    /// The model that judges rubrics and plays the customer; when absent, that of the first side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<ModelName>,
    /// A web or Twilio channel, on which simulations are held as chats. When absent, they are held in the background.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channel: Option<String>,
    /// Whether those chats may also use workflows in the state `draft`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub draft_workflows: bool,
    /// For every case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<Checks>,
    /// For every case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rubric: Vec<String>,
    /// What each of these tools answers, in place of being called. A case's own come first.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub mocks: BTreeMap<String, Value>,
    /// Tools that really act. Any other that would change something only says that it did.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow_tools: Vec<String>,
    /// Those that were imported or saved from a run are kept apart, and follow these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<Case>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TestSetSummary")]
pub struct SetSummary {
    pub name: String,
    pub description: Option<String>,
    pub agent: String,
    pub required: bool,
    pub pass_rate: f64,
    /// Typed and stored.
    pub cases: u64,
    /// Among them.
    pub simulations: u64,
    pub last: Option<Test>,
}

impl TestSetSpec {
    pub fn needs(&self) -> f64 {
        self.pass_rate.unwrap_or(1.0)
    }

    pub(crate) fn has_shared_rules(&self) -> bool {
        self.checks.is_some() || !self.rubric.is_empty()
    }

    /// The set's statements, then the case's own.
    pub(crate) fn statements<'a>(&'a self, case: &'a Case) -> impl Iterator<Item = &'a String> + Send {
        self.rubric.iter().chain(&case.rubric)
    }

    /// A hash of all that decides each case's grade, but for the agent.
    pub(crate) fn basis<'a>(&self, cases: impl Iterator<Item = &'a Case>) -> Result<String> {
        let mut hasher = blake3::Hasher::new();
        let rules = json!([
            self.judge,
            self.channel,
            self.draft_workflows,
            self.checks,
            self.rubric,
            self.mocks,
            self.allow_tools
        ]);
        hasher.update(&serde_json::to_vec(&rules)?);
        for case in cases {
            hasher.update(&serde_json::to_vec(case)?);
        }
        Ok(hasher.finalize().to_hex()[..32].to_owned())
    }

    /// That version; or else the published one, or else the draft.
    pub async fn load(conn: &mut Conn, name: &str, version: Option<i64>) -> Result<Self> {
        let head = living(conn, &Self::key(name)).await?;
        definitions::version(conn, &head.key, version.or(head.published).unwrap_or(head.latest))
            .await?
            .parse()
    }
}

/// A definition that is published, or only a draft.
pub(crate) async fn living(conn: &mut Conn, key: &Key) -> Result<Head> {
    match definitions::head(conn, key).await? {
        head if head.state == State::Archived => Err(definitions::unknown(conn, key).await),
        head => Ok(head),
    }
}

/// Why neither the agent's latest version nor its published one could give each case's `expected`.
pub(crate) async fn misfits(conn: &mut Conn, agent: &str, cases: &[Case]) -> Result<Vec<(usize, String)>> {
    let (head, mut outputs) = (living(conn, &AgentSpec::key(agent)).await?, Vec::new());
    for version in [head.latest].into_iter().chain(head.published) {
        let spec: AgentSpec = definitions::version(conn, &head.key, version).await?.parse()?;
        outputs.extend(Output::compile(spec.output.as_ref()));
    }
    let misfit = |(index, case): (usize, &Case)| {
        let faults = outputs.iter().map(|output| expectation::misfit(case.expected.as_ref()?, output));
        Some((index, faults.collect::<Option<Vec<_>>>()?.into_iter().next()?))
    };
    Ok(cases.iter().enumerate().filter_map(misfit).collect())
}

impl Spec for TestSetSpec {
    const KIND: &'static str = "test_set";

    fn check(&self, _name: &str) -> Vec<Problem> {
        let (mut problems, mut names) = (rule_problems(self.checks.as_ref(), &self.rubric), HashSet::new());
        if !(0.0..=1.0).contains(&self.needs()) {
            problems.push(Problem::at(&["pass_rate"], "from 0 to 1; write 0.9 for 90%"));
        }
        if self.cases.len() > stored::MOST_CASES {
            problems.push(Problem::at(&["cases"], format!("at most {}", stored::MOST_CASES)));
        }
        for (index, case) in self.cases.iter().enumerate() {
            let mut own = case.problems();
            if case.name.as_ref().is_some_and(|name| !names.insert(name)) {
                own.push(Problem::at(&["name"], "an earlier case has this name"));
            }
            if case.is_simulation() && !case.expects_anything() && !self.has_shared_rules() {
                own.push(Problem::at(&["scenario"], "give the expected outcomes too, as `rubric`"));
            }
            for mut problem in own {
                problem.path.splice(..0, ["cases".into(), index.to_string()]);
                problems.push(problem);
            }
        }
        problems
    }

    async fn check_in(&self, conn: &mut Conn, _name: &str) -> Result<Vec<Problem>> {
        let at = |(index, fault): (usize, _)| Problem::at(&["cases", &index.to_string(), "expected"], fault);
        match misfits(conn, &self.agent, &self.cases).await {
            Err(Error::NotFound(unknown)) => Ok(vec![Problem::at(&["agent"], unknown)]),
            found => Ok(found?.into_iter().map(at).collect()),
        }
    }

    /// Two required sets would only hold the agent back twice.
    fn become_copy(&mut self) {
        self.required = false;
    }

    fn references(&self) -> Vec<Reference> {
        // The agent need not be published yet.
        let agent = Reference { optional: true, ..Reference::new("agent", AgentSpec::KIND, &self.agent) };
        let channel = self.channel.iter().map(|channel| Reference::new("channel", "channel", channel));
        self.judge.iter().filter_map(|judge| judge.reference("judge")).chain(channel).chain([agent]).collect()
    }
}

impl Trials {
    /// Each as it is published, or else as it is drafted, by name.
    pub async fn sets(&self, agent: Option<&str>) -> Result<Vec<SetSummary>> {
        let mut all = Vec::new();
        for standing in definitions::standings(&self.db, Some(TestSetSpec::KIND)).await? {
            let spec: TestSetSpec =
                serde_json::from_value(standing.published_body.unwrap_or(standing.latest.body))?;
            if standing.head.state == State::Archived || agent.is_some_and(|agent| agent != spec.agent) {
                continue;
            }
            let name = standing.head.key.name;
            let (cases, simulations) = stored::count(&self.db, &name).await?;
            all.push(SetSummary {
                cases: cases + spec.cases.len() as u64,
                simulations: simulations + spec.cases.iter().filter(|it| it.is_simulation()).count() as u64,
                last: self.list(&TestFilter { set: Some(name.clone()), agent: None }, None, 1).await?.pop(),
                pass_rate: spec.needs(),
                required: spec.required,
                description: spec.description,
                agent: spec.agent,
                name,
            });
        }
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }
}
