//! `metabol prune` with no group.

use crate::support::Project;

/// Builds with the launcher, runs, prunes, applies and builds again. Gives what `prune` said.
#[track_caller]
pub fn prune(project: &Project, build: &str, options: &str) -> String {
    let before = project.sh(&format!("git init -q; {build}; ./app"));
    let said = project.sh(&format!("metabol prune app {options} -o ../patch 2>&1"));
    assert_eq!(project.sh(&format!("git apply ../patch; {build}; ./app")), before, "{said}");
    said
}

#[track_caller]
pub fn assert_says(said: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(said.contains(phrase), "no `{phrase}` in\n{said}"));
}

const C_BUILD: &str = "$CC -Wall -Wextra -Werror -Iinclude -DLEVEL=2 src/*.c -o app";
const MAIN: (&str, &str) = ("src/main.c", "int main(void) { return 0; }\n");

#[test]
fn functions_go_with_their_prototypes_comments_data_and_macros() {
    let header = "/* Licence. */\n#define API\n\n/* Gone. */\nAPI int gone(int); // so it is\n\n\
                  /* Both. */\nint also(void);\nint used(void);\n";
    let source = "#include \"lib.h\"\n\nstatic const int table[] = {1, 2};\nstatic int helper(int);\n\
        #define HELP(x) helper(x)\n\n// Two\n// lines.\nAPI\nint gone(int x) {\n#if LEVEL > 1\n  x++;\n\
        #endif\n  return HELP(x);\n}\n\nstatic int helper(int x) { return table[x] + gone(x); }\n\n\
        int also(void) { return 1; } int used(void) { return 0; }\n";
    let main = "#include \"lib.h\"\nint main(void) { int gone = used(); return gone; }\n";
    let project =
        Project::new(&[("include/lib.h", header), ("src/lib.c", source), ("src/main.c", main)]);
    assert_says(&prune(&project, C_BUILD, ""), &["removes 3 functions and 1 variable in 2 files"]);
    assert_eq!(
        project.read("include/lib.h"),
        "/* Licence. */\n#define API\n\n/* Both. */\nint used(void);\n"
    );
    assert_eq!(
        project.read("src/lib.c"),
        "#include \"lib.h\"\n\n\n int used(void) { return 0; }\n"
    );
}

#[test]
fn what_other_text_uses_stays_with_a_reason() {
    let source = r#"
int sized(void) { return 1; }
int in_macro(void) { return 2; }
static int in_branch(void) { return 3; }
int in_test(void) { return 4; }
int by_name(void) { return 5; }
int listed(void) { return 6; }
__attribute__((used)) static int held(void) { return 7; }
#define MAKE(name) int name(void) { return 8; }
MAKE(made)
#define CALL in_macro()
int gone(void) { return in_branch(); }
int size = sizeof(sized());
const char *symbol = "by_name";
#ifdef OTHER
int other(void) { return in_branch(); }
#endif
"#;
    let keep = ("metabol.toml", "[[keep]]\nfunction = 'listed'\nreason = 'soon'\n");
    let test = ("tests/t.c", "int main() { return in_test(); /* gone() */ }\n");
    let project = Project::new(&[("src/lib.c", source), MAIN, keep, test]);
    assert_says(
        &prune(&project, C_BUILD, ""),
        &[
            "src/lib.c:2: kept sized: code that stays refers to it, at src/lib.c:13",
            "kept in_macro: it is named in a macro",
            "kept in_branch: it is named in another preprocessor branch",
            "kept in_test: it is named in a file that is not part of these builds, at tests/t.c:1",
            "kept by_name: it is named in a string",
            "kept listed: it is on the keep-list",
            "kept held: an attribute",
            "kept made: a macro writes it",
            "removes 1 function",
        ],
    );
    project.sh(&format!("{C_BUILD} -DOTHER"));
}

#[test]
fn cpp_keeps_its_meaning() {
    let source = r#"#include <iterator>
struct Base { virtual int id() { return 1; } virtual ~Base() {} };
struct Derived : Base { int id() override; Derived(); Derived(const Derived &); };
int Derived::id() { return 2; }
Derived::Derived() {}
Derived::Derived(const Derived &) {}
class Box {
  int secret = 0;
public:
  /// Gone.
  [[nodiscard]] int peek() const;
  using value_type = int;
  void push_back(int);
};
int Box::peek() const { return secret; }
void Box::push_back(int) {}
template <class T> int describe(T x) { return detail(x); }
int detail(Box) { return 3; }
template <class T> int pick(T) { return 0; }
template <> int pick(char) { return 1; }
int twice(int x) { return 2 * x; }
double twice(double x) { return 2 * x; }
long typed() { return 4; }
extern "C" int plain() { return 5; }
int main(int count, char **) {
  Derived derived;
  Box box;
  if (count > 5) *std::back_inserter(box) = 1;
  return decltype(typed())(twice(0));
}
"#;
    let project = Project::new(&[("main.cpp", source)]);
    assert_says(
        &prune(&project, "$CXX -std=c++17 -Wall -Werror main.cpp -o app", ""),
        &[
            "kept id: it is virtual",
            "kept Derived: it is a constructor",
            "kept push_back: a system header",
            "kept detail: it is named in a template",
            "kept pick: it is a specialisation",
            "kept typed: code that stays",
        ],
    );
    let pruned = project.read("main.cpp");
    for gone in ["peek", "Gone", "nodiscard", "double", "extern"] {
        assert!(!pruned.contains(gone), "{pruned}");
    }
}

