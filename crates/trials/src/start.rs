//! From a request to a test's rows and jobs.

use std::{collections::HashMap, sync::Arc};

use errand_people::{People, Profile, ProfileId, Who};
use errand_runs::{Assignment, agent::AgentSpec, judge, models::ModelName, quantity::Amount};
use errand_store::{
    Conn, Error, Fault, Once, Result, Spec, Statement, definitions,
    jobs::{Batch, Lane, NewJob, Worker},
    params, take_ids,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ATTEMPT_JOB, Case, Id, Test, TestSetSpec, Trials, change, set, stored,
    test::{Side, Terms, shared_batch},
    work::Ticket,
};

static TEST: Statement = Statement::rows(
    "INSERT INTO tests (id, test_set, agent, author, created_at, basis, terms) VALUES {rows}",
);
static RESULT: Statement = Statement::rows(
    "INSERT INTO test_results (test, place, side, subject, batch, status, body, attempt) VALUES {rows}",
);

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TestRequest")]
pub struct Request {
    /// One, or a baseline and then what is compared with it. The agent's latest version when absent.
    #[serde(default)]
    #[schemars(length(max = 2))]
    pub sides: Vec<SideRequest>,
    /// When absent, the published one, or else the draft.
    pub set_version: Option<i64>,
    /// Takes only this many cases, evenly spread.
    #[schemars(range(min = 1))]
    pub limit: Option<usize>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TestSideRequest")]
pub struct SideRequest {
    /// Published or not; the latest when absent.
    pub version: Option<i64>,
    /// In place of the agent's own. Its backups are then not used.
    pub model: Option<ModelName>,
    /// An agent that is not saved, in place of a version.
    pub spec: Option<AgentSpec>,
}

/// The least that a test takes. Tools, repairs and each further turn of a simulation add to it.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TestEstimate")]
pub struct Estimate {
    pub cases: usize,
    pub runs: u64,
    pub credits: Amount,
    /// In dollars, from the length of the text. Null if a hosted model has no price.
    pub cost: Option<Amount>,
    pub has_simulations: bool,
}

/// A test that is ready to start.
pub struct Plan {
    name: String,
    terms: Terms,
    basis: Option<String>,
    cases: Vec<Planned>,
    agents: Vec<Arc<Assignment>>,
    judge: Arc<Assignment>,
}

struct Planned {
    case: Case,
    subject: Option<String>,
    stored_as: Option<Id>,
}

impl Trials {
    /// `set` is the definition of that name, or one that is not saved. `only` takes the place of all its cases.
    pub async fn plan(
        &self,
        name: &str,
        mut set: TestSetSpec,
        only: Option<Vec<Case>>,
        request: Request,
    ) -> Result<Plan> {
        let faults =
            set.check(name).into_iter().map(|problem| Fault { place: format!("test_set/{name}"), problem });
        let faults: Vec<_> = faults.collect();
        if !faults.is_empty() {
            return Err(Error::Faults(faults));
        }
        let wanted = match request.sides.len() {
            0 => vec![SideRequest::default()],
            1 | 2 => request.sides,
            _ => return Err(Error::Invalid("sides: a test has one or two".into())),
        };
        let mut conn = self.db.reader().acquire().await?;
        let mut cases = gather(&mut conn, name, std::mem::take(&mut set.cases), only).await?;
        let mut basis = Some(set.basis(cases.iter().map(|planned| &planned.case))?);
        match request.limit {
            Some(0) => return Err(Error::Invalid("limit: at least 1".into())),
            Some(limit) if limit < cases.len() => (cases, basis) = (spread(cases, limit), None),
            _ => {}
        }
        find_users(&mut conn, &mut cases).await?;
        let mut versions = Vec::new();
        for side in wanted {
            versions.push(side.resolve(&mut conn, &set.agent).await?);
        }
        drop(conn);

        let judge_model = set.judge.clone().unwrap_or_else(|| versions[0].1.model.clone());
        let judge = self.runner.trial(judge::NAME, 0, judge::spec(judge_model.clone())).await?;
        let (mut sides, mut agents) = (Vec::new(), Vec::new());
        for (version, spec) in versions {
            let agent = self.runner.trial(&set.agent, version, spec.clone()).await?;
            agent.check_prices()?;
            sides.push(Side {
                version,
                spec,
                model: agent.model.name.clone(),
                queue: agent.model.queue().into(),
            });
            agents.push(agent);
        }
        let terms =
            Terms { set, sides, judge: judge_model, judge_queue: judge.model.queue().into(), scopes: None };
        Ok(Plan { name: name.into(), terms, basis, cases, agents, judge })
    }

