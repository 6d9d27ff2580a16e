//! A trigger, as a person types it.

use errand_catalogs::{Catalog, CatalogSpec};
use errand_filter::Filter;
use errand_journeys::{Period, Schedule, WallTime};
use errand_runs::{Mode, agent::AgentSpec};
use errand_store::{Conn, Problem, Reference, Result, Spec};
use indexmap::IndexMap;
use jiff::civil;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{IdentitySpec, language, mapping};

const MOST_RECORDS: u32 = 1000;

/// Sets an agent to work when something happens.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TriggerSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub when: When,
    pub agent: String,
    /// Liquid over `record`, or over `event` and the person's attributes.
    pub objective: String,
    /// Facts for the agent, by name. Each is Liquid.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub context: IndexMap<String, String>,
    /// `non_interactive` when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// The email address of the colleague whose assistant panel shows its conversations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notify: Option<String>,
    /// A channel identity, which posts the agent's messages on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<Limits>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
#[schemars(rename = "TriggerWhen")]
pub enum When {
    Record {
        catalog: String,
        /// `created_or_changed` when absent.
        #[serde(skip_serializing_if = "Option::is_none")]
        on: Option<On>,
        #[serde(rename = "if", skip_serializing_if = "Option::is_none")]
        filter: Option<Filter>,
    },
    Event {
        event: String,
        /// Over the event's properties.
        #[serde(rename = "if", skip_serializing_if = "Option::is_none")]
        filter: Option<Filter>,
    },
    Schedule {
        /// Such as `2027-03-01T09:00`, in the workspace's time zone.
        #[schemars(with = "String")]
        at: WallTime,
        #[serde(skip_serializing_if = "Option::is_none")]
        every: Option<Period>,
        /// The last day.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(with = "Option<String>")]
        until: Option<civil::Date>,
        /// With one, it fires for each record that passes.
        #[serde(skip_serializing_if = "Option::is_none")]
        catalog: Option<String>,
        #[serde(rename = "if", skip_serializing_if = "Option::is_none")]
        filter: Option<Filter>,
        /// The most records each time; 10 when absent.
        #[serde(skip_serializing_if = "Option::is_none")]
        limit: Option<u32>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "RecordChange")]
pub enum On {
    Created,
    Changed,
    CreatedOrChanged,
}

/// The most firings in 15 minutes.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TriggerLimits")]
pub struct Limits {
    /// For one record or person; 5 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_subject: Option<u32>,
    /// 10,000 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<u32>,
}

impl When {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Record { .. } => "record",
            Self::Event { .. } => "event",
            Self::Schedule { .. } => "schedule",
        }
    }

    pub fn schedule(&self) -> Option<Schedule> {
        let &Self::Schedule { at, every, until, .. } = self else { return None };
        Some(Schedule { at: Some(at), every, until, local_time: false })
    }

    pub fn catalog(&self) -> Option<&str> {
        match self {
            Self::Record { catalog, .. } => Some(catalog),
            Self::Event { .. } => None,
            Self::Schedule { catalog, .. } => catalog.as_deref(),
        }
    }

    pub fn filter(&self) -> Option<&Filter> {
        let (Self::Record { filter, .. } | Self::Event { filter, .. } | Self::Schedule { filter, .. }) = self;
        filter.as_ref()
    }

    fn fault(&self) -> Option<(&'static str, String)> {
        match self {
            Self::Event { event, .. } if event.trim().is_empty() => Some(("event", "name an event".into())),
            Self::Schedule { catalog: None, filter, limit, .. } if filter.is_some() || limit.is_some() => {
                Some(("catalog", "say which catalog the records are in".into()))
            }
            Self::Schedule { limit: Some(limit), .. } if !(1..=MOST_RECORDS).contains(limit) => {
                Some(("limit", format!("from 1 to {MOST_RECORDS}")))
            }
            _ => self.schedule()?.fault().map(|(field, fault)| (field, fault.into())),
        }
    }
}

impl Spec for TriggerSpec {
    const KIND: &'static str = "trigger";
    const CAN_PAUSE: bool = true;

    fn check(&self, _name: &str) -> Vec<Problem> {
        let Limits { per_subject, total } = self.limits.unwrap_or_default();
        let problems = [
            self.when.fault().map(|(field, fault)| Problem::at(&["when", field], fault)),
            self.objective
                .trim()
                .is_empty()
                .then(|| Problem::at(&["objective"], "say what the agent is to do")),
            mapping::problem(&["objective"], &self.objective),
            self.language
                .as_deref()
                .and_then(|it| language::code(it).err())
                .map(|fault| Problem::at(&["language"], fault)),
            self.notify
                .as_ref()
                .filter(|it| !it.contains('@'))
                .map(|_| Problem::at(&["notify"], "expected an email address")),
            [per_subject, total]
                .contains(&Some(0))
                .then(|| Problem::at(&["limits"], "at least 1; pause the trigger to stop it")),
        ];
        let context = self.context.iter().map(|(name, source)| mapping::problem(&["context", name], source));
        problems.into_iter().chain(context).flatten().collect()
    }

    async fn check_in(&self, conn: &mut Conn, _name: &str) -> Result<Vec<Problem>> {
        let Some((catalog, filter)) = self.when.catalog().zip(self.when.filter()) else {
            return Ok(Vec::new());
        };
        let fault = Catalog::lacks(conn, catalog, &filter.fields()).await?;
        Ok(fault.map(|fault| Problem::at(&["when", "if"], fault)).into_iter().collect())
    }

    async fn take_effect(&self, tx: &mut Conn, name: &str, now: i64) -> Result<()> {
        super::standing::take_effect(self, tx, name, now).await
    }

    fn references(&self) -> Vec<Reference> {
        let catalog = |name| Reference {
            within: vec!["catalog".into()],
            ..Reference::new("when", CatalogSpec::KIND, name)
        };
        let identity = self.identity.iter().map(|name| Reference::new("identity", IdentitySpec::KIND, name));
        let agent = Reference::new("agent", AgentSpec::KIND, &self.agent);
        [agent].into_iter().chain(self.when.catalog().map(catalog)).chain(identity).collect()
    }
}
