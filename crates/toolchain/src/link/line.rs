//! What a line in the syntax of the GNU linkers asks for. Reading it touches no file.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// Options whose next word is no input, though it may name an object or a library.
const WITH_VALUE: &str = "F I Map R T auxiliary dynamic-linker e exclude-libs f filter h \
                          just-symbols m out-implib plugin rpath rpath-link soname u z";

#[derive(Debug, Default)]
pub struct LinkerLine {
    pub inputs: Vec<Input>,
    /// Inputs that the front end knows to have skipped the pass.
    pub known_plain: Vec<metabol_map::PlainInput>,
    pub folders: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    /// The output is an object for a later link.
    pub is_partial: bool,
    pub is_shared: bool,
    /// The output will lack the map.
    pub strips: bool,
}

#[derive(Debug, PartialEq)]
pub enum Input {
    File(PathBuf),
    Library { name: OsString, only_static: bool },
}

impl LinkerLine {
    pub fn parse(words: &[OsString]) -> Self {
        let (mut line, mut only_static) = (Self::default(), false);
        let mut words = words.iter().map(OsString::as_os_str);
        while let Some(word) = words.next() {
            let Some(option) = option(word) else {
                line.inputs.push(Input::File(word.into()));
                continue;
            };
            let mut value = |joined: &[u8]| match joined {
                [] => words.next().unwrap_or_default().to_owned(),
                _ => OsStr::from_bytes(joined).to_owned(),
            };
            let is_short = !word.as_bytes().starts_with(b"--");
            let is_library = is_short && option.starts_with(b"l");
            match option {
                b"r" | b"i" | b"Ur" | b"relocatable" => line.is_partial = true,
                b"shared" | b"Bshareable" => line.is_shared = true,
                b"static" | b"Bstatic" | b"dn" | b"non_shared" => only_static = true,
                b"Bdynamic" | b"dy" | b"call_shared" => only_static = false,
                b"o" => line.output = Some(value(b"").into()),
                [b'L', folder @ ..] => line.folders.push(value(folder).into()),
                _ if is_library => {
                    line.inputs.push(Input::Library { name: value(&option[1..]), only_static });
                }
                _ if WITH_VALUE.split(' ').any(|name| name.as_bytes() == option) => {
                    drop(value(b""))
                }
                _ => {
                    if let Some(folder) = option.strip_prefix(b"library-path=") {
                        line.folders.push(value(folder).into());
                    } else if let Some(name) = option.strip_prefix(b"library=") {
                        line.inputs.push(Input::Library { name: value(name), only_static });
                    }
                    line.strips |= strips(word);
                }
            }
        }
        line
    }
}

pub fn strips(word: &OsStr) -> bool {
    matches!(option(word), Some(b"s" | b"S" | b"strip-all" | b"strip-debug"))
}

/// An option's text after its dashes, of which long options may have one or two.
fn option(word: &OsStr) -> Option<&[u8]> {
    let option = word.as_bytes().strip_prefix(b"-")?;
    Some(option.strip_prefix(b"-").unwrap_or(option))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_are_told_from_the_values_of_options() {
        let words = "-soname old.so a.o -Lx -L y -Bstatic -lp -Bdynamic --library=q --lto-O2 -S";
        let line = LinkerLine::parse(&words.split(' ').map(OsString::from).collect::<Vec<_>>());
        let library = |name: &str, only_static| Input::Library { name: name.into(), only_static };
        assert_eq!(
            line.inputs,
            [Input::File("a.o".into()), library("p", true), library("q", false)]
        );
        assert_eq!(line.folders, ["x", "y"].map(PathBuf::from));
        assert!(line.strips && !line.is_partial);
    }
}
