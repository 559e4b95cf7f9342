//! `metabol ir instrument`.

use crate::support::Project;

const LIBRARY: &str = "int puts(const char *);\nvoid used(int x) {\n  if (x)\n    puts(\"yes\");\n  \
                       else\n    puts(\"no\");\n}\n";
const MAIN: &str = "void used(int);\nint main(void) { used(1); }\n";
const EMIT: &str = "clang-22 -g -O2 -Xclang -disable-llvm-passes -emit-llvm";

fn project() -> Project {
    Project::new(&[("lib.c", LIBRARY), ("main.c", MAIN)])
}

#[track_caller]
fn check_run(project: &Project) {
    assert_eq!(project.sh("./app"), "yes\n");
    let report = project.sh("metabol report --format lcov app");
    assert!(report.contains("DA:4,1\n") && report.contains("DA:6,0\n"), "{report}");
}

#[test]
fn bitcode_and_text_are_instrumented_once() {
    for (emit, options, file) in [("-c", "", "bc"), ("-S", "-O2 --record count", "ll")] {
        let project = project();
        project.sh(&format!(
            "{EMIT} {emit} lib.c; metabol ir instrument {options} lib.{file} -o out.{file}
             $CC -O2 main.c out.{file} -o app"
        ));
        check_run(&project);
        let again =
            project.try_sh(&format!("metabol ir instrument - <out.{file} | cmp - out.{file}"));
        assert!(
            again.status == Some(0) && again.stderr.contains("already instrumented"),
            "{again:?}"
        );
    }
}

#[test]
fn an_archive_keeps_its_other_members() {
    for flags in ["qc", "qcT"] {
        let project = project();
        project.write("other.c", "int other(void) { return 1; }");
        project.sh(&format!("{EMIT} -c lib.c -o 'a b.o'; clang-22 -c other.c; llvm-ar-22 {flags} in.a 'a b.o' other.o"));
        let outcome = project.try_sh("metabol ir instrument in.a -o out.a");
        assert!(outcome.stderr.contains("in.a(other.o) is not bitcode"), "{outcome:?}");
        assert_eq!(
            project.sh("ar t out.a; ar p out.a other.o | cmp - other.o"),
            "a b.o\nother.o\n"
        );
        project.sh("$CC -flto -fuse-ld=lld main.c out.a -o app");
        check_run(&project);
    }
}

#[test]
fn old_ir_loads_as_editors_save_it() {
    let old = "\u{feff}define i32 @main() {\r\n  %p = alloca i32\r\n  store i32 0, i32* %p\r\n  \
               %v = load i32, i32* %p\r\n  ret i32 %v\r\n}\r\n";
    let project = Project::new(&[("old.ll", old)]);
    let report = project.sh("metabol ir instrument old.ll -o new.bc; $CC -w new.bc -o app; ./app
                             metabol report --format json app");
    assert!(report.contains("\"main\"") && report.contains("\"live\""), "{report}");
}

#[test]
fn invalid_ir_is_explained() {
    let early_use = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}\n\
                     !llvm.module.flags = !{!0}\n!0 = !{i32 2, !\"Debug Info Version\", i32 3}\n";
    let project = project();
    project.write("syntax.ll", "define void @f() {\n  oops\n}\n");
    project.write("broken.ll", early_use);
    project.sh(&format!("{EMIT} -c lib.c; head -c 900 lib.bc >cut.bc; clang-22 -c lib.c"));
    for (file, parts) in [
        ("syntax.ll", ["syntax.ll:2:3", "expected instruction opcode"]),
        ("broken.ll", ["broken.ll:2", "does not dominate"]),
        ("cut.bc", ["cut.bc", "error"]),
        ("lib.o", ["lib.o", "neither bitcode nor IR"]),
    ] {
        let error = project.error(&format!("metabol ir instrument {file} -o out.bc"));
        assert!(parts.iter().all(|part| error.contains(part)), "{error}");
        assert!(!project.path("out.bc").exists());
    }
}

#[test]
fn optimised_rust_may_have_been_inlined_into_other_crates() {
    let project = Project::new(&[("main.c", "int main(void) {}")]);
    project.write("lib.rs", "pub fn call(f: fn()) {\n    f();\n}\n");
    let report = project.sh("rustc -O -g -Cpanic=abort --crate-type=lib --emit=llvm-bc lib.rs
         metabol ir instrument lib.bc -o out.bc; $CC -w main.c out.bc -o app; ./app
         metabol report --format json app");
    assert!(report.contains("inlined-early"), "{report}");
}
