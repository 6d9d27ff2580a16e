//! Hashes of what a result covers. A ruling or a waiver holds for as long as its hash is the same.

use std::collections::BTreeSet;

use errand_journeys::{ActionSpec, StepSpec};
use serde_json::{Value, json};

use super::Draft;
use crate::digest;

pub(crate) struct Coverage {
    pub whole: String,
    /// All but the steps.
    pub settings: String,
    /// Each with the steps whose values it reads, and the definitions that all of those use.
    pub steps: Vec<String>,
}

/// Shipping an experiment's winner sends nothing that was not checked.
pub(crate) fn substance(step: &StepSpec) -> Value {
    let mut step = json!(step);
    step.as_object_mut().map(|step| step.shift_remove("winner"));
    step
}

impl Draft {
    /// The journey without its steps, and without what launching or describing it changes.
    pub fn settings(&self) -> Value {
        let spec = &self.spec;
        let mut settings = json!({
            "entry": spec.entry, "audience": spec.audience, "reentry": spec.reentry, "caps": spec.caps,
            "exit": spec.exit, "conversions": spec.conversions,
        });
        let is_set = |value: &Value| ![Value::Null, json!({}), json!([])].contains(value);
        settings.as_object_mut().into_iter().for_each(|settings| settings.retain(|_, value| is_set(value)));
        settings
    }

    pub fn coverage(&self) -> Coverage {
        let own: Vec<_> = (0..self.steps.len()).map(|step| self.own_digest(step)).collect();
        let mut sources = vec![BTreeSet::new(); own.len()];
        for &step in &self.graph.order {
            let setters = self.steps[step].context_names().flat_map(|name| self.setters_before(name, step));
            let setters: Vec<_> = setters.collect();
            sources[step] = setters
                .iter()
                .flat_map(|&setter| &sources[setter])
                .copied()
                .chain(setters.iter().map(|&it| &own[it]))
                .collect();
        }
        let steps: Vec<_> =
            own.iter().zip(sources).map(|(own, sources)| digest(&json!([own, sources]))).collect();
        let settings = digest(&self.settings());
        Coverage { whole: digest(&json!([settings, steps])), settings, steps }
    }

    fn own_digest(&self, index: usize) -> String {
        let step = &self.spec.steps[index];
        let used = match &step.action {
            ActionSpec::Agent(_) => {
                let mut agent = json!(self.agent(index).map(|published| &published.agent.spec));
                let shapes_answers =
                    |key: &String, _: &mut Value| !["description", "tags", "limits"].contains(&key.as_str());
                agent.as_object_mut().into_iter().for_each(|agent| agent.retain(shapes_answers));
                agent
            }
            ActionSpec::Message(_) => {
                json!(self.channel(index).map(|channel| (
                    channel.channel_type,
                    channel.medium(),
                    channel.track_clicks
                )))
            }
            _ => Value::Null,
        };
        let blocks: Vec<_> = self.steps[index].blocks.iter().map(|block| block.source()).collect();
        digest(&json!([substance(step), used, blocks]))
    }
}
