//! The options of `metabol cc` reach the pass, and compiler caches notice when they change.

use crate::cc::{project, verdicts};
use crate::support::Project;

#[test]
fn lists_choose_what_is_watched() {
    for (option, list, expected) in [
        ("--allowlist", "src:lib.c\nfun:*\n", "-unused used"),
        ("--allowlist", "main\r\nunused\r\n", "main -unused"),
        ("--ignorelist", "", "main -unused used"),
        ("--ignorelist", "fun:un*\n", "main used"),
        ("--ignorelist", "src:*/main.c\n", "-unused used"),
    ] {
        let project = project();
        project.write("my list", list);
        let rule = project.sh(&format!(
            "set -- metabol cc {option} 'my list' clang-22; \"$@\" *.c -o app; \"$@\" -MM lib.c"
        ));
        assert_eq!(verdicts(&project), expected, "{option} {list}");
        assert!(rule.contains("my\\ list"), "{rule}");
    }
}

#[test]
fn bad_options_are_refused_before_the_compiler_starts() {
    let project = project();
    project.write("list", "src:*\nfun:[\n");
    project.write("empty", "# To do.\n[address]\nfun:*\n");
    for (options, expected) in [
        ("--allowlist list clang-22", "list:2: bad glob"),
        ("--ignorelist absent clang-22", "cannot read the ignorelist absent"),
        ("--allowlist empty clang-22", "empty names no file or function"),
        ("--baseline list clang-22", "list:1: not a baseline"),
        ("--root absent clang-22", "absent is not a folder"),
        ("--probe erasing --record count clang-22", "only with --record seen"),
        ("--probe erasing clang-22 --target=aarch64-linux-gnu", "the target is aarch64"),
    ] {
        let error = project.error(&format!("metabol cc {options} -c lib.c"));
        assert!(error.contains(expected), "{error}");
        assert!(!project.path("lib.o").exists());
    }
}

#[test]
fn system_headers_are_not_watched_but_a_source_among_them_is() {
    for (command, expected) in [
        ("$CC -Ivendor", "helper main"),
        ("$CC -isystem vendor", "main"),
        ("$CC -idirafter ./vendor/../vendor", "main"),
        ("C_INCLUDE_PATH=vendor $CC", "main"),
        ("$CC -Ivendor -isystem .", "helper main"),
    ] {
        let project = project();
        project.write("vendor/v.h", "static int helper(void) { return 0; }\n");
        project.write("main.c", "#include <v.h>\nint main(void) { return helper(); }\n");
        project.sh(&format!("{command} main.c -o app"));
        assert_eq!(verdicts(&project), expected, "{command}");
    }
}

