//! A plain HTTP mock, for Connected Content, tools and webhooks.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    body::Bytes,
    http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header::LOCATION},
};
use parking_lot::Mutex;

use crate::loopback::{Loopback, find_header, header_list};

/// A request that the server received.
#[derive(Debug, Clone)]
pub struct PageRequest {
    pub method: String,
    /// With its query, as sent.
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl PageRequest {
    pub fn header(&self, name: &str) -> Option<&str> {
        find_header(&self.headers, name)
    }
}

/// Serves on loopback until it is dropped.
pub struct PageServer {
    server: Loopback,
    requests: Arc<Mutex<Vec<PageRequest>>>,
}

impl PageServer {
    /// `page` gives the status and the body. With a 3xx status, the body is also the `Location`.
    pub fn start(page: impl Fn(&PageRequest) -> (u16, String) + Send + Sync + 'static) -> Self {
        Self::slow(Duration::ZERO, page)
    }

    /// As `start`, with each answer held back for `delay`.
    pub fn slow(
        delay: Duration,
        page: impl Fn(&PageRequest) -> (u16, String) + Send + Sync + 'static,
    ) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (log, page) = (requests.clone(), Arc::new(page));
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let request = PageRequest {
                method: method.to_string(),
                path: uri.to_string(),
                headers: header_list(&headers),
                body: String::from_utf8_lossy(&body).into_owned(),
            };
            log.lock().push(request.clone());
            let (status, body) = page(&request);
            if !delay.is_zero() {
                tokio::time::sleep(delay).await;
            }
            let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
            let location = status.is_redirection().then(|| HeaderValue::from_str(&body).ok()).flatten();
            (status, location.map(|location| (LOCATION, location)).into_iter().collect::<HeaderMap>(), body)
        };
        Self { server: Loopback::start(Router::new().fallback(handler)), requests }
    }

    /// `http://127.0.0.1:PORT`, with no closing slash.
    pub fn url(&self) -> String {
        format!("http://{}", self.server.address)
    }

    /// `127.0.0.1:PORT`, as `--allow-host` takes it.
    pub fn address(&self) -> String {
        self.server.address.to_string()
    }

    pub fn requests(&self) -> Vec<PageRequest> {
        self.requests.lock().clone()
    }
}
