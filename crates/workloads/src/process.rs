//! Runs commands, and shares the machine's cores among them.
//!
//! Invariant: however many threads call [`cpu_time`], at most one command runs for each core.

use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

static BUSY_CORES: Mutex<usize> = Mutex::new(0);
static CORE_FREED: Condvar = Condvar::new();

/// What the command prints. Its failure is an error that shows the command and its complaint.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    check(command, output.status, &output.stderr)?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs the command when a core is free. Gives the user and system time of it and its children.
pub fn cpu_time(command: &mut Command) -> Result<Duration> {
    let _core = Core::take();
    let child = command.stderr(Stdio::piped()).spawn();
    let mut child = child.with_context(|| format!("cannot start {command:?}"))?;
    let mut complaint = Vec::new();
    child.stderr.take().expect("it is piped").read_to_end(&mut complaint)?;
    let (status, time) = wait(child)?;
    check(command, status, &complaint)?;
    Ok(time)
}

/// Maps on one thread for each core, keeping the order. No item is started after a failure.
pub fn parallel_map<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let results: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
    let worker = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            let result = work(item).inspect_err(|_| next.store(items.len(), Ordering::Relaxed));
            *results[index].lock().unwrap() = Some(result);
        }
    };
    thread::scope(|scope| {
        for _ in 0..cores() {
            scope.spawn(worker);
        }
    });
    results.into_iter().filter_map(|result| result.into_inner().unwrap()).collect()
}

fn check(command: &Command, status: ExitStatus, complaint: &[u8]) -> Result<()> {
    ensure!(
        status.success(),
        "{command:?} ended with {status}\n{}",
        String::from_utf8_lossy(complaint)
    );
    Ok(())
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

struct Core;

impl Core {
    fn take() -> Self {
        *CORE_FREED.wait_while(BUSY_CORES.lock().unwrap(), |busy| *busy >= cores()).unwrap() += 1;
        Self
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        *BUSY_CORES.lock().unwrap() -= 1;
        CORE_FREED.notify_one();
    }
}

#[expect(unsafe_code, reason = "the standard library does not give a child's resource usage")]
fn wait(child: Child) -> io::Result<(ExitStatus, Duration)> {
    let mut status = 0;
    // SAFETY: `rusage` holds only integers, so zeros are a valid value.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live locals, and we own the child, so nobody else reaps it.
    if unsafe { libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Ok((ExitStatus::from_raw(status), duration(usage.ru_utime) + duration(usage.ru_stime)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parallel_map_keeps_order_and_failures() {
        let numbers: Vec<u32> = (0..100).collect();
        assert_eq!(parallel_map(&numbers, |&n| Ok(n)).unwrap(), numbers);
        let failed = parallel_map(&numbers, |&n| n.checked_sub(1).context("too small"));
        assert_eq!(failed.unwrap_err().to_string(), "too small");
    }

    #[test]
    fn a_failed_command_shows_its_status_and_complaint() {
        let error = cpu_time(Command::new("sh").args(["-c", "echo $((6 * 7)) >&2; exit 3"]));
        assert!(error.unwrap_err().to_string().ends_with("exit status: 3\n42\n"));
    }
}
