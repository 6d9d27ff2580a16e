//! A message that arrives at a channel identity. It is a customer's word, so it never approves anything.

use errand_store::{Error, Once, Result, jobs::Worker};
use serde_json::{Map, Value, json};

use super::Inbound;
use crate::{
    ConversationId, Conversations, Origin, Request, Started, conversation::Conversation, mapping::Scene,
    opening::Opening, sitting::Sitting,
};

/// After this long, a thread whose conversation has ended starts a new one.
const IDLE_MILLIS: i64 = 24 * 3_600_000;

/// A request as it came, with the headers of the Standard Webhooks specification.
pub struct Signed<'a> {
    pub id: &'a str,
    pub timestamp: &'a str,
    pub signature: &'a str,
    pub body: &'a [u8],
}

impl Conversations {
    pub async fn listens_at(&self, inbound_id: &str) -> Result<bool> {
        let setup = self.setup().await?;
        Ok(setup.identity_at(inbound_id).is_some())
    }

    /// Commits the message. The inner error says why its signature fails, and `None` that it said nothing.
    pub async fn receive(
        &self,
        worker: &Worker,
        inbound_id: &str,
        signed: Signed<'_>,
    ) -> Result<Result<Option<Started>, &'static str>> {
        let setup = self.setup().await?;
        let unknown = || Error::NotFound(format!("no channel has the inbound id {inbound_id:?}"));
        let ((name, identity), now) =
            (setup.identity_at(inbound_id).ok_or_else(unknown)?, self.db.clock.now());
        let key = self.key_of(name, identity).await?;
        if let Err(fault) =
            key.verify(signed.id, signed.timestamp, signed.body, signed.signature, now.as_second())
        {
            return Ok(Err(fault));
        }
        let agent = identity.agent.clone();
        let agent =
            agent.ok_or_else(|| Error::Invalid(format!("the identity {name:?} has no agent to answer")))?;
        let body: Value = serde_json::from_slice(signed.body)
            .map_err(|fault| Error::Invalid(format!("the body is not JSON: {fault}")))?;

        let usual = Inbound::default();
        let mapping = identity.inbound.as_ref().unwrap_or(&usual);
        let scene = Scene { variables: Map::from_iter([("body".to_owned(), body)]), now };
        let [text, user, thread, language] = mapping.parts().map(|(part, source)| {
            scene.text(part, &source.clone().unwrap_or_else(|| format!("{{{{ body.{part} }}}}")))
        });
        let (Some(objective), user, thread) = (text?, user?, thread?) else { return Ok(Ok(None)) };
        let mut origin = Origin::definition("identity", name);
        origin.speaker.name = user.clone().unwrap_or(origin.speaker.name);
        let thread =
            (user.is_some() || thread.is_some()).then(|| json!([origin.source, user, thread]).to_string());
        let request = Request {
            agent,
            objective,
            mode: identity.mode,
            user,
            context: scene.context(&mapping.context)?,
            // Another system's odd word for a language must not lose the message.
            language: language?.filter(|code| crate::language::code(code).is_ok()),
            inbound_id: Some(inbound_id.into()),
            ..Request::default()
        };
        let once = Once::new(&origin.source, signed.id.as_bytes(), "");
        let mut opening = Opening { once, ..self.prepare(request, origin).await? };
        opening.thread = thread.map(|thread| blake3::hash(thread.as_bytes()).to_string());
        opening.terms.addressee = None;
        Error::outlast(|| self.join(worker, &opening)).await.map(|started| Ok(Some(started)))
    }

    /// Goes on with the thread's conversation, or opens one.
    async fn join(&self, worker: &Worker, opening: &Opening) -> Result<Started> {
        let (thread, now) = (opening.thread.as_deref().unwrap_or_default(), self.db.clock.millis());
        let mut tx = self.db.begin_exclusive(thread).await?;
        let query = sqlx::query_scalar(
            "SELECT id FROM conversations WHERE thread = $1 ORDER BY created_at DESC LIMIT 1",
        );
        let latest: Vec<_> =
            query.bind(thread).fetch_optional(&mut *tx).await?.map(ConversationId).into_iter().collect();
        let latest = Conversation::lock_many(&mut tx, &latest).await?.into_values().next();
        let latest = latest.filter(|it| it.terms.agent == opening.terms.agent);

        let mut sitting = Sitting::new(&mut tx, &self.setups, now).await?;
        let started = match latest.filter(|it| !it.state().has_ended() || now - it.updated_at < IDLE_MILLIS) {
            None => sitting.open(std::slice::from_ref(opening)).await?.remove(0),
            Some(mut it) => match opening.once.earlier(sitting.tx, it.id.0, now).await? {
                Some(earlier) => sitting.first_start(ConversationId(earlier), &[]).await?,
                None => {
                    for said in &opening.utterances {
                        sitting.hear(&mut it, said.clone(), (&opening.assignment, opening.owner)).await?;
                    }
                    it.update(&mut sitting.writes)?;
                    Started { conversation_id: it.id, run_id: it.standing.plan.run }
                }
            },
        };
        sitting.write().await?;
        worker.commit(tx).await?;
        Ok(started)
    }
}
