//! The flags with which a unit can be parsed again, in a form that names no checkout.
//!
//! Invariant: two checkouts, or two build folders of one checkout, give the same bytes.

use std::path::{Path, PathBuf};

use crate::paths::resolve;

/// Stands for the folder of the compiled file.
const SOURCE: &str = "\u{1}";
/// Stands for the [`build_folder`].
const BUILD: &str = "\u{2}";

/// Options whose next word is a path.
pub const PATH_OPTIONS: &str = "-I -F -iquote -isystem -isystem-after -cxx-isystem -idirafter \
    -iframework -stdlib++-isystem -include -imacros -isysroot --sysroot";

/// The top of the tree where the compiler runs, unless the source is on the same line of folders.
pub fn build_folder<'a>(source: &Path, working: &'a Path) -> Option<&'a Path> {
    working.ancestors().take_while(|folder| !source.starts_with(folder)).last()
}

/// `source`, `working` and `root` are real paths.
pub fn portable(flags: &[String], source: &Path, working: &Path, root: &Path) -> Vec<String> {
    let home = source.parent().unwrap_or(source);
    let build = build_folder(source, working);
    let from = |mark: &str, base: &Path, path: &Path| {
        format!("{mark}/{}", pathdiff::diff_paths(path, base).unwrap_or_default().display())
    };
    let path = |given: &str| {
        let real = resolve(&working.join(given));
        match build {
            Some(build) if real.starts_with(build) => from(BUILD, build, &real),
            _ if real.starts_with(root) || Path::new(given).is_relative() => {
                from(SOURCE, home, &real)
            }
            _ => given.to_owned(),
        }
    };
    // A macro's value may hold a path.
    let text = |word: &String| {
        let folders = build.map(|build| (build, BUILD.to_owned())).into_iter();
        let folders = folders.chain([(root, from(SOURCE, home, root))]);
        folders
            .filter(|(folder, _)| folder.parent().is_some())
            .fold(word.clone(), |word, (folder, mark)| {
                word.replace(&*folder.to_string_lossy(), &mark)
            })
    };
    let previous = std::iter::once("").chain(flags.iter().map(String::as_str));
    let convert = |(option, word): (&str, &String)| match option {
        // Such a file may also be found on the include path.
        "-include" | "-imacros" if !working.join(word).exists() => word.clone(),
        _ if PATH_OPTIONS.split(' ').any(|known| known == option) => path(word),
        _ => text(word),
    };
    previous.zip(flags).map(convert).collect()
}

/// Undoes [`portable`]. The compiler may have run in any of `working`, the likeliest first.
pub fn restore(flags: &[String], source: &Path, working: &[PathBuf]) -> Vec<String> {
    let home = source.parent().unwrap_or(source);
    let expand = |word: &String, build: &Path| {
        word.replace(SOURCE, &home.to_string_lossy()).replace(BUILD, &build.to_string_lossy())
    };
    let missing = |build: &&Path| {
        let in_build = flags.iter().filter(|word| word.starts_with(BUILD));
        in_build.filter(|word| !Path::new(&expand(word, build)).exists()).count()
    };
    let builds = working.iter().filter_map(|folder| build_folder(source, folder));
    let build = builds.min_by_key(missing).unwrap_or(home);
    flags.iter().map(|word| expand(word, build)).collect()
}

#[test]
fn flags_name_neither_the_checkout_nor_the_build_folder() {
    let convert = |root: &str, build: &str| {
        let line = format!("-I {root}/inc -I ../gen -I /opt/x -D A=\"{root}/{build}/a\" -O2");
        let flags: Vec<_> = line.split(' ').map(String::from).collect();
        let root = Path::new(root);
        portable(&flags, &root.join("src/a.c"), &root.join(build).join("sub"), root)
    };
    let flags = convert("/one", "debug");
    assert_eq!(flags, convert("/two/deep", "release"));
    assert_eq!(
        restore(&flags, Path::new("/p/src/a.c"), &["/p".into(), "/p/out/bin".into()]).join(" "),
        "-I /p/src/../inc -I /p/out/gen -I /opt/x -D A=\"/p/out/a\" -O2"
    );
}
