//! Subscription groups: lists that a person joins and leaves, each on one medium.

use errand_store::{Conn, Problem, Result, Spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Medium, Topic, attributes::excerpt};

/// A list that people join and leave. Nobody is in it until they join.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupSpec {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    pub medium: Medium,
    /// What API calls may name it by, besides its name: its id in Braze, for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_id: Option<String>,
}

impl Spec for GroupSpec {
    const KIND: &'static str = "subscription_group";

    async fn check_in(&self, conn: &mut Conn, name: &str) -> Result<Vec<Problem>> {
        let ids = |name, spec: &Self| [Some(String::from(name)), spec.api_id.clone()].into_iter().flatten();
        let groups = Groups::load(conn).await?;
        let others = groups.0.iter().filter(|(other, _)| other != name);
        let clashes = others.filter_map(|(other, spec)| {
            let id = ids(other.as_str(), spec).find(|id| ids(name, self).any(|own| own == *id))?;
            Some(Problem::at(&["api_id"], format!("{id:?} already stands for the group {other}")))
        });
        Ok(clashes.collect())
    }
}

/// The published groups, by name.
#[derive(Debug, Default)]
pub struct Groups(pub Vec<(String, GroupSpec)>);

impl Groups {
    pub async fn load(conn: &mut Conn) -> Result<Self> {
        let query = sqlx::query_as(
            "SELECT d.name, body FROM definitions AS d JOIN definition_versions AS v
                 ON (v.kind, v.name, v.version) = (d.kind, d.name, published)
             WHERE d.kind = $1 AND state <> 'archived' ORDER BY d.name",
        );
        let rows: Vec<(String, String)> = query.bind(GroupSpec::KIND).fetch_all(conn).await?;
        let groups = rows.into_iter().map(|(name, body)| Ok((name, serde_json::from_str(&body)?)));
        groups.collect::<Result<_>>().map(Self)
    }

    /// The group that has this name or `api_id`.
    pub fn topic(&self, id: &str) -> Result<Topic, String> {
        let found = self.0.iter().find(|(name, spec)| name == id || spec.api_id.as_deref() == Some(id));
        let (name, spec) =
            found.ok_or_else(|| format!("no subscription group has the name or api_id {:?}", excerpt(id)))?;
        Ok(Topic { medium: spec.medium, group: Some(name.clone()) })
    }
}
