//! `metabol build` under each build system, with build files that know nothing of metabol.

use crate::cc::{project, verdicts};
use crate::support::Project;

const MAKEFILE: &str = "CC = gcc -std=gnu99\napp: main.o lib.o\n\t$(CC) $^ -o $@\n";
const CMAKE: &str = "cmake_minimum_required(VERSION 3.21)\nproject(app C)\n\
                     add_library(part SHARED lib.c)\nadd_library(whole STATIC lib.c)\n\
                     add_executable(app main.c)\ntarget_link_libraries(app whole)\n";
const MESON: &str = "project('app', 'c')\nexecutable('app', 'main.c', 'lib.c')\n";

fn with(file: &str, text: &str) -> Project {
    let project = project();
    project.write(file, text);
    project
}

/// Runs a script in which metabol has nothing to warn of.
#[track_caller]
fn quietly(project: &Project, script: &str) -> String {
    let said = project.sh(&format!("unset CC CXX; exec 2>&1; {script}"));
    assert!(!said.contains("metabol: "), "{script}\n{said}");
    said
}

/// Changes a source, so that a later build shows which compiler the folder kept.
fn add_function(project: &Project) {
    project.sh("echo 'int later(void) { return 2; }' >> lib.c");
}

#[test]
fn make_gets_the_launcher_whatever_its_compiler_is_called() {
    for (before, after) in [
        ("", ""),
        ("", "CC=cc"),
        ("", "CC=clang-19"),
        ("", "CC='ccache gcc'"),
        ("", "CC='metabol cc clang-22'"),
        ("CC='ccache clang-19 -O1'", "-e"),
        ("CC=gcc", "-e"),
        ("PATH=$PWD/masquerade:$PATH", "CC=clang-22"),
        ("metabol build --", "-e"),
        ("METABOL_CACHE=\"$PWD/it's a cache\"", "-e"),
    ] {
        let project = with("Makefile", MAKEFILE);
        project.sh("mkdir masquerade; ln -s $(command -v ccache) masquerade/clang-22");
        let make = format!("CCACHE_DIR=$PWD/.ccache {before} metabol build -- make -j2 {after}");
        quietly(&project, &format!("{make}; {make}"));
        assert_eq!(verdicts(&project), "main -unused used", "{make}");
    }
}

#[test]
fn options_reach_every_folder_of_the_build() {
    let project = with("Makefile", MAKEFILE);
    project.write("it's a list", "fun:unused\n");
    let make = "make -C out -f ../Makefile VPATH=..";
    quietly(
        &project,
        &format!("mkdir out; metabol build --ignorelist it* -- {make}; cp out/app ."),
    );
    assert_eq!(verdicts(&project), "main used");
    let again = project.sh(&format!("metabol build --record count -- {make} 2>&1"));
    assert!(again.contains("keep the options that they were built with"), "{again}");
}

#[test]
fn builds_can_fill_a_new_cache_together_and_bring_back_a_lost_one() {
    let project = with("Makefile", MAKEFILE);
    project.write("meson.build", MESON);
    let script = "export METABOL_CACHE=$PWD/.cache
        for n in 1 2 3; do mkdir $n; cp Makefile *.c $n; metabol build -- make -j2 -C $n & done
        wait; cmp 1/app 2/app; cmp 1/app 3/app
        metabol build -- meson setup out; rm -r .cache; metabol build -- ninja -C out; cp out/app .";
    quietly(&project, script);
    assert_eq!(verdicts(&project), "main -unused used");
}

#[test]
fn a_build_that_goes_round_the_launcher_is_told_of() {
    let project = with("Makefile", MAKEFILE);
    let error = project.error("make; metabol build -- make");
    assert!(error.contains("not instrumented: ./") && error.contains("make clean"), "{error}");
    let partly = project.sh("rm lib.o; metabol build -- make 2>&1");
    assert!(partly.contains("compiled without metabol: ./main.o"), "{partly}");
    let error = project.error("rm *.o app; metabol build -- make CC=$(command -v gcc)");
    assert!(error.contains("by a full path"), "{error}");
    quietly(&project, "printf 'clean:\\n\\trm app\\n' >> Makefile; metabol build -- make clean");
    assert_eq!(project.try_sh("metabol build -- sh -c 'exit 7'").status, Some(7));
    assert!(project.error("CC=true metabol build -- make").contains("is not clang"));
}

