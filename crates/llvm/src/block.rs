//! Basic blocks.

use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::{Function, Instruction, Opcode, Value, ffi, handle, shim};

handle!(Block(LLVMBasicBlockRef));

impl<'m> Block<'m> {
    pub fn function(self) -> Function<'m> {
        Function::new(ffi!(LLVMGetBasicBlockParent(self.raw)))
    }

    pub fn as_value(self) -> Value<'m> {
        Value::new(ffi!(LLVMBasicBlockAsValue(self.raw)))
    }

    /// The instruction just given may be removed without ending the walk.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        let first = Instruction::maybe(ffi!(LLVMGetFirstInstruction(self.raw)));
        successors(first, |instruction| instruction.next())
    }

    pub fn terminator(self) -> Instruction<'m> {
        Instruction::new(ffi!(LLVMGetBasicBlockTerminator(self.raw)))
    }

    /// An invoke's are where it returns, then where it unwinds.
    pub fn successors(self) -> impl Iterator<Item = Block<'m>> {
        let terminator = self.terminator().raw;
        let count = ffi!(LLVMGetNumSuccessors(terminator));
        (0..count).map(move |index| Block::new(ffi!(LLVMGetSuccessor(terminator, index))))
    }

    /// The first instruction before which code may go. Phis and landing pads must lead their block,
    /// and an alloca is static only while it stays in the entry block, which new code may split.
    pub fn insertion_point(self) -> Instruction<'m> {
        let leads = |instruction: &Instruction| match instruction.opcode() {
            Opcode::Phi | Opcode::LandingPad => true,
            Opcode::Alloca => instruction.operands().all(Value::is_constant),
            _ => false,
        };
        self.instructions()
            .find(|instruction| !leads(instruction))
            .expect("a block ends in a terminator")
    }

    /// Routes the edges from `predecessors` through a new block, unless one cannot be redirected.
    pub fn split_predecessors(self, predecessors: &[Block<'m>]) -> Option<Block<'m>> {
        assert!(predecessors.iter().all(|from| from.successors().any(|to| to == self)));
        let (from, count) = (predecessors.as_ptr().cast(), predecessors.len());
        Block::maybe(ffi!(shim::metabol_llvm_split_predecessors(self.raw, from, count)))
    }
}
