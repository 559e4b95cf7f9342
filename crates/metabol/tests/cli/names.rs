//! `metabol names`.

use crate::report::{PROGRAM, assert_has};
use crate::support::Project;

#[test]
fn callback_ids_become_names_in_either_base() {
    let callback = r#"#include <stdio.h>
        void metabol_first_hit(unsigned long id) { printf("%lu %lx 0x%lx\n", id, id, id); }"#;
    let project = Project::new(&[("main.c", PROGRAM), ("callback.c", callback)]);
    project.sh("clang-22 -c callback.c");
    project.sh("metabol cc --callback --granularity function clang-22 main.c callback.o -o app; ./app >ids");
    let names = project.sh("metabol names app <ids | cut -f 2-");
    assert_eq!(names, "main\tmain.c:11\n".repeat(3) + &"step\tmain.c:5\n".repeat(3));
    assert_eq!(project.sh("metabol names app $(cat ids) | cut -f 2-"), names);
    assert_has(&project.error("metabol names app 12"), &["\"12\" is not the id of a probe"]);
}
