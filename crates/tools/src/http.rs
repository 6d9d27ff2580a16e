//! A call to a web service: arguments go into a request, escaped for where they land, and the response comes back.

use std::{sync::Arc, time::Duration};

use errand_channels::{HttpError, HttpRequest, HttpResponse};
use errand_liquid::{Escape, Options, Rendered, Template};
use errand_people::Profile;
use errand_runs::{
    context,
    tools::{Action, Call, Callable, Effect, Offer, Tool, ToolError},
};
use errand_store::{Problem, Result};
use serde_json::{Map, Value};
use url::Url;

use crate::{ToolSpec, Tools, profile, spec::unfit};

const METHODS: [&str; 6] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];
const MOST_BYTES: usize = 5_000_000;
const LONGEST_EXPRESSION: usize = 500;
/// JMESPath is parsed and evaluated by recursion, a level or two for each of these.
const NESTING_SIGNS: &str = "([{!&*.|=<>";
const MOST_NESTING_SIGNS: usize = 64;

/// What a tool's requests look like.
pub(crate) struct Shape {
    method: String,
    url: Template,
    headers: Vec<(String, Template)>,
    body: Option<(Template, Escape)>,
    parameters: Value,
    extract: Option<jmespath::Expression<'static>>,
    /// Whether a template reads the profile of the run's subject.
    reads_person: bool,
}

impl Shape {
    pub fn compile(spec: &ToolSpec) -> Result<Self, Problem> {
        let method = spec.method.as_deref().unwrap_or("GET").trim().to_uppercase();
        if !METHODS.contains(&method.as_str()) {
            return Err(Problem::at(&["method"], format!("expected one of {}", METHODS.join(", "))));
        }
        let url = spec.url.as_deref().unwrap_or_default().trim();
        if !url
            .split_once("://")
            .is_some_and(|(scheme, _)| matches!(&*scheme.to_lowercase(), "http" | "https"))
        {
            return Err(Problem::at(&["url"], "expected an address that starts with http:// or https://"));
        }
        if spec.body.is_some() && is_safe(&method) {
            return Err(Problem::at(&["body"], format!("a {method} has no body; set the method")));
        }

        let (parameters, mut reads_person) = (spec.parameters()?, false);
        let mut template = |path: &[&str], source: &str| {
            let template = context::parse(path, source)?;
            reads_person |= check_reads(&template, &parameters).map_err(|fault| Problem::at(path, fault))?;
            Ok::<_, Problem>(template)
        };
        let url = template(&["url"], url)?;
        let headers =
            spec.headers.iter().map(|(name, value)| Ok((name.clone(), template(&["headers", name], value)?)));
        let headers = headers.collect::<Result<_, Problem>>()?;
        let body = spec.body.as_ref().map(|body| template(&["body"], body)).transpose()?;
        let extract = spec.extract.as_deref().map(expression).transpose();
        let extract = extract.map_err(|fault| Problem::at(&["extract"], fault))?;
        let body = body.map(|body| (body, body_escape(spec)));
        Ok(Self { method, url, headers, body, parameters, extract, reads_person })
    }

