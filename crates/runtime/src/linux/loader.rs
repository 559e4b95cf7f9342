//! The sections and notes through which a runtime finds its own image and the others.

use core::mem::transmute;
use core::slice;

use super::memory::Pages;
use crate::cpu::{local_address, weak_address};
use crate::image::Image;

const PT_LOAD: u32 = 1;
const PT_NOTE: u32 = 4;
const NT_GNU_BUILD_ID: u32 = 3;

/// Lists an `extern "C"` function in one of the loader's arrays. The lowest priority runs first at
/// load and last at unload.
macro_rules! run_in {
    ($array:literal, $priority:literal, $function:path) => {
        core::arch::global_asm!(
            concat!(".pushsection .", $array, $priority, ",\"aw\",%", $array),
            ".p2align 3", ".quad {}", ".popsection", sym $function,
        );
    };
}

/// Keeps symbols from the dynamic symbol table, as each image has a runtime of its own.
macro_rules! hide {
    ($($symbol:literal),*) => {
        core::arch::global_asm!($(concat!(".hidden ", $symbol)),*);
    };
}

// The empty piece aligns the cells, and makes both sections exist in a link with no unit. Linkers
// lay out unknown sections in the order met, so the guard fills the rest of the cells' last page.
// The note tells other runtimes where this one's `Image` is. Nothing unwinds through the start, so
// it does without unwind tables, a fifth of its size.
#[cfg(feature = "start")]
core::arch::global_asm!(
    ".pushsection metabol_cells,\"awR\",%nobits",
    ".balign {page}",
    ".section metabol_guard,\"awR\",%nobits",
    "__metabol_guard: .zero {page}",
    ".section metabol_units,\"aR\",%progbits",
    ".balign 8",
    ".section .note.metabol,\"aR\",%note",
    ".balign 4",
    ".long 4, 4, {version}",
    ".ascii \"MTBL\"",
    ".long __metabol_image - .",
    ".popsection",
    ".cfi_sections",
    page = const crate::cpu::PAGE,
    version = const Image::VERSION,
);

#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    _offset: usize,
    address: usize,
    _physical_address: usize,
    _file_size: usize,
    size: usize,
    alignment: usize,
}

/// The start of `struct dl_phdr_info`.
#[repr(C)]
pub struct Loaded {
    bias: usize,
    _name: usize,
    segments: *const Segment,
    segment_count: u16,
}

impl Loaded {
    pub fn this() -> Loaded {
        let header = local_address!("__ehdr_start");
        // SAFETY: the ELF header is loaded, with `e_phoff` and `e_phnum` at these offsets.
        let (offset, segment_count) =
            unsafe { (*((header + 32) as *const usize), *((header + 56) as *const u16)) };
        let segments = (header + offset) as *const Segment;
        let mut loaded = Loaded { bias: 0, _name: 0, segments, segment_count };
        let first = loaded.segments().iter().find(|segment| segment.kind == PT_LOAD);
        loaded.bias = header.wrapping_sub(first.map_or(0, |segment| segment.address));
        loaded
    }

    pub fn linker_build_id(&self) -> &'static [u8] {
        self.note(*b"GNU\0", NT_GNU_BUILD_ID).unwrap_or(&[])
    }

    /// The read-only, executable segment that holds `address`.
    pub fn code_around(&self, address: usize) -> Option<Pages> {
        const READ_EXECUTE: u32 = 5;
        let code =
            self.segments().iter().filter(|it| it.kind == PT_LOAD && it.flags == READ_EXECUTE);
        code.map(|it| Pages { start: self.bias.wrapping_add(it.address), size: it.size })
            .find(|code| address.wrapping_sub(code.start) < code.size)
    }

    fn segments(&self) -> &[Segment] {
        // SAFETY: the loader keeps the program headers mapped.
        unsafe { slice::from_raw_parts(self.segments, self.segment_count.into()) }
    }

    fn note(&self, name: [u8; 4], kind: u32) -> Option<&'static [u8]> {
        for segment in self.segments().iter().filter(|segment| segment.kind == PT_NOTE) {
            let mask = if segment.alignment == 8 { 7 } else { 3 };
            let mut at = self.bias.wrapping_add(segment.address);
            let end = at + segment.size;
            while at + 16 <= end {
                // SAFETY: these four words are within the segment.
                let [name_size, size, found_kind, found_name] = unsafe { *(at as *const [u32; 4]) };
                let body = (at + 12 + name_size as usize + mask) & !mask;
                at = (body + size as usize + mask) & !mask;
                if (name_size, found_kind, found_name.to_ne_bytes()) == (4, kind, name) && at <= end
                {
                    // SAFETY: the body is within the segment.
                    return Some(unsafe {
                        slice::from_raw_parts(body as *const u8, size as usize)
                    });
                }
            }
        }
        None
    }
}

/// The cells section, if it has its pages to itself.
#[cfg(feature = "start")]
pub fn cells() -> Option<Pages> {
    use crate::cpu::PAGE;
    let start = local_address!("__start_metabol_cells");
    let end = local_address!("__stop_metabol_cells");
    // A loader may keep only the alignment of the system's own pages, and that is enough.
    let linked_at = start.wrapping_sub(Loaded::this().bias);
    (linked_at.is_multiple_of(PAGE) && end == local_address!("__metabol_guard"))
        .then(|| Pages { start, size: (end - start).next_multiple_of(PAGE) })
}

pub fn image_address() -> usize {
    local_address!("__metabol_image")
}

/// That of the program's `metabol_first_hit`, or 0.
#[cfg(feature = "notify")]
pub fn callback_address() -> usize {
    weak_address!("metabol_first_hit")
}

pub fn unit_table() -> &'static [u8] {
    let start = local_address!("__start_metabol_units");
    let size = local_address!("__stop_metabol_units") - start;
    // SAFETY: the linker defines these bounds, and the section is read-only.
    unsafe { slice::from_raw_parts(start as *const u8, size) }
}

/// Visits the runtime of each loaded image. The loader's lock is held throughout, so no image is
/// unloaded and no other thread is visiting.
pub fn for_each_image<F: FnMut(&Image)>(mut visit: F) {
    type Visit<F> = extern "C" fn(&Loaded, usize, &mut F) -> i32;
    extern "C" fn each<F: FnMut(&Image)>(loaded: &Loaded, _: usize, visit: &mut F) -> i32 {
        if let Some(body) = loaded.note(*b"MTBL", Image::VERSION) {
            // SAFETY: the body of such a note is the distance to an `Image` of this layout.
            visit(unsafe { &*body.as_ptr().offset(*body.as_ptr().cast::<i32>() as isize).cast() });
        }
        0
    }
    let iterate = weak_address!("dl_iterate_phdr");
    // SAFETY: that is the function's type.
    let iterate: Option<extern "C" fn(Visit<F>, &mut F) -> i32> = unsafe { transmute(iterate) };
    match iterate {
        Some(iterate) => _ = iterate(each, &mut visit),
        None => visit(Image::this()),
    }
}
