//! One transaction that holds some chats' rows: what they hear and say in it, and writing them back.

use std::sync::Arc;

use errand_runs::{Question, Response, log};
use errand_store::{
    Conn, Result, Writes,
    jobs::{Lane, NewJob, Owner},
    outbox::Topic,
    take_ids,
};

use super::{
    CHAT_JOB, Chat, ChatSettingsSpec, ChatState, Line, LineRole, QUEUE,
    figures::{self, Measure},
    record::{ChatMedium, ChatOutcome, HandoffCause, Outgoing, Standing},
    text,
    wording::Phrase,
};
use crate::{ConversationId, Conversations, language, setup::Setup};

const SUMMARY_CHARS: usize = 200;
/// A shorter message in plain letters, such as "no" or "do it", changes no language.
const TELLING_LENGTH: usize = 20;
const MOST_KEYS: usize = 20;

pub(super) struct Sitting<'a> {
    pub tx: &'a mut Conn,
    pub setup: Arc<Setup>,
    pub writes: Writes,
    pub now: i64,
    /// The chats that it has opened, which have no job yet.
    jobless: Vec<ConversationId>,
}

impl<'a> Sitting<'a> {
    pub async fn new(tx: &'a mut Conn, setups: &crate::setup::Setups, now: i64) -> Result<Self> {
        Ok(Self { setup: setups.current(tx).await?, tx, writes: Writes::default(), now, jobless: Vec::new() })
    }

    pub fn settings(&self) -> &ChatSettingsSpec {
        &self.setup.chat.settings
    }

    pub fn phrase(&self, it: &Chat, phrase: Phrase) -> String {
        self.settings().phrase(phrase, it.standing.language.as_deref()).into()
    }

    /// It is for nobody in particular until it is [introduced](Chat::introduce).
    pub async fn open(&mut self, channel: &str, thread: String) -> Result<Chat> {
        let post = self.setup.chat.channel(channel)?;
        let standing = Standing {
            medium: post.medium,
            agent: post.agent.clone(),
            spoken_at: self.now,
            ..Standing::default()
        };
        log::RunId::hold(self.tx).await?;
        let (id, now) = (ConversationId(take_ids(self.tx, "conversations", 1).await?), self.now);
        self.jobless.push(id);
        Ok(Chat {
            id,
            channel: channel.into(),
            thread,
            profile: None,
            revision: 0,
            created_at: now,
            updated_at: now,
            standing,
        })
    }

    /// Once for each chat, when all else is done with it.
    pub async fn keep(&mut self, it: &mut Chat) -> Result<()> {
        it.updated_at = self.now;
        it.save(&mut self.writes)?;
        let batch = it.batch();
        match it.due(self.settings()) {
            None => batch.cancel(self.tx).await?,
            Some(due) if self.jobless.contains(&it.id) => self.writes.enqueue(NewJob {
                kind: CHAT_JOB,
                queue: QUEUE,
                lane: Lane::Chat,
                due,
                payload: it.id.to_string(),
                batch,
                owner: it
                    .standing
                    .preview
                    .as_ref()
                    .and_then(|preview| preview.owner)
                    .unwrap_or(Owner::SHARED),
            }),
            Some(due) => self.writes.reschedule(batch, due),
        }
        Ok(())
    }

    pub async fn write(self) -> Result<()> {
        self.writes.apply(self.tx).await
    }

    /// Adds a line to the transcript, and returns its number.
    pub fn post(&mut self, it: &mut Chat, line: Line) -> Result<i64> {
        let is_streamed = self.setup.streams_chats && line.role.is_public() && !it.is_preview();
        let standing = &mut it.standing;
        standing.lines += 1;
        if line.role.is_public() {
            standing.spoken_at = self.now;
            standing.last_text = line.text.chars().take(SUMMARY_CHARS).collect();
        }
        let at = if line.at == 0 { self.now } else { line.at };
        if is_streamed {
            Topic::Chats.note(&mut self.writes, "message", it.id, standing.lines, at);
        }
        Line { id: standing.lines, at, ..line }.save(&mut self.writes, it.id)?;
        Ok(standing.lines)
    }

    pub fn event(&mut self, it: &mut Chat, what: impl Into<String>) -> Result<()> {
        self.post(it, Line::new(LineRole::Event, what)).map(drop)
    }

    /// Says something to the customer. On a phone, the first thing that no person wrote says so.
    pub fn say(&mut self, it: &mut Chat, mut line: Line) -> Result<()> {
        let (is_phone, is_staffs) = (it.standing.medium != ChatMedium::Web, line.role == LineRole::Staff);
        if is_phone && !is_staffs && !std::mem::replace(&mut it.standing.is_disclosed, true) {
            line.disclosure = Some(self.phrase(it, Phrase::Disclosure));
        }
        it.standing.choices.clone_from(&line.choices);
        line.is_dated = is_phone;
        let line = self.post(it, line)?;
        if is_phone && !it.is_preview() {
            it.standing.outbox.push_back(Outgoing { line, is_staffs });
        }
        Ok(())
    }

