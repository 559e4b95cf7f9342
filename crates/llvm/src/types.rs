//! Types, and constants of them.

use llvm_sys::LLVMTypeKind;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::{Module, Value, ffi, handle};

handle!(Type(LLVMTypeRef));

impl Module {
    pub fn void_type(&self) -> Type<'_> {
        Type::new(ffi!(LLVMVoidTypeInContext(self.context)))
    }

    pub fn int_type(&self, bits: u32) -> Type<'_> {
        Type::new(ffi!(LLVMIntTypeInContext(self.context, bits)))
    }

    pub fn pointer_type(&self) -> Type<'_> {
        Type::new(ffi!(LLVMPointerTypeInContext(self.context, 0)))
    }

    /// An integer constant.
    pub fn int(&self, bits: u32, value: u64) -> Value<'_> {
        Value::new(ffi!(LLVMConstInt(self.int_type(bits).raw, value, 0)))
    }
}

impl<'m> Type<'m> {
    /// The signature of a function that returns this type.
    pub fn function(self, parameters: &[Type<'m>]) -> Type<'m> {
        let count = parameters.len() as u32;
        Type::new(ffi!(LLVMFunctionType(self.raw, parameters.as_ptr().cast_mut().cast(), count, 0)))
    }

    pub fn array(self, length: u64) -> Type<'m> {
        Type::new(ffi!(LLVMArrayType2(self.raw, length)))
    }

    /// The width of an integer type.
    pub fn int_bits(self) -> Option<u32> {
        (ffi!(LLVMGetTypeKind(self.raw)) == LLVMTypeKind::LLVMIntegerTypeKind)
            .then(|| ffi!(LLVMGetIntTypeWidth(self.raw)))
    }
}
