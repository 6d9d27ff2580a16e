//! HTTP for addresses that users and models supply. It reaches public addresses only, unless the
//! operator has listed the host.

mod address;
mod allowed;

use std::{
    error::Error,
    net::IpAddr,
    sync::{Arc, OnceLock},
    time::Duration,
};

use reqwest::{
    Client, Method, StatusCode,
    dns::{Addrs, Name, Resolve, Resolving},
    header::{
        ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, HOST, HeaderMap, HeaderName, HeaderValue, LOCATION,
        RETRY_AFTER, TRANSFER_ENCODING,
    },
    redirect,
};
use url::{Host, Url};

use address::is_public;
use allowed::AllowedHost;

const MAX_REDIRECTS: usize = 5;

#[derive(Debug, Clone)]
pub struct HttpRequest {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    /// For the whole exchange, redirects and body included.
    pub timeout: Duration,
    /// A longer response is an error.
    pub max_bytes: usize,
    pub follow_redirects: bool,
}

/// Any status is a response: what counts as a failure is for the caller to say.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HttpResponse<Body = String> {
    pub status: u16,
    pub body: Body,
    /// `Retry-After`, where it is given in seconds.
    pub retry_after: Option<Duration>,
}

/// The texts name the host, never the path, query or headers, which may hold secrets.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum HttpError {
    /// The address is not public. Nothing was sent to it.
    #[error("{0}")]
    Refused(String),
    /// The URL, method or a header is malformed. Nothing was sent.
    #[error("{0}")]
    Invalid(String),
    /// No connection was made. Nothing was sent.
    #[error("{0}")]
    Unreachable(String),
    /// The request may or may not have arrived.
    #[error("{0}")]
    Failed(String),
}

/// Clones share their connections.
#[derive(Clone)]
pub struct GuardedClient(Arc<Guard>);

struct Guard {
    allowed: Vec<AllowedHost>,
    /// Two pools, so that a connection made for a listed host never serves another request. Each
    /// is built on first use, because reading the system's certificates is slow.
    for_allowed: OnceLock<Result<Client, String>>,
    for_public: OnceLock<Result<Client, String>>,
}

impl GuardedClient {
    /// Each entry is `HOST:PORT`, or `HOST` for all of its ports.
    pub fn new(allow_hosts: &[String]) -> Result<Self, String> {
        let entries = allow_hosts.iter().map(|entry| entry.trim()).filter(|entry| !entry.is_empty());
        let allowed = entries.map(AllowedHost::parse).collect::<Result<_, _>>()?;
        Ok(Self(Arc::new(Guard { allowed, for_allowed: OnceLock::new(), for_public: OnceLock::new() })))
    }

    /// For a service whose address an admin has set, as a provider's is: that one host may be private.
    pub fn for_service(base_url: &str) -> Result<Self, String> {
        let url = Url::parse(base_url).ok().filter(is_http).ok_or("not an http:// or https:// address")?;
        Self::new(&[host_and_port(&url)])
    }

    pub async fn send(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let HttpResponse { status, body, retry_after } = self.fetch(request).await?;
        Ok(HttpResponse { status, body: String::from_utf8_lossy(&body).into_owned(), retry_after })
    }

    /// Like [`Self::send`], for a body that is not text.
    pub(crate) async fn fetch(&self, request: HttpRequest) -> Result<HttpResponse<Vec<u8>>, HttpError> {
        let hop = Hop::first(&request)?;
        let (host, timeout) = (host_and_port(&hop.url), request.timeout);
        let exchange = tokio::time::timeout(timeout, self.exchange(hop, &request)).await;
        exchange.map_err(|_| HttpError::Failed(format!("{host} did not answer within {timeout:?}")))?
    }

    async fn exchange(
        &self,
        mut hop: Hop,
        request: &HttpRequest,
    ) -> Result<HttpResponse<Vec<u8>>, HttpError> {
        for _ in 0..=MAX_REDIRECTS {
            let mut outgoing = self.client_for(&hop.url)?.request(hop.method.clone(), hop.url.clone());
            if let Some(body) = &hop.body {
                outgoing = outgoing.body(body.clone());
            }
            let response =
                outgoing.headers(hop.headers.clone()).send().await.map_err(|e| failure(&hop.url, e))?;
            let redirects =
                matches!(response.status().as_u16(), 301..=303 | 307 | 308) && request.follow_redirects;
            match response.headers().get(LOCATION).filter(|_| redirects) {
                Some(location) => hop = hop.redirected(response.status(), location)?,
                None => return read(response, &hop.url, request.max_bytes).await,
            }
        }
        Err(HttpError::Failed(format!(
            "{} redirected more than {MAX_REDIRECTS} times",
            host_and_port(&hop.url)
        )))
    }

