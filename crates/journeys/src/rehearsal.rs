//! Trying a draft on one person: a walk through it, and a message's preview or test send.

use std::{collections::BTreeMap, sync::Arc};

use errand_deliveries::{Message, MessageSpec, Preview, State, Verdict};
use errand_people::{Change, Profile, ProfileId, Who};
use errand_runs::{
    agent::{Agent, AgentSpec},
    direct::Trial,
};
use errand_store::{Clock, Conn, Error, Fault, Once, Problem, Result, Spec, definitions, jobs::Worker};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    ActionSpec, EntryId, JourneySpec, Journeys, Status, Stop, Trigger,
    board::{Board, Journey},
    entry::{Entry, Next},
    plan::Plan,
    publish::Standing,
    sitting::{Answer, CONTROL, Candidate, News, Profiles, Sitting},
    values::Scene,
    work::Case,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "JourneyTestRequest")]
pub struct Test {
    pub body: JourneySpec,
    pub profile: ProfileId,
    /// What they enter with.
    #[serde(default)]
    pub context: Map<String, Value>,
    /// By step, the path to take where chance or time would decide.
    #[serde(default)]
    pub paths: BTreeMap<String, String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "JourneyTest")]
pub struct TestRun {
    /// They are walked through either way.
    pub enters: bool,
    pub why: Option<String>,
    pub steps: Vec<TestStop>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "JourneyTestStop")]
pub struct TestStop {
    /// Its time is when it would happen.
    #[serde(flatten)]
    pub stop: Stop,
    pub context: Map<String, Value>,
    pub message: Option<Preview>,
}

/// One message, for one person.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "MessageSample")]
pub struct Sample {
    pub message: MessageSpec,
    pub profile: ProfileId,
    #[serde(default)]
    pub context: Map<String, Value>,
}

fn refused(name: &str, problems: Vec<Problem>) -> Error {
    let place = JourneySpec::key(name).to_string();
    Error::Faults(problems.into_iter().map(|problem| Fault { place: place.clone(), problem }).collect())
}

impl Journeys {
    pub(crate) async fn draft(&self, conn: &mut Conn, name: &str, spec: JourneySpec) -> Result<Arc<Plan>> {
        let problems = [spec.check(name), spec.check_in(conn, name).await?].concat();
        if !problems.is_empty() {
            return Err(refused(name, problems));
        }
        Plan::compile(conn, &self.runner, 0, spec).await.map(Arc::new)
    }

    /// Agents really run. Nothing waits, is sent or is written, apart from their runs.
    pub async fn test(
        &self,
        worker: &Worker,
        name: &str,
        Test { mut body, profile, context, paths }: Test,
    ) -> Result<TestRun> {
        for step in &mut body.steps {
            if let (ActionSpec::Experiment(experiment), Some(path)) = (&mut step.action, paths.get(&step.id))
            {
                experiment.winner = (path != CONTROL).then(|| path.clone());
                if path == CONTROL {
                    experiment.paths.iter_mut().for_each(|path| path.share = 0);
                    experiment.control = 100;
                }
            }
        }
        let mut conn = self.db.reader().acquire().await?;
        let (board, plan) = (self.board(&mut conn).await?, self.draft(&mut conn, name, body).await?);
        let id = board.named(name).map_or(0, |journey| journey.id);
        let journey = Arc::new(Journey::new(
            id,
            name.into(),
            Status::Live,
            Standing::default(),
            plan.spec.clone(),
            Ok(plan.clone()),
        ));
        let people = Profiles::from([(profile, Profile::load(&mut conn, profile).await?)]);
        let mut sitting = Sitting::with_open(self, &mut conn, board.clone(), &people).await?;
        let candidate = [Candidate::new(profile, context, "a test")];
        let trigger = plan.trigger.as_ref().filter(|_| matches!(plan.spec.entry, Trigger::Event { .. }));
        let why = match sitting.fit(&mut conn, trigger, &candidate).await?.pop() {
            Some((false, facts)) => Some(format!("the event does not match: {facts}")),
            _ => sitting.refusals(&mut conn, &journey, &plan, &candidate).await?.remove(0),
        };
        drop(conn);
        let [candidate] = candidate;
        let index = sitting.enter(EntryId(0), &journey, &plan, candidate);
        let (entry, now) = (sitting.entries.swap_remove(index), self.db.clock.now());
        let walk = Walk { journeys: self, board, people, now, entry, changes: Vec::new(), stops: Vec::new() };
        let mut steps = walk.run(worker, &paths).await?;
        for TestStop { stop, .. } in
            steps.iter_mut().filter(|it| paths.get(&it.stop.step) == Some(&it.stop.outcome))
        {
            stop.reason = Some("chosen for this test".into());
        }
        Ok(TestRun { enters: why.is_none(), why, steps })
    }

    pub async fn preview(&self, name: &str, sample: &Sample) -> Result<Preview> {
        let (profile, message, nulls) = self.prepare(name, sample).await?;
        self.post.preview(&sample.scene(name, &nulls).letter(0, &profile, &message)).await
    }

    pub async fn test_send(
        &self,
        name: &str,
        sample: &Sample,
        address: &str,
    ) -> Result<(State, Option<String>)> {
        let (profile, message, nulls) = self.prepare(name, sample).await?;
        self.post.test_send(&sample.scene(name, &nulls).letter(0, &profile, &message), address).await
    }

