//! Calls to a hosted provider over HTTP.

mod embedding;
mod incoming;

use std::{
    borrow::Cow,
    collections::HashMap,
    error::Error,
    sync::{Arc, atomic::AtomicBool},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use reqwest::{Client, Method, redirect};
use serde_json::Value;
use url::Url;

use crate::{
    Connection, Ending, Model, ModelError, ProviderType, Reply, Request, Sink,
    caching::Prefixes,
    endpoint::Endpoint,
    failure::{Response, classify},
    plan::Plans,
    wire::{Call, Transcript},
};
use incoming::Incoming;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LIST_TIMEOUT: Duration = Duration::from_secs(20);

/// One provider. Its models share one pool of connections.
#[derive(Clone)]
pub struct Hosted {
    link: Arc<Link>,
    models: Arc<Mutex<HashMap<String, Arc<HostedModel>>>>,
}

impl Hosted {
    /// Checks the connection's form, and uses no network.
    pub fn new(connection: Connection) -> Result<Self, String> {
        let endpoint = Endpoint::new(connection)?;
        let client = client(&endpoint).map_err(|error| format!("cannot set up HTTP: {}", cause(&error)))?;
        Ok(Self { link: Arc::new(Link { endpoint, client }), models: Arc::default() })
    }

    pub fn model(&self, name: &str) -> Arc<dyn Model> {
        let mut models = self.models.lock();
        let model = models.entry(name.to_owned()).or_insert_with(|| {
            Arc::new(HostedModel {
                link: self.link.clone(),
                name: name.to_owned(),
                url: self.link.endpoint.call_url(name),
                stream_url: self.link.endpoint.stream_url(name),
                reasons_unmarked: AtomicBool::new(always_reasons(name)),
                plans: Plans::default(),
                prefixes: Prefixes::default(),
            })
        });
        model.clone()
    }

    /// The models that the key can see, sorted. Azure lists base models here, not deployments.
    pub async fn list_models(&self) -> Result<Vec<String>, ModelError> {
        let mut request = reqwest::Request::new(Method::GET, self.link.endpoint.models_url());
        *request.headers_mut() = self.link.endpoint.headers(false);
        let response = tokio::time::timeout(LIST_TIMEOUT, self.link.exchange(request));
        let response = response.await.map_err(|_| ModelError::Timeout)??;
        let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let listed = [&body["data"], &body["models"], &body["endpoints"], &body];
        let Some(models) = listed.into_iter().find_map(Value::as_array).filter(|_| response.status == 200)
        else {
            return Err(self
                .link
                .failure(&response)
                .map_or_else(|error| error, |r| ModelError::Rejected(r.text)));
        };
        let by_name =
            matches!(self.link.endpoint.provider_type, ProviderType::Gemini | ProviderType::Databricks);
        let names = models.iter().filter_map(|model| model[if by_name { "name" } else { "id" }].as_str());
        let mut names: Vec<_> = names.map(|name| name.trim_start_matches("models/").to_owned()).collect();
        names.sort();
        Ok(names)
    }
}

fn client(endpoint: &Endpoint) -> reqwest::Result<Client> {
    let mut builder = Client::builder()
        .user_agent(concat!("errand/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .retry(reqwest::retry::never())
        // HTTP/2 would put every call on one connection, where all past the first hundred or so queue.
        .http1_only()
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(Duration::from_secs(50));
    if endpoint.base.scheme() == "http" {
        // Reading the system's certificates is slow. Self-hosted servers tend to close a connection
        // after five idle seconds, and a call sent at that moment would fail.
        builder = builder.tls_certs_only([]).pool_idle_timeout(Duration::from_secs(4));
    }
    if endpoint.is_loopback() {
        builder = builder.no_proxy();
    }
    builder.build()
}

struct Link {
    endpoint: Endpoint,
    client: Client,
}

impl Link {
    async fn exchange(&self, request: reqwest::Request) -> Result<Response, ModelError> {
        self.send(request).await?.whole().await
    }

    async fn send(&self, request: reqwest::Request) -> Result<Incoming<'_>, ModelError> {
        if self.endpoint.lacks_key() {
            let variable = self.endpoint.provider_type.key_variable().unwrap_or_default();
            return Err(ModelError::Auth(format!("no API key: set {variable}, or the provider's api_key")));
        }
        let response = self.client.execute(request).await.map_err(|error| self.broken(error))?;
        Ok(Incoming::new(self, response))
    }

    fn broken(&self, error: reqwest::Error) -> ModelError {
        let what = if error.is_connect() { "cannot connect to" } else { "lost the connection to" };
        ModelError::Unavailable(format!("{what} {}: {}", self.origin(), cause(&error.without_url())))
    }

    fn origin(&self) -> String {
        self.endpoint.base.origin().ascii_serialization()
    }

    fn failure(&self, response: &Response) -> Result<Reply, ModelError> {
        classify(response, |text| self.endpoint.hide_key(text))
    }
}

/// The innermost error, which is the one that says "connection refused" or "unknown issuer".
fn cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}

/// DeepSeek's R1, QwQ and the "Thinking" editions, whose chat templates open the reasoning themselves.
fn always_reasons(model: &str) -> bool {
    let mut words = model.split(|c: char| !c.is_ascii_alphanumeric());
    words.any(|word| ["r1", "qwq", "thinking"].iter().any(|mark| word.eq_ignore_ascii_case(mark)))
}

struct HostedModel {
    link: Arc<Link>,
    name: String,
    url: Url,
    stream_url: Url,
    /// Whether it has been seen to reason with no opening tag, or its name says that it may.
    reasons_unmarked: AtomicBool,
    plans: Plans,
    prefixes: Prefixes,
}

#[async_trait::async_trait]
impl Model for HostedModel {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        let started = Instant::now();
        let reply = tokio::time::timeout(request.timeout, self.negotiate(request)).await;
        Ok(Reply { elapsed: started.elapsed(), ..reply.map_err(|_| ModelError::Timeout)?? })
    }

    fn instructions<'a>(&self, request: &'a Request) -> Cow<'a, str> {
        let plan = self.plans.get(self.link.endpoint.provider_type, self.link.endpoint.wire, request);
        plan.instructions(request, plan.terms())
    }
}

