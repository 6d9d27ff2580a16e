//! A server's life: listening, working jobs, and shutting down without losing either.

use std::{io, sync::Arc, time::Duration};

use axum::{extract::Request, http::StatusCode, middleware};
use errand_deliveries::Site;
use errand_engine::Engine;
use errand_store::{Error, Result, Role};
use tokio::{net::TcpListener, time::timeout};

use crate::{
    App, Options, api,
    app::Shared,
    connections, console, guard,
    http::{ApiError, PROBES, observe},
};

/// How long a shutdown waits for requests and runs in flight: a run's usual timeout, and less than the
/// 30 s that process managers allow.
const GRACE: Duration = Duration::from_secs(25);
/// And then how long for the database.
const PARTING: Duration = Duration::from_secs(4);

pub struct Server {
    pub app: App,
    listener: TcpListener,
}

impl Server {
    /// Starts working jobs. Requests wait until [`Self::run`].
    pub async fn start(engine: Engine, listener: TcpListener, options: Options) -> Result<Self> {
        let address = listener.local_addr().map_err(stopped)?;
        engine.post.serve_at(Site { url: options.url(address), is_public: options.public_url.is_some() });
        let worker = engine.start_worker(options.role, &options.node_name).await?;
        let (pulse, probed, closing) = Default::default();
        let guard = guard::Guard::new(&options.guard);
        let shared = Shared { engine, worker, options, address, guard, pulse, probed, closing };
        Ok(Self { app: App(Arc::new(shared)), listener })
    }

    /// Serves until `shutdown`, or until jobs can no longer be worked.
    pub async fn run(self, shutdown: impl Future<Output = ()>) -> Result<()> {
        let Self { app, listener } = self;
        let mut router = api::routes().into_router(&app).fallback_service(console::service(&app));
        if app.options.role == Role::Worker {
            router = router.layer(middleware::map_request(for_monitors_only));
        }
        let router = router.layer(middleware::from_fn_with_state(app.clone(), observe));
        let (router, patience) = (guard::protect(router, &app), app.options.guard.idle_timeout);
        let mut serving = tokio::spawn(connections::serve(listener, router, patience, app.closing.clone()));

        let fault = tokio::select! {
            () = shutdown => None,
            () = api::keep_pulse(&app) => None,
            fault = app.worker.fault() => Some(fault),
        };
        app.closing.cancel();
        app.worker.wind_down();
        let finish = async {
            let _ = (&mut serving).await;
            app.worker.idle().await
        };
        if timeout(GRACE, finish).await.is_err() {
            tracing::warn!(
                "some work was still running after {GRACE:?}; it is taken up again at the next start"
            );
        }
        serving.abort();
        let retire = async {
            let retired = app.worker.stop().await;
            app.db().close().await;
            retired
        };
        // If the database is away, the lease runs out instead.
        let retired = timeout(PARTING, retire).await.unwrap_or(Ok(()));
        fault.map_or(retired, Err)
    }
}

async fn for_monitors_only(request: Request) -> Result<Request, ApiError> {
    if PROBES.contains(&request.uri().path()) {
        return Ok(request);
    }
    Err(ApiError::new(StatusCode::NOT_FOUND, "this node only works jobs; ask one whose role is api or all"))
}

fn stopped(error: io::Error) -> Error {
    Error::Stopped(error.to_string())
}
