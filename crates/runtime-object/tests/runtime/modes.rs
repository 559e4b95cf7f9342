//! Counts, order, the callback and erasing.

use crate::support::Scratch;

#[test]
fn counts_are_exact_across_threads_fork_and_kill() {
    for link in ["", "-static", "-fuse-ld=lld -flto"] {
        // There are more threads than slots, but few at a time.
        let scratch =
            Scratch::after(&format!("link app counts.c {link}; ./app 4 80 || ./app 2 1 || :"));
        for source in ["evidence", "snapshot"] {
            assert_eq!(scratch.cells(source, 1), (2, vec![2, 322 * 100_000, 10, 40_000_000, 0]));
            assert_eq!(scratch.hits(source, 2), (2, vec![1]));
        }
        let both = scratch.collect(&["evidence", "snapshot"]).ledger;
        assert_eq!(both, scratch.collect(&["evidence"]).ledger);
    }
}

#[test]
fn counts_move_with_the_folder() {
    for first in ["evidence", "/dev/null"] {
        let scratch =
            Scratch::after(&format!("link app counts.c; METABOL_DIR={first} ./app 2 1 new || :"));
        let expected = (1, vec![1, 200_000, 5, 20_000_000, 0]);
        assert_eq!(scratch.cells("new", 1), expected);
        assert_eq!(scratch.cells(".", 1), expected);
    }
}

#[test]
fn threads_past_the_last_slot_share() {
    let scratch = Scratch::after("link app counts.c; ./app 300 1 || :");
    let (_, counts) = scratch.cells("evidence", 1);
    assert!((255 * 100_000..=300 * 100_000).contains(&counts[1]), "{counts:?}");
}

#[test]
fn counting_goes_on_when_the_disk_has_no_room_for_lanes() {
    let scratch = Scratch::after(
        "link app counts.c; mkdir small; [ $(id -u) = 0 ] || map=--map-root-user
        unshare ${map-} --mount sh -euc 'mount -t tmpfs -o size=20k none small
          METABOL_DIR=small ./app 4 1 || [ $? = 137 ]'",
    );
    assert_eq!(scratch.hits("snapshot", 1), (1, vec![0, 1, 2, 3]));
}

#[test]
fn order_keeps_the_least_rank_and_the_launches() {
    let scratch = Scratch::after("link app first_hits.c");
    assert_eq!(scratch.sh("./app 1 0 1; ./app 0"), "103 101 100 103 100 ");
    let cell = |launches: u64, rank| launches << 32 | rank;
    let cells = vec![cell(0b11, 2), cell(0b01, 2), 0, cell(0b11, 1)];
    assert_eq!(scratch.cells("evidence", 100), (2, cells));
}

#[test]
fn hot_probes_are_erased_where_the_system_allows() {
    for link in ["", "-static", "-fuse-ld=lld"] {
        let scratch = Scratch::after(&format!("link app erasing.c {link}"));
        assert_eq!(scratch.sh("./app"), "a9 e8");
        assert_eq!(scratch.sh("./app forbidden"), "e8 e8");
    }
}
