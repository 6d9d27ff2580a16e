//! The named values that a step works out in Liquid, and what a step's templates can read.

use errand_liquid::{Options, Resolver, Template};
use errand_runs::context;
use errand_store::Problem;
use jiff::{Timestamp, tz::TimeZone};
use serde_json::{Map, Value, json};

use crate::{
    spec::{ActionSpec, ValueType},
    time,
};

const LARGEST: usize = 50_000;

/// What one person's templates read besides their profile.
pub(crate) struct Scene<'a> {
    pub journey: &'a str,
    pub step: &'a str,
    pub context: &'a Map<String, Value>,
    /// The properties of the event that last chose an action path.
    pub event: Option<&'a Map<String, Value>>,
    /// The names in the context that a failed agent left null.
    pub nulls: &'a [String],
}

impl Scene<'_> {
    /// The context also goes by the names that Braze's templates use.
    pub fn variables(&self) -> Map<String, Value> {
        let names = ["context", "canvas_entry_properties", "api_trigger_properties"];
        let mut variables: Map<_, _> =
            names.into_iter().map(|name| (name.into(), self.context.clone().into())).collect();
        variables.insert("event_properties".into(), self.event.unwrap_or(self.context).clone().into());
        variables.insert("canvas".into(), json!({"name": self.journey}));
        variables.insert("campaign".into(), json!({"name": self.step}));
        variables
    }
}

enum Source {
    Fixed(Value),
    Liquid(Template),
}

pub(crate) struct Values(Vec<(String, Source)>);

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
        let mut add = |path: &[&str], name: &str, value: &Value| match value
            .as_str()
            .map(|text| context::parse(path, text))
        {
            None => values.push((name.to_owned(), Source::Fixed(value.clone()))),
            Some(Ok(template)) => values.push((name.to_owned(), Source::Liquid(template))),
            Some(Err(problem)) => problems.push(problem),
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
        self.0.iter().any(|(_, source)| matches!(source, Source::Liquid(template) if template.has_lookups()))
    }

    pub async fn render(
        &self,
        data: &Map<String, Value>,
        nulls: &[String],
        resolver: &dyn Resolver,
        now: Timestamp,
    ) -> Rendered {
        let (options, mut all) = (Options { now: Some(now), ..Options::default() }, Vec::new());
        for (name, source) in &self.0 {
            let value = match source {
                Source::Fixed(value) => Ok(value.clone()),
                Source::Liquid(template) if let Some(value) = sole_variable(template, data) => {
                    Ok(value.clone())
                }
                Source::Liquid(template) => match template.render_with(data, &options, resolver).await {
                    Err(error) => Err(Lack::Fault(error.to_string())),
                    Ok(errand_liquid::Rendered { aborted: Some(why), .. }) => {
                        Err(Lack::Fault(format!("aborted: {why}")))
                    }
                    Ok(out) if out.empty.iter().any(|it| errand_deliveries::is_part_of(it, nulls)) => {
                        Err(Lack::Unanswered)
                    }
                    Ok(out) => Ok(out.text.trim().into()),
                },
            };
            all.push((name.clone(), value));
        }
        all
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
        _ if text.len() > LARGEST => Err("it is larger than 50KB"),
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
        Some(ValueType::Json) => {
            // An entry is read back whole, and the reader has a limit of depth.
            let (before, after) = ("[".repeat(8), "]".repeat(8));
            let has_room = serde_json::from_str::<Value>(&format!("{before}{text}{after}")).is_ok();
            text.parse().ok().filter(|_| has_room).ok_or("it is not JSON")
        }
    };
    typed.map_err(|fault| Lack::Fault(fault.into()))
}
