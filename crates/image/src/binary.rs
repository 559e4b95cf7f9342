//! What metabol needs of a linked file, in any format.

use std::mem::offset_of;
use std::path::Path;

use metabol_abi::unit::{UNIT_VERSION, UnitEntry};
use metabol_evidence::BuildId;
use metabol_map::UnitId;

use crate::{Fault, ImageError, MapBytes, at, dsym, elf, mach_o, map_file};

#[derive(Default)]
pub(crate) struct Binary {
    /// The GNU build id, or the Mach-O UUID.
    pub linker_build_id: Vec<u8>,
    pub unit_table: Vec<u8>,
    pub is_library: bool,
    /// It is from a dSYM bundle, and knows only the linker's build id.
    pub is_debug_file: bool,
    /// False too if there is no symbol table to tell.
    pub has_runtime: bool,
    pub exports: Vec<Box<str>>,
    pub map: Option<MapBytes>,
}

/// One binary for each processor in the file, and at least one.
pub(crate) fn read_all(path: &Path) -> Result<Vec<Binary>, ImageError> {
    map_file(&dsym::debug_file(path)).map_err(Fault::Io).and_then(parse).map_err(at(path))
}

/// The file's first binary, as one link makes no more.
pub(crate) fn read(path: &Path) -> Result<Binary, ImageError> {
    Ok(read_all(path)?.swap_remove(0))
}

fn parse(bytes: memmap2::Mmap) -> Result<Vec<Binary>, Fault> {
    if bytes.starts_with(b"\x7fELF") {
        return Ok(vec![elf::parse(bytes)?]);
    }
    let parse_slice = |slice: &[u8]| match slice {
        [0xcf, 0xfa, 0xed, 0xfe, ..] => mach_o::parse(slice),
        [b'#', b'!', ..] => Err(Fault::Script),
        [b'!', b'<', ..] => Err(Fault::NotLinked),
        _ => Err(Fault::NotBinary),
    };
    match mach_o::slices(&bytes)? {
        slices if slices.is_empty() => Err(Fault::NotBinary),
        slices => slices.into_iter().map(parse_slice).collect(),
    }
}

impl Binary {
    pub fn build(&self) -> BuildId {
        BuildId(metabol_abi::build_id(&self.linker_build_id, &self.unit_table))
    }

    pub fn units(&self) -> Result<Vec<(UnitId, u32)>, Fault> {
        let (entries, rest) = self.unit_table.as_chunks::<{ size_of::<UnitEntry>() }>();
        if entries.is_empty() {
            return Err(Fault::NotInstrumented);
        }
        let unit = |entry: &[u8; _]| {
            let version =
                u16::from_le_bytes(*entry[offset_of!(UnitEntry, version)..].first_chunk()?);
            let id = u64::from_le_bytes(*entry[offset_of!(UnitEntry, id)..].first_chunk()?);
            let probes = u32::from_le_bytes(*entry[offset_of!(UnitEntry, probes)..].first_chunk()?);
            (version == UNIT_VERSION && rest.is_empty()).then_some((UnitId(id), probes))
        };
        entries.iter().map(unit).collect::<Option<_>>().ok_or(Fault::UnitTable)
    }
}
