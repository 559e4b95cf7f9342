//! Compiles the runtime, one object for each of its features, and packs all but the first.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const TARGET: &str = "x86_64-unknown-linux-gnu";
/// A link takes these from the archive only if the program refers to them.
const OPTIONAL: [&str; 5] = ["api", "count", "order", "notify", "erase"];

fn main() {
    println!("cargo::rerun-if-changed=../abi/src");
    println!("cargo::rerun-if-changed=../runtime/src");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));

    run(rustc("metabol_abi", "rlib").arg("../abi/src/lib.rs").arg("--out-dir").arg(&out));
    for feature in ["start", "preinit"].iter().chain(&OPTIONAL) {
        // Only a static library is optimised together with `core`. Its one object is all we keep.
        let name = format!("metabol_{feature}");
        run(rustc(&name, "staticlib")
            .args(["../runtime/src/lib.rs", "-Clto", "--emit=link,obj", "--extern=metabol_abi"])
            .arg(format!("--cfg=feature=\"{feature}\""))
            .arg("-L")
            .arg(&out)
            .arg("--out-dir")
            .arg(&out));
        fs::remove_file(out.join(format!("lib{name}.a"))).expect("rustc wrote the library");
    }

    let archive = out.join("libmetabol.a");
    _ = fs::remove_file(&archive);
    let members = OPTIONAL.map(|feature| out.join(format!("metabol_{feature}.o")));
    run(Command::new("ar").arg("crsD").arg(archive).args(members));
}

fn rustc(name: &str, kind: &str) -> Command {
    let mut command = Command::new(env::var_os("RUSTC").expect("cargo sets RUSTC"));
    command.args([
        "--edition=2024",
        "--target",
        TARGET,
        "--crate-name",
        name,
        "--crate-type",
        kind,
    ]);
    command.args(["-Copt-level=z", "-Cpanic=abort", "-Ccodegen-units=1", "-Cstrip=debuginfo"]);
    command.args(["-Cforce-unwind-tables=no", "-Crelocation-model=pic"]);
    // A link keeps IBT and SHSTK only if every object supports them. Stable rustc has no such flag.
    command.env("RUSTC_BOOTSTRAP", "1").arg("-Zcf-protection=full");
    command
}

fn run(command: &mut Command) {
    let status = command.status().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(status.success(), "{command:?} failed: {status}");
}
