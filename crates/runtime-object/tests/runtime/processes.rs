//! What processes do to themselves and to each other.

use std::fs;
use std::io::Read;
use std::mem::offset_of;
use std::process::Stdio;

use metabol_abi::live::{Header, Shape};

use crate::support::Scratch;

#[test]
fn hits_survive_kill_fork_and_exec() {
    let scratch =
        Scratch::after("link app hits.c; ./app 1 kill 2 || :; ./app fork 3; ./app 4 exec 5");
    assert_eq!(scratch.hits("evidence", 1), (4, vec![0, 1, 3, 4, 5]));
}

#[test]
fn many_processes_create_one_file_at_once() {
    let scratch = Scratch::after("link app hits.c");
    let script = "export METABOL_DIR=$PWD/evidence/a/b
        for n in $(seq 60); do ./app $((n % 6)) & done; wait; ls $METABOL_DIR | wc -l";
    assert_eq!(scratch.sh(script), "1\n");
    assert_eq!(scratch.hits("evidence", 1), (60, vec![0, 1, 2, 3, 4, 5]));
}

#[test]
fn no_descriptor_stays_open_and_closed_ones_do_no_harm() {
    let scratch = Scratch::after("link app hits.c; ./app 1 <&- >&- 2>&-");
    assert_eq!(
        scratch.sh("./app descriptors"),
        scratch.sh("METABOL_DIR=/dev/null METABOL_DEBUG= ./app descriptors")
    );
    assert_eq!(scratch.hits("evidence", 1), (2, vec![0, 1]));
}

#[test]
fn two_folders_of_one_host_are_one_host() {
    let scratch =
        Scratch::after("link app hits.c; METABOL_DIR=all/a ./app; METABOL_DIR=all/b ./app");
    let exposure = scratch.evidence("all", 1).exposure;
    assert_eq!((exposure.runs, exposure.hosts, exposure.days), (2, 1, 1));
}

#[test]
fn a_file_is_current_while_a_process_maps_it() {
    let scratch = Scratch::after("link app hits.c");
    let mut command = scratch.shell("exec ./app wait");
    let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    process.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

    // Make the file nine days old.
    let path = scratch.path(scratch.sh("ls evidence/*").trim());
    let mut bytes = fs::read(&path).unwrap();
    let shape = &mut bytes[offset_of!(Header, shape)..][..size_of::<Shape>()];
    let day = shape[offset_of!(Shape, day)..].first_chunk_mut().unwrap();
    *day = (u64::from_le_bytes(*day) - 9).to_le_bytes();
    let (fields, check) = shape.split_at_mut(offset_of!(Shape, check));
    check.copy_from_slice(&metabol_abi::hash(fields).to_le_bytes());
    std::io::Write::write_all(&mut fs::File::options().write(true).open(path).unwrap(), &bytes)
        .unwrap();

    assert_eq!(scratch.evidence("evidence", 1).exposure.days, 10);
    assert!(process.wait().unwrap().success());
    assert_eq!(scratch.evidence("evidence", 1).exposure.days, 1);
}
