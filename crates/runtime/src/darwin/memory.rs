//! Mappings.

use metabol_abi::live::Shape;

use super::file::File;
use super::{Errno, call};
use crate::image::Image;

const READ_WRITE: i32 = 1 | 2;
const SHARED: i32 = 1;
const FIXED: i32 = 0x10;
const ANONYMOUS: i32 = 0x1000;

unsafe extern "C" {
    fn mmap(start: usize, size: usize, protection: i32, flags: i32, file: i32, at: usize) -> isize;
    fn munmap(start: usize, size: usize) -> i32;
    static mut mach_task_self_: u32;
    fn vm_remap(
        task: u32,
        start: &mut usize,
        size: usize,
        alignment_mask: usize,
        flags: i32,
        source_task: u32,
        source: usize,
        copy: i32,
        protection: &mut i32,
        most_protection: &mut i32,
        inheritance: u32,
    ) -> i32;
}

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
        let (flags, file) = file.map_or((SHARED | ANONYMOUS, -1), |file| (SHARED, file.0));
        // SAFETY: the kernel picks an unused address.
        let start = call(|| unsafe { mmap(0, size, READ_WRITE, flags, file, 0) })? as usize;
        Ok(Mapping(Pages { start, size }))
    }

    /// Maps an attached image's header and cells once more, laid out as in its live file. No thread
    /// has a lane here, so the rest can read as zeros.
    pub fn of_live_file(image: &Image, shape: &Shape) -> Result<Mapping, Errno> {
        let mapping = Mapping::shared(None, shape.file_size() as usize)?;
        for (pages, offset) in [(image.header_page(), 0), (image.cells.get(), shape.cells_at)] {
            let place = Pages { start: mapping.0.start + offset as usize, ..pages };
            // SAFETY: the place is within the new mapping.
            unsafe { place.become_alias_of(pages.start) }?;
        }
        Ok(mapping)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the pages are ours, and nothing borrows them any more.
        _ = call(|| unsafe { munmap(self.0.start, self.0.size) });
    }
}

impl Pages {
    /// Puts what backs `source` behind these pages, in one step for all threads.
    ///
    /// # Safety
    /// The pages must be the runtime's, and their contents may be lost.
    pub unsafe fn become_alias_of(self, source: usize) -> Result<(), Errno> {
        const OVERWRITE: i32 = 0x4000;
        const SHARE_WITH_CHILDREN: u32 = 0;
        let (Pages { mut start, size }, mut now, mut most) = (self, 0, 0);
        // SAFETY: passed on to the caller.
        let failure = unsafe {
            let (task, start, inherit) = (mach_task_self_, &mut start, SHARE_WITH_CHILDREN);
            vm_remap(task, start, size, 0, OVERWRITE, task, source, 0, &mut now, &mut most, inherit)
        };
        if failure == 0 { Ok(()) } else { Err(Errno::NO_MEMORY) }
    }

    /// Puts part of `file` behind these pages, in one step for all threads.
    ///
    /// # Safety
    /// The pages must be the runtime's, and their contents may be lost.
    pub unsafe fn become_part_of(self, file: &File, offset: usize) -> Result<(), Errno> {
        // SAFETY: passed on to the caller.
        call(|| unsafe { mmap(self.start, self.size, READ_WRITE, SHARED | FIXED, file.0, offset) })
            .map(drop)
    }

    /// Darwin has no call that faults pages in.
    pub fn prepare_reads(self) {}

    pub fn prepare_writes(self) -> Result<(), Errno> {
        Err(Errno::NONE)
    }
}
