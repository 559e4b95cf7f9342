//! Programs for iOS and macOS, linked by ld64.lld with no SDK. Those for arm64 then run under
//! qemu-user, through the loader and the stand-in for libSystem in tests/apple.

use std::sync::LazyLock;

use crate::support::Project;

const SUPPORT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/apple");
const IOS: &str = "arm64-apple-ios15";
const ENVIRONMENT: &str = "env -i METABOL_DIR=\"$METABOL_DIR\"";

const PROGRAM: &str = r#"#include <metabol.h>
int puts(const char *), raise(int), *__error(void), library(int);
char *getenv(const char *);
void metabol_first_hit(uint64_t id) { static int is_told; if (!is_told++) puts("told"); }
static void used(void) { puts("used"); }
static void unused(void) { puts("unused"); }
void unreferenced(void) { puts("unreferenced"); }
static void late(void) { puts("late"); }
int main(int argc, char **argv) {
  for (int i = 0; i < 3; i++) used();
  if (argc > 5)
    unused();
  *__error() = 77;
  if (getenv("MOVE") && metabol_set_directory(getenv("MOVE"))) return 1;
  if (*__error() != 77) return 2;
  late();
  library(0);
  if (getenv("KILL")) raise(9);
  return getenv("SNAPSHOT") && metabol_snapshot_file(getenv("SNAPSHOT"));
}
"#;
const LIBRARY: &str = "int puts(const char *);
void idle(void) { puts(\"idle\"); }
int library(int x) { if (x) idle(); return x; }
";

/// The command that runs Mach-O images.
static LOADER: LazyLock<String> = LazyLock::new(|| {
    let loader = concat!(env!("CARGO_TARGET_TMPDIR"), "/mach-o-loader");
    let qemu = Project::new(&[]).sh(&format!(
        "clang-22 --target=aarch64-linux-gnu -O1 -rdynamic '{SUPPORT}'/*.c -o '{loader}'
         command -v qemu-aarch64"
    ));
    format!("{} -L /usr/aarch64-linux-gnu '{loader}'", qemu.trim())
});

fn project() -> Project {
    Project::new(&[("secret_name.c", PROGRAM), ("lib.c", LIBRARY)])
}

fn flags(target: &str) -> String {
    format!(
        "-target {target} -isysroot '{SUPPORT}' -O2 -fno-stack-protector -Wno-unused-command-line-argument \
         -fuse-ld=lld -L'{SUPPORT}' -Wl,-fixup_chains"
    )
}

/// Fails unless each function's count is as given.
#[track_caller]
fn check_counts(project: &Project, report_words: &str, counts: &[(&str, u32)]) {
    let trace = project.sh(&format!("metabol report --format lcov {report_words}"));
    for (function, count) in counts {
        assert!(trace.contains(&format!("FNDA:{count},{function}\n")), "{function}: {trace}");
    }
}

#[test]
fn a_shipped_file_is_signed_and_holds_no_map_and_yet_reports() {
    let loader = &*LOADER;
    for extra in ["", "-O0 -Wl,-dead_strip", "-flto -Wl,-dead_strip", "-flto=thin -Wl,-dead_strip"]
    {
        // The linker signs for macOS, and leaves that to Xcode for iOS.
        let (project, flags) = (project(), flags("arm64-apple-macos13"));
        let listing = project.sh(&format!(
            "$CC {flags} {extra} secret_name.c lib.c -o app
             python3 '{SUPPORT}/check_signature.py' app
             llvm-objdump-22 --macho --private-headers --exports-trie app; llvm-strings-22 app"
        ));
        for unwanted in ["secret_name", "MTBM", "__llvm_prf", "  ___metabol"] {
            assert!(!listing.contains(unwanted), "{extra}: {unwanted} in {listing}");
        }
        assert_eq!(listing.contains("unreferenced"), extra.is_empty(), "{extra}");
        let said = project.sh(&format!(
            "llvm-strip-22 app; python3 '{SUPPORT}/check_signature.py' app
             {ENVIRONMENT} {loader} app"
        ));
        assert_eq!(said, "used\nused\nused\nlate\n");
        let counts = [("used", 1), ("library", 1), ("unused", 0), ("unreferenced", 0), ("idle", 0)];
        check_counts(&project, "app", &counts);
    }
}

#[test]
fn every_mode_follows_a_move_in_all_images_and_survives_a_kill() {
    let (loader, flags) = (&*LOADER, flags("arm64-apple-macos13"));
    for (options, used) in
        [("", 1), ("--record count", 3), ("--record order", 1), ("--callback", 1)]
    {
        let (project, cc) = (project(), format!("metabol cc {options} clang-22 {flags}"));
        let said = project.sh(&format!(
            "{cc} -dynamiclib lib.c -Wl,-dead_strip -o lib.dylib
             {cc} secret_name.c lib.dylib -Wl,-dead_strip -o app
             {ENVIRONMENT} MOVE=moved KILL=1 {loader} lib.dylib app || echo status $?
             env -i METABOL_DIR=/dev/null/none SNAPSHOT=snapshot {loader} lib.dylib app"
        ));
        assert!(said.contains("late\nstatus 137\n"), "{said}");
        assert_eq!(said.starts_with("told"), options == "--callback");
        let counts = [("used", used), ("late", 1), ("library", 1), ("unused", 0), ("idle", 0)];
        check_counts(&project, "app lib.dylib", &counts);
        project.sh("rm -r moved");
        check_counts(&project, "app lib.dylib --evidence snapshot", &counts);
    }
}

#[test]
fn a_sandboxed_app_records_in_its_container() {
    let (project, loader) = (project(), &*LOADER);
    project.sh(&format!("$CC {} secret_name.c lib.c -o app", flags(IOS)));
    for (environment, folder) in [
        ("CFFIXED_USER_HOME=$PWD/home", "'home/Library/Application Support/metabol'"),
        ("SANDBOX=$PWD/caches", "caches/metabol"),
        ("SANDBOX=$PWD/own SET_UID=1 METABOL_DIR=named CFFIXED_USER_HOME=named", "own/metabol"),
    ] {
        project.sh(&format!("env -i {environment} {loader} app; [ ! -e named ]"));
        check_counts(&project, &format!("app --evidence {folder}"), &[("used", 1), ("unused", 0)]);
    }
}

#[test]
fn each_platform_links_without_a_warning() {
    let project = project();
    for (target, platform) in [
        ("arm64-apple-ios15-simulator", "iossimulator"),
        ("x86_64-apple-ios15-simulator", "iossimulator"),
        ("x86_64-apple-macos13", "macos"),
    ] {
        let listing = project.sh(&format!(
            "$CC {} -Wl,-fatal_warnings,-dead_strip secret_name.c lib.c -o app
             llvm-objdump-22 --macho --private-headers app",
            flags(target)
        ));
        assert!(listing.contains(&format!("platform {platform}\n")), "{listing}");
        assert!(listing.contains("segname __METABOL"), "{listing}");
        assert!(project.error("metabol report app").contains("no evidence for this build"));
    }
    let error = project.error(&format!("$CC {} lib.c", flags("arm64e-apple-ios15")));
    assert!(error.contains("no runtime for arm64e"), "{error}");
}

/// As Xcode does: compile, link each processor from a file list, join, make the dSYM, strip.
#[test]
fn an_xcode_style_build_reports_from_its_fat_file_or_its_dsym() {
    let (project, loader) = (project(), &*LOADER);
    project.sh("CC=clang-22 CXX= metabol xcconfig --record count -o Metabol.xcconfig");
    for processor in ["x86_64", "arm64"] {
        let flags = flags(&format!("{processor}-apple-macos13"));
        project.sh(&format!(
            "setting() {{ sed -n \"s/^$1 = //p\" Metabol.xcconfig; }}
             mkdir {processor}; cd {processor}; cp ../Metabol.xcconfig .
             \"$(setting CC)\" {flags} -g -c ../secret_name.c ../lib.c
             llvm-libtool-darwin-22 -static lib.o -o libpart.a; echo secret_name.o > list
             \"$(setting LD)\" {flags} -filelist list -L. -lpart -dead_strip \
                 -Xlinker -dependency_info -Xlinker inputs -o app
             grep -q libpart.a inputs"
        ));
    }
    project.sh(&format!(
        "llvm-lipo-22 -create x86_64/app arm64/app -output app
         ln -s $(command -v llvm-lipo-22) lipo; PATH=$PWD:$PATH dsymutil-22 app
         llvm-strip-22 app; if grep -q secret_name app; then exit 1; fi
         llvm-lipo-22 -thin arm64 app -output thin; {ENVIRONMENT} {loader} thin"
    ));
    let counts = [("used", 3), ("unused", 0), ("idle", 0)];
    check_counts(&project, "app", &counts);
    check_counts(&project, "app.dSYM", &counts);

    let elsewhere = "export METABOL_CACHE=$PWD/other; metabol report --format lcov";
    assert!(project.error(&format!("{elsewhere} app.dSYM")).contains("run `metabol dsym`"));
    assert!(project.error("metabol dsym app").contains("not a dSYM bundle"));
    project.sh("metabol dsym app.dSYM");
    for words in ["app.dSYM", "app --map app.dSYM"] {
        assert!(project.sh(&format!("{elsewhere} {words}")).contains("FNDA:0,unused\n"));
    }
}

#[test]
fn a_plain_input_leaves_header_functions_in_doubt() {
    let header = "static inline int shared(int x) { return x; }\n";
    let program = "#include \"shared.h\"\nint plain(void);
int main(int argc, char **argv) { return argc > 5 ? shared(argc) : plain(); }\n";
    let plain = "#include \"shared.h\"\nint plain(void) { return shared(0); }\n";
    let project = Project::new(&[("shared.h", header), ("main.c", program), ("plain.c", plain)]);
    let (loader, flags) = (&*LOADER, flags(IOS));
    project.write("middle.c", "int middle;\n");
    for (inputs, images) in [("plain.o", ""), ("fat.a", ""), ("middle.dylib", "middle.dylib")] {
        let trace = project.sh(&format!(
            "clang-22 {flags} -c plain.c; llvm-libtool-darwin-22 -static plain.o -o thin.a
             llvm-lipo-22 -create thin.a -output fat.a
             $CC {flags} -dynamiclib middle.c plain.o -o middle.dylib
             $CC {flags} main.c {inputs} -o app
             {ENVIRONMENT} {loader} {images} app; metabol report app --format lcov"
        ));
        assert!(trace.contains("FNDA:1,main") && !trace.contains("FNDA:0,shared"), "{trace}");
    }
    project.write("plain.c", "int plain(void) { return 0; }\n");
    project.sh(&format!("$CC {flags} main.c plain.c -o app; {ENVIRONMENT} {loader} app"));
    check_counts(&project, "app", &[("shared", 0)]);
}

/// Swift imports the header through this same module map.
#[test]
fn the_header_imports_as_a_module_and_links_in_a_plain_build() {
    let user = "@import Metabol;\nint main(void) { return metabol_set_directory(\"made\"); }\n";
    let (project, loader) = (Project::new(&[("user.m", user)]), &*LOADER);
    let flags = flags(IOS) + " -fmodules -fmodules-cache-path=modules -Wall -Werror user.m";
    project.sh(&format!(
        "mkdir include; metabol header > include/metabol.h
         metabol header --module-map > include/module.modulemap
         clang-22 {flags} -Iinclude -o plain; {ENVIRONMENT} {loader} plain; [ ! -e made ]
         $CC {flags} -o app; {ENVIRONMENT} {loader} app; [ -d made ]"
    ));
}
