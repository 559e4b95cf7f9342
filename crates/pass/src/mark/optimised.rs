//! What can still be trusted in IR that was optimised before the pass saw it.
//!
//! A function may have been inlined and folded away, and a statement sunk into an arm that never
//! runs. Only an instruction with an effect is sure to stay on the paths where the source has it.

use metabol_llvm::{Attribute, Function, Instruction, Module, Subprogram};
use metabol_settings::Settings;
use rustc_hash::FxHashSet;

use super::sources::Sources;
use crate::groups::Layout;

pub struct Optimised<'m> {
    inlined: FxHashSet<Subprogram<'m>>,
    /// rustc and swiftc also inline into other modules, which this one cannot show.
    is_shared_widely: bool,
}

impl<'m> Optimised<'m> {
    /// `None` for IR that is fresh from a front end.
    pub fn detect(
        module: &'m Module,
        sources: &mut Sources<'m>,
        settings: &Settings,
    ) -> Option<Self> {
        let locations =
            module.definitions().flat_map(Function::instructions).filter_map(Instruction::location);
        let mut inlined = FxHashSet::default();
        for mut location in locations {
            while let Some(call) = location.inlined_at() {
                inlined.insert(location.subprogram());
                location = call;
            }
        }
        if sources.is_rust {
            // Libraries come with their own functions inlined into each other.
            inlined.retain(|own| own.file().and_then(|file| sources.project_file(file)).is_some());
        }
        // Clang words a trap's reason as a call that it inlined.
        let has_inlining = inlined.iter().any(|subprogram| !subprogram.is_artificial());
        let is_deduced = module.functions().any(|function| function.has_locally_unnamed_address());
        let is_swift = || module.definitions().any(|function| function.name().starts_with(b"$s"));
        let is_shared_widely = sources.is_rust || is_deduced && is_swift();
        // The launcher always lists a crate's dependencies. Without it, rustc's own optimiser ran,
        // which leaves no sign.
        let is_unlaunched_rust = sources.is_rust && settings.dependencies.is_none();
        (has_inlining || is_deduced || is_unlaunched_rust)
            .then_some(Optimised { inlined, is_shared_widely })
    }

    /// Whether a copy of the function may run elsewhere. A copy of one that has an effect on
    /// every path would show in the line tables.
    pub fn may_have_inlined(&self, function: Function<'m>) -> bool {
        let Layout { blocks, graph } = Layout::new(function);
        let is_silent = |at: u32| !blocks[at as usize].instructions().any(stays_in_place);
        let silent = graph.reach(is_silent(0).then_some(0), is_silent);
        let would_show =
            (0..).zip(silent).all(|(at, silent)| !silent || !graph.successors(at).is_empty());
        let is_cleared =
            would_show && function.subprogram().is_some_and(|own| !self.inlined.contains(&own));
        (!is_cleared || self.is_shared_widely) && !Attribute::named("noinline").is_on(**function)
    }
}

/// No pass moves a call that may not return, or a volatile or atomic access, onto other paths.
pub fn stays_in_place(instruction: Instruction<'_>) -> bool {
    let is_pinned_call =
        instruction.is_call() && !Attribute::named("willreturn").applies_to(instruction);
    is_pinned_call || instruction.is_volatile_or_atomic()
}
