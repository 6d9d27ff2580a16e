//! The published definitions that a journey uses, each read once.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use errand_deliveries::ChannelSpec;
use errand_journeys::{ActionSpec, JourneySpec};
use errand_liquid::Template;
use errand_runs::{
    agent::{Agent, AgentSpec},
    context::{BrandSpec, ContentBlockSpec},
};
use errand_store::{
    Conn, Result, Spec,
    definitions::{self, Head, Key, State},
};

pub(crate) struct Published {
    pub agent: Agent,
    pub version: i64,
    pub is_paused: bool,
}

/// What is unknown or faulty is absent.
#[derive(Default)]
pub(crate) struct Uses {
    pub agents: HashMap<String, Published>,
    pub channels: HashMap<String, ChannelSpec>,
    pub blocks: HashMap<String, Arc<Template>>,
    /// Of the brands that its agents speak for; or of the workspace's, if it has only one.
    pub brand_words: Vec<String>,
    /// Every definition that is published.
    pub heads: Vec<Head>,
}

impl Uses {
    /// `blocks` are those that its own templates name.
    pub async fn load(conn: &mut Conn, spec: &JourneySpec, mut blocks: Vec<String>) -> Result<Self> {
        let mut uses = Self { heads: definitions::list(conn).await?, ..Self::default() };
        uses.heads.retain(|head| head.published.is_some() && head.state != State::Archived);
        let mut brands = BTreeSet::new();
        for step in &spec.steps {
            match &step.action {
                ActionSpec::Agent(ask) => {
                    if !uses.agents.contains_key(&ask.agent)
                        && let Some((spec, version, state)) = uses.read::<AgentSpec>(conn, &ask.agent).await?
                        && let Ok(agent) = Agent::compile(&ask.agent, spec)
                    {
                        let is_paused = state == State::Paused;
                        uses.agents.insert(ask.agent.clone(), Published { agent, version, is_paused });
                    }
                    brands.extend(
                        ask.brand.clone().or_else(|| uses.agents.get(&ask.agent)?.agent.spec.brand.clone()),
                    );
                }
                ActionSpec::Message(message) if !uses.channels.contains_key(&message.channel) => {
                    let channel = uses.read(conn, &message.channel).await?;
                    uses.channels.extend(channel.map(|(channel, ..)| (message.channel.clone(), channel)));
                }
                _ => {}
            }
        }
        while let Some(name) = blocks.pop() {
            if !uses.blocks.contains_key(&name)
                && let Some((block, ..)) = uses.read::<ContentBlockSpec>(conn, &name).await?
                && let Ok(block) = Template::parse(&block.content)
            {
                blocks.extend(block.content_blocks());
                uses.blocks.insert(name, block.into());
            }
        }
        if let [only] = uses.names(BrandSpec::KIND).collect::<Vec<_>>()[..] {
            brands.insert(only.into());
        }
        for name in brands {
            let brand = uses.read::<BrandSpec>(conn, &name).await?;
            uses.brand_words.extend(brand.into_iter().flat_map(|(brand, ..)| brand.forbidden_words));
        }
        Ok(uses)
    }

    pub fn names(&self, kind: &'static str) -> impl Iterator<Item = &str> {
        self.heads.iter().filter(move |head| head.key.kind == kind).map(|head| head.key.name.as_str())
    }

    pub fn head(&self, key: &Key) -> Option<&Head> {
        self.heads.binary_search_by(|head| head.key.cmp(key)).ok().map(|index| &self.heads[index])
    }

    pub async fn read<S: Spec>(&self, conn: &mut Conn, name: &str) -> Result<Option<(S, i64, State)>> {
        let Some(&Head { ref key, published: Some(number), state, .. }) = self.head(&S::key(name)) else {
            return Ok(None);
        };
        Ok(Some((definitions::version(conn, key, number).await?.parse()?, number, state)))
    }
}
