//! A scratch folder that holds the runtime and the programs of `programs/`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use metabol_evidence::{Collected, Evidence, collect};
use metabol_map::UnitId;
use metabol_runtime_object::{HEADER, executable_input, link_inputs};

const TARGET: &str = "x86_64-unknown-linux-gnu";

/// `link OUTPUT ARGUMENTS...` builds an executable, and `link_shared` a library. `as_user` runs a
/// command without the right to ignore permissions.
const PRELUDE: &str = r#"
link_with() { out=$1; shift; clang-22 -w -O1 -I. metabol_start.o "$@" libmetabol.a -o "$out"; }
link() { out=$1; shift; link_with "$out" metabol_preinit.o "$@"; }
link_shared() { link_with "$@" -shared -fPIC; }
as_user() {
  if [ "$(id -u)" = 0 ]; then setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; else "$@"; fi
}
"#;

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    /// Runs `script` in a new folder.
    #[track_caller]
    pub fn after(script: &str) -> Scratch {
        let scratch = Scratch(tempfile::tempdir().unwrap());
        fs::set_permissions(scratch.path(""), Permissions::from_mode(0o777)).unwrap();
        let header = ("metabol.h", HEADER.as_bytes());
        let objects = link_inputs(TARGET).unwrap().iter().copied().chain(executable_input(TARGET));
        for (name, bytes) in objects.chain([header]) {
            fs::write(scratch.path(name), bytes).unwrap();
        }
        let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/runtime/programs");
        for program in fs::read_dir(programs).unwrap().map(Result::unwrap) {
            fs::copy(program.path(), scratch.0.path().join(program.file_name())).unwrap();
        }
        scratch.sh(script);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// A shell that records in `evidence` and explains failures.
    pub fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-euc", &format!("{PRELUDE}{script}")]).current_dir(self.path(""));
        shell.env("METABOL_DIR", self.path("evidence")).env("METABOL_DEBUG", "1");
        shell
    }

    /// Runs a script that must succeed, and returns all that it printed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let output = self.shell(script).output().unwrap();
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{script}\n{}\n{printed}", output.status);
        printed
    }

    pub fn collect(&self, names: &[&str]) -> Collected {
        collect(&names.iter().map(|name| self.path(name)).collect::<Vec<_>>(), None)
    }

    /// The evidence of the one build that has `unit`.
    #[track_caller]
    pub fn evidence(&self, name: &str, unit: u64) -> Evidence {
        let mut builds = self.collect(&[name]).ledger.evidence();
        builds.retain(|_, evidence| evidence.units.contains_key(&UnitId(unit)));
        assert_eq!(builds.len(), 1, "builds with unit {unit} in {name}");
        builds.pop_first().unwrap().1
    }

    /// The number of runs and a unit's cells.
    #[track_caller]
    pub fn cells(&self, name: &str, unit: u64) -> (u64, Vec<u64>) {
        let mut evidence = self.evidence(name, unit);
        (evidence.exposure.runs, evidence.units.remove(&UnitId(unit)).unwrap().0)
    }

    /// The number of runs and the probes of a unit that were hit.
    #[track_caller]
    pub fn hits(&self, name: &str, unit: u64) -> (u64, Vec<usize>) {
        let (runs, cells) = self.cells(name, unit);
        (runs, (0..cells.len()).filter(|&probe| cells[probe] != 0).collect())
    }
}
