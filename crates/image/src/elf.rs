//! What metabol needs of an ELF file.

use std::borrow::Cow;
use std::mem::offset_of;
use std::path::Path;

use metabol_abi::unit::{MAP_SECTION, RUNTIME_SYMBOL, UNIT_VERSION, UNITS_SECTION, UnitEntry};
use metabol_evidence::BuildId;
use metabol_map::UnitId;
use object::read::elf::{Dyn, ElfFile64, ProgramHeader};
use object::{Endianness, Object, ObjectKind, ObjectSection, ObjectSymbol, elf};

use crate::{Fault, ImageError, MapBytes, at, map_file};

type Elf<'a> = ElfFile64<'a, Endianness>;

pub(crate) struct Binary {
    pub gnu_build_id: Vec<u8>,
    pub unit_table: Vec<u8>,
    pub is_library: bool,
    /// False too if there is no symbol table to tell.
    pub has_runtime: bool,
    pub exports: Vec<Box<str>>,
    pub map: Option<MapBytes>,
}

pub(crate) fn read(path: &Path) -> Result<Binary, ImageError> {
    map_file(path).map_err(Fault::Io).and_then(parse).map_err(at(path))
}

fn parse(bytes: memmap2::Mmap) -> Result<Binary, Fault> {
    let file = match bytes[..] {
        [0x7f, b'E', b'L', b'F', ..] => Elf::parse(&*bytes)?,
        [b'#', b'!', ..] => return Err(Fault::Script),
        _ if bytes.starts_with(b"!<") => return Err(Fault::NotLinked),
        _ => return Err(Fault::NotBinary),
    };
    let is_library = match file.kind() {
        ObjectKind::Executable => false,
        ObjectKind::Dynamic => !is_program(&file)?,
        ObjectKind::Relocatable => return Err(Fault::NotLinked),
        _ => return Err(Fault::NotBinary),
    };
    let table = file.section_by_name(UNITS_SECTION).map(|section| section.data()).transpose()?;
    let mut binary = Binary {
        gnu_build_id: file.build_id()?.unwrap_or_default().to_vec(),
        unit_table: table.unwrap_or_default().to_vec(),
        is_library,
        has_runtime: has_runtime(&file),
        exports: if is_library { exports(&file) } else { Vec::new() },
        map: None,
    };
    if let Some(section) = file.section_by_name(MAP_SECTION) {
        let start = section.file_range().unwrap_or_default().0 as usize;
        binary.map = match section.uncompressed_data()? {
            Cow::Borrowed([]) => None,
            Cow::Borrowed(data) => {
                let range = start..start + data.len();
                Some(MapBytes::Mapped(bytes, range))
            }
            Cow::Owned(data) => Some(MapBytes::Unpacked(data)),
        };
    }
    Ok(binary)
}

/// A position-independent program has a library's file type, but names a loader or sets a flag.
fn is_program(file: &Elf<'_>) -> object::Result<bool> {
    let (endian, data) = (file.endian(), file.data());
    for segment in file.elf_program_headers() {
        let is_pie = segment.dynamic(endian, data)?.unwrap_or_default().iter().any(|entry| {
            entry.d_tag(endian) == elf::DT_FLAGS_1 && entry.d_val(endian) & elf::DF_1_PIE.0 != 0
        });
        if is_pie || segment.p_type(endian) == elf::PT_INTERP {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_runtime(file: &Elf<'_>) -> bool {
    file.symbols().any(|symbol| symbol.is_definition() && symbol.name() == Ok(RUNTIME_SYMBOL))
}

fn exports(file: &Elf<'_>) -> Vec<Box<str>> {
    let defined = file.dynamic_symbols().filter(|symbol| symbol.is_definition());
    defined.filter_map(|symbol| symbol.name().ok().map(Box::from)).collect()
}

impl Binary {
    pub fn build(&self) -> BuildId {
        BuildId(metabol_abi::build_id(&self.gnu_build_id, &self.unit_table))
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
