//! Definitions as an editor needs them: where each stands, and what is wrong with a draft.

use errand_intake::as_new_if;
use errand_store::{
    Conn, Error, Problem, Result, Time,
    definitions::{self, Head, Key, Standing},
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{
    Definitions, Document,
    apply::{add_new, is_new_input, unresolved},
    document,
};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Definition {
    #[serde(flatten)]
    pub head: Head,
    /// The latest version, which may be a draft.
    #[schemars(with = "Map<String, Value>")]
    pub body: Value,
    #[schemars(with = "Option<Map<String, Value>>")]
    pub published_body: Option<Value>,
    pub used_by: Vec<Key>,
    /// What keeps the latest version from being published.
    pub problems: Vec<Problem>,
    #[schemars(with = "Time")]
    pub updated_at: Timestamp,
    pub updated_by: String,
}

/// A definition in a list, by its latest version.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DefinitionSummary {
    #[serde(flatten)]
    pub head: Head,
    pub description: Option<String>,
    #[schemars(with = "Time")]
    pub updated_at: Timestamp,
    pub updated_by: String,
}

/// One document in both its forms, and its faults.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Checked {
    /// Null if the YAML cannot be read as this kind.
    #[schemars(with = "Option<Map<String, Value>>")]
    pub body: Option<Value>,
    pub yaml: String,
    pub problems: Vec<CheckedProblem>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CheckedProblem {
    #[serde(flatten)]
    pub problem: Problem,
    /// Its line in the YAML, if that was what was checked.
    pub yaml_line: Option<usize>,
}

impl Definitions {
    pub async fn read(&self, key: &Key) -> Result<Definition> {
        let mut conn = self.db.reader().acquire().await?;
        let head = definitions::head(&mut conn, key).await?;
        let latest = definitions::version(&mut conn, key, head.latest).await?;
        let published_body = match head.published {
            Some(number) => Some(definitions::version(&mut conn, key, number).await?.body),
            None => None,
        };
        Ok(Definition {
            head,
            published_body,
            used_by: definitions::used_by(&mut conn, key).await?,
            problems: self.problems(&mut conn, key, &latest.body).await?,
            body: latest.body,
            updated_at: latest.created_at,
            updated_by: latest.author,
        })
    }

    /// Those of one kind, or of all.
    pub async fn summaries(&self, kind: Option<&str>) -> Result<Vec<DefinitionSummary>> {
        kind.map(|kind| self.kind(kind)).transpose().map_err(Error::Invalid)?;
        let summary = |Standing { head, latest, .. }| DefinitionSummary {
            head,
            description: latest.body["description"].as_str().map(str::to_owned),
            updated_at: latest.created_at,
            updated_by: latest.author,
        };
        Ok(definitions::standings(&self.db, kind).await?.into_iter().map(summary).collect())
    }

    /// Saves nothing.
    pub async fn check(&self, key: &Key, body: Value) -> Result<Checked> {
        let problems = self.problems(&mut *self.db.reader().acquire().await?, key, &body).await?;
        let problems =
            problems.into_iter().map(|problem| CheckedProblem { problem, yaml_line: None }).collect();
        Ok(Checked { yaml: document::text(key, &body)?, body: Some(body), problems })
    }

    /// Like [`Self::check`], for YAML that must be the definition `key`.
    pub async fn check_yaml(&self, key: &Key, yaml: String) -> Result<Checked> {
        let unreadable = |problem: Problem, yaml| {
            let problems = vec![CheckedProblem { yaml_line: problem.line, problem }];
            Ok(Checked { body: None, yaml, problems })
        };
        let document = match Document::parse("YAML", &yaml).map(<[_; 1]>::try_from) {
            Ok(Ok([document])) if document.is_paused => {
                let rule = "`paused` is for `errand apply`, and no part of a version; leave it out here";
                return unreadable(Problem::at(&[], rule), yaml);
            }
            Ok(Ok([document])) if document.key == *key => document,
            Ok(_) => {
                let rule =
                    format!("write one definition, with `kind: {}` and `name: {}`", key.kind, key.name);
                return unreadable(Problem::at(&[], rule), yaml);
            }
            Err(Error::Faults(mut faults)) => return unreadable(faults.swap_remove(0).problem, yaml),
            Err(error) => return Err(error),
        };
        let problems = self.problems(&mut *self.db.reader().acquire().await?, key, &document.body).await?;
        let locate = |problem: Problem| CheckedProblem { yaml_line: document.line(&problem.path), problem };
        let problems = problems.into_iter().map(locate).collect();
        let is_new = is_new_input(&mut *self.db.reader().acquire().await?, key, &document.body).await?;
        let body = Some(document.body).filter(|body| as_new_if(is_new, || self.parse(key, body)).is_ok());
        Ok(Checked { problems, body, yaml })
    }

    async fn problems(&self, conn: &mut Conn, key: &Key, body: &Value) -> Result<Vec<Problem>> {
        let is_new = is_new_input(conn, key, body).await?;
        let spec = match as_new_if(is_new, || self.parse(key, body)) {
            Ok(spec) => spec,
            Err(problems) => return Ok(problems),
        };
        let mut problems = as_new_if(is_new, || spec.check(&key.name));
        problems.extend(spec.check_in(conn, &key.name).await?);
        add_new(&mut problems, unresolved(conn, spec.as_ref(), &[], is_new).await?);
        Ok(problems)
    }
}
