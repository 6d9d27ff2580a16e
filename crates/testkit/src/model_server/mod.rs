//! A model provider that follows a script, in every wire format that Errand speaks.

mod answers;
mod call;
mod events;
mod failures;
mod packs;
mod play;

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::State,
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Uri, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;

use crate::loopback::{Loopback, header_list};
pub use call::Call;
use call::Format;
use events::Events;
use play::{Act, Flow};
pub use play::{Latch, Play};

/// Serves on loopback until it is dropped. It needs no runtime of the caller's.
pub struct ModelServer {
    server: Loopback,
    stage: Arc<Stage>,
}

struct Stage {
    script: Box<dyn Fn(&Call) -> Play + Send + Sync>,
    calls: Mutex<Vec<Call>>,
    listing: Mutex<Option<Play>>,
    in_flight: AtomicUsize,
    peak: AtomicUsize,
}

impl ModelServer {
    /// The script runs on the server's one thread: delay with [`Play::after`], never by sleeping.
    pub fn start(script: impl Fn(&Call) -> Play + Send + Sync + 'static) -> Self {
        let stage = Arc::new(Stage {
            script: Box::new(script),
            calls: Mutex::default(),
            listing: Mutex::default(),
            in_flight: AtomicUsize::new(0),
            peak: AtomicUsize::new(0),
        });
        Self { server: Loopback::start(Router::new().fallback(handle).with_state(stage.clone())), stage }
    }

    /// The `base_url` for a provider of this `type`.
    pub fn base_url(&self, provider_type: &str) -> String {
        let path = match provider_type {
            "azure" | "anthropic" | "gemini" => "",
            "databricks" => "/serving-endpoints",
            _ => "/v1",
        };
        format!("http://{}{path}", self.server.address)
    }

    /// Every call so far, in order of arrival. A request for the list of models is not a call.
    pub fn calls(&self) -> Vec<Call> {
        self.stage.calls.lock().clone()
    }

    pub fn call_count(&self) -> usize {
        self.stage.calls.lock().len()
    }

    pub fn peak_in_flight(&self) -> usize {
        self.stage.peak.load(SeqCst)
    }

    /// Plays a failure in place of the list of models, which is otherwise `mock` and `mock-large`.
    pub fn fail_listing(&self, failure: Play) {
        *self.stage.listing.lock() = Some(failure);
    }
}

/// Counts a call until it is answered or its client hangs up.
struct InFlight<'a>(&'a Stage);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.in_flight.fetch_sub(1, SeqCst);
    }
}

async fn handle(
    State(stage): State<Arc<Stage>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let headers = header_list(&headers);
    let Some(format) = Format::of(&method, uri.path(), &headers) else {
        return (StatusCode::NOT_FOUND, "404 page not found").into_response();
    };
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let call = Call::read(stage.calls.lock().len(), format, uri.to_string(), headers, body);
    if method == Method::GET {
        let failure = stage.listing.lock().clone();
        return match failure {
            Some(play) => perform(play, format, &call).await,
            None => Json(answers::models(format, uri.path())).into_response(),
        };
    }
    stage.calls.lock().push(call.clone());
    stage.peak.fetch_max(stage.in_flight.fetch_add(1, SeqCst) + 1, SeqCst);
    let _in_flight = InFlight(&stage);
    perform((stage.script)(&call), format, &call).await
}

async fn perform(play: Play, format: Format, call: &Call) -> Response {
    if let Some(latch) = &play.latch {
        latch.pass().await;
    }
    if !play.delay.is_zero() {
        tokio::time::sleep(play.delay).await;
    }
    let mut response = match &play.act {
        Act::Answer(answer) => {
            let whole = answers::body(format, call, answer, play.tokens);
            if call.is_streamed() && !matches!(play.flow, Flow::Whole) {
                streamed(&Events::of(format, &whole, &call.body), play.flow)
            } else {
                Json(whole).into_response()
            }
        }
        Act::Fail(failure) => failures::response(format, call, failure),
        Act::Raw(status, body) => (failures::status(*status), body.clone()).into_response(),
        Act::Hang => std::future::pending().await,
    };
    for (name, value) in play.headers {
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
            response.headers_mut().insert(name, value);
        }
    }
    response
}

fn streamed(events: &Events, flow: Flow) -> Response {
    let (first, second) = events.halves();
    let second = async move {
        match flow {
            Flow::CutOff => return String::new(),
            Flow::Held(latch) => latch.pass().await,
            Flow::Steady | Flow::Whole => {}
        }
        second
    };
    let halves = stream::iter([first]).chain(stream::once(second)).map(Ok::<_, std::convert::Infallible>);
    ([(CONTENT_TYPE, "text/event-stream")], Body::from_stream(halves)).into_response()
}
