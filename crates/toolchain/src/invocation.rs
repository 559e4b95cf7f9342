//! What a command line asks of the clang driver. Reading it touches no file.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::driver_options as options;

/// Whatever has another extension goes to the linker.
const SOURCES: &str = "c i m mi M mm mii C cc CC cp cpp CPP cxx CXX c++ C++ ii cppm ccm cxxm c++m \
                       iim pcm ast bc ll cl clcpp cu hip";
const HEADERS: &str = "h H hh hpp hxx";
const ASSEMBLY: &str = "s S asm";

const BITCODE_OPTIONS: &str = "-flto -emit-llvm -fembed-bitcode -ffat-lto -save-temps --save-temps";
const LINE_OPTIONS: &str = "-g --debug -R -Xclang -fsave-optimization -foptimization -fprofile \
                            -fauto-profile -fmemory-profile -fpseudo -fstack-usage -fcoverage \
                            --coverage -coverage -ftest-coverage -fpass-plugin";

#[derive(Debug, Default)]
pub struct Invocation {
    /// Files that the compiler proper reads. Standard input is `-`.
    pub sources: Vec<PathBuf>,
    /// Every file that is named as an input.
    pub files: Vec<PathBuf>,
    /// Where the driver looks for them, if not in the current folder.
    pub working_folder: PathBuf,
    /// What reaches the linker from the command line, in the linker's own syntax.
    pub linker_words: Vec<OsString>,
    pub output: Option<PathBuf>,
    pub system_folders: Vec<PathBuf>,
    pub prefix_maps: Vec<(PathBuf, PathBuf)>,
    /// The options that choose the target and the toolchain's folders.
    pub toolchain_words: Vec<OsString>,
    /// The options that bear on parsing.
    pub parse_flags: Vec<String>,
    pub preprocesses_only: bool,
    /// `-###` and its kin print the job and do not run it.
    pub is_dry_run: bool,
    /// A `--` makes inputs of all later words.
    pub has_separator: bool,
    /// The IR may be optimised again, by the linker or another tool.
    pub keeps_bitcode: bool,
    /// Some option of the user's may need line numbers.
    pub uses_lines: bool,
    /// The user asks for SanitizerCoverage, as a fuzzer does.
    pub uses_sanitizer_coverage: bool,
    makes_objects: bool,
    stops_before_link: bool,
    needs_no_help: bool,
}

/// An option with its value, or an input, which has no name.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub name: &'a str,
    pub value: &'a OsStr,
    pub words: &'a [OsString],
}

/// Groups words into arguments. An option that lacks its value is named `?`.
pub fn arguments(mut rest: &[OsString]) -> impl Iterator<Item = Argument<'_>> {
    let mut only_inputs = false;
    std::iter::from_fn(move || {
        let word = rest.first()?;
        let text = word.as_bytes().utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let (name, value, length) = if only_inputs || !text.starts_with('-') || word == "-" {
            ("", word.as_os_str(), 1)
        } else if let count @ 1.. = word.to_str().map_or(0, options::value_count) {
            rest.get(count).map_or(("?", OsStr::new(""), rest.len()), |v| (text, v, count + 1))
        } else if let Some((end, start)) = options::joined_value(text) {
            (&text[..end], OsStr::from_bytes(&word.as_bytes()[start..]), 1)
        } else {
            (text, OsStr::new(""), 1)
        };
        only_inputs |= name == "--";
        Some(Argument { name: options::canonical(name), value, words: rest.split_off(..length)? })
    })
}

/// The words in `-Wl,a,b`, given `a,b`.
pub fn split_commas(value: &OsStr) -> impl Iterator<Item = &OsStr> {
    value.as_bytes().split(|&byte| byte == b',').map(OsStr::from_bytes)
}

impl Invocation {
    /// `words` are the compiler's arguments, with response files expanded.
    pub fn parse(words: &[OsString]) -> Self {
        let mut this = Self { parse_flags: crate::parse_flags::select(words), ..Self::default() };
        let mut language = None;
        for Argument { name, value, words } in arguments(words) {
            this.note_purpose(words);
            match name {
                "" => this.add_input(Path::new(value), language),
                "?" => this.needs_no_help = true,
                "--" => this.has_separator = true,
                "-x" => language = value.to_str().filter(|&language| language != "none"),
                "-o" => this.output = Some(value.into()),
                "-working-directory" => this.working_folder = value.into(),
                "-###" | "-fdriver-only" | "-ccc-print-phases" | "-ccc-print-bindings" => {
                    this.is_dry_run = true;
                }
                "-isystem" | "-isystem-after" | "-cxx-isystem" | "-stdlib++-isystem"
                | "-idirafter" | "-iframework" => this.system_folders.push(value.into()),
                "-ffile-prefix-map" | "-fdebug-prefix-map" => this.add_prefix_map(value),
                "-Wl," => this.linker_words.extend(split_commas(value).map(OsString::from)),
                "-filelist" => this.makes_objects = true,
                "-Xlinker" => this.linker_words.push(value.into()),
                "-l" | "-L" => this.linker_words.extend([name.into(), value.into()]),
                "-static" | "-static-pie" => this.linker_words.insert(0, "-static".into()),
                "-r" | "-s" | "-shared" | "--shared" => this.linker_words.push(name.into()),
                _ if options::selects_toolchain(name) => {
                    this.toolchain_words.extend_from_slice(words);
                }
                _ => {
                    this.preprocesses_only |= name == "-E";
                    this.stops_before_link |= options::stops_before_link(name);
                    this.needs_no_help |= options::is_query(name);
                }
            }
        }
        this
    }

