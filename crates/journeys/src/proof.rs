//! One step worked out for someone who is in no journey, for those who check a draft. It is done as for an entry.

use errand_deliveries::{ChannelSpec, Message, Proof};
use errand_liquid::Resolver;
use errand_people::Profile;
use jiff::{Timestamp, tz::TimeZone};
use serde_json::{Map, Value};

use crate::{
    ActionSpec,
    values::{Lack, Scene, Values, keepable},
};

/// The values of a context step, compiled.
pub struct Setter<'a> {
    values: Values,
    action: &'a ActionSpec,
}

/// Someone at a step.
pub struct Visit<'a> {
    pub journey: &'a str,
    pub step: &'a str,
    pub profile: &'a Profile,
    /// A value is null where an agent gave no answer.
    pub context: &'a Map<String, Value>,
    pub resolver: &'a dyn Resolver,
    pub now: Timestamp,
}

impl<'a> Setter<'a> {
    /// `None` if a template is faulty.
    pub fn compile(action: &'a ActionSpec) -> Option<Self> {
        Some(Self { values: Values::compile(action).ok()?, action })
    }
}

impl Visit<'_> {
    fn scene(&self) -> Scene<'_> {
        let nulls = self.context.iter().filter(|(_, value)| value.is_null()).map(|(name, _)| name.clone());
        Scene {
            journey: self.journey,
            step: self.step,
            context: self.context,
            event: None,
            nulls: nulls.collect(),
        }
    }

    /// What the step would add to the context.
    pub async fn set(&self, setter: &Setter<'_>) -> Map<String, Value> {
        let (ActionSpec::Context(step), scene) = (setter.action, self.scene()) else { return Map::new() };
        let values =
            setter.values.render(&scene.with(self.profile), &scene.nulls, self.resolver, self.now).await;
        let kept = |(name, value): (String, Result<Value, Lack>)| match value
            .and_then(|value| keepable(value, step.types.get(&name).copied(), &TimeZone::UTC))
        {
            Ok(value) => Some((name, value)),
            Err(Lack::Unanswered) => Some((name, Value::Null)),
            Err(Lack::Fault(_)) => None,
        };
        values.into_iter().filter_map(kept).collect()
    }

    pub async fn read(&self, message: &Message, channel: &ChannelSpec) -> Proof {
        self.scene().letter(0, self.profile, message).proof(channel, self.resolver, self.now).await
    }
}
