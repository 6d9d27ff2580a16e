//! A plan's one job. Each turn makes one step of its run, or one translation, and leaves what that means for the
//! conversation to a sitting at its commit.

use std::sync::Arc;

use errand_people::{Profile, ProfileId};
use errand_runs::{
    Assignment, Caller, Failure, Mandate, Order, Verdict,
    log::{self, RunId},
};
use errand_store::{
    Clock, Conn, Error, Result, Writes,
    jobs::{Decider, Handler, Job, Outcome, Owner, Task},
};
use jiff::Timestamp;
use serde_json::Value;

use crate::{
    ConversationId, Conversations, Message, MessageKind,
    conversation::{Conversation, Phase},
    language::{self, Translation},
    message::{self, MOST_RECALLED, Saying},
    setup::Setup,
    sitting::Sitting,
};

pub const PLAN_JOB: &str = "plan";

/// How long after the last message a provider's rate limit is still waited out.
const PATIENCE_MILLIS: i64 = 3_600_000;

pub struct Plans(pub Arc<Conversations>);

/// What one turn works with.
pub(crate) struct Shift {
    pub all: Arc<Conversations>,
    pub setup: Arc<Setup>,
    pub job: Job,
    pub it: Conversation,
    profile: Option<Profile>,
    /// What the turn adds to the run log.
    pub log: Writes,
    /// Whether its agent does. Its translations then do too.
    pub drops_payloads: bool,
}

enum News {
    /// The user's message, with its translation if that worked.
    Heard(Message),
    /// This has yet to be translated.
    Drafted(Saying),
    Said(Saying),
}

/// Either news, or when to come back, if not as soon as the queue allows.
pub(crate) type Step<T> = Result<T, Option<Timestamp>>;

pub struct Report {
    conversation: ConversationId,
    news: News,
    log: Writes,
    /// `None` if the agent can no longer be loaded.
    assignment: Option<Arc<Assignment>>,
    owner: Owner,
}

#[async_trait::async_trait]
impl Handler for Plans {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        let ids: Result<Vec<_>, _> = jobs.iter().map(|job| job.payload.parse().map(ConversationId)).collect();
        let ids = ids.map_err(|_| Error::Invalid("a plan's job names no conversation".into()))?;
        let mut conn = self.0.db.reader().acquire().await?;
        let (setup, mut found) =
            (self.0.setups.current(&mut conn).await?, Conversation::load_many(&mut conn, &ids).await?);
        let people: Vec<_> = found.values().filter_map(|it| it.profile).collect();
        let people = Profile::load_many(&mut conn, &people).await?;
        drop(conn);
        self.0.runner.notice(setup.pulse).await;
        let task = |(job, id): (Job, ConversationId)| -> Task {
            let Some(it) = found.remove(&id) else {
                return Box::pin(async { Ok(Outcome::Done(Writes::default())) });
            };
            let (all, setup, profile) =
                (self.0.clone(), setup.clone(), it.profile.and_then(|id| people.get(&id).cloned()));
            Box::pin(
                Shift { all, setup, job, it, profile, log: Writes::default(), drops_payloads: false }.work(),
            )
        };
        Ok(jobs.into_iter().zip(ids).map(task).collect())
    }
}

impl Shift {
    async fn work(mut self) -> Result<Outcome> {
        let (assignment, step) = match self.assignment().await? {
            Ok((assignment, unready)) => (Some(assignment.clone()), self.step(&assignment, unready).await?),
            Err(failure) => (None, Ok(self.abandon(failure))),
        };
        let news = match step {
            Ok(news) => news,
            Err(until) => {
                return Ok(Outcome::Snooze {
                    until: until.map(Timestamp::as_millisecond),
                    payload: None,
                    writes: self.log,
                });
            }
        };
        let is_last = matches!(&news, News::Said(saying) if saying.message.question.is_none());
        let mut writes = Writes::default();
        writes.leave_to(
            self.all,
            Report { conversation: self.it.id, news, log: self.log, assignment, owner: self.job.owner },
        );
        Ok(if is_last {
            Outcome::Done(writes)
        } else {
            Outcome::Snooze { until: None, payload: None, writes }
        })
    }

