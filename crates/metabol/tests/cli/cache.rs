//! Where the cache folder goes.

use crate::support::Project;

#[test]
fn each_fallback_is_taken_in_turn() {
    let project = Project::new(&[("file", "")]);
    let folder = |variables: &str| {
        project.sh(&format!("env -u METABOL_CACHE -u XDG_CACHE_HOME {variables} metabol cache"))
    };
    assert!(folder("METABOL_CACHE=here").ends_with("/project/here\n"));
    assert!(folder("XDG_CACHE_HOME=$PWD/xdg").ends_with("/project/xdg/metabol\n"));
    assert!(folder("HOME=$PWD").ends_with("/project/.cache/metabol\n"));
    assert!(folder("HOME=$PWD/file").contains("/tmp/metabol-cache-"));
    assert!(folder("-u HOME").contains("/tmp/metabol-cache-"));
}

#[test]
fn an_unusable_chosen_folder_is_an_error() {
    let error = Project::new(&[("file", "")]).error("METABOL_CACHE=file metabol cache");
    assert!(error.contains("cannot use $METABOL_CACHE: file"), "{error}");
}
