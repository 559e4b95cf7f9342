//! Builds programs, or finds them built.
//!
//! Invariant: a folder's name is a hash of all that went into it, and its record is written last,
//! so an interrupted or outdated build is never used.

use std::env::vars_os;
use std::ffi::OsString;
use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use metabol_workloads::{Compiler, Program, process};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::variant::{Instrumentation, Variant};

/// Part of every key. Raise it when a folder's contents change meaning.
const VERSION: u32 = 1;
const SANCOV_CALLBACKS: &str = include_str!("sancov_callbacks.c");

pub struct Cache {
    pub folder: PathBuf,
    pub metabol: PathBuf,
}

pub struct Build {
    /// From the ordinary link.
    pub executable: PathBuf,
    /// The same objects, linked with different padding.
    pub layouts: Vec<PathBuf>,
    pub stripped_bytes: u64,
    pub cpu_seconds: f64,
}

#[derive(Serialize, Deserialize)]
struct Record {
    objects: Vec<PathBuf>,
    stripped_bytes: u64,
    cpu_seconds: f64,
}

impl Cache {
    pub fn build(&self, program: &Program, variant: Variant, layouts: u32) -> Result<Build> {
        let mut compiler = self.compiler(variant);
        let key = self.key(program, variant, &compiler)?;
        let folder = self.folder.join(format!("{}-{}-{key:016x}", program.name, variant.name()));
        let (executable, baseline) = (folder.join(&program.name), folder.join("baseline"));
        if variant == Variant::Baseline {
            compiler.launcher.extend(["--baseline".into(), baseline.clone().into()]);
        }

        let record_path = folder.join("record.json");
        if !record_path.exists() {
            eprintln!("building {}: {}", program.name, variant.name());
            fs::create_dir_all(&folder)?;
            if variant == Variant::Baseline {
                self.write_baseline(program, &baseline)?;
            }
            let record = build_afresh(program, variant, &compiler, &executable)?;
            fs::write(&record_path, serde_json::to_vec(&record)?)?;
        }
        let record: Record = serde_json::from_slice(&fs::read(&record_path)?)
            .with_context(|| format!("{} is damaged; delete it", record_path.display()))?;

        let layouts = (1..=layouts).map(|seed| {
            let layout = folder.join(format!("layout-{seed}"));
            if !layout.exists() {
                let padding = format!("-Wl,--randomize-section-padding={seed}");
                program.link(&compiler, &record.objects, &["-fuse-ld=lld", &padding], &layout)?;
            }
            Ok(layout)
        });
        Ok(Build {
            executable,
            layouts: layouts.collect::<Result<_>>()?,
            stripped_bytes: record.stripped_bytes,
            cpu_seconds: record.cpu_seconds,
        })
    }

    pub fn compiler(&self, variant: Variant) -> Compiler {
        let words = |text: &'static str| text.split_whitespace().map(OsString::from);
        // Padding goes between sections, so it needs one for each function.
        let mut compiler = Compiler {
            compile_flags: words("-O2 -ffunction-sections").collect(),
            ..Compiler::default()
        };
        match variant.instrumentation() {
            Instrumentation::Clang(flags) => {
                compiler.compile_flags.extend(words(flags));
                compiler.link_flags.extend(words(flags));
            }
            // Given to the link, the flag would add UBSan's runtime, which would count against the peer.
            Instrumentation::SanitizerCoverage(kind) => {
                compiler.compile_flags.push(format!("-fsanitize-coverage={kind}").into());
            }
            Instrumentation::Metabol(options) => {
                compiler.launcher = vec![self.metabol.clone().into(), "cc".into()];
                compiler.launcher.extend(words(options));
            }
        }
        compiler
    }

    /// The share of code lines that nothing watched, after a run with these arguments.
    pub fn unobserved_share(&self, build: &Build, arguments: &[String]) -> Result<f64> {
        let json =
            self.after_run(build, arguments, "report", &["--format".into(), "json".into()])?;
        let report: serde_json::Value = serde_json::from_str(&json)?;
        let lines = |verdict: &str| {
            let count = report["summary"]["lines"][verdict].as_f64();
            count.with_context(|| format!("the report has no summary.lines.{verdict}"))
        };
        Ok(lines("unobserved")? / (lines("live")? + lines("dead")? + lines("unobserved")?))
    }

    fn write_baseline(&self, program: &Program, path: &Path) -> Result<()> {
        let probed = self.build(program, Variant::Static, 0)?;
        self.after_run(&probed, program.main_run(), "baseline", &["-o".into(), path.into()])?;
        Ok(())
    }

    /// What a metabol command prints, given the evidence of one run and no other.
    fn after_run(
        &self,
        build: &Build,
        arguments: &[String],
        verb: &str,
        options: &[OsString],
    ) -> Result<String> {
        let evidence = tempfile::tempdir()?;
        let run =
            |command: &mut Command| process::output(command.env("METABOL_DIR", evidence.path()));
        run(Command::new(&build.executable).args(arguments))?;
        run(Command::new(&self.metabol).arg(verb).arg(&build.executable).args(options))
    }

    fn key(&self, program: &Program, variant: Variant, compiler: &Compiler) -> Result<u64> {
        let content = |path: &Path| {
            let bytes =
                fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            anyhow::Ok(xxh3_64(&bytes))
        };
        let mut key = Xxh3::new();
        let clang = process::output(Command::new("clang-22").arg("--version"))?;
        (VERSION, clang, &program.flags, &compiler.compile_flags, &compiler.link_flags)
            .hash(&mut key);
        // Contents stand for paths, so that checkouts can share the builds of peers.
        for source in &program.sources {
            content(source)?.hash(&mut key);
        }
        match variant.instrumentation() {
            Instrumentation::Clang(_) => {}
            Instrumentation::SanitizerCoverage(_) => SANCOV_CALLBACKS.hash(&mut key),
            Instrumentation::Metabol(options) => {
                let mut environment: Vec<_> = vars_os()
                    .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"METABOL_"))
                    .collect();
                environment.sort();
                (content(&self.metabol)?, options, environment, &program.sources).hash(&mut key);
            }
        }
        if variant == Variant::Baseline {
            for argument in program.main_run() {
                (argument, content(argument.as_ref()).ok()).hash(&mut key);
            }
        }
        Ok(key.finish())
    }
}

fn build_afresh(
    program: &Program,
    variant: Variant,
    compiler: &Compiler,
    executable: &Path,
) -> Result<Record> {
    let folder = executable.parent().expect("it is in a build folder");
    let mut objects = program.compile(compiler, folder)?;
    if let Instrumentation::SanitizerCoverage(_) = variant.instrumentation() {
        let (source, object) = (folder.join("callbacks.c"), folder.join("callbacks.o"));
        fs::write(&source, SANCOV_CALLBACKS)?;
        process::output(
            Command::new("clang-22").args(["-O2", "-c"]).arg(source).arg("-o").arg(&object),
        )?;
        objects.paths.push(object);
    }
    let link_time = program.link(compiler, &objects.paths, &[], executable)?;
    let stripped = folder.join("stripped");
    process::output(Command::new("llvm-strip-22").arg(executable).arg("-o").arg(&stripped))?;
    Ok(Record {
        objects: objects.paths,
        stripped_bytes: fs::metadata(stripped)?.len(),
        cpu_seconds: (objects.cpu_time + link_time).as_secs_f64(),
    })
}
