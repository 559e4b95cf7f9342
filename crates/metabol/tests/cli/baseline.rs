//! `metabol baseline`, and builds that use its file.

use crate::report::{assert_has, json, ran};

#[test]
fn a_baseline_build_gives_the_same_verdicts_and_the_same_baseline() {
    let project = ran("");
    let baseline = project.sh("metabol baseline app -o first; cat first");
    let mut names: Vec<_> =
        baseline.lines().skip(1).filter_map(|row| row.split(' ').nth(4)).collect();
    names.sort_unstable();
    assert_eq!(names, ["-", "main", "step"]);

    project.write("saved", format!("\u{feff}{}", baseline.replace('\n', "\r\n")));
    project.sh("metabol cc --baseline saved clang-22 main.c -o next; ./next");
    let lcov = |binary| project.sh(&format!("metabol report {binary} --format lcov"));
    assert_eq!(lcov("next"), lcov("app"));
    assert_eq!(json(&project, "next")["summary"]["functions"]["by_baseline"], 2);
    assert_eq!(project.sh("metabol baseline next"), baseline);
}

#[test]
fn old_entries_keep_their_date_until_they_expire() {
    let project = ran("");
    project.sh("metabol baseline app | sed -E 's/ [0-9-]{10} / 2001-02-03 /' >old");
    project.sh("metabol cc --baseline old clang-22 main.c -o next; ./next");
    assert_has(&project.sh("metabol report next"), &["2 functions and", "seen on 2001-02-03"]);
    let kept = |percent| {
        project
            .sh(&format!("metabol baseline next --max-expired {percent}"))
            .matches("2001-02-03")
            .count()
    };
    assert_eq!([0, 10, 100].map(kept), [2, 1, 0]);
}
