//! The rules by which conversations move on, inside one transaction that holds their rows.

use std::{ops::Range, sync::Arc};

use errand_people::{Profile, ProfileId};
use errand_runs::{
    About, Assignment, Response,
    log::{self, Queued, RunId},
};
use errand_store::{
    Clock, Conn, Error, Result, Statement, Writes,
    jobs::{Lane, NewJob, Owner},
    params, take_ids,
};

use crate::{
    ConversationId, ConversationState, Message, MessageKind, PLAN_JOB, Started, callback,
    conversation::{Conversation, Phase, Plan, Standing, Utterance},
    language::{self, Phrase},
    message::{Role, Saying},
    opening::Opening,
    request::MOST_PENDING,
    setup::{Setup, Setups},
};

pub(crate) static ADD_RUN: Statement =
    Statement::rows("INSERT INTO conversation_runs (run, conversation, is_plan) VALUES {rows}");

pub(crate) struct Sitting<'a> {
    pub tx: &'a mut Conn,
    pub setup: Arc<Setup>,
    pub writes: Writes,
    pub now: i64,
    /// Ids of runs that were taken together.
    spare: Range<i64>,
}

/// Who works a new plan, and with which version of the agent.
pub(crate) type Crew<'a> = (&'a Assignment, Owner);

impl<'a> Sitting<'a> {
    pub async fn new(tx: &'a mut Conn, setups: &Setups, now: i64) -> Result<Self> {
        Ok(Self { setup: setups.current(tx).await?, tx, writes: Writes::default(), now, spare: 0..0 })
    }

    pub async fn write(self) -> Result<()> {
        self.writes.apply(self.tx).await
    }

    pub async fn open(&mut self, openings: &[Opening]) -> Result<Vec<Started>> {
        let mut started = Vec::with_capacity(openings.len());
        if openings.is_empty() {
            return Ok(started);
        }
        let profiles: Vec<_> = openings.iter().filter_map(|opening| opening.profile).collect();
        let present = Profile::lock_many(self.tx, &profiles).await?;
        if let Some(gone) = profiles.iter().find(|id| !present.contains_key(id)) {
            return Err(Error::Conflict(format!("the profile {gone} has just been erased or merged")));
        }
        let first_run = take_ids(self.tx, "runs", openings.len()).await?;
        self.spare = first_run..first_run + openings.len() as i64;
        let ids = take_ids(self.tx, "conversations", openings.len()).await?..;
        for (opening, id) in openings.iter().zip(ids) {
            started.push(match opening.once.earlier(self.tx, id, self.now).await? {
                Some(earlier) => self.first_start(ConversationId(earlier), &started).await?,
                None => self.open_one(opening, ConversationId(id)).await?,
            });
        }
        Ok(started)
    }

    /// What a repeated request is told. `recent` are the conversations that have not been written yet.
    pub async fn first_start(&mut self, id: ConversationId, recent: &[Started]) -> Result<Started> {
        if let Some(started) = recent.iter().find(|started| started.conversation_id == id) {
            return Ok(*started);
        }
        let query = sqlx::query_scalar("SELECT MIN(run) FROM conversation_runs WHERE conversation = $1");
        let run: Option<i64> = query.bind(id.0).fetch_one(&mut *self.tx).await?;
        Ok(Started { conversation_id: id, run_id: RunId(run.ok_or_else(|| id.missing())?) })
    }

    async fn open_one(&mut self, opening: &Opening, id: ConversationId) -> Result<Started> {
        let (objective, first_message) = Default::default();
        let plan = Plan {
            run: RunId(0),
            version: 0,
            objective,
            first_message,
            scopes: None,
            language: None,
            pivot: None,
        };
        let pending = opening.utterances.iter().cloned().collect();
        let mut conversation = Conversation {
            id,
            profile: opening.profile,
            terms: opening.terms.clone(),
            standing: Standing { plan, phase: Phase::Working, pending },
            messages: 0,
            unread: false,
            created_at: self.now,
            updated_at: self.now,
        };
        self.begin_plan(&mut conversation, (&opening.assignment, opening.owner)).await?;
        conversation.insert(&mut self.writes, opening.thread.as_deref())?;
        Ok(Started { conversation_id: id, run_id: conversation.standing.plan.run })
    }

    /// The user says something, which is played when its turn comes.
    pub async fn hear(&mut self, it: &mut Conversation, said: Utterance, crew: Crew<'_>) -> Result<()> {
        if it.standing.pending.len() >= MOST_PENDING {
            return Err(Error::Conflict(format!(
                "{MOST_PENDING} messages are waiting for the agent already"
            )));
        }
        it.standing.pending.push_back(said);
        self.play(it, Some(crew)).await
    }

    /// Plays the next utterance, if it can be. None is ever taken for an approval.
    async fn play(&mut self, it: &mut Conversation, crew: Option<Crew<'_>>) -> Result<()> {
        if it.question().is_some_and(|question| matches!(question.about, About::Information { .. }))
            && let Some(said) = it.standing.pending.pop_front()
        {
            return self.answer(it, said).await;
        }
        match crew {
            _ if !it.state().has_ended() => Ok(()),
            Some(crew) => self.begin_plan(it, crew).await,
            None => {
                it.standing.pending.clear();
                Ok(())
            }
        }
    }

