//! Source positions.

use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use crate::{Function, Instruction, borrowed_bytes, ffi, handle, shim};

handle!(File(LLVMMetadataRef));
handle!(Location(LLVMMetadataRef));
handle!(
    /// A function as the source has it.
    Subprogram(LLVMMetadataRef)
);

impl<'m> Function<'m> {
    pub fn subprogram(self) -> Option<Subprogram<'m>> {
        Subprogram::maybe(ffi!(LLVMGetSubprogram(self.raw)))
    }
}

impl<'m> Instruction<'m> {
    pub fn location(self) -> Option<Location<'m>> {
        Location::maybe(ffi!(LLVMInstructionGetDebugLoc(self.raw)))
    }
}

impl<'m> File<'m> {
    /// What a relative [`File::name`] starts from.
    pub fn directory(self) -> &'m [u8] {
        borrowed_bytes(|length| ffi!(LLVMDIFileGetDirectory(self.raw, length)))
    }

    pub fn name(self) -> &'m [u8] {
        borrowed_bytes(|length| ffi!(LLVMDIFileGetFilename(self.raw, length)))
    }
}

impl<'m> Subprogram<'m> {
    pub fn file(self) -> Option<File<'m>> {
        File::maybe(ffi!(LLVMDIScopeGetFile(self.raw)))
    }

    pub fn line(self) -> u32 {
        ffi!(LLVMDISubprogramGetLine(self.raw))
    }

    /// Whether the compiler wrote it.
    pub fn is_artificial(self) -> bool {
        ffi!(shim::metabol_llvm_is_artificial(self.raw))
    }
}

impl<'m> Location<'m> {
    pub fn file(self) -> Option<File<'m>> {
        File::maybe(ffi!(LLVMDIScopeGetFile(LLVMDILocationGetScope(self.raw))))
    }

    /// From 1, or 0 for code that belongs to no line.
    pub fn line(self) -> u32 {
        ffi!(LLVMDILocationGetLine(self.raw))
    }

    /// In bytes from 1, or 0 if unknown.
    pub fn column(self) -> u32 {
        ffi!(LLVMDILocationGetColumn(self.raw))
    }

    /// The function whose text this is. After inlining it is not the one that holds the instruction.
    pub fn subprogram(self) -> Subprogram<'m> {
        Subprogram::new(ffi!(shim::metabol_llvm_subprogram_of(LLVMDILocationGetScope(self.raw))))
    }

    /// The call that this code was inlined for.
    pub fn inlined_at(self) -> Option<Location<'m>> {
        Location::maybe(ffi!(LLVMDILocationGetInlinedAt(self.raw)))
    }
}
