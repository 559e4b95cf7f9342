//! Puts a live file behind an image's cells.
//!
//! Any number of processes may create the same file at once, and any may be killed half way: all
//! write the same words, and whoever finds no magic finishes the job.

use core::slice;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use metabol_abi::live::{Header, MAGIC, Shape};
use metabol_abi::{EXTENSION, hash};

use crate::failure::Failure;
use crate::folder::Folder;
use crate::image::{Image, Section};
use crate::os::file::{self, File};
use crate::os::memory::{Mapping, Pages};
use crate::os::{Errno, process};
use crate::text::Text;

/// A damaged or foreign file is left alone, and the next name is tried.
const NAMES: u32 = 8;

/// Records in a live file of the folder at `path`, or else in memory, from where hits can still be
/// moved to a file or a snapshot. On failure, recording goes on where it was.
#[inline(never)]
pub fn attach(image: &Image, path: Option<&Text>, is_default: bool) -> Result<(), Failure> {
    // SAFETY: only the start and the holder of the loader's lock get here. Counting threads read
    // the shape meanwhile, but use none of the fields that change.
    let shape = unsafe { &mut *image.shape.as_ptr() };
    stamp(shape);
    let Some(path) = path else { return adopt(image, shape, None) };
    let folder = Folder::open(path, is_default)?;
    let mut name = Text::new();
    let mut first_failure = None;
    for attempt in 0..NAMES {
        name.clear().hexadecimal(&shape.build);
        for number in [shape.day as u32, writer_tag(shape, &folder), attempt] {
            name.byte(b'-').decimal(number);
        }
        name.bytes(EXTENSION.as_bytes());
        let adopted = open_sized(&folder, &name, shape.file_size())
            .and_then(|file| adopt(image, shape, Some((&file, &folder))));
        match adopted {
            Ok(()) => return Ok(()),
            Err(failure) if failure.rules_out_other_names() => return Err(failure),
            Err(failure) => _ = first_failure.get_or_insert(failure),
        }
    }
    first_failure.map_or(Ok(()), Err)
}

/// A mapping shared over NFS loses writes, so no two hosts may pick the same name.
fn writer_tag(shape: &Shape, folder: &Folder) -> u32 {
    (shape.host as u32).wrapping_add(folder.user)
}

fn stamp(shape: &mut Shape) {
    shape.day = process::today().into();
    shape.host = process::host_hash();
    // SAFETY: a shape has no padding, and the check is its last word.
    shape.check =
        hash(unsafe { slice::from_raw_parts((&raw const *shape).cast(), size_of::<Shape>() - 8) });
}

fn open_sized(folder: &Folder, name: &Text, size: u64) -> Result<File, Failure> {
    // A process that may not make a file this large can still map one that is there.
    let may_create = size <= file::size_limit();
    let opened = folder.open_file(name, if may_create { file::CREATE } else { 0 });
    if !may_create && !matches!(opened, Ok((_, 1..))) {
        return Err(Failure::of(c"over the file size limit")(Errno::TOO_LARGE));
    }
    let (file, found) = opened?;
    if found == 0 {
        file.prepare_for_mapping();
        file.set_size(size).map_err(Failure::of(c"cannot reserve space"))?;
    } else if found != size {
        return Err(Failure::foreign());
    }
    // This tells readers that the file is still in use, on whatever day it was started.
    file.try_lock_shared();
    Ok(file)
}

#[inline(never)]
fn adopt(image: &Image, shape: &Shape, place: Option<(&File, &Folder)>) -> Result<(), Failure> {
    let file = place.map(|(file, _)| file);
    let cannot_map = Failure::of(c"cannot map a file");
    let mapping = Mapping::shared(file, shape.file_size() as usize).map_err(&cannot_map)?;
    let start = mapping.0.start;
    if let Some(file) = file {
        reserve(file, Pages { start, size: shape.lane_at(0) as usize })
            .map_err(Failure::of(c"cannot reserve space"))?;
    }
    // SAFETY: the mapping starts with a header's worth of bytes, and any bytes are a valid one.
    let header = unsafe { &*(start as *const Header) };
    complete(header, shape, image, place.map(|(_, folder)| folder)).ok_or(Failure::foreign())?;

    let cells = image.cells.get();
    let launch = header.runs.fetch_add(1, Relaxed) as u32;
    let new = Section { start: start + shape.cells_at as usize, launch };
    cells.prepare_reads();
    // SAFETY: both copies are mapped.
    unsafe { image.carry(Section { start: cells.start, launch: image.launch.load(Relaxed) }, new) };
    for (pages, offset) in [(cells, shape.cells_at as usize), (image.header_page(), 0)] {
        // Units with no probe still prove that the image ran.
        if pages.size == 0 {
            continue;
        }
        // SAFETY: these pages hold nothing but the header and the cells, which are carried over.
        let replaced = unsafe {
            match file {
                Some(file) => pages.become_part_of(file, offset),
                None => pages.become_alias_of(start + offset),
            }
        };
        if let Err(errno) = replaced {
            header.runs.fetch_sub(1, Relaxed);
            return Err(cannot_map(errno));
        }
    }
    image.launch.store(launch, Relaxed);
    image.has_file.store(file.is_some(), Relaxed);
    image.attached.store(true, Release);
    Ok(())
}

/// A store to a page with no disk space behind it would raise `SIGBUS`.
fn reserve(file: &File, mapped: Pages) -> Result<(), Errno> {
    file.reserve(mapped.size).or_else(|errno| mapped.prepare_writes().map_err(|_| errno))
}

/// Checks that the file is this build's, and writes what its creators have not written yet.
fn complete(header: &Header, shape: &Shape, image: &Image, folder: Option<&Folder>) -> Option<()> {
    let magic = header.magic.load(Acquire);
    let expected = u64::from_ne_bytes(MAGIC);
    let unfinished = magic == 0;
    if !unfinished && magic != expected {
        return None;
    }
    let start = &raw const *header as usize;
    let table = image.units();
    for write in [false, unfinished] {
        for (from, to, size) in [
            (&raw const *shape as usize, &raw const header.shape as usize, size_of::<Shape>()),
            (table.as_ptr() as usize, start + size_of::<Header>(), size_of_val(table)),
        ] {
            for at in (0..size / 8).map(|word| word * 8) {
                // SAFETY: both are `size` bytes long and aligned, and the file's are mapped.
                let (wanted, word) =
                    unsafe { (*((from + at) as *const u64), &*((to + at) as *const AtomicU64)) };
                let found = word.load(Relaxed);
                if found != wanted && (found != 0 || !unfinished) {
                    return None;
                }
                if write {
                    word.store(wanted, Relaxed);
                }
            }
        }
        if !unfinished {
            return Some(());
        }
    }
    let id = process::random();
    let device = folder.map_or(id, |folder| folder.device(writer_tag(shape, folder)));
    _ = header.id.compare_exchange(0, id, Relaxed, Relaxed);
    _ = header.device.compare_exchange(0, device, Relaxed, Relaxed);
    header.magic.store(expected, Release);
    Some(())
}
