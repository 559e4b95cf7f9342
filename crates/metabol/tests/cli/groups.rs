//! Groups, the keep-list and `metabol why`, on programs that run.

use serde_json::Value;

use crate::support::Project;

const PROGRAM: &str = r#"#include <stdio.h>
#include <stdlib.h>
static int shared_helper(int n) { return printf("helper %d\n", n); }
static int roman_digit(int n) { return printf("digit %d\n", n); }
static int to_roman(int n) { return roman_digit(n) + 1; }
static int from_roman(int n) { return roman_digit(n) - 1; }
static int (*const roman[])(int) = {
  to_roman,
  from_roman,
};
static int add(int n) { return n + 1; }
static int cube(int n) { return shared_helper(n * n * n); }
static int square(int n) { return shared_helper(n * n); }
static int (*const operations[])(int) = {
  add,
  cube,
  square,
};
static void export_csv(void) { puts("a,b"); }
static void complain(void) { puts("no"); }
int ping(int n);
int pong(int n) { return n ? ping(n - 1) : 0; }
int ping(int n) { return pong(n); }
int (*const *volatile tables[])(int) = {operations, roman};
int main(int argc, char **argv) {
  if (argc == 5) {
    export_csv();
    puts("exported");
  }
  if (argc == 6) {
    complain();
    abort();
  }
  return tables[argc - 1][argc - 1](-1);
}
"#;

fn groups(project: &Project, binaries: &str) -> Vec<Value> {
    let report: Value =
        serde_json::from_str(&project.sh(&format!("metabol report {binaries} --format json")))
            .unwrap();
    report["groups"].as_array().unwrap().clone()
}

/// Each group as its class, its cuts and its functions.
fn outline(groups: &[Value]) -> Vec<String> {
    let describe = |group: &Value| {
        let cut = |cut: &Value| format!("{}:{}", cut["kind"].as_str().unwrap(), cut["line"]);
        let cuts: Vec<_> = group["cuts"].as_array().unwrap().iter().map(cut).collect();
        let mut functions: Vec<_> =
            group["functions"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
        functions.sort_unstable();
        format!("{} {}: {}", group["class"].as_str().unwrap(), cuts.join(" "), functions.join(" "))
    };
    let mut outline: Vec<_> = groups.iter().map(describe).collect();
    outline.sort();
    outline
}

fn built(source: &str, level: &str) -> Project {
    let project = Project::new(&[("app.c", source)]);
    project.sh(&format!("$CC {level} app.c -o app && ./app"));
    project
}

#[test]
fn each_decision_is_one_group_with_its_cuts() {
    for level in ["-O0", "-O2"] {
        let groups = groups(&built(PROGRAM, level), "app");
        let mut found = outline(&groups);
        // Either function of a cycle may stand for it.
        found.iter_mut().for_each(|row| *row = row.replace("unreferenced:23", "unreferenced:22"));
        let expected = [
            "error-handling branch:31: complain",
            "feature branch:27: export_csv",
            "feature table-row:16 table-row:17: cube shared_helper square",
            "feature table-row:16: cube",
            "feature table-row:17: square",
            "feature table-row:8 table-row:9: from_roman roman_digit to_roman",
            "feature unreferenced:22: ping pong",
        ];
        assert_eq!(found, expected, "{level}");
        assert!(groups.iter().all(|group| group["bytes"].as_u64().unwrap() > 0), "{level}");
    }
}

#[test]
fn ids_last_while_lines_move() {
    let ids = |source: &str| {
        let mut ids: Vec<_> = groups(&built(source, "-O2"), "app")
            .iter()
            .map(|group| group["id"].to_string())
            .collect();
        ids.sort();
        ids
    };
    assert_eq!(ids(PROGRAM), ids(&format!("\n\n/* moved */\n{PROGRAM}")));
}

#[test]
fn the_keep_list_silences_groups_and_why_gives_the_reason() {
    let project = built(PROGRAM, "-O2");
    let first_screen = || project.sh("metabol report app | sed '/^Next/q'");
    assert!(first_screen().contains("table roman in app.c"));
    assert!(!first_screen().contains("app.c:31"));
    assert!(
        project
            .sh("metabol report app --error-handling")
            .contains("app.c:31: cut the untaken branch of main")
    );
    project.write(
        "metabol.toml",
        "[[keep]]\nfunction = '*_roman'\nreason = 'Needed each new year.'\n",
    );
    assert!(!first_screen().contains("roman"));
    let why = project.sh("metabol why app roman_digit");
    for expected in [
        "It is used by to_roman at app.c:5",
        "app.c:8: remove to_roman from the table roman",
        "Needed each new year.",
    ] {
        assert!(why.contains(expected), "{why}");
    }
    assert!(project.sh("metabol why app add").contains("add is live"));
    assert!(project.error("metabol why app nothing").contains("no function is named `nothing`"));
    project.write("metabol.toml", "[[keep]]\nfunction = 'cube'\n");
    assert!(project.error("metabol report app").contains("metabol.toml:1: missing field `reason`"));
}

#[test]
fn virtual_slots_and_exports_are_cuts() {
    let library = "#include <cstdio>
        struct Shape {
          virtual int area();
          virtual int print();
        };
        int Shape::area() { return 0; }
        int Shape::print() { return std::puts(\"shape\"); }
        Shape *volatile shape = new Shape;
        #pragma GCC visibility push(default)
        extern \"C\" int used() { return shape->area(); }
        extern \"C\" int spare() { return std::puts(\"spare\"); }";
    let project = Project::new(&[
        ("lib.cpp", library),
        ("app.c", "int used(void); int main(void) { return used(); }"),
    ]);
    project.sh("$CXX -O2 -fPIC -fvisibility=hidden -shared lib.cpp -o lib.so && $CC app.c ./lib.so -o app && ./app");
    let groups = groups(&project, "app lib.so");
    assert_eq!(
        outline(&groups),
        ["feature export:11: spare", "feature virtual-slot:7: _ZN5Shape5printEv"]
    );
    assert_eq!(groups.iter().filter(|group| group["exported"] == true).count(), 1);
}

#[test]
fn a_terminal_gets_colour_and_only_the_first_screen() {
    let project = built(PROGRAM, "-O0");
    let (piped, shown) = (
        project.sh("metabol report app"),
        project.sh("NO_COLOR= script -qec 'metabol report app' /dev/null"),
    );
    assert!(piped.contains("Dead functions") && !piped.contains('\x1b'));
    assert!(shown.contains("\x1b[1mTop groups") && !shown.contains("Dead functions"), "{shown}");
}
