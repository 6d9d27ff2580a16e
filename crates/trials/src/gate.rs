//! An agent that must pass its required sets before it is published.

use errand_definitions::{Effect, Gate, Publishing};
use errand_runs::agent::AgentSpec;
use errand_store::{Conn, Problem, Result, Spec, definitions};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{Id, Test, TestSetSpec, TestState, percent, stored};

/// How many of a set's tests are looked through for one of the agent in hand.
const LOOKED_AT: i64 = 200;

pub struct RequiredTests;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TestRequirement")]
pub struct Requirement {
    pub set: String,
    /// The set's `pass_rate`.
    pub needs: f64,
    pub is_met: bool,
    pub message: String,
    /// The latest that ran this agent to the end, on the cases as they now are.
    pub test: Option<Test>,
}

/// An agent without what cannot change its answers. A limit can be raised in a hurry.
fn shape(spec: &AgentSpec) -> Result<Value> {
    let mut spec = AgentSpec { description: None, tags: Vec::new(), drop_payloads: false, ..spec.clone() };
    (spec.limits.daily_runs, spec.limits.budget) = (None, None);
    Ok(serde_json::to_value(spec)?)
}

/// What stands between `spec` and being published in place of `published`, met or not.
pub async fn requirements(
    conn: &mut Conn,
    agent: &str,
    spec: &AgentSpec,
    published: Option<&AgentSpec>,
) -> Result<Vec<Requirement>> {
    // As text, since the order of an output's fields matters.
    let (wanted, mut all) = (shape(spec)?.to_string(), Vec::new());
    if published.map(shape).transpose()?.map(|shape| shape.to_string()).as_ref() == Some(&wanted) {
        return Ok(all);
    }
    for key in definitions::used_by(conn, &AgentSpec::key(agent)).await? {
        if key.kind == TestSetSpec::KIND
            && let Some(set) = TestSetSpec::published(conn, &key.name).await?.filter(|set| set.required)
        {
            all.push(requirement(conn, key.name, &set, &wanted).await?);
        }
    }
    Ok(all)
}

async fn requirement(conn: &mut Conn, name: String, set: &TestSetSpec, wanted: &str) -> Result<Requirement> {
    let kept = stored::list(conn, &name, 0, stored::MOST_CASES).await?;
    let basis = set.basis(set.cases.iter().chain(kept.iter().map(|stored| &stored.case)))?;
    let sql =
        "SELECT id FROM tests WHERE test_set = $1 AND agent = $2 AND basis = $3 ORDER BY id DESC LIMIT $4";
    let query = sqlx::query_scalar(sql).bind(&name).bind(&set.agent).bind(basis).bind(LOOKED_AT);
    let needs = set.needs();
    for id in query.fetch_all(&mut *conn).await? {
        let test = Test::load(conn, Id(id)).await?;
        let is_wanted = |spec| shape(spec).map(|shape| shape.to_string()).is_ok_and(|text| text == wanted);
        let side = test.terms.sides.iter().rposition(|side| is_wanted(&side.spec));
        let Some(score) = side.filter(|_| test.state == TestState::Done).map(|side| test.sides[side].score)
        else {
            continue;
        };
        let message = format!(
            "it passed {} of {} cases of the required test set {name:?} in test {id}, and needs {}",
            score.passed,
            score.graded(),
            percent(needs)
        );
        return Ok(Requirement { set: name, needs, is_met: score.reaches(needs), message, test: Some(test) });
    }
    let message = format!(
        "this version must first pass the required test set {name:?}, as that now is; save it as a draft and test it \
         in the console, or run `errand test {name} --agent FILE`"
    );
    Ok(Requirement { set: name, needs, is_met: false, message, test: None })
}

#[async_trait::async_trait]
impl Gate for RequiredTests {
    async fn objections(&self, tx: &mut Conn, publishing: &Publishing<'_>) -> Result<Vec<Problem>> {
        let Publishing { key, body, before, changes, .. } = *publishing;
        if key.kind != AgentSpec::KIND {
            return Ok(Vec::new());
        }
        let spec: AgentSpec = serde_json::from_value(body.clone())?;
        let published: Option<AgentSpec> = before.cloned().map(serde_json::from_value).transpose()?;
        // An export must apply to an empty workspace, where nothing can have been tested.
        let arrive_together = |set: &str| {
            let key = TestSetSpec::key(set);
            before.is_none()
                && changes.iter().any(|change| change.key == key && change.effect == Effect::Created)
        };
        let mut all = requirements(tx, &key.name, &spec, published.as_ref()).await?;
        all.retain(|required| !required.is_met && !arrive_together(&required.set));
        Ok(all.into_iter().map(|required| Problem::at(&[], required.message)).collect())
    }
}
