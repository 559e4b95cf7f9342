//! Picks out the options that bear on how a source file parses.

use std::ffi::OsString;

use metabol_settings::flags::PATH_OPTIONS;

use crate::invocation::{Argument, arguments, split_commas};

const WITH_VALUE: &str = "-D -U -x -target -arch";
const PREFIXES: &str = "-f -m -O -std --std -ansi -nostdinc -nostdlibinc -nobuiltininc -pthread \
    -trigraphs -undef -ObjC --driver-mode --gcc-toolchain --gcc-install-dir";
/// They only shape the output, or name files and plugins that a parser must not touch.
const EXCEPTIONS: &str = "-fcolor -fno-color -fdiagnostics -fmessage -fdebug -ffile- -fmacro-prefix \
    -fcoverage -fprofile -fno-profile -fcs-profile -fauto-profile -fmemory-profile -ftest-coverage \
    -fplugin -fpass-plugin -flto -fno-lto -ffat-lto -fthinlto -fwhole-program -fuse-ld -ftime \
    -fsave -foptimization -fstack-usage -frandom-seed -fsanitize- -fcrash -fproc-stat -fpch \
    -fsyntax-only -fembed -filelist -framework -force_load -mllvm -fmodule-output";

/// Each option that takes a path or a macro comes as two words.
pub fn select(words: &[OsString]) -> Vec<String> {
    let (mut flags, mut passed_on) = (Vec::new(), Vec::new());
    let mut has_input = false;
    for Argument { name, value, words } in arguments(words) {
        let starts = |table: &str| table.split(' ').any(|prefix| name.starts_with(prefix));
        let text = words.iter().map(|word| word.to_string_lossy().into_owned());
        match name {
            "" => has_input |= flags.iter().any(|flag| flag == "-x"),
            "-x" if has_input => {}
            "-Xclang" | "-Xpreprocessor" => passed_on.push(value.to_owned()),
            _ if name.starts_with("-Wp,") => {
                passed_on.extend(split_commas(&words[0]).skip(1).map(OsString::from));
            }
            _ if WITH_VALUE.split(' ').chain(PATH_OPTIONS.split(' ')).any(|it| it == name) => {
                flags.extend([name.to_owned(), value.to_string_lossy().into_owned()]);
            }
            _ if starts("-D -U -I -F -iquote") => {
                let word: String = text.collect();
                let (option, value) = word.split_at(if starts("-iquote") { 7 } else { 2 });
                flags.extend([option, value].map(String::from));
            }
            _ if starts(PREFIXES) && !starts(EXCEPTIONS) => flags.extend(text),
            _ => {}
        }
    }
    if !passed_on.is_empty() {
        // The driver does not know the frontend's other options.
        let inner = select(&passed_on);
        let is_shared = |pair: &&[String]| ["-D", "-U", "-I", "-include"].contains(&&*pair[0]);
        flags.extend(inner.windows(2).filter(is_shared).flatten().cloned());
    }
    flags
}

#[test]
fn only_what_bears_on_parsing_is_kept() {
    let line = "-DA=1 -U B -Iinc -isystemsys -std=c++17 -g -Wall -fno-rtti -flto -o a.o -MF a.d -c \
                -ffile-prefix-map=/a=b -Wp,-DC=2 -Xclang -include -Xclang p.h -x c++ a.c -x none";
    let words: Vec<_> = line.split_whitespace().map(OsString::from).collect();
    assert_eq!(
        select(&words).join(" "),
        "-D A=1 -U B -I inc -isystem sys -std=c++17 -fno-rtti -x c++ -D C=2 -include p.h"
    );
}
