//! One build's evidence in one file, for those who pass evidence on instead of merging it.

use std::path::{Path, PathBuf};

use metabol_abi::packed::Source;

use crate::{BuildId, Ledger};

pub struct Part {
    pub path: PathBuf,
    /// For a live file, a hash of its writer's host name, which must not leave the machine.
    pub host: Option<u64>,
    pub build: BuildId,
    pub ledger: Ledger,
}

impl Part {
    pub(crate) fn split(
        path: &Path,
        host: Option<u64>,
        file: Ledger,
    ) -> impl Iterator<Item = Part> {
        file.builds.into_iter().map(move |(build, evidence)| {
            let ledger = Ledger { builds: [(build, evidence)].into() };
            Part { path: path.to_owned(), host, build, ledger }
        })
    }

    /// A live file has one. Their ids must stay as they are.
    pub fn sources_mut(&mut self) -> impl Iterator<Item = &mut Source> {
        self.ledger.builds.values_mut().flat_map(|build| build.sources.values_mut())
    }
}
