//! Times commands against each other on a machine whose speed drifts.
//!
//! Invariant: every contestant runs once in each round, and each round starts one place later.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// A command, and how to tell that it did its job.
pub struct Contestant {
    pub command: Command,
    /// How many copies run at once.
    pub processes: usize,
    pub expected_output: String,
}

impl Contestant {
    /// A single process that prints nothing.
    pub fn silent(command: Command) -> Self {
        Self { command, processes: 1, expected_output: String::new() }
    }

    /// Runs it once, and gives the seconds until the last process had ended.
    pub fn run(&mut self) -> Result<f64> {
        let command = self.command.stdout(Stdio::piped());
        let start = Instant::now();
        let children: Result<Vec<_>, _> = (0..self.processes).map(|_| command.spawn()).collect();
        let children = children.with_context(|| format!("cannot start {command:?}"))?;
        let outputs: Vec<_> = children.into_iter().map(|child| child.wait_with_output()).collect();
        let seconds = start.elapsed().as_secs_f64();
        for output in outputs {
            let output = output?;
            ensure!(output.status.success(), "{command:?} ended with {}", output.status);
            let (printed, expected) =
                (String::from_utf8_lossy(&output.stdout), &self.expected_output);
            // Threads that print at once can put their line ends in any order.
            let same = printed.replace('\n', "") == expected.replace('\n', "");
            ensure!(same, "{command:?} printed {printed:?}, not {expected:?}");
        }
        Ok(seconds)
    }
}

/// Runs a cached executable. Whatever it records stays in its build's folder.
pub fn command(executable: &Path, arguments: &[String]) -> Command {
    let mut command = Command::new(executable);
    command.args(arguments);
    command.env("METABOL_DIR", executable.with_file_name("evidence"));
    command.env("LLVM_PROFILE_FILE", executable.with_file_name("run.profraw"));
    command
}

/// Each contestant's seconds.
pub fn race(contestants: &mut [Contestant], rounds: u32) -> Result<Vec<f64>> {
    let count = contestants.len();
    let mut samples = vec![Vec::new(); count];
    for round in 0..rounds as usize {
        for index in (0..count).map(|place| (place + round) % count) {
            samples[index].push(contestants[index].run()?);
        }
    }
    Ok(samples.into_iter().map(mean_of_fastest_third).collect())
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Interference only ever slows a run, so the fast ones are nearest the truth.
fn mean_of_fastest_third(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    mean(&samples[..samples.len().div_ceil(3)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_samples_do_not_count() {
        assert_eq!(mean_of_fastest_third(vec![9.0, 1.0, 50.0, 3.0, 7.0, 8.0]), 2.0);
        assert_eq!(mean_of_fastest_third(vec![4.0]), 4.0);
    }

    #[test]
    fn other_output_than_expected_is_an_error() {
        let error = Contestant::silent(Command::new("uname")).run().unwrap_err();
        assert!(error.to_string().ends_with(r#"printed "Linux\n", not """#), "{error}");
    }
}
