//! The code of each kind of probe.
//!
//! No probe stores to a cell that is set: threads and processes share the cells, and would fight
//! over their cache lines. Accesses are volatile, or LTO would bake a constructor's hits into data.

use metabol_abi::unit::{CLAIM_LANE, LANE, NOTIFY, RECORD_ORDER, STARTED};
use metabol_llvm::{Attribute, Builder, Function, Instruction, Module, Type, Value};
use metabol_settings::{Granularity, ProbeStyle, Record, Settings};

use super::Placement;
use super::assembly::{Symbols, has_gates};
use super::heat::Heat;
use super::mach_o;

/// How a probe that only records a hit is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Tests the cell, and branches out of line to set it.
    Inline,
    /// Tests the cell, and branches into a call that a no-op hides.
    Folded,
    /// Calls the unit's stub.
    Compact,
}

impl Form {
    pub fn bytes(self) -> u32 {
        match self {
            Form::Inline => 24,
            Form::Folded => 17,
            Form::Compact => 6,
        }
    }
}

pub struct Forms {
    has_stubs: bool,
    is_erasing: bool,
    /// With a probe for each function only, there is time to spare for a smaller form.
    is_sparse: bool,
}

impl Forms {
    pub fn new(module: &Module, settings: &Settings) -> Self {
        let triple = module.target_triple();
        let has_stubs = triple.starts_with("x86_64")
            && !triple.ends_with("x32")
            && !mach_o::is_target(module)
            && crate::may_move_marks(settings);
        Forms {
            has_stubs,
            is_erasing: settings.probe == ProbeStyle::Erasing,
            is_sparse: settings.granularity == Granularity::Function,
        }
    }

    pub fn choose(&self, heat: Heat) -> Form {
        match heat {
            _ if !self.has_stubs => Form::Inline,
            _ if self.is_erasing => Form::Compact,
            Heat::Cold => Form::Compact,
            Heat::Unlikely => Form::Folded,
            Heat::Likely if self.is_sparse => Form::Folded,
            Heat::Likely | Heat::Looping => Form::Inline,
        }
    }
}

pub struct Emitter<'m> {
    module: &'m Module,
    settings: &'m Settings,
    symbols: &'m Symbols,
}

impl<'m> Emitter<'m> {
    pub fn new(module: &'m Module, settings: &'m Settings, symbols: &'m Symbols) -> Self {
        Emitter { module, settings, symbols }
    }

