//! The hazard cases of tests/cases, at -O0 and -O2, in every mode.

use crate::support::{Project, repository};

/// Returns the judge's findings, which end in a tally, and whether all cases passed.
fn judge(options: &str) -> (String, bool) {
    let (cases, project) = (repository().join("tests/cases"), Project::new(&[]));
    let mut judge = project.command("python3");
    judge.arg(cases.join("judge.py")).arg(cases).arg(format!("--options={options}"));
    let output = judge.output().unwrap();
    let findings = [output.stdout, output.stderr].concat();
    (String::from_utf8_lossy(&findings).into_owned(), output.status.success())
}

fn check(options: &str) {
    let (findings, passed) = judge(options);
    assert!(passed, "{findings}");
}

#[test]
fn pass_by_default() {
    check("");
}

#[test]
fn pass_with_erasing_probes() {
    check("--probe erasing");
}

#[test]
fn pass_with_counts() {
    check("--record count");
}

#[test]
fn pass_with_order() {
    check("--record order");
}

/// Dead blocks of live functions go unfound, by design.
#[test]
fn none_is_false_dead_or_broken_at_function_granularity() {
    let (findings, _) = judge("--granularity function");
    assert!(findings.contains("false-dead 0 (") && findings.contains("broken 0,"), "{findings}");
}
