//! Chats that are only tried out: as any person, on any channel, with nothing changed and nothing sent.

use errand_people::{Profile, ProfileId};
use errand_runs::{Mandate, agent::AgentSpec};
use errand_store::{
    Error, Fault, Result, Spec, definitions,
    jobs::{Owner, Worker},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Chat, ChatState, Line, LineRole, WorkflowSpec,
    door::{checked, present, thread},
};
use crate::{ConversationId, Conversations};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preview {
    /// Whether workflows in the state `draft` are open too.
    pub drafts: bool,
    /// In place of any of its name.
    pub workflow: Option<UnsavedWorkflow>,
    /// In place of the channel's: a name, the number of the version if it is saved, and its body.
    pub agent: Option<(String, i64, AgentSpec)>,
    /// Its scopes, mocks and live tools hold for every run.
    pub mandate: Mandate,
    /// Of its job; any server when absent.
    pub owner: Option<Owner>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UnsavedWorkflow {
    pub name: String,
    pub body: WorkflowSpec,
}

impl UnsavedWorkflow {
    fn check(&self) -> Result<()> {
        definitions::check_name(&self.name)
            .map_err(|fault| Error::Invalid(format!("the workflow's name {fault}")))?;
        let fault = |problem| Fault { place: WorkflowSpec::key(&self.name).to_string(), problem };
        let faults: Vec<_> = self.body.check(&self.name).into_iter().map(fault).collect();
        if faults.is_empty() { Ok(()) } else { Err(Error::Faults(faults)) }
    }
}

impl Conversations {
    /// As an anonymous visitor, if no profile is given.
    pub async fn open_preview(
        &self,
        channel: &str,
        profile: Option<ProfileId>,
        preview: Preview,
    ) -> Result<ConversationId> {
        preview.workflow.as_ref().map_or(Ok(()), UnsavedWorkflow::check)?;
        let mut tx = self.db.begin().await?;
        let people = Profile::lock_many(&mut tx, profile.as_slice()).await?;
        let mut sitting = self.sitting(&mut tx).await?;
        let mut it = sitting.open(channel, String::new()).await?;
        it.thread = thread(channel, "preview", &it.id.to_string());
        it.standing.preview = Some(preview);
        if let Some(id) = profile {
            it.introduce(present(&people, id)?, true);
        }
        sitting.keep(&mut it).await?;
        sitting.write().await?;
        Ok(tx.commit().await.map(|()| it.id)?)
    }

    /// As the customer. Wake the worker afterwards.
    pub async fn say_in_preview(&self, id: ConversationId, text: &str) -> Result<()> {
        let line = Line::new(LineRole::Customer, checked(text)?);
        Error::outlast(|| async {
            let mut tx = self.db.begin().await?;
            let found = Chat::lock_many(&mut tx, &[id]).await?.pop().filter(Chat::is_preview);
            let mut it = found.ok_or_else(|| Error::NotFound(format!("there is no preview {id}")))?;
            if it.standing.state == ChatState::Closed {
                return Err(Error::Conflict("this preview has ended; start another".into()));
            }
            let mut sitting = self.sitting(&mut tx).await?;
            sitting.hear(&mut it, line.clone()).await?;
            sitting.keep(&mut it).await?;
            sitting.write().await?;
            Ok(tx.commit().await?)
        })
        .await
    }

    /// Its job goes, and its transcript stays.
    pub async fn end_preview(&self, id: ConversationId) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let found = Chat::lock_many(&mut tx, &[id]).await?.pop();
        if let Some(mut it) = found.filter(|it| it.is_preview() && it.standing.state != ChatState::Closed) {
            let mut sitting = self.sitting(&mut tx).await?;
            sitting.close(&mut it, "The preview ended.")?;
            sitting.keep(&mut it).await?;
            sitting.write().await?;
        }
        Ok(tx.commit().await?)
    }

    /// Returns once the agent has nothing more to do.
    pub async fn settle_chat(&self, worker: &Worker, id: ConversationId) -> Result<()> {
        let check = || async {
            let it = Chat::load(&mut *self.db.reader().acquire().await?, id).await?;
            Ok((!it.is_typing()).then_some(()))
        };
        worker.wait_on(errand_store::jobs::Batch::of_chat(id.0), check).await
    }
}
