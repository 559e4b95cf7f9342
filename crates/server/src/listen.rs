//! Accepts connections, within limits that idle and slow clients cannot get around.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::{Collector, routes};

/// Further clients wait in the system's queue.
const MAX_CONNECTIONS: usize = 4096;
const BUFFER_BYTES: usize = 32 << 10;
/// This also closes connections that are idle between requests.
const HEADER_TIME: Duration = Duration::from_secs(30);
const GRACE: Duration = Duration::from_secs(10);
/// Accepting fails when descriptors run out, and would fail again at once.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub async fn until_signal(
    listener: std::net::TcpListener,
    collector: Arc<Collector>,
    ready: impl FnOnce(),
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let routes = TowerToHyperService::new(routes::router(collector));
    let (places, connections) =
        (Arc::new(Semaphore::new(MAX_CONNECTIONS)), GracefulShutdown::new());
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME).max_buf_size(BUFFER_BYTES);
    // Some clients close their side once they have sent the request.
    http.half_close(true);
    ready();
    loop {
        let next = async { (places.clone().acquire_owned().await, listener.accept().await) };
        let (place, accepted) = tokio::select! {
            next = next => next,
            _ = interrupt.recv() => break,
            _ = terminate.recv() => break,
        };
        let Ok((stream, peer)) = accepted else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let routes = routes.clone();
        let service = service_fn(move |mut request| {
            request.extensions_mut().insert(peer.ip());
            routes.call(request)
        });
        let connection = connections.watch(http.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(async move { (connection.await, place) });
    }
    drop(listener);
    // A request that is cut off was not acknowledged, so its client sends it again.
    let _ = timeout(GRACE, connections.shutdown()).await;
    Ok(())
}
