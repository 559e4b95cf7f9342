//! When to scan and when to send.
//!
//! Invariant: scans go on while the collector is away, so that the spool keeps each day's state.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use metabol_client::Backoff;

use crate::{PushError, Pusher};

const FIRST_RETRY: Duration = Duration::from_secs(5);
/// Retries slow down to the interval, or to this if it is longer.
const SLOWEST_RETRY: Duration = Duration::from_secs(5 * 60);
const LONGEST_START_DELAY: Duration = Duration::from_secs(60);

impl Pusher<'_> {
    /// Sends all that is new, with a few retries.
    pub fn push_once(&mut self) -> Result<(), PushError> {
        // If the disk is full, sending is what makes room.
        let scanned = self.scan();
        let mut backoff = Backoff::brief();
        loop {
            match self.drain_noting_progress(&mut backoff) {
                Err(PushError::Client(error)) => backoff.sleep_or_give_up(error)?,
                drained => break scanned.and(drained)?,
            }
        }
        // Files are deleted by the scan that finds them acknowledged and unchanged.
        if self.options.delete { self.scan() } else { Ok(()) }
    }

    /// Pushes until `stop` gets a message, then once more. Only a spool that is unusable from the
    /// start ends it sooner.
    pub fn push_every(&mut self, interval: Duration, stop: &Receiver<()>) -> Result<(), PushError> {
        let mut backoff = Backoff::new(FIRST_RETRY.min(interval), SLOWEST_RETRY.max(interval));
        let next_round = || Instant::now() + interval.mul_f64(0.9 + fastrand::f64() / 5.0);
        self.with_spool(|_, _, _| Ok(()))?;
        self.scan().unwrap_or_else(|error| (self.warn)(&error.to_string()));
        let mut scan_at = next_round();
        // Machines that start together should not all call at once.
        let delay = LONGEST_START_DELAY.min(interval / 10).mul_f64(fastrand::f64());
        let mut send_at = Some(Instant::now() + delay);
        loop {
            let wake_at = send_at.map_or(scan_at, |send_at| send_at.min(scan_at));
            let wait = wake_at.saturating_duration_since(Instant::now());
            let is_last = stop.recv_timeout(wait) != Err(RecvTimeoutError::Timeout);
            if is_last || Instant::now() >= scan_at {
                self.scan().unwrap_or_else(|error| (self.warn)(&error.to_string()));
                scan_at = next_round();
            }
            if is_last || send_at.is_none_or(|send_at| Instant::now() >= send_at) {
                send_at = self.drain_noting_progress(&mut backoff).err().map(|error| {
                    (self.warn)(&format!("{error} ({} in the spool)", self.tally.waiting));
                    let asked = match error {
                        PushError::Client(error) => error.retry_after(),
                        PushError::Spool { .. } => None,
                    };
                    Instant::now() + backoff.next_wait(asked)
                });
            }
            if is_last {
                return Ok(());
            }
        }
    }

    fn drain_noting_progress(&mut self, backoff: &mut Backoff) -> Result<(), PushError> {
        let sent_before = self.tally.sent;
        let drained = self.drain();
        if drained.is_ok() || self.tally.sent > sent_before {
            backoff.reset();
        }
        drained
    }
}
