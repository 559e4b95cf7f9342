//! `metabol report` and `show`, on programs that are built and run.

use serde_json::{Value, json};

use crate::support::Project;

pub const PROGRAM: &str = r#"#include <stdio.h>
void idle(void) {
  puts("idle");
}
void step(int n) {
  if (n > 99) {
    puts("big");
    puts("very");
  }
}
int main(int argc, char **argv) {
  for (int i = 0; i < 5; i++)
    step(i);
  if (argc > 1)
    idle();
  return 0;
}
"#;

/// Each program differs in a comment, as equal builds would share a saved map.
pub fn ran(options: &str) -> Project {
    let project = Project::new(&[]);
    project.write("main.c", format!("{PROGRAM}// {}\n", project.path("").display()));
    project.sh(&format!("metabol cc {options} clang-22 main.c -o app && ./app"));
    project
}

pub fn json(project: &Project, arguments: &str) -> Value {
    serde_json::from_str(&project.sh(&format!("metabol report --format json {arguments}"))).unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

#[test]
fn every_format_tells_the_same_story() {
    let project = ran("");
    assert_has(
        &project.sh("metabol report app"),
        &[
            "app: 1 run on 1 host over",
            "Dead functions\n  main.c:2  idle\n",
            "  main.c:7-8  in step\n",
        ],
    );
    assert_has(
        &project.sh("metabol show app main.c"),
        &["dead     3 |   puts(\"idle\");", "live    13 |"],
    );

    let report = json(&project, "app ./app");
    assert_eq!(
        report["summary"]["functions"],
        json!({"live": 2, "dead": 1, "unobserved": 0, "by_baseline": 0, "too_new": 0})
    );
    assert_eq!(
        report["files"][0]["functions"][0],
        json!({"symbol": "idle", "name": "idle", "language": "c", "line": 2, "verdict": "dead"})
    );

    let totals =
        project.sh("metabol report app --format lcov -o app.info; genhtml app.info -o html");
    assert_has(&project.read("app.info"), &["FNDA:0,idle\n", "FNDA:1,step\n", "DA:7,0\n"]);
    let [live, dead] = ["live", "dead"].map(|it| report["summary"]["lines"][it].as_u64().unwrap());
    assert_has(&totals, &["(2 of 3 functions)", &format!("({live} of {} lines)", live + dead)]);
}

#[test]
fn counts_and_ranks_reach_the_report() {
    let counted = ran("--record count");
    assert_has(
        &counted.sh("./app x; metabol report app --format lcov"),
        &["FNDA:10,step\n", "DA:13,10\n"],
    );
    assert_has(&counted.sh("metabol report app"), &["Rarely run\n", "in idle, 1 time\n"]);
    let functions = &json(&ran("--record order"), "app")["files"][0]["functions"];
    assert_eq!([0, 1, 2].map(|at| functions[at]["rank"].as_u64()), [None, Some(2), Some(1)]);
}

#[test]
fn a_stripped_binary_reports_from_the_cache_or_from_a_copy() {
    let project = ran("");
    let expected = project.sh("metabol report app --format lcov");
    project.sh(
        "objcopy --only-keep-debug --compress-debug-sections app app.debug; cp app full; strip app",
    );
    assert_eq!(project.sh("metabol report app --format lcov"), expected);

    let uncached =
        "export HOME=$PWD XDG_CACHE_HOME=$PWD METABOL_CACHE=$PWD/empty; metabol report app";
    assert_has(&project.error(uncached), &["app: the binary is stripped", "--map"]);
    assert_has(&project.error(&format!("{uncached} --map /bin/sh")), &["no file named with --map"]);
    for copy in ["full", "app.debug"] {
        assert_eq!(project.sh(&format!("{uncached} --format lcov --map {copy}")), expected);
    }
    assert_eq!(
        project.sh("$CC -s main.c -o lean; ./lean; metabol report lean --format lcov"),
        expected
    );
}

#[test]
fn bad_input_is_named() {
    let project = ran("");
    project.sh("$CC -c main.c; $CC -Didle=spare main.c -o unused; head -c 300 app >cut");
    for (arguments, cause) in [
        ("absent", "absent: No such file"),
        ("main.c", "main.c: not an ELF or Mach-O executable"),
        ("main.o", "main.o: this file is not linked"),
        ("cut", "cut: the binary is damaged"),
        ("/bin/sh", "/bin/sh: the binary is not instrumented"),
        ("unused", &format!("looked in {}", project.evidence().display())),
        ("app --evidence absent", "absent: No such file"),
        ("app -o ./app", "is an input"),
    ] {
        assert_has(&project.error(&format!("metabol report {arguments}")), &[cause]);
    }
    assert_has(&project.error("metabol show app other.c"), &["other.c: the binary has no code"]);
    let beside = project.try_sh("metabol report app unused");
    assert_has(&beside.stderr, &["unused has no evidence of any run"]);
    assert!(!beside.stdout.contains("Dead functions"), "{}", beside.stdout);
}

#[test]
fn changed_source_is_never_annotated() {
    let project = ran("");
    project.sh("mkdir .old; cp main.c .old; sed -i '1i // new' main.c");
    let lcov = project.try_sh("metabol report app --format lcov");
    assert_eq!(lcov.stdout, "");
    assert_has(&lcov.stderr, &["main.c has changed since the build"]);
    assert_has(&project.error("metabol show app main.c"), &["has changed since the build; name"]);
    assert_has(&project.sh("metabol show app main.c --root .old"), &["dead     3 |   puts"]);
}

#[test]
fn a_recursive_build_keeps_namesakes_apart_and_headers_together() {
    let util = |name: &str| {
        format!(
            "#include \"../inc/a.h\"\nstatic int help(void) {{ return one(); }}\nint {name}(void) {{ return help(); }}\n"
        )
    };
    let project = Project::new(&[
        ("inc/a.h", "static inline int one(void) { return 1; }\n"),
        ("a/util.c", &util("a")),
        ("b/util.c", &util("b")),
        ("app/main.c", "int a(void);\nint main(void) { return a() - 1; }\n"),
    ]);
    project.sh("for it in a b; do (cd $it; $CC -c util.c); done; cd app; $CC main.c ../?/util.o -o app; ./app");
    assert_has(
        &project.sh("metabol report app/app"),
        &["Dead functions\n  b/util.c:2  help\n  b/util.c:3  b\n"],
    );
    let summary = json(&project, "app/app")["summary"].clone();
    assert_eq!(summary["functions"]["live"], 4);
    project.sh("rm -r inc a b");
    assert_eq!(json(&project, "app/app")["summary"], summary);
}
