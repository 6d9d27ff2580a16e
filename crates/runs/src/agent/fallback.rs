//! The output of a failed run: a value of the agent's schema, whose strings are Liquid.

use errand_liquid::{Options, Resolver, Template};
use errand_store::Problem;
use serde_json::{Map, Value};

use super::{Output, strings, validator::Fault};

pub(crate) struct Fallback {
    value: Value,
    /// The strings that hold Liquid, by JSON pointer.
    templates: Vec<(String, Template)>,
}

impl Fallback {
    /// Checks everything but the templates against the schema; those are checked once rendered.
    pub(super) fn compile(value: &Value, output: &Output) -> Result<Self, Problem> {
        let mut templates = Vec::new();
        for (pointer, source) in strings(value) {
            if source.contains("{{") || source.contains("{%") {
                let path: Vec<_> = ["fallback"].into_iter().chain(pointer.split('/').skip(1)).collect();
                let template = crate::context::parse(&path, source)?;
                templates.push((pointer, template));
            }
        }
        // Words around a value make it text, whatever the value.
        let may_fit = |fault: &Fault| {
            let is_words = |template: &Template| template.fixed_text().contains(char::is_alphabetic);
            templates.iter().any(|(pointer, template)| {
                *pointer == fault.pointer && !(fault.is_of_type && is_words(template))
            })
        };
        match output.faults(value).into_iter().find(|fault| !may_fit(fault)) {
            Some(fault) => {
                Err(Problem::at(&["fallback"], format!("does not match the output: {}", fault.message)))
            }
            None => Ok(Self { value: value.clone(), templates }),
        }
    }

    pub(super) fn templates(&self) -> impl Iterator<Item = &Template> {
        self.templates.iter().map(|(_, template)| template)
    }

    pub async fn render(
        &self,
        output: &Output,
        data: &Map<String, Value>,
        options: &Options,
        resolver: &dyn Resolver,
    ) -> Result<Value, String> {
        let mut value = self.value.clone();
        for (pointer, template) in &self.templates {
            let rendered =
                template.render_with(data, options, resolver).await.map_err(|error| error.to_string())?;
            if let Some(reason) = rendered.aborted {
                return Err(reason);
            }
            if let Some(place) = value.pointer_mut(pointer) {
                *place = rendered.text.into();
            }
        }
        // Liquid only makes text, so where text will not do, it is read as a number or the like.
        for Fault { pointer, .. } in output.faults(&value) {
            if let Some(place) = value.pointer_mut(&pointer)
                && let Some(Ok(typed)) = place.as_str().map(serde_json::from_str)
            {
                *place = typed;
            }
        }
        output.check(&value).map(|()| value)
    }
}