    fn request(
        &self,
        data: &Map<String, Value>,
        key: &str,
        timeout: Duration,
    ) -> Result<HttpRequest, String> {
        let render = |template: &Template, escape| match template
            .render(data, &Options { escape, ..Options::default() })
        {
            Ok(Rendered { aborted: Some(reason), .. }) => Err(format!("the tool declined: {reason}")),
            rendered => rendered.map_err(|fault| format!("the tool's template failed: {fault}")),
        };
        let Rendered { text: address, empty, .. } = render(&self.url, Escape::Url)?;
        // Either would name another resource, such as all orders in place of one.
        if let Some(variable) = empty.first() {
            return Err(format!("the address needs {variable}, which is blank"));
        }
        errand_liquid::check_path(&address)?;
        let mut url = Url::parse(&address).map_err(|fault| format!("the address is no URL: {fault}"))?;

        let arguments = &data["input"];
        let body = match &self.body {
            Some((template, escape)) => Some(well_formed(render(template, *escape)?.text, *escape)?),
            None if is_safe(&self.method) || self.method == "DELETE" => {
                self.add_query(&mut url, arguments);
                None
            }
            None => Some(arguments.to_string()),
        };

        let mut headers = Vec::new();
        for (name, value) in &self.headers {
            headers.push((name.clone(), render(value, Escape::Header)?.text));
        }
        let usual = [
            ("Accept", Some("application/json, */*;q=0.5")),
            ("Content-Type", body.as_ref().map(|_| "application/json")),
            ("Idempotency-Key", Some(key)),
        ];
        for (name, value) in usual {
            if !headers.iter().any(|(given, _)| given.eq_ignore_ascii_case(name)) {
                headers.extend(value.map(|value| (name.into(), value.into())));
            }
        }
        let (method, follow_redirects) = (self.method.clone(), is_safe(&self.method));
        Ok(HttpRequest {
            method,
            url: url.into(),
            headers,
            body,
            timeout,
            max_bytes: MOST_BYTES,
            follow_redirects,
        })
    }

    /// The arguments that no template has placed. None can repeat a parameter that the address has.
    fn add_query(&self, url: &mut Url, arguments: &Value) {
        let templates = || self.headers.iter().map(|(_, value)| value).chain([&self.url]);
        let is_placed = |name: &str| {
            let mut read = templates().flat_map(Template::variables);
            read.any(
                |variable| matches!(&variable.path[..], [root, read, ..] if root == "input" && read == name),
            )
        };
        for (name, value) in arguments.as_object().into_iter().flatten() {
            if is_placed(name) || url.query_pairs().any(|(given, _)| given == **name) {
                continue;
            }
            for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                match value {
                    Value::Null => continue,
                    Value::String(text) => url.query_pairs_mut().append_pair(name, text),
                    other => url.query_pairs_mut().append_pair(name, &other.to_string()),
                };
            }
        }
    }

    /// A success stays one whatever its body, or the model would repeat the call.
    fn read(&self, response: HttpResponse) -> Result<Value, ToolError> {
        let HttpResponse { status, body, .. } = response;
        let succeeded = |but: &str| Value::from(format!("It succeeded (status {status}){but}."));
        match status {
            200..300 if body.trim().is_empty() => Ok(succeeded("")),
            200..300 => Ok(match (serde_json::from_str::<Value>(&body), &self.extract) {
                (Ok(json), None) => json,
                (Err(_), None) => body.into(),
                (Ok(json), Some(expression)) => {
                    match expression.search(json).map(|found| serde_json::to_value(&*found)) {
                        Ok(Ok(found)) => found,
                        _ => succeeded(", but the tool's `extract` does not fit the response"),
                    }
                }
                (Err(_), Some(_)) => succeeded(", but the response is not JSON"),
            }),
            // The usual answer to a form that was accepted.
            303 => Ok(succeeded("")),
            300..400 => Err(ToolError::Failed(format!(
                "the service answered {status}, a redirect, which is refused for a {}",
                self.method
            ))),
            // The last two are Cloudflare's forms of the first two.
            502 | 504 | 520 | 524 => {
                Err(ToolError::Unknown(format!("a gateway lost the service's answer ({status})")))
            }
            _ => Err(ToolError::Failed(format!("the service answered {status}: {:.1000}", body.trim()))),
        }
    }
}

fn is_safe(method: &str) -> bool {
    matches!(method, "GET" | "HEAD")
}