    /// It is durable once this returns. `scopes` bound what the agent's tools may do.
    pub async fn start(
        &self,
        worker: &Worker,
        mut plan: Plan,
        (author, scopes): (&str, Option<Vec<String>>),
        once: Once,
    ) -> Result<Test> {
        plan.terms.scopes = scopes;
        // The results name their model, so `auto` is settled first. This may wait for it to download.
        let Terms { set, sides, .. } = &mut plan.terms;
        for side in sides {
            let load = || self.runner.trial(&set.agent, side.version, side.spec.clone());
            if let Ok((agent, _)) = self.runner.ready(load).await? {
                side.model.clone_from(&agent.model.name);
            }
        }
        let (now, mut tx) = (self.db.clock.millis(), self.db.begin().await?);
        plan.hold_people(&mut tx).await?;
        let id = Id(take_ids(&mut tx, "tests", 1).await?);
        if let Some(earlier) = once.earlier(&mut tx, id.0, now).await? {
            tx.rollback().await?;
            return self.get(Id(earlier)).await;
        }
        let Plan { name, terms, basis, cases, .. } = plan;
        let most_runs: usize = cases.iter().map(|planned| Ticket::most_runs(&terms.set, &planned.case)).sum();
        let mut first_run = take_ids(&mut tx, "runs", most_runs * terms.sides.len()).await?;
        let (mut writes, shared, owner) = (change(), shared_batch(id), worker.owner());
        writes.add(
            &TEST,
            params![id.0, name, &*terms.set.agent, author, now, basis, serde_json::to_string(&terms)?],
        );
        for (place, Planned { case, subject, .. }) in (1_i64..).zip(cases) {
            let [body, about] = params![serde_json::to_string(&case)?, subject.as_deref()];
            for (side, Side { queue, .. }) in terms.sides.iter().enumerate() {
                // Erasure cancels a whole batch, and a response wakes one.
                let is_apart = subject.is_some() || case.is_simulation();
                let batch =
                    if is_apart { Batch::named(&format!("test {} {place} {side}", id.0)) } else { shared };
                let [test, at, number, batch_id, status, attempt] =
                    params![id.0, place, side as i64, batch.0, "pending", "{}"];
                writes
                    .add(&RESULT, [test, at, number, about.clone(), batch_id, status, body.clone(), attempt]);
                let payload = serde_json::to_string(&Ticket::new(id, place, side, first_run))?;
                first_run += Ticket::most_runs(&terms.set, &case) as i64;
                let queue =
                    if case.is_simulation() && case.message.is_none() { &terms.judge_queue } else { queue };
                writes.enqueue(NewJob {
                    kind: ATTEMPT_JOB,
                    queue,
                    lane: Lane::Bulk,
                    due: now,
                    payload,
                    batch,
                    owner,
                });
            }
        }
        writes.apply(&mut tx).await?;
        let test = Test::load(&mut tx, id).await?;
        worker.commit(tx).await.map(|()| test)
    }
}

impl SideRequest {
    async fn resolve(self, conn: &mut Conn, agent: &str) -> Result<(i64, AgentSpec)> {
        let (version, mut spec) = match (self.spec, self.version) {
            (Some(_), Some(_)) => {
                return Err(Error::Invalid("sides: give a version or a spec, not both".into()));
            }
            (Some(spec), None) => (0, spec),
            (None, version) => {
                let head = set::living(conn, &AgentSpec::key(agent)).await?;
                let version = version.unwrap_or(head.latest);
                (version, definitions::version(conn, &head.key, version).await?.parse()?)
            }
        };
        if let Some(model) = self.model.filter(|model| *model != spec.model) {
            (spec.model, spec.backup_models) = (model, Vec::new());
        }
        Ok((version, spec))
    }
}

async fn gather(
    conn: &mut Conn,
    name: &str,
    typed: Vec<Case>,
    only: Option<Vec<Case>>,
) -> Result<Vec<Planned>> {
    let kept =
        if only.is_none() { stored::list(conn, name, 0, stored::MOST_CASES).await? } else { Vec::new() };
    let given =
        only.unwrap_or(typed).into_iter().map(|case| Planned { case, subject: None, stored_as: None });
    let kept =
        kept.into_iter().map(|it| Planned { case: it.case, subject: it.subject, stored_as: Some(it.id) });
    let cases: Vec<_> = given.chain(kept).collect();
    if cases.is_empty() {
        return Err(Error::Invalid(format!(
            "the test set {name:?} has no cases; type some in, or import a file"
        )));
    }
    Ok(cases)
}

/// Files are often sorted by label, so their first rows would be a poor sample.
fn spread<T>(all: Vec<T>, limit: usize) -> Vec<T> {
    let count = all.len();
    all.into_iter().enumerate().filter(|(index, _)| index * limit % count < limit).map(|(_, it)| it).collect()
}

async fn find_users(conn: &mut Conn, cases: &mut [Planned]) -> Result<()> {
    let mut known = HashMap::new();
    for (place, Planned { case, subject, .. }) in (1..).zip(cases) {
        let Some(user) = &case.user else { continue };
        if !known.contains_key(user) {
            known.insert(
                user.clone(),
                People::find(conn, &Who::External { id: user.clone(), create: false }).await?,
            );
        }
        let unknown =
            || Error::Invalid(format!("{}: user: nobody has the external id {user:?}", case.title(place)));
        *subject = Some(known[user].ok_or_else(unknown)?.subject());
    }
    Ok(())
}

impl Plan {
    /// The set's.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn estimate(&self) -> Estimate {
        let (mut runs, mut credits, mut cost) = (0, Amount::ZERO, Some(Amount::ZERO));
        let mut add = |assignment: &Assignment, case: &Case, count: u64| {
            let (model, input) = (&assignment.model, assignment.agent.select(&case.input).0);
            let usage = errand_model::Usage {
                input_tokens: assignment.typical_input_tokens(&input),
                output_tokens: assignment.typical_output_tokens,
                ..Default::default()
            };
            runs += count;
            credits += model.rate.credits().times(count);
            if count > 0 && model.provider.is_some() && model.rate.price.is_none() {
                cost = None;
            }
            cost.iter_mut().for_each(|cost| *cost += model.rate.cost(usage).times(count));
        };
        for (Planned { case, .. }, agent) in
            self.cases.iter().flat_map(|it| self.agents.iter().map(move |a| (it, a)))
        {
            add(agent, case, 1);
            add(
                &self.judge,
                case,
                self.terms.set.statements(case).count() as u64 + u64::from(case.is_simulation()),
            );
        }
        let has_simulations = self.cases.iter().any(|planned| planned.case.is_simulation());
        Estimate { cases: self.cases.len(), runs, credits, cost, has_simulations }
    }

