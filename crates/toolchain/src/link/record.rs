//! Writes the object that carries a link's record into the map.

use anyhow::{Result, bail};
use metabol_abi::unit::MAP_SECTION;
use metabol_map::{Entry, Link};
use object::write::Object;
use object::{Architecture, BinaryFormat, Endianness, SectionKind, elf};

pub fn object(target: &str, link: Link) -> Result<Vec<u8>> {
    // The linker keeps a hardening feature only if every object claims it. Having no code, this
    // one can claim all: IBT and SHSTK; or BTI, PAC and GCS.
    let (architecture, property, features) = match target.split('-').next() {
        Some("x86_64") => (Architecture::X86_64, elf::GNU_PROPERTY_X86_FEATURE_1_AND, 0b11),
        Some("aarch64") => (Architecture::Aarch64, elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND, 0b111),
        _ => bail!("cannot link for {target}; link that target with the plain compiler"),
    };
    let mut object = Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
    let map = object.add_section(Vec::new(), MAP_SECTION.into(), SectionKind::Debug);
    object.set_section_data(map, Entry::Link(link).encode().1, 1);
    // Without this note, the GNU linker makes the stack executable.
    object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
    object.add_elf_gnu_property_u32(property, features);
    Ok(object.write()?)
}
