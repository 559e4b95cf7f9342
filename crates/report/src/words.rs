//! Paths, numbers and exposure as people read them.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use metabol_evidence::Exposure;

/// Keeps a name from starting a new line or driving the terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    // A control character is one of these bytes in UTF-8, or starts with the last.
    match text.bytes().fold(false, |found, byte| found | matches!(byte, ..0x20 | 0x7f | 0xc2)) {
        true => text.replace(char::is_control, "\u{fffd}").into(),
        false => text.into(),
    }
}

/// A path from the current folder, if the file is below it.
pub(crate) fn shown(path: &Path) -> String {
    static CURRENT: LazyLock<PathBuf> =
        LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    printable(&path.strip_prefix(&*CURRENT).unwrap_or(path).to_string_lossy()).into_owned()
}

/// `4210` as `4,210`.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// Of hosts that ran some code. A sample may have missed them all, so it is never `0%`.
pub(crate) fn share(share: f32) -> String {
    if share < 0.01 { "<1%".to_owned() } else { format!("{:.0}%", share * 100.0) }
}

pub(crate) fn size(bytes: u64) -> String {
    match bytes {
        ..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

pub(crate) fn exposure(exposure: Option<Exposure>) -> String {
    let Some(Exposure { runs, hosts, days, first_day, last_day, .. }) = exposure else {
        return "no evidence".to_owned();
    };
    let dates = match first_day.zip(last_day) {
        Some((first, last)) if first != last => format!(" ({first} to {last})"),
        Some((day, _)) => format!(" ({day})"),
        None => String::new(),
    };
    format!(
        "{} on {} over {}{dates}",
        counted(runs, "run"),
        counted(hosts, "host"),
        counted(days, "day")
    )
}

/// The exposure of all the binaries, to follow "never ran in".
pub(crate) fn all_exposure(report: &crate::Report) -> String {
    let ran = report.binaries.iter().filter(|binary| binary.exposure.is_some());
    let phrases = ran.map(|binary| match report.binaries.len() {
        1 => exposure(binary.exposure),
        _ => format!("{} of {}", exposure(binary.exposure), shown(&binary.path)),
    });
    phrases.collect::<Vec<_>>().join(", or ")
}

#[test]
fn numbers_are_grouped_by_thousands() {
    assert_eq!([0, 999, 1000, 4_010_002].map(grouped), ["0", "999", "1,000", "4,010,002"]);
}