    /// A compilation by another front end, whose IR may be optimised again.
    pub fn of_guest(prefix_maps: &[(PathBuf, PathBuf)], uses_lines: bool) -> Self {
        Self { prefix_maps: prefix_maps.into(), uses_lines, keeps_bitcode: true, ..Self::default() }
    }

    pub fn compiles(&self) -> bool {
        !self.needs_no_help && !self.sources.is_empty()
    }

    /// `-Wl,--version` alone runs the linker, but on nothing.
    pub fn links(&self) -> bool {
        let has_input = || !crate::link::LinkerLine::parse(&self.linker_words).inputs.is_empty();
        !self.needs_no_help && !self.stops_before_link && (self.makes_objects || has_input())
    }

    fn note_purpose(&mut self, words: &[OsString]) {
        let mentions = |prefixes: &str| {
            let has = |word: &OsString| {
                prefixes.split(' ').any(|it| word.as_bytes().starts_with(it.as_bytes()))
            };
            words.iter().any(has)
        };
        self.keeps_bitcode |= mentions(BITCODE_OPTIONS);
        self.uses_lines |= mentions(LINE_OPTIONS);
        self.uses_sanitizer_coverage |= mentions("-fsanitize-coverage")
            || mentions("-fsanitize=")
                && words.iter().any(|word| word.to_string_lossy().contains("fuzzer"));
    }

    fn add_input(&mut self, path: &Path, language: Option<&str>) {
        self.files.push(path.into());
        let extension = path.extension().unwrap_or_default();
        let is = |kind: &str| kind.split(' ').any(|known| known == extension);
        let (is_header, is_preprocessed) = match language {
            Some(language) => (language.contains("header"), language != "assembler"),
            None if is(SOURCES) || is(HEADERS) || path == "-" => (is(HEADERS), true),
            None if is(ASSEMBLY) => (false, extension == "S"),
            None => return self.linker_words.push(path.into()),
        };
        self.makes_objects |= !is_header;
        if is_preprocessed {
            self.sources.push(path.into());
        }
    }

    fn add_prefix_map(&mut self, value: &OsStr) {
        let mut halves = value.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        if let (Some(real), Some(replacement)) = (halves.next(), halves.next()) {
            self.prefix_maps.push((real.into(), replacement.into()));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStringExt;
    use std::process::Command;

    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split_whitespace().map(OsString::from).collect()
    }

    #[test]
    fn values_are_found_in_every_spelling() {
        let line = "-isystem a -isystemb -isystem-after c --output=out -ffile-prefix-map=/x=y=z \
                    --target=t -m32 -MF no.c -include no.h -lm -Wl,p,q -x c yes.o -x none lib.a";
        let parsed = Invocation::parse(&words(line));
        assert_eq!(parsed.system_folders, ["a", "b", "c"].map(PathBuf::from));
        assert_eq!(parsed.output, Some("out".into()));
        assert_eq!(parsed.prefix_maps, [("/x".into(), "y=z".into())]);
        assert_eq!(parsed.toolchain_words, ["--target=t", "-m32"]);
        assert_eq!(parsed.sources, [PathBuf::from("yes.o")]);
        assert_eq!(parsed.linker_words, ["-l", "m", "p", "q", "lib.a"]);
    }

    #[test]
    fn random_lines_link_just_when_the_driver_says_so() {
        let scratch = tempfile::tempdir().unwrap();
        for file in ["a.c", "b.h", "c.s", "d.o", "e.cpp", "f.bc"] {
            std::fs::write(scratch.path().join(file), "").unwrap();
        }
        let pieces = "a.c|b.h|b.h|c.s|d.o|e.cpp|f.bc|-c|-E|-MM|-MD|-MF a.c|-o d.o|-x c|-x c-header|\
                      -xnone|-include b.h|-Xclang -S|-lm|-L d.o|-shared|-I a.c|--param d.o|-O2";
        let pieces: Vec<_> = pieces.split('|').collect();
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..60 {
            let line = (0..random.u8(1..5)).flat_map(|_| words(random.choice(&pieces).unwrap()));
            let line: Vec<_> = line.collect();
            let mut clang = Command::new("clang-22");
            let phases = clang.current_dir(&scratch).arg("-ccc-print-phases").args(&line).output();
            let links = String::from_utf8_lossy(&phases.unwrap().stderr).contains(": linker, {");
            assert_eq!(Invocation::parse(&line).links(), links, "{line:?}");
        }
    }

    #[test]
    fn grouping_loses_no_word() {
        let mut random = fastrand::Rng::with_seed(9);
        let mut byte = move || *random.choice(b"---ox=lL,W\xc3\xa9\xff").unwrap();
        let line: Vec<_> =
            (0..5000).map(|n| OsString::from_vec((0..n % 5).map(|_| byte()).collect())).collect();
        for line in line.chunks(7) {
            assert!(arguments(line).flat_map(|argument| argument.words).eq(line));
        }
    }
}