    /// Whether any case has the agent take the customer for a real person.
    pub fn names_people(&self) -> bool {
        self.cases.iter().any(|planned| planned.case.user.is_some())
    }

    /// An erasure then comes either before the test, which stops it, or after, and finds its rows.
    async fn hold_people(&self, tx: &mut Conn) -> Result<()> {
        let personal = || self.cases.iter().filter(|planned| planned.subject.is_some());
        let named = personal().filter(|planned| planned.case.user.is_some());
        let named: Vec<_> = named.filter_map(|it| ProfileId::of_subject(it.subject.as_deref()?)).collect();
        let people = Profile::lock_many(tx, &named).await?;
        let kept: Vec<_> = personal().filter_map(|planned| Some(planned.stored_as?.0.into())).collect();
        let sql = "UPDATE test_cases SET run = run WHERE id IN ({list}) RETURNING id";
        let held: Vec<(i64,)> = errand_store::batch::fetch(tx, sql, &[], 1, &kept).await?;
        if held.len() < kept.len() || named.iter().any(|id| !people.contains_key(id)) {
            return Err(Error::Conflict("a case was removed as the test began; start it again".into()));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_sample_is_as_large_as_was_asked_and_evenly_spread() {
        assert_eq!(super::spread((0..12).collect(), 4), [0, 3, 6, 9]);
        for (count, limit) in (2..60).flat_map(|count| (1..count).map(move |limit| (count, limit))) {
            assert_eq!(super::spread(vec![(); count], limit).len(), limit);
        }
    }
}
