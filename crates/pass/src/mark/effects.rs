//! What one unoptimised instruction can do, and how much of the source it stands for.

use metabol_flow::Stop;
use metabol_llvm::{Function, Instruction, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Intrinsics that describe code and do nothing.
const REMARKS: [&str; 6] = [
    "llvm.lifetime.",
    "llvm.dbg.",
    "llvm.assume",
    "llvm.expect",
    "llvm.experimental.noalias",
    "llvm.fake.use",
];
/// Intrinsics that the source spells as a call statement.
const STATEMENTS: [&str; 6] =
    ["llvm.mem", "llvm.trap", "llvm.debugtrap", "llvm.va_", "llvm.eh.sjlj", "llvm.objc."];
/// The most instructions, and the deepest calls, of a library function that counts as an operator.
const ACCESSOR_SIZE: usize = 48;
const ACCESSOR_DEPTH: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// It disappears in optimisation, or is the compiler's bookkeeping.
    Free,
    Operation,
    Call,
}

pub struct Effects<'m> {
    project: FxHashSet<Function<'m>>,
    accessors: FxHashMap<Function<'m>, bool>,
}

impl<'m> Effects<'m> {
    pub fn new(project: impl Iterator<Item = Function<'m>>) -> Self {
        Effects { project: project.collect(), accessors: FxHashMap::default() }
    }

    pub fn weight(&mut self, instruction: Instruction<'m>) -> Weight {
        match instruction.opcode() {
            _ if instruction.is_call() => self.call_weight(instruction, 0),
            Opcode::Load if instruction.address().is_some_and(is_local_slot) => Weight::Free,
            Opcode::Br
            | Opcode::Phi
            | Opcode::Alloca
            | Opcode::GetElementPtr
            | Opcode::Unreachable => Weight::Free,
            opcode if opcode.is_cast() => Weight::Free,
            _ => Weight::Operation,
        }
    }

    fn call_weight(&mut self, call: Instruction<'m>, depth: u32) -> Weight {
        match call.callee() {
            _ if is_remark(call) => Weight::Free,
            Some(callee) if callee.is_intrinsic() && !has_prefix(callee, &STATEMENTS) => {
                Weight::Operation
            }
            Some(callee) if call.is_used() && self.is_accessor(callee, depth) => Weight::Operation,
            _ => Weight::Call,
        }
    }

    /// Whether it is a library function like `vector::operator[]`, which inlining turns into a
    /// few instructions. An arm that uses one can still be if-converted.
    fn is_accessor(&mut self, function: Function<'m>, depth: u32) -> bool {
        if let Some(&known) = self.accessors.get(&function) {
            return known;
        }
        let size = function.instructions().take(ACCESSOR_SIZE + 1).count();
        let is_accessor = depth < ACCESSOR_DEPTH
            && !self.project.contains(&function)
            && (1..=ACCESSOR_SIZE).contains(&size)
            && function
                .instructions()
                .filter(|each| each.is_call())
                .all(|call| self.call_weight(call, depth + 1) != Weight::Call);
        self.accessors.insert(function, is_accessor);
        is_accessor
    }
}

pub fn stop(instruction: Instruction<'_>) -> Stop {
    let is_readable = |address: Value| {
        is_local_slot(address)
            || address.as_global().is_some_and(|global| global.initializer().is_some())
    };
    match instruction.opcode() {
        _ if is_remark(instruction) => Stop::Never,
        _ if instruction.is_call() => {
            let is_plain = |callee: Function| {
                callee.is_intrinsic()
                    && !has_prefix(callee, &["llvm.coro.", "llvm.eh.sjlj", "llvm.objc."])
            };
            if instruction.callee().is_some_and(is_plain) { Stop::Trap } else { Stop::Call }
        }
        _ if instruction.is_volatile_or_atomic() => Stop::Trap,
        Opcode::Load if instruction.address().is_some_and(is_readable) => Stop::Never,
        Opcode::Store if instruction.address().is_some_and(is_local_slot) => Stop::Never,
        Opcode::Load
        | Opcode::Store
        | Opcode::Alloca
        | Opcode::VAArg
        | Opcode::IndirectBr
        | Opcode::Other => Stop::Trap,
        Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem => Stop::Trap,
        // These trap once the program enables floating-point exceptions.
        Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv | Opcode::FRem | Opcode::FCmp => {
            Stop::Trap
        }
        Opcode::FPToSI | Opcode::FPToUI | Opcode::FPTrunc => Stop::Trap,
        _ => Stop::Never,
    }
}

pub fn is_remark(instruction: Instruction<'_>) -> bool {
    instruction.callee().is_some_and(|callee| has_prefix(callee, &REMARKS))
}

fn has_prefix(function: Function<'_>, prefixes: &[&str]) -> bool {
    let name = function.name();
    prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

fn is_local_slot(address: Value<'_>) -> bool {
    address.as_instruction().is_some_and(|instruction| instruction.opcode() == Opcode::Alloca)
}
