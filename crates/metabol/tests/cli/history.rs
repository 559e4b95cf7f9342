//! Evidence that follows code across releases, through a real collector.

mod lua;

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use metabol_evidence::{for_each_part, today};
use metabol_map::Day;
use serde_json::{Value, json};

use crate::support::{METABOL, Project, repository};

const TOKEN: &str = "a-token-for-the-history-tests";

const PROGRAM: &str = r#"#include <stdio.h>
void common(void) { puts("common"); }
void checked(void) { puts("checked"); }
void retired(void) { puts("retired"); }
void monthly(void) { puts("monthly"); }
void unused(void) { puts("unused"); }
int main(int count, char **words) {
  common();
  for (char *word = words[1]; *word; word++) {
    if (*word == 'c')
      checked();
    if (*word == 'r')
      retired();
    if (*word == 'm')
      monthly();
    if (*word == 'u')
      unused();
  }
}
"#;

/// A project with a collector of its own, which `$SERVER` names as an option.
struct Fleet {
    project: Project,
    collector: Child,
    url: String,
}

impl Fleet {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Project::new(files);
        let mut serve = project.command(METABOL);
        serve.args(["serve", "--listen", "127.0.0.1:0"]).env("METABOL_TOKEN", TOKEN);
        let mut collector = serve.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(collector.stdout.take().unwrap()).lines().next();
        let url = line.unwrap().unwrap().strip_prefix("Listening on ").unwrap().to_owned();
        Fleet { project, collector, url }
    }

    fn script(&self, script: &str) -> String {
        format!("export METABOL_TOKEN={TOKEN}; SERVER='--server {}'\n{script}", self.url)
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        self.project.sh(&self.script(script))
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.sh(&format!("metabol report --format json {arguments}")))
            .unwrap()
    }

    /// Runs `command` once, and pushes that as 200 runs of `host` from `ago.0` to `ago.1` days ago.
    fn run(&self, command: &str, host: u64, ago: (u32, u32), label: &str) {
        let folder = format!("runs/{host}-{}-{label}", ago.0);
        self.sh(&format!("mkdir -p {folder}; METABOL_DIR=$PWD/{folder} {command}"));
        let set_aside = for_each_part(&[self.project.path(&folder)], |mut part| {
            for source in part.sources_mut() {
                (source.first_day, source.last_day) = (today().0 - ago.0, today().0 - ago.1);
                (source.device, source.runs) = (host, 200);
            }
            self.project.write("dated.metabol", part.ledger.pack());
        });
        assert!(set_aside.is_empty(), "{set_aside:?}");
        self.sh(&format!("metabol push dated.metabol $SERVER --label {label} --spool spool"));
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        let _ = self.collector.kill();
        let _ = self.collector.wait();
    }
}

fn ago(days: u32) -> String {
    Day(today().0 - days).to_string()
}

fn functions(report: &Value) -> impl Iterator<Item = &Value> {
    report["files"].as_array().unwrap().iter().flat_map(|it| it["functions"].as_array().unwrap())
}

#[track_caller]
fn function<'a>(report: &'a Value, name: &str) -> &'a Value {
    functions(report).find(|it| it["name"] == name).unwrap()
}

/// The reason of a function or line if it has one, or else its verdict.
fn status(code: &Value) -> &str {
    code["reason"].as_str().or(code["verdict"].as_str()).unwrap()
}

/// Release 1 runs for 60 days, and release 2, which adds a function, for the next 10.
fn two_releases() -> Fleet {
    let second = format!("{PROGRAM}void added(void) {{ puts(\"added\"); }}\n");
    let fleet = Fleet::new(&[
        ("1/main.c", PROGRAM),
        ("1/metabol.toml", ""),
        ("2/main.c", &second),
        ("2/metabol.toml", ""),
    ]);
    fleet.sh("for n in 1 2; do (cd $n; $CC main.c -o app; metabol register app --release $n $SERVER); done");
    fleet.run("1/app -", 1, (70, 11), "production");
    fleet.run("1/app rm", 2, (60, 50), "production");
    fleet.run("2/app -", 1, (10, 1), "production");
    fleet.run("2/app m", 2, (5, 5), "production");
    fleet.run("2/app c", 3, (3, 3), "tests");
    fleet
}

