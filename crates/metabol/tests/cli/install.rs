//! `metabol doctor` and `metabol completions`.

use crate::support::Project;

#[test]
fn the_doctor_passes_a_sound_machine_and_leaves_no_evidence() {
    let project = Project::new(&[]);
    let said = project.sh("metabol doctor");
    assert!(said.lines().all(|line| line.starts_with("ok ")) && said.contains("lld"), "{said}");
    assert_eq!(project.sh("find $METABOL_DIR -size +8c -type f"), "");
}

#[test]
fn the_doctor_names_each_fault_and_its_remedy() {
    let project = Project::new(&[("file", ""), ("bad/metabol.toml", "[build]\nbaseline = 'no'")]);
    for (name, flag) in [("headless", "-nostdinc"), ("linkless", "-fuse-ld=absent")] {
        project.write(name, format!("#!/bin/sh\nexec clang-22 {flag} \"$@\"\n"));
        project.sh(&format!("chmod +x {name}"));
    }
    for (setting, fault, remedy) in [
        ("cd bad;", "settings", "cannot read the baseline"),
        ("METABOL_CACHE=file", "cache", "set METABOL_CACHE"),
        ("CC=true", "compiler", "apt install clang-22"),
        ("CC=./headless", "C headers", "libc6-dev"),
        ("CC=./linkless", "link", "binutils"),
        ("METABOL_DIR=file/below", "evidence", "cannot open or create the folder"),
    ] {
        let outcome = project.try_sh(&format!("{setting} metabol doctor"));
        assert_eq!(outcome.status, Some(1), "{outcome:?}");
        let said = outcome.stdout;
        assert!(said.contains(&format!("FAULT  {fault}")) && said.contains(remedy), "{said}");
    }
}

#[test]
fn bash_completes_an_options_values() {
    let words = Project::new(&[]).sh(r#"metabol completions bash > script
        bash -c '. ./script; COMP_WORDS=(metabol build --record c); COMP_CWORD=3
                 _metabol metabol c --record; echo "${COMPREPLY[@]}"'"#);
    assert_eq!(words, "count\n");
}
