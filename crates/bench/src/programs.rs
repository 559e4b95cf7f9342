//! Measures every variant of the real programs: time, size, compile time and unobserved code.
//!
//! Invariant: a figure is only ever compared with the plain build's on the same input.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use metabol_workloads::{Program, process};

use crate::cache::{Build, Cache};
use crate::sandbox;
use crate::table::{Table, geometric_mean, overhead};
use crate::timing::{self, Contestant, mean};
use crate::variant::Variant;

pub struct Suite<'a> {
    programs: &'a [Program],
    /// The rows to show below the plain one.
    variants: Vec<Variant>,
    builds: BTreeMap<(&'a str, Variant), Build>,
}

/// A column of the time table.
struct Run<'a> {
    name: String,
    program: &'a Program,
    arguments: &'a [String],
    processes: usize,
}

/// A column of any table.
struct Column {
    name: String,
    plain: String,
    ratios: BTreeMap<Variant, f64>,
}

/// For each metabol variant, the unobserved share of each program's code lines.
type Unobserved = BTreeMap<Variant, Vec<f64>>;

impl<'a> Suite<'a> {
    pub fn build(
        cache: &Cache,
        programs: &'a [Program],
        variants: &[Variant],
        layouts: u32,
    ) -> Result<Self> {
        let mut kinds: BTreeSet<_> = variants.iter().map(|variant| variant.built_as()).collect();
        kinds.insert(Variant::Plain);
        // A baseline build starts from the static one, which must not be under way by then.
        let last = Vec::from_iter(kinds.take(&Variant::Baseline));
        let mut builds = BTreeMap::new();
        for stage in [Vec::from_iter(kinds), last] {
            let jobs: Vec<_> = stage
                .iter()
                .flat_map(|&kind| programs.iter().map(move |program| (program, kind)))
                .collect();
            builds.extend(process::parallel_map(&jobs, |&(program, kind)| {
                Ok(((program.name.as_str(), kind), cache.build(program, kind, layouts)?))
            })?);
        }
        let variants = variants.iter().copied().filter(|&variant| variant != Variant::Plain);
        Ok(Self { programs, variants: variants.collect(), builds })
    }

    /// Prints the tables. With no rounds it times nothing, but still checks what each build prints.
    pub fn report(&self, cache: &Cache, rounds: u32) -> Result<()> {
        let unobserved = self.unobserved(cache)?;
        let mut times = Vec::new();
        for run in self.runs() {
            self.check(&run)?;
            if rounds > 0 {
                eprintln!("timing {}", run.name);
                times.push(self.time(&run, rounds)?);
            }
        }
        if rounds > 0 {
            println!("{}", self.table("Run time", &times, &unobserved));
        }
        let sizes = self.columns(|build| build.stripped_bytes as f64 / 1024.0, "KiB");
        println!("{}", self.table("Stripped size", &sizes, &unobserved));
        let compiles = self.columns(|build| build.cpu_seconds, "s");
        println!("{}", self.table("CPU time to compile and link", &compiles, &unobserved));
        if !unobserved.is_empty() {
            println!("{}", self.unobserved_table(&unobserved));
        }
        Ok(())
    }

    fn build_of(&self, program: &'a Program, variant: Variant) -> &Build {
        &self.builds[&(program.name.as_str(), variant.built_as())]
    }

