//! Makes new instructions.

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMInlineAsmDialect, LLVMIntPredicate};

use crate::{Block, Function, Instruction, Module, Type, Value, ffi, shim};

const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

/// Inserts before an instruction, with that instruction's source position.
pub struct Builder<'m> {
    raw: LLVMBuilderRef,
    module: &'m Module,
    next: Instruction<'m>,
}

impl<'m> Builder<'m> {
    pub fn before(module: &'m Module, next: Instruction<'m>) -> Self {
        let block = next.block();
        let raw = ffi!(LLVMCreateBuilderInContext(module.context));
        ffi!(LLVMPositionBuilder(raw, block.raw, next.raw));
        let location = next.location().map_or(std::ptr::null_mut(), |location| location.raw);
        ffi!(LLVMSetCurrentDebugLocation2(raw, location));
        Builder { raw, module, next }
    }

    pub fn block(&self) -> Block<'m> {
        self.next.block()
    }

    pub fn call(&self, function: Function<'m>, arguments: &[Value<'m>]) -> Instruction<'m> {
        self.call_value(function.signature(), **function, arguments)
    }

    /// Runs assembly in AT&T syntax, which has no operands and has effects of its own.
    pub fn assembly(&self, text: &str, constraints: &str, aligns_stack: bool) -> Instruction<'m> {
        let signature = self.module.void_type().function(&[]);
        let (has_effects, aligns_stack, can_throw) = (1, aligns_stack.into(), 0);
        let code = ffi!(LLVMGetInlineAsm(
            signature.raw,
            text.as_ptr().cast(),
            text.len(),
            constraints.as_ptr().cast(),
            constraints.len(),
            has_effects,
            aligns_stack,
            LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
            can_throw,
        ));
        self.call_value(signature, Value::new(code), &[])
    }

    fn call_value(
        &self,
        signature: Type<'m>,
        callee: Value<'m>,
        arguments: &[Value<'m>],
    ) -> Instruction<'m> {
        let (first, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        Instruction::new(ffi!(LLVMBuildCall2(
            self.raw,
            signature.raw,
            callee.raw,
            first,
            count,
            UNNAMED
        )))
    }

    pub fn volatile_load(&self, ty: Type<'m>, address: Value<'m>) -> Instruction<'m> {
        volatile(ffi!(LLVMBuildLoad2(self.raw, ty.raw, address.raw, UNNAMED)))
    }

    pub fn volatile_store(&self, value: Value<'m>, address: Value<'m>) -> Instruction<'m> {
        volatile(ffi!(LLVMBuildStore(self.raw, value.raw, address.raw)))
    }

    /// The address `bytes` past `base`, which may lie in another object.
    pub fn offset(&self, base: Value<'m>, mut bytes: Value<'m>) -> Value<'m> {
        let byte = self.module.int_type(8);
        Value::new(ffi!(LLVMBuildGEP2(self.raw, byte.raw, base.raw, &mut bytes.raw, 1, UNNAMED)))
    }

    pub fn add(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        Value::new(ffi!(LLVMBuildAdd(self.raw, left.raw, right.raw, UNNAMED)))
    }

    pub fn is_zero(&self, value: Value<'m>) -> Value<'m> {
        Value::new(ffi!(LLVMBuildIsNull(self.raw, value.raw, UNNAMED)))
    }

    pub fn is_nonzero(&self, value: Value<'m>) -> Value<'m> {
        let zero = ffi!(LLVMConstNull(value.ty().raw));
        Value::new(ffi!(LLVMBuildICmp(
            self.raw,
            LLVMIntPredicate::LLVMIntNE,
            value.raw,
            zero,
            UNNAMED
        )))
    }

    pub fn phi(&self, incoming: &[(Value<'m>, Block<'m>)]) -> Value<'m> {
        let phi = ffi!(LLVMBuildPhi(self.raw, incoming[0].0.ty().raw, UNNAMED));
        for &(mut value, mut block) in incoming {
            ffi!(LLVMAddIncoming(phi, &mut value.raw, &mut block.raw, 1));
        }
        Value::new(phi)
    }

    /// Splits the block here, and returns a builder for code that runs only if `condition` holds.
    /// This builder goes on after that code.
    pub fn only_if(&self, condition: Value<'m>, likely: bool) -> Builder<'m> {
        let end =
            Instruction::new(ffi!(shim::metabol_llvm_branch(condition.raw, self.next.raw, likely)));
        ffi!(LLVMPositionBuilder(self.raw, self.block().raw, self.next.raw));
        Builder::before(self.module, end)
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.raw));
    }
}

fn volatile<'m>(access: LLVMValueRef) -> Instruction<'m> {
    ffi!(LLVMSetVolatile(access, 1));
    Instruction::new(access)
}
