//! Programs for AArch64 Linux, run under qemu-user.

use crate::support::{Project, repository};

const PROGRAM: &str = r#"#include <metabol.h>
#include <stdio.h>
static int hits;
void metabol_first_hit(uint64_t id) { hits += id != 0; }
void used(void) { puts("used"); }
void unused(void) { puts("unused"); }
int main(int argc, char **argv) {
  for (int i = 0; i < 3; i++) (argc > 5 ? unused : used)();
  printf("hits %d\n", hits > 0);
  return metabol_set_directory("moved") || metabol_snapshot_file("snapshot");
}
"#;

fn emulated(compiler: &str) -> String {
    format!("'{}/tests/cases/emulated-cc' {compiler}", repository().display())
}

#[test]
fn the_hazard_cases_pass() {
    let cases = repository().join("tests/cases");
    Project::new(&[]).sh(&format!("python3 '{0}/judge.py' '{0}' --aarch64", cases.display()));
}

#[test]
fn every_mode_records_with_either_linker_and_any_page_size() {
    for (options, linker, page, count) in [
        ("", "bfd", 4096, 1),
        ("", "lld", 65536, 1),
        ("--record count", "bfd", 16384, 3),
        ("--record order", "lld", 4096, 1),
        ("--callback", "bfd", 65536, 1),
    ] {
        let project = Project::new(&[("main.c", PROGRAM)]);
        let cc = emulated(&format!("metabol cc {options} clang-22 -O2 -fuse-ld={linker}"));
        let said = project.sh(&format!("EMULATED_PAGE_SIZE={page} {cc} main.c -o app; ./app"));
        assert!(said.ends_with(&format!("hits {}\n", u8::from(options == "--callback"))), "{said}");
        for evidence in ["moved", "snapshot"] {
            let report = format!("metabol report app.aarch64 --format lcov --evidence {evidence}");
            let trace = project.sh(&report);
            assert!(trace.contains(&format!("FNDA:{count},used\n")), "{options}: {trace}");
            assert!(trace.contains("FNDA:0,unused\n"), "{options}: {trace}");
        }
    }
}

/// Debian 12's start files lack the property, so only a library without them can have it.
#[test]
fn branch_protection_survives_the_link_and_is_enforced() {
    let library = "int twice(int x) { return 2 * x; }\n";
    let program = "int twice(int);\nint main(void) { return twice(0); }\n";
    let project = Project::new(&[("lib.c", library), ("main.c", program)]);
    let cc = emulated("metabol cc --record count --callback clang-22 -mbranch-protection=standard");
    let said = project.sh(&format!(
        "{cc} -fPIC -shared -nostartfiles lib.c -o lib.so; llvm-readelf-22 -n lib.so
         {cc} main.c ./lib.so -o app; ./app; metabol report lib.so --format lcov"
    ));
    assert!(said.contains("BTI, PAC") && said.contains("FNDA:1,twice"), "{said}");
}
