//! Functions.

use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::{Block, Instruction, Type, Value, ffi, handle, shim};

handle!(Function(LLVMValueRef));

impl<'m> Function<'m> {
    /// A declaration has none.
    pub fn entry(self) -> Option<Block<'m>> {
        Block::maybe(ffi!(LLVMGetFirstBasicBlock(self.raw)))
    }

    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        successors(self.entry(), |block| Block::maybe(ffi!(LLVMGetNextBasicBlock(block.raw))))
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'m>> {
        (0..ffi!(LLVMCountParams(self.raw)))
            .map(move |index| Value::new(ffi!(LLVMGetParam(self.raw, index))))
    }

    pub fn signature(self) -> Type<'m> {
        Type::new(ffi!(LLVMGlobalGetValueType(self.raw)))
    }

    pub fn is_intrinsic(self) -> bool {
        self.name().starts_with(b"llvm.")
    }

    /// The routine that unwinds through it, if it handles or cleans up after exceptions.
    pub fn personality(self) -> Option<Value<'m>> {
        (ffi!(LLVMHasPersonalityFn(self.raw)) != 0)
            .then(|| Value::new(ffi!(LLVMGetPersonalityFn(self.raw))))
    }

    /// LLVM's estimate of how often each block runs for one call, in the order of [`Self::blocks`].
    pub fn block_frequencies(self) -> Vec<f64> {
        let mut frequencies = vec![0.0; ffi!(LLVMCountBasicBlocks(self.raw)) as usize];
        if !frequencies.is_empty() {
            ffi!(shim::metabol_llvm_block_frequencies(self.raw, frequencies.as_mut_ptr()));
        }
        frequencies
    }
}