#[test]
fn methods_stay_if_a_selector_may_reach_them() {
    let source = r#"#include <objc/runtime.h>
__attribute__((objc_root_class)) @interface Thing { Class isa; }
+ (int)used;
+ (int)gone:(int)x with:(int)y;
@end
@implementation Thing
+ (int)used { return 0; }
+ (int)gone:(int)x with:(int)y { return x + y; }
+ (int)selected { return 1; }
+ (int)spelled:(int)x { return x; }
@end
int main(void) { return [Thing used] + !@selector(selected) + !sel_getUid("spelled:"); }
"#;
    let project = Project::new(&[("main.m", source)]);
    let build =
        "$CC -fobjc-runtime=gcc -idirafter $(gcc -print-file-name=include) main.m -lobjc -o app";
    let said = prune(&project, build, "");
    assert_says(&said, &["kept selected: ", "kept spelled: it is named in a string"]);
    assert!(!project.read("main.m").contains("gone"));
}

#[test]
fn exports_stay() {
    let library = "int api(void) { return 1; }\nint used(void) { return 0; }\n\
                   __attribute__((visibility(\"hidden\"))) int gone(void) { return 2; }\n";
    let project = Project::new(&[
        ("l.c", library),
        ("m.c", "int used(void);\nint main() { return used(); }"),
    ]);
    let said = project.sh(
        "$CC -shared -fPIC l.c -o l.so; $CC m.c ./l.so -o app; ./app; metabol prune app l.so 2>&1",
    );
    assert_says(&said, &["kept api: it is exported", "\n-__attribute__", "removes 1 function"]);
}

#[test]
fn odd_files_survive_and_paths_start_at_the_repository() {
    let (name, project) =
        ("sub/src dir/größe \"1\".c", Project::new(&[("sub/inc/a.h", "int gone(void);")]));
    let start: &[u8] = b"\xef\xbb\xbf#include \"a.h\"\r\n#include \"made.h\"\r\n/* caf\xe9 */\r\nint main(void) { return 0; }\r\n";
    project.write(name, [start, b"/* \xe9t\xe9 */\r\nint gone(void) { return 1; }"].concat());
    project.sh("git init -q; for b in one two; do mkdir $b; cd $b; touch made.h
           $CC -I. -I../sub/inc ../sub/src*/*.c -o app; cd ..; done
         cmp one/app two/app; one/app; cd sub; metabol prune ../one/app > ../../patch; cd ..
         git apply ../patch");
    assert_eq!(std::fs::read(project.path(name)).unwrap(), start);
    assert_eq!(project.read("sub/inc/a.h"), "");
}

#[test]
fn changed_and_broken_sources_are_left_alone() {
    let project = Project::new(&[
        ("src/changed.c", "int changed(void) { return 1; }\n"),
        ("src/broken.c", "#include \"lost.h\"\nint broken(void) { return 1; }\n"),
        ("src/fine.c", "int wanted(void) { return 1; }\nint gone(void) { return 1; }\n"),
        ("include/lost.h", ""),
        MAIN,
    ]);
    let said = project.sh(&format!(
        "{C_BUILD}; ./app; rm include/lost.h; echo 'int x(void) {{ return wanted(); }}' >> src/changed.c
         metabol prune app 2>&1"
    ));
    assert_says(
        &said,
        &["changed.c has changed", "broken.c does not parse", "kept wanted", "-int gone"],
    );
    assert_eq!(said.matches("diff --git").count(), 1, "{said}");
    let missing = project.error("LIBCLANG_PATH=src metabol prune app");
    assert_says(&missing, &["apt install libclang1-22"]);
}

#[test]
fn verify_drops_what_breaks_the_command() {
    let functions =
        ["a", "pasted", "b", "checked", "c"].map(|it| format!("int {it}(void) {{ return 1; }}\n"));
    let other = "#define CALL(a, b) a##b()\nint CALL(pas, ted);\nint main(void) { return CALL(pas, ted); }\n";
    let project = Project::new(&[("src/lib.c", &functions.concat()), MAIN, ("other.txt", other)]);
    let command = format!(
        "{C_BUILD} && clang-22 -xc other.txt src/lib.c -o other && grep -q checked src/lib.c"
    );
    let said = prune(&project, C_BUILD, &format!("--verify '{command}'"));
    assert_says(
        &said,
        &[
            "kept pasted: the --verify",
            "kept checked: the --verify",
            "removes 3 functions",
            "Measured saving",
        ],
    );
    assert!(!project.path("other").exists());
    assert_says(&project.error("metabol prune app --verify false"), &["even with no patch"]);
}

#[test]
fn a_library_member_with_a_constructor_stays_linked() {
    let plugin = "#include <stdio.h>\n\
        __attribute__((constructor)) static void enrol(void) { puts(\"enrolled\"); }\n\
        int plug(void) { return 1; }\n";
    let main = "int plug(void);\nint old(void) { return plug(); }\nint older(void) { return plug(); }\n\
        int main(void) { return 0; }\n";
    let project = Project::new(&[("plugin.c", plugin), ("main.c", main)]);
    let build = "$CC -c plugin.c && ar rcs libplugin.a plugin.o && $CC main.c libplugin.a -o app";
    assert_says(&prune(&project, build, "--verbose"), &["removes 1 function", "with constructors"]);
}
