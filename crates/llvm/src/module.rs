//! A module, the owner of everything that a pass sees.

use std::cell::RefCell;
use std::ffi::{CStr, CString};
use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMThreadLocalMode, LLVMVisibility};

use crate::{Function, Global, Instruction, Type, Value, borrowed_bytes, ffi};

pub struct Module {
    pub(crate) raw: LLVMModuleRef,
    pub(crate) context: LLVMContextRef,
    /// Handles on these may still exist, so they are freed only when the pass ends.
    removed_instructions: RefCell<Vec<LLVMValueRef>>,
    retired_functions: RefCell<Vec<LLVMValueRef>>,
}

impl Module {
    /// # Safety
    /// Nothing else may use the module or its context while the result lives.
    pub unsafe fn borrow(raw: LLVMModuleRef) -> Self {
        let context = ffi!(LLVMGetModuleContext(raw));
        Module {
            raw,
            context,
            removed_instructions: RefCell::default(),
            retired_functions: RefCell::default(),
        }
    }

    /// The file that the front end compiled, as it was given.
    pub fn source_file_name(&self) -> &[u8] {
        borrowed_bytes(|length| ffi!(LLVMGetSourceFileName(self.raw, length)))
    }

    pub fn target_triple(&self) -> String {
        ffi!(CStr::from_ptr(LLVMGetTarget(self.raw))).to_string_lossy().into_owned()
    }

    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        let first = Function::maybe(ffi!(LLVMGetFirstFunction(self.raw)));
        successors(first, |function| Function::maybe(ffi!(LLVMGetNextFunction(function.raw))))
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> impl Iterator<Item = Function<'_>> {
        self.functions().filter(|function| function.entry().is_some())
    }

    pub fn variables(&self) -> impl Iterator<Item = Global<'_>> {
        let first = Global::maybe(ffi!(LLVMGetFirstGlobal(self.raw)));
        successors(first, |global| Global::maybe(ffi!(LLVMGetNextGlobal(global.raw))))
    }

    /// Its aliases and ifuncs. The operand of each is what it stands for, or its resolver.
    pub fn aliases(&self) -> impl Iterator<Item = Global<'_>> {
        let first = Global::maybe(ffi!(LLVMGetFirstGlobalAlias(self.raw)));
        let aliases =
            successors(first, |alias| Global::maybe(ffi!(LLVMGetNextGlobalAlias(alias.raw))));
        let first = Global::maybe(ffi!(LLVMGetFirstGlobalIFunc(self.raw)));
        aliases.chain(successors(first, |ifunc| {
            Global::maybe(ffi!(LLVMGetNextGlobalIFunc(ifunc.raw)))
        }))
    }

    /// The bytes that a value of the type takes in memory.
    pub fn size_of(&self, ty: Type<'_>) -> u64 {
        use llvm_sys::target::{LLVMABISizeOfType, LLVMGetModuleDataLayout};
        let is_sized = ffi!(LLVMTypeIsSized(ty.raw)) != 0;
        if is_sized {
            ffi!(LLVMABISizeOfType(LLVMGetModuleDataLayout(self.raw), ty.raw))
        } else {
            0
        }
    }

    pub fn function(&self, name: &str) -> Option<Function<'_>> {
        Function::maybe(ffi!(LLVMGetNamedFunction(self.raw, c_string(name).as_ptr())))
    }

    pub fn variable(&self, name: &str) -> Option<Global<'_>> {
        Global::maybe(ffi!(LLVMGetNamedGlobal(self.raw, c_string(name).as_ptr())))
    }

    /// Returns the function of that name, declaring it if there is none.
    pub fn declare_function<'m>(&'m self, name: &str, signature: Type<'m>) -> Function<'m> {
        self.function(name).unwrap_or_else(|| {
            Function::new(ffi!(LLVMAddFunction(self.raw, c_string(name).as_ptr(), signature.raw)))
        })
    }

    /// Returns the variable of that name, declaring it if there is none.
    pub fn declare_variable<'m>(&'m self, name: &str, contents: Type<'m>) -> Global<'m> {
        self.variable(name).unwrap_or_else(|| {
            Global::new(ffi!(LLVMAddGlobal(self.raw, contents.raw, c_string(name).as_ptr())))
        })
    }

    /// Defines a weak constant of these bytes, in that section.
    pub fn define_weak_bytes(&self, name: &str, section: &str, bytes: &[u8]) -> Global<'_> {
        let (start, without_terminator) = (bytes.as_ptr().cast(), 1);
        let value =
            ffi!(LLVMConstStringInContext2(self.context, start, bytes.len(), without_terminator));
        let global = self.declare_variable(name, Value::new(value).ty());
        ffi!(LLVMSetInitializer(global.raw, value));
        ffi!(LLVMSetGlobalConstant(global.raw, 1));
        ffi!(LLVMSetLinkage(global.raw, llvm_sys::LLVMLinkage::LLVMWeakAnyLinkage));
        ffi!(LLVMSetSection(global.raw, c_string(section).as_ptr()));
        ffi!(LLVMSetAlignment(global.raw, 1));
        global
    }

    /// Says that the symbol is defined in the same executable or shared library.
    pub fn hide(&self, global: Global<'_>) {
        ffi!(LLVMSetVisibility(global.raw, LLVMVisibility::LLVMHiddenVisibility));
    }

    /// The back end picks the cheapest access that the output allows.
    pub fn make_thread_local(&self, global: Global<'_>) {
        assert!(global.is_variable());
        ffi!(LLVMSetThreadLocalMode(global.raw, LLVMThreadLocalMode::LLVMGeneralDynamicTLSModel));
    }

    /// Each function that has an `annotate` attribute, with the attribute's text.
    pub fn annotations(&self) -> Vec<(Function<'_>, &[u8])> {
        let rows = self.variable("llvm.global.annotations").and_then(Global::initializer);
        let read = |row| {
            let function = Value::operand(row, 0)?.as_function()?;
            let text = row.operand(1)?.as_global()?.initializer()?.as_bytes()?;
            Some((function, text.strip_suffix(b"\0")?))
        };
        rows.into_iter().flat_map(Value::operands).filter_map(read).collect()
    }

    /// Whether it has source positions at most, and will give no debug sections.
    pub fn tracks_lines_only(&self) -> bool {
        ffi!(crate::shim::metabol_llvm_tracks_lines_only(self.raw))
    }

    /// Removes all source positions. The metadata stays with the context, so handles remain good.
    pub fn strip_debug_info(&self) {
        ffi!(llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.raw));
    }

    pub fn append_assembly(&self, text: &str) {
        ffi!(LLVMAppendModuleInlineAsm(self.raw, text.as_ptr().cast(), text.len()));
    }

    /// Bytes that [`Module::set_note`] left under this name. Notes last through other passes and
    /// through bitcode files, and reach no object file.
    pub fn note(&self, name: &CStr) -> Option<&[u8]> {
        let node = self.note_node(name)?;
        let text = node.operand(0)?;
        Some(borrowed_bytes(|length| ffi!(LLVMGetMDString(text.raw, length))))
    }

    pub fn set_note(&self, name: &CStr, bytes: &[u8]) {
        let mut text =
            ffi!(LLVMMDStringInContext2(self.context, bytes.as_ptr().cast(), bytes.len()));
        if let Some(node) = self.note_node(name) {
            ffi!(LLVMReplaceMDNodeOperandWith(node.raw, 0, text));
        } else {
            let node = ffi!(LLVMMetadataAsValue(
                self.context,
                LLVMMDNodeInContext2(self.context, &mut text, 1)
            ));
            ffi!(LLVMAddNamedMetadataOperand(self.raw, name.as_ptr(), node));
        }
    }

    fn note_node(&self, name: &CStr) -> Option<Value<'_>> {
        let mut nodes = vec![
            std::ptr::null_mut();
            ffi!(LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr())) as usize
        ];
        ffi!(LLVMGetNamedMetadataOperands(self.raw, name.as_ptr(), nodes.as_mut_ptr()));
        nodes.pop().and_then(Value::maybe)
    }

    /// Takes an instruction out of its block. Whatever still uses it gets poison.
    pub fn remove(&self, instruction: Instruction<'_>) {
        if ffi!(LLVMGetInstructionParent(instruction.raw)).is_null() {
            return;
        }
        if instruction.is_used() {
            ffi!(LLVMReplaceAllUsesWith(instruction.raw, LLVMGetPoison(instruction.ty().raw)));
        }
        for index in 0..instruction.operand_count() {
            ffi!(LLVMSetOperand(instruction.raw, index, std::ptr::null_mut()));
        }
        ffi!(LLVMInstructionRemoveFromParent(instruction.raw));
        self.removed_instructions.borrow_mut().push(instruction.raw);
    }

    /// Deletes the function when the pass ends, if nothing uses it then.
    pub fn retire(&self, function: Function<'_>) {
        let mut retired = self.retired_functions.borrow_mut();
        if !retired.contains(&function.raw) {
            retired.push(function.raw);
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        for instruction in self.removed_instructions.take() {
            ffi!(LLVMDeleteInstruction(instruction));
        }
        for function in
            self.retired_functions.take().into_iter().filter(|&raw| !Value::new(raw).is_used())
        {
            ffi!(LLVMDeleteFunction(function));
        }
    }
}

fn c_string(name: &str) -> CString {
    CString::new(name).expect("a symbol's name has no NUL")
}
