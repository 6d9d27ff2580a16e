//! What an agent may answer, found without running it: from its log, its examples, its schema and its fallback.

use errand_people::ProfileId;
use errand_runs::{State, agent::strings};
use errand_store::{Db, Result};
use serde_json::{Value, json};

use super::{Known, guess};
use crate::draft::{Published, without_liquid};

const MOST_RUNS: i64 = 20;
const DEEPEST: u32 = 6;

pub(super) struct Answers<'a> {
    published: &'a Published,
    /// Those that are about nobody, newest first.
    common: Vec<Value>,
    /// One about a person goes only into that person's messages.
    pub personal: Vec<(ProfileId, Value)>,
}

impl<'a> Answers<'a> {
    pub async fn find(db: &Db, published: &'a Published) -> Result<Self> {
        // A conversation can be deleted with no subject to its runs, and a test may have had another model.
        let query = sqlx::query_as::<_, (i64, String, Option<String>, Option<String>)>(
            "SELECT version, state, subject, output FROM (
                 SELECT id, created_at, version, state, subject, output, source, parent FROM runs
                 WHERE agent = $1 ORDER BY created_at DESC, id DESC LIMIT $2
             ) AS recent
             WHERE parent IS NULL AND source NOT LIKE 'test:%' AND source NOT LIKE 'chat:%'
                 AND NOT EXISTS (SELECT 1 FROM conversation_runs WHERE run = recent.id)
             ORDER BY created_at DESC, id DESC",
        );
        let (agent, mut answers) =
            (&published.agent, Self { published, common: Vec::new(), personal: Vec::new() });
        for (version, state, subject, output) in
            query.bind(&agent.name).bind(MOST_RUNS).fetch_all(db.reader()).await?
        {
            let Some(output) =
                output.filter(|_| version == published.version && state == State::Succeeded.as_str())
            else {
                continue;
            };
            let output = serde_json::from_str(&output)?;
            match subject {
                Some(subject) => {
                    answers.personal.extend(ProfileId::of_subject(&subject).map(|id| (id, output)))
                }
                None if !answers.common.contains(&output) => answers.common.push(output),
                None => {}
            }
        }
        let examples = agent.spec.examples.iter().map(|example| example.output.clone());
        answers.common.extend(examples.filter(|output| agent.breach(output).is_none()));
        Ok(answers)
    }

    /// Another for each `variation`, while there are more.
    pub fn usual(&self, name: &str, person: Option<ProfileId>, variation: usize) -> Known {
        let own = self.personal.iter().find(|(id, _)| Some(*id) == person).map(|(_, output)| output);
        match own.or(self.common.get(variation)).or(person.and(self.common.first())) {
            Some(output) => Known { value: output.clone(), is_guessed: false },
            None => Known {
                value: of_schema(self.published.agent.output.schema(), name, variation, 0),
                is_guessed: true,
            },
        }
    }

    /// Null without a fallback.
    pub fn after_failing(&self) -> Known {
        let typed = self.published.agent.spec.fallback.clone().unwrap_or_default();
        let mut value = typed.clone();
        for (pointer, source) in strings(&typed) {
            value.pointer_mut(&pointer).into_iter().for_each(|place| *place = without_liquid(source).into());
        }
        Known { is_guessed: value != typed, value }
    }
}

fn of_schema(schema: &Value, name: &str, variation: usize, depth: u32) -> Value {
    let within = |schema, name| of_schema(schema, name, variation, depth + 1);
    if let Some(values) = schema["enum"].as_array().filter(|values| !values.is_empty()) {
        return values[variation % values.len()].clone();
    }
    match (schema["type"].as_str(), schema["properties"].as_object()) {
        _ if depth > DEEPEST => guess(name),
        (_, Some(fields)) => fields.iter().map(|(name, field)| (name.clone(), within(field, name))).collect(),
        (Some("array"), _) => json!([within(&schema["items"], name)]),
        (Some("number" | "integer"), _) => {
            schema.get("maximum").or(schema.get("minimum")).cloned().unwrap_or(json!(1))
        }
        (Some("boolean"), _) => variation.is_multiple_of(2).into(),
        _ => guess(name),
    }
}
