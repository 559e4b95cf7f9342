//! rustc and cargo under the launcher, on the program in `tests/rust`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::support::{Project, repository};

const RUST_FILES: [&str; 2] = ["app/src/main.rs", "shapes/src/lib.rs"];
const RUSTC: &str = "metabol cc rustc --edition=2024";

/// Whether each line ran. What is absent was not observed.
type Lines = BTreeMap<(PathBuf, usize), bool>;

fn project() -> Project {
    let project = Project::new(&[]);
    project.sh(&format!("cp -R '{}'/. .", repository().join("tests/rust").display()));
    project
}

fn read_lcov(project: &Project, text: &str) -> Lines {
    let (mut lines, mut file) = (Lines::new(), PathBuf::new());
    for (tag, value) in text.lines().filter_map(|record| record.split_once(':')) {
        match (tag, value.split_once(',')) {
            ("SF", _) => file = project.path(value),
            ("DA", Some((number, count))) => {
                *lines.entry((file.clone(), number.parse().unwrap())).or_default() |= count != "0";
            }
            _ => {}
        }
    }
    lines
}

fn verdicts(project: &Project, binary: &str) -> Lines {
    read_lcov(project, &project.sh(&format!("metabol report --format lcov {binary}")))
}

/// Compares the verdicts with the comments in the sources.
#[track_caller]
fn check(project: &Project, lines: &Lines, files: &[&str], mode: &str) {
    let mut wrong = Vec::new();
    for file in files {
        for (number, text) in (1..).zip(project.read(file).lines()) {
            let found = lines.get(&(project.path(file), number)).copied();
            let is_right = match text.rsplit_once(" // ").map(|(_, wanted)| wanted) {
                Some("live") => found == Some(true),
                Some("live if it unwinds") => mode.contains("abort") || found == Some(true),
                Some("ran") => found != Some(false),
                Some("dead") => found == Some(false),
                _ => true,
            };
            wrong.extend((!is_right).then(|| format!("{file}:{number}: {found:?}: {text}")));
        }
    }
    assert!(wrong.is_empty(), "{mode}:\n{}", wrong.join("\n"));
}

#[test]
fn verdicts_hold_in_every_mode() {
    let modes = [
        "-Cincremental=cache -g",
        "-O -Ccodegen-units=16 -Cstrip=symbols",
        "-O -Cpanic=abort -Csymbol-mangling-version=v0",
        "-O -Clto=fat",
        "-O -Clto=thin",
    ];
    for mode in modes {
        let project = project();
        project.sh(&format!(
            "{RUSTC} {mode} --crate-type=rlib --crate-name=shapes shapes/src/lib.rs
             {RUSTC} {mode} --extern shapes=libshapes.rlib app/src/main.rs
             ./main || true"
        ));
        check(&project, &verdicts(&project, "main"), &RUST_FILES, mode);
    }
}

#[test]
fn cargo_builds_agree_with_source_based_coverage() {
    let project = project();
    project.write("watched", "src:*/regex-lite-*/*\nsrc:app/*\nsrc:shapes/*\nsrc:native/*\n");
    project.write("metabol.toml", "");
    let cargo = "cargo run --quiet --offline --target-dir target";
    let plain = project.sh(&format!(
        "CC=cc RUSTFLAGS=-Cinstrument-coverage LLVM_PROFILE_FILE=\"$PWD/build.profraw\" {cargo}
         LLVM_PROFILE_FILE=run.profraw target/debug/app >/dev/null
         llvm-profdata-22 merge run.profraw -o run.profdata"
    ));
    let truth =
        project.sh("llvm-cov-22 export -format=lcov -instr-profile=run.profdata target/debug/app");
    let truth = read_lcov(&project, &truth);
    let files = [&RUST_FILES[..], &["native/src/clamp.c", "native/src/clamp.h"]].concat();

    assert_eq!(project.sh(&format!("metabol build -- {cargo}")), plain);
    let lines = verdicts(&project, "target/debug/app");
    check(&project, &lines, &files, "debug");
    assert!(
        lines.keys().all(|(file, _)| file.starts_with(project.path(""))),
        "a dependency is watched"
    );

    // Only the options differ, so this also shows that cargo builds again when they do.
    for (flags, binary) in [("", "target/debug/app"), ("--release", "target/release/app")] {
        assert_eq!(
            project.sh(&format!("metabol build --allowlist watched -- {cargo} {flags}")),
            plain
        );
        let lines = verdicts(&project, binary);
        check(&project, &lines, &files, binary);
        let count = |ran, verdict: fn(Option<&bool>) -> bool| {
            truth.iter().filter(|(line, it)| **it == ran && verdict(lines.get(line))).count()
        };
        let (live, ran) = (count(true, |it| it == Some(&true)), count(true, |_| true));
        let (dead, judged) =
            (count(false, |it| it == Some(&false)), count(false, |it| it.is_some()));
        let idle = count(false, |_| true);
        println!(
            "{binary}: of {ran} that ran, {live} live; of {idle} idle, {judged} judged, {dead} dead"
        );
        let disputed = truth.iter().filter(|(line, ran)| **ran && lines.get(line) == Some(&false));
        let disputed: Vec<_> = disputed
            .map(|((file, number), _)| {
                let text = fs::read_to_string(file).unwrap();
                format!("{}:{number}: {}", file.display(), text.lines().nth(number - 1).unwrap())
            })
            // llvm-cov counts the lines that a panic jumps over.
            .filter(|line| !line.ends_with("// dead"))
            .collect();
        assert!(disputed.is_empty(), "ran, yet dead:\n{}", disputed.join("\n"));
        assert!(live > 500 && dead > 300 && dead * 10 > judged * 9);
    }
}

