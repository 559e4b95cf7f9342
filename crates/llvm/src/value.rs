//! Values in general, and the global ones.

use std::ffi::CStr;
use std::fmt;
use std::iter::successors;
use std::ops::Deref;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMLinkage, LLVMUnnamedAddr};

use crate::{Function, Instruction, Type, borrowed_bytes, ffi, handle};

handle!(Value(LLVMValueRef));
handle!(
    /// A function, variable, alias or ifunc.
    Global(LLVMValueRef)
);

/// Lets a handle on a kind of value be used as a handle on a wider kind.
macro_rules! is_a {
    ($narrow:ident: $wide:ident) => {
        impl<'m> Deref for $narrow<'m> {
            type Target = $wide<'m>;

            fn deref(&self) -> &$wide<'m> {
                // SAFETY: Both are transparent wrappers of one `LLVMValueRef`.
                unsafe { &*std::ptr::from_ref(self).cast() }
            }
        }
    };
}
is_a!(Global: Value);
is_a!(Function: Global);
is_a!(Instruction: Value);

impl<'m> Value<'m> {
    pub fn name(self) -> &'m [u8] {
        borrowed_bytes(|length| ffi!(LLVMGetValueName2(self.raw, length)))
    }

    pub fn ty(self) -> Type<'m> {
        Type::new(ffi!(LLVMTypeOf(self.raw)))
    }

    pub fn operand_count(self) -> u32 {
        let has_operands =
            !ffi!(LLVMIsAUser(self.raw)).is_null() || !ffi!(LLVMIsAMDNode(self.raw)).is_null();
        if has_operands { ffi!(LLVMGetNumOperands(self.raw)) as u32 } else { 0 }
    }

    pub fn operand(self, index: u32) -> Option<Value<'m>> {
        (index < self.operand_count())
            .then(|| Value::maybe(ffi!(LLVMGetOperand(self.raw, index))))?
    }

    pub fn operands(self) -> impl Iterator<Item = Value<'m>> {
        (0..self.operand_count())
            .filter_map(move |index| Value::maybe(ffi!(LLVMGetOperand(self.raw, index))))
    }

    pub fn is_used(self) -> bool {
        !ffi!(LLVMGetFirstUse(self.raw)).is_null()
    }

    /// One for each use.
    pub fn users(self) -> Vec<Value<'m>> {
        let present = |at: LLVMUseRef| (!at.is_null()).then_some(at);
        let uses = successors(present(ffi!(LLVMGetFirstUse(self.raw))), |&at| {
            present(ffi!(LLVMGetNextUse(at)))
        });
        uses.map(|at| Value::new(ffi!(LLVMGetUser(at)))).collect()
    }

    pub fn is_constant(self) -> bool {
        ffi!(LLVMIsConstant(self.raw)) != 0
    }

    /// Whether it is a constant of all zeros.
    pub fn is_null(self) -> bool {
        ffi!(LLVMIsNull(self.raw)) != 0
    }

    pub fn is_inline_assembly(self) -> bool {
        !ffi!(LLVMIsAInlineAsm(self.raw)).is_null()
    }

    pub fn as_instruction(self) -> Option<Instruction<'m>> {
        Instruction::maybe(ffi!(LLVMIsAInstruction(self.raw)))
    }

    pub fn as_function(self) -> Option<Function<'m>> {
        Function::maybe(ffi!(LLVMIsAFunction(self.raw)))
    }

    pub fn as_global(self) -> Option<Global<'m>> {
        Global::maybe(ffi!(LLVMIsAGlobalValue(self.raw)))
    }

    /// The value of an integer constant of at most 64 bits, zero-extended.
    pub fn as_int(self) -> Option<u64> {
        let fits = !ffi!(LLVMIsAConstantInt(self.raw)).is_null() && self.ty().int_bits()? <= 64;
        fits.then(|| ffi!(LLVMConstIntGetZExtValue(self.raw)))
    }

    /// The contents of a constant array of bytes.
    pub fn as_bytes(self) -> Option<&'m [u8]> {
        let is_string = !ffi!(LLVMIsAConstantDataSequential(self.raw)).is_null()
            && ffi!(LLVMIsConstantString(self.raw)) != 0;
        is_string.then(|| borrowed_bytes(|length| ffi!(LLVMGetAsString(self.raw, length))))
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = ffi!(LLVMPrintValueToString(self.raw));
        let result = out.write_str(&ffi!(CStr::from_ptr(text)).to_string_lossy());
        ffi!(LLVMDisposeMessage(text));
        result
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External,
    Internal,
    /// Internal, and absent even from the object's symbol table.
    Private,
    /// Another definition may replace it.
    Weak,
    /// Any of several equivalent definitions may be chosen.
    OneDefinition,
    AvailableExternally,
}

impl<'m> Global<'m> {
    pub fn linkage(self) -> Linkage {
        use LLVMLinkage::*;
        match ffi!(LLVMGetLinkage(self.raw)) {
            LLVMInternalLinkage => Linkage::Internal,
            LLVMPrivateLinkage => Linkage::Private,
            LLVMLinkOnceODRLinkage | LLVMWeakODRLinkage => Linkage::OneDefinition,
            LLVMLinkOnceAnyLinkage
            | LLVMWeakAnyLinkage
            | LLVMExternalWeakLinkage
            | LLVMCommonLinkage => Linkage::Weak,
            LLVMAvailableExternallyLinkage => Linkage::AvailableExternally,
            _ => Linkage::External,
        }
    }

    pub fn is_local(self) -> bool {
        matches!(self.linkage(), Linkage::Internal | Linkage::Private)
    }

    /// Whether it is `local_unnamed_addr`, which only the optimiser deduces.
    pub fn has_locally_unnamed_address(self) -> bool {
        ffi!(LLVMGetUnnamedAddress(self.raw)) == LLVMUnnamedAddr::LLVMLocalUnnamedAddr
    }

    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.raw)) != 0
    }

    pub fn has_section(self) -> bool {
        let name = ffi!(LLVMGetSection(self.raw));
        !name.is_null() && !ffi!(CStr::from_ptr(name)).is_empty()
    }

    pub fn is_variable(self) -> bool {
        !ffi!(LLVMIsAGlobalVariable(self.raw)).is_null()
    }

    pub fn initializer(self) -> Option<Value<'m>> {
        self.is_variable().then(|| Value::maybe(ffi!(LLVMGetInitializer(self.raw))))?
    }
}
