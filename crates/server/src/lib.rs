//! The collector: takes evidence and maps over HTTP, and keeps them in a store.
//!
//! Invariants: an upload is acknowledged only once it is durable. A collector holds no state that
//! matters, so any number may share a store.

mod access;
mod body;
mod builds;
mod failure;
mod history;
mod listen;
mod metrics;
mod page;
mod rate;
mod routes;
mod upload;
mod writer;

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

pub use access::{TokenError, Tokens, upload_token};
use failure::Failure;
use metabol_store::{Store, today};
use tokio::sync::Semaphore;

const TIDY_INTERVAL: Duration = Duration::from_secs(6 * 3600);
/// Each may hold a connection to the store.
const BLOCKING_THREADS: usize = 16;
/// How long a stopping collector waits for work that no request waits for.
const LAST_WAIT: Duration = Duration::from_secs(2);

pub struct Options {
    /// The most bytes in an upload, both as sent and decompressed.
    pub max_upload: usize,
    /// The most requests in a second from one address.
    pub max_rate: u32,
    /// Older days are folded together.
    pub keep_days: u32,
    /// Tells the operator of trouble.
    pub warn: fn(&str),
}

/// What all requests share.
struct Collector {
    store: Arc<Store>,
    options: Options,
    tokens: Tokens,
    rate: rate::Limiter,
    metrics: Arc<metrics::Metrics>,
    writer: writer::Writer,
    /// A permit for each byte of uploads that may be in memory.
    memory: Arc<Semaphore>,
    /// Large uploads are decoded one at a time.
    decoder: Arc<Semaphore>,
}

/// Serves until SIGINT or SIGTERM, then finishes the requests that have begun. `ready` is called
/// once those signals are handled.
pub fn serve(
    listener: TcpListener,
    store: Store,
    tokens: Tokens,
    options: Options,
    ready: impl FnOnce(),
) -> io::Result<()> {
    let (store, metrics) = (Arc::new(store), Arc::<metrics::Metrics>::default());
    let (writer, queue) = writer::Writer::new();
    let warn = options.warn;
    thread::Builder::new().name("writer".into()).spawn({
        let (store, metrics) = (store.clone(), metrics.clone());
        move || queue.write_all(&store, &metrics, warn)
    })?;
    let collector = Arc::new(Collector {
        store,
        tokens,
        rate: rate::Limiter::new(options.max_rate),
        metrics,
        writer,
        memory: Arc::new(Semaphore::new(upload::MEMORY.max(4 * options.max_upload))),
        decoder: Arc::new(Semaphore::new(1)),
        options,
    });
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.max_blocking_threads(BLOCKING_THREADS).enable_all().build()?;
    runtime.spawn(tidy(collector.clone()));
    let result = runtime.block_on(listen::until_signal(listener, collector.clone(), ready));
    runtime.shutdown_timeout(LAST_WAIT);
    result
}

impl Collector {
    /// Runs `work` on a thread where the store may be called.
    async fn blocking<T: Send + 'static, E: Into<Failure>>(
        &self,
        work: impl FnOnce(&Store) -> Result<T, E> + Send + 'static,
    ) -> Result<T, Failure> {
        let store = self.store.clone();
        tokio::task::spawn_blocking(move || work(&store).map_err(Into::into)).await?
    }
}

async fn tidy(collector: Arc<Collector>) {
    let Options { keep_days, warn, .. } = collector.options;
    loop {
        if let Err(failure) = collector.blocking(move |store| store.tidy(today(), keep_days)).await
        {
            warn(&format!("cannot fold old days: {}", failure.message));
        }
        tokio::time::sleep(TIDY_INTERVAL).await;
    }
}
