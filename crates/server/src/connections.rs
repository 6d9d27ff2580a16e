//! Taking connections, and the limits that hold before any route: on headers, and on clients who dawdle.

use std::{
    io,
    pin::{Pin, pin},
    task::{Context, Poll},
    time::Duration,
};

use axum::{
    BoxError, Router,
    body::{Body, Bytes, HttpBody},
    extract::{ConnectInfo, Request},
    serve::Listener,
};
use hyper::{
    body::{Frame, Incoming, SizeHint},
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    net::TcpListener,
    sync::watch,
    time::{Instant, Sleep, sleep},
};
use tokio_util::sync::CancellationToken;

/// The address and the headers together.
const LARGEST_HEAD: usize = 64 << 10;
/// What each byte of a body earns its sender in waiting, so that 1 KB a second is never too slow.
const TIME_FOR_A_BYTE: Duration = Duration::from_millis(1);

/// Ends once `closing` is cancelled and every connection has finished its request.
pub(crate) async fn serve(
    mut listener: TcpListener,
    router: Router,
    patience: Duration,
    closing: CancellationToken,
) {
    let (router, open) = (TowerToHyperService::new(router), watch::Sender::new(()));
    let mut http = http1::Builder::new();
    // The time for headers starts when a connection falls idle.
    http.timer(TokioTimer::new()).header_read_timeout(patience).max_header_size(LARGEST_HEAD);
    while let Some((stream, address)) = closing.run_until_cancelled(Listener::accept(&mut listener)).await {
        // These fail only when the caller has hung up already.
        let _ = stream.set_nodelay(true);
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(patience));

        let router = router.clone();
        let answer = service_fn(move |request: Request<Incoming>| {
            let mut request =
                request.map(|body| Body::new(Paced { body, patience, left: patience, waiting: None }));
            request.extensions_mut().insert(ConnectInfo(address));
            router.call(request)
        });
        let connection = http.serve_connection(TokioIo::new(stream), answer);
        let (closing, held) = (closing.child_token(), open.subscribe());
        tokio::spawn(async move {
            let mut connection = pin!(connection);
            if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
            drop(held);
        });
    }
    drop(listener);
    open.closed().await;
}

/// A body that fails when it stalls or drips. Only the time spent waiting for it counts.
struct Paced {
    body: Incoming,
    patience: Duration,
    left: Duration,
    waiting: Option<Pin<Box<Sleep>>>,
}

impl HttpBody for Paced {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let Self { body, patience, left, waiting } = &mut *self;
        let Poll::Ready(frame) = Pin::new(body).poll_frame(cx) else {
            let waited = waiting.get_or_insert_with(|| Box::pin(sleep(*left))).as_mut().poll(cx);
            return waited.map(|()| Some(Err(io::Error::from(io::ErrorKind::TimedOut).into())));
        };
        if let Some(waiting) = waiting.take() {
            *left = waiting.deadline().saturating_duration_since(Instant::now());
        }
        let bytes = frame.iter().flatten().filter_map(Frame::data_ref).map(Bytes::len).sum::<usize>();
        *left = (*left + TIME_FOR_A_BYTE * bytes as u32).min(*patience);
        Poll::Ready(frame.map(|frame| Ok(frame?)))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
