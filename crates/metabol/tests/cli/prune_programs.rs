//! `metabol prune` on real programs.

use std::path::Path;

use crate::support::Project;

/// Copies a workload's folders into a repository, with a script `build` that makes `app`.
fn checkout(name: &str, flags: &str) -> Project {
    let (program, project) = (metabol_workloads::load(name).unwrap(), Project::new(&[]));
    let driver = program.sources.last().unwrap();
    let others = &program.sources[..program.sources.len() - 1];
    let holds_all = |folder: &&Path| others.iter().all(|source| source.starts_with(folder));
    let top = others[0].ancestors().skip(1).find(holds_all).unwrap().to_str().unwrap();
    let words = program
        .flags
        .iter()
        .map(String::as_str)
        .chain(others.iter().map(|it| it.to_str().unwrap()));
    let words: String = words.map(|word| format!(" '{}'", word.replace(top, "code"))).collect();
    let compiler = if driver.extension().unwrap() == "cpp" { "$CXX" } else { "$CC" };
    let main = driver.file_name().unwrap().display();
    project
        .write("build", format!("{compiler} {flags} {words} {main} -pthread -lm \"$@\" -o app\n"));
    project.sh(&format!("git init -q; cp -r '{top}' code; cp '{}' .", driver.display()));
    // SQLite's bindings name its whole API, which would then rightly stay.
    project.sh("rm -f code/*.rs code/sqlite3ext.h");
    project
}

/// The number after `label`.
fn figure(said: &str, label: &str) -> f64 {
    let rest = said.split_once(label).unwrap_or_else(|| panic!("no `{label}` in\n{said}")).1;
    rest.split(' ').next().unwrap().replace(',', "").parse().unwrap()
}

fn check_default_patch(name: &str, warnings: &str, run: &str, least: f64) {
    let project = checkout(name, &format!("-O0 {warnings}"));
    let said =
        project.sh(&format!("sh build; {run} >/dev/null; metabol prune app -o ../patch 2>&1"));
    assert!(figure(&said, "and removes ") >= least, "{said}");
    println!(
        "{name}: {}",
        said.lines().filter(|it| !it.contains(": kept ")).collect::<Vec<_>>().join("\n")
    );
    project
        .sh(&format!("git apply ../patch; CC=clang-22 CXX=clang++-22 sh build; {run} >/dev/null"));
}

#[test]
fn lua_shrinks_as_predicted() {
    let project = checkout("lua", "-O2 -Wall -Werror");
    let run = format!("./app '{}'", metabol_workloads::folder().join("mix.lua").display());
    let expected = project.sh(&format!("sh build; {run}"));
    let report: serde_json::Value =
        serde_json::from_str(&project.sh("metabol report app --format json")).unwrap();
    let mut groups = report["groups"].as_array().unwrap().iter();
    let utf8 = groups.find(|group| group["title"] == "table funcs in lutf8lib.c").unwrap();
    let size = "size -A app | awk '$3 > 0 && $1 !~ /bss/ { sum += $2 } END { print sum }'";
    let before: f64 = project.sh(size).trim().parse().unwrap();
    let said =
        project.sh(&format!("metabol prune app --top 5 --group {} -o ../patch 2>&1", utf8["id"]));
    assert_eq!(project.sh(&format!("git apply ../patch; sh build; {run}")), expected);
    assert!(!project.read("code/lutf8lib.c").contains("byteoffset"), "{said}");
    let saved = before - project.sh(size).trim().parse::<f64>().unwrap();
    println!("{said}saved {saved}");
    assert!(
        (saved / figure(&said, "Predicted saving: ") - 1.0).abs() < 0.25,
        "{said}saved {saved}"
    );
}

#[test]
fn sqlite_builds_with_the_default_patch() {
    let run = format!("./app '{}'", metabol_workloads::folder().join("ledger.sql").display());
    check_default_patch("sqlite", "-Wall -Werror", &run, 5.0);
}

#[test]
fn zstd_builds_with_the_default_patch() {
    check_default_patch("zstd", "-Wall -Werror", "./app code/zstd.h 1", 50.0);
}

#[test]
fn luau_builds_with_the_default_patch() {
    check_default_patch("luau", "", "echo 'print(1)' > ../one.lua; ./app ../one.lua 1", 20.0);
}
