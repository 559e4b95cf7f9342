//! What `metabol cc` adds to a link, and what it keeps of one.

use metabol_map::Entry;

use crate::cc::{project, verdicts};
use crate::support::Project;

/// The plain inputs that `app` records, with a `+` after each that may hold more than C.
fn plain_inputs(project: &Project) -> String {
    project.sh("objcopy --dump-section .debug_metabol=map app copy");
    let section = std::fs::read(project.path("map")).unwrap();
    let mut names = Vec::new();
    for frame in metabol_map::frames(&section).unwrap() {
        if let Entry::Link(link) = frame.decode().unwrap() {
            let inputs = link.plain_inputs.into_iter();
            names.extend(inputs.map(|input| input.name + if input.only_c { "" } else { "+" }));
        }
    }
    names.join(" ")
}

#[test]
fn inputs_that_skipped_the_pass_are_recorded() {
    let project = project();
    project.write("c.c", "int in_c(void) { return 1; }\n");
    project.write("cpp.cpp", "extern \"C\" int in_cpp() { return 1; }\n");
    project.write("data.c", "int data = 1;\n");
    project.write("asm.s", ".text\nin_asm: ret\n.section .note.GNU-stack,\"\",@progbits\n");
    project.sh("$CC -fPIC -c main.c lib.c; clang-22 -fPIC -c c.c cpp.cpp data.c asm.s
        clang-22 -flto -c c.c -o plain-lto.o; $CC -flto -c c.c -o our-lto.o; gcc -c c.c -o gcc.o
        $CC -flto -c data.c -o data-lto.o
        mkdir sub; ar rc sub/libmixed.a lib.o cpp.o asm.o; ar rcT sub/libthin.a c.o
        clang-22 -shared c.o -o sub/libmixed.so; $CC -shared lib.o -o sub/libours.so
        $CC -shared lib.o cpp.o -o sub/libpart.so; $CC -r lib.o cpp.o -o partial.o
        echo cpp.o > inputs");
    for (inputs, expected) in [
        ("lib.o asm.o data.o -lm -L/usr/lib/x86_64-linux-gnu -lpthread", ""),
        ("lib.o c.o cpp.o", "c.o cpp.o+"),
        ("lib.o gcc.o -Wl,@inputs", "cpp.o+ gcc.o"),
        ("lib.o -flto -fuse-ld=lld plain-lto.o", "plain-lto.o+"),
        ("lib.o -flto -fuse-ld=lld our-lto.o data-lto.o", ""),
        ("-Lsub -static -lmixed", "libmixed.a(cpp.o)+"),
        ("-Lsub -l:libmixed.a -lthin", "libmixed.a(cpp.o)+ libthin.a(c.o)"),
        ("lib.o -Lsub -lmixed", "libmixed.so"),
        ("sub/libours.so", ""),
        ("sub/libpart.so", "cpp.o+"),
        ("partial.o", "cpp.o+"),
    ] {
        project.sh(&format!("$CC main.o {inputs} -o app"));
        assert_eq!(plain_inputs(&project), expected, "{inputs}");
    }
}

#[test]
fn a_stripped_binary_can_still_be_reported() {
    for script in [
        "$CC main.c lib.c -o app; strip app",
        "$CC -s main.c lib.c -o app",
        "$CC -Wl,-O1,-S,--gc-sections main.c lib.c -o app",
        "$CC -fuse-ld=lld -Xlinker --strip-all main.c lib.c -Wl,-o,app",
        "echo --strip-debug > flags; $CC -Wl,@flags main.c lib.c -o app",
        "$CC -s lib.c -x c - -o app < main.c",
    ] {
        let project = project();
        // The binaries are alike, so each needs a cache that cannot hold another's map.
        let report = project.sh(&format!(
            "export METABOL_CACHE=$PWD/cache; exec 2>&1; {script}
             ./app; metabol report app --format lcov"
        ));
        assert!(
            report.contains("FNDA:0,unused") && !report.contains("warning"),
            "{script}\n{report}"
        );
        assert!(!project.sh("llvm-readelf-22 -S app").contains(".debug_metabol"));
    }
}

#[test]
fn the_links_record_keeps_hardening() {
    let project = project();
    project.sh("echo 'void f(void) {}' | clang-22 -fcf-protection -c -x c - -o plain.o");
    for linker in ["bfd", "lld"] {
        let headers = project.sh(&format!(
            "$CC -fcf-protection -fuse-ld={linker} -r plain.o lib.c -o partial.o
             $CC -fuse-ld={linker} main.c lib.c -o app
             llvm-readelf-22 -n partial.o; llvm-readelf-22 -ln app"
        ));
        let stack = headers.lines().find(|line| line.contains("GNU_STACK")).unwrap();
        assert!(stack.contains(" RW "), "{stack}");
        assert!(headers.contains("IBT, SHSTK") && headers.contains("Build ID"), "{headers}");
        assert_eq!(verdicts(&project), "main -unused used");
    }
}

#[test]
fn control_flow_protection_survives_the_link() {
    let project = project();
    for options in ["", "--record count", "--record order", "--callback", "--probe erasing"] {
        // The C library's start files may lack the property themselves.
        let notes = project.sh(&format!(
            "metabol cc {options} clang-22 -fcf-protection -nostartfiles -e main *.c -o app
             readelf -n app"
        ));
        assert!(notes.contains("IBT, SHSTK"), "{options}: {notes}");
    }
}
