//! What each column of a file of cases is for.

use errand_runs::agent::Agent;
use errand_tabular::Layout;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TestColumn")]
pub struct Use {
    pub name: String,
    pub role: Role,
    /// The agent's name for the input or the output. Null for the whole output.
    pub field: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "TestColumnRole")]
pub enum Role {
    Input,
    Expected,
    Name,
    Language,
    Rubric,
    Scenario,
    Message,
    /// The external id of the person whom the case is about.
    About,
    Unused,
}

type Purpose = (Role, Option<String>);

/// What the user says comes first, then the inputs that the agent names, then the headers.
pub(super) fn assign(layout: &Layout, agent: &Agent, expect: &[String]) -> Result<Vec<Use>, String> {
    let names: Vec<_> = layout.columns.iter().map(|column| column.name.as_str()).collect();
    let outputs = agent.output.fields().unwrap_or_default();
    let mut purposes: Vec<Option<Purpose>> = vec![None; names.len()];
    for pair in expect {
        let (field, column) = pair.split_once('=').unwrap_or(("", pair));
        let unknown = || format!("there is no column {column:?}; there are {}", names.join(", "));
        let index = layout.find(column).ok_or_else(unknown)?;
        let unclear = || format!("say FIELD={column}, where FIELD is one of {}", outputs.join(", "));
        purposes[index] = Some(expected(field, &outputs).ok_or_else(unclear)?);
    }

    let is_simulation = layout.find("scenario").is_some();
    let takes_all = agent.spec.inputs.is_none();
    for slot in agent.bind(&names).slots.into_iter().filter(|slot| !takes_all || slot.read) {
        match slot.source {
            Some(index) => drop(purposes[index].get_or_insert((Role::Input, Some(slot.name)))),
            None if slot.required && !is_simulation => {
                return Err(format!(
                    "the agent needs a column {:?}; there are {}",
                    slot.name,
                    names.join(", ")
                ));
            }
            None => {}
        }
    }

    let mut uses: Vec<Use> = Vec::new();
    for (name, given) in names.iter().zip(&purposes) {
        let other = if takes_all { (Role::Input, Some((*name).to_owned())) } else { (Role::Unused, None) };
        let (role, field) = match (given, by_header(name, &outputs, takes_all, is_simulation)?) {
            (Some(given), _) => given.clone(),
            // A right answer is never shown to the agent, even if another column was chosen for it.
            (None, Some(found)) if purposes.contains(&Some(found.clone())) => (Role::Unused, None),
            (None, found) => found.unwrap_or(other),
        };
        let is_same = |it: &&Use| role == Role::Expected && (it.role, &it.field) == (role, &field);
        if let Some(first) = uses.iter().find(is_same) {
            return Err(format!(
                "both {:?} and {name:?} hold the same right answer; say which is expected",
                first.name
            ));
        }
        uses.push(Use { name: (*name).into(), role, field });
    }
    Ok(uses)
}

/// With no field named, it is the only one, or else the whole output.
fn expected(field: &str, outputs: &[&str]) -> Option<Purpose> {
    let found = match (field.trim(), outputs) {
        ("", [only]) => Some(*only),
        ("", _) | (_, []) => None,
        (field, _) => Some(*outputs.iter().find(|output| plain(output) == plain(field))?),
    };
    Some((Role::Expected, found.map(Into::into)))
}

/// One spelling for `Expected intent`, `expected.intent` and `expected_intent`.
fn plain(header: &str) -> String {
    header.trim().to_lowercase().replace([' ', '.', '-'], "_")
}

/// Whether a column or an input of this name holds a person's external id.
pub(crate) fn is_external_id(name: &str) -> bool {
    ["external_id", "user", "user_id", "customer_id"].contains(&plain(name).as_str())
}

fn by_header(
    header: &str,
    outputs: &[&str],
    takes_all: bool,
    is_simulation: bool,
) -> Result<Option<Purpose>, String> {
    let word = plain(header);
    if outputs.iter().any(|output| plain(output) == word) {
        return Ok(expected(header, outputs));
    }
    let role = match word.as_str() {
        "expected" | "expected_output" | "expected_answer"
            if !outputs.iter().any(|it| word.ends_with(&plain(it))) =>
        {
            return Ok(expected("", outputs));
        }
        "case" => Role::Name,
        "name" if !takes_all => Role::Name,
        _ if !takes_all && is_external_id(header) => Role::About,
        "language" => Role::Language,
        "rubric" => Role::Rubric,
        "scenario" => Role::Scenario,
        "message" if is_simulation => Role::Message,
        other => {
            let unknown =
                || format!("the column {header:?} names no output of the agent: {}", outputs.join(", "));
            let field = other.strip_prefix("expected_");
            return field.map(|field| expected(field, outputs).ok_or_else(unknown)).transpose();
        }
    };
    Ok(Some((role, None)))
}
