//! The named values that a step works out in Liquid, and what a step's templates can read.

use errand_deliveries::{CONTEXT_NAMES, is_part_of};
use errand_liquid::{Options, Resolver, Template};
use errand_people::attributes::weight;
use errand_runs::{agent::strings, context};
use errand_store::Problem;
use jiff::{Timestamp, tz::TimeZone};
use serde_json::{Map, Value, json};

use crate::{
    spec::{ActionSpec, ValueType},
    time,
};

pub(crate) const LARGEST: usize = 50_000;
pub(crate) const LIMITS: &str = "at most 50 KB, nested 32 deep";

/// What one person's templates read besides their profile.
pub(crate) struct Scene<'a> {
    pub journey: &'a str,
    pub step: &'a str,
    pub context: &'a Map<String, Value>,
    /// The properties of the event that last chose an action path.
    pub event: Option<&'a Map<String, Value>>,
    /// The names in the context that lack an agent's answer.
    pub nulls: Vec<String>,
}

impl Scene<'_> {
    pub fn variables(&self) -> Map<String, Value> {
        let mut variables: Map<_, _> =
            CONTEXT_NAMES.into_iter().map(|name| (name.into(), self.context.clone().into())).collect();
        variables.extend(self.event.map(|event| ("event_properties".into(), event.clone().into())));
        variables.insert("canvas".into(), json!({"name": self.journey}));
        variables.insert("campaign".into(), json!({"name": self.step}));
        variables
    }
}

/// The JSON pointer and the template of each text in a value.
type Texts = Vec<(String, Template)>;

/// By name, each as it was typed.
pub(crate) struct Values(Vec<(String, Value, Texts)>);

/// Why a value did not come out.
#[derive(Clone)]
pub(crate) enum Lack {
    /// It prints what a failed agent left null.
    Unanswered,
    Fault(String),
}

pub(crate) type Rendered = Vec<(String, Result<Value, Lack>)>;

impl Values {
    pub fn compile(action: &ActionSpec) -> Result<Self, Vec<Problem>> {
        let (mut values, mut problems) = (Vec::new(), Vec::new());
        let mut add = |path: &[&str], name: &str, value: &Value| {
            let parse = |(pointer, text)| {
                Some((pointer, context::parse(path, text).map_err(|it| problems.push(it)).ok()?))
            };
            values.push((
                name.to_owned(),
                value.clone(),
                strings(value).into_iter().filter_map(parse).collect(),
            ));
        };
        if let Some((key, templates)) = action.templates() {
            templates.iter().for_each(|(name, value)| add(&[key, name], name, value));
        }
        if let ActionSpec::Delay(delay) = action {
            delay.until.iter().for_each(|until| add(&["until"], "until", &until.as_str().into()));
        }
        if problems.is_empty() { Ok(Self(values)) } else { Err(problems) }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether rendering may wait, which no transaction does.
    pub fn has_lookups(&self) -> bool {
        self.0.iter().flat_map(|(.., templates)| templates).any(|(_, template)| template.has_lookups())
    }

    pub async fn render(
        &self,
        data: &Map<String, Value>,
        nulls: &[String],
        resolver: &dyn Resolver,
        now: Timestamp,
    ) -> Rendered {
        let (options, mut all) = (Options { now: Some(now), ..Options::default() }, Vec::new());
        for (name, typed, templates) in &self.0 {
            let mut whole = Ok(typed.clone());
            for (pointer, template) in templates {
                let part = match sole_variable(template, data) {
                    Some(value) => Ok(value.clone()),
                    None => text_of(
                        template.render_with(data, &options, resolver).await,
                        nulls,
                        !pointer.is_empty(),
                    ),
                };
                whole = whole.and_then(|mut whole| {
                    let part = part?;
                    whole.pointer_mut(pointer).into_iter().for_each(|place| place.clone_from(&part));
                    Ok(whole)
                });
            }
            all.push((name.clone(), whole));
        }
        all
    }
}

fn text_of(
    rendered: Result<errand_liquid::Rendered, errand_liquid::Error>,
    nulls: &[String],
    is_nested: bool,
) -> Result<Value, Lack> {
    let errand_liquid::Rendered { text, empty, aborted } =
        rendered.map_err(|error| Lack::Fault(error.to_string()))?;
    match (aborted, empty.first()) {
        (Some(why), _) => Err(Lack::Fault(format!("aborted: {why}"))),
        _ if empty.iter().any(|variable| is_part_of(variable, nulls)) => Err(Lack::Unanswered),
        (_, Some(variable)) if is_nested && text.trim().is_empty() => {
            Err(Lack::Fault(format!("{variable} came out empty")))
        }
        _ => Ok(text.trim().into()),
    }
}

/// Its value, if the template is one plain variable that has one.
fn sole_variable<'a>(template: &Template, data: &'a Map<String, Value>) -> Option<&'a Value> {
    let inner = template.source().trim().strip_prefix("{{")?.strip_suffix("}}")?;
    let [variable] = template.variables() else { return None };
    let is_plain = !inner.contains(['|', '[', '%']) && !inner.contains("{{");
    let (name, keys) = variable.path.split_first()?;
    keys.iter()
        .try_fold(data.get(name)?, |value, key| value.get(key))
        .filter(|value| is_plain && !value.is_null())
}

impl Lack {
    pub fn explain(&self, name: &str) -> String {
        match self {
            Self::Unanswered => format!("{name} needs an answer that an agent did not give"),
            Self::Fault(fault) => format!("{name}: {fault}"),
        }
    }
}

pub(crate) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A value as the context keeps it.
pub(crate) fn keepable(value: Value, wanted: Option<ValueType>, zone: &TimeZone) -> Result<Value, Lack> {
    let text = as_text(&value);
    let typed = match wanted {
        _ if text.is_empty() => Err("it came out empty"),
        None => Ok(value),
        Some(ValueType::String) => Ok(text.into()),
        Some(ValueType::Number) => text.parse().map(Value::Number).map_err(|_| "it is not a number"),
        Some(ValueType::Boolean) => {
            text.to_lowercase().parse().map(Value::Bool).map_err(|_| "it is neither true nor false")
        }
        Some(ValueType::Time) => {
            time::instant(&text, zone).map(|time| time.to_string().into()).ok_or("it is not a time")
        }
        Some(ValueType::Json) => text.parse().map_err(|_| "it is not JSON"),
    };
    if typed.as_ref().is_ok_and(|value| weight(value, 0) > LARGEST) {
        return Err(Lack::Fault(format!("a value holds {LIMITS}")));
    }
    typed.map_err(|fault| Lack::Fault(fault.into()))
}
