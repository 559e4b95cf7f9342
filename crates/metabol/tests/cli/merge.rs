//! `metabol merge` and `metabol.h`.

use metabol_evidence::{Evidence, collect};

use crate::support::Project;

const ARMS: &str = r#"
#include <stdio.h>
__attribute__((noinline)) void one(void) { puts("one"); }
__attribute__((noinline)) void two(void) { puts("two"); }
int main(int count, char **arguments) { if (count > 1) two(); else one(); }
"#;

fn evidence(project: &Project, name: &str) -> Vec<Evidence> {
    collect(&[project.path(name)], None).ledger.evidence().into_values().collect()
}

#[test]
fn a_merged_file_stands_for_its_sources_and_counts_them_once() {
    let project = Project::new(&[("main.c", ARMS)]);
    project.sh("$CC main.c -o seen; metabol cc --record count clang-22 main.c -o counted
        for app in seen counted; do METABOL_DIR=all/a ./$app; METABOL_DIR=all/b ./$app x; done
        metabol merge all/a all/b/* -o merged; cp merged first
        metabol merge merged all first -o merged; cmp merged first
        METABOL_DIR=all/b ./counted x; metabol merge merged all/b -o merged");
    let merged = evidence(&project, "merged");
    assert_eq!(merged, evidence(&project, "all"));
    assert_eq!(merged.iter().map(|build| build.exposure.runs).sum::<u64>(), 5);
    let lcov = project.sh("metabol report seen --evidence merged --format lcov");
    assert!(lcov.contains("FNDA:1,one") && lcov.contains("FNDA:1,two"), "{lcov}");
}

#[test]
fn bad_input_is_named_and_nothing_is_lost() {
    let project = Project::new(&[("main.c", ARMS), ("notes", "mine")]);
    project.sh("$CC main.c -o app; METABOL_DIR=runs ./app; mkdir empty");
    assert!(project.error("metabol merge runs typo -o out").contains("cannot read typo"));
    assert!(project.error("metabol merge empty -o out").contains("no evidence in empty"));
    assert!(project.error("metabol merge runs notes -o notes").contains("is not replaced"));
    assert_eq!(project.read("notes"), "mine");
    assert!(!project.path("out").exists());

    let outcome = project.try_sh("metabol merge runs notes -o out");
    assert_eq!(outcome.stderr, "metabol: warning: set aside notes: it is not an evidence file\n");
    assert_eq!(evidence(&project, "out"), evidence(&project, "runs"));
}

#[test]
fn the_header_works_in_each_kind_of_link() {
    let source = r#"
        #include <metabol.h>
        int main(void) { return metabol_set_directory("chosen") || metabol_snapshot_file("saved"); }
    "#;
    let project = Project::new(&[("main.c", source)]);
    for flags in ["", "-O2 -static", "-O2 -flto=thin -fuse-ld=lld", "-O2 -flto -fuse-ld=lld"] {
        project.sh(&format!("rm -rf chosen saved; $CC {flags} main.c -o app; ./app"));
        assert_eq!(evidence(&project, "saved").len(), 1, "{flags}");
        assert_eq!(evidence(&project, "saved"), evidence(&project, "chosen"), "{flags}");
    }
}
