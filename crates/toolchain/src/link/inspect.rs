//! Tells whether a linker input holds compiled code that skipped the pass.
//!
//! Invariant: doubt counts as plain, which can only turn a dead verdict into an unobserved one.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use memchr::memmem;
use memmap2::Mmap;
use metabol_abi::unit::{CELLS_SYMBOL_PREFIX, MAP_SECTION, UNITS_SECTION};
use metabol_map::{Entry, PlainInput, RUST_OBJECT};
use object::read::archive::ArchiveFile;
use object::{
    BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, SectionKind, SymbolKind,
};

const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// Adds the plain parts of an object, archive or shared library to `plain`.
pub fn file(path: &Path, plain: &mut Vec<PlainInput>) {
    let Some(bytes) = map(path) else { return };
    // Any processor of a fat file may be the one that is linked.
    for bytes in metabol_image::slices(&bytes).unwrap_or_default() {
        thin_file(path, bytes, plain);
    }
}

fn thin_file(path: &Path, bytes: &[u8], plain: &mut Vec<PlainInput>) {
    let name = file_name(path);
    let Ok(archive) = ArchiveFile::parse(bytes) else {
        plain.extend(inherited_from_dylib(path, bytes));
        return code(name, bytes, plain);
    };
    let is_rust = |name: &[u8]| name.ends_with(RUST_OBJECT.as_bytes());
    // A Rust static library holds all its dependencies. If the launcher compiled its own crate, it
    // passed over only those that can hold no watched code. The launcher for rustc judges rlibs.
    let own_crate = name.trim_start_matches("lib").split(['.', '-']).next().unwrap_or_default();
    let is_vouched_for = name.ends_with(".rlib")
        || archive.members().map_while(Result::ok).any(|member| {
            is_rust(member.name())
                && member.name().split(|byte| b".-".contains(byte)).next()
                    == Some(own_crate.as_bytes())
                && member.data(&*bytes).is_ok_and(crate::guest::is_instrumented)
        });
    let members = archive.members().map_while(Result::ok);
    for member in members.filter(|member| !(is_vouched_for && is_rust(member.name()))) {
        let member_path = Path::new(OsStr::from_bytes(member.name()));
        let name = format!("{name}({})", file_name(member_path));
        if !member.is_thin() {
            code(name, member.data(bytes).unwrap_or_default(), plain);
        } else if let Some(bytes) = map(&path.with_file_name(member_path)) {
            code(name, &bytes, plain);
        }
    }
}

/// What a file in a build folder turns out to be.
pub enum Product {
    Instrumented,
    Plain,
}

/// `None` if the file holds no compiled code.
pub fn product(path: &Path) -> Option<Product> {
    let bytes = map(path)?;
    match object::File::parse(&*bytes) {
        Ok(object) if is_instrumented(&object) => return Some(Product::Instrumented),
        Err(_) if bytes.starts_with(b"#!") => return None,
        _ => {}
    }
    let mut plain = Vec::new();
    file(path, &mut plain);
    if plain.is_empty() {
        memmem::find(&bytes, CELLS_SYMBOL_PREFIX.as_bytes()).map(|_| Product::Instrumented)
    } else {
        Some(Product::Plain)
    }
}

fn code(name: String, bytes: &[u8], plain: &mut Vec<PlainInput>) {
    let holds = |text: &str| memmem::find(bytes, text.as_bytes()).is_some();
    let only_c = match object::File::parse(bytes) {
        Ok(object) if is_instrumented(&object) => return plain.extend(inherited(&object)),
        Ok(object) => match origin(&object) {
            Origin::NoCompiledCode => return,
            origin => origin == Origin::C,
        },
        // Bitcode keeps the names of its symbols as plain bytes.
        Err(_) if is_bitcode(bytes) => {
            if holds(CELLS_SYMBOL_PREFIX) {
                return;
            }
            false
        }
        // A linker script may bring in anything.
        Err(_) if ["INPUT(", "INPUT (", "GROUP(", "GROUP ("].into_iter().any(holds) => false,
        Err(_) => return,
    };
    plain.push(PlainInput { name, only_c });
}

