//! Every failure lands in its class, with the provider's words and without the key.

use errand_model::{Ending, ProviderType::*};
use errand_testkit::PageServer;

use crate::*;

pub fn class(result: &Result<Reply, ModelError>) -> &'static str {
    match result {
        Ok(reply) if reply.ending == Ending::Refused => "refused",
        Ok(_) => "answered",
        Err(ModelError::RateLimited { .. }) => "rate limited",
        Err(ModelError::Timeout) => "timeout",
        Err(ModelError::Auth(_)) => "auth",
        Err(ModelError::Forbidden(_)) => "forbidden",
        Err(ModelError::Quota(_)) => "quota",
        Err(ModelError::Unavailable(_)) => "unavailable",
        Err(ModelError::CutOff(_)) => "cut off",
        Err(ModelError::Rejected(_)) => "rejected",
        Err(ModelError::TooLong { .. }) => "too long",
    }
}

async fn outcome(provider_type: ProviderType, play: Play) -> Result<Reply, ModelError> {
    let rig = Rig::playing(provider_type, play);
    let result = rig.ask(&with_schema(verdict_schema())).await;
    assert_eq!(rig.server.call_count(), 1, "a failure is not retried");
    assert!(!format!("{result:?}").contains(KEY));
    result
}

#[tokio::test]
async fn each_providers_failures_have_the_same_classes() {
    for provider_type in ProviderType::ALL {
        for (play, expected) in [
            (Play::rate_limited(None), "rate limited"),
            (Play::overloaded(), "rate limited"),
            (Play::bad_key(), "auth"),
            (Play::out_of_money(), "quota"),
            (Play::unknown_model(), "unavailable"),
            (Play::server_error(), "unavailable"),
            (
                Play::bad_request("This model's maximum context length is 8192 tokens, with the schema."),
                "rejected",
            ),
            (Play::raw(200, ""), "unavailable"),
            (Play::raw(200, "<html>Sign in</html>"), "unavailable"),
            (Play::raw(200, r#"{"error":{"code":429,"message":"Slow down"}}"#), "rate limited"),
        ] {
            let result = outcome(provider_type, play).await;
            assert_eq!(class(&result), expected, "{provider_type}: {result:?}");
        }
    }
}

#[tokio::test]
async fn the_body_decides_where_the_status_misleads() {
    let error = |code: &str, message: &str| json!({"error": {"code": code, "message": message}}).to_string();
    for (status, body, expected) in [
        (429, error("project_spend_limit_exceeded", "Limit reached"), "quota"),
        (429, error("", "Quota exceeded for metric: requests, limit: 0, model: m"), "quota"),
        (429, error("", "Quota exceeded for metric: requests, limit: 0.5"), "rate limited"),
        (429, error("rate_limit_exceeded", "Request too large for m on tokens per min"), "rejected"),
        (429, "Too Many Requests".into(), "rate limited"),
        (402, String::new(), "quota"),
        (400, error("", "Your credit balance is too low to access the API"), "quota"),
        (400, error("content_filter", "The prompt was filtered"), "refused"),
        (400, error("model_not_found", "No such model"), "unavailable"),
        (403, "<html><title>Forbidden</title></html>".into(), "forbidden"),
        (413, String::new(), "rejected"),
        (503, "<html><title>503 Service Unavailable</title></html>".into(), "unavailable"),
        (503, error("", "Loading model"), "rate limited"),
        (200, error("insufficient_quota", "No money"), "quota"),
        (200, error("server_error", "Upstream failed"), "unavailable"),
        (200, r#"{"choices":[],"error":{"code":"rate_limit_exceeded"}}"#.into(), "rate limited"),
    ] {
        assert_eq!(
            class(&outcome(OpenaiCompatible, Play::raw(status, &body)).await),
            expected,
            "{status} {body}"
        );
    }
}

#[tokio::test]
async fn retry_after_is_read_in_each_of_its_forms() {
    let header = |name, value| Play::rate_limited(None).header(name, value);
    let dated = |at| header("retry-after", at).header("date", "Sun, 06 Nov 1994 08:49:37 GMT");
    for (provider_type, play, milliseconds) in [
        (Openai, header("retry-after", "2"), Some(2000)),
        (Openai, header("retry-after", "0.25"), Some(250)),
        (Openai, header("retry-after", "2").header("retry-after-ms", "1500"), Some(1500)),
        (Azure, header("x-ms-retry-after-ms", "40"), Some(40)),
        (Anthropic, dated("Sun, 06 Nov 1994 08:49:44 GMT"), Some(7000)),
        (Anthropic, dated("Sun, 06 Nov 1994 08:00:00 GMT"), Some(0)),
        (Gemini, Play::rate_limited(Some(Duration::from_millis(38_500))), Some(38_500)),
        (Openai, Play::raw(503, "").header("retry-after", "3"), Some(3000)),
        (Openai, header("retry-after", "-1"), None),
        (Openai, header("retry-after", "1e999"), None),
        (Openai, header("retry-after", "soon"), None),
    ] {
        let Err(ModelError::RateLimited { retry_after, .. }) = outcome(provider_type, play).await else {
            panic!()
        };
        assert_eq!(retry_after, milliseconds.map(Duration::from_millis));
    }
}

#[tokio::test]
async fn messages_are_one_short_line_in_the_providers_words() {
    let message = async |play| outcome(Openai, play).await.unwrap_err().to_string();
    assert_eq!(message(Play::bad_key()).await, "HTTP 401: Incorrect API key provided: [key].");
    let page = "<html>\n<head><title>502 Bad\nGateway</title></head></html>";
    assert_eq!(message(Play::raw(502, page)).await, "HTTP 502: an HTML page: 502 Bad Gateway");
    let long = message(Play::raw(500, &format!("{}{KEY}{}", "é".repeat(490), "x".repeat(9000)))).await;
    assert!(long.chars().count() < 520 && !long.contains("sk-"));
}

#[tokio::test]
async fn time_and_size_are_bounded() {
    let hasty = Request { timeout: Duration::from_millis(50), ..request() };
    assert_eq!(class(&Rig::playing(Openai, Play::hang()).ask(&hasty).await), "timeout");
    let error = outcome(Openai, Play::raw(200, &" ".repeat(17 << 20))).await.unwrap_err();
    assert_eq!(error, ModelError::CutOff("the answer is over 16 MB".into()));
}

#[tokio::test]
async fn a_redirect_is_never_followed() {
    let elsewhere = PageServer::start(|_| (200, String::new()));
    let error =
        outcome(Anthropic, Play::raw(307, "").header("location", &elsewhere.url())).await.unwrap_err();
    assert!(error.to_string().contains("set base_url to the final address"), "{error}");
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn a_server_that_goes_away_is_unavailable() {
    let Rig { server, hosted } = Rig::playing(OpenaiCompatible, Play::hang());
    let call = tokio::spawn(async move { hosted.model("mock").complete(&request()).await });
    while server.call_count() == 0 {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    drop(server);
    let Err(ModelError::Unavailable(message)) = call.await.unwrap() else { panic!() };
    assert!(message.starts_with("lost the connection to http://127.0.0.1:"), "{message}");
}

#[tokio::test]
async fn listing_models_reports_a_bad_set_up() {
    for provider_type in ProviderType::ALL {
        let rig = Rig::playing(provider_type, Play::text("ok"));
        rig.server.fail_listing(Play::bad_key());
        assert!(matches!(rig.hosted.list_models().await, Err(ModelError::Auth(_))), "{provider_type}");
        assert!(!format!("{:?}", connection(provider_type, &rig.server)).contains(KEY));
    }
}