    /// Starts on the next utterance, if there is one.
    async fn begin_plan(&mut self, it: &mut Conversation, (assignment, owner): Crew<'_>) -> Result<()> {
        let Some(said) = it.standing.pending.pop_front() else { return Ok(()) };
        let (run, current) = (self.add_run(it, true).await?, it.standing.plan.language.take());
        let language = it.terms.language.clone().or_else(|| language::follow(&said.text, current));
        let scopes = match (it.terms.scopes.clone(), said.scopes) {
            (Some(first), Some(now)) => Some(first.into_iter().filter(|scope| now.contains(scope)).collect()),
            (first, now) => first.or(now),
        };
        it.standing.plan = Plan {
            run,
            version: assignment.version,
            objective: said.text.clone(),
            first_message: it.messages + 1,
            scopes,
            pivot: language
                .as_deref()
                .and_then(|code| language::pivot(&self.setup.workspace, &assignment.model.name, code)),
            language,
        };

        let (batch, subject) = (it.batch(), it.profile.map(ProfileId::subject));
        let mut input = it.terms.values(&said.text);
        input.retain(|name, _| it.terms.inputs.contains(name));
        let (source, mode) = (&it.terms.source, it.terms.mode);
        let queued = Queued {
            id: run,
            assignment,
            source,
            batch,
            subject: subject.as_deref(),
            input: &input,
            mode,
            at: self.now,
        };
        log::queue(&mut self.writes, queued)?;
        let (queue, payload) = (assignment.model.queue(), it.id.to_string());
        self.writes.enqueue(NewJob {
            kind: PLAN_JOB,
            queue,
            lane: Lane::Journey,
            due: self.now,
            payload,
            batch,
            owner,
        });

        let message = self.post(
            it,
            Message { by: Some(said.by), ..Message::new(MessageKind::Utterance, run, said.text) },
        )?;
        it.standing.phase = match it.standing.plan.pivot {
            Some(_) => Phase::Hearing(self.add_run(it, false).await?, message.into()),
            None => Phase::Working,
        };
        Ok(())
    }

    /// Answers the question that the plan waits on.
    pub async fn answer(&mut self, it: &mut Conversation, said: Utterance) -> Result<()> {
        let message = Message::new(MessageKind::Answer, it.standing.plan.run, said.text);
        let message = self.post(it, Message { by: Some(said.by), ..message })?;
        if it.standing.plan.pivot.is_none() {
            return self.pass_on(it, &message).await;
        }
        it.standing.phase = Phase::Hearing(self.add_run(it, false).await?, message.into());
        it.batch().hasten(self.tx, self.now).await
    }

    /// Gives the plan what the user said, now that it is in the model's language.
    pub async fn pass_on(&mut self, it: &mut Conversation, message: &Message) -> Result<()> {
        let text = message.as_worked_with().to_owned();
        it.standing.phase = Phase::Working;
        if message.kind == MessageKind::Utterance {
            it.standing.plan.objective = text;
            return Ok(());
        }
        let (response, by) = (Response { text: Some(text), ..Response::default() }, message.by.as_deref());
        errand_runs::respond(self.tx, it.standing.plan.run, response, by.unwrap_or_default(), self.now)
            .await
            .map(drop)
    }

    /// Notes a response that the plan has been given.
    pub fn responded(&mut self, it: &mut Conversation, response: Response, by: &str) -> Result<()> {
        let (Plan { run, language, .. }, said) = (&it.standing.plan, response.text.unwrap_or_default());
        let message = match response.approve {
            Some(approves) => {
                let phrase = if approves { Phrase::Approved } else { Phrase::Rejected }
                    .in_language(language.as_deref());
                Message::new(MessageKind::Decision, *run, format!("{phrase} {said}").trim_end().into())
            }
            None => Message::new(MessageKind::Answer, *run, said),
        };
        it.standing.phase = Phase::Working;
        self.post(it, Message { by: Some(by.into()), approve: response.approve, ..message }).map(drop)
    }

    /// The agent asks, or closes its plan.
    pub async fn say(&mut self, it: &mut Conversation, saying: Saying, crew: Option<Crew<'_>>) -> Result<()> {
        let message = self.post(it, saying.in_language(it.standing.plan.language.as_deref()))?;
        it.standing.phase = match (message.question, message.kind) {
            (Some(question), _) => Phase::Waiting(question.into()),
            (_, MessageKind::Output) => Phase::Ended(ConversationState::Succeeded),
            (_, MessageKind::Cancelled) => Phase::Ended(ConversationState::Cancelled),
            _ => Phase::Ended(ConversationState::Failed),
        };
        // Nobody needs to hear of a question that has its answer.
        if message.kind != MessageKind::Question || it.standing.pending.is_empty() {
            callback::enqueue(&mut self.writes, &self.setup, it, self.now)?;
        }
        self.play(it, crew).await
    }

    fn post(&mut self, it: &mut Conversation, mut message: Message) -> Result<Message> {
        (it.messages, it.unread, it.updated_at) = (it.messages + 1, message.role == Role::Agent, self.now);
        (message.id, message.at) = (it.messages, Clock::timestamp(self.now));
        message.save(&mut self.writes, it.id)?;
        Ok(message)
    }

    pub async fn add_run(&mut self, it: &Conversation, is_plan: bool) -> Result<RunId> {
        let id = match self.spare.next() {
            Some(id) => id,
            None => take_ids(self.tx, "runs", 1).await?,
        };
        self.writes.add(&ADD_RUN, params![id, it.id.0, is_plan]);
        Ok(RunId(id))
    }
}