    /// For a protocol that needs the client itself. Use it for this address alone; it follows no redirect.
    pub fn client_for(&self, url: &Url) -> Result<&Client, HttpError> {
        let allowed = self.0.allowed.iter().any(|entry| entry.admits(url));
        // An address in the URL is never resolved, so the resolver would not see it.
        let literal: Option<IpAddr> = match url.host() {
            Some(Host::Ipv4(address)) => Some(address.into()),
            Some(Host::Ipv6(address)) => Some(address.into()),
            _ => None,
        };
        if !allowed && literal.is_some_and(|address| !is_public(address)) {
            return Err(refusal(url));
        }
        let client = if allowed { &self.0.for_allowed } else { &self.0.for_public }.get_or_init(|| {
            // A proxy would resolve the name again, unchecked.
            let builder = Client::builder().no_proxy().redirect(redirect::Policy::none());
            let builder = builder.user_agent(concat!("errand/", env!("CARGO_PKG_VERSION")));
            let builder = if allowed { builder } else { builder.dns_resolver(PublicOnly) };
            builder.build().map_err(|error| format!("cannot set up HTTP: {}", cause(&error)))
        });
        client.as_ref().map_err(|message| HttpError::Failed(message.clone()))
    }
}

/// One request in a chain of redirects.
struct Hop {
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Option<String>,
}

impl Hop {
    fn first(request: &HttpRequest) -> Result<Self, HttpError> {
        let method = Method::from_bytes(request.method.trim().to_uppercase().as_bytes()).ok();
        let method = method.filter(|method| method != Method::CONNECT);
        let method = method
            .ok_or_else(|| HttpError::Invalid(format!("{:?} is not a usable method", request.method)))?;
        let url = Url::parse(&request.url).ok().filter(is_http);
        let url =
            url.ok_or_else(|| HttpError::Invalid("the URL is not an http:// or https:// address".into()))?;
        let mut headers = HeaderMap::new();
        for (name, value) in &request.headers {
            let invalid = |why: &str| HttpError::Invalid(format!("the header {name:?} {why}"));
            let name = HeaderName::try_from(name.trim()).map_err(|_| invalid("has an invalid name"))?;
            if [HOST, CONTENT_LENGTH, TRANSFER_ENCODING].contains(&name) {
                return Err(invalid("follows from the URL and the body, and cannot be set"));
            }
            let value = HeaderValue::from_bytes(value.trim().as_bytes())
                .map_err(|_| invalid("holds a line break or control character"))?;
            headers.try_append(name, value).map_err(|_| invalid("is one too many"))?;
        }
        Ok(Self { method, url, headers, body: request.body.clone() })
    }

    fn redirected(mut self, status: StatusCode, location: &HeaderValue) -> Result<Self, HttpError> {
        let url = self.url.join(&String::from_utf8_lossy(location.as_bytes())).ok().filter(is_http);
        let url = url.ok_or_else(|| {
            HttpError::Failed(format!(
                "{} redirected to something that is not a web address",
                host_and_port(&self.url)
            ))
        })?;
        if status == StatusCode::SEE_OTHER || (status.as_u16() < 303 && self.method == Method::POST) {
            (self.method, self.body) = (Method::GET, None);
            self.headers.remove(CONTENT_TYPE);
        }
        // Any header may be a credential, and was meant for the first site alone.
        if url.origin() != self.url.origin() {
            let harmless = [ACCEPT, CONTENT_TYPE].into_iter();
            self.headers =
                harmless.filter_map(|name| Some((name.clone(), self.headers.remove(name)?))).collect();
        }
        Ok(Self { url, ..self })
    }
}

async fn read(
    mut response: reqwest::Response,
    url: &Url,
    max_bytes: usize,
) -> Result<HttpResponse<Vec<u8>>, HttpError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| failure(url, error))? {
        if body.len() + chunk.len() > max_bytes {
            return Err(HttpError::Failed(format!(
                "{} sent more than {max_bytes} bytes",
                host_and_port(url)
            )));
        }
        body.extend_from_slice(&chunk);
    }
    let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    Ok(HttpResponse {
        status: response.status().as_u16(),
        body,
        retry_after: seconds.map(Duration::from_secs),
    })
}

/// The connection goes to the very addresses that were checked, so a name cannot change in between.
struct PublicOnly;

#[derive(Debug, thiserror::Error)]
#[error("not a public address")]
struct NotPublic;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let public: Vec<_> = found.filter(|address| is_public(address.ip())).collect();
            if public.is_empty() { Err(NotPublic.into()) } else { Ok(Box::new(public.into_iter()) as Addrs) }
        })
    }
}

fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn host_and_port(url: &Url) -> String {
    format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default())
}

fn refusal(url: &Url) -> HttpError {
    let host = host_and_port(url);
    HttpError::Refused(format!("{host} is not a public address; to reach it, run with --allow-host {host}"))
}

fn failure(url: &Url, error: reqwest::Error) -> HttpError {
    let error = error.without_url();
    match cause(&error) {
        cause if cause.is::<NotPublic>() => refusal(url),
        cause if error.is_connect() => {
            HttpError::Unreachable(format!("cannot connect to {}: {cause}", host_and_port(url)))
        }
        cause => HttpError::Failed(format!("the request to {} failed: {cause}", host_and_port(url))),
    }
}

fn cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    error.source().map_or(error, cause)
}
