//! `metabol prune` with groups.

use crate::prune::{assert_says, prune};
use crate::support::Project;

const BUILD: &str = "$CC -Wall -Wextra -Werror main.c -o app";
const PROGRAM: &str = r#"#include <stdio.h>
#include <string.h>
static void hello(void) { puts("hello"); }
static void bye(void) { puts("bye"); }
static void later(void) { puts("later"); }
static void first(void) { puts("first"); }
static void second(void) { puts("second"); }
static void rare(int n) { printf("rare %d\n", n); }
static void odd(void) { puts("odd"); }
static void sole(void) { puts("sole"); }
static void folded(void) { puts("folded"); }
static const struct { const char *name; void (*run)(void); } named[] = {
  {"bye", bye}, /* the end */
  {"hello", hello},
  {"later", later},
  {NULL, NULL},
};
static const struct { const char *name; void (*run)(void); } numbered[] = {
  {"first", first},
  {"second", second},
  {NULL, NULL},
};
int main(int count, char **words) {
  setbuf(stdout, NULL);
  const char *word = count > 1 ? words[1] : "hello";
  int only_for_rare = count * 2;
  for (int i = 0; named[i].name; i++)
    if (!strcmp(named[i].name, word)) named[i].run();
  numbered[word[0] != 'f'].run();
  switch (word[0]) {
  case 'r':
    rare(only_for_rare);
    int shared = 0;
    rare(shared);
    goto done;
  case 'o':
    odd();
    /* falls through */
    __attribute__((fallthrough));
  default:
    shared = 1;
    printf("%d\n", shared);
  }
  if (word[0] == 's')
    sole();
  else
    puts("not sole");
  if (word[0] == 'x') folded();
done:
  return 0;
}
"#;

#[test]
fn cuts_keep_the_rest_working_and_stop_loudly() {
    let project = Project::new(&[("main.c", PROGRAM)]);
    let said = prune(&project, BUILD, "--top 20");
    assert_says(&said, &["refused: it is part of an expression", "kept folded"]);
    let pruned = project.read("main.c");
    for gone in ["bye", "later", "the end", "rare(", "odd(", "sole(", "puts(\"first"] {
        assert!(!pruned.contains(gone), "{said}{pruned}");
    }
    assert!(pruned.contains("{\"first\", first}"), "{pruned}");
    for word in ["rare", "odd", "sole", "first"] {
        assert_eq!(project.try_sh(&format!("exec ./app {word}")).status, None, "{word}\n{pruned}");
    }
}

#[test]
fn tripwires_speak_once_and_carry_on() {
    let project = Project::new(&[("main.c", PROGRAM)]);
    let runs = "for word in rare odd sole first bye; do ./plain $word; done";
    let plain = project.sh(&format!("clang-22 main.c -o plain; {runs}"));
    prune(&project, BUILD, "--top 20 --tripwire");
    let wired = project.try_sh(&format!("clang-22 -Wall -Werror main.c -o plain; {runs}"));
    assert_eq!(wired.stdout, plain);
    assert_eq!(wired.stderr.matches("metabol: reached rare at main.c:8\n").count(), 1, "{wired:?}");
    assert_says(
        &wired.stderr,
        &["reached the branch at main.c:45", "reached first", "reached bye"],
    );
    assert_eq!(project.try_sh("./plain").stderr, "");
}

#[test]
fn a_virtual_function_stops_and_never_falls_to_its_base() {
    let source = "static int work(int x) { return x * 3; }
struct Base { virtual int run(int) { return 0; } };
struct Derived : Base { int run(int x) override { return work(x); } };
int main(int count, char **) { Base base; Derived derived; return (count > 1 ? derived : base).run(0); }\n";
    let project = Project::new(&[("main.cpp", source)]);
    prune(&project, "$CXX -Wall -Wextra -Werror main.cpp -o app", "--top 5");
    assert!(!project.read("main.cpp").contains("work"));
    assert_eq!(project.try_sh("exec ./app derived").status, None);
    assert_says(&project.error("metabol prune app --group abc"), &["no group 000000000abc"]);
}

#[test]
fn rows_stay_in_a_table_that_is_indexed_through_a_pointer() {
    let source = r#"#include <stdio.h>
struct op { const char *name; void (*run)(void); };
struct command { const char *name; void (*run)(void); };
static void idle(void) { puts("idle"); }
static void save(void) { puts("save"); }
static void wipe(void) { puts("wipe"); }
static void spare(void) { puts("spare"); }
static const struct op ops[] = {
  {"idle", idle},
  {"save", save},
  {"wipe", wipe},
  {0, 0},
};
static const struct command commands[] = {
  {"spare", spare},
  {"wipe", wipe},
  {0, 0},
};
static void by_code(const struct op table[], int code) { table[code].run(); }
static void by_name(const struct command *row, char initial) {
  for (; row->name; row++)
    if (row->name[0] == initial) row->run();
}
int main(int count, char **words) {
  (void)words;
  by_code(ops, count);
  by_name(commands, 'w');
}
"#;
    let project = Project::new(&[("main.c", source)]);
    prune(&project, BUILD, "--top 5");
    let pruned = project.read("main.c");
    assert!(pruned.contains("{\"idle\", idle}") && !pruned.contains("spare"), "{pruned}");
    assert_eq!(project.sh("./app"), "save\nwipe\n");
}
