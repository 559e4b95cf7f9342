//! Where a command's result goes. A file is replaced whole or not at all.

use std::fs::{File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Context;

pub type Output<'a> = BufWriter<&'a mut dyn Write>;

/// Writes to `path`, or to standard output if there is none or it is `-`.
pub fn write(
    path: Option<&Path>,
    fill: impl FnOnce(&mut Output<'_>) -> io::Result<()>,
) -> anyhow::Result<()> {
    let fill = |sink: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, sink);
        fill(&mut out).and_then(|()| out.flush())
    };
    match path.filter(|path| *path != "-") {
        None => fill(&mut io::stdout().lock()).context("cannot write to standard output"),
        Some(path) => {
            write_file(path, fill).with_context(|| format!("cannot write {}", path.display()))
        }
    }
}

fn write_file(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|file| !file.is_file()) {
        return fill(&mut File::create(path)?);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let permissions = existing.map_or(Permissions::from_mode(0o666), |file| file.permissions());
    let folder = target.parent().unwrap_or(&target);
    let mut draft = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    fill(draft.as_file_mut())?;
    // The old file may hold the only copy of earlier evidence.
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    Ok(())
}

/// Tells the user something that does not stop the command.
pub fn note(kind: &str, message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "metabol: {kind}: {message}");
}

/// Shows what is going on, if standard error is a terminal.
pub fn with_progress<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
    let spinner = indicatif::ProgressBar::new_spinner().with_message(doing);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(std::time::Duration::from_millis(120));
    }
    let result = work();
    spinner.finish_and_clear();
    result
}
