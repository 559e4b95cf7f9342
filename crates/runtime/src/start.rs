//! Starts recording, before any constructor of the image.

use core::mem::MaybeUninit;
use core::slice;
use core::sync::atomic::Ordering::Relaxed;

use metabol_abi::live::{Header, MAX_SLOTS, Shape, Slot, VERSION};
use metabol_abi::unit::{CELL_COUNT, CELL_ORDER, UNIT_VERSION, UnitEntry};
use metabol_abi::{DEFAULT_FOLDER_PREFIX, build_id};

use crate::cpu::PAGE;
use crate::failure::Failure;
use crate::image::{Image, cells_address, word_count};
use crate::os::loader::{self, Loaded};
use crate::os::process::{self, Environment};
use crate::store::attach;
use crate::text::Text;

/// Lanes may span this much of a sparse live file, though each image gets a few.
const LANE_BYTES: usize = 64 << 20;
const MIN_SLOTS: usize = 16;

hide!("__metabol_image", "__metabol_start");
run_in!("init_array", ".00000", at_load);

/// The alignment is for the linker alone: a loader may keep only that of the system's own pages.
#[cfg_attr(all(aarch64, darwin), repr(align(0x4000)))]
#[cfg_attr(all(aarch64, not(darwin)), repr(align(0x1_0000)))]
#[repr(C)]
struct OwnPages(MaybeUninit<Image>);

const _: () = assert!(align_of::<OwnPages>() == PAGE);

#[unsafe(export_name = "__metabol_image")]
#[cfg_attr(darwin, unsafe(link_section = "__DATA,__metabol_image1,zerofill"))]
static mut IMAGE: OwnPages = OwnPages(MaybeUninit::zeroed());

extern "C" fn at_load() {
    start(Environment::current(), false);
}

/// `is_first` says that no code of the program has run, so none has named a folder.
#[unsafe(export_name = "__metabol_start")]
#[inline(never)]
pub extern "C" fn start(environment: Environment, is_first: bool) {
    let image = Image::this();
    let table = loader::unit_table();
    if image.started.swap(true, Relaxed) || table.is_empty() {
        return;
    }
    let mut folder = Text::new();
    let is_default = !find_named_folder(&mut folder, environment, is_first);
    if is_default {
        push_default_folder(&mut folder);
    }
    if !image.folder_chosen.load(Relaxed) {
        // SAFETY: nobody else looks at a folder that was not chosen, until the image is attached.
        unsafe { &mut *image.folder.get() }.bytes(folder.as_bytes());
    }
    let recording = match describe(image, table) {
        Some(()) => {
            attach(image, Some(&folder), is_default).inspect_err(|_| _ = attach(image, None, false))
        }
        None => Err(Failure::new(c"the metabol sections are not laid out as expected")),
    };
    if let Err(failure) = recording {
        failure.explain(&folder, environment);
    }
}

fn push_default_folder(folder: &mut Text) {
    #[cfg(darwin)]
    if process::push_sandbox_folder(folder) {
        return;
    }
    folder.bytes(DEFAULT_FOLDER_PREFIX.as_bytes()).decimal(process::user());
}

fn find_named_folder(folder: &mut Text, environment: Environment, is_first: bool) -> bool {
    if !is_first {
        loader::for_each_image(|other| {
            if other.folder_chosen.load(Relaxed) {
                // SAFETY: the loader's lock keeps writers out.
                folder.clear().bytes(unsafe { &*other.folder.get() }.as_bytes());
            }
        });
    }
    if folder.as_bytes().is_empty()
        && let Some(value) = environment.value(b"METABOL_DIR=")
    {
        // SAFETY: the value is a C string.
        unsafe { folder.c_string(value) };
    }
    !folder.as_bytes().is_empty()
}

/// Fills in the image, if the linker has laid it out as the runtime needs.
fn describe(image: &Image, table: &'static [u8]) -> Option<()> {
    let cells = loader::cells()?;
    let count = table.len() / size_of::<UnitEntry>();
    // SAFETY: the section is aligned, and any bytes are a valid entry.
    let units: &[UnitEntry] = unsafe { slice::from_raw_parts(table.as_ptr().cast(), count) };
    let mut slots = 0;
    for unit in units {
        let offset = cells_address(unit).wrapping_sub(cells.start);
        let fits =
            offset.is_multiple_of(8) && word_count(unit) * 8 <= cells.size.checked_sub(offset)?;
        if !fits || unit.version != UNIT_VERSION || unit.cell_kind > CELL_ORDER {
            return None;
        }
        if unit.cell_kind == CELL_COUNT {
            slots = (LANE_BYTES / cells.size.max(1)).clamp(MIN_SLOTS, MAX_SLOTS);
        }
    }
    image.cells.set(cells);
    let before_cells = size_of::<Header>() + table.len() + slots * size_of::<Slot>();
    image.shape.set(Shape {
        version: VERSION,
        build: build_id(Loaded::this().linker_build_id(), table),
        table_size: table.len() as u64,
        table_offset: (table.as_ptr() as usize).wrapping_sub(cells.start) as u64,
        cells_at: before_cells.next_multiple_of(PAGE) as u64,
        cells_size: cells.size as u64,
        slots: slots as u64,
        ..Shape::default()
    });
    image.units.set(Some(units));
    Some(())
}
