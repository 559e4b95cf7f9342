use std::fs;
use std::process::Command;

use super::*;

fn lists(allow: Option<&str>, ignore: &str) -> Result<Lists, ListError> {
    let scratch = tempfile::tempdir().unwrap();
    let save = |name: &str, text: &str| {
        fs::write(scratch.path().join(name), text).unwrap();
        scratch.path().join(name)
    };
    Lists::load(allow.map(|text| save("allow", text)).as_slice(), &[save("ignore", ignore)])
}

fn watches(lists: &Lists, symbol: &str, file: &str) -> bool {
    let (file, unit_file) = (&[Path::new(file)], &[Path::new("unit.c")]);
    lists.watches(&Candidate { symbol, file, unit_file })
}

#[test]
fn plain_names_match_mangled_or_not() {
    for (name, symbol, expected) in [
        ("main", "main", true),
        ("main", "main2", false),
        ("_ZN2ns1fEi", "_ZN2ns1fEi", true),
        ("ns::f", "_ZN2ns1fEi", true),
        ("ns::f( int )", "_ZN2ns1fEi", true),
        ("ns::f(int)", "_ZN2ns1fEd", false),
        ("f", "_ZN2ns1fEi", false),
        ("ns::g", "_ZN2ns1gIiEEvT_", true),
        ("ns::g<int>(int)", "_ZN2ns1gIiEEvT_", true),
        ("Box::operator<", "_ZN3BoxIiEltEi", true),
        ("-[A b:]", "\x01-[A b:]", true),
        ("-[A b:]", "_i_A__b_", true),
        ("\u{feff}# names\r\n\r\n  main \r\n", "main", true),
    ] {
        assert_eq!(watches(&lists(Some(name), "").unwrap(), symbol, "a.c"), expected, "{name}");
        assert_eq!(watches(&lists(None, name).unwrap(), symbol, "a.c"), !expected, "{name}");
    }
}

#[test]
fn a_header_function_is_allowed_by_either_file_but_ignored_only_by_its_own() {
    assert!(watches(&lists(Some("src:unit.c\nfun:*"), "").unwrap(), "f", "a.h"));
    assert!(watches(&lists(Some("src:a.h"), "").unwrap(), "f", "./a.h"));
    assert!(!watches(&lists(Some("src:b.h"), "").unwrap(), "f", "a.h"));
    assert!(watches(&lists(None, "src:unit.c").unwrap(), "f", "a.h"));
    assert!(!watches(&lists(None, "src:*.h").unwrap(), "f", "a.h"));
}

#[test]
fn the_last_of_an_entry_and_its_exception_wins() {
    let lists =
        lists(None, "src:lib/*\nsrc:lib/our*=sanitize\nsrc:*/our_old.c\nfun:ns::*").unwrap();
    let watched = ["lib/a.c", "lib/our.c", "lib/our_old.c"].map(|file| watches(&lists, "f", file));
    assert_eq!(watched, [false, true, false]);
    assert!(!watches(&lists, "_ZN2ns1fEi", "a.c"));
}

#[test]
fn errors_name_the_file_the_line_and_the_cause() {
    for (text, expected) in [
        ("src:*\n\nmain", "ignore:3: expected `src:PATTERN`"),
        ("[coverage", "ignore:1: the section header lacks"),
        ("fun:", "ignore:1: the pattern is empty"),
        ("fun:a[", "ignore:1: bad glob `a[`"),
        ("#!special-case-list-v1\nfun:a(", "ignore:2: bad regular expression"),
        ("f\0u\0n\0", "not UTF-16"),
    ] {
        let error = lists(None, text).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

/// The functions that clang instruments, or `None` if it refuses the list.
fn sanitizer_coverage(folder: &Path, option: &str, functions: &[&str]) -> Option<Vec<bool>> {
    let flags = "-S -emit-llvm -o - unit.c -fno-crash-diagnostics \
                 -fsanitize-coverage=func,inline-bool-flag,pc-table";
    let mut clang = Command::new("clang-22");
    clang.current_dir(folder).args(flags.split(' ')).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let output = clang.arg(format!("-fsanitize-coverage-{option}=list")).output().unwrap();
    let ir = String::from_utf8(output.stdout).unwrap();
    let instrumented = |name| ir.contains(&format!("[ptr @{name},"));
    output.status.success().then(|| functions.iter().map(instrumented).collect())
}

#[test]
fn lists_select_what_sanitizer_coverage_selects() {
    let functions = ["a", "b", "ab", "ba", "aab", "abc", "c"];
    let scratch = tempfile::tempdir().unwrap();
    let source: String = functions.iter().map(|name| format!("void {name}(void) {{}}\n")).collect();
    fs::write(scratch.path().join("unit.c"), source).unwrap();
    let mut texts = Vec::from(
        [
            "src:*\nfun:a\n[address]\nfun:b\n[cov*]\nfun:c\nfun:ab=init\nglobal:ba\n",
            "src:other.c\nfun:a*",
            "[{coverage,thread}]\nsrc:unit.?\nfun:*b",
            "#!special-case-list-v1\n[coverage|thread]\nsrc:x|unit\\.c\nfun:(a|b)+",
            "#!special-case-list-v1\nsrc:none\nfun:a*c\nfun:b.",
        ]
        .map(String::from),
    );
    let pieces = "a a b b c * * * ? [ab] [^a] [!b-c] []a] {a,b} {,a*} \\a { [ {a} [b-a] ,";
    let pieces: Vec<_> = pieces.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(7);
    for index in 0..40 {
        let glob: String = (0..random.u8(1..4)).map(|_| *random.choice(&pieces).unwrap()).collect();
        texts.push(format!("src:{}\nfun:{glob}\n", ["*", "none"][index % 2]));
    }
    for (index, text) in texts.iter().enumerate() {
        fs::write(scratch.path().join("list"), text).unwrap();
        let (option, ours) = match index % 2 == 1 || index < 4 {
            true => ("allowlist", lists(Some(text), "")),
            false => ("ignorelist", lists(None, text)),
        };
        let ours = ours.ok().map(|ours| functions.map(|f| watches(&ours, f, "unit.c")).to_vec());
        assert_eq!(ours, sanitizer_coverage(scratch.path(), option, &functions), "{option} {text}");
    }
}
