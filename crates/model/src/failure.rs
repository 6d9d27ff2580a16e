//! Sorts a provider's error into our classes. The status alone is not enough: a 429 may mean an
//! empty account, a 400 a bad key, and a 200 anything.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::{Ending, ModelError, Reply};

const MESSAGE_CHARS: usize = 500;

const OUT_OF_MONEY: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "credit balance is too low",
    "billing_not_active",
    "billing_hard_limit",
    "billing_error",
    "spend_limit_exceeded",
    "spend_limit_reached",
    "usage_limit_exceeded",
    "reached your specified api usage limits",
    "insufficient balance",
    "credits are depleted",
];
const BAD_KEY: &[&str] = &["api_key_invalid", "invalid_api_key", "authentication_error", "api key not valid"];
const BLOCKED: &[&str] = &["content_filter", "content_policy_violation", "invalid_prompt"];
const RATE_LIMIT: &[&str] = &["rate_limit", "slow_down", "resource_exhausted"];
const OVERLOAD: &[&str] = &["overloaded", "high demand", "server busy", "loading model", "at capacity"];
const UNKNOWN_MODEL: &[&str] = &["model_not_found", "deploymentnotfound", "invalid model", "unknown model"];

/// An HTTP response, read whole.
pub(crate) struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// What a response that holds no reply means. Only a blocked prompt is `Ok`: it is a refusal.
pub(crate) fn classify(response: &Response, hide_key: impl Fn(&str) -> String) -> Result<Reply, ModelError> {
    let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    let body = body.get(0).unwrap_or(&body);
    let error = body.get("error").filter(|error| !error.is_null()).unwrap_or(body);
    let said = one_line(&hide_key(&explanation(error, &response.body)));
    let message = format!("HTTP {}: {said}", response.status);

    let status = match (response.status, error["code"].as_u64()) {
        (200..300, Some(code @ 400..600)) => code as u16,
        (status, _) => status,
    };
    let codes = codes(error);
    let words = format!("{codes} {}", said.to_lowercase());
    let any = |text: &str, signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
    let retry_after = retry_after(&response.headers, error, SystemTime::now());
    let busy = any(&words, OVERLOAD) || error["status"] == "UNAVAILABLE" || retry_after.is_some();

    Err(match status {
        402 => ModelError::Quota(message),
        _ if any(&words, OUT_OF_MONEY) => ModelError::Quota(message),
        429 if is_long_term_quota(&codes, &words) => ModelError::Quota(message),
        // One request that is over the whole per-minute allowance will never pass.
        429 if words.contains("request too large") => ModelError::Rejected(message),
        429 | 529 => ModelError::RateLimited { retry_after, message },
        503 if busy => ModelError::RateLimited { retry_after, message },
        401 => ModelError::Auth(message),
        _ if any(&words, BAD_KEY) => ModelError::Auth(message),
        403 => ModelError::Forbidden(message),
        ..500 if any(&codes, BLOCKED) => {
            return Ok(Reply { text: said, ending: Ending::Refused, ..Reply::default() });
        }
        200..300 | 500.. if any(&codes, RATE_LIMIT) || any(&words, OVERLOAD) => {
            ModelError::RateLimited { retry_after, message }
        }
        300..400 => ModelError::Unavailable(format!(
            "HTTP {status}: a redirect, which is never followed; set base_url to the final address"
        )),
        404 | 405 | 410 => {
            ModelError::Unavailable(format!("{message} (check the model's name and base_url)"))
        }
        _ if any(&words, UNKNOWN_MODEL) => ModelError::Unavailable(message),
        407 | 408 => ModelError::Unavailable(message),
        400..500 => ModelError::Rejected(message),
        _ if codes.contains("context_length") => ModelError::Rejected(message),
        200..300 if codes.contains("invalid_request_error") => ModelError::Rejected(message),
        200..300 if body["error"].is_null() => {
            ModelError::Unavailable(format!("not a model's answer (check the type and base_url): {message}"))
        }
        _ => ModelError::Unavailable(message),
    })
}

/// Gemini words its daily and per-minute limits alike; only the quota's id tells them apart.
fn is_long_term_quota(codes: &str, words: &str) -> bool {
    let none_allowed = words
        .split("limit: 0")
        .skip(1)
        .any(|rest| !rest.trim_start_matches('.').starts_with(|next: char| next.is_ascii_digit()));
    codes.contains("perday") || codes.contains("daily") || none_allowed
}

/// The parts of an error that are meant for programs, in lower case.
fn codes(error: &Value) -> String {
    let fields = ["type", "code", "status", "error_code", "details"].map(|field| &error[field]);
    fields.iter().filter(|field| !field.is_null()).map(|field| field.to_string().to_lowercase()).collect()
}

fn explanation(error: &Value, raw: &[u8]) -> String {
    let stated = error.as_str().or(error["message"].as_str()).or(error["detail"].as_str());
    if let Some(stated) = stated {
        return stated.to_owned();
    }
    if !error.is_null() {
        return error.to_string();
    }
    let text = String::from_utf8_lossy(raw);
    if !text.trim_start().starts_with('<') {
        return if text.trim().is_empty() { "an empty body".into() } else { text.into_owned() };
    }
    match text.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>")) {
        Some((title, _)) => format!("an HTML page: {title}"),
        None => "an HTML page".into(),
    }
}

fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.flat_map(|word| " ".chars().chain(word.chars())).skip(1).take(MESSAGE_CHARS).collect()
}

fn retry_after(headers: &HeaderMap, error: &Value, now: SystemTime) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let date = |name: &str| httpdate::parse_http_date(header(name)?).ok();
    let in_milliseconds =
        || Some(seconds(header("retry-after-ms").or(header("x-ms-retry-after-ms"))?)? / 1000);
    // The server's own clock, where it gives it, in case ours differs.
    let as_date =
        || Some(date("retry-after")?.duration_since(date("date").unwrap_or(now)).unwrap_or_default());
    let in_body = || {
        let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
        seconds(delay.strip_suffix('s')?)
    };
    in_milliseconds().or_else(|| seconds(header("retry-after")?)).or_else(as_date).or_else(in_body)
}