    /// The customer says something.
    pub async fn hear(&mut self, it: &mut Chat, mut line: Line) -> Result<()> {
        let standing = &mut it.standing;
        if let Some(key) = &line.key {
            if standing.keys.contains(key) {
                return Ok(());
            }
            standing.keys.push_front(key.clone());
            standing.keys.truncate(MOST_KEYS);
        }
        standing.heard_at = self.now;
        if line.is_aside {
            return self.post(it, line).map(drop);
        }
        let choices = std::mem::take(&mut standing.choices);
        if let Some(choice) =
            text::chosen(&line.text, &choices).filter(|_| standing.medium != ChatMedium::Web)
        {
            line.text.clone_from(choice);
        }
        let (said, was_offered) = (line.text.clone(), choices.contains(&line.text));
        let is_telling = standing.language.is_none() || !said.is_ascii() || said.len() >= TELLING_LENGTH;
        let is_asked = standing.turn.as_ref().is_some_and(|turn| turn.question.is_some());
        if is_telling && !was_offered && !is_asked {
            standing.language = language::follow(&said, standing.language.take());
        }
        let is_first_since = it.standing.turn.as_ref().is_some_and(|turn| turn.heard == it.standing.asked);
        it.standing.asked = self.post(it, line)?;
        if it.agent_may_speak() && !was_offered && text::calls_for_a_person(&said) {
            return self.call_person(it, HandoffCause::Customer, "They asked for a person.");
        }
        self.answer_question(it, &said, is_first_since).await?;
        self.advance(it).await
    }

    /// Anything but a plain yes or no to a confirmation leaves the call unmade, and starts a new turn.
    async fn answer_question(&mut self, it: &mut Chat, said: &str, is_first_since: bool) -> Result<()> {
        // Once, since no limit on turns bounds these.
        if it.needs_approval() && is_first_since {
            return self.say(it, Line::new(LineRole::Notice, self.phrase(it, Phrase::Approval)));
        }
        if !it.question().is_some_and(Question::is_confirmation) {
            return Ok(());
        }
        // The phone has not got the question yet, so this is no answer to it.
        let is_held_up = it.standing.send_at != 0;
        if is_held_up {
            self.withhold(it).await?;
        }
        let verdict = self.settings().verdict(said, it.standing.language.as_deref()).filter(|_| !is_held_up);
        let Some(approve) = verdict else { return self.drop_turn(it) };
        if let Some(turn) = &mut it.standing.turn {
            turn.heard = it.standing.asked;
        }
        self.respond(it, Response { approve: Some(approve), ..Response::default() }, "the customer").await
    }

    /// Keeps back what the agent has written and the phone has not got.
    pub async fn withhold(&mut self, it: &mut Chat) -> Result<()> {
        for outgoing in it.standing.outbox.iter().filter(|outgoing| !outgoing.is_staffs) {
            for line in Line::read(self.tx, it.id, outgoing.line - 1, outgoing.line).await? {
                it.standing.is_disclosed &= line.disclosure.is_none();
                Line { is_withheld: true, ..line }.save(&mut self.writes, it.id)?;
            }
        }
        it.standing.outbox.retain(|outgoing| outgoing.is_staffs);
        it.standing.send_at = 0;
        Ok(())
    }

    /// Lets the run that waits go on.
    pub async fn respond(&mut self, it: &mut Chat, response: Response, by: &str) -> Result<()> {
        let Some(turn) = &mut it.standing.turn else { return Ok(()) };
        errand_runs::respond(self.tx, turn.run, response, by, self.now).await?;
        (turn.question, turn.due) = (None, self.now);
        Ok(())
    }

    /// Stops the agent. A reply that is being written is thrown away when it comes, and a call that has not been
    /// announced is never made.
    pub fn drop_turn(&mut self, it: &mut Chat) -> Result<()> {
        let before = it.standing.lines;
        let Some(turn) = self.end_turn(it)? else { return Ok(()) };
        self.writes.extend(&log::call_off(turn.run));
        if it.standing.lines > before {
            it.standing.dropped = Some((turn.run, it.standing.lines));
        }
        Ok(())
    }

    pub fn tally(&mut self, it: &Chat, measure: Measure, amount: i64) {
        if !it.is_preview() {
            let finished = || it.standing.turn.as_ref()?.finished.as_deref();
            figures::add(
                &mut self.writes,
                self.now,
                it.standing.workflow.as_deref().or_else(finished),
                measure,
                amount,
            );
        }
    }

    /// Counts how its workflow ended, or how it did if it has had none. Each has one end.
    pub fn tally_end(&mut self, it: &mut Chat, outcome: ChatOutcome) {
        if !std::mem::replace(&mut it.standing.is_tallied, true) {
            self.tally(it, Measure::Started, it.standing.workflow.is_none().into());
            self.tally(it, outcome.into(), 1);
        }
    }

    pub fn close(&mut self, it: &mut Chat, why: &str) -> Result<()> {
        let is_unfinished = it.standing.workflow.is_some() || it.standing.turn.is_some();
        self.drop_turn(it)?;
        let own = if is_unfinished { ChatOutcome::Abandoned } else { ChatOutcome::Completed };
        self.tally_end(it, own);
        let standing = &mut it.standing;
        standing.outcome = Some(if standing.handoff.is_some() { ChatOutcome::HandedOff } else { own });
        (standing.state, standing.queued_at) = (ChatState::Closed, None);
        self.event(it, why)
    }
}

impl Conversations {
    pub(super) async fn sitting<'a>(&self, tx: &'a mut Conn) -> Result<Sitting<'a>> {
        Sitting::new(tx, &self.setups, self.db.clock.millis()).await
    }
}