pub fn is_bitcode(bytes: &[u8]) -> bool {
    BITCODE_MAGICS.iter().any(|magic| bytes.starts_with(magic))
}

fn is_instrumented(object: &object::File) -> bool {
    let underscores = usize::from(object.format() == BinaryFormat::MachO);
    let is_cells = |name: &[u8]| {
        name.get(underscores..).is_some_and(|name| name.starts_with(CELLS_SYMBOL_PREFIX.as_bytes()))
    };
    object.section_by_name(UNITS_SECTION).is_some_and(|units| units.size() > 0)
        || object.section_by_name(metabol_abi::mach_o::UNITS_SECTION).is_some()
        || (object.kind() == ObjectKind::Relocatable
            && object.section_by_name(MAP_SECTION).is_some())
        || object.symbols().any(|s| !s.is_undefined() && s.name_bytes().is_ok_and(is_cells))
}

/// A shared library's plain inputs run in this program too. Its record is its first frame.
fn inherited(object: &object::File) -> Vec<PlainInput> {
    let first_entry = || {
        let section = object.section_by_name(MAP_SECTION)?.data().ok()?;
        metabol_map::frames(section).ok()?.first()?.decode().ok()
    };
    match (object.kind() == ObjectKind::Dynamic).then(first_entry).flatten() {
        Some(Entry::Link(link)) => link.plain_inputs,
        _ => Vec::new(),
    }
}

/// A dylib's record is in its saved map. One that cannot be found may have said anything.
fn inherited_from_dylib(path: &Path, bytes: &[u8]) -> Vec<PlainInput> {
    let is_ours = |object: object::File| {
        (object.format(), object.kind()) == (BinaryFormat::MachO, ObjectKind::Dynamic)
            && is_instrumented(&object)
    };
    if !object::File::parse(bytes).is_ok_and(is_ours) {
        return Vec::new();
    }
    let links = metabol_image::Image::open_all(path, &[]).ok().and_then(|images| {
        images.iter().map(metabol_image::Image::link_record).collect::<Option<Vec<_>>>()
    });
    match links {
        Some(links) => links.into_iter().flat_map(|link| link.plain_inputs).collect(),
        None => vec![PlainInput { name: file_name(path), only_c: false }],
    }
}

#[derive(PartialEq)]
enum Origin {
    /// Assembly, or data alone.
    NoCompiledCode,
    C,
    Unknown,
}

/// Compilers name their source in a file symbol and sign the `.comment` section; assemblers seldom
/// do either.
fn origin(object: &object::File) -> Origin {
    let has_code = object.sections().any(|section| {
        let is_gcc_lto = section.name().is_ok_and(|name| name.starts_with(".gnu.lto_"));
        is_gcc_lto || (section.kind() == SectionKind::Text && section.size() > 0)
    });
    let (mut from_c, mut from_other) = (false, false);
    for symbol in object.symbols().chain(object.dynamic_symbols()) {
        let name = symbol.name_bytes().unwrap_or_default();
        if symbol.kind() != SymbolKind::File {
            from_other |= name.starts_with(b"_Z") && !symbol.is_undefined();
        } else if !name.is_empty() {
            match name.rsplit(|&byte| byte == b'.').next() {
                Some(b"c") => from_c = true,
                // The GNU linker names a nameless input by its object file.
                Some(b"s" | b"S" | b"asm" | b"o") => {}
                _ => from_other = true,
            }
        }
    }
    let is_shared = object.kind() != ObjectKind::Relocatable;
    // Nothing in Mach-O tells an assembler from a compiler.
    let is_signed =
        object.section_by_name(".comment").is_some() || object.format() == BinaryFormat::MachO;
    match (from_c, from_other) {
        _ if !has_code && !is_shared => Origin::NoCompiledCode,
        (true, false) => Origin::C,
        (false, false) if !is_signed && !is_shared => Origin::NoCompiledCode,
        _ => Origin::Unknown,
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

#[allow(unsafe_code)]
fn map(path: &Path) -> Option<Mmap> {
    // Opening a pipe could block.
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    // SAFETY: a build does not change a link's inputs while it runs; linkers map them as well.
    unsafe { Mmap::map(&file) }.ok()
}
