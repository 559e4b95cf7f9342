//! Compiles the runtime for every target.
//!
//! For Linux each feature becomes an object, and the optional ones are packed. For Apple's systems
//! the whole becomes assembly, as their objects must name the very platform that they are for.
//! A target that cannot be built here gets a warning and empty files.

mod retarget;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, thread};

const X86_64_LINUX: &str = "x86_64-unknown-linux-gnu";
const AARCH64_LINUX: &str = "aarch64-unknown-linux-gnu";
/// Old systems, so that the code runs on each of Apple's for that processor.
const APPLE: [&str; 2] = ["arm64-apple-ios11", "x86_64-apple-macos10.13"];

/// A link takes these from the archive only if the program refers to them.
const OPTIONAL: [&str; 5] = ["api", "count", "order", "notify", "erase"];
const APPLE_FEATURES: [&str; 4] = ["start", "api", "order", "notify"];

/// One file of a runtime.
struct Part {
    target: &'static str,
    name: &'static str,
    features: Vec<&'static str>,
    output: PathBuf,
}

fn main() {
    println!("cargo::rerun-if-changed=../abi/src");
    println!("cargo::rerun-if-changed=../runtime/src");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let host = env::var("HOST").expect("cargo sets HOST");
    run(rustc("metabol_abi", "rlib", &host).arg("../abi/src/lib.rs").arg("--out-dir").arg(&out))
        .unwrap_or_else(|cause| panic!("{cause}"));

    let parts = parts(&out);
    let (queue, failures) = (Mutex::new(parts.iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..env::var("NUM_JOBS").map_or(1, |jobs| jobs.parse().unwrap_or(1)) {
            scope.spawn(|| {
                while let Some(part) = next() {
                    if let Err(cause) = compile(part, &host, &out) {
                        failures.lock().unwrap().push((part.target, cause));
                    }
                }
            });
        }
    });

    let failures = failures.into_inner().unwrap();
    for target in [X86_64_LINUX, AARCH64_LINUX].into_iter().chain(APPLE) {
        let own = || parts.iter().filter(|part| part.target == target);
        let archive = out.join(target).join("libmetabol.a");
        let failure = failures.iter().find(|(failed, _)| *failed == target);
        let built = match failure {
            Some((_, cause)) => Err(cause.clone()),
            None => pack(&archive, own().filter(|part| OPTIONAL.contains(&part.name))),
        };
        if let Err(cause) = built {
            assert!(target != host, "{cause}");
            eprintln!("{cause}");
            let cause = cause.lines().next().unwrap_or_default();
            println!("cargo::warning=this metabol will have no runtime for {target}: {cause}");
            for file in own().map(|part| &part.output).chain([&archive]) {
                fs::write(file, "").expect("OUT_DIR can be written");
            }
        }
    }
}

fn parts(out: &Path) -> Vec<Part> {
    let part = |target, name, features: &[_], file: &str| {
        fs::create_dir_all(out.join(target)).expect("OUT_DIR can be written");
        Part { target, name, features: features.to_vec(), output: out.join(target).join(file) }
    };
    let mut parts = Vec::from(APPLE.map(|it| part(it, "runtime", &APPLE_FEATURES, "metabol.s")));
    for target in [X86_64_LINUX, AARCH64_LINUX] {
        let features = ["start", "preinit"].into_iter().chain(OPTIONAL);
        for name in features.filter(|&name| name != "erase" || target == X86_64_LINUX) {
            parts.push(part(target, name, &[name], &format!("metabol_{name}.o")));
        }
    }
    parts
}

fn compile(part: &Part, host: &str, out: &Path) -> Result<(), String> {
    // Only a static library is optimised together with `core`. Its one module is all we want.
    let mut rustc = rustc(&format!("metabol_{}", part.name), "staticlib", host);
    rustc.args(["../runtime/src/lib.rs", "-Clto", "--extern=metabol_abi", "-L"]).arg(out);
    rustc.args(part.features.iter().map(|feature| format!("--cfg=feature=\"{feature}\"")));
    if part.target == X86_64_LINUX {
        if !host.starts_with("x86_64-") || !host.contains("-linux") {
            return Err("it is built only on x86-64 Linux".into());
        }
        return run(rustc.arg("--emit=obj").arg("-o").arg(&part.output));
    }
    let is_apple = APPLE.contains(&part.target);
    rustc.args(is_apple.then_some("--cfg=darwin"));
    rustc.args((!part.target.starts_with("x86_64")).then_some("--cfg=aarch64"));
    let ir = part.output.with_extension("ll");
    run(rustc.arg("--emit=llvm-ir").arg("-o").arg(&ir))?;
    retarget::compile(&ir, part.target, is_apple, &part.output)
}

fn pack<'a>(archive: &Path, members: impl Iterator<Item = &'a Part>) -> Result<(), String> {
    let members: Vec<_> = members.map(|part| &part.output).collect();
    _ = fs::remove_file(archive);
    if members.is_empty() {
        return Ok(());
    }
    // Apple's `ar` cannot index ELF objects.
    let ar = if cfg!(target_os = "macos") { "llvm-ar" } else { "ar" };
    run(Command::new(ar).arg("crsD").arg(archive).args(members))
}

fn rustc(name: &str, kind: &str, host: &str) -> Command {
    let mut command = Command::new(env::var_os("RUSTC").expect("cargo sets RUSTC"));
    command.args(["--edition=2024", "--crate-name", name, "--crate-type", kind]);
    command.args(["-Copt-level=z", "-Cpanic=abort", "-Ccodegen-units=1", "-Cstrip=debuginfo"]);
    command.args(["-Cforce-unwind-tables=no", "-Crelocation-model=pic"]);
    if host.starts_with("x86_64-") {
        // A link keeps IBT and SHSTK only if every object has them. Stable rustc has no such flag.
        command.env("RUSTC_BOOTSTRAP", "1").arg("-Zcf-protection=full");
    }
    command
}

fn run(command: &mut Command) -> Result<(), String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    output.status.success().then_some(()).ok_or(format!("{program} failed: {said}\n{command:?}"))
}
