//! Replaces each group of marks with one probe, and writes the unit's cells and map.

mod assembly;
mod callers;
mod extents;
mod heat;
mod mach_o;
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
use heat::Heats;
use probes::{Emitter, Form, Forms};

/// A probe to be put before an instruction.
struct Placement<'m> {
    before: Instruction<'m>,
    cell: u32,
    form: Form,
}

pub fn run<'m>(module: &'m Module, mut unit: Unit, settings: &Settings) -> Result<()> {
    let marker = Marker::declare(module);
    let mut functions: Vec<(Function, Groups)> = module
        .definitions()
        .map(|function| Ok((function, Groups::take(function, marker)?)))
        .collect::<Result<_>>()?;
    marker.retire();
    let heats = Heats::new(&unit, &functions);
    let mut sizes: Vec<_> = functions.iter().map(|(_, groups)| extents::measure(groups)).collect();

    if settings.record != Record::Count {
        functions.iter_mut().for_each(|(_, groups)| groups.drop_twins());
    }
    if crate::may_move_marks(settings) {
        functions.iter_mut().for_each(|(_, groups)| groups.merge_upward());
        callers::move_entry_marks(&mut functions);
        functions.iter_mut().for_each(|(_, groups)| groups.leave_loop_headers());
    }

    let forms = Forms::new(module, settings);
    let mut wanted = Vec::new();
    for (at, (_, groups)) in functions.iter().enumerate() {
        let (extents, extent_of) = &mut sizes[at];
        let stretches = groups.stretches.iter().zip(&*extent_of);
        for (stretch, &extent) in stretches.filter(|(stretch, _)| !stretch.marks.is_empty()) {
            // The callback is told of one site at a time.
            let at_once = if settings.callback { 1 } else { stretch.marks.len() };
            for marks in stretch.marks.chunks(at_once) {
                let form = forms.choose(heats.of(at, stretch.block, marks));
                extents[extent].bytes += form.bytes();
                wanted.push((stretch.place, form, probe(marks, settings.record)));
            }
        }
    }
    let mut cells = Cells::default();
    for (_, _, probe) in wanted.iter().filter(|(_, form, _)| *form == Form::Compact) {
        cells.skip_to(assembly::next_slot(cells.count()));
        cells.number(probe);
    }
    let slots = cells.count();
    let placements: Vec<Placement> = wanted
        .iter()
        .map(|(before, form, probe)| Placement {
            before: *before,
            cell: cells.number(probe),
            form: *form,
        })
        .collect();

    let has_folded_probes = placements.iter().any(|placement| placement.form == Form::Folded);
    let layout = assembly::Layout { cells: cells.count(), slots, has_folded_probes };
    unit.probes = cells.probes;
    let emitted =
        functions.iter().zip(sizes).map(|((function, _), (extents, _))| (*function, extents));
    unit.references.code = extents::by_symbol(emitted, &unit.references.symbols);
    let (id, map) = Entry::Unit(unit).encode();
    let symbols = Symbols::new(id);
    let emitter = Emitter::new(module, settings, &symbols);
    let function_of = |placement: &Placement<'m>| placement.before.block().function();
    for own in placements.chunk_by(|left, right| function_of(left) == function_of(right)) {
        emitter.instrument(function_of(&own[0]), own);
    }
    if mach_o::is_target(module) {
        mach_o::write(module, &symbols, layout.cells, settings, &map);
        return Ok(());
    }
    if module.functions().any(|function| function.name().starts_with(API_PREFIX.as_bytes())) {
        // The header's references are weak, and those pull nothing from the runtime's archive.
        module.append_assembly(&format!(".globl {API_PREFIX}\n"));
    }
    module.append_assembly(&assembly::unit(&symbols, layout, settings, &map));
    Ok(())
}

fn probe(marks: &[Mark], record: Record) -> Probe {
    let mut marks = marks.to_vec();
    // A site that is twice in a stretch is counted twice.
    if record == Record::Seen {
        marks.sort_unstable();
        marks.dedup();
    }
    let sites =
        |proves| marks.iter().filter(|mark| mark.proves == proves).map(|mark| mark.site).collect();
    Probe { proves: sites(true), permits: sites(false) }
}

/// Gives one cell to all the probes that stand for the same sites.
#[derive(Default)]
struct Cells<'a> {
    probes: Vec<Probe>,
    numbers: FxHashMap<&'a Probe, u32>,
}

impl<'a> Cells<'a> {
    fn count(&self) -> u32 {
        self.probes.len() as u32
    }

    fn skip_to(&mut self, cell: u32) {
        self.probes.resize(cell as usize, Probe::default());
    }

    fn number(&mut self, probe: &'a Probe) -> u32 {
        *self.numbers.entry(probe).or_insert_with(|| {
            self.probes.push(probe.clone());
            self.probes.len() as u32 - 1
        })
    }
}