/// Whether it reads the person. Anything but them and the arguments would always be blank.
fn check_reads(template: &Template, parameters: &Value) -> Result<bool, String> {
    if template.has_lookups() {
        return Err("a tool's template cannot look anything up".into());
    }
    let names = parameters["properties"].as_object().filter(|_| parameters["additionalProperties"] == false);
    let mut reads_person = false;
    for variable in template.variables() {
        match &variable.path[..] {
            [root, name, ..] if root == "input" && names.is_some_and(|names| !names.contains_key(name)) => {
                return Err(format!("it reads input.{name}, which is not among the parameters"));
            }
            [root, ..] if Profile::has_variable(root) => reads_person = true,
            [root, ..] if root != "input" => {
                return Err(format!("{root} is unknown; an argument is read as input.{root}"));
            }
            _ => {}
        }
    }
    Ok(reads_person)
}

fn body_escape(spec: &ToolSpec) -> Escape {
    let given = spec.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
    match given.map_or("json".into(), |(_, media_type)| media_type.to_lowercase()) {
        media_type if media_type.contains("json") => Escape::Json,
        media_type if media_type.contains("x-www-form-urlencoded") => Escape::Url,
        media_type if media_type.contains("xml") || media_type.contains("html") => Escape::Html,
        _ => Escape::None,
    }
}

fn well_formed(body: String, escape: Escape) -> Result<String, String> {
    match (escape == Escape::Json).then(|| serde_json::from_str::<serde::de::IgnoredAny>(&body)) {
        Some(Err(fault)) => {
            Err(format!("the tool's body is not JSON ({fault}); a text needs quotes or `| json`"))
        }
        _ => Ok(body),
    }
}

fn expression(text: &str) -> Result<jmespath::Expression<'static>, String> {
    if text.len() > LONGEST_EXPRESSION
        || text.matches(|sign| NESTING_SIGNS.contains(sign)).count() > MOST_NESTING_SIGNS
    {
        return Err(format!(
            "at most {LONGEST_EXPRESSION} characters, with {MOST_NESTING_SIGNS} dots, brackets and operators"
        ));
    }
    jmespath::compile(text)
        .map_err(|fault| format!("not JMESPath: {} (at character {})", fault.reason, fault.offset + 1))
}

struct Service {
    tools: Tools,
    shape: Shape,
    credential: Option<String>,
    timeout: Duration,
}

pub(crate) fn open(tools: &Tools, spec: &ToolSpec) -> Result<Tool> {
    let shape = Shape::compile(spec).map_err(unfit)?;
    let effect = match spec.idempotent {
        _ if is_safe(&shape.method) => Effect::None,
        true => Effect::Repeatable,
        false => Effect::Once,
    };
    let offer =
        Offer { name: String::new(), description: String::new(), parameters: shape.parameters.clone() };
    let (scope, timeout) =
        (shape.reads_person.then_some("people:read"), spec.timeout.map_or(Duration::MAX, |span| span.0));
    let service = Service { tools: tools.clone(), shape, credential: spec.credential.clone(), timeout };
    Ok(Tool {
        offer,
        supervised: false,
        confirm: false,
        effect,
        scope,
        action: Action::Call(Arc::new(service)),
    })
}

#[async_trait::async_trait]
impl Callable for Service {
    async fn call(&self, call: Call<'_>) -> Result<Value, ToolError> {
        let mut data = Map::new();
        if self.shape.reads_person {
            data = profile::subject(&self.tools.db, call.subject).await?.variables();
        }
        data.insert("input".into(), call.arguments.clone());
        let request =
            self.shape.request(&data, call.key, self.timeout.min(call.timeout)).map_err(ToolError::Failed)?;
        match self.tools.web.send(request, self.credential.as_deref()).await {
            Ok(Ok(response)) => self.shape.read(response),
            Ok(Err(HttpError::Failed(cause))) => Err(ToolError::Unknown(cause)),
            Ok(Err(unsent)) => Err(ToolError::Failed(unsent.to_string())),
            Err(unsent) => Err(ToolError::Failed(unsent.to_string())),
        }
    }
}