#[test]
fn filters_choose_the_evidence_that_counts() {
    let fleet = two_releases();
    let statuses = |options: &str| {
        let report = fleet.json(&format!("2/app $SERVER {options}"));
        let names = ["checked", "retired", "monthly", "unused", "added"];
        names.map(|name| status(function(&report, name))).join(" ")
    };
    assert_eq!(statuses(""), "live live live dead too-new");
    assert_eq!(statuses("--min-days 10"), "live live live dead dead");
    assert_eq!(statuses("--min-days 10 --min-runs 601"), "live live live dead too-new");
    assert_eq!(statuses("--label production"), "dead live live dead too-new");
    assert_eq!(statuses("--release 2"), "live too-new live too-new too-new");
    assert_eq!(statuses(&format!("--since {}", ago(49))), "live dead live dead too-new");
    assert_eq!(statuses(&format!("--until {}", ago(11))), "dead live live dead too-new");

    let only = fleet.sh("metabol report 2/app $SERVER --only-label tests");
    let rows: Vec<_> = only.lines().filter(|line| line.starts_with("  ")).collect();
    assert_eq!(rows, ["  2/main.c:3  checked", "  2/main.c:11  in main"], "{only}");

    let error = |options| {
        fleet.project.error(&fleet.script(&format!("metabol report 2/app $SERVER {options}")))
    };
    assert!(error("--release 2 --release 3").contains("no release is named `3`"));
    assert!(error("--label production --label test").contains("the label `test`"));
    assert!(error("--until 2001-01-01").contains("has no runs of 2/app"));
}

#[test]
fn every_view_tells_the_history() {
    let fleet = two_releases();
    let report = fleet.json("2/app $SERVER");
    let history = |name| &function(&report, name)["history"];
    assert_eq!(
        history("retired"),
        &json!({"first_watched": ago(70), "days": 70, "runs": 1000, "last_seen": ago(50), "host_share": 0.2})
    );
    assert_eq!(history("added")["first_watched"], ago(10));
    assert_eq!(report["summary"]["functions"]["too_new"], 1);

    let text = fleet.sh("metabol report 2/app $SERVER");
    assert!(text.starts_with("2/app: 1,000 runs on 3 hosts over 70 days"), "{text}");
    assert!(text.contains(&format!("Not settled: new code was last seen on {}", ago(3))), "{text}");
    assert!(text.contains("metabol prune 2/app --server "), "{text}");
    let prune = |options| fleet.sh(&format!("metabol prune 2/app $SERVER {options}"));
    assert!(!prune("").contains("-void added"));
    assert!(prune("--min-days 10").contains("-void added"));
    let why = fleet.sh("metabol why 2/app retired $SERVER");
    assert!(why.contains(&format!("Last seen on {}, and ran on 20% of hosts", ago(50))), "{why}");
    let listing = fleet.sh("metabol show 2/app main.c $SERVER");
    assert!(
        listing.contains(&format!("{} {}   20%       live     4 |", ago(70), ago(50))),
        "{listing}"
    );
    let lcov = fleet.sh("metabol report 2/app $SERVER --format lcov");
    assert!(lcov.contains("FNDA:0,unused") && !lcov.contains("added"), "{lcov}");
    let baseline = fleet.sh("metabol baseline 2/app $SERVER --max-expired 0");
    assert!(baseline.contains(&format!("{} x retired", ago(50))), "{baseline}");

    let driver = repository().join("crates/metabol/tests/cli/history/page.py");
    // Debian's own Python, as only that has its Selenium.
    fleet.sh(&format!("/usr/bin/python3 -B '{}' {}", driver.display(), fleet.url));
}

#[test]
fn local_evidence_is_too_new_only_on_request() {
    let project = Project::new(&[("main.c", PROGRAM)]);
    project.sh("$CC main.c -o app; ./app -; ./app -");
    let unused = |options| {
        let report = project.sh(&format!("metabol report app --format json {options}"));
        status(function(&serde_json::from_str(&report).unwrap(), "unused")).to_owned()
    };
    let all = ["", "--min-runs 2", "--min-runs 3", "--min-days 3"];
    assert_eq!(all.map(unused), ["dead", "dead", "too-new", "too-new"]);
}
