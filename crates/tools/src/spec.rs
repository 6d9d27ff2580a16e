//! A tool, as a person defines it.

use errand_catalogs::{CatalogSpec, Catalogs};
use errand_filter::Filter;
use errand_people::{OWN_EVENTS, attributes};
use errand_runs::{
    agent::{AgentSpec, Validator, expand_schema},
    context::CredentialSpec,
    quantity::Span,
    tools::{KNOWLEDGE_SOURCE, TOOL},
};
use errand_store::{Conn, Error, Fault, Problem, Reference, Result, Spec};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{http, records};

const MOST_RECORDS: usize = 100;
const LONGEST_DESCRIPTION: usize = 4000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolType {
    #[default]
    Http,
    LookUpRecords,
    CreateRecord,
    UpdateRecord,
    DeleteRecord,
    GetProfile,
    UpdateProfile,
    LogEvent,
    SearchKnowledge,
    Mcp,
    Agent,
}

/// Something that agents can call. Which fields apply depends on its type.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolSpec {
    #[serde(rename = "type")]
    pub tool_type: ToolType,
    /// What the model is told of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// GET, HEAD, POST, PUT, PATCH or DELETE; GET when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// For HTTP, Liquid in which `input.NAME` is an argument. For MCP, the server's address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The values are Liquid.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub headers: IndexMap<String, String>,
    /// Liquid. When absent, the arguments are the JSON body, or the query of a GET, HEAD or DELETE.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credential: Option<String>,
    /// A JMESPath expression. The model sees only what it picks from the response.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extract: Option<String>,
    /// Whether the service acts only once on requests with the same Idempotency-Key.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub idempotent: bool,
    /// What is left of the run's time when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub catalog: Option<String>,
    /// The only columns that it reads or writes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// Only records that pass.
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub filter: Option<Filter>,
    /// A column of external ids. The tool then reaches only the records of the person whom the run is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// Records in one answer, from 1 to 100; 10 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
    /// The only attributes that it reads or writes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
    /// A knowledge source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// In place of `url`: a program in the operator's file of MCP servers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// Which of the MCP server's tools are offered; all when absent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The JSON Schema of its arguments, in which `fields` is short for an object of required properties.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<Value>,
    /// Whether staff must approve each call.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub supervised: bool,
    /// Whether the customer in a chat must agree to each call. Anywhere else it counts as supervised.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub confirm: bool,
    /// Parameters that the model never sees, each with what fills it: `external_id`, another attribute of the
    /// person whom the run is about, or `workflow.NAME`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub pinned: IndexMap<String, String>,
    /// In a chat, a parameter with a name such as `email` or `customer_id` must hold the customer's own, unless
    /// it is one of these. A catalog's column with such a name needs an `owner`, unless it is one of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unpinned: Vec<String>,
}

impl ToolType {
    /// The fields that it needs, and those that it may have.
    fn fields(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Http => (
                &["url"],
                &[
                    "method",
                    "headers",
                    "body",
                    "credential",
                    "parameters",
                    "extract",
                    "idempotent",
                    "timeout",
                    "pinned",
                    "unpinned",
                ],
            ),
            Self::LookUpRecords => (&["catalog", "fields"], &["where", "owner", "limit", "unpinned"]),
            Self::CreateRecord => (&["catalog", "fields"], &["owner"]),
            Self::UpdateRecord => (&["catalog", "fields"], &["where", "owner", "unpinned"]),
            Self::DeleteRecord => (&["catalog"], &["where", "owner", "unpinned"]),
            Self::GetProfile | Self::UpdateProfile => (&["attributes"], &[]),
            Self::LogEvent => (&["event"], &["parameters", "pinned", "unpinned"]),
            Self::SearchKnowledge => (&["source"], &[]),
            Self::Mcp => (&[], &["url", "credential", "server", "only", "pinned", "unpinned"]),
            Self::Agent => (&["agent"], &[]),
        }
    }
}

impl ToolSpec {
    /// As plain JSON Schema. Arguments that it does not name are refused, unless it says otherwise.
    pub(crate) fn parameters(&self) -> Result<Value, Problem> {
        let at = &["parameters"];
        let mut schema = self.parameters.as_ref().map_or(Ok(json!({})), |typed| expand_schema(typed, at))?;
        let keywords =
            schema.as_object_mut().filter(|schema| schema.get("type").is_none_or(|it| it == "object"));
        let keywords = keywords
            .ok_or_else(|| Problem::at(at, "expected named arguments, as in {fields: {order: string}}"))?;
        keywords.insert("type".into(), "object".into());
        if !["$ref", "allOf", "anyOf", "oneOf"].iter().any(|keyword| keywords.contains_key(*keyword)) {
            keywords.entry("properties").or_insert(json!({}));
            keywords.entry("additionalProperties").or_insert(false.into());
        }
        Validator::new(&schema).map_err(|fault| Problem::at(at, fault))?;
        Ok(schema)
    }

