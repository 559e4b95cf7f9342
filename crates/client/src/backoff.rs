//! Waits between attempts, spread at random so that a fleet does not come back all at once.

use std::thread;
use std::time::Duration;

use crate::ClientError;

const FIRST_WAIT: Duration = Duration::from_millis(250);
/// What a command that somebody waits for will put up with.
const BRIEF_RETRIES: u32 = 3;
pub(crate) const LONGEST_BRIEF_WAIT: Duration = Duration::from_secs(60);

pub struct Backoff {
    first: Duration,
    longest: Duration,
    failures: u32,
}

impl Backoff {
    pub fn new(first: Duration, longest: Duration) -> Backoff {
        Backoff { first, longest, failures: 0 }
    }

    /// For a command that somebody waits for.
    pub fn brief() -> Backoff {
        Backoff::new(FIRST_WAIT, LONGEST_BRIEF_WAIT)
    }

    pub fn reset(&mut self) {
        self.failures = 0;
    }

    /// Counts a failure. The wait doubles each time, and is at least what the server `asked` for;
    /// both stop at the longest wait, and then up to a half is added.
    pub fn next_wait(&mut self, asked: Option<Duration>) -> Duration {
        let doubled = self.first.saturating_mul(2_u32.saturating_pow(self.failures));
        self.failures = self.failures.saturating_add(1);
        let least = doubled.max(asked.unwrap_or_default()).min(self.longest);
        least.mul_f64(1.0 + fastrand::f64() / 2.0)
    }

    /// Sleeps until another attempt is due, or returns the error if none is worth making.
    pub fn sleep_or_give_up(&mut self, error: ClientError) -> Result<(), ClientError> {
        let asked = error.retry_after();
        if !error.is_temporary() || self.failures >= BRIEF_RETRIES || asked > Some(self.longest) {
            return Err(error);
        }
        thread::sleep(self.next_wait(asked));
        Ok(())
    }
}

/// Repeats `call` a few times while it fails for reasons that may pass.
pub fn with_retries<T>(mut call: impl FnMut() -> Result<T, ClientError>) -> Result<T, ClientError> {
    let mut backoff = Backoff::brief();
    loop {
        match call() {
            Err(error) => backoff.sleep_or_give_up(error)?,
            done => return done,
        }
    }
}

#[test]
fn waits_double_up_to_a_limit_and_are_spread() {
    let seconds = Duration::from_secs;
    let mut backoff = Backoff::new(seconds(1), seconds(60));
    let mut waits = Vec::new();
    for least in [1, 2, 4, 8, 16, 32].into_iter().chain([60; 100]) {
        waits.push(backoff.next_wait(None));
        assert!((seconds(least)..=seconds(least) * 3 / 2).contains(waits.last().unwrap()));
    }
    assert!(waits[6..].iter().any(|wait| *wait != waits[6]));
    backoff.reset();
    assert!((seconds(30)..=seconds(45)).contains(&backoff.next_wait(Some(seconds(30)))));
    assert!(backoff.next_wait(Some(Duration::MAX)) <= seconds(90));
}
