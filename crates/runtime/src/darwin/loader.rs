//! The load commands through which a runtime finds its own image and the others.

use core::{iter, slice};

use super::memory::Pages;
use crate::cpu::PAGE;
use crate::image::Image;

const LC_SEGMENT_64: u32 = 0x19;
const LC_UUID: u32 = 0x1b;
const MH_DYLIB_IN_CACHE: u32 = 1 << 31;

/// The name of the section that holds an image's [`Image`] ends in the layout's version.
const IMAGE_SECTION: u128 = name(b"__metabol_image1");
const _: () = assert!(Image::VERSION == 1);

/// Lists an `extern "C"` function among the initialisers. They have no priorities, but run in the
/// order of the link line, where the runtime is first.
macro_rules! run_in {
    ("init_array", $priority:literal, $function:path) => {
        #[used]
        #[unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs")]
        static INITIALISER: extern "C" fn() = $function;
    };
}

/// Keeps symbols from the exports, as each image has a runtime of its own.
macro_rules! hide {
    ($($symbol:literal),*) => {
        core::arch::global_asm!($(concat!(".private_extern _", $symbol)),*);
    };
}

// A static link cannot leave a symbol undefined, so the callback has a default that does nothing.
core::arch::global_asm!(
    ".pushsection __TEXT,__text,regular,pure_instructions",
    ".globl _metabol_first_hit",
    ".weak_definition _metabol_first_hit",
    ".private_extern _metabol_first_hit",
    ".p2align 2",
    "_metabol_first_hit: ret",
    ".popsection",
);

unsafe extern "C" {
    safe static __dso_handle: Header;
    static mut __metabol_image: u8;
    fn metabol_first_hit(id: u64);
    safe fn _dyld_image_count() -> u32;
    safe fn _dyld_get_image_header(index: u32) -> Option<&'static Header>;
}

/// `struct mach_header_64`.
#[repr(C)]
struct Header {
    _magic_to_file_type: [u32; 4],
    command_count: u32,
    _commands_size: u32,
    flags: u32,
    _reserved: u32,
}

/// `struct segment_command_64`. Its sections follow it.
#[repr(C)]
struct Segment {
    _kind_and_size: [u32; 2],
    name: [u8; 16],
    address: usize,
    size: usize,
    _file_range_and_protections: [u64; 3],
    section_count: u32,
    _flags: u32,
}

/// `struct section_64`.
#[repr(C)]
struct Section {
    name: [u8; 16],
    _segment_name: [u8; 16],
    address: usize,
    size: usize,
    _rest: [u32; 8],
}

/// The address of an image's header.
#[derive(Clone, Copy)]
pub struct Loaded(usize);

impl Loaded {
    pub fn this() -> Loaded {
        // The compiler must not take the header for all that there is at this address.
        Loaded(core::hint::black_box(&raw const __dso_handle as usize))
    }

    pub fn linker_build_id(self) -> &'static [u8] {
        // SAFETY: the UUID follows the command's kind and size.
        let uuid = |command| unsafe { slice::from_raw_parts((command + 8) as *const u8, 16) };
        self.commands(LC_UUID).next().map_or(&[], uuid)
    }

    fn commands(self, kind: u32) -> impl Iterator<Item = usize> {
        // SAFETY: dyld has checked the header and the commands, and keeps them mapped.
        let word = |address: usize| unsafe { *(address as *const u32) };
        let count = word(self.0 + core::mem::offset_of!(Header, command_count));
        let first = self.0 + size_of::<Header>();
        iter::successors(Some(first), move |&at| Some(at + word(at + 4) as usize))
            .take(count as usize)
            .filter(move |&at| word(at) == kind)
    }

    /// A section where it is loaded, and its segment.
    #[inline(never)]
    fn section(self, wanted: u128) -> Option<(Pages, &'static Segment)> {
        let mut slide = 0;
        for at in self.commands(LC_SEGMENT_64) {
            // SAFETY: that is the layout of such a command.
            let (segment, sections) = unsafe {
                let segment = &*(at as *const Segment);
                let first = (at + size_of::<Segment>()) as *const Section;
                (segment, slice::from_raw_parts(first, segment.section_count as usize))
            };
            // This segment starts with the header, and is the first that has sections.
            if u128::from_le_bytes(segment.name) == const { name(b"__TEXT") } {
                slide = self.0.wrapping_sub(segment.address);
            }
            if let Some(it) = sections.iter().find(|it| u128::from_le_bytes(it.name) == wanted) {
                let pages = Pages { start: it.address.wrapping_add(slide), size: it.size };
                return Some((pages, segment));
            }
        }
        None
    }
}

const fn name(text: &[u8]) -> u128 {
    let mut padded = [0; 16];
    padded.split_at_mut(text.len()).0.copy_from_slice(text);
    u128::from_le_bytes(padded)
}

/// The cells section, if it has its pages to itself.
pub fn cells() -> Option<Pages> {
    let (cells, segment) = Loaded::this().section(const { name(b"__metabol_cells") })?;
    let size = cells.size.next_multiple_of(PAGE);
    let is_alone = segment.section_count == 1 && size <= segment.size;
    let is_aligned = (cells.start | image_address()).is_multiple_of(PAGE);
    (is_alone && is_aligned).then_some(Pages { size, ..cells })
}

pub fn image_address() -> usize {
    // The compiler must not rely on the alignment, which a linker may fail to keep.
    core::hint::black_box(&raw mut __metabol_image as usize)
}

pub fn callback_address() -> usize {
    metabol_first_hit as *const () as usize
}

pub fn unit_table() -> &'static [u8] {
    match Loaded::this().section(const { name(b"__metabol_units") }) {
        // SAFETY: the section is loaded, and read-only.
        Some((units, _)) => unsafe { slice::from_raw_parts(units.start as *const u8, units.size) },
        None => &[],
    }
}

/// Visits the runtime of each loaded image, while no other thread is visiting. Nothing keeps an
/// image from being unloaded meanwhile, unless dyld is running an initialiser.
pub fn for_each_image<F: FnMut(&Image)>(mut visit: F) {
    let mut held = None;
    for header in (0.._dyld_image_count()).filter_map(|index| _dyld_get_image_header(index)) {
        if header.flags & MH_DYLIB_IN_CACHE == 0
            && let Some((pages, _)) = Loaded(&raw const *header as usize).section(IMAGE_SECTION)
        {
            // SAFETY: a section of this name holds an `Image` of this layout.
            let image = unsafe { &*(pages.start as *const Image) };
            held.get_or_insert_with(|| image.lock.hold());
            visit(image);
        }
    }
}
