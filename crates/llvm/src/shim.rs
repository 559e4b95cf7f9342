//! The functions of `shim/shim.cpp`.

use std::ffi::c_void;

use llvm_sys::prelude::*;

use crate::Stage;

pub type Run = unsafe extern "C" fn(pass: *const c_void, module: LLVMModuleRef);

unsafe extern "C" {
    pub fn metabol_llvm_add_pass(
        builder: *mut c_void,
        name: *const u8,
        name_length: usize,
        stage: Stage,
        run: Run,
        pass: *const c_void,
    );
    pub fn metabol_llvm_emit_error(module: LLVMModuleRef, text: *const u8, length: usize);
    pub fn metabol_llvm_tracks_lines_only(module: LLVMModuleRef) -> bool;
    pub fn metabol_llvm_is_artificial(subprogram: LLVMMetadataRef) -> bool;
    pub fn metabol_llvm_subprogram_of(scope: LLVMMetadataRef) -> LLVMMetadataRef;
    pub fn metabol_llvm_case_value(switch: LLVMValueRef, index: u32) -> LLVMValueRef;
    pub fn metabol_llvm_branch(
        condition: LLVMValueRef,
        before: LLVMValueRef,
        likely: bool,
    ) -> LLVMValueRef;
    pub fn metabol_llvm_split_predecessors(
        block: LLVMBasicBlockRef,
        from: *const LLVMBasicBlockRef,
        count: usize,
    ) -> LLVMBasicBlockRef;
    pub fn metabol_llvm_block_frequencies(function: LLVMValueRef, out: *mut f64);
}