#[test]
fn a_cmake_folder_stays_instrumented() {
    for configure in [
        "metabol build -- cmake -B out",
        "metabol build -- cmake -B out -G Ninja -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON",
        "metabol build -- cmake -B out -DCMAKE_C_COMPILER=$(command -v clang-22)",
        "cmake -B out -G Ninja -DCMAKE_C_COMPILER=clang-22 \
         -DCMAKE_C_COMPILER_LAUNCHER='metabol;cc' -DCMAKE_C_LINKER_LAUNCHER='metabol;cc'",
    ] {
        let project = with("CMakeLists.txt", CMAKE);
        quietly(&project, &format!("{configure}; metabol build -- cmake --build out"));
        add_function(&project);
        quietly(&project, "cmake --build out; cp out/app .");
        assert_eq!(verdicts(&project), "-later main -unused used", "{configure}");
    }
}

#[test]
fn a_folder_that_is_configured_otherwise_is_refused() {
    let project = with("CMakeLists.txt", CMAKE);
    project.write("meson.build", MESON);
    quietly(&project, "cmake -B c -G Ninja; meson setup m");
    for command in ["cmake -B c", "cmake --build c", "ninja -C c", "meson setup m", "ninja -Cm"] {
        let error = project.error(&format!("metabol build -- {command}"));
        assert!(error.contains("configured without metabol"), "{error}");
    }
    for (afresh, folder) in [("cmake --fresh -G Ninja -B", "c"), ("meson setup --wipe", "m")] {
        quietly(&project, &format!("metabol build --record count -- {afresh} {folder}"));
        quietly(&project, &format!("metabol build -- ninja -C {folder}; cp {folder}/app ."));
        assert_eq!(verdicts(&project), "main -unused used");
        let error = project.error(&format!("metabol build --record order -- ninja -C {folder}"));
        assert!(error.contains("configured with other options"), "{error}");
    }
}

#[test]
fn a_meson_folder_follows_the_settings_and_strips_as_it_installs() {
    let project = with("meson.build", &MESON.replace("'lib.c'", "'lib.c', install: true"));
    project.write("metabol.toml", "");
    project.write("list", "fun:unused\n");
    let install = "meson install -C out; cp bin/app .";
    quietly(&project, "metabol build -- meson setup out --strip --prefix $PWD");
    quietly(&project, install);
    assert!(!project.sh("readelf -S app").contains("debug_metabol"));
    assert_eq!(verdicts(&project), "main -unused used");
    project.write("metabol.toml", "[build]\nignorelist = ['list']\n");
    quietly(&project, install);
    assert_eq!(verdicts(&project), "main used");
}

#[test]
fn an_autotools_folder_with_libtool_stays_instrumented() {
    let project = with(
        "configure.ac",
        "AC_INIT([app], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nLT_INIT\n\
         AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    );
    project.write(
        "Makefile.am",
        "lib_LTLIBRARIES = libpart.la\nlibpart_la_SOURCES = lib.c\n\
         bin_PROGRAMS = app\napp_SOURCES = main.c\napp_LDADD = libpart.la\n",
    );
    quietly(&project, "autoreconf -i; metabol build -- ./configure CC=gcc --prefix $PWD/usr");
    quietly(&project, "metabol build -- make");
    add_function(&project);
    quietly(&project, "make install-strip; usr/bin/app");
    let trace = project.sh("metabol report usr/bin/app usr/lib/libpart.so --format lcov");
    for record in ["FNDA:1,main", "FNDA:1,used", "FNDA:0,later"] {
        assert!(trace.contains(record), "{trace}");
    }
}
