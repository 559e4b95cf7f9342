//! What changed between two JSON reports.
//!
//! Invariant: functions are matched by symbol and blocks by their place in an unchanged body, so
//! line numbers never count.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::json::{FORMAT, VERSION};
use crate::words::{counted, printable, shown};

#[derive(Debug, thiserror::Error)]
pub enum CompareError {
    #[error("{0}: {1}")]
    Io(PathBuf, io::Error),
    #[error("{0}: not a report from `metabol report --format json`: {1}")]
    Malformed(PathBuf, serde_json::Error),
    #[error("{0}: this is {1} version {2}, but this metabol reads {FORMAT} version {VERSION}")]
    Version(PathBuf, String, u32),
}

/// Each difference is a row that starts with its place in the new report.
#[derive(Debug, Default, PartialEq)]
pub struct Comparison {
    pub newly_dead: Vec<String>,
    pub revived: Vec<String>,
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Deserialize)]
struct Document {
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    path: PathBuf,
    source: String,
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    symbol: String,
    name: String,
    line: u32,
    verdict: Verdict,
    body: Option<String>,
    #[serde(default)]
    blocks: String,
    #[serde(default)]
    block_lines: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Live,
    Dead,
    Unobserved,
}

type Located<'a> = (&'a File, &'a Function);

impl Comparison {
    pub fn of(old: &Path, new: &Path) -> Result<Self, CompareError> {
        let (old, new) = rayon::join(|| read(old), || read(new));
        let (old, new) = (old?, new?);
        let new: Vec<Located<'_>> = new.functions().collect();
        let mut comparison = Comparison::default();
        for (&(file, function), before) in new.iter().zip(pair(&old, &new)) {
            comparison.add(file, before, function);
        }
        Ok(comparison)
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        for (title, rows) in
            [("Newly dead", &self.newly_dead), ("Came back to life", &self.revived)]
        {
            if !rows.is_empty() {
                writeln!(out, "{title}\n  {}\n", rows.join("\n  "))?;
            }
        }
        let (dead, revived) = (self.newly_dead.len(), self.revived.len());
        writeln!(out, "{dead} newly dead, {revived} came back to life")
    }

    fn add(&mut self, file: &File, old: Option<&Function>, new: &Function) {
        let row = |line: u32, what: &str| {
            let note = if file.source == "changed" { " (before it changed)" } else { "" };
            format!("{}{note}:{line}  {}, {what}", shown(&file.path), printable(&new.name))
        };
        match (old.map(|old| old.verdict), new.verdict) {
            (_, Verdict::Unobserved) | (Some(Verdict::Dead), Verdict::Dead) => {}
            (None, Verdict::Dead) => self.newly_dead.push(row(new.line, "new")),
            (Some(Verdict::Live), Verdict::Dead) => self.newly_dead.push(row(new.line, "was live")),
            (Some(Verdict::Unobserved), Verdict::Dead) => {
                self.newly_dead.push(row(new.line, "was unobserved"));
            }
            (Some(Verdict::Dead), Verdict::Live) => self.revived.push(row(new.line, "was dead")),
            (_, Verdict::Live) => match old.filter(|old| old.body == new.body) {
                Some(old) => {
                    let turned = |from: &[u8], to: u8| {
                        let blocks =
                            old.blocks.bytes().zip(new.blocks.bytes()).zip(&new.block_lines);
                        let lines = blocks.filter(|((was, is), _)| from.contains(was) && *is == to);
                        let lines: Vec<u32> = lines.map(|(_, &line)| line).collect();
                        Some(row(*lines.iter().min()?, &counted(lines.len() as u64, "block")))
                    };
                    self.newly_dead.extend(turned(b"lu", b'd'));
                    self.revived.extend(turned(b"d", b'l'));
                }
                // Fewer dead blocks in an edited function may only mean that they were deleted.
                None => {
                    let dead = |function: &Function| function.blocks.matches('d').count();
                    let (before, now) = (old.map_or(0, dead), dead(new));
                    if now > before {
                        let blocks = counted(now as u64, "dead block");
                        self.newly_dead.push(row(new.line, &format!("{blocks}, up from {before}")));
                    }
                }
            },
        }
    }
}

impl Document {
    fn functions(&self) -> impl Iterator<Item = Located<'_>> {
        self.files.iter().flat_map(|file| file.functions.iter().map(move |it| (file, it)))
    }
}

/// The old function for each new one. Among namesakes, those whose paths end most alike are paired
/// first, as the two reports may come from different checkouts.
fn pair<'a>(old: &'a Document, new: &[Located<'_>]) -> Vec<Option<&'a Function>> {
    let mut namesakes = HashMap::<&str, (Vec<Located<'a>>, Vec<usize>)>::new();
    old.functions().for_each(|it| namesakes.entry(&it.1.symbol).or_default().0.push(it));
    for (at, (_, function)) in new.iter().enumerate() {
        namesakes.entry(&function.symbol).or_default().1.push(at);
    }
    let mut paired = vec![None; new.len()];
    for (mut olds, mut news) in namesakes.into_values() {
        let depths = olds.iter().map(|(file, _)| file.path.iter().count());
        let deepest = depths.max().filter(|_| olds.len() > 1 || news.len() > 1).unwrap_or(0);
        for depth in (0..=deepest).rev() {
            let ending = |file: &File| file.path.iter().rev().take(depth).collect::<PathBuf>();
            let mut by_ending = BTreeMap::<_, Vec<_>>::new();
            olds.into_iter()
                .rev()
                .for_each(|it| by_ending.entry(ending(it.0)).or_default().push(it));
            news.retain(|&at| {
                paired[at] =
                    by_ending.get_mut(&ending(new[at].0)).and_then(Vec::pop).map(|it| it.1);
                paired[at].is_none()
            });
            olds = by_ending.into_values().flat_map(|left| left.into_iter().rev()).collect();
        }
    }
    paired
}

fn read(path: &Path) -> Result<Document, CompareError> {
    let bytes = std::fs::read(path).map_err(|cause| CompareError::Io(path.to_owned(), cause))?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let malformed = |cause| CompareError::Malformed(path.to_owned(), cause);
    let Header { format, version } = serde_json::from_slice(bytes).map_err(malformed)?;
    if (&*format, version) != (FORMAT, VERSION) {
        return Err(CompareError::Version(path.to_owned(), printable(&format).into(), version));
    }
    serde_json::from_slice(bytes).map_err(malformed)
}