    pub fn instrument(&self, function: Function<'m>, placements: &[Placement<'m>]) {
        let counts = self.settings.record == Record::Count;
        let counters = function
            .entry()
            .filter(|_| counts)
            .map(|entry| self.own_counters(entry.insertion_point()));
        for &Placement { before, cell, form } in placements {
            let builder = Builder::before(self.module, before);
            if let Some(counters) = counters {
                self.count(&builder, counters, cell);
            }
            if has_gates(self.settings) {
                self.first_hit(&builder, cell);
            } else if self.settings.record == Record::Seen {
                self.seen(&builder, cell, form);
            }
        }
    }

    fn seen(&self, builder: &Builder<'m>, cell: u32, form: Form) {
        match form {
            Form::Compact => self.assembly(builder, &self.symbols.compact_probe(cell)),
            Form::Folded => self.assembly(builder, &self.symbols.folded_probe(cell)),
            Form::Inline => {
                let flag = self.element(builder, &self.symbols.cells, cell, 1);
                self.set(&self.if_clear(builder, flag), flag);
            }
        }
    }

    /// The process has gates of its own, as cells stay set from one launch to the next.
    fn first_hit(&self, builder: &Builder<'m>, cell: u32) {
        let (module, pointer) = (self.module, self.module.pointer_type());
        let gate = self.element(builder, &self.symbols.gates, cell, 1);
        let first = self.if_clear(builder, gate);
        match self.settings.record {
            Record::Seen => self.set(&first, self.element(&first, &self.symbols.cells, cell, 1)),
            Record::Order => {
                let record = self.runtime(RECORD_ORDER, module.void_type().function(&[pointer]));
                first.call(record, &[self.element(&first, &self.symbols.cells, cell, 8)]);
            }
            Record::Count => {}
        }
        if self.settings.callback {
            let notify =
                self.runtime(NOTIFY, module.void_type().function(&[pointer, module.int_type(64)]));
            first
                .call(notify, &[gate, module.int(64, self.symbols.id.0.wrapping_add(cell.into()))]);
        } else {
            self.set(&first, gate);
        }
    }

    /// Finds the calling thread's copy of the unit's counters.
    fn own_counters(&self, before: Instruction<'m>) -> Value<'m> {
        if mach_o::is_target(self.module) {
            // That runtime gives out no lanes.
            return self.hidden(&self.symbols.cells);
        }
        let (module, word) = (self.module, self.module.int_type(64));
        let builder = Builder::before(module, before);
        let unstarted = builder.block();
        let started = self.load(&builder, module.int_type(8), self.hidden(STARTED));
        let running = builder.only_if(builder.is_nonzero(started), true);

        let lane_variable = module.declare_variable(LANE, word);
        module.hide(lane_variable);
        module.make_thread_local(lane_variable);
        let (known, known_in) = (self.load(&running, word, *lane_variable), running.block());
        let claiming = running.only_if(running.is_zero(known), false);
        let claimed = claiming.call(self.runtime(CLAIM_LANE, word.function(&[])), &[]);
        let lane = running.phi(&[(known, known_in), (*claimed, claiming.block())]);

        let distance = builder.phi(&[(module.int(64, 0), unstarted), (lane, running.block())]);
        builder.offset(self.hidden(&self.symbols.cells), distance)
    }

    fn count(&self, builder: &Builder<'m>, counters: Value<'m>, cell: u32) {
        let counter = builder.offset(counters, self.module.int(64, 8 * u64::from(cell)));
        let count = self.load(builder, self.module.int_type(64), counter);
        builder
            .volatile_store(builder.add(count, self.module.int(64, 1)), counter)
            .exempt_from_sanitizers();
    }

    fn if_clear(&self, builder: &Builder<'m>, flag: Value<'m>) -> Builder<'m> {
        builder.only_if(builder.is_zero(self.load(builder, self.module.int_type(8), flag)), false)
    }

    fn set(&self, builder: &Builder<'m>, flag: Value<'m>) {
        builder.volatile_store(self.module.int(8, 1), flag).exempt_from_sanitizers();
    }

    fn load(&self, builder: &Builder<'m>, ty: Type<'m>, address: Value<'m>) -> Value<'m> {
        let load = builder.volatile_load(ty, address);
        load.exempt_from_sanitizers();
        *load
    }

    /// The assembly's call writes below the stack pointer, where a leaf function keeps its data.
    /// `noredzone` prevents that for nothing, but a later inliner would not pass it on. Asking for
    /// an aligned stack does the same wherever the code goes, at the cost of a frame.
    fn assembly(&self, builder: &Builder<'m>, text: &str) {
        Attribute::named("noredzone").set(self.module, **builder.block().function(), 0);
        let call = builder.assembly(&text.replace('$', "$$"), "~{flags}", !self.settings.is_final);
        Attribute::named("nounwind").set(self.module, *call, 0);
        call.exempt_from_sanitizers();
    }

    fn element(&self, builder: &Builder<'m>, array: &str, index: u32, size: u64) -> Value<'m> {
        builder.offset(self.hidden(array), self.module.int(64, size * u64::from(index)))
    }

    fn hidden(&self, name: &str) -> Value<'m> {
        let variable = self.module.declare_variable(name, self.module.int_type(8).array(0));
        self.module.hide(variable);
        *variable
    }

    fn runtime(&self, name: &str, signature: Type<'m>) -> Function<'m> {
        let function = self.module.declare_function(name, signature);
        self.module.hide(*function);
        Attribute::named("nounwind").set(self.module, **function, 0);
        function
    }
}
