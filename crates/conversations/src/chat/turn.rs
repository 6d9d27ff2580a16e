//! An agent's turn in a chat: whether it may have one, and what each of its steps means for the chat.

use errand_people::ProfileId;
use errand_runs::{
    About, Failure, Question, Reason,
    log::{RunId, Spent},
    next_reset,
};
use errand_store::{Clock, Conn, Result, params, take_ids};
use serde_json::{Map, Value};

use super::{
    Chat, ChatState, Line, LineRole,
    figures::Measure,
    record::{ChatMedium, ChatOutcome, HandoffCause, Turn},
    sitting::Sitting,
    text,
    wording::Phrase,
};
use crate::sitting::ADD_RUN;

/// What the agent has done with the chat's own tools in one step.
#[derive(Clone, Default)]
pub(super) struct Moves {
    pub attributes: Map<String, Value>,
    pub finishes: bool,
    pub starts: Option<String>,
    pub wants_person: Option<String>,
}

/// One step of a run.
pub(super) struct Step {
    pub run: RunId,
    pub version: Option<i64>,
    pub spent: Spent,
    pub work: Vec<errand_model::Message>,
    pub is_acting: bool,
    pub moves: Moves,
    pub end: StepEnd,
}

pub(super) enum StepEnd {
    Later {
        until: Option<i64>,
        rate_limited: bool,
    },
    Asks(Question),
    Answers(String),
    /// With the agent's fallback, if that is a text.
    Fails(Failure, Option<String>),
}

/// Adds one to a count that lasts until a time, unless it has reached `most`.
pub(super) async fn count(conn: &mut Conn, who: &str, until: i64, most: i64) -> Result<bool> {
    let count = sqlx::query_scalar::<_, i64>(
        "INSERT INTO chat_turns (who, expires_at, turns) VALUES ($1, $2, 1)
         ON CONFLICT (expires_at, who) DO UPDATE SET turns = chat_turns.turns + 1 WHERE chat_turns.turns < $3
         RETURNING turns",
    );
    Ok(count.bind(who).bind(until).bind(most).fetch_optional(conn).await?.is_some_and(|count| count <= most))
}

