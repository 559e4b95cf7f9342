//! The `[build]` table: the options of `metabol cc`, each of which may be left unsaid.

use std::path::{Path, PathBuf};

use metabol_settings::{Granularity, ProbeStyle, Record, Settings};
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Build {
    pub granularity: Option<Granularity>,
    pub allowlist: Vec<PathBuf>,
    pub ignorelist: Vec<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub probe: Option<ProbeStyle>,
    pub record: Option<Record>,
    pub callback: Option<bool>,
    pub root: Option<PathBuf>,
}

impl Build {
    /// Makes relative paths start at `folder`.
    pub fn start_paths_at(&mut self, folder: &Path) {
        let lists = self.allowlist.iter_mut().chain(&mut self.ignorelist);
        for path in lists.chain(&mut self.baseline).chain(&mut self.root) {
            *path = folder.join(&*path).components().collect();
        }
    }

    /// What these options leave unsaid comes from `project`, and then from the defaults.
    pub fn over(self, project: Build) -> Settings {
        let either = |ours: Vec<_>, theirs| if ours.is_empty() { theirs } else { ours };
        Settings {
            granularity: self.granularity.or(project.granularity).unwrap_or_default(),
            allowlists: either(self.allowlist, project.allowlist),
            ignorelists: either(self.ignorelist, project.ignorelist),
            baseline: self.baseline.or(project.baseline),
            probe: self.probe.or(project.probe).unwrap_or_default(),
            record: self.record.or(project.record).unwrap_or_default(),
            callback: self.callback.or(project.callback).unwrap_or_default(),
            root: self.root.or(project.root),
            ..Settings::default()
        }
    }
}
