//! The formats for other tools, `--remap` and `metabol compare`.

use serde_json::{Value, json};

use crate::report::{PROGRAM, assert_has, json, ran};
use crate::support::Project;

/// Prints the records of a Cobertura file in lcov's words.
const READ_COBERTURA: &str = r#"
import os, sys, xml.etree.ElementTree as xml
coverage = xml.parse(sys.stdin).getroot()
for file in coverage.iter("class"):
    print("SF:" + os.path.join(coverage.findtext("sources/source"), file.get("filename")))
    for method in file.iter("method"):
        print(f"FNDA:{method.find('lines/line').get('hits')},{method.get('signature')}")
    for line in file.findall("lines/line"):
        print(f"DA:{line.get('number')},{line.get('hits')}")
print(f"LF:{coverage.get('lines-valid')}\nLH:{coverage.get('lines-covered')}")
"#;

fn sarif_run(project: &Project) -> Value {
    let log: Value =
        serde_json::from_str(&project.sh("metabol report app --format sarif")).unwrap();
    log["runs"][0].clone()
}

#[test]
fn cobertura_and_sarif_carry_awkward_names() {
    let project = Project::new(&[("é <&\"#>/main.cpp", PROGRAM), ("read.py", READ_COBERTURA)]);
    project.sh("$CXX */main.cpp -o app; ./app");
    assert_eq!(
        project.sh("metabol report app --format cobertura | python3 read.py"),
        project.sh("metabol report app --format lcov | grep -E '^(SF|FNDA|DA|LF|LH):'"),
    );

    let run = sarif_run(&project);
    let place = |at: usize| &run["results"][at]["locations"][0]["physicalLocation"];
    assert_eq!(run["results"][0]["ruleId"], "dead-function");
    assert_has(&run["results"][0]["message"].to_string(), &["idle() never ran in 1 run on 1 host"]);
    assert_eq!(place(0)["artifactLocation"]["uri"], "%C3%A9%20%3C%26%22%23%3E/main.cpp");
    assert_eq!(place(1)["region"], json!({"startLine": 7, "endLine": 8}));
    let root = format!("file://{}", project.path("").display());
    assert_eq!(run["originalUriBaseIds"]["SRCROOT"]["uri"], root);
}

#[test]
fn files_add_up_and_changed_ones_are_marked_or_left_out() {
    let project = ran("");
    let report = json(&project, "app");
    assert_eq!(report["files"][0]["summary"], report["summary"]);
    project.sh("sed -i '1i // new' main.c");
    let table = project.sh("metabol report app --format files | tr -s ' '");
    assert_has(&table, &["\n 2 1 0 ", " main.c (before it changed)\n", " total\n"]);
    assert!(!project.sh("metabol report app --format cobertura").contains("main.c"));
    let run = sarif_run(&project);
    assert_eq!(run["results"], json!([]));
    assert_has(&run["invocations"].to_string(), &["main.c has changed"]);
}

#[test]
fn remap_renames_output_and_finds_moved_sources() {
    let project = ran("");
    let lcov = |rule: &str| project.sh(&format!("metabol report app --format lcov --remap {rule}"));
    assert_has(&lcov("$PWD=/ci/work"), &["SF:/ci/work/main.c\n"]);
    assert_has(&lcov("$PWD=."), &["SF:main.c\n"]);
    assert_has(&project.sh("metabol show app main.c --remap $PWD=/ci"), &["dead     3 |   puts"]);

    project.sh("mkdir .away; mv main.c .away");
    let moved = format!("SF:{}\n", project.path(".away/main.c").display());
    for rule in ["$PWD=$PWD/.away", "$PWD=.away", "main.c=.away/main.c"] {
        assert_has(&lcov(rule), &[&moved, "DA:7,0\n"]);
    }
    assert_has(&project.try_sh("metabol report app --remap src").stderr, &["expected FROM=TO"]);
}

#[test]
fn compare_sees_changed_verdicts_and_not_moved_lines() {
    let project = ran("");
    project.write("v2/src/moved.c", PROGRAM.replace('\n', "\n\n"));
    project.write("more.c", format!("{PROGRAM}void spare(void) {{ puts(\"spare\"); }}\n"));
    project.sh("save() { metabol report $1 --format json -o $2.json; }; save app old
         $CC v2/src/moved.c -o moved; ./moved; save moved moved
         $CC more.c -o more; ./more; save more more
         ./app x; save app used");
    let compare = |arguments: &str| {
        let outcome = project.try_sh(&format!("metabol compare {arguments}"));
        (outcome.status.unwrap(), outcome.stdout)
    };
    assert_eq!(compare("old.json moved.json"), (0, "0 newly dead, 0 came back to life\n".into()));
    for (arguments, status, text) in [
        ("old.json more.json", 3, "Newly dead\n  more.c:18  spare, new\n\n1 newly"),
        ("old.json used.json", 3, "life\n  main.c:2  idle, was dead\n  main.c:15  main, 1 block\n"),
        ("used.json moved.json", 3, "moved.c:3  idle, was live\n"),
        ("old.json used.json --fail-on dead", 0, "0 newly dead, 2 came back"),
        ("old.json more.json --fail-on revived", 0, "1 newly dead"),
    ] {
        let outcome = compare(arguments);
        assert_has(&outcome.1, &[text]);
        assert_eq!(outcome.0, status, "{arguments}");
    }
    project.write("next.json", r#"{"format": "metabol-report", "version": 99}"#);
    for (file, cause) in
        [("main.c", "not a report"), ("next.json", "version 99"), ("no", "No such")]
    {
        assert_has(&project.error(&format!("metabol compare old.json {file}")), &[file, cause]);
    }
}

#[test]
fn compare_tells_namesakes_apart_across_checkouts() {
    let report = |top: &str, files: &[(&str, &str)]| {
        let files = files.iter().map(|(path, verdict)| {
            let help = json!({"symbol": "help", "name": "help", "line": 1, "verdict": verdict});
            json!({"path": format!("{top}/{path}"), "source": "unchanged", "functions": [help]})
        });
        json!({"format": "metabol-report", "version": 1, "files": Vec::from_iter(files)})
            .to_string()
    };
    let old = report("/one", &[("b/x.c", "live"), ("c/x.c", "dead")]);
    let new = report("/ci/two", &[("a/x.c", "dead"), ("b/x.c", "live"), ("c/x.c", "dead")]);
    let project = Project::new(&[("old", &format!("\u{feff}{old}\r\n")), ("new", &new)]);
    assert_eq!(
        project.sh("metabol compare old new --fail-on never"),
        "Newly dead\n  /ci/two/a/x.c:1  help, new\n\n1 newly dead, 0 came back to life\n"
    );
}
