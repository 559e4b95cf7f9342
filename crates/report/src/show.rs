//! One source file, with each line's verdict in its margin.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use metabol_history::Site;
use metabol_sources::State;
use metabol_verdict::{Doubt, LineStatus, Place, Status};

use crate::words::{grouped, share, shown};
use crate::{FileVerdicts, Report};

#[derive(Debug, thiserror::Error)]
pub enum ShowError {
    #[error("{0}: the binary has no code from this file")]
    Unknown(PathBuf),
    #[error("{0} could be any of these; give more of its path:\n  {all}", all = .1.join("\n  "))]
    Ambiguous(PathBuf, Vec<String>),
    #[error("{0} has changed since the build; name a folder with the old text with --root")]
    Changed(PathBuf),
    #[error("cannot find the source file {0}; name the project's folder with --root")]
    Missing(PathBuf),
    #[error("{0}: {1}")]
    Io(PathBuf, io::Error),
}

pub struct Listing<'a> {
    report: &'a Report,
    file: u32,
    lines: &'a [LineStatus],
    text: Vec<u8>,
}

impl<'a> Listing<'a> {
    /// `path` leads to the file, or is the end of its path.
    pub fn new(report: &'a Report, path: &Path) -> Result<Self, ShowError> {
        let FileVerdicts { number: file, source, lines, .. } = find(report, path)?;
        let path = || source.path.clone();
        if source.state == State::Missing {
            return Err(ShowError::Missing(path()));
        }
        let text = source.read().map_err(|cause| ShowError::Io(path(), cause))?;
        Ok(Listing { report, file, lines, text: text.ok_or_else(|| ShowError::Changed(path()))? })
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        crate::text::write_exposure(self.report, out)?;
        let text = self.text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.text);
        let mut verdicts = self.lines.iter().peekable();
        let histories = self.report.line_histories();
        let has_history = self.report.history.is_some();
        if has_history {
            writeln!(out, "{:>13} {:>10} {:>5}", "first watched", "last seen", "hosts")?;
        }
        for (line, number) in text.lines().zip(1..) {
            let margin = verdicts.next_if(|line| line.number == number).map(margin);
            if has_history {
                let site = histories.get(&Place { file: self.file, line: number });
                let Site { first_watched, last_seen, host_share, .. } =
                    site.copied().unwrap_or_default();
                let [watched, seen] = [first_watched, last_seen]
                    .map(|day| day.map(|day| day.to_string()).unwrap_or_default());
                let hosts = last_seen.and(host_share).map(share).unwrap_or_default();
                write!(out, "{watched:>13} {seen:>10} {hosts:>5}")?;
            }
            write!(out, "{:>11} {number:>5} | ", margin.unwrap_or_default())?;
            out.write_all(line)?;
            writeln!(out)?;
        }
        Ok(())
    }
}

fn find<'a>(report: &'a Report, path: &Path) -> Result<FileVerdicts<'a>, ShowError> {
    let real = path.canonicalize().ok();
    if let Some(file) = report.files().find(|file| Some(&file.source.path) == real.as_ref()) {
        return Ok(file);
    }
    let mut files: Vec<_> =
        report.files().filter(|file| file.source.path.ends_with(path)).collect();
    files.dedup_by_key(|file| &file.source.path);
    match files[..] {
        [file] => Ok(file),
        [] => Err(ShowError::Unknown(path.to_owned())),
        _ => Err(ShowError::Ambiguous(
            path.to_owned(),
            files.iter().map(|file| shown(&file.source.path)).collect(),
        )),
    }
}

fn margin(line: &LineStatus) -> String {
    match line.status {
        Status::Live if line.count > 0 => grouped(line.count),
        Status::Live => "live".to_owned(),
        Status::Known => "baseline".to_owned(),
        Status::Unobserved(Doubt::TooNew) => "too new".to_owned(),
        Status::Unobserved(_) => "unobserved".to_owned(),
        Status::Dead => "dead".to_owned(),
    }
}