    async fn prepare(&self, name: &str, sample: &Sample) -> Result<(Profile, Message, Vec<String>)> {
        let message = Message::compile(&sample.message).map_err(|problems| refused(name, problems))?;
        let nulls = sample
            .context
            .iter()
            .filter(|(_, value)| value.is_null())
            .map(|(name, _)| name.clone())
            .collect();
        Ok((Profile::load(&mut *self.db.reader().acquire().await?, sample.profile).await?, message, nulls))
    }
}

impl Sample {
    fn scene<'a>(&'a self, journey: &'a str, nulls: &'a [String]) -> Scene<'a> {
        Scene { journey, step: "", context: &self.context, event: None, nulls: nulls.into() }
    }
}

/// A test run: the real sittings, none of which is ever written.
struct Walk<'a> {
    journeys: &'a Journeys,
    board: Arc<Board>,
    people: Profiles,
    now: Timestamp,
    entry: Entry,
    /// The profile updates so far.
    changes: Vec<(Who, Change)>,
    stops: Vec<TestStop>,
}

impl Walk<'_> {
    async fn run(mut self, worker: &Worker, paths: &BTreeMap<String, String>) -> Result<Vec<TestStop>> {
        let (mut news, mut message) = (None, None);
        loop {
            let mut conn = self.journeys.db.reader().acquire().await?;
            let mut sitting =
                Sitting::new(self.journeys, self.board.clone(), &self.people, vec![self.entry]).at(self.now);
            if let Some((news, place)) = news.take().zip(sitting.place(&mut conn, 0).await?) {
                sitting.take_in(0, &place, news);
            }
            sitting.advance(&mut conn, vec![0]).await?;
            let place = sitting.place(&mut conn, 0).await?;
            self.entry = sitting.entries.remove(0);
            drop(conn);

            let progress = &mut self.entry.progress;
            for stop in progress.path[self.stops.len()..].iter().cloned() {
                self.stops.push(TestStop {
                    stop,
                    context: progress.context.clone(),
                    message: message.take(),
                });
            }
            let Some(place) = place else { return Ok(self.stops) };
            if let (Some(Next::Time(_)), Some(wait)) = (&self.entry.next, &mut progress.wait) {
                wait.choice = paths.get(&place.step().id).cloned();
                self.now = Clock::timestamp(wait.until);
                continue;
            }
            let case =
                Case { entry: self.entry.clone(), profile: self.people[&self.entry.profile].clone(), place };
            news = Some(match (case.action(), &case.place.step().message) {
                (ActionSpec::Agent(_), _) => News::Answer(self.ask(worker, &case).await?),
                (_, Some(letter)) => {
                    let preview =
                        self.journeys.post.preview(&case.scene().letter(0, &case.profile, letter)).await?;
                    let reason = message.insert(preview).stopped.clone();
                    News::Message(Verdict::Ended {
                        state: if reason.is_some() { State::Skipped } else { State::Sent },
                        reason,
                    })
                }
                _ => self.work_out(&case).await?,
            });
        }
    }

    async fn ask(&self, worker: &Worker, case: &Case) -> Result<Answer> {
        let (step, runner) = (case.agent_step()?, &self.journeys.runner);
        let published =
            definitions::require(&mut *runner.db.reader().acquire().await?, &AgentSpec::key(&step.agent))
                .await?;
        let spec = step.brief().apply(published.parse()?);
        let agent = Agent::compile(&step.agent, spec.clone())
            .map_err(|problems| refused(&case.entry.journey.name, problems))?;
        let (request, fault) = self.journeys.request(case, self.now).await?;
        if let Some(fault) = fault {
            return Err(Error::Invalid(format!("the step {:?}: {}", case.place.step().id, fault.message)));
        }
        let (input, subject) = (agent.select(&request).0.values, case.profile.id.subject());
        let trial = Trial {
            agent: &step.agent,
            version: published.version,
            spec,
            input,
            source: "preview",
            subject: Some(&subject),
        };
        let run = trial.start(runner, worker, Once::default()).await?.wait(runner, worker).await?.pop();
        let run = run.ok_or_else(|| Error::NotFound("the person has been erased".into()))?;
        let output = (run.reason.is_none() || run.used_fallback).then_some(run.output);
        Ok(Answer { run: Some(run.id), output, failure: run.message, spent: run.usage })
    }

    /// Later steps see the profile as an update would leave it, in a transaction that is dropped.
    async fn work_out(&mut self, case: &Case) -> Result<News> {
        let (news, id) = (self.journeys.work_out(case, self.now).await, case.profile.id);
        let News::Update { attributes, .. } = &news else { return Ok(news) };
        self.changes.push((Who::Id(id), Change::Attributes(attributes.clone())));
        let mut tx = self.journeys.db.begin().await?;
        let outcome = self.journeys.people.apply_in(&mut tx, self.changes.clone()).await?.pop();
        self.people.insert(id, Profile::load(&mut tx, id).await?);
        tx.rollback().await?;
        Ok(outcome.and_then(Result::err).map_or(news, News::refusal))
    }
}
