//! Marks: calls that stand for "this site ran" while LLVM optimises.
//!
//! ```llvm
//! call void @metabol.mark(i32 SITE, i1 PROVES)
//! ```
//!
//! A mark writes only memory that the program cannot reach. LLVM therefore keeps it on exactly the
//! paths where it was put, and still moves the program's own loads and stores across it.

use anyhow::{Context, Result};
use metabol_llvm::{Attribute, Builder, Function, Instruction, Module};
use metabol_map::SiteId;

const NAME: &str = "metabol.mark";
/// `memory(inaccessiblemem: readwrite)`, as the attribute's value encodes it.
const INACCESSIBLE_MEMORY: u64 = 0b11 << 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mark {
    pub site: SiteId,
    /// False once the mark has moved to where its site only may follow.
    pub proves: bool,
}

#[derive(Clone, Copy)]
pub struct Marker<'m> {
    pub module: &'m Module,
    function: Function<'m>,
}

impl<'m> Marker<'m> {
    pub fn declare(module: &'m Module) -> Self {
        let signature = module.void_type().function(&[module.int_type(32), module.int_type(1)]);
        let function = module.declare_function(NAME, signature);
        for name in ["nounwind", "willreturn", "nomerge", "nocallback", "nofree", "nosync"] {
            Attribute::named(name).set(module, **function, 0);
        }
        Attribute::named("memory").set(module, **function, INACCESSIBLE_MEMORY);
        Marker { module, function }
    }

    /// Tells the inliner what a copy of a mark costs. An instruction costs 5.
    pub fn set_inline_cost(self, cost: u32) {
        self.function.set_string_attribute(self.module, "call-inline-cost", &cost.to_string());
    }

    pub fn find(module: &'m Module) -> Option<Self> {
        module.function(NAME).map(|function| Marker { module, function })
    }

    pub fn insert(self, mark: Mark, before: Instruction<'m>) {
        let arguments =
            [self.module.int(32, mark.site.0.into()), self.module.int(1, mark.proves.into())];
        Builder::before(self.module, before).call(self.function, &arguments);
    }

    pub fn read(self, instruction: Instruction<'m>) -> Result<Option<Mark>> {
        if instruction.callee() != Some(self.function) {
            return Ok(None);
        }
        let argument = |index| instruction.operand(index)?.as_int();
        let (site, proves) =
            argument(0).zip(argument(1)).context("another pass merged two marks")?;
        Ok(Some(Mark { site: SiteId(site as u32), proves: proves != 0 }))
    }

    /// Takes back any claim that `function` has no effect. Otherwise a call to a `const` function
    /// is deleted, marks and all, once its result is known.
    pub fn admit_effects(self, function: Function<'m>) {
        let (memory, speculatable) = (Attribute::named("memory"), Attribute::named("speculatable"));
        for holder in function.users().into_iter().chain([**function]) {
            if let Some(effects) = memory.on(holder) {
                memory.set(self.module, holder, effects | INACCESSIBLE_MEMORY);
            }
            speculatable.clear(holder);
        }
    }

    pub fn retire(self) {
        self.module.retire(self.function);
    }
}
