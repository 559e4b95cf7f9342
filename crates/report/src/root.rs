//! The folder from which formats with relative paths start.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use metabol_settings::paths::project_root;

use crate::Report;

impl Report {
    /// The project that holds most files. Failing one, the current folder if it holds any, or else
    /// the folder that holds them all.
    pub(crate) fn root(&self) -> PathBuf {
        let paths = self.files().map(|file| &file.source.path).filter(|path| path.is_absolute());
        let folders: Vec<&Path> = paths.filter_map(|path| path.parent()).collect();
        let mut votes = BTreeMap::<&Path, usize>::new();
        for files in folders.chunk_by(|left, right| left == right) {
            if let Some(project) = project_root(files[0]) {
                *votes.entry(project).or_default() += files.len();
            }
        }
        let project = votes.into_iter().max_by_key(|&(_, files)| files).map(|(root, _)| root);
        let current = env::current_dir().unwrap_or_default();
        let here = folders.iter().any(|it| it.starts_with(&current)).then_some(&*current);
        let holds_all = |above: &&Path| folders.iter().all(|it| it.starts_with(above));
        let common = || folders.first()?.ancestors().find(holds_all);
        project.or(here).or_else(common).unwrap_or(&current).to_owned()
    }
}

/// A path outside `root` stays as it is.
pub(crate) fn relative<'a>(path: &'a Path, root: &Path) -> &'a Path {
    path.strip_prefix(root).unwrap_or(path)
}
