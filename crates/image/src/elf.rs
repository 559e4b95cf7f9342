//! What metabol needs of an ELF file.

use std::borrow::Cow;

use metabol_abi::unit::{MAP_SECTION, RUNTIME_SYMBOL, UNITS_SECTION};
use object::read::elf::{Dyn, ElfFile64, ProgramHeader};
use object::{Endianness, Object, ObjectKind, ObjectSection, ObjectSymbol, elf};

use crate::binary::Binary;
use crate::{Fault, MapBytes};

type Elf<'a> = ElfFile64<'a, Endianness>;

pub(crate) fn parse(bytes: memmap2::Mmap) -> Result<Binary, Fault> {
    let file = Elf::parse(&*bytes)?;
    let is_library = match file.kind() {
        ObjectKind::Executable => false,
        ObjectKind::Dynamic => !is_program(&file)?,
        ObjectKind::Relocatable => return Err(Fault::NotLinked),
        _ => return Err(Fault::NotBinary),
    };
    let table = file.section_by_name(UNITS_SECTION).map(|section| section.data()).transpose()?;
    let mut binary = Binary {
        linker_build_id: file.build_id()?.unwrap_or_default().to_vec(),
        unit_table: table.unwrap_or_default().to_vec(),
        is_library,
        has_runtime: has_runtime(&file),
        exports: if is_library { exports(&file) } else { Vec::new() },
        is_debug_file: false,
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
