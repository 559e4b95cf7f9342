//! `metabol.h`.

use std::fs;

use metabol_evidence::EvidenceError;

use crate::support::Scratch;

const BUILD: &str = "link app api.c; link_shared plugin.so plugin.c";

#[test]
fn a_plain_build_does_nothing() {
    let scratch = Scratch::after(
        "echo '#include \"metabol.h\"' >only.c
        for compiler in 'gcc -std=c99' 'clang-22 -std=c89' 'clang-22 -xc++'; do
          $compiler -Wall -Wextra -pedantic -Werror -fsyntax-only only.c
        done
        gcc -w -DPLAIN api.c -o app; gcc -w -DPLAIN -shared -fPIC -Wl,-z,defs api.c -o app.so",
    );
    assert_eq!(scratch.sh("./app folder new file saved bytes taken; wc -c <taken"), "0 0 0\n");
    assert!(!scratch.path("new").exists() && !scratch.path("saved").exists());
}

#[test]
fn the_chosen_folder_gets_all_hits_and_the_old_one_points_to_it() {
    let scratch = Scratch::after(BUILD);
    let printed = scratch.sh("./app 1 plugin 0 folder new/inner 2 folder new/inner 3 plugin 2");
    assert_eq!(printed, "0 0 ");
    for start in ["new", "evidence"] {
        assert_eq!(scratch.hits(start, 1), (1, vec![1, 2, 3]));
        assert_eq!(scratch.hits(start, 2), (1, vec![0, 2]));
    }

    // What is left in the old folder must not pass for a whole run.
    scratch.sh("rm -r new");
    let left = scratch.collect(&["evidence"]);
    assert_eq!(left.ledger.evidence().len(), 0);
    assert!(matches!(left.set_aside[0].cause, EvidenceError::LostForward(..)));
}

#[test]
fn a_library_loaded_later_uses_the_chosen_folder() {
    let scratch = Scratch::after(BUILD);
    scratch.sh("./app folder new plugin 1");
    assert_eq!(scratch.hits("new", 2), (1, vec![1]));
}

#[test]
fn a_bad_choice_changes_nothing() {
    let scratch = Scratch::after(BUILD);
    assert_eq!(scratch.sh("METABOL_DEBUG= ./app 1 folder /dev/null/x folder '' 2"), "-1 -1 ");
    assert_eq!(scratch.hits("evidence", 1), (1, vec![1, 2]));
}

#[test]
fn hits_are_kept_while_there_is_no_folder() {
    for kind in ["", "-static"] {
        let scratch = Scratch::after(&format!("link app api.c {kind}"));
        scratch.sh("METABOL_DIR=/dev/null ./app 1 file saved 2 folder new 3");
        assert_eq!(scratch.hits("saved", 1), (1, vec![1]));
        assert_eq!(scratch.hits("new", 1), (1, vec![1, 2, 3]));
    }
}

#[test]
fn no_hit_is_lost_while_the_folder_changes() {
    let scratch = Scratch::after("link app moving.c; ./app");
    let (runs, hits) = scratch.hits("last", 1);
    assert_eq!((runs, hits.len()), (1, 200_000));
    let (runs, counts) = scratch.cells("evidence", 2);
    assert_eq!(runs, 1);
    assert!(counts.iter().all(|count| (1..=100).contains(count)), "{counts:?}");
    assert_eq!(scratch.hits("last", 2).1.len(), counts.len());
}

#[test]
fn snapshots_cover_every_image_and_count_once() {
    let scratch = Scratch::after(BUILD);
    assert_eq!(scratch.sh("./app 1; ./app 2 plugin 1 file saved 3 bytes taken 4"), "0 ");
    assert_eq!(scratch.hits("saved", 1), (2, vec![1, 2]));
    assert_eq!(scratch.hits("taken", 1), (2, vec![1, 2, 3]));
    assert_eq!(scratch.hits("taken", 2), (1, vec![1]));
    assert!(fs::metadata(scratch.path("taken")).unwrap().len() < 160);
    assert_eq!(
        scratch.collect(&["saved", "evidence", "taken"]).ledger,
        scratch.collect(&["evidence"]).ledger
    );
}

#[test]
fn a_snapshot_that_cannot_be_saved_harms_nothing() {
    let scratch = Scratch::after("link app api.c; echo old >target; ln -s target link");
    let script = "export METABOL_DEBUG=; ./app file missing/x file link
        (ulimit -f 0; ./app file target); cat target";
    assert_eq!(scratch.sh(script), "-1 -1 -1 old\n");
}
