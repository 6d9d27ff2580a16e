//! An HTTP server on a free loopback port, with a thread and runtime of its own.

use std::{io, net::SocketAddr, sync::mpsc, thread};

use axum::{Router, extract::DefaultBodyLimit, serve::ListenerExt};
use tokio::{net::TcpSocket, sync::oneshot};

/// Room for thousands of clients that connect at once.
const BACKLOG: u32 = 4096;

/// Stops, and closes every connection, on drop.
pub(crate) struct Loopback {
    pub address: SocketAddr,
    running: Option<(oneshot::Sender<()>, thread::JoinHandle<()>)>,
}

impl Loopback {
    #[allow(clippy::expect_used, reason = "a test cannot go on without its server")]
    pub fn start(router: Router) -> Self {
        let (stop, stopped) = oneshot::channel();
        let (bound, address) = mpsc::channel();
        let thread = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let served = runtime.and_then(|runtime| runtime.block_on(serve(router, bound, stopped)));
            served.expect("the mock server could not listen on loopback");
        });
        Self {
            address: address.recv().expect("the mock server did not start"),
            running: Some((stop, thread)),
        }
    }
}

async fn serve(
    router: Router,
    bound: mpsc::Sender<SocketAddr>,
    stopped: oneshot::Receiver<()>,
) -> io::Result<()> {
    let socket = TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    let listener = socket.listen(BACKLOG)?;
    let _ = bound.send(listener.local_addr()?);
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    tokio::select! {
        served = axum::serve(listener, router.layer(DefaultBodyLimit::disable())) => served,
        _ = stopped => Ok(()),
    }
}

impl Drop for Loopback {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

/// Names are in lower case.
pub(crate) fn header_list(headers: &axum::http::HeaderMap) -> Vec<(String, String)> {
    let text = |value: &axum::http::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect()
}

pub(crate) fn find_header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    headers.iter().find(|(given, _)| given.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}
