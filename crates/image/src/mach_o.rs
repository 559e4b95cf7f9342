//! What metabol needs of a Mach-O file, thin or fat.

use metabol_abi::mach_o::{MAP_SECTION, UNITS_SECTION};
use metabol_abi::unit::RUNTIME_SYMBOL;
use object::read::macho::{FatArch, MachHeader, MachOFatFile, MachOFile64};
use object::{Endianness, FileKind, Object, ObjectSection, ObjectSymbol, macho};

use crate::binary::Binary;
use crate::{Fault, MapBytes};

/// The files that a fat file holds, or else the bytes themselves.
pub fn slices(bytes: &[u8]) -> object::Result<Vec<&[u8]>> {
    fn of_fat<Arch: FatArch>(bytes: &[u8]) -> object::Result<Vec<&[u8]>> {
        MachOFatFile::<Arch>::parse(bytes)?.arches().iter().map(|arch| arch.data(bytes)).collect()
    }
    match FileKind::parse(bytes) {
        Ok(FileKind::MachOFat32) => of_fat::<macho::FatArch32>(bytes),
        Ok(FileKind::MachOFat64) => of_fat::<macho::FatArch64>(bytes),
        _ => Ok(vec![bytes]),
    }
}

/// A debug file keeps only the UUID of its binary, so it has no unit table.
pub(crate) fn parse(bytes: &[u8]) -> Result<Binary, Fault> {
    let file = MachOFile64::<Endianness>::parse(bytes)?;
    let linker_build_id = file.mach_uuid()?.map_or(Vec::new(), Vec::from);
    let is_library = match file.macho_header().filetype(file.endian()) {
        macho::MH_EXECUTE => false,
        macho::MH_DYLIB | macho::MH_BUNDLE => true,
        macho::MH_DSYM => {
            return Ok(Binary { linker_build_id, is_debug_file: true, ..Binary::default() });
        }
        macho::MH_OBJECT => return Err(Fault::NotLinked),
        _ => return Err(Fault::NotBinary),
    };
    let data = |name| file.section_by_name(name).map_or(Ok(&[][..]), |section| section.data());
    let defined = || file.symbols().filter(|symbol| symbol.is_definition());
    let exported = defined().filter(|symbol| is_library && symbol.is_global());
    let map = data(MAP_SECTION)?;
    Ok(Binary {
        linker_build_id,
        unit_table: data(UNITS_SECTION)?.to_vec(),
        is_library,
        is_debug_file: false,
        has_runtime: defined().any(|symbol| source_name(&symbol) == Some(RUNTIME_SYMBOL)),
        exports: exported.filter_map(|symbol| source_name(&symbol).map(Box::from)).collect(),
        map: (!map.is_empty()).then(|| MapBytes::Unpacked(map.to_vec())),
    })
}

fn source_name<'a>(symbol: &impl ObjectSymbol<'a>) -> Option<&'a str> {
    symbol.name().ok()?.strip_prefix('_')
}
