//! Replaces each group of marks with one probe, and writes the unit's cells and map.

mod assembly;
mod callers;
mod heat;
mod probes;

use anyhow::Result;
use metabol_abi::API_PREFIX;
use metabol_llvm::{Function, Instruction, Module};
use metabol_map::{Entry, Probe, Unit};
use metabol_settings::{Record, Settings};
use rustc_hash::FxHashMap;

use crate::groups::Groups;
use crate::marks::{Mark, Marker};
use assembly::Symbols;
use heat::{Heat, Heats};
use probes::Emitter;

/// A probe to be put before an instruction.
struct Placement<'m> {
    before: Instruction<'m>,
    cell: u32,
    heat: Heat,
}

pub fn run(module: &Module, mut unit: Unit, settings: &Settings) -> Result<()> {
    let marker = Marker::declare(module);
    let mut functions: Vec<(Function, Groups)> = module
        .definitions()
        .map(|function| Ok((function, Groups::take(function, marker)?)))
        .collect::<Result<_>>()?;
    marker.retire();
    let heats = Heats::new(&unit, &functions);

    if settings.record != Record::Count {
        functions.iter_mut().for_each(|(_, groups)| groups.drop_twins());
    }
    if crate::may_move_marks(settings) {
        functions.iter_mut().for_each(|(_, groups)| groups.merge_upward());
        callers::move_entry_marks(&mut functions);
        functions.iter_mut().for_each(|(_, groups)| groups.leave_loop_headers());
    }

    let mut cells = Cells::default();
    let mut placements = Vec::new();
    for (at, (function, groups)) in functions.iter().enumerate() {
        let mut own = Vec::new();
        for stretch in groups.stretches.iter().filter(|stretch| !stretch.marks.is_empty()) {
            // The callback is told of one site at a time.
            for marks in
                stretch.marks.chunks(if settings.callback { 1 } else { stretch.marks.len() })
            {
                let (cell, heat) =
                    (cells.of(marks, settings.record), heats.of(at, stretch.block, marks));
                own.push(Placement { before: stretch.place, cell, heat });
            }
        }
        placements.push((*function, own));
    }

    let probe_count = cells.probes.len() as u32;
    unit.probes = cells.probes;
    let (id, map) = Entry::Unit(unit).encode();
    let symbols = Symbols::new(id);
    let mut emitter = Emitter::new(module, settings, &symbols);
    for (function, own) in &placements {
        emitter.instrument(*function, own);
    }
    if module.functions().any(|function| function.name().starts_with(API_PREFIX.as_bytes())) {
        module.append_assembly(&format!(".globl {API_PREFIX}\n"));
    }
    module.append_assembly(&assembly::unit(
        &symbols,
        probe_count,
        settings,
        emitter.calls_stubs(),
        &map,
    ));
    Ok(())
}

/// Gives one cell to all the probes that stand for the same sites.
#[derive(Default)]
struct Cells {
    probes: Vec<Probe>,
    numbers: FxHashMap<Probe, u32>,
}

impl Cells {
    fn of(&mut self, marks: &[Mark], record: Record) -> u32 {
        let mut marks = marks.to_vec();
        if record == Record::Seen {
            marks.sort_unstable();
            marks.dedup();
        }
        let sites = |proves| {
            marks.iter().filter(|mark| mark.proves == proves).map(|mark| mark.site).collect()
        };
        *self
            .numbers
            .entry(Probe { proves: sites(true), permits: sites(false) })
            .or_insert_with_key(|probe| {
                self.probes.push(probe.clone());
                self.probes.len() as u32 - 1
            })
    }
}