#[test]
fn ccache_hits_until_a_list_or_the_baseline_changes() {
    for launcher in [
        "metabol cc OPTIONS ccache clang-22",
        "env PATH=\"$PWD/masquerade:$PATH\" metabol cc OPTIONS clang-22",
        "ccache metabol cc OPTIONS clang-22",
        "env CCACHE_SLOPPINESS=time_macros ccache metabol cc OPTIONS clang-22",
    ] {
        let project = project();
        project.sh("mkdir masquerade; ln -s $(command -v ccache) masquerade/clang-22
            $CC main.c lib.c -o app; ./app; metabol baseline app -o full; head -n 1 full > baseline
            $CC -c main.c; touch -d yesterday *.c");
        let compile = launcher.replace("OPTIONS", "--ignorelist=list --baseline=baseline");
        let build = |change: &str| {
            project.sh(&format!(
                "{change}; export CCACHE_DIR=$PWD/ccache CCACHE_SLOPPINESS=include_file_ctime
                 touch -d 2020-01-01 list baseline; {compile} -c lib.c -o lib.o; cksum < lib.o
                 $CC main.o lib.o -o app"
            ))
        };
        let first = build("echo fun:unused > list");
        assert_eq!(build(":"), first);
        let hits =
            "ccache -d ccache --print-stats | awk '/_cache_hit/ { n += $2 } END { print n }'";
        assert_eq!(project.sh(hits), "1\n", "{launcher}");
        let second = build("echo fun:absent > list");
        assert_eq!(verdicts(&project), "main -unused used", "{launcher}");
        assert_ne!(build("cp full baseline"), second, "{launcher}");
    }
}

#[test]
fn ccache_tells_twin_files_in_two_folders_apart() {
    let project = project();
    project.sh("export CCACHE_DIR=$PWD/ccache; touch metabol.toml
        for folder in a b; do
            mkdir $folder; cp lib.c $folder; (cd $folder; metabol cc ccache clang-22 -c lib.c)
        done
        $CC main.c b/lib.o -o app; ./app");
    assert!(project.sh("metabol report app --format lcov").contains("b/lib.c"));
}

#[test]
fn the_root_is_where_the_maps_paths_start() {
    for (option, expected) in [("", "top/src/lib.c"), ("--root ..", "src/lib.c")] {
        // A report gives the map's path for a file that it cannot find.
        let report = project().sh(&format!(
            "mkdir -p top/src; mv *.c top/src; touch metabol.toml
             (cd top/src; metabol cc {option} clang-22 *.c -o ../../app)
             rm -r top; ./app; metabol report app --format json"
        ));
        assert!(report.contains(&format!("\"{expected}\"")), "{option}: {report}");
    }
}

#[test]
fn the_callback_hears_once_of_each_block_that_runs() {
    let program = r#"#include <metabol.h>
        #include <stdio.h>
        void metabol_first_hit(uint64_t id) { printf("%lu\n", id); }
        int main(int count, char **words) {
          for (int round = 0; round < 3; round++)
            if (count > 1)
              fflush(stdin);
            else
              fflush(stdout);
        }"#;
    let project = Project::new(&[("main.c", program)]);
    for level in ["-O0", "-O2"] {
        project.sh(&format!("metabol cc --callback clang-22 {level} main.c -o app"));
        // The second run finds the first one's hits in the evidence, and must still be told.
        assert_eq!(project.sh("./app | tee ids"), project.sh("./app"));
        assert_eq!(project.sh("sort ids | uniq -d"), "");
        let places = project.sh("metabol names app <ids | cut -f 3");
        assert!(places.contains("main.c:9\n") && !places.contains("main.c:7\n"), "{places}");
        assert!(project.sh("metabol report app --format lcov").contains("DA:7,0\n"));
    }
}

#[test]
fn the_projects_settings_are_found_and_flags_outrank_them() {
    let project = Project::new(&[
        ("dépôt a/metabol.toml", "[build]\nignorelist = ['lists/ignore']\n"),
        ("dépôt a/lists/ignore", "fun:unused\n"),
        ("dépôt a/src/.git", ""),
        ("dépôt a/src/lib.c", crate::cc::LIBRARY),
        ("main.c", crate::cc::MAIN),
        ("empty", ""),
    ]);
    for (script, expected) in [
        ("$CC -c d*/src/lib.c", "main used"),
        ("cp d*/src/lib.c .; cd d*/lists; $CC -c ../../lib.c -o ../../lib.o", "main used"),
        ("metabol cc --ignorelist empty clang-22 -c d*/src/lib.c", "main -unused used"),
        ("metabol cc --config empty clang-22 -c d*/src/lib.c", "main -unused used"),
    ] {
        project.sh(&format!("({script}); $CC main.c lib.o -o app"));
        assert_eq!(verdicts(&project), expected, "{script}");
    }
    assert!(project.sh("$CC -MM d*/src/lib.c").contains("metabol.toml"));
    project.write("metabol.toml", "[build]\ngranularty = 'block'\n");
    let error = project.error("$CC -c main.c");
    assert!(error.contains("metabol.toml:2: unknown field `granularty`"), "{error}");
}