    /// Each program's main run, then those with two threads and with two processes.
    fn runs(&self) -> Vec<Run<'a>> {
        let (mut main, mut extra) = (Vec::new(), Vec::new());
        for program in self.programs {
            for (name, arguments) in &program.runs {
                let list = if *name == program.name { &mut main } else { &mut extra };
                list.push(Run { name: name.clone(), program, arguments, processes: 1 });
            }
            if program.name == "lua" {
                let name = "lua-2-processes".to_owned();
                extra.push(Run { name, program, arguments: program.main_run(), processes: 2 });
            }
        }
        main.into_iter().chain(extra).collect()
    }

    /// The inputs of a column, each with the variants that run on it, the plain one first.
    fn heats(&self, run: &Run<'a>) -> Vec<(&'a [String], Vec<Variant>)> {
        let usual =
            self.variants.iter().copied().filter(|&variant| variant != Variant::BaselineOther);
        let mut heats = vec![(run.arguments, [Variant::Plain].into_iter().chain(usual).collect())];
        if run.name == run.program.name && self.variants.contains(&Variant::BaselineOther) {
            heats.push((&run.program.other, vec![Variant::Plain, Variant::BaselineOther]));
        }
        heats
    }

    /// Runs each ordinary link once. Timed runs check the padded ones.
    fn check(&self, run: &Run<'a>) -> Result<()> {
        for (arguments, variants) in self.heats(run) {
            let expected = self.plain_output(run, arguments)?;
            for &variant in &variants[1..] {
                let executable = &self.build_of(run.program, variant).executable;
                contestant(run, variant, executable, arguments, &expected).run()?;
            }
        }
        Ok(())
    }

    fn time(&self, run: &Run<'a>, rounds: u32) -> Result<Column> {
        let mut column =
            Column { name: run.name.clone(), plain: String::new(), ratios: BTreeMap::new() };
        for (arguments, variants) in self.heats(run) {
            let expected = self.plain_output(run, arguments)?;
            let layouts = self.build_of(run.program, Variant::Plain).layouts.len();
            let mut contestants = Vec::new();
            for layout in 0..layouts {
                for &variant in &variants {
                    let executable = &self.build_of(run.program, variant).layouts[layout];
                    contestants.push(contestant(run, variant, executable, arguments, &expected));
                }
            }
            let times = timing::race(&mut contestants, rounds)?;
            let seconds = |place: usize| {
                mean(&Vec::from_iter(times.chunks(variants.len()).map(|layout| layout[place])))
            };
            column.ratios.extend(
                (1..variants.len()).map(|place| (variants[place], seconds(place) / seconds(0))),
            );
            if arguments == run.arguments {
                column.plain = format!("{:.0} ms", seconds(0) * 1000.0);
            }
        }
        Ok(column)
    }

    fn plain_output(&self, run: &Run<'a>, arguments: &[String]) -> Result<String> {
        let plain = self.build_of(run.program, Variant::Plain);
        process::output(&mut timing::command(&plain.executable, arguments))
    }

    fn unobserved(&self, cache: &Cache) -> Result<Unobserved> {
        let ours = self.variants.iter().filter(|variant| variant.uses_metabol());
        ours.map(|&variant| {
            let shares = self.programs.iter().map(|program| {
                let other = variant == Variant::BaselineOther;
                let arguments = if other { &program.other } else { program.main_run() };
                cache.unobserved_share(self.build_of(program, variant), arguments)
            });
            Ok((variant, shares.collect::<Result<_>>()?))
        })
        .collect()
    }

    fn columns(&self, figure: fn(&Build) -> f64, unit: &str) -> Vec<Column> {
        let own_builds =
            || self.variants.iter().copied().filter(|&variant| variant == variant.built_as());
        let column = |program: &'a Program| {
            let of = |variant| figure(self.build_of(program, variant));
            Column {
                name: program.name.clone(),
                plain: format!("{:.1} {unit}", of(Variant::Plain)),
                ratios: own_builds()
                    .map(|variant| (variant, of(variant) / of(Variant::Plain)))
                    .collect(),
            }
        };
        self.programs.iter().map(column).collect()
    }

    /// The mean is over the first columns, one for each program, so that none counts twice.
    fn table(&self, title: &str, columns: &[Column], unobserved: &Unobserved) -> Table {
        let mut header = vec!["build".to_owned(), "geometric mean".into(), "unobserved".into()];
        header.extend(columns.iter().map(|column| column.name.clone()));
        let mut rows = vec![vec![Variant::Plain.label().to_owned(), String::new(), String::new()]];
        rows[0].extend(columns.iter().map(|column| column.plain.clone()));
        for variant in
            self.variants.iter().filter(|variant| columns[0].ratios.contains_key(variant))
        {
            let ratios: Vec<_> =
                columns.iter().map(|column| column.ratios.get(variant).copied()).collect();
            let main: Vec<_> = ratios[..self.programs.len()].iter().flatten().copied().collect();
            let unobserved = unobserved.get(variant).map(|shares| percent(mean(shares)));
            let mut row = vec![
                variant.label().to_owned(),
                overhead(geometric_mean(&main)),
                unobserved.unwrap_or_default(),
            ];
            row.extend(ratios.iter().map(|ratio| ratio.map(overhead).unwrap_or_default()));
            rows.push(row);
        }
        Table { title: title.to_owned(), header, rows }
    }

    fn unobserved_table(&self, unobserved: &Unobserved) -> Table {
        let names = self.programs.iter().map(|program| program.name.clone());
        let row = |(variant, shares): (&Variant, &Vec<f64>)| {
            [variant.label().to_owned()]
                .into_iter()
                .chain(shares.iter().copied().map(percent))
                .collect()
        };
        Table {
            title: "Unobserved share of code lines".to_owned(),
            header: ["build".to_owned()].into_iter().chain(names).collect(),
            rows: unobserved.iter().map(row).collect(),
        }
    }
}

fn contestant(
    run: &Run,
    variant: Variant,
    executable: &Path,
    arguments: &[String],
    expected: &str,
) -> Contestant {
    let mut command = timing::command(executable, arguments);
    if variant == Variant::ErasingForbidden {
        sandbox::forbid_patching(&mut command);
    }
    Contestant { command, processes: run.processes, expected_output: expected.to_owned() }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}
