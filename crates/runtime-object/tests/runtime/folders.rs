//! Folders and files in every bad state. The program must run on, and spoil nothing.

use std::fs;

use metabol_evidence::EvidenceError;

use crate::support::Scratch;

/// Runs a script as the root of new namespaces, where it can mount things that nobody else sees.
fn in_namespace(scratch: &Scratch, script: &str) -> String {
    fs::write(scratch.path("inner.sh"), script).unwrap();
    scratch.sh("[ $(id -u) = 0 ] || map=--map-root-user; unshare ${map-} --mount sh -eu inner.sh")
}

#[test]
fn an_unusable_folder_is_explained_only_on_request() {
    let scratch = Scratch::after("link app hits.c; mkdir -m 555 read-only; touch file");
    for (folder, cause) in [
        ("read-only", "cannot open a file (errno 13, not writable)"),
        ("file", "cannot open or create the folder (errno 20)"),
    ] {
        let run = |debug| scratch.sh(&format!("as_user env METABOL_DIR={folder} {debug} ./app 1"));
        assert_eq!(run(""), format!("metabol: nothing is recorded in {folder}: {cause}\n"));
        assert_eq!(run("METABOL_DEBUG=0"), "");
        assert_eq!(run("METABOL_DEBUG="), "");
    }
    scratch.sh("METABOL_DIR=$(printf 'long/%.0s' $(seq 2000)) ./app 1");
}

#[test]
fn a_full_disk_or_a_size_limit_spoils_no_later_run() {
    let scratch = Scratch::after("link app hits.c; mkdir small");
    let printed = in_namespace(
        &scratch,
        "mount -t tmpfs -o size=64k none small; export METABOL_DIR=small
        cat /dev/zero >small/filler 2>/dev/null || :; ./app 1; rm small/filler
        ./app 2; cp -r small evidence",
    );
    assert!(printed.ends_with("cannot reserve space (errno 28, no space)\n"), "{printed}");
    assert!(scratch.sh("ulimit -f 1; METABOL_DIR=new ./app 3").contains("file size limit"));
    assert_eq!(scratch.sh("ls -A new; ulimit -f 0; ./app 4"), "");
    assert_eq!(scratch.hits("evidence", 1), (2, vec![0, 2, 4]));
}

#[test]
fn no_umask_shuts_later_runs_out() {
    let scratch = Scratch::after(
        "link app hits.c
        as_user env METABOL_DIR=a/b sh -c 'umask 777; ./app 1; ./app 2'",
    );
    assert_eq!(scratch.hits("a", 1), (2, vec![0, 1, 2]));
}

#[test]
fn what_is_in_the_way_is_left_alone() {
    let scratch = Scratch::after("link app hits.c");
    let overwrite = |at| format!("printf x | dd of=$file bs=1 seek={at} conv=notrunc status=none");
    for spoil in [
        "echo notes >$file",
        "truncate -s 5000 $file",
        "tr '\\0' x <$file >other; mv other $file",
        &overwrite(0),
        &overwrite(50),
        &overwrite(122),
        "rm $file; : >target; ln -s ../target $file",
        "rm $file; : >target; ln target $file",
        "rm $file; mkfifo $file",
    ] {
        let printed = scratch.sh(&format!(
            "rm -rf evidence target; ./app 1; file=$(ls evidence/*); {spoil}
            state() {{ ls -lL $file; [ -p $file ] || cksum <$file; }}
            before=$(state); ./app 2; ./app 3; [ \"$(state)\" = \"$before\" ]"
        ));
        assert_eq!(printed, "", "{spoil}");
        assert_eq!(scratch.hits("evidence", 1), (2, vec![0, 2, 3]), "{spoil}");
        let set_aside = scratch.collect(&["evidence"]).set_aside;
        assert_eq!(set_aside.len(), 1, "{spoil}");
        assert!(set_aside[0].to_string().contains("-0.metabol: it "), "{}", set_aside[0]);
    }
}

#[test]
fn a_file_whose_creator_was_killed_is_finished() {
    let scratch = Scratch::after("link app hits.c; ./app; cp evidence/* whole");
    let path = scratch.path(scratch.sh("ls evidence/*").trim());
    let whole = fs::read(&path).unwrap();
    for written in [None, Some(8), Some(40), Some(96)] {
        let mut bytes = vec![0; written.map_or(0, |_| whole.len())];
        written.inspect(|&end| bytes[8..end].copy_from_slice(&whole[8..end]));
        fs::write(&path, bytes).unwrap();
        assert!(matches!(
            scratch.collect(&["evidence"]).set_aside[0].cause,
            EvidenceError::Unfinished
        ));
        assert_eq!(scratch.sh("./app 4; ls evidence | wc -l"), "1\n");
        assert_eq!(scratch.hits("evidence", 1), (1, vec![0, 4]));
    }
}

#[test]
fn no_changed_byte_of_a_live_file_hides_a_hit_unnoticed() {
    let scratch = Scratch::after("link app hits.c; ./app 4");
    let whole = fs::read(scratch.path(scratch.sh("ls evidence/*").trim())).unwrap();
    for at in 0..200 {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x80;
        fs::write(scratch.path("changed"), bytes).unwrap();
        if scratch.collect(&["changed"]).set_aside.is_empty() {
            assert_eq!(scratch.hits("changed", 1).1, [0, 4], "byte {at}");
        }
    }
}

#[test]
fn the_default_folder_must_be_the_users_own() {
    let scratch = Scratch::after("link app hits.c; mkdir elsewhere private");
    let printed = in_namespace(
        &scratch,
        "mount --bind private /var/tmp; unset METABOL_DIR; folder=/var/tmp/metabol-0
        ln -s $PWD/elsewhere $folder; ./app 1; rm $folder
        mkdir -m 777 $folder; ./app 2; rmdir $folder
        env -i ./app 3; METABOL_DIR= ./app 4; stat -c %a $folder; ls elsewhere",
    );
    let lines: Vec<_> = printed.lines().collect();
    assert_eq!(lines.len(), 3, "{printed}");
    assert_eq!(lines[0], "700");
    assert!(lines[2].ends_with("other users can write to the folder"), "{printed}");
    assert_eq!(scratch.hits("private/metabol-0", 1), (2, vec![0, 3, 4]));
}

#[test]
fn a_privileged_program_ignores_the_environment() {
    let scratch = Scratch::after("link app hits.c; link static hits.c -static; mkdir private");
    if rustix::process::geteuid().is_root() {
        let printed = in_namespace(
            &scratch,
            "mount --bind private /var/tmp; mkdir bin; mount -t tmpfs none bin
            for name in app static; do
              install -m 4755 $name bin; TMPDIR=/ setpriv --reuid=65534 bin/$name 1
            done; ls private/metabol-0 | wc -l",
        );
        assert_eq!(printed, "2\n");
    } else {
        // An ordinary user cannot make a program gain rights, so the C library is made to say so.
        let printed = in_namespace(
            &scratch,
            "echo 'long __getauxval(long key) { return key == 23; }' >secure.c
            clang-22 -shared secure.c -o secure.so; mount --bind private /var/tmp
            LD_PRELOAD=./secure.so ./app 1; ls private/metabol-0 | wc -l",
        );
        assert_eq!(printed, "1\n");
    }
    assert!(!scratch.path("evidence").exists());
}