    fn misplaced_fields(&self) -> Vec<Problem> {
        let (needed, optional) = self.tool_type.fields();
        let body = serde_json::to_value(self).unwrap_or_default();
        let (kind, takes) = (body["type"].as_str().unwrap_or_default(), [needed, optional].concat());
        let missing = needed.iter().filter(|field| body[field].is_null() || body[field] == "");
        let given = body.as_object().into_iter().flat_map(|body| body.keys().map(String::as_str));
        let stray = given.filter(|field| {
            !["type", "description", "supervised", "confirm"].contains(field) && !takes.contains(field)
        });
        missing
            .map(|field| Problem::at(&[field], format!("a tool of type {kind} needs {field}")))
            .chain(stray.map(|field| {
                Problem::at(&[field], format!("a tool of type {kind} takes only: {}", takes.join(", ")))
            }))
            .collect()
    }

    /// Whether it passes this attribute of the person's on to a service.
    pub(crate) fn relies_on(&self, attribute: &str) -> bool {
        let sources = self.url.iter().chain(&self.body).chain(self.headers.values());
        let reads = |template: errand_liquid::Template| {
            let mut paths = template.variables().iter().map(|variable| &variable.path[..]);
            paths.any(
                |path| matches!(path, [root, name, ..] if root == "custom_attribute" && name == attribute),
            )
        };
        self.pinned.values().any(|source| source == attribute)
            || sources.filter_map(|source| errand_runs::context::parse(&[], source).ok()).any(reads)
    }

    /// An MCP server's parameters are known only once it is asked.
    fn fault_in_pin(&self, name: &str, source: &str) -> Option<String> {
        let is_known = self.parameters().is_ok_and(|schema| schema["properties"].get(name).is_some());
        if !is_known && self.tool_type != ToolType::Mcp {
            return Some(format!("{name:?} is not among the parameters"));
        }
        let attribute = source.strip_prefix(crate::binding::OF_WORKFLOW).unwrap_or(source);
        attribute.trim().is_empty().then(|| format!("say what fills {name:?}, such as external_id or email"))
    }

    fn faulty_values(&self) -> Vec<Problem> {
        let unless = |holds: bool, fault: &str| (!holds).then(|| fault.to_owned());
        let is_mcp = self.tool_type == ToolType::Mcp;
        let is_web =
            |url: &String| url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        let is_own_event = self.event.as_deref().is_some_and(|event| OWN_EVENTS.contains(&event));
        let is_brief = self.description.as_ref().is_none_or(|text| text.len() <= LONGEST_DESCRIPTION);
        let faults = [
            ("description", unless(is_brief, "at most 4KB")),
            (
                "limit",
                unless(self.limit.is_none_or(|limit| (1..=MOST_RECORDS).contains(&limit)), "from 1 to 100"),
            ),
            (
                "url",
                unless(
                    !is_mcp || self.url.is_some() != self.server.is_some(),
                    "give either a url or a server",
                ),
            ),
            (
                "url",
                unless(!is_mcp || self.url.iter().all(is_web), "expected an http:// or https:// address"),
            ),
            (
                "credential",
                unless(
                    self.credential.is_none() || self.server.is_none(),
                    "only a server with a url takes one",
                ),
            ),
            ("attributes", self.attributes.iter().find_map(|name| attributes::check_name(name).err())),
            ("event", self.event.as_ref().and_then(|name| attributes::check_name(name).err())),
            ("pinned", self.pinned.iter().find_map(|(name, source)| self.fault_in_pin(name, source))),
            ("event", unless(!is_own_event, "Errand logs events of that name itself; choose another")),
        ];
        faults.into_iter().filter_map(|(field, fault)| Some(Problem::at(&[field], fault?))).collect()
    }
}

impl Spec for ToolSpec {
    const KIND: &'static str = TOOL;

    fn check(&self, _name: &str) -> Vec<Problem> {
        let mut problems = self.misplaced_fields();
        if problems.is_empty() {
            problems = self.faulty_values();
            problems.extend(match self.tool_type {
                ToolType::Http => http::Shape::compile(self).err(),
                _ => self.parameters().err(),
            });
        }
        problems
    }

    /// A catalog that has had no import yet has no columns to check against.
    async fn check_in(&self, conn: &mut Conn, _name: &str) -> Result<Vec<Problem>> {
        let Some(catalog) = &self.catalog else { return Ok(Vec::new()) };
        let columns = Catalogs::columns_in(conn, catalog).await?;
        Ok(if columns.is_empty() { None } else { records::Reach::new(self, columns).err() }
            .into_iter()
            .collect())
    }

    fn references(&self) -> Vec<Reference> {
        let named = [
            ("credential", CredentialSpec::KIND, &self.credential),
            ("catalog", CatalogSpec::KIND, &self.catalog),
            ("source", KNOWLEDGE_SOURCE, &self.source),
            ("agent", AgentSpec::KIND, &self.agent),
        ];
        named
            .iter()
            .filter_map(|(field, kind, name)| Some(Reference::new(field, kind, name.as_ref()?)))
            .collect()
    }
}

/// For a fault that shows only when the tool is opened.
pub(crate) fn unfit(problem: Problem) -> Error {
    Error::Invalid(Fault { place: "the tool".into(), problem }.to_string())
}