impl HostedModel {
    /// A request that is turned down for a setting's sake has cost nothing, and is put another way.
    async fn negotiate(&self, request: &Request) -> Result<Reply, ModelError> {
        let endpoint = &self.link.endpoint;
        let plan = self.plans.get(endpoint.provider_type, endpoint.wire, request);
        let known = plan.terms();
        let mut terms = known;
        let recurs =
            endpoint.provider_type.marks_prefixes() && self.prefixes.may_recur(&request.instructions);
        let sink = request.sink.as_ref().map(Sink::without_repeats);
        loop {
            let call = plan.call(&self.name, request, terms, recurs);
            let response = self.exchange(&call, sink.as_ref()).await?;
            let succeeded = (200..300).contains(&response.status);
            if succeeded && let Some(mut reply) = endpoint.wire.decode(&call, &response.body) {
                if let Some(sink) = sink.filter(|_| reply.ending != Ending::Refused) {
                    sink.tell(&reply.text);
                }
                terms.learn(&call, &reply);
                plan.restore(&call, &mut reply);
                if terms != known {
                    plan.settle(&self.name, terms);
                }
                return Ok(reply);
            }
            let failure = self.link.failure(&response);
            match &failure {
                Err(ModelError::Rejected(complaint)) if terms.concede(&call, complaint) => {}
                _ => return failure,
            }
        }
    }

    async fn exchange(&self, call: &Call<'_>, sink: Option<&Sink>) -> Result<Response, ModelError> {
        let endpoint = &self.link.endpoint;
        let url = if call.stream { &self.stream_url } else { &self.url };
        let mut http = reqwest::Request::new(Method::POST, url.clone());
        *http.headers_mut() = endpoint.headers(call.temperature.is_some());
        let body = endpoint.wire.encode(call).map_err(|error| ModelError::Rejected(error.to_string()))?;
        *http.body_mut() = Some(body.into());
        let incoming = self.link.send(http).await?;
        match sink {
            Some(sink) => {
                incoming.followed(Transcript::new(endpoint.wire, &self.reasons_unmarked), sink).await
            }
            None => incoming.whole().await,
        }
    }
}
