//! What the pass does to code, judged by LLVM's own tools and by running it.

use crate::support::{Project, repository};

const MODES: [&str; 6] = [
    "",
    "--granularity function",
    "--probe erasing",
    "--record count",
    "--record order",
    "--callback",
];

/// The names of the functions that lcov gives as dead, and of those that it gives as live.
fn dead_and_live(project: &Project) -> (Vec<String>, Vec<String>) {
    let trace = project.sh("metabol report app --format lcov");
    let (mut dead, mut live) = (Vec::new(), Vec::new());
    for (count, name) in trace.lines().filter_map(|row| row.strip_prefix("FNDA:")?.split_once(','))
    {
        if count == "0" { &mut dead } else { &mut live }.push(name.to_owned());
    }
    dead.sort();
    live.sort();
    (dead, live)
}

#[test]
fn the_verifier_accepts_every_mode_and_no_mark_is_left() {
    let project = Project::new(&[]);
    let cases = repository().join("tests/cases");
    let sources = [
        "coroutine-transfers/main.cpp",
        "throw-and-catch/main.cpp",
        "naked-asm-goto/main.c",
        "musttail-chain/main.c",
    ];
    for (mode, source) in MODES.iter().flat_map(|mode| sources.map(|source| (mode, source))) {
        let standard = if source.ends_with("pp") { "-std=c++20" } else { "" };
        for level in ["-O0 -g", "-O1", "-O3 -g", "-Oz"] {
            let source = cases.join(source);
            project.sh(&format!(
                "metabol cc {mode} clang-22 {standard} {level} -S -emit-llvm '{}' -o out.ll
                 opt-22 -passes=verify -disable-output out.ll",
                source.display()
            ));
            assert!(!project.read("out.ll").contains("@metabol.mark"), "{mode} {level} {source:?}");
        }
    }
}

#[test]
fn loops_with_arms_and_inlined_calls_still_vectorise() {
    let source = "
        static int clamp(int n, int most) { if (n > most) return most; return n; }
        static int twice(int n) { return 2 * n; }
        void scale(int *restrict out, const int *restrict in, int count) {
          for (int i = 0; i < count; i++) {
            int n = clamp(in[i], 99);
            if (n & 1)
              n = twice(n);
            out[i] = n;
          }
        }";
    let project = Project::new(&[("loop.c", source)]);
    assert!(project.sh("$CC -O2 -S -emit-llvm loop.c -o -").contains("<4 x i32>"));
}

#[test]
fn attributes_opt_functions_in_and_out() {
    let source = r#"
        #include <stdio.h>
        __attribute__((annotate("metabol:ignore"))) void ignored(void) { puts("a"); }
        __attribute__((no_sanitize("coverage"))) void unsanitized(void) { puts("b"); }
        __attribute__((annotate("metabol:watch"))) void listed_but_watched(void) { puts("c"); }
        void listed(void) { puts("d"); }
        void idle(void) { puts("e"); }
        int main(void) { return 0; }"#;
    let project = Project::new(&[("app.c", source), ("ignore", "fun:listed*\n")]);
    project.sh("metabol cc --ignorelist ignore clang-22 -O2 app.c -o app && ./app");
    assert_eq!(
        dead_and_live(&project),
        (vec!["idle".into(), "listed_but_watched".into()], vec!["main".into()])
    );
}

#[test]
fn system_headers_are_not_watched() {
    let main = "#include <vendor.h>\n#include <vector>\nint main() { return vendor(std::vector<int>(1)[0]); }";
    let project = Project::new(&[
        ("app.cpp", main),
        ("third/vendor.h", "inline int vendor(int n) { return n; }"),
    ]);
    project.sh("$CXX -isystem third app.cpp -o app && ./app");
    assert_eq!(dead_and_live(&project), (vec![], vec!["main".into()]));
}

#[test]
fn counts_are_exact_across_threads_and_optimisation_levels() {
    let source = "#include <pthread.h>
        static volatile long sink;
        static void tenth(long i) {
          sink = i;
        }
        static void *work(void *unused) {
          for (long i = 0; i < 250000; i++) {
            if (i % 10 == 0)
              tenth(i);
            else
              sink = 0;
          }
          return unused;
        }
        int main(void) {
          pthread_t threads[4];
          for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, work, 0);
          for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
        }";
    for level in ["-O0", "-O3"] {
        let project = Project::new(&[("app.c", source)]);
        project.sh(&format!(
            "metabol cc --record count clang-22 {level} -pthread app.c -o app && ./app"
        ));
        let trace = project.sh("metabol report app --format lcov");
        for row in [
            "DA:4,100000",
            "DA:8,1000000",
            "DA:9,100000",
            "DA:11,900000",
            "DA:13,4",
            "FNDA:100000,tenth",
        ] {
            assert!(trace.lines().any(|line| line == row), "{level}: no {row} in\n{trace}");
        }
    }
}

#[test]
fn a_body_keeps_its_hash_when_it_moves_and_loses_it_when_a_constant_changes() {
    let body_hash = |file: &str, padding: &str, limit: u32| {
        let source = format!(
            "#include <assert.h>\n#include <stdio.h>\n{padding}\
             int main(int argc, char **argv) {{\n assert(argc < {limit});\n puts(\"hello\");\n}}"
        );
        let project = Project::new(&[(file, &source)]);
        let baseline = project
            .sh(&format!("$CC -O2 {file} -o app && ./app >/dev/null && metabol baseline app"));
        let row = baseline.lines().find(|row| row.ends_with(" main")).unwrap();
        row.split(' ').nth(1).unwrap().to_owned()
    };
    let original = body_hash("app.c", "", 50);
    assert_eq!(
        original,
        body_hash("moved/elsewhere.c", "\n\nint other(void) { return puts(\"first\"); }\n", 50)
    );
    assert_ne!(original, body_hash("app.c", "", 51));
}
