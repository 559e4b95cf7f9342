//! Linkers, LTO, sanitizers and reproducible builds, in each mode that has probes of its own.

use crate::cc::{project, verdicts};
use crate::support::Project;

const MODES: [&str; 5] = ["", "--probe erasing", "--record count", "--record order", "--callback"];

/// Two threads make probes hot, in code that a sanitizer has reason to watch.
const THREADS: &str = "#include <pthread.h>
    #include <stdlib.h>
    int used(void);
    static void *work(void *result) {
      for (int round = 0; round < 3000; round++) {
        int *volatile cell = malloc(sizeof *cell);
        *cell = round % 3 ? used() : 0;
        *(int *)result += *cell;
        free(cell);
      }
      return 0;
    }
    int main(void) {
      int results[2] = {0};
      pthread_t other;
      pthread_create(&other, 0, work, results);
      work(results + 1);
      pthread_join(other, 0);
      return results[0] + results[1];
    }";

fn build(project: &Project, mode: &str, flags: &str, script: &str) {
    let script = format!("exec 2>&1; CC='metabol cc {mode} clang-22 -O2 {flags}'; {script}");
    assert_eq!(project.sh(&script), "", "{script}");
}

#[test]
fn every_linker_takes_lto_archives_libraries_and_a_source_that_comes_twice() {
    let kinds = ["-flto=thin", "-flto=full", "-fno-lto"];
    let links = ["bfd", "gold", "lld"].map(|linker| kinds.map(|lto| (linker, lto)));
    // Three linkers by three kinds meet the five modes in turn.
    for ((linker, lto), mode) in links.into_iter().flatten().zip(MODES.iter().cycle()) {
        let project = project();
        project.write("twice.c", "__attribute__((constructor)) static void early(void) {}\n");
        project.write("part.c", "int shared(void) { return 0; }\nint spare(void) { return 1; }\n");
        project
            .write("main.c", "int used(), shared();\nint main() { return used() + shared(); }\n");
        let script = format!(
            "$CC -c main.c lib.c twice.c; $CC -c twice.c -o again.o; llvm-ar-22 rc liball.a lib.o
             $CC -fuse-ld={linker} -shared -fPIC part.c -o libpart.so
             $CC -fuse-ld={linker} main.o twice.o again.o -L. -lall -lpart -Wl,-rpath,$PWD -o app"
        );
        build(&project, mode, lto, &script);
        let trace = project.sh("./app; metabol report app libpart.so --format lcov");
        for (name, is_dead) in [
            ("early", false),
            ("used", false),
            ("shared", false),
            ("unused", true),
            ("spare", true),
        ] {
            let record = trace
                .lines()
                .find(|line| line.starts_with("FNDA") && line.ends_with(&format!(",{name}")));
            let found = record.map(|record| record.starts_with("FNDA:0,"));
            assert_eq!(found, Some(is_dead), "{name}: {linker} {lto} {mode}\n{trace}");
        }
    }
}

#[test]
fn sanitizers_find_no_fault_in_probes() {
    for sanitizer in ["address,undefined", "thread", "memory"] {
        for mode in MODES {
            let project = project();
            project.write("main.c", THREADS);
            let flags = format!("-fsanitize={sanitizer} -fno-sanitize-recover=all");
            build(&project, mode, &flags, "$CC main.c lib.c -o app; ./app");
            assert_eq!(verdicts(&project), "main -unused used work", "{sanitizer} {mode}");
        }
    }
}

#[test]
fn two_checkouts_and_two_caches_give_one_binary_that_finds_its_sources() {
    let project = project();
    project.write("lib.h", "static inline int helper(void) { return 0; }\n");
    project.write(
        "lib.c",
        "#include <lib.h>\n#include <metabol.h>\nint used() { return helper(); }\n",
    );
    project
        .sh("for n in one second; do mkdir -p $n/out; cp *.[ch] $n; touch $n/metabol.toml; done");
    let mapped = "-g -ffile-prefix-map=$top=. -ffile-prefix-map=$METABOL_CACHE=cache";
    for (mode, flags) in [
        ("", ""),
        ("", mapped),
        ("", "-g -ffile-prefix-map=$top=/usr/src/app"),
        ("--probe erasing", "-flto=thin -fuse-ld=lld"),
        ("--record count", "-flto -s"),
    ] {
        let trace = project.sh(&format!(
            "for n in one second; do (
               top=$PWD/$n; export METABOL_CACHE=$PWD/cache-$n; cd $n/out
               metabol cc {mode} clang-22 -O2 {flags} -I$top $top/main.c $top/lib.c -o app
             ) done
             cmp one/out/app second/out/app; second/out/app
             METABOL_CACHE=$PWD/cache-second metabol report second/out/app --format lcov 2>&1"
        ));
        assert!(trace.contains("second/lib.h\n") && !trace.contains("warning"), "{flags}\n{trace}");
    }
}

#[test]
fn headers_of_another_llvm_give_an_error_and_no_crash() {
    let project = project();
    let error = project.error(
        "real=$(dirname $(realpath $(command -v clang-19)))/..; mkdir -p mixed/bin
         cp $real/bin/clang mixed/bin; ln -s $real/lib mixed/lib
         ln -s $(llvm-config-22 --includedir) mixed/include
         METABOL_CACHE=$PWD/cache metabol cc mixed/bin/clang -c lib.c",
    );
    assert!(error.contains("apt install llvm-19-dev") && !error.contains("Stack dump"), "{error}");
}
