//! Attributes of functions and of calls.

use llvm_sys::LLVMAttributeFunctionIndex as FUNCTION;
use llvm_sys::core::*;

use crate::{Function, Instruction, Module, Value, ffi};

/// A kind of attribute. Its number differs between versions of LLVM, so it is looked up by name.
#[derive(Clone, Copy, Debug)]
pub struct Attribute(u32);

impl Attribute {
    pub fn named(name: &str) -> Self {
        let kind = ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        assert_ne!(kind, 0, "LLVM has no attribute `{name}`");
        Attribute(kind)
    }

    /// Its value on a function or a call itself; 0 if it is of a kind that has none.
    pub fn on(self, holder: Value<'_>) -> Option<u64> {
        let found = match Holder::of(holder)? {
            Holder::Function(function) => {
                ffi!(LLVMGetEnumAttributeAtIndex(function.raw, FUNCTION, self.0))
            }
            Holder::Call(call) => ffi!(LLVMGetCallSiteEnumAttribute(call.raw, FUNCTION, self.0)),
        };
        (!found.is_null()).then(|| ffi!(LLVMGetEnumAttributeValue(found)))
    }

    pub fn is_on(self, holder: Value<'_>) -> bool {
        self.on(holder).is_some()
    }

    /// Whether the call or its callee has it.
    pub fn applies_to(self, call: Instruction<'_>) -> bool {
        self.is_on(*call) || call.callee().is_some_and(|callee| self.is_on(**callee))
    }

    pub fn set(self, module: &Module, holder: Value<'_>, value: u64) {
        let attribute = ffi!(LLVMCreateEnumAttribute(module.context, self.0, value));
        match Holder::of(holder) {
            Some(Holder::Function(function)) => {
                ffi!(LLVMAddAttributeAtIndex(function.raw, FUNCTION, attribute))
            }
            Some(Holder::Call(call)) => {
                ffi!(LLVMAddCallSiteAttribute(call.raw, FUNCTION, attribute))
            }
            None => {}
        }
    }

    pub fn clear(self, holder: Value<'_>) {
        match Holder::of(holder) {
            Some(Holder::Function(function)) => {
                ffi!(LLVMRemoveEnumAttributeAtIndex(function.raw, FUNCTION, self.0))
            }
            Some(Holder::Call(call)) => {
                ffi!(LLVMRemoveCallSiteEnumAttribute(call.raw, FUNCTION, self.0))
            }
            None => {}
        }
    }
}

impl Function<'_> {
    pub fn set_string_attribute(self, module: &Module, key: &str, value: &str) {
        let (key_length, value_length) = (key.len() as u32, value.len() as u32);
        let (key, value) = (key.as_ptr().cast(), value.as_ptr().cast());
        let attribute =
            ffi!(LLVMCreateStringAttribute(module.context, key, key_length, value, value_length));
        ffi!(LLVMAddAttributeAtIndex(self.raw, FUNCTION, attribute));
    }
}

enum Holder<'m> {
    Function(Function<'m>),
    Call(Instruction<'m>),
}

impl<'m> Holder<'m> {
    fn of(value: Value<'m>) -> Option<Self> {
        let call =
            || value.as_instruction().filter(|instruction| instruction.is_call()).map(Holder::Call);
        value.as_function().map(Holder::Function).or_else(call)
    }
}
