//! Group commit: the uploads that arrive during one transaction make up the next.

use std::iter;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;

use metabol_store::{Store, Upload, today};
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use crate::Failure;
use crate::metrics::Metrics;

const MAX_BATCH: usize = 1024;
/// The cause goes to the log only, as apps may learn nothing of the store.
const UNAVAILABLE: &str = "the store cannot be written now; send this again later";

pub struct Writer(mpsc::Sender<(Upload, Waiter)>);
pub struct Queue(mpsc::Receiver<(Upload, Waiter)>);

struct Waiter {
    answer: oneshot::Sender<Result<(), Failure>>,
    _room: OwnedSemaphorePermit,
}

impl Writer {
    pub fn new() -> (Writer, Queue) {
        let (sender, receiver) = mpsc::channel();
        (Writer(sender), Queue(receiver))
    }

    /// Returns once the upload is durable.
    pub async fn write(&self, upload: Upload, room: OwnedSemaphorePermit) -> Result<(), Failure> {
        let (answer, answered) = oneshot::channel();
        // If the writer is gone, the answer is dropped with the message.
        let _ = self.0.send((upload, Waiter { answer, _room: room }));
        answered.await.unwrap_or_else(|_| Err(Failure::unavailable(UNAVAILABLE)))
    }
}

impl Queue {
    /// Runs until the [`Writer`] is dropped.
    pub fn write_all(self, store: &Store, metrics: &Metrics, warn: fn(&str)) {
        while let Ok(first) = self.0.recv() {
            let batch = iter::once(first).chain(self.0.try_iter()).take(MAX_BATCH);
            let (uploads, waiters): (Vec<_>, Vec<_>) = batch.unzip();
            let result = store.add(&uploads, today());
            let was_failing = metrics.is_failing.swap(result.is_err(), Relaxed);
            match result {
                Ok(outcomes) => {
                    metrics.commits.fetch_add(1, Relaxed);
                    let stored = outcomes.iter().flatten().count();
                    metrics.uploads.fetch_add(stored as u64, Relaxed);
                    for (waiter, outcome) in waiters.into_iter().zip(outcomes) {
                        let _ = waiter.answer.send(outcome.map_err(Failure::from));
                    }
                }
                Err(_) if was_failing => {}
                Err(error) => warn(&format!("uploads get 503 until the store recovers: {error}")),
            }
        }
    }
}
