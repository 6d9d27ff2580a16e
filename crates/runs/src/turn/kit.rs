//! The tools that a run has, under the names that its model knows them by.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::{Duration, Instant},
};

use errand_store::{
    Error, Result, Spec,
    definitions::{self, Key},
};
use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;

use crate::{
    Mandate, Mode, Runner,
    agent::Validator,
    agent::{AgentSpec, Need},
    tools::{Action, Effect, Offer, Tool, Toolbox},
};

pub(super) const ASK_USER: &str = "ask_user";
pub(super) const GIVE_UP: &str = "report_missing";

/// A server's list of tools may change without a new version.
const KEPT_FOR: Duration = Duration::from_secs(60);
/// What every provider takes.
const LONGEST_NAME: usize = 64;
const MOST_TOOLS: usize = 128;

pub(super) struct Equipped {
    pub tool: Tool,
    /// Made at the call for a chat's own tool, which lasts one step and is seldom called.
    validator: Option<Validator>,
    /// Of a team's member.
    pub version: Option<i64>,
}

type Opened = Arc<OnceCell<Vec<Arc<Equipped>>>>;

#[derive(Default)]
pub(crate) struct Armoury {
    pub toolbox: OnceLock<Arc<dyn Toolbox>>,
    opened: Mutex<HashMap<(Key, i64), (Instant, Opened)>>,
}

pub(super) struct Kit(Vec<(String, Arc<Equipped>)>);

impl Kit {
    pub async fn open(runner: &Runner, uses: &[(Key, i64)], mandate: &Mandate) -> Result<Self> {
        let own = |tool: &Tool| {
            (
                tool.offer.name.clone(),
                Arc::new(Equipped { tool: tool.clone(), validator: None, version: None }),
            )
        };
        let mut all: Vec<_> = mandate.attendance.iter().flat_map(|it| &it.tools).map(own).collect();
        for used in uses {
            let slot = {
                let mut opened = runner.armoury.opened.lock().unwrap_or_else(PoisonError::into_inner);
                opened.retain(|_, (since, _)| since.elapsed() < KEPT_FOR);
                opened.entry(used.clone()).or_insert_with(|| (Instant::now(), Opened::default())).1.clone()
            };
            for equipped in slot.get_or_try_init(|| equip(runner, &used.0, used.1)).await? {
                let is_free = |name: &String| {
                    ![ASK_USER, GIVE_UP].contains(&name.as_str()) && all.iter().all(|it| it.0 != *name)
                };
                let name = names(&equipped.tool.offer.name).find(is_free).unwrap_or_default();
                all.push((name, equipped.clone()));
            }
            if all.len() > MOST_TOOLS {
                return Err(Error::Invalid(format!("an agent has at most {MOST_TOOLS} tools")));
            }
        }
        Ok(Self(all))
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Equipped>> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, equipped)| equipped)
    }

    pub fn offers(&self, mandate: &Mandate) -> Vec<Offer> {
        let own = |name: &str, description: &str, (field, about): (&str, &str)| Offer {
            name: name.into(),
            description: description.into(),
            parameters: object(
                [(field.into(), json!({"type": "string", "description": about}))].into_iter().collect(),
                &[field],
            ),
        };
        let last = match mandate.mode {
            _ if mandate.is_for_customer => None,
            Mode::Interactive => Some(own(
                ASK_USER,
                "Asks the user, and waits for the answer.",
                ("question", "One clear question."),
            )),
            Mode::NonInteractive if self.0.is_empty() => None,
            Mode::NonInteractive => Some(own(
                GIVE_UP,
                "Ends the run as failed. Use it only if the task cannot be done without something from a person.",
                ("missing", "What is needed."),
            )),
        };
        let offer = |(name, equipped): &(String, Arc<Equipped>)| Offer {
            name: name.clone(),
            ..equipped.tool.offer.clone()
        };
        self.0.iter().map(offer).chain(last).collect()
    }
}

impl Equipped {
    pub fn fault_in(&self, arguments: &Value) -> Option<String> {
        if !arguments.is_object() {
            return Some("they must be a JSON object".into());
        }
        let checked = match &self.validator {
            Some(validator) => validator.check(arguments),
            None => Validator::new(&self.tool.offer.parameters).ok()?.check(arguments),
        };
        checked.err()
    }
}

/// A name that every provider takes, and then the same with numbers.
fn names(wanted: &str) -> impl Iterator<Item = String> {
    let plain = wanted.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    let lead = (!wanted.starts_with(|c: char| c.is_ascii_alphabetic())).then_some('_');
    let name: String = lead.into_iter().chain(plain).take(LONGEST_NAME - 4).collect();
    (1..).map(move |count| if count == 1 { name.clone() } else { format!("{name}_{count}") })
}

fn object(properties: Map<String, Value>, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

async fn equip(runner: &Runner, key: &Key, version: i64) -> Result<Vec<Arc<Equipped>>> {
    let is_member = key.kind == AgentSpec::KIND;
    let tools = if is_member {
        let spec =
            definitions::version(&mut *runner.db.reader().acquire().await?, key, version).await?.parse()?;
        vec![Tool::delegating(&key.name, &spec)]
    } else {
        let toolbox = runner
            .armoury
            .toolbox
            .get()
            .ok_or_else(|| Error::NotFound(format!("nothing here can open {key}")))?;
        toolbox.open(key, version).await?
    };
    let equipped = |tool: Tool| {
        let unreadable = |fault| {
            Error::Invalid(format!("the parameters of {:?} cannot be used: {fault}", tool.offer.name))
        };
        let validator = Validator::new(&tool.offer.parameters).map_err(unreadable)?;
        Ok(Arc::new(Equipped { tool, validator: Some(validator), version: is_member.then_some(version) }))
    };
    tools.into_iter().map(equipped).collect()
}

impl Tool {
    /// An agent as a tool. It takes an objective, and any inputs that the agent names.
    pub fn delegating(name: &str, spec: &AgentSpec) -> Self {
        let objective = json!({"type": "string", "description": "The task, with all that is needed for it."});
        let (mut properties, mut required) = (Map::from_iter([("objective".into(), objective)]), Vec::new());
        for (input, need) in spec.inputs.iter().flatten() {
            properties.entry(input).or_insert(json!({"type": "string"}));
            required.extend((*need == Need::Required).then_some(input.as_str()));
        }
        let parameters = object(properties, if required.is_empty() { &["objective"] } else { &required });
        let description =
            spec.description.clone().unwrap_or_else(|| spec.instructions.chars().take(300).collect());
        let offer = Offer { name: name.into(), description, parameters };
        Self {
            offer,
            supervised: false,
            confirm: false,
            effect: Effect::None,
            scope: None,
            action: Action::Delegate(name.into()),
        }
    }
}