    async fn assignment(&self) -> Result<Result<(Arc<Assignment>, Option<Failure>), Failure>> {
        let (runner, terms, version) = (&self.all.runner, &self.it.terms, self.it.standing.plan.version);
        let brief = Arc::new(terms.brief());
        let load = || async {
            if terms.draft.is_none() {
                return runner.briefed(&terms.agent, Some(version), Some(&brief)).await;
            }
            runner
                .trial(&terms.agent, version, brief.apply(self.all.draft(&terms.agent, version).await?))
                .await
        };
        runner.ready(load).await
    }

    fn abandon(&mut self, failure: Failure) -> News {
        let run = self.it.standing.plan.run;
        match &self.it.standing.phase {
            // The run has ended already, and its result is better told untranslated than lost.
            Phase::Telling(_, saying) if saying.message.question.is_none() => {
                News::Said(Saying::clone(saying))
            }
            _ => {
                self.log = log::abandon(run, &failure);
                self.log.extend(&log::call_off(run));
                News::Said(Saying::failure(run, failure, None))
            }
        }
    }

    async fn step(&mut self, assignment: &Assignment, unready: Option<Failure>) -> Result<Step<News>> {
        self.drops_payloads = assignment.drops_payloads;
        Ok(match self.it.standing.phase.clone() {
            Phase::Hearing(run, mut message) => {
                let translation = Translation::new(message.text.as_str().into(), &assignment.agent, false);
                Box::pin(self.translate(run, assignment, &translation, true)).await?.map(|translated| {
                    match translated {
                        Ok(text) => message.translation = text.as_str().map(str::to_owned),
                        Err(fault) => message.detail = Some(fault),
                    }
                    News::Heard(*message)
                })
            }
            Phase::Telling(run, mut saying) => {
                let translation = outgoing(&saying, assignment);
                Box::pin(self.translate(run, assignment, &translation, false)).await?.map(|translated| {
                    let is_output = saying.message.kind == MessageKind::Output;
                    let guard =
                        |content: Value| match assignment.agent.breach_in_translation(&content, is_output) {
                            Some(breach) => Err(format!("the translation was not used: {breach}")),
                            None => Ok(content),
                        };
                    match translated.and_then(guard) {
                        Ok(content) => saying.translate(content),
                        Err(fault) => drop(saying.message.detail.get_or_insert(fault)),
                    }
                    News::Said(*saying)
                })
            }
            _ => self.turn(assignment, unready).await?.map(|saying| {
                let is_foreign = self.it.standing.plan.pivot.is_some() && saying.may_be_translated();
                if is_foreign && !outgoing(&saying, assignment).is_empty() {
                    News::Drafted(saying)
                } else {
                    News::Said(saying)
                }
            }),
        })
    }

    async fn turn(&mut self, assignment: &Assignment, unready: Option<Failure>) -> Result<Step<Saying>> {
        let (terms, plan) = (&self.it.terms, &self.it.standing.plan);
        let mandate = Mandate {
            mode: terms.mode,
            is_background: true,
            scopes: plan.scopes.clone(),
            language: plan.pivot.as_deref().or(plan.language.as_deref()).map(language::named),
            causes: terms.causes.clone(),
            history: self.history().await?,
            ..Mandate::default()
        };
        let values = terms.readable(&plan.objective, self.profile.as_ref(), plan.scopes.as_deref());
        let ((input, missing), run) = (assignment.agent.select(&values), plan.run);
        let (subject, caller) = (self.subject(), self.caller(PATIENCE_MILLIS));
        let (job, source, fault) = (&self.job, &terms.source, missing.or(unready));
        let order = Order {
            job,
            id: run,
            source,
            subject: subject.as_deref(),
            input,
            fault,
            caller,
            mandate: &mandate,
        };
        let turn = self.all.runner.run(assignment, order).await?;
        self.log = turn.writes;
        Ok(match turn.verdict {
            Verdict::Succeeded(output) => Ok(Saying::output(run, output)),
            Verdict::Failed(failure) => Ok(Saying::failure(run, failure, turn.fallback)),
            Verdict::Waiting(question) if self.it.question().is_some_and(|asked| asked.id == question.id) => {
                Err(Some(question.expires_at))
            }
            Verdict::Waiting(question) => Ok(Saying::asking(run, *question)),
            Verdict::Later { until, .. } => Err(until),
            Verdict::Halted(halt) => Err(Some(halt.until)),
        })
    }

