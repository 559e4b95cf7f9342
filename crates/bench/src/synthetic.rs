//! A binary of a million functions, with sources and evidence. Its maps are encoded directly,
//! which is far quicker than compiling it.
//!
//! Each function has a test, an arm and an end. Within a file they form a binary tree of calls, and
//! every eighth also calls into the next file. Two fifths ran, and half of those took their arm.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use metabol_abi::packed::{Output, Source, Writer};
use metabol_abi::unit::{CELL_SEEN, MAP_SECTION, RUNTIME_SYMBOL, UNIT_VERSION, UNITS_SECTION};
use metabol_flow::{Node, Stop, Watch};
use metabol_image::Image;
use metabol_map::{
    Code, Entry, Extent, FileId, Function, Line, Link, Linkage, Probe, Scope, SiteId, SourceFile,
    Symbol, SymbolHash, SymbolId, SymbolKind, Unit, Use, source_digest,
};
use metabol_workloads::process;

const UNITS: u32 = 2000;
const FUNCTIONS_PER_UNIT: u32 = 500;
const LIVE_PER_UNIT: u32 = 200;
const BLOCKS: u32 = 3;
const LINES: u32 = 6;
const CALLS_AWAY_EVERY: u32 = 8;
const EDITED_EVERY: u32 = 10;

/// Writes `app`, its sources and the evidence file `runs`.
pub fn generate(folder: &Path) -> Result<()> {
    let image = link(folder, UNITS, |_| 0)?;
    let source = Source { id: 1, device: 1, first_day: 20_000, last_day: 20_000, runs: 1 };
    let evidence = pack(&image, [source], |probe| {
        let (function, is_arm) = (probe as u32 / 2, probe % 2 == 1);
        function < if is_arm { LIVE_PER_UNIT / 2 } else { LIVE_PER_UNIT }
    });
    Ok(fs::write(folder.join("runs"), evidence)?)
}

/// Writes `app` and its sources. Each unit has a thousand probes. `edition` is given a unit's number,
/// and when its answer changes so does the body of every tenth function there.
pub fn link(folder: &Path, units: u32, edition: impl Fn(u32) -> u32) -> Result<Image> {
    fs::create_dir_all(folder.join("src"))?;
    let mut map = Entry::Link(Link::default()).encode().1;
    let mut assembly = format!(".globl main, {RUNTIME_SYMBOL}\nmain:\n{RUNTIME_SYMBOL}: ret\n");
    let mut ids = Vec::new();
    for number in 0..units {
        let (path, text) = (format!("src/{number}.cpp"), format!("// File {number}\n"));
        fs::write(folder.join(&path), &text)?;
        let file = SourceFile { path: path.into(), digest: Some(source_digest(text.as_bytes())) };
        let unit = unit(number, units, edition(number), file);
        for Function { symbol, .. } in &unit.functions {
            writeln!(assembly, ".type {symbol},@function; .size {symbol},32; {symbol}: .zero 32")?;
        }
        let probes = unit.probes.len() as u32;
        let (id, frame) = Entry::Unit(unit).encode();
        map.extend(frame);
        ids.push((id.0, probes));
    }
    writeln!(assembly, ".section {MAP_SECTION}\n.incbin \"map\"\n.section {UNITS_SECTION},\"a\"")?;
    for (id, probes) in &ids {
        writeln!(assembly, ".quad {id}, 0; .long {probes}; .short {CELL_SEEN}, {UNIT_VERSION}")?;
    }
    fs::write(folder.join("map"), map)?;
    fs::write(folder.join("app.s"), assembly)?;
    let link = ["-fuse-ld=lld", "app.s", "-o", "app"];
    process::output(Command::new("clang-22").args(link).current_dir(folder))?;
    Ok(Image::open(&folder.join("app"), &[])?)
}

/// A packed file. `was_hit` is given each probe's index in its unit.
pub fn pack(
    image: &Image,
    sources: impl IntoIterator<Item = Source>,
    mut was_hit: impl FnMut(usize) -> bool,
) -> Vec<u8> {
    let mut evidence = Writer::new(Bytes(Vec::new()));
    evidence.build(&image.build.0);
    sources.into_iter().for_each(|source| evidence.source(&source));
    for &(id, probes) in &image.units {
        evidence.unit(id.0, CELL_SEEN, probes, |probe| was_hit(probe).then_some(1));
    }
    evidence.finish().0
}

fn symbol(unit: u32, function: u32) -> String {
    format!("_ZN7project10module{unit:04}11function{function:03}Ei")
}

fn unit(number: u32, units: u32, edition: u32, file: SourceFile) -> Unit {
    let mut unit = Unit { files: vec![file], ..Unit::default() };
    let references = &mut unit.references;
    let mut declared = Vec::new();
    for index in 0..FUNCTIONS_PER_UNIT {
        let line = |offset: u32| Line { file: FileId(0), number: index * LINES + offset + 1 };
        let (entry, arm) = (SiteId(index * BLOCKS), SiteId(index * BLOCKS + 1));
        let node = |successors: &[u32], stop, watch| Node {
            successors: successors.to_vec(),
            cleanup: None,
            stop,
            watch,
        };
        let edits = if index % EDITED_EVERY == 0 { edition } else { 0 };
        let name = symbol(number, index);
        let hash = SymbolHash::of(name.as_bytes());
        unit.functions.push(Function {
            symbol: name,
            place: line(0),
            linkage: Linkage::External,
            scope: Scope::Watched,
            generated: false,
            traceless: None,
            body: u64::from(number * FUNCTIONS_PER_UNIT + index) | u64::from(edits) << 32,
            baseline_day: None,
            graph: vec![
                node(&[1, 2], Stop::Never, Watch::Marked),
                node(&[2], Stop::Call, Watch::Marked),
                node(&[], Stop::Never, Watch::Inferred),
            ],
            lines: vec![vec![line(1)], vec![line(2), line(3)], vec![line(4)]],
        });
        unit.probes.extend([entry, arm].map(|site| Probe { proves: vec![site], permits: vec![] }));

        let kind = SymbolKind::Function(index);
        references.symbols.push(Symbol { hash: Some(hash), is_local: false, kind });
        let mut callees = Vec::from_iter(2 * index + 1..FUNCTIONS_PER_UNIT.min(2 * index + 3));
        if index % CALLS_AWAY_EVERY == 0 {
            callees.push(FUNCTIONS_PER_UNIT + declared.len() as u32);
            let away = symbol((number + 1) % units, index + 1);
            let hash = Some(SymbolHash::of(away.as_bytes()));
            declared.push(Symbol { hash, is_local: false, kind: SymbolKind::Declared });
        }
        let call = |callee| Use { site: arm, line: line(2), symbol: SymbolId(callee) };
        references.uses.extend(callees.into_iter().map(call));
        let extents = [entry, arm].map(|site| Extent { sites: vec![site], parent: 0, bytes: 16 });
        references.code.push(Code { symbol: SymbolId(index), hash, extents: extents.to_vec() });
    }
    references.symbols.extend(declared);
    unit
}

struct Bytes(Vec<u8>);

impl Output for Bytes {
    fn push(&mut self, byte: u8) {
        self.0.push(byte);
    }

    fn written(&self) -> &[u8] {
        &self.0
    }
}
