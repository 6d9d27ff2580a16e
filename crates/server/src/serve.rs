//! A server's life: listening, working jobs, and shutting down without losing either.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use axum::serve::ListenerExt;
use errand_deliveries::Site;
use errand_engine::Engine;
use errand_store::{Error, Result, jobs::Scope};
use tokio::{net::TcpListener, time::timeout};

use crate::{App, Options, api, app::Shared, console, guard};

/// How long a shutdown waits for requests and runs in flight: a run's usual timeout, and less than the
/// 30 s that process managers allow.
const GRACE: Duration = Duration::from_secs(25);

pub struct Server {
    pub app: App,
    listener: TcpListener,
}

impl Server {
    /// Starts working jobs. Requests wait until [`Self::run`].
    pub async fn start(engine: Engine, listener: TcpListener, options: Options) -> Result<Self> {
        let address = listener.local_addr().map_err(stopped)?;
        engine.post.serve_at(Site { url: options.url(address), is_public: options.public_url.is_some() });
        let worker = engine.start_worker(Scope::Shared).await?;
        let (pulse, closing) = Default::default();
        let guard = guard::Guard::new(&options.guard);
        let shared = Shared { engine, worker, options, address, guard, pulse, closing };
        Ok(Self { app: App(Arc::new(shared)), listener })
    }

    /// Serves until `shutdown`, or until jobs can no longer be worked.
    pub async fn run(self, shutdown: impl Future<Output = ()>) -> Result<()> {
        let Self { app, listener } = self;
        let router = api::routes().into_router(&app).fallback_service(console::service(&app));
        let service = guard::protect(router, &app).into_make_service_with_connect_info::<SocketAddr>();
        // Fails only when the caller has hung up already.
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let serving =
            axum::serve(listener, service).with_graceful_shutdown(app.closing.clone().cancelled_owned());
        let mut serving = tokio::spawn(serving.into_future());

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
        let retired = app.worker.stop().await;
        app.db().close().await;
        fault.map_or(retired, Err)
    }
}

fn stopped(error: io::Error) -> Error {
    Error::Stopped(error.to_string())
}