const LIBRARY: &str = "#[unsafe(no_mangle)]
pub extern \"C\" fn pick(first: bool) {
    if first {
        println!(\"first\"); // live
    } else {
        println!(\"second\"); // dead
    }
    assert!(std::env::args().count() < 9);
}
";

#[test]
fn c_programs_use_rust_libraries() {
    let host = "void pick(_Bool);\nint main(void) { pick(1); }\n";
    for (kind, library, binaries) in
        [("staticlib", "libpick.a", "host"), ("cdylib", "./libpick.so", "host libpick.so")]
    {
        let project = Project::new(&[("pick.rs", LIBRARY), ("host.c", host)]);
        project.sh(&format!(
            "{RUSTC} -O --crate-type={kind} pick.rs; $CC host.c {library} -o host; ./host"
        ));
        check(&project, &verdicts(&project, binaries), &["pick.rs"], kind);
    }
}

#[test]
fn a_crate_compiled_without_the_launcher_casts_doubt() {
    let project = Project::new(&[
        ("low.rs", "#[inline]\npub fn work() {\n    println!(\"work\"); // ran\n}\n"),
        ("middle.rs", "pub fn go() { low::work() }"),
        ("main.rs", "fn main() { middle::go(); if std::env::args().count() > 5 { low::work() } }"),
    ]);
    project.sh(&format!(
        "{RUSTC} -O --crate-type=rlib low.rs
         rustc --edition=2024 -O --crate-type=rlib --extern low=liblow.rlib middle.rs
         {RUSTC} -O -L. --extern low --extern middle main.rs; ./main"
    ));
    let lines = verdicts(&project, "main");
    assert!(lines.values().any(|&ran| ran));
    check(&project, &lines, &["low.rs"], "mixed");
}

#[test]
fn a_baseline_outlasts_new_hashes_and_moved_lines() {
    let source = "fn third(all: &[String]) -> &str {\n    &all[0]\n}\n\
                  fn main() { println!(\"{}\", third(&Vec::from_iter(std::env::args()))) }\n";
    let project = Project::new(&[("main.rs", source)]);
    project.sh(&format!("{RUSTC} -Cmetadata=one main.rs; ./main; metabol baseline main -o known"));
    project.write("main.rs", format!("\n\n{source}"));
    project.sh("metabol cc --baseline known rustc --edition=2024 -Cmetadata=two main.rs; ./main");
    let report = project.sh("metabol report --format json main");
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let functions = &report["summary"]["functions"];
    assert_eq!((&functions["by_baseline"], &functions["live"]), (&2.into(), &2.into()), "{report}");
}

#[test]
fn a_stable_compiler_stays_stable() {
    let project = Project::new(&[
        ("unstable.rs", "#![feature(never_type)]\nfn main() {}"),
        ("curious.rs", "fn main() { println!(\"{:?}\", option_env!(\"RUSTC_BOOTSTRAP\")) }"),
    ]);
    let status = |compiler: &str| project.try_sh(&format!("{compiler} unstable.rs")).status;
    assert_eq!(status(RUSTC), status("rustc"));
    let symbols = |compiler: &str| {
        project.sh(&format!(
            "{compiler} curious.rs; nm curious | grep -o '_[ZR][^ ]*7curious4main' | cut -c1-2"
        ))
    };
    assert_eq!(symbols(RUSTC), symbols("rustc"));
    let error =
        project.error(&format!("RUSTC_BOOTSTRAP=-1 {RUSTC} --emit=dep-info,link curious.rs"));
    assert!(error.contains("curious reads RUSTC_BOOTSTRAP"), "{error}");
}

#[test]
fn an_unsupported_rustc_is_refused() {
    let project = Project::new(&[("main.rs", "fn main() {}")]);
    for (llvm, advice) in [(17, "needs LLVM 19 to 23"), (20, "apt install clang-20 llvm-20-dev")] {
        let said = format!("rustc 1.0.0\nhost: x86_64-unknown-linux-gnu\nLLVM version: {llvm}.0.1");
        project.write("rustc", format!("#!/bin/sh\necho '{said}'\n"));
        let error = project.error(
            "chmod +x rustc; PATH=$(dirname \"$(command -v metabol)\") metabol cc ./rustc main.rs",
        );
        assert!(error.contains(advice), "{error}");
    }
}

/// A vendored package, with C of its own, that instantiates the workspace's generic function.
const VENDORED: [(&str, &str); 9] = [
    (".cargo/config.toml", "source.crates-io.replace-with = 'v'\nsource.v.directory = 'vendor'"),
    ("vendor/far/.cargo-checksum.json", r#"{"files":{}}"#),
    (
        "vendor/far/Cargo.toml",
        "package = { name = 'far', version = '1.0.0', edition = '2024' }\ndependencies.near = '1'",
    ),
    ("vendor/far/far.c", "int far_c(int x) { return x ? far_c(x - 1) : 0; }"),
    (
        "vendor/far/build.rs",
        r#"fn main() {
            let script = "$CC -c far.c -o $OUT_DIR/far.o && ar rc $OUT_DIR/libfarc.a $OUT_DIR/far.o &&
                echo cargo::rustc-link-search=$OUT_DIR && echo cargo::rustc-link-lib=static=farc";
            assert!(std::process::Command::new("sh").args(["-c", script]).status().unwrap().success());
        }"#,
    ),
    (
        "vendor/far/src/lib.rs",
        "unsafe extern \"C\" { safe fn far_c(x: i32) -> i32; }\n\
         #[inline(never)]\npub fn go() { near::show(far_c(1)) }",
    ),
    ("near/Cargo.toml", "package = { name = 'near', version = '1.0.0', edition = '2024' }"),
    (
        "near/src/lib.rs",
        "pub fn show(value: impl std::fmt::Display) {\n    println!(\"{value}\"); // live\n}\n\
         pub fn while_building() {\n    println!(); // dead\n}\n",
    ),
    (
        "Cargo.toml",
        "package = { name = 'top', edition = '2024' }\ndependencies = { far = '1', near = '1' }\n\
         build-dependencies.near = '1'\npatch.crates-io.near.path = 'near'",
    ),
];

#[test]
fn dependencies_are_not_watched_but_their_copies_of_our_code_are() {
    let project = Project::new(&VENDORED);
    project.write("build.rs", "fn main() { near::while_building() }");
    project.write(
        "src/main.rs",
        "#[test]\nfn runs() { far::go(); if std::env::args().count() > 9 { near::show('x'); \
         near::while_building() } }\nfn main() {}\n",
    );
    let test = |ignored: &str| {
        project.write("ignored", ignored);
        project.sh(
            "rm -f target/debug/deps/top-*
             metabol build --record count --ignorelist ignored -- cargo test --offline --target-dir target",
        );
        verdicts(&project, "$(find target/debug/deps -name 'top-*' -perm -u+x)")
    };
    let lines = test("fun:nothing");
    check(&project, &lines, &["near/src/lib.rs"], "vendored");
    assert!(!lines.keys().any(|(file, _)| file.starts_with(project.path("vendor"))), "{lines:?}");

    // Only the list's text changes.
    let idle_line = (project.path("near/src/lib.rs"), 5);
    assert_eq!(test("fun:near::while_building").get(&idle_line), None);
}

#[test]
fn the_first_screen_suggests_no_pruning_of_rust() {
    let source = "fn rare() {
    println!(\"rare\");
}
fn main() {
    if std::env::args().count() > 3 {
        rare();
    }
}
";
    let project = Project::new(&[("main.rs", source)]);
    let report = project.sh("metabol cc rustc main.rs -o app && ./app && metabol report app");
    assert!(report.contains("Top groups") && !report.contains("metabol prune"), "{report}");
}
