//! Error responses, with each provider's status, envelope and codes.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use super::{
    call::{Call, Format},
    play::Failure,
};

pub(super) fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

pub(super) fn response(format: Format, call: &Call, failure: &Failure) -> Response {
    let message = match failure {
        // Gemini words a passing limit and a lasting one alike.
        Failure::RateLimited(_) if format != Format::Gemini => "Rate limit reached for requests.".into(),
        Failure::RateLimited(_) | Failure::OutOfMoney => {
            "You exceeded your current quota, please check your plan and billing details.".into()
        }
        Failure::Overloaded => "The model is overloaded. Please try again later.".into(),
        Failure::BadKey => {
            format!("Incorrect API key provided: {}.", call.api_key.as_deref().unwrap_or("none"))
        }
        Failure::UnknownModel => format!("The model `{}` does not exist.", call.model),
        Failure::ServerError => "The server had an error while processing your request.".into(),
        Failure::BadRequest(message) => message.clone(),
    };
    let (code, body) = match format {
        Format::Chat | Format::Responses => openai(failure, &message),
        Format::Anthropic => anthropic(failure, &message),
        Format::Gemini => gemini(failure, &message),
    };
    let mut response = (status(code), Json(body)).into_response();
    if let (Failure::RateLimited(Some(wait)), false) = (failure, format == Format::Gemini) {
        let headers = response.headers_mut();
        headers.insert("retry-after", (wait.as_secs_f64().ceil() as u64).into());
        if wait.subsec_nanos() > 0 {
            headers.insert("retry-after-ms", (wait.as_millis() as u64).into());
        }
    }
    response
}

fn openai(failure: &Failure, message: &str) -> (u16, Value) {
    let (status, kind, code) = match failure {
        Failure::RateLimited(_) => (429, "requests", Some("rate_limit_exceeded")),
        Failure::Overloaded => (503, "server_error", Some("server_is_overloaded")),
        Failure::BadKey => (401, "invalid_request_error", Some("invalid_api_key")),
        Failure::OutOfMoney => (429, "insufficient_quota", Some("credit_balance_exhausted")),
        Failure::UnknownModel => (404, "invalid_request_error", Some("model_not_found")),
        Failure::ServerError => (500, "server_error", None),
        Failure::BadRequest(_) => (400, "invalid_request_error", None),
    };
    (status, json!({"error": {"message": message, "type": kind, "param": null, "code": code}}))
}

fn anthropic(failure: &Failure, message: &str) -> (u16, Value) {
    let (status, kind) = match failure {
        Failure::RateLimited(_) | Failure::OutOfMoney => (429, "rate_limit_error"),
        Failure::Overloaded => (529, "overloaded_error"),
        Failure::BadKey => (401, "authentication_error"),
        Failure::UnknownModel => (404, "not_found_error"),
        Failure::ServerError => (500, "api_error"),
        Failure::BadRequest(_) => (400, "invalid_request_error"),
    };
    let mut error = json!({"type": kind, "message": message});
    if let Failure::OutOfMoney = failure {
        error["details"] = json!({"error_code": "enforced_spend_limit_reached"});
    }
    (status, json!({"type": "error", "error": error, "request_id": "req_mock"}))
}

fn gemini(failure: &Failure, message: &str) -> (u16, Value) {
    let kind = |name: &str| format!("type.googleapis.com/google.rpc.{name}");
    let quota = |id: &str| json!({"@type": kind("QuotaFailure"), "violations": [{"quotaId": id}]});
    let retry = |seconds: f64| json!({"@type": kind("RetryInfo"), "retryDelay": format!("{seconds}s")});
    let (code, status, details) = match failure {
        Failure::RateLimited(wait) => {
            let mut details = vec![quota("GenerateRequestsPerMinutePerProjectPerModel")];
            details.extend(wait.map(|wait| retry(wait.as_secs_f64())));
            (429, "RESOURCE_EXHAUSTED", details)
        }
        Failure::OutOfMoney => {
            (429, "RESOURCE_EXHAUSTED", vec![quota("GenerateRequestsPerDayPerProjectPerModel"), retry(38.0)])
        }
        Failure::Overloaded => (503, "UNAVAILABLE", Vec::new()),
        Failure::BadKey => {
            (400, "INVALID_ARGUMENT", vec![json!({"@type": kind("ErrorInfo"), "reason": "API_KEY_INVALID"})])
        }
        Failure::UnknownModel => (404, "NOT_FOUND", Vec::new()),
        Failure::ServerError => (500, "INTERNAL", Vec::new()),
        Failure::BadRequest(_) => (400, "INVALID_ARGUMENT", Vec::new()),
    };
    (code, json!({"error": {"code": code, "message": message, "status": status, "details": details}}))
}
