//! A chat's one job. Each turn of it sends a line or makes a step of a run, and leaves what that means for the chat
//! to a sitting at its commit.

use std::{collections::HashMap, sync::Arc};

use errand_people::{Profile, ProfileId};
use errand_runs::{
    Attendance, Caller, Failure, Mandate, Mode, Order, Reason, Verdict,
    log::{self, Spent},
};
use errand_store::{
    Clock, Conn, Error, Result, Writes,
    jobs::{Decider, Handler, Job, Outcome, Task},
};
use jiff::Timestamp;
use serde_json::Map;

use super::{
    Chat, ChatState, Line,
    attendant::Attendant,
    history,
    outbox::Sending,
    record::{ChatMedium, HandoffCause, Outgoing, Turn},
    setup::MESSAGE,
    sitting::Sitting,
    turn::{Moves, Step, StepEnd},
};
use crate::{ConversationId, Conversations, language, setup::Setup};

pub const CHAT_JOB: &str = "chat";

pub struct Chats(pub Arc<Conversations>);

struct Shift {
    chats: Arc<Chats>,
    setup: Arc<Setup>,
    job: Job,
    it: Chat,
    profile: Option<Profile>,
}

pub struct Report {
    chat: ConversationId,
    news: News,
}

enum News {
    Sent(Outgoing, Sending),
    Stepped(Box<Step>),
    Nothing,
}

#[async_trait::async_trait]
impl Handler for Chats {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        let ids: Result<Vec<_>, _> = jobs.iter().map(|job| job.payload.parse().map(ConversationId)).collect();
        let ids = ids.map_err(|_| Error::Invalid("a chat's job names no chat".into()))?;
        let mut conn = self.0.db.reader().acquire().await?;
        let (setup, found) =
            (self.0.setups.current(&mut conn).await?, Chat::load_many(&mut conn, &ids).await?);
        let people =
            Profile::load_many(&mut conn, &found.iter().filter_map(|it| it.profile).collect::<Vec<_>>())
                .await?;
        drop(conn);
        self.0.runner.notice(setup.pulse).await;
        let mut found: HashMap<_, _> = found.into_iter().map(|it| (it.id, it)).collect();
        let task = |(job, id): (Job, ConversationId)| -> Task {
            let Some(it) = found.remove(&id) else {
                return Box::pin(async { Ok(Outcome::Done(Writes::default())) });
            };
            let profile = it.profile.and_then(|id| people.get(&id).cloned());
            Box::pin(Shift { chats: self.clone(), setup: setup.clone(), job, it, profile }.work())
        };
        Ok(jobs.into_iter().zip(ids).map(task).collect())
    }
}

impl Shift {
    async fn work(self) -> Result<Outcome> {
        let (all, standing, mut writes) = (&self.chats.0, &self.it.standing, Writes::default());
        let (now, settings) = (all.db.clock.millis(), &self.setup.chat.settings);
        let news = match (standing.outbox.front(), &standing.turn) {
            (Some(&outgoing), _) if standing.send_at <= now => News::Sent(
                outgoing,
                all.send_line(&self.it, outgoing, self.profile.as_ref(), settings).await?,
            ),
            (_, Some(turn)) if turn.due <= now => {
                News::Stepped(Box::new(match self.step(turn, &mut writes).await {
                    Err(error) if error.is_outage() => return Err(error),
                    // A job that was set aside would leave the customer in silence.
                    Err(error) => {
                        abandon(turn, Failure::new(Reason::ModelUnavailable, error.to_string()), &mut writes)
                    }
                    Ok(step) => step,
                }))
            }
            _ => News::Nothing,
        };
        writes.leave_to(self.chats.clone(), Report { chat: self.it.id, news });
        Ok(Outcome::Snooze { until: None, payload: None, writes })
    }

