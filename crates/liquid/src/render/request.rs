//! Makes a `connected_content` request, escaping the data in each part for that part.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value as Json};

use crate::{
    Escape, HttpRequest,
    budget::Budget,
    error::{Fallible, quoted},
    filters::form_decode,
    value::Text,
};

const GET_CACHE_SECONDS: i64 = 5 * 60;
const MAX_CACHE_SECONDS: i64 = 4 * 60 * 60;
const FORM: &str = "application/x-www-form-urlencoded";

pub(super) struct Parts<'a> {
    pub url: Text<'a>,
    pub method: Option<Text<'a>>,
    pub headers: Option<Text<'a>>,
    pub body: Option<Text<'a>>,
    pub content_type: Option<Text<'a>>,
    pub credentials: Option<Text<'a>>,
    pub cache_max_age: Option<i64>,
}

impl Parts<'_> {
    pub fn request(self, budget: &Budget) -> Fallible<HttpRequest> {
        let method = self.method.as_deref().unwrap_or("GET").to_ascii_uppercase();
        if method != "GET" && method != "POST" {
            return Err(format!("the method must be GET or POST, found {}", quoted(&method)));
        }
        let mut headers = self.headers.map_or(Ok(Vec::new()), |text| headers(&text, budget))?;
        let in_headers = headers.extract_if(.., |(name, _)| name.eq_ignore_ascii_case("content-type")).last();
        let content_type = (self.content_type.map(|given| Escape::Header.apply(&given)))
            .or(in_headers.map(|(_, given)| given))
            .or(self
                .body
                .as_ref()
                .map(|body| if is_json(body) { "application/json" } else { FORM }.to_owned()));
        let body = self.body.map(|text| body(&text, content_type.as_deref().unwrap_or(FORM), budget));
        headers.extend(content_type.map(|content_type| ("Content-Type".to_owned(), content_type)));

        let seconds = self.cache_max_age.unwrap_or(if method == "GET" { GET_CACHE_SECONDS } else { 0 });
        Ok(HttpRequest {
            method,
            url: url(&self.url, budget)?,
            headers,
            body: body.transpose()?,
            credentials: self.credentials.map(|name| name.to_string()),
            cache_for: (seconds > 0)
                .then(|| Duration::from_secs(seconds.min(MAX_CACHE_SECONDS).unsigned_abs())),
        })
    }
}

fn url(text: &Text, budget: &Budget) -> Fallible<String> {
    let url = text.keep(text.trim()).escaped(Escape::Url, budget)?;
    if !url.split_once("://").is_some_and(|(scheme, _)| matches!(&*scheme.to_lowercase(), "http" | "https")) {
        return Err("the URL must start with http:// or https://; a whole URL from data needs `| raw`".into());
    }
    check_path(&url).map(|()| url)
}

/// For a rendered URL: no escaping stops a value of `..` from climbing out of its place in the path.
pub fn check_path(url: &str) -> Result<(), String> {
    let mut segments = url.split(['?', '#']).take(1).flat_map(|path| path.split('/'));
    if segments.any(|segment| matches!(&*percent_decode_str(segment).decode_utf8_lossy(), "." | "..")) {
        return Err("the URL's path has a `.` or `..` segment".into());
    }
    Ok(())
}

fn headers(text: &Text, budget: &Budget) -> Fallible<Vec<(String, String)>> {
    let headers: Map<String, Json> = serde_json::from_str(&text.escaped(Escape::Json, budget)?)
        .map_err(|error| format!("`:headers` must be a JSON object: {error}"))?;
    let header = |(name, value): (String, Json)| {
        let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
        if name.is_empty() || !name.bytes().all(is_token) {
            return Err(format!("{} is not a header's name", quoted(&name)));
        }
        Ok((name, value.as_str().map_or_else(|| value.to_string(), |value| Escape::Header.apply(value))))
    };
    headers.into_iter().map(header).collect()
}

/// Whether the body was written as JSON. Data that merely starts with a bracket does not count.
fn is_json(body: &Text) -> bool {
    let first = body.runs().find(|(run, _)| !run.trim_start().is_empty());
    first.is_some_and(|(run, safe)| safe.covers(Escape::Json) && run.trim_start().starts_with(['{', '[']))
}

fn body(text: &Text, content_type: &str, budget: &Budget) -> Fallible<String> {
    let content_type = content_type.to_ascii_lowercase();
    let escape = match content_type {
        _ if is_json(text) => Escape::Json,
        kind if kind.contains("json") => return form_as_json(&text.escaped(Escape::Url, budget)?),
        kind if kind.contains("xml") || kind.contains("html") => Escape::Html,
        kind if kind.contains(FORM) => Escape::Url,
        _ => Escape::None,
    };
    text.escaped(escape, budget)
}

/// Braze sends `a=1&b=2` as `{"a":"1","b":"2"}` when the content type is JSON.
fn form_as_json(form: &str) -> Fallible<String> {
    let field = |pair: &str| {
        let (name, value) = pair
            .split_once('=')
            .ok_or("a JSON `:body` must be JSON or `name=value` pairs; JSON text from data needs `| raw`")?;
        Ok((form_decode(name)?, Json::String(form_decode(value)?)))
    };
    form.split('&').map(field).collect::<Fallible<Map<_, _>>>().map(|fields| Json::Object(fields).to_string())
}
