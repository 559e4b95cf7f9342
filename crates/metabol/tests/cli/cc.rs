//! `metabol cc` stands in for the compiler, however it is used. Plain clang is the oracle.

use std::os::unix::process::ExitStatusExt;

use crate::support::Project;

pub const MAIN: &str = "int used(void);\nint main(void) { return used(); }\n";
pub const LIBRARY: &str = "int used(void) { return 0; }\nint unused(void) { return 1; }\n";

pub fn project() -> Project {
    Project::new(&[("main.c", MAIN), ("lib.c", LIBRARY)])
}

/// Runs `./app`, and returns its watched functions, with a `-` before each dead one.
pub fn verdicts(project: &Project) -> String {
    let trace = project.sh("./app; metabol report app --format lcov");
    let hits = trace.lines().filter_map(|line| line.strip_prefix("FNDA:")?.split_once(','));
    let mut names: Vec<_> = hits.collect();
    names.sort_by_key(|&(_, name)| name);
    let word = |(count, name)| format!("{}{name}", if count == "0" { "-" } else { "" });
    names.into_iter().map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn output_diagnostics_and_status_are_the_compilers() {
    let project = project();
    project.write("bad.c", "int f(void) { int idle; return missing; }\n");
    project.write("api.h", "int used(void);\n");
    project.write("a.s", ".data\nword: .long 1\n");
    project.write("b.S", "#define N 2\n.data\nother: .long N\n");
    project.sh("clang-22 -c lib.c -o plain.o; clang-22 -c -emit-llvm lib.c");
    for arguments in [
        "",
        "--version",
        "-v",
        "--help",
        "-dumpmachine",
        "-print-search-dirs",
        "-print-file-name=libc.so",
        "-Wl,--version",
        "-qversion",
        "-c",
        "-E main.c",
        "-E -dM -x c /dev/null",
        "-E - < main.c",
        "-E -- main.c",
        "-MM main.c",
        "-M -MP main.c lib.c",
        "-c -MD -MF - main.c",
        "-Wall -c bad.c",
        "-c absent.c",
        "absent.c -o app",
        "-c main.c -o",
        "-c main.c --target=nonsense",
        "-c main.c -lm -Wl,-z,now",
        "-c main.c -Werror -lm",
        "-c main.c lib.c -o both.o",
        "-c plain.o",
        "-Werror -c a.s b.S",
        "-Werror -c a.s -DIDLE",
        "-Werror -c lib.bc",
        "-Werror -S main.c",
        "-Werror -fsyntax-only main.c",
        "-Werror -c main.c -o /dev/null",
        "-Werror main.c lib.c -o /dev/null",
        "-Werror -s main.c lib.c -o /dev/null",
        "-Werror -shared plain.o -nostdinc",
        "-Werror api.h -o api.pch",
        "-Werror -m32 -c main.c",
        "-Werror -save-temps -O1 -c main.c",
        "-c -O2 -Rpass=inline main.c",
        "main.c -labsent",
        "@absent",
    ] {
        let [plain, launched] = ["clang-22", "$CC"].map(|cc| {
            let mut outcome = project.try_sh(&format!("{cc} {arguments}"));
            // The linker echoes its command, with our objects, when asked for its version.
            outcome.stderr.retain(|_| arguments != "-Wl,--version");
            outcome
        });
        assert_eq!(launched, plain, "{arguments}");
    }
}

#[test]
fn every_way_to_build_gives_the_same_verdicts() {
    for script in [
        "$CC -Werror main.c lib.c -o app",
        "$CC -Werror -c main.c lib.c; $CC -Werror main.o lib.o -oapp",
        "$CC -Werror -S lib.c; $CC -Werror main.c lib.s --output=app",
        "$CC -Werror -c main.c lib.c; $CC -Werror -r main.o lib.o -o all.o; $CC all.o -o app",
        "$CC -c main.c lib.c; $CC -nostdlib -no-pie -Wl,-r main.o lib.o -o all.o; $CC all.o -o app",
        "$CC -c main.c lib.c; ar rc liball.a main.o lib.o; $CC -L. -lall -o app",
        "$CC -Werror -static main.c lib.c -o app",
        "$CC -Werror -O2 -flto=thin -fuse-ld=lld main.c lib.c -o app",
        "$CC -Werror -fuse-ld=gold main.c lib.c -o app",
        "cp lib.c lib.txt; $CC -Werror -o app -x c main.c lib.txt",
        "$CC -Werror -o app lib.c -x c - < main.c",
        "$CC -Werror -o app -- main.c lib.c",
        "mv lib.c 'my lib.c'; echo '\"my lib.c\" -o app' > b; echo main.c @b > a; $CC @a",
        "echo main.c lib.c -o app | $CC @/dev/stdin",
        "echo 'int used(void);' > a.h; $CC a.h -o a.pch; $CC -include-pch a.pch *.c -o app",
        "metabol cc $CC main.c lib.c -o app",
        "echo 'exec metabol cc clang-22 \"$@\"' > w; sed -i '1i#!/bin/sh' w; chmod +x w
         metabol cc ./w main.c lib.c -o app",
        "metabol cc clang-19 -O2 main.c lib.c -o app",
        "eval \"$(metabol flags)\"; clang-22 $METABOL_CFLAGS -c main.c lib.c
         clang-22 $METABOL_LDFLAGS main.o lib.o $METABOL_LIBS -o app",
        "clang-22 -g -c -emit-llvm lib.c; opt-22 $(metabol flags --only opt) lib.bc -o marked.bc
         clang-22 -c marked.bc; $CC main.c marked.o -o app",
    ] {
        let project = project();
        assert_eq!(project.sh(&format!("exec 2>&1; {script}")), "", "{script}");
        assert_eq!(verdicts(&project), "main -unused used", "{script}");
    }
}

#[test]
fn the_header_is_found_and_printed() {
    let project = Project::new(&[("a.c", "#include <metabol.h>\n")]);
    let found = project.sh("$CC -M a.c | grep -o '[^ ]*/metabol.h' | xargs cat");
    assert_eq!(found, project.sh("metabol header"));
}

#[test]
fn a_compilers_signal_is_the_launchers() {
    let project = project();
    project
        .write("dying", "#!/bin/sh\ncase $* in *-###*) exec clang-22 \"$@\"; esac\nkill -9 $$\n");
    project.sh("chmod +x dying");
    for step in ["-c", "-shared"] {
        let status = project.command("metabol").args(["cc", "./dying", step, "lib.c"]).status();
        assert_eq!(status.unwrap().signal(), Some(9));
    }
}

#[test]
fn an_unusable_compiler_gets_advice() {
    let project = project();
    project.write("old", "#!/bin/sh\necho 'clang version 14.0.6' >&2\n");
    project.sh("chmod +x old");
    for (compiler, cause) in
        [("gcc", "is not clang"), ("./old", "version 14.0.6"), ("absent", "cannot find")]
    {
        let error = project.error(&format!("metabol cc {compiler} -c lib.c"));
        assert!(error.contains(cause) && error.contains("apt install clang-22"), "{error}");
    }
    assert!(project.error("echo @loop > loop; $CC @loop").contains("loop includes itself"));
}

#[test]
fn first_use_in_parallel_is_safe_and_two_folders_give_one_binary() {
    let project = project();
    project.sh("export METABOL_CACHE=$PWD/cache
        for n in 1 2 3 4; do (mkdir $n; cp *.c $n; cd $n; $CC main.c lib.c -o app) & done; wait
        for n in 2 3 4; do cmp 1/app $n/app; done; cp 1/app .");
    assert_eq!(verdicts(&project), "main -unused used");
}

#[test]
fn the_executable_does_not_load_llvm() {
    assert!(!project().sh("ldd $(command -v metabol)").contains("LLVM"));
}