    async fn step(&self, turn: &Turn, writes: &mut Writes) -> Result<Step> {
        let (Self { it, setup, job, .. }, all) = (self, &self.chats.0);
        let (runner, standing) = (&all.runner, &it.standing);
        let person = self.profile.as_ref().filter(|_| standing.is_verified);
        let mut conn = all.db.reader().acquire().await?;
        let attendant = Attendant::new(&mut conn, &setup.chat, it, person, all.db.clock.now()).await?;
        let lines = Line::read(&mut conn, it.id, turn.input - history::MOST_LINES, standing.lines).await?;
        drop(conn);

        let brief = attendant.current.as_ref().map_or(&setup.chat.brief, |workflow| &workflow.brief);
        let draft = standing.preview.as_ref().and_then(|preview| preview.agent.as_ref());
        let load = || async {
            match draft {
                Some((name, version, spec)) => runner.trial(name, *version, brief.apply(spec.clone())).await,
                None => runner.briefed(&standing.agent, turn.version, Some(brief)).await,
            }
        };
        let (assignment, unready) = match runner.ready(load).await? {
            Ok(ready) => ready,
            Err(failure) => return Ok(abandon(turn, failure, writes)),
        };

        let opening = setup.chat.channels.get(&it.channel).and_then(|post| post.opening.as_deref());
        let (history, said) = history::recall(lines, turn.input, opening);
        let mandate = self.mandate(turn, &attendant, history);
        let mut values = Map::from_iter([
            (MESSAGE.into(), said.into()),
            ("workflow".into(), mandate.workflow.clone().into()),
        ]);
        values.extend(person.into_iter().flat_map(Profile::variables));
        let (mut input, _) = assignment.agent.select(&values);
        input.is_speech = true;
        let source = if it.is_preview() { "preview".into() } else { format!("chat:{}", it.channel) };
        let subject = it.subject().map(ProfileId::subject);
        let order = Order {
            job,
            id: turn.run,
            source: &source,
            subject: subject.as_deref(),
            input,
            fault: unready,
            caller: Caller::Waiting { limited_since: turn.limited_since.map(Clock::timestamp), reuse: false },
            mandate: &mandate,
        };
        let made = runner.run(&assignment, order).await?;
        *writes = made.writes;
        let text = |value: serde_json::Value| {
            value.as_str().map(str::to_owned).filter(|text| !text.trim().is_empty())
        };
        let end = match made.verdict {
            Verdict::Succeeded(output) => StepEnd::Answers(text(output).unwrap_or_default()),
            Verdict::Failed(failure) => StepEnd::Fails(failure, made.fallback.and_then(text)),
            Verdict::Halted(halt) => StepEnd::Fails(halt.failure, None),
            Verdict::Waiting(question) => StepEnd::Asks(*question),
            Verdict::Later { until, rate_limited } => {
                StepEnd::Later { until: until.map(Timestamp::as_millisecond), rate_limited }
            }
        };
        if !matches!(end, StepEnd::Answers(_)) {
            all.hub.withdraw(&all.db.peers, &it.thread, turn.run);
        }
        let (version, moves) = (Some(assignment.version), attendant.moves());
        Ok(Step {
            run: turn.run,
            version,
            spent: made.spent,
            work: made.work,
            is_acting: made.awaits_tools,
            moves,
            end,
        })
    }

    fn mandate(&self, turn: &Turn, attendant: &Attendant, history: Vec<errand_model::Message>) -> Mandate {
        let (it, standing) = (&self.it, &self.it.standing);
        let (all, is_on_the_web) = (&self.chats.0, standing.medium == ChatMedium::Web);
        let sink = is_on_the_web.then(|| all.hub.sink(&all.db.peers, &it.thread, turn.run)).flatten();
        let preview = standing.preview.as_ref().map(|preview| preview.mandate.clone());
        Mandate {
            mode: Mode::Interactive,
            is_rehearsal: it.is_preview(),
            is_for_customer: true,
            language: standing.language.as_deref().map(language::named),
            workflow: if attendant.current.is_some() { standing.attributes.clone() } else { Map::new() },
            history,
            attendance: Some(Attendance { guidance: attendant.guidance(it), tools: attendant.tools(), sink }),
            ..preview.unwrap_or_default()
        }
    }
}

/// For a run that cannot go on at all.
fn abandon(turn: &Turn, failure: Failure, writes: &mut Writes) -> Step {
    *writes = log::abandon(turn.run, &failure);
    Step {
        run: turn.run,
        version: turn.version,
        spent: Spent::default(),
        work: Vec::new(),
        is_acting: false,
        moves: Moves::default(),
        end: StepEnd::Fails(failure, None),
    }
}

#[async_trait::async_trait]
impl Decider for Chats {
    type Matter = Report;

    async fn decide(&self, tx: &mut Conn, reports: Vec<&Report>, writes: &mut Writes) -> Result<()> {
        let mut reports: HashMap<_, _> =
            reports.into_iter().map(|report| (report.chat, &report.news)).collect();
        let chats = Chat::lock_many(tx, &reports.keys().copied().collect::<Vec<_>>()).await?;
        let mut sitting = self.0.sitting(tx).await?;
        for mut it in chats {
            let news = reports.remove(&it.id).unwrap_or(&News::Nothing);
            sitting.take(&mut it, news).await?;
            sitting.keep(&mut it).await?;
        }
        writes.extend(&sitting.writes);
        Ok(())
    }
}

impl Sitting<'_> {
    async fn take(&mut self, it: &mut Chat, news: &News) -> Result<()> {
        match news {
            News::Sent(outgoing, _) if it.standing.outbox.front() != Some(outgoing) => {}
            News::Sent(_, Sending::Later(until)) => it.standing.send_at = *until,
            News::Sent(_, ended) => {
                it.standing.outbox.pop_front();
                it.standing.send_at = 0;
                if let Sending::Failed(why) = ended {
                    self.event(it, format!("A message was not sent: {why}."))?;
                    if it.question().is_some_and(errand_runs::Question::is_confirmation) {
                        self.drop_turn(it)?;
                    }
                    if it.standing.state == ChatState::Agent {
                        self.queue(it, HandoffCause::Failure, "The customer could not be reached.")?;
                    }
                }
            }
            News::Stepped(step) => self.take_step(it, step).await?,
            News::Nothing if it.idle_at(self.settings()).is_some_and(|at| at <= self.now) => {
                self.close(it, "It ended after a silence.")?;
            }
            News::Nothing => {}
        }
        Ok(())
    }
}