impl Sitting<'_> {
    /// Starts a turn, if the customer has said something that the agent is to answer.
    pub async fn advance(&mut self, it: &mut Chat) -> Result<()> {
        let (asked, answered) = (it.standing.asked, it.standing.answered);
        if it.standing.turn.is_some() || asked <= answered || !it.agent_may_speak() {
            return Ok(());
        }
        match self.setup.chat.channels.get(&it.channel) {
            Some(post) => it.standing.agent.clone_from(&post.agent),
            None => return self.call_person(it, HandoffCause::Staff, "The channel no longer has an agent."),
        }
        // Before the turn is counted, for the order of locks.
        let run = RunId(take_ids(self.tx, "runs", 1).await?);
        let reset = next_reset(Clock::timestamp(self.now)).as_millisecond();
        if !it.is_preview() && !self.take_a_turn(it, reset).await? {
            it.standing.answered = asked;
            // Each text costs money, so a phone is told once.
            let knows = std::mem::replace(&mut it.standing.limited_until, reset) == reset;
            let notice = Line::new(LineRole::Notice, self.phrase(it, Phrase::Limit));
            return if knows && it.standing.medium != ChatMedium::Web {
                Ok(())
            } else {
                self.say(it, notice)
            };
        }
        if it.standing.medium == ChatMedium::Web && !std::mem::replace(&mut it.standing.is_disclosed, true) {
            self.post(it, Line::new(LineRole::Notice, self.phrase(it, Phrase::Disclosure)))?;
        }
        self.writes.add(&ADD_RUN, params![run.0, it.id.0, true]);
        it.standing.turn = Some(Turn {
            run,
            version: None,
            input: asked,
            heard: asked,
            due: self.now,
            limited_since: None,
            is_acting: false,
            work: Vec::new(),
            question: None,
            finished: None,
            wants_person: None,
        });
        Ok(())
    }

    /// Counts it against the day's limits, and says whether they had room.
    async fn take_a_turn(&mut self, it: &Chat, reset: i64) -> Result<bool> {
        let own =
            (it.profile.map_or_else(|| it.thread.clone(), ProfileId::subject), self.settings().daily_turns());
        let strangers =
            (!it.standing.is_known).then(|| ("strangers".into(), self.settings().strangers_daily_turns()));
        for (who, most) in [own].into_iter().chain(strangers) {
            if !count(self.tx, &who, reset, most).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Puts its calls in the transcript.
    pub fn end_turn(&mut self, it: &mut Chat) -> Result<Option<Turn>> {
        self.tally(it, Measure::Turns, it.standing.turn.is_some().into());
        let Some(mut turn) = it.standing.turn.take() else { return Ok(None) };
        it.standing.turns += 1;
        if it.standing.state == ChatState::Agent {
            it.standing.queued_at = None;
        }
        if !turn.work.is_empty() {
            let work = Some((std::mem::take(&mut turn.work), turn.heard));
            self.post(it, Line { work, run: Some(turn.run), ..Line::new(LineRole::Work, "") })?;
        }
        Ok(Some(turn))
    }

    pub async fn take_step(&mut self, it: &mut Chat, step: &Step) -> Result<()> {
        it.standing.cost += step.spent.cost;
        self.tally(it, Measure::Cost, step.spent.cost.0);
        self.tally(it, Measure::Credits, step.spent.credits.0);
        let Some(turn) = it.standing.turn.as_mut().filter(|turn| turn.run == step.run) else {
            self.writes.extend(&errand_runs::log::call_off(step.run));
            return self.complete_work(it, step).await;
        };
        // The customer may have taken back what these calls would do.
        if step.is_acting && !turn.is_acting && it.standing.asked > turn.heard {
            self.drop_turn(it)?;
            return self.advance(it).await;
        }
        (turn.version, turn.is_acting, turn.due) = (step.version, step.is_acting, self.now);
        if !step.work.is_empty() {
            turn.work.clone_from(&step.work);
        }
        turn.wants_person = step.moves.wants_person.clone().or(turn.wants_person.take());
        match &step.end {
            StepEnd::Later { until, rate_limited } => {
                turn.due = until.unwrap_or(self.now);
                turn.limited_since = rate_limited.then(|| turn.limited_since.unwrap_or(self.now));
                self.make_moves(it, &step.moves)
            }
            StepEnd::Asks(question) => {
                self.make_moves(it, &step.moves)?;
                self.ask(it, step.run, question).await
            }
            StepEnd::Answers(reply) => self.answer(it, reply).await,
            StepEnd::Fails(failure, fallback) => self.fail(it, failure, fallback.as_deref()),
        }
    }

    /// A call that was under way when its run was stopped has had its effect, which staff and the agent must know.
    async fn complete_work(&mut self, it: &Chat, step: &Step) -> Result<()> {
        let Some((_, number)) = it.standing.dropped.filter(|(run, _)| *run == step.run) else {
            return Ok(());
        };
        for mut line in Line::read(self.tx, it.id, number - 1, number).await? {
            if let Some((work, _)) = line.work.as_mut().filter(|(work, _)| work.len() == step.work.len()) {
                work.clone_from(&step.work);
                line.save(&mut self.writes, it.id)?;
            }
        }
        Ok(())
    }

    fn make_moves(&mut self, it: &mut Chat, moves: &Moves) -> Result<()> {
        it.standing.attributes.extend(moves.attributes.clone());
        if let Some(name) = it.standing.workflow.clone().filter(|_| moves.finishes) {
            self.tally_end(it, ChatOutcome::Completed);
            it.standing.workflow = None;
            it.standing.turn.iter_mut().for_each(|turn| turn.finished = Some(name.clone()));
            self.event(it, format!("The workflow {name} was completed."))?;
        }
        if let Some(name) = moves.starts.as_ref().filter(|name| it.standing.workflow.as_ref() != Some(name)) {
            if it.standing.workflow.is_some() {
                self.tally_end(it, ChatOutcome::Abandoned);
            }
            let standing = &mut it.standing;
            (standing.workflow, standing.last_workflow) = (Some(name.clone()), Some(name.clone()));
            (standing.attributes, standing.is_tallied) = (Map::new(), false);
            self.tally(it, Measure::Started, 1);
            self.event(it, format!("The workflow {name} began."))?;
        }
        Ok(())
    }

    async fn ask(&mut self, it: &mut Chat, run: RunId, question: &Question) -> Result<()> {
        let Some(turn) = &mut it.standing.turn else { return Ok(()) };
        let is_new = turn.question.replace(question.clone()).is_none_or(|asked| asked.id != question.id);
        turn.due = question.expires_at.as_millisecond();
        // What the customer said before they saw a question is no answer to it.
        if !question.is_approval() && it.standing.asked > turn.heard {
            self.drop_turn(it)?;
            return self.advance(it).await;
        }
        let line = match &question.about {
            _ if !is_new => return Ok(()),
            About::Approval { tool, arguments, of_customer: true } => {
                let text =
                    format!("{} {}", self.phrase(it, Phrase::Confirm), text::describe_call(tool, arguments));
                let choices = [Phrase::Yes, Phrase::No].map(|phrase| self.phrase(it, phrase)).into();
                Line { choices, ..Line::new(LineRole::Agent, text) }
            }
            _ => {
                self.alert(it);
                Line::new(LineRole::Notice, self.with_hours(it, Some(self.phrase(it, Phrase::Approval))))
            }
        };
        self.say(it, Line { run: Some(run), ..line })
    }

    /// A reply that the customer's later words have overtaken is not sent. The next turn answers them all.
    async fn answer(&mut self, it: &mut Chat, reply: &str) -> Result<()> {
        let Some(turn) = self.end_turn(it)? else { return Ok(()) };
        if it.standing.asked == turn.heard || turn.wants_person.is_some() {
            let (text, choices) = text::with_choices(reply);
            self.say(it, Line { choices, run: Some(turn.run), ..Line::new(LineRole::Agent, text) })?;
            it.standing.answered = turn.heard;
        }
        match turn.wants_person {
            Some(reason) => self.call_person(it, HandoffCause::Agent, &reason),
            None => self.advance(it).await,
        }
    }

    /// Staff are told why. The customer never is.
    fn fail(&mut self, it: &mut Chat, failure: &Failure, fallback: Option<&str>) -> Result<()> {
        let Some(turn) = self.end_turn(it)? else { return Ok(()) };
        let (run, detail) = (Some(turn.run), Some(failure.message.clone()));
        self.post(
            it,
            Line {
                run,
                detail,
                ..Line::new(LineRole::Event, format!("The run failed: {}.", failure.reason))
            },
        )?;
        let apology = fallback.map_or_else(|| self.phrase(it, Phrase::Failure), str::to_owned);
        let apology = self.with_hours(it, Some(apology));
        self.say(it, Line::new(LineRole::Notice, apology))?;
        it.standing.answered = it.standing.asked;
        // Another try might do the same thing twice, so then the agent stays out.
        let stays_out = failure.reason == Reason::EffectUnknown || turn.wants_person.is_some();
        let reason =
            turn.wants_person.unwrap_or_else(|| format!("The agent's run failed: {}.", failure.reason));
        self.queue(it, if stays_out { HandoffCause::Agent } else { HandoffCause::Failure }, &reason)
    }
}
