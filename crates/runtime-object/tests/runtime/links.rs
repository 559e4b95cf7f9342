//! The runtime under each linker and kind of link.

use crate::support::Scratch;

#[test]
fn every_kind_of_link_records() {
    let scratch = Scratch::after("clang-22 -w -O1 -I. -fPIC -fdata-sections -c hits.c plugin.c");
    let mut links = vec!["lld -flto hits.c".to_owned(), "lld -flto=thin hits.c".to_owned()];
    for linker in ["bfd", "gold", "lld"] {
        let kinds = ["-no-pie", "-Wl,--gc-sections -s", "-static", "-static-pie", "plugin.o"];
        // gold has no static PIE.
        let kinds = kinds.iter().filter(|&&kind| (linker, kind) != ("gold", "-static-pie"));
        links.extend(kinds.map(|kind| format!("{linker} {kind} hits.o")));
    }
    for link in links {
        let script = format!("rm -rf evidence; link app -fuse-ld={link}; ./app 3; ./app 9");
        assert_eq!(scratch.sh(&script), "", "{link}");
        assert_eq!(scratch.hits("evidence", 1), (2, vec![0, 3, 9]), "{link}");
    }
}

#[test]
fn sanitizers_find_nothing_to_report() {
    let scratch = Scratch::after("link_shared plugin.so plugin.c");
    for sanitizer in ["address", "thread", "memory"] {
        let script = format!(
            "rm -rf new; link app api.c -fsanitize={sanitizer}
            ./app 1 folder new plugin 2 bytes taken"
        );
        assert_eq!(scratch.sh(&script), "0 ");
        assert_eq!(scratch.hits("new", 1), (1, vec![1]));
        assert_eq!(scratch.hits("taken", 2), (1, vec![2]));
    }
}

#[test]
fn libraries_unload_without_a_trace() {
    let scratch = Scratch::after("link app loader.c");
    for linker in ["bfd", "gold", "lld"] {
        for (source, cells) in [("plugin.c", [1, 0, 1]), ("counting_plugin.c", [1, 0, 19])] {
            let flags = format!("-fuse-ld={linker} -Wl,--gc-sections,-z,defs");
            let script = format!("rm -rf evidence; link_shared plugin.so {source} {flags}; ./app");
            assert_eq!(scratch.sh(&script), "");
            assert_eq!(scratch.cells("evidence", 2), (20, cells.to_vec()), "{linker} {source}");
            let exported = scratch.sh("readelf -W --dyn-syms plugin.so | grep DEFAULT");
            assert!(!exported.contains("metabol"), "{exported}");
        }
    }
}

#[test]
fn a_link_with_no_unit_writes_nothing_and_needs_no_c_library() {
    let scratch = Scratch::after(
        "echo 'int main(void) { return 0; }' >empty.c; link app empty.c; ./app
        link_shared all.so -nostdlib -Wl,-z,defs,--whole-archive",
    );
    assert!(!scratch.path("evidence").exists());
}

#[test]
fn an_object_that_is_linked_twice_counts_once() {
    let scratch = Scratch::after(
        "link app loader.c
        link_shared plugin.so counting_plugin.c counting_plugin.c -Wl,-z,muldefs; ./app",
    );
    assert_eq!(scratch.cells("evidence", 2), (20, vec![1, 0, 19]));
}

#[test]
fn cells_that_share_a_page_with_data_are_refused() {
    let scratch = Scratch::after(
        "echo 'SECTIONS { metabol_cells : { *(metabol_cells) } .bss : { *(.bss*) } } INSERT AFTER .data;' >script
        link app hits.c -fuse-ld=lld -Wl,-T,script",
    );
    assert!(scratch.sh("./app 1; ./app 1").contains("not laid out as expected"));
    assert!(!scratch.path("evidence").exists());
}

#[test]
fn a_library_may_end_the_program_before_its_constructors() {
    let scratch = Scratch::after(
        "echo 'void hit(int), _exit(int); __attribute__((constructor)) void early(void) { hit(1); _exit(0); }' >early.c
        clang-22 -shared -fPIC early.c -o early.so
        link app hits.c plugin.c ./early.so; ./app",
    );
    assert_eq!(scratch.hits("evidence", 2), (1, vec![1]));
}

#[test]
fn the_runtime_stays_small_and_leaves_vector_registers_alone() {
    let scratch = Scratch::after("ar x libmetabol.a");
    let size = scratch.sh("size metabol_start.o | awk 'NR == 2 { printf $1 + $2 }'");
    assert!(size.parse::<u32>().unwrap() <= 6500, "{size} bytes");
    let code = scratch.sh("objdump -d metabol_erase.o");
    assert!(code.contains("syscall") && !code.contains("mm0") && !code.contains("mm1"), "{code}");
}
