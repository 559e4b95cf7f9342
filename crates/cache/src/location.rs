//! Chooses the cache folder. Whichever is chosen belongs to this user, and others cannot write it.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use crate::naming;

const VARIABLE: &str = "METABOL_CACHE";

pub fn find() -> io::Result<PathBuf> {
    if let Some(folder) = variable(VARIABLE) {
        return claim(&folder).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot use ${VARIABLE}: {error}"))
        });
    }
    let mut reasons = String::new();
    for folder in defaults() {
        match claim_default(&folder) {
            Ok(folder) => return Ok(folder),
            Err(error) => reasons += &format!("\n  {error}"),
        }
    }
    Err(io::Error::other(format!("found no usable cache folder; set ${VARIABLE}{reasons}")))
}

/// Every cache folder of this user that exists.
pub fn existing() -> impl Iterator<Item = PathBuf> {
    variable(VARIABLE).into_iter().chain(defaults()).filter(|folder| check_private(folder).is_ok())
}

/// Makes the folder if need be, checks it, and returns its absolute path.
pub fn claim(folder: &Path) -> io::Result<PathBuf> {
    let claim = || {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        check_private(folder)?;
        rustix::fs::access(folder, Access::WRITE_OK)?;
        check_executable(folder)?;
        std::path::absolute(folder)
    };
    claim().map_err(|error| naming(folder, error))
}

/// Under `sudo`, `$HOME` may be another user's, and a folder made there would lock them out.
fn claim_default(folder: &Path) -> io::Result<PathBuf> {
    let nearest = folder.ancestors().find_map(|folder| fs::metadata(folder).ok());
    if nearest.is_some_and(|nearest| nearest.uid() != user() && nearest.mode() & 0o1000 == 0) {
        return Err(naming(folder, refusal("it belongs to another user")));
    }
    claim(folder)
}

fn defaults() -> impl Iterator<Item = PathBuf> {
    let homes = [variable("XDG_CACHE_HOME"), variable("HOME").map(|home| home.join(".cache"))];
    let homes = homes.into_iter().flatten().map(|home| home.join("metabol"));
    let shared = [Some("/var/tmp".into()), Some("/tmp".into()), variable("TMPDIR")];
    let shared = shared.into_iter().flatten().map(|f| f.join(format!("metabol-cache-{}", user())));
    homes.chain(shared).filter(|folder| folder.is_absolute())
}

fn check_private(folder: &Path) -> io::Result<()> {
    let (link, target) = (fs::symlink_metadata(folder)?, fs::metadata(folder)?);
    if link.uid() != user() || target.uid() != user() {
        return Err(refusal("it belongs to another user"));
    }
    // With a umask of 002, a user's own group may write whatever they make.
    let own_group = target.gid() == rustix::process::getegid().as_raw() && target.gid() == user();
    if target.mode() & if own_group { 0o002 } else { 0o022 } != 0 {
        return Err(refusal("other users can write to it (mend with chmod go-w)"));
    }
    Ok(())
}

fn check_executable(folder: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if rustix::fs::statvfs(folder)?.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC) {
        return Err(refusal("it is mounted noexec, so a compiler cannot load the plugin from it"));
    }
    Ok(())
}

fn refusal(reason: &str) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, reason)
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}
