//! What every handler can reach.

use std::{net::SocketAddr, ops::Deref, sync::Arc, time::Duration};

use errand_engine::Engine;
use errand_store::{Db, Role, jobs::Worker};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::{Assets, api::Pulse, guard::Guard};

/// What an operator decides about a server.
#[derive(Default)]
pub struct Options {
    /// Where people reach it, if that is not the address that it listens on.
    pub public_url: Option<Url>,
    pub role: Role,
    /// What operators know it by.
    pub node_name: String,
    /// Whether this is the sample workspace.
    pub demo: bool,
    pub console: Assets,
    pub guard: crate::GuardOptions,
    pub model_loading: watch::Sender<ModelLoading>,
}

/// What the built-in model is doing before it can answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum ModelLoading {
    /// It is ready, or nothing has needed it.
    #[default]
    Idle,
    Downloading {
        file: String,
        done_bytes: u64,
        total_bytes: u64,
    },
    /// It is being fitted to this CPU, once.
    Preparing,
    Failed {
        message: String,
    },
}

#[derive(Clone)]
pub struct App(pub(crate) Arc<Shared>);

pub struct Shared {
    pub engine: Engine,
    pub worker: Worker,
    pub options: Options,
    pub address: SocketAddr,
    pub(crate) guard: Guard,
    pub(crate) pulse: watch::Sender<Pulse>,
    /// When the database last took a write for `/readyz`.
    pub(crate) probed: tokio::sync::Mutex<Option<std::time::Instant>>,
    /// Cancelled at shutdown, so that streams and long polls end.
    pub(crate) closing: CancellationToken,
}

impl Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl App {
    pub fn db(&self) -> &Db {
        &self.engine.db
    }

    /// Starts at once on the jobs that came with `result`.
    pub(crate) fn working_on<T>(&self, result: T) -> T {
        self.worker.wake();
        result
    }

    /// What `awaited` gives, unless `time` passes or the server stops first.
    pub(crate) async fn within<T>(
        &self,
        time: Option<Duration>,
        awaited: impl Future<Output = errand_store::Result<T>>,
    ) -> errand_store::Result<Option<T>> {
        let Some(time) = time else { return Ok(None) };
        tokio::select! {
            result = awaited => result.map(Some),
            () = tokio::time::sleep(time) => Ok(None),
            () = self.closing.cancelled() => Ok(None),
        }
    }

    /// Where people reach it, with no slash at the end.
    pub fn url(&self) -> String {
        self.options.url(self.address)
    }
}

impl Options {
    pub(crate) fn url(&self, address: SocketAddr) -> String {
        match &self.public_url {
            Some(url) => url.origin().ascii_serialization(),
            None if address.ip().is_unspecified() => format!("http://localhost:{}", address.port()),
            None => format!("http://{address}"),
        }
    }
}