    async fn history(&self) -> Result<Vec<errand_model::Message>> {
        let first = self.it.standing.plan.first_message;
        if first == 1 {
            return Ok(Vec::new());
        }
        let mut conn = self.all.db.reader().acquire().await?;
        Ok(message::history(
            &crate::message::between(&mut conn, self.it.id, first - MOST_RECALLED - 1, first).await?,
        ))
    }

    pub fn subject(&self) -> Option<String> {
        self.it.profile.map(ProfileId::subject)
    }

    pub fn caller(&self, patience_millis: i64) -> Caller {
        Caller::Step { gives_up_at: Clock::timestamp(self.it.updated_at + patience_millis) }
    }

    /// The inner error says why there is no translation.
    async fn translate(
        &mut self,
        run: RunId,
        assignment: &Assignment,
        translation: &Translation,
        is_inward: bool,
    ) -> Result<Step<Result<Value, String>>> {
        let plan = &self.it.standing.plan;
        let target = if is_inward { &plan.pivot } else { &plan.language }.clone().unwrap_or_default();
        let step = translation.run(self, run, &assignment.agent, &target).await?;
        Ok(step.map(|result| result.map_err(|why| format!("this could not be translated: {why}"))))
    }
}

fn outgoing(saying: &Saying, assignment: &Assignment) -> Translation {
    Translation::new(saying.content.clone(), &assignment.agent, saying.message.kind == MessageKind::Output)
}

#[async_trait::async_trait]
impl Decider for Conversations {
    type Matter = Report;

    async fn decide(&self, tx: &mut Conn, reports: Vec<&Report>, writes: &mut Writes) -> Result<()> {
        let ids: Vec<_> = reports.iter().map(|report| report.conversation).collect();
        let mut found = Conversation::lock_many(tx, &ids).await?;
        let mut sitting = Sitting::new(tx, &self.setups, self.db.clock.millis()).await?;
        for report in reports {
            if let Some(mut it) = found.remove(&report.conversation) {
                sitting.take(&mut it, report).await?;
                it.update(&mut sitting.writes)?;
            }
        }
        writes.extend(&sitting.writes);
        Ok(())
    }
}

impl Sitting<'_> {
    async fn take(&mut self, it: &mut Conversation, report: &Report) -> Result<()> {
        // A question is on record before the script answers it, in the same commit, so nobody sees the run wait.
        let is_question =
            matches!(&report.news, News::Said(saying) if saying.message.kind == MessageKind::Question);
        if is_question && !it.standing.pending.is_empty() {
            report.log.apply(self.tx).await?;
        } else {
            self.writes.extend(&report.log);
        }
        match &report.news {
            News::Heard(message) => {
                message.save(&mut self.writes, it.id)?;
                self.pass_on(it, message).await?;
            }
            News::Drafted(saying) => {
                it.standing.phase = Phase::Telling(self.add_run(it, false).await?, saying.clone().into());
                it.updated_at = self.now;
            }
            News::Said(saying) => {
                let crew = report.assignment.as_deref().map(|assignment| (assignment, report.owner));
                self.say(it, saying.clone(), crew).await?;
            }
        }
        if let Some(question) = it.question() {
            self.writes.defer(it.batch(), question.expires_at.as_millisecond());
        }
        Ok(())
    }
}
