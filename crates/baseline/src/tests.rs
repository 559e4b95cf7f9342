use metabol_map::FunctionKey;

use super::*;

fn rows(random: &mut fastrand::Rng, count: u64) -> Vec<Row> {
    let mut rows: Vec<Row> = (0..count)
        .map(|at| Row {
            key: FunctionKey((at / 2).wrapping_mul(0x9e37_79b9_7f4a_7c15)),
            body: random.u64(..),
            entry: Entry {
                day: Day(random.u32(..30_000)),
                live: (0..random.usize(1..40)).map(|_| random.bool()).collect(),
            },
            name: "größe(int,\nchar)".repeat(random.usize(1..4)),
        })
        .collect();
    random.shuffle(&mut rows);
    rows
}

fn text(rows: &[Row]) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes, rows.to_vec()).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn open(text: impl AsRef<[u8]>) -> Result<Baseline, BaselineError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Baseline::open(&file)
}

#[test]
fn every_row_is_found_however_the_file_was_saved() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in 0..40 {
        let rows = rows(&mut random, count);
        let clean = text(&rows);
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        for saved in [&clean, &windows, &clean.replace('\n', " \n\n\r\n"), clean.trim_end()] {
            let baseline = open(saved).unwrap();
            baseline.check().unwrap();
            for row in &rows {
                assert_eq!(baseline.lookup(row.key, row.body).as_ref(), Some(&row.entry));
                assert_eq!(baseline.lookup(row.key, !row.body), None);
            }
        }
    }
}

#[test]
fn a_cut_or_shuffled_file_never_gives_a_wrong_entry() {
    let mut random = fastrand::Rng::with_seed(2);
    let rows = rows(&mut random, 12);
    let clean = text(&rows);
    for _ in 0..200 {
        let mut lines: Vec<&str> = clean.lines().collect();
        let in_order = random.usize(1..13);
        random.shuffle(&mut lines[in_order..]);
        let whole = lines.join("\n").into_bytes();
        let baseline = open(&whole[..random.usize(20..whole.len())]).unwrap();
        for row in &rows {
            assert!(baseline.lookup(row.key, row.body).is_none_or(|entry| entry == row.entry));
        }
    }
}

#[test]
fn errors_name_the_line() {
    assert!(matches!(open(""), Err(BaselineError::Header { .. })));
    assert!(matches!(open("metabol baseline 9\n"), Err(BaselineError::Version { .. })));
    let conflicted = open("metabol baseline 1\n\n<<<<<<< HEAD\n").unwrap();
    let error = conflicted.check().unwrap_err();
    assert!(matches!(error, BaselineError::Line { line: 3, .. }), "{error}");
    let clean = text(&rows(&mut fastrand::Rng::with_seed(3), 2));
    let repeated = open(format!("{clean}{}", clean.lines().nth(1).unwrap())).unwrap();
    assert!(matches!(repeated.check(), Err(BaselineError::Order { line: 4, .. })));
}
