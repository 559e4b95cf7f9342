//! The command lines that the launcher gives swiftc, against a script that stands in for it.

use crate::support::Project;

/// It answers as swiftc does, and has clang compile the trial with the plugin that it was given.
const SWIFTC: &str = r#"#!/bin/sh
case "$*" in
-version) echo "Swift version $VERSION (swift-$VERSION-RELEASE)"; echo "Target: x86_64-unknown-linux-gnu";;
"-Xllvm -version"*) echo "  LLVM version 22.1.0";;
*trial.swift*)
    for output; do :; done
    echo 'int f(void) { return 1; }' | clang-22 "-fpass-plugin=${1#*=}" -xc -c - -o "$output";;
*) echo "$* ${METABOL_PASS-}";;
esac
"#;

#[test]
fn swiftc_gets_the_plugin_and_the_runtime() {
    let project = Project::new(&[("swiftc", SWIFTC)]);
    let run = |words: &str| project.sh(&format!("chmod +x swiftc; VERSION=6.2 metabol cc {words}"));
    let compile = run("--record count ./swiftc -O -c a.swift");
    assert!(compile.starts_with("-O -c a.swift -load-pass-plugin=/"), "{compile}");
    assert!(compile.contains(" -Xfrontend -disable-sil-perf-optzns -gline-tables-only "));
    assert!(compile.contains(r#""record":"count""#) && !compile.contains("-Xlinker"));

    let whole = run("./swiftc -g a.swift -o app");
    assert!(whole.contains("-load-pass-plugin=") && whole.contains("metabol_preinit.o"), "{whole}");
    assert!(!whole.contains("-gline-tables-only"));

    let library = run("./swiftc -emit-library a.o");
    assert!(library.contains("libmetabol.a") && !library.contains("preinit"), "{library}");
    assert_eq!(run("./swiftc -print-target-info"), "-print-target-info \n");
}

#[test]
fn an_old_swiftc_is_refused() {
    let project = Project::new(&[("swiftc", SWIFTC)]);
    let error = project.error("chmod +x swiftc; VERSION=5.10.1 metabol cc ./swiftc -c a.swift");
    assert!(error.contains("Swift 6.2 or later"), "{error}");
}
