//! A real server on a scratch database, and a client that holds every answer to the OpenAPI document.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock, Mutex},
    time::{Duration, Instant},
};

use errand_access::{Caller, Scope, keys};
use errand_engine::Engine;
use errand_model::{LoadError, Model, ModelLoader};
use errand_server::{App, Options, Server};
use errand_store::Clock;
use errand_testkit::{ModelServer, database::Scratch};
use jsonschema::Validator;
use reqwest::{Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::oneshot, task::JoinHandle};

pub static DOCUMENT: LazyLock<Value> = LazyLock::new(errand_server::document);

pub struct Api {
    pub app: App,
    /// Such as `http://127.0.0.1:4321`.
    pub url: String,
    /// It has every scope.
    pub key: String,
    pub client: reqwest::Client,
    shutdown: oneshot::Sender<()>,
    serving: JoinHandle<errand_store::Result<()>>,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
    /// Null unless the body is JSON.
    pub json: Value,
}

struct NoHub;

#[async_trait::async_trait]
impl ModelLoader for NoHub {
    async fn load(&self, source: &str) -> Result<Arc<dyn Model>, LoadError> {
        Err(LoadError::Failed(format!("cannot load the model {source}: there is no hub")))
    }
}

impl Api {
    pub async fn start(scratch: &Scratch) -> Self {
        Self::start_with(scratch, Options::default(), Clock::default()).await
    }

    pub async fn start_with(scratch: &Scratch, options: Options, clock: Clock) -> Self {
        Self::start_allowing(scratch, options, clock, Vec::new()).await
    }

    /// It may call out to these mocks.
    pub async fn start_allowing(
        scratch: &Scratch,
        options: Options,
        clock: Clock,
        allow_hosts: Vec<String>,
    ) -> Self {
        let engine = Engine::open(errand_engine::Options {
            database: scratch.location.clone(),
            secret_key: Some("ab".repeat(32)),
            environment: Arc::new(|_| None),
            allow_hosts,
            loader: Arc::new(NoHub),
            clock,
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Server::start(engine.await.unwrap(), listener, options).await.unwrap();
        let (app, (shutdown, stopped)) = (server.app.clone(), oneshot::channel());
        let serving = tokio::spawn(server.run(async { drop(stopped.await) }));
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let mut api = Self {
            url: format!("http://{}", app.address),
            app,
            key: String::new(),
            client,
            shutdown,
            serving,
        };
        api.key = api.key_with(&Scope::ALL).await;
        api
    }

    pub async fn key_with(&self, scopes: &[Scope]) -> String {
        let name = format!("test-{}", fastrand::u64(..));
        let key = keys::NewKey { name, scopes: Some(scopes.into()), expires_at: None };
        keys::create(self.app.db(), &Caller::operator("test"), &key).await.unwrap().secret
    }

    /// Shuts down gracefully.
    pub async fn stop(self) {
        self.shutdown.send(()).unwrap();
        self.serving.await.unwrap().unwrap();
    }

    /// A request to `/api/v1` + `path`, with no key.
    pub fn bare(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}/api/v1{path}", self.url))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.bare(method, path).bearer_auth(&self.key)
    }

    /// A call of one of Braze's routes, which are at the root.
    pub async fn braze(&self, method: Method, path: &str, body: Value) -> Answer {
        let request = self.client.request(method, format!("{}{path}", self.url)).bearer_auth(&self.key);
        send(if body.is_null() { request } else { request.json(&body) }).await
    }

    pub async fn get(&self, path: &str) -> Answer {
        send(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        send(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Answer {
        send(self.request(Method::PUT, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Answer {
        send(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        send(self.request(Method::DELETE, path)).await
    }

    pub async fn apply(&self, yaml: &str) -> Value {
        self.post("/definitions/apply", json!({"yaml": yaml})).await.ok()
    }

    /// Defines the provider `mock`, so that agents can say `model: mock/m`.
    pub async fn connect(&self, model: &ModelServer) {
        let base_url = model.base_url("openai-compatible");
        self.apply(&format!(
            "{{kind: provider, name: mock, type: openai-compatible, base_url: '{base_url}'}}"
        ))
        .await;
    }

    /// Reads `path` until `holds`, and returns that answer.
    pub async fn until(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let start = Instant::now();
        loop {
            let json = self.get(path).await.ok();
            if holds(&json) {
                return json;
            }
            assert!(start.elapsed() < Duration::from_secs(60), "{path} stays at {json:#}");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}

/// Sends a request. A JSON answer of a documented route must match the document.
pub async fn send(request: RequestBuilder) -> Answer {
    let (client, request) = request.build_split();
    let request = request.unwrap();
    let (method, path) = (request.method().as_str().to_lowercase(), request.url().path().to_owned());
    let response = client.execute(request).await.unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let bytes = response.bytes().await.unwrap().to_vec();
    let is_json =
        headers.get("content-type").is_some_and(|kind| kind == "application/json") && !bytes.is_empty();
    let json = if is_json { serde_json::from_slice(&bytes).unwrap() } else { Value::Null };
    if is_json
        && let Some(schema) = documented(&method, &path, status)
        && let Err(fault) = validator(schema).validate(&json)
    {
        panic!("{method} {path} answered {status} off the document: {fault} at {}", fault.instance_path());
    }
    Answer { status, headers, bytes, json }
}

/// Compiling one takes far longer than a request.
fn validator(mut schema: Value) -> Arc<Validator> {
    static KNOWN: Mutex<BTreeMap<String, Arc<Validator>>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap();
    let validator = known.entry(schema.to_string()).or_insert_with(|| {
        schema["components"] = json!({"schemas": DOCUMENT["components"]["schemas"]});
        Arc::new(jsonschema::validator_for(&schema).unwrap())
    });
    validator.clone()
}

fn documented(method: &str, path: &str, status: u16) -> Option<Value> {
    let fits = |template: &str| {
        template.split('/').count() == path.split('/').count()
            && template
                .split('/')
                .zip(path.split('/'))
                .all(|(wanted, part)| wanted == part || wanted.starts_with('{'))
    };
    let routes = DOCUMENT["paths"].as_object()?.iter().filter(|(template, _)| fits(template));
    let route = routes.min_by_key(|(template, _)| template.matches('{').count()).map(|(_, route)| route);
    if status >= 400 {
        let is_braze = route.is_some_and(|route| route.to_string().contains("responses/BrazeError"));
        let name = if is_braze { "BrazeError" } else { "ErrorBody" };
        return Some(json!({"$ref": format!("#/components/schemas/{name}")}));
    }
    let route = route?;
    let schema =
        &route.get(method)?["responses"][status.to_string()]["content"]["application/json"]["schema"];
    assert!(!schema.is_null(), "{method} {path} answered {status}, which the document does not list");
    Some(json!({"allOf": [schema]}))
}

impl Answer {
    /// The body of an answer that must be a success.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.status < 300, "{}: {}", self.status, self.text());
        self.json
    }

    /// The message of an answer that must be this error.
    #[track_caller]
    pub fn refused(&self, status: u16) -> &str {
        assert_eq!(self.status, status, "{}", self.text());
        self.json.get("error").unwrap_or(&self.json)["message"].as_str().unwrap()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}
