//! Mappings.

use metabol_abi::live::Shape;

use super::file::File;
use super::{Errno, call};
use crate::cpu::linux::*;
use crate::image::Image;

const READ: usize = 1;
const WRITE: usize = 2;
const SHARED: usize = 1;
const PRIVATE: usize = 2;
const FIXED: usize = 0x10;
const ANONYMOUS: usize = 0x20;
const NO_RESERVE: usize = 0x4000;

/// Whole pages of the address space.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pages {
    pub start: usize,
    pub size: usize,
}

/// Pages that are unmapped when this is dropped.
pub struct Mapping(pub Pages);

impl Mapping {
    /// Maps the start of `file`, or else zeros that can be aliased as a file's pages can.
    pub fn shared(file: Option<&File>, size: usize) -> Result<Mapping, Errno> {
        let flags = if file.is_some() { SHARED } else { SHARED | ANONYMOUS | NO_RESERVE };
        let descriptor = file.map_or(usize::MAX, |file| file.0);
        // SAFETY: the kernel picks an unused address.
        let start = unsafe { map(Pages { start: 0, size }, flags, descriptor, 0) }?;
        Ok(Mapping(Pages { start, size }))
    }

    /// Maps an attached image's whole live file once more.
    pub fn of_live_file(image: &Image, shape: &Shape) -> Result<Mapping, Errno> {
        Pages { size: shape.file_size() as usize, ..image.header_page() }.alias()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the pages are ours, and nothing borrows them any more.
        _ = unsafe { call(MUNMAP, [self.0.start, self.0.size]) };
    }
}

impl Pages {
    /// Maps the pages that back `self.start` once more, with no descriptor. The size may reach
    /// past the present mapping. It fails on private memory.
    pub fn alias(self) -> Result<Mapping, Errno> {
        const MAY_MOVE: usize = 1;
        // SAFETY: an old size of 0 unmaps nothing, and the kernel picks an unused address.
        let start = unsafe { call(MREMAP, [self.start, 0, self.size, MAY_MOVE]) }?;
        Ok(Mapping(Pages { start, size: self.size }))
    }

    /// Puts what backs `source` behind these pages, in one step for all threads.
    ///
    /// # Safety
    /// The pages must be the runtime's, and their contents may be lost.
    pub unsafe fn become_alias_of(self, source: usize) -> Result<(), Errno> {
        const MOVE_TO: usize = 1 | 2;
        // SAFETY: passed on to the caller.
        self.keep_mapped(unsafe { call(MREMAP, [source, 0, self.size, MOVE_TO, self.start]) })
    }

    /// Puts part of `file` behind these pages, in one step for all threads.
    ///
    /// # Safety
    /// The pages must be the runtime's, and their contents may be lost.
    pub unsafe fn become_part_of(self, file: &File, offset: usize) -> Result<(), Errno> {
        // SAFETY: passed on to the caller.
        self.keep_mapped(unsafe { map(self, SHARED | FIXED, file.0, offset) })
    }

    /// A replacement that fails late leaves a hole, where probes would fault.
    fn keep_mapped(self, replaced: Result<usize, Errno>) -> Result<(), Errno> {
        const FIXED_IF_FREE: usize = 0x10_0000;
        if replaced.is_err() {
            // SAFETY: it replaces nothing.
            _ = unsafe { map(self, PRIVATE | ANONYMOUS | FIXED_IF_FREE, usize::MAX, 0) };
        }
        replaced.map(drop)
    }

    /// The pages stay executable throughout, as other threads may be running in them.
    ///
    /// # Safety
    /// The pages must hold code, and nothing that the program writes to.
    pub unsafe fn set_code_writable(self, writable: bool) -> Result<(), Errno> {
        const EXECUTE: usize = 4;
        let protection = READ | EXECUTE | if writable { WRITE } else { 0 };
        // SAFETY: passed on to the caller.
        unsafe { call(MPROTECT, [self.start, self.size, protection]) }.map(drop)
    }

    /// Saves a fault for each page that is about to be read.
    pub fn prepare_reads(self) {
        const POPULATE_READ: usize = 22;
        // SAFETY: contents do not change.
        _ = unsafe { call(MADVISE, [self.start, self.size, POPULATE_READ]) };
    }

    /// Fails where a store would raise `SIGBUS`, and before Linux 5.14.
    pub fn prepare_writes(self) -> Result<(), Errno> {
        const POPULATE_WRITE: usize = 23;
        // SAFETY: contents do not change.
        unsafe { call(MADVISE, [self.start, self.size, POPULATE_WRITE]) }.map(drop)
    }
}

unsafe fn map(at: Pages, flags: usize, descriptor: usize, offset: usize) -> Result<usize, Errno> {
    // SAFETY: the caller answers for what a fixed mapping replaces.
    unsafe { call(MMAP, [at.start, at.size, READ | WRITE, flags, descriptor, offset]) }
}
