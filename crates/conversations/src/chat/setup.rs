//! The published definitions that chats go by.

use std::{collections::HashMap, sync::Arc};

use errand_deliveries::{ChannelSpec, ChannelType};
use errand_filter::Filter;
use errand_people::{Audience, Medium};
use errand_runs::agent::Brief;
use errand_store::{Conn, Error, Result, Spec};

use super::{ChatSettingsSpec, WorkflowSpec, record::ChatMedium};
use crate::setup::active;

/// The name of a run's input.
pub(super) const MESSAGE: &str = "message";

pub(crate) struct ChatSetup {
    pub(super) settings: ChatSettingsSpec,
    /// Those that have an agent.
    pub(super) channels: HashMap<String, Post>,
    pub(super) workflows: Vec<Arc<Workflow>>,
    /// For an agent outside any workflow.
    pub(super) brief: Arc<Brief>,
}

/// A channel, as an agent's post.
pub(super) struct Post {
    pub agent: String,
    pub medium: ChatMedium,
    pub opening: Option<String>,
}

pub(super) struct Workflow {
    pub name: String,
    pub spec: WorkflowSpec,
    pub brief: Arc<Brief>,
    /// Of its segments, if it has any.
    pub audience: Option<Audience>,
}

impl ChatSetup {
    pub async fn load(conn: &mut Conn) -> Result<Self> {
        let post = |(name, spec): (String, ChannelSpec)| {
            let medium = match spec.medium() {
                _ if spec.channel_type == ChannelType::Web => ChatMedium::Web,
                Medium::Whatsapp => ChatMedium::Whatsapp,
                _ => ChatMedium::Sms,
            };
            Some((name, Post { agent: spec.agent?, medium, opening: spec.opening }))
        };
        let channels = ChannelSpec::all(conn).await?.into_iter().filter_map(post).collect();
        let mut workflows = Vec::new();
        for (name, spec) in active(conn).await? {
            workflows.push(Arc::new(Workflow::compile(conn, name, spec).await?));
        }
        let settings = ChatSettingsSpec::published(conn, ChatSettingsSpec::NAME).await?.unwrap_or_default();
        Ok(Self { settings, channels, workflows, brief: spoken(Brief::default()) })
    }

    pub(super) fn channel(&self, name: &str) -> Result<&Post> {
        self.channels
            .get(name)
            .ok_or_else(|| Error::NotFound(format!("no agent answers on the channel {name:?}")))
    }
}

impl Workflow {
    pub async fn compile(conn: &mut Conn, name: String, spec: WorkflowSpec) -> Result<Self> {
        let mut audience = None;
        if !spec.segments.is_empty() {
            let all = Filter::All(spec.segments.iter().map(|name| Audience::segment(name)).collect());
            audience = Some(match Audience::compile(conn, &all).await {
                // Segments that cannot be read together let nobody in.
                Err(Error::Invalid(_)) => Audience::compile(conn, &Filter::Any(Vec::new())).await?,
                compiled => compiled?,
            });
        }
        Ok(Self { brief: spoken(spec.brief(&name)), name, spec, audience })
    }
}

fn spoken(brief: Brief) -> Arc<Brief> {
    Arc::new(Brief { speaks: true, waives_required: true, inputs: vec![MESSAGE.into()], ..brief })
}
