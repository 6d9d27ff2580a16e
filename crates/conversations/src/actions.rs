//! What people do to a conversation that has begun, and waiting for what comes of it.

use std::time::{Duration, Instant};

use errand_runs::{
    About, Response,
    log::{self, Run, RunId},
};
use errand_store::{Conn, Error, Result, jobs::Worker};

use crate::{
    ConversationId, ConversationState, Conversations, Message, Speaker,
    chat::{Action, Colleague},
    conversation::Conversation,
    message::Saying,
    sitting::Sitting,
};

/// Whoever has waited this long also looks whether the job was set aside.
const SUSPICIOUS_AFTER: Duration = Duration::from_secs(10);

impl Conversations {
    /// Answers a question, follows up on a result, or is kept until it can do either.
    pub async fn say(
        &self,
        worker: &Worker,
        id: ConversationId,
        text: String,
        speaker: &Speaker,
    ) -> Result<()> {
        let (said, terms) = (speaker.says(text)?, self.find(id).await?.it.terms);
        self.runner.notice(self.setup().await?.pulse).await;
        let assignment = self.assignment(&terms.agent, terms.draft).await?;
        Error::outlast(|| async {
            let mut tx = self.db.begin().await?;
            let mut it = Conversation::lock(&mut tx, id).await?;
            let mut sitting = Sitting::new(&mut tx, &self.setups, self.db.clock.millis()).await?;
            sitting.hear(&mut it, said.clone(), (&assignment, worker.owner())).await?;
            it.update(&mut sitting.writes)?;
            sitting.write().await?;
            worker.commit(tx).await
        })
        .await
    }

    /// Lets any waiting run go on, in a conversation or not. Only staff may be let to call it.
    pub async fn respond(
        &self,
        worker: &Worker,
        id: RunId,
        response: Response,
        speaker: &Speaker,
    ) -> Result<()> {
        if let Some(chat) = self.chat_of(id).await? {
            let by = Colleague { id: String::new(), name: speaker.name.clone() };
            return self.act(worker, chat, &by, Action::Decide(id, response)).await;
        }
        let run = log::get(&self.db, id).await?;
        let conversation = conversation_of(&mut *self.db.reader().acquire().await?, &run).await?;
        // A run waits from before its question is translated until after the answer is. Callers need not know.
        let translated = async || match conversation {
            Some(id) => self.when(worker, id, &|it| !it.is_translating()).await,
            None => Ok(()),
        };
        translated().await?;
        Error::outlast(|| self.respond_once(worker, id, conversation, response.clone(), speaker)).await?;
        translated().await
    }

    async fn respond_once(
        &self,
        worker: &Worker,
        run: RunId,
        conversation: Option<ConversationId>,
        response: Response,
        speaker: &Speaker,
    ) -> Result<()> {
        let (mut tx, now) = (self.db.begin().await?, self.db.clock.millis());
        let Some(id) = conversation else {
            errand_runs::respond(&mut tx, run, response, &speaker.name, now).await?;
            return worker.commit(tx).await;
        };
        let mut it = Conversation::lock(&mut tx, id).await?;
        if it.is_translating() {
            return Err(Error::Conflict(format!("the run {run} has just been answered")));
        }
        let is_answer = it.question().is_some_and(|question| {
            matches!(question.about, About::Information { .. })
                && it.standing.plan.run == run
                && response.approve.is_none()
                && response.question.as_ref().is_none_or(|seen| *seen == question.id)
        });
        let mut sitting = Sitting::new(&mut tx, &self.setups, now).await?;
        match response.text.clone().filter(|_| is_answer) {
            Some(text) => sitting.answer(&mut it, speaker.says(text)?).await?,
            None => {
                errand_runs::respond(sitting.tx, run, response.clone(), &speaker.name, now).await?;
                sitting.responded(&mut it, response, &speaker.name)?;
            }
        }
        it.update(&mut sitting.writes)?;
        sitting.write().await?;
        worker.commit(tx).await
    }

    /// Cancels the whole plan that a run is part of, and what was left of its script.
    pub async fn cancel(&self, worker: &Worker, id: RunId) -> Result<()> {
        let run = log::get(&self.db, id).await?;
        Error::outlast(|| self.cancel_once(worker, &run)).await
    }

    async fn cancel_once(&self, worker: &Worker, run: &Run) -> Result<()> {
        let (id, mut tx) = (run.id, self.db.begin().await?);
        let ended = || Error::Conflict(format!("the run {id} has ended"));
        if run.state.has_ended() {
            return Err(ended());
        }
        // Only a run that was started by itself has its job to itself.
        if run.batch.0 >= 0 || run.batch.size(&mut tx).await? > 1 {
            return Err(Error::Conflict(format!(
                "the run {id} is part of other work ({}); stop that instead",
                run.source
            )));
        }
        log::cancel(&mut tx, run.batch).await?;
        let state = sqlx::query_scalar::<_, String>("SELECT state FROM runs WHERE id = $1").bind(id.0);
        if state.fetch_optional(&mut *tx).await?.as_deref() != Some(errand_runs::State::Cancelled.as_str()) {
            return Err(ended());
        }
        if let Some(conversation) = conversation_of(&mut tx, run).await? {
            let mut it = Conversation::lock(&mut tx, conversation).await?;
            if it.state().has_ended() || it.batch() != run.batch {
                return Err(ended());
            }
            let (saying, now) = (Saying::cancelled(it.standing.plan.run), self.db.clock.millis());
            let mut sitting = Sitting::new(&mut tx, &self.setups, now).await?;
            sitting.say(&mut it, saying, None).await?;
            it.update(&mut sitting.writes)?;
            sitting.write().await?;
        }
        worker.commit(tx).await
    }

    /// Returns once it waits for a person, or has nothing left to do.
    pub async fn settle(&self, worker: &Worker, id: ConversationId) -> Result<()> {
        self.when(worker, id, &|it| it.state() != ConversationState::Working).await
    }

    /// The messages after the one numbered `seen`, as soon as there are any. None if the conversation has ended.
    pub async fn news(&self, worker: &Worker, id: ConversationId, seen: i64) -> Result<Vec<Message>> {
        self.when(worker, id, &|it| it.messages > seen || it.state().has_ended()).await?;
        crate::message::between(&mut *self.db.reader().acquire().await?, id, seen, i64::MAX).await
    }

    async fn when(
        &self,
        worker: &Worker,
        id: ConversationId,
        holds: &(dyn Fn(&Conversation) -> bool + Sync),
    ) -> Result<()> {
        let mut it = self.find(id).await?.it;
        while !holds(&it) {
            let (batch, since) = (it.batch(), Instant::now());
            let check = || async {
                let now = self.find(id).await?.it;
                if holds(&now) || now.batch() != batch {
                    return Ok(Some(now));
                }
                if since.elapsed() < SUSPICIOUS_AFTER {
                    return Ok(None);
                }
                let fault = batch.fault(&mut *self.db.reader().acquire().await?).await?;
                fault.map_or(Ok(None), |fault| Err(Error::Stopped(fault)))
            };
            it = worker.wait_on(batch, check).await?;
        }
        Ok(())
    }
}

/// The one whose plan the run is part of.
async fn conversation_of(conn: &mut Conn, run: &Run) -> Result<Option<ConversationId>> {
    let query = sqlx::query_scalar("SELECT conversation FROM conversation_runs WHERE run = $1");
    Ok(query.bind(run.root.unwrap_or(run.id).0).fetch_optional(conn).await?.map(ConversationId))
}
