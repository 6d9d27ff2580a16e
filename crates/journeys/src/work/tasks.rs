//! The work of message, context, delay and profile update steps.

use errand_deliveries::{Letter, Message, Origin, Verdict};
use errand_people::{Profile, attributes::sift};
use errand_store::Result;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::Case;
use crate::{
    ActionSpec, Journeys,
    board::Place,
    entry::Entry,
    sitting::News,
    values::{Lack, Rendered, Scene},
};

/// Asked just before sending, so that an exit stops a message that is being prepared.
const STILL_INSIDE: &str = "SELECT id FROM entries WHERE id IN ({list}) AND step || '' <> ''";

impl Scene<'_> {
    pub fn with(&self, profile: &Profile) -> Map<String, Value> {
        let mut variables = profile.variables();
        variables.extend(self.variables());
        variables
    }

    pub fn letter<'a>(&'a self, entry: i64, profile: &'a Profile, message: &'a Message) -> Letter<'a> {
        Letter {
            key: format!("entry {entry} at {}", self.step),
            profile,
            message,
            variables: self.variables(),
            null_outputs: &self.nulls,
            origin: Origin { journey: self.journey.into(), step: self.step.into(), entry },
            wanted: Some((STILL_INSIDE, entry)),
        }
    }
}

impl Journeys {
    pub(super) async fn send(&self, case: &Case, message: &Message) -> Result<Verdict> {
        self.post.send(case.scene().letter(case.entry.id.0, &case.profile, message)).await
    }

    pub(crate) async fn render(
        &self,
        place: &Place,
        entry: &Entry,
        profile: &Profile,
        now: Timestamp,
    ) -> Rendered {
        let scene = entry.scene(&place.plan);
        place.step().values.render(&scene.with(profile), &scene.nulls, &self.runner.lookups, now).await
    }

    pub(crate) async fn work_out(&self, case: &Case, now: Timestamp) -> News {
        let values = self.render(&case.place, &case.entry, &case.profile, now).await;
        let ActionSpec::ProfileUpdate(update) = case.action() else { return News::Values(values) };
        let (mut attributes, mut left_out) = (Map::new(), Vec::new());
        for (name, value) in values {
            match value.and_then(|value| plain(value, update.set[&name].is_string())) {
                Ok(value) => drop(attributes.insert(name, value)),
                Err(lack) => left_out.push(lack.explain(&name)),
            }
        }
        left_out.extend(sift(&mut attributes, case.profile.text("country")));
        attributes.extend(update.increment.iter().map(|(name, by)| (name.clone(), json!({"inc": by}))));
        attributes.extend(update.remove.iter().map(|name| (name.clone(), Value::Null)));
        News::Update { attributes, left_out }
    }
}

/// What a template gives is a value: it neither blanks an attribute nor is read as an edit.
fn plain(value: Value, is_rendered: bool) -> Result<Value, Lack> {
    let is_edit = |key: &String| ["inc", "add", "remove"].contains(&key.as_str()) || key.starts_with('$');
    match &value {
        Value::String(text) if text.trim().is_empty() => Err(Lack::Fault("it came out empty".into())),
        Value::Object(keys) if is_rendered && keys.keys().any(is_edit) => {
            Err(Lack::Fault("it would be read as an edit".into()))
        }
        _ => Ok(value),
    }
}
