//! The functions behind `metabol.h`. Each serves every image of the process.

use core::sync::atomic::Ordering::{Acquire, Relaxed};

use metabol_abi::live::FORWARD_MAGIC;
use metabol_abi::{EXTENSION, hash};

use crate::failure::Failure;
use crate::folder::Folder;
use crate::image::{Image, Section};
use crate::os::file::{self, File};
use crate::os::loader::for_each_image;
use crate::os::memory::Mapping;
use crate::os::process::{self, Environment};
use crate::text::Text;
use crate::{snapshot, store};

hide!(
    "__metabol_api_",
    "__metabol_api_set_directory",
    "__metabol_api_snapshot",
    "__metabol_api_snapshot_file"
);

/// The pass refers to this, to pull this object from the archive.
#[unsafe(export_name = "__metabol_api_")]
static ANCHOR: u8 = 0;

#[unsafe(export_name = "__metabol_api_set_directory")]
unsafe extern "C" fn set_directory(given: *const u8) -> i32 {
    let mut path = Text::new();
    // SAFETY: the header asks for a C string.
    if unsafe { push_absolute(&mut path, given) }.is_none() {
        return -1;
    }
    let mut status = 0;
    for_each_image(|image| {
        if let Err(failure) = move_image(image, &path) {
            failure.explain(&path, Environment::current());
            status = -1;
        }
    });
    status
}

#[unsafe(export_name = "__metabol_api_snapshot")]
unsafe extern "C" fn snapshot_bytes(buffer: *mut u8, capacity: usize) -> usize {
    // SAFETY: the header asks for a buffer of that size.
    unsafe { snapshot::write(buffer, capacity) }
}

#[unsafe(export_name = "__metabol_api_snapshot_file")]
unsafe extern "C" fn snapshot_file(given: *const u8) -> i32 {
    let mut path = Text::new();
    // SAFETY: the header asks for a C string.
    unsafe { push_absolute(&mut path, given) }
        .and_then(|()| save_snapshot(&path))
        .map_or(-1, |()| 0)
}

/// The path must mean the same after a change of working folder, and to readers.
unsafe fn push_absolute(path: &mut Text, given: *const u8) -> Option<()> {
    // SAFETY: the caller passes a C string or null.
    unsafe {
        if *given.as_ref().filter(|&&first| first != 0)? != b'/' {
            file::push_working_folder(path).ok()?;
            path.byte(b'/');
        }
        path.c_string(given);
    }
    Some(())
}

fn move_image(image: &Image, path: &Text) -> Result<(), Failure> {
    // SAFETY: the loader's lock is held.
    let folder = unsafe { &mut *image.folder.get() };
    if image.units.get().is_some() {
        let old = image.attached.load(Acquire).then(|| image.window().ok()).flatten();
        let (had_file, old_launch) = (image.has_file.load(Relaxed), image.launch.load(Relaxed));
        let old_id = image.header().id.load(Relaxed);
        store::attach(image, Some(path), false)?;
        if had_file && image.header().id.load(Relaxed) != old_id {
            _ = leave_pointer(image, folder, path);
        }
        if let Some(move_lanes) = image.move_lanes.get() {
            move_lanes();
        }
        if let Some(old) = old {
            // Other threads went on hitting the old cells until the new ones took their place.
            let from = Section { start: old.cells(None).start, launch: old_launch };
            let to = Section { start: image.cells.get().start, launch: image.launch.load(Relaxed) };
            // SAFETY: both copies are mapped.
            unsafe { image.carry(from, to) };
            // A run with hardly any hits would make the rest of the program look dead.
            _ = old.header().runs.fetch_update(Relaxed, Relaxed, |runs| runs.checked_sub(1));
        }
    }
    folder.clear().bytes(path.as_bytes());
    image.folder_chosen.store(true, Relaxed);
    Ok(())
}

/// Tells readers of the old folder where the run went on.
fn leave_pointer(image: &Image, old_folder: &Text, path: &Text) -> Option<()> {
    let build = image.shape.get().build;
    let mut text = Text::new();
    text.hexadecimal(&build).bytes(b"-moved-").hexadecimal(&hash(path.as_bytes()).to_le_bytes());
    text.bytes(EXTENSION.as_bytes());
    let size = (FORWARD_MAGIC.len() + build.len() + path.as_bytes().len()) as u64;
    if size > file::size_limit() {
        return None;
    }
    let (file, found) =
        Folder::open(old_folder, false).ok()?.open_file(&text, file::CREATE).ok()?;
    // Racing writers put the same bytes in the same place.
    if found != size {
        file.write(text.clear().bytes(&FORWARD_MAGIC).bytes(&build).as_bytes()).ok()?;
        file.write(path.as_bytes()).ok()?;
    }
    Some(())
}

fn save_snapshot(path: &Text) -> Option<()> {
    let mut capacity = crate::cpu::PAGE;
    let (buffer, size) = loop {
        let buffer = Mapping::shared(None, capacity).ok()?;
        // SAFETY: the mapping has that size.
        let size = unsafe { snapshot::write(buffer.0.start as *mut u8, capacity) };
        if size <= capacity {
            break (buffer, size);
        }
        capacity = size;
    };
    if size as u64 > file::size_limit() || file::is_special(path) {
        return None;
    }
    let mut draft = Text::new();
    draft.bytes(path.as_bytes()).byte(b'.').decimal((process::random() >> 32) as u32);
    let file = File::open(None, &draft, file::READ_WRITE | file::CREATE | file::EXCLUSIVE).ok()?;
    // SAFETY: the snapshot fills that much of the mapping.
    let bytes = unsafe { core::slice::from_raw_parts(buffer.0.start as *const u8, size) };
    let saved = file.write(bytes).and_then(|()| file::rename(&draft, path));
    saved.inspect_err(|_| file::remove(&draft)).ok()
}
