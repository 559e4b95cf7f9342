//! The rules, on maps built by hand.

use metabol_flow::{Node, Stop, Watch};
use metabol_map::{
    Day, FileId, Line, Link, Linkage, PlainInput, Probe, Record, Scope, SiteId, SourceFile, Unit,
};

use crate::Status::{Dead, Known, Live, Unobserved};
use crate::*;

const FILES: [&str; 5] = ["main.cpp", "other.cpp", "inline.h", "grammar.y", "copy/inline.h"];
const MAIN: u32 = 0;
const OTHER: u32 = 1;
const HEADER: u32 = 2;
const GRAMMAR: u32 = 3;
const HEADER_COPY: u32 = 4;

/// `if (..) call(); return;` on lines 11 to 13, declared on line 10. The entry and the arm are marked.
fn function(symbol: &str, file: u32, linkage: Linkage) -> metabol_map::Function {
    let line = |number| Line { file: FileId(file), number };
    let node = |successors: &[u32], watch| Node {
        successors: successors.to_vec(),
        cleanup: None,
        stop: Stop::Call,
        watch,
    };
    metabol_map::Function {
        symbol: symbol.to_owned(),
        place: line(10),
        linkage,
        scope: Scope::Watched,
        generated: false,
        traceless: None,
        body: 1,
        baseline_day: None,
        graph: vec![
            node(&[1, 2], Watch::Marked),
            node(&[2], Watch::Marked),
            node(&[], Watch::Inferred),
        ],
        lines: vec![vec![line(11)], vec![line(12)], vec![line(13)]],
    }
}

fn unit(function: metabol_map::Function) -> Unit {
    Unit {
        record: Record::Seen,
        files: FILES.iter().map(|&path| SourceFile { path: path.into(), digest: None }).collect(),
        functions: vec![function],
        probes: [0, 1].map(|site| Probe { proves: vec![SiteId(site)], permits: vec![] }).into(),
        ..Unit::default()
    }
}

/// A program that the launcher linked and that ran. Each function has a unit and two cells.
fn program<const N: usize>(units: [(metabol_map::Function, [u64; 2]); N]) -> Binary {
    program_of(units.map(|(function, cells)| (unit(function), cells)))
}

fn program_of<const N: usize>(units: [(Unit, [u64; 2]); N]) -> Binary {
    Binary {
        has_runtime: true,
        has_evidence: true,
        link: Some(Link::default()),
        units: units.map(|(unit, cells)| observe(unit, Some(&cells))).into(),
        ..Binary::default()
    }
}

fn judged<const N: usize>(binaries: [Binary; N]) -> Verdicts {
    let units = binaries.iter().map(|binary| binary.units.len()).sum();
    let original = vec![MAIN, OTHER, HEADER, GRAMMAR, HEADER];
    judge(binaries.into(), &FileTable { of_unit: vec![(0..5).collect(); units], original })
}

fn lines(verdicts: &Verdicts, file: u32) -> Vec<Status> {
    verdicts.lines[file as usize].iter().map(|line| line.status).collect()
}

fn statuses(verdicts: &Verdicts) -> Vec<Status> {
    verdicts.functions.iter().map(|function| function.status).collect()
}

#[test]
fn a_probe_proves_or_only_permits() {
    let mut hoisted = unit(function("f", MAIN, Linkage::External));
    assert_eq!(
        lines(&judged([program_of([(hoisted.clone(), [1, 0])])]), MAIN),
        [Live, Live, Dead, Live]
    );
    hoisted.probes[0].permits.push(SiteId(1));
    let verdicts = judged([program_of([(hoisted, [1, 0])])]);
    assert_eq!(lines(&verdicts, MAIN), [Live, Live, Unobserved(Doubt::Unprobed), Live]);
}

#[test]
fn one_symbol_in_two_files_is_two_functions_unless_the_linker_picks_one() {
    for (linkage, loser) in
        [(Linkage::Weak, Dead), (Linkage::Internal, Dead), (Linkage::Shared, Live)]
    {
        let copies =
            [(function("f", MAIN, linkage), [1, 1]), (function("f", OTHER, linkage), [0, 0])];
        let verdicts = judged([program(copies)]);
        assert_eq!(statuses(&verdicts), [Live, loser]);
        assert_eq!(lines(&verdicts, OTHER), [loser; 4]);
    }
}

#[test]
fn an_inline_function_that_lost_to_another_text_is_not_dead() {
    let loser = metabol_map::Function { body: 2, ..function("f", OTHER, Linkage::Shared) };
    let verdicts =
        judged([program([(function("f", MAIN, Linkage::Shared), [1, 0]), (loser, [0, 0])])]);
    assert_eq!(lines(&verdicts, OTHER), [Unobserved(Doubt::OtherCopy); 4]);
}

#[test]
fn a_copied_header_shares_its_originals_verdicts() {
    let copy = |file| function("f", file, Linkage::Internal);
    let verdicts = judged([program([(copy(HEADER), [0, 0]), (copy(HEADER_COPY), [1, 0])])]);
    assert_eq!(lines(&verdicts, HEADER), [Live, Live, Dead, Live]);
}

#[test]
fn a_template_is_dead_only_if_every_instantiation_is() {
    let instance = |symbol| function(symbol, HEADER, Linkage::Shared);
    let verdicts =
        judged([program([(instance("_Z1fIdEvv"), [0, 0]), (instance("_Z1fIiEvv"), [1, 0])])]);
    assert_eq!(statuses(&verdicts), [Dead, Live]);
    let [definition] = verdicts.definitions().collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(definition.status(), Live);
    let ranges: Vec<_> =
        verdicts.ranges(definition).iter().map(|it| (it.first.line, it.last, it.status)).collect();
    assert_eq!(ranges, [(10, 11, Live), (12, 12, Dead), (13, 13, Live)]);
}

#[test]
fn destructor_variants_share_a_verdict_and_generated_code_is_no_definition() {
    let variant = |symbol| function(symbol, MAIN, Linkage::External);
    let thunk =
        metabol_map::Function { generated: true, ..function("thunk", OTHER, Linkage::External) };
    let verdicts = judged([program([
        (variant("_ZN1AD0Ev"), [0, 0]),
        (variant("_ZN1AD2Ev"), [1, 0]),
        (thunk, [0, 0]),
    ])]);
    assert_eq!(statuses(&verdicts), [Live, Live, Dead]);
    assert_eq!(verdicts.definitions().count(), 1);
    assert_eq!(lines(&verdicts, OTHER), [Dead; 4]);
}

#[test]
fn a_functions_own_traits_cast_doubt() {
    let plain = || function("f", MAIN, Linkage::External);
    for (function, doubt) in [
        (metabol_map::Function { scope: Scope::Listed, ..plain() }, Doubt::Listed),
        (metabol_map::Function { scope: Scope::OptedOut, ..plain() }, Doubt::OptedOut),
        (metabol_map::Function { scope: Scope::Naked, ..plain() }, Doubt::Naked),
        (
            metabol_map::Function { traceless: Some(metabol_map::Traceless::Evaluated), ..plain() },
            Doubt::CompileTime,
        ),
        (metabol_map::Function { linkage: Linkage::Borrowed, ..plain() }, Doubt::DefinedElsewhere),
    ] {
        assert_eq!(
            lines(&judged([program([(function, [1, 0])])]), MAIN),
            [Live, Live, Unobserved(doubt), Live]
        );
    }
}

#[test]
fn a_borrowed_copy_shows_life_but_leaves_death_to_the_definition() {
    let borrowed = metabol_map::Function { body: 2, ..function("f", HEADER, Linkage::Borrowed) };
    let real = function("f", MAIN, Linkage::External);
    let verdicts = judged([program([(borrowed.clone(), [0, 0]), (real.clone(), [1, 0])])]);
    assert_eq!(lines(&verdicts, MAIN), [Live, Live, Dead, Live]);
    assert_eq!(lines(&verdicts, HEADER), []);
    assert_eq!(statuses(&judged([program([(borrowed, [1, 0]), (real, [0, 0])])])), [Live, Live]);
}

#[test]
fn plain_inputs_cast_doubt_on_what_they_could_hold() {
    let link =
        |only_c| Some(Link { plain_inputs: vec![PlainInput { name: "v.o".into(), only_c }] });
    let (plain, unknown) = (Unobserved(Doubt::PlainInputs), Unobserved(Doubt::UnknownLink));
    for (link, file, linkage, expected) in [
        (Some(Link::default()), HEADER, Linkage::Shared, Dead),
        (None, HEADER, Linkage::Internal, unknown),
        (None, MAIN, Linkage::External, Dead),
        (link(false), MAIN, Linkage::Shared, plain),
        (link(true), MAIN, Linkage::Shared, Dead),
        (link(true), HEADER, Linkage::Internal, plain),
        (link(false), GRAMMAR, Linkage::Internal, Dead),
    ] {
        let binary = Binary { link, ..program([(function("f", file, linkage), [0, 0])]) };
        assert_eq!(statuses(&judged([binary])), [expected], "{file} {linkage:?}");
    }
}

#[test]
fn an_exported_inline_function_needs_a_watched_host() {
    let library = || Binary {
        is_library: true,
        exports: ["f".into()].into_iter().collect(),
        ..program([(function("f", HEADER, Linkage::Shared), [0, 0])])
    };
    let exported = [Unobserved(Doubt::Exported)];
    assert_eq!(statuses(&judged([library()])), exported);
    assert_eq!(statuses(&judged([library(), Binary { link: None, ..program([]) }])), exported);
    assert_eq!(statuses(&judged([library(), program([])])), [Dead]);
}

#[test]
fn only_a_library_with_a_runtime_is_dead_for_want_of_evidence() {
    for (is_library, has_runtime, has_evidence, expected) in [
        (true, true, false, Dead),
        (true, false, false, Unobserved(Doubt::NoRuntime)),
        (false, true, false, Unobserved(Doubt::NeverRan)),
        (false, true, true, Unobserved(Doubt::NotRecorded)),
    ] {
        let units = vec![observe(unit(function("f", MAIN, Linkage::External)), None)];
        let silent = Binary { is_library, has_runtime, has_evidence, units, ..program([]) };
        assert_eq!(statuses(&judged([silent, program([])])), [expected]);
    }
}

#[test]
fn counts_add_up_over_copies_and_ranks_are_consecutive() {
    let with = |record, symbol| Unit { record, ..unit(function(symbol, MAIN, Linkage::Shared)) };
    let counted = |cells| program_of([(with(Record::Count, "f"), cells)]);
    let verdicts = judged([counted([5, 2]), counted([4, 0])]);
    assert_eq!(verdicts.functions[0].count, 9);
    assert_eq!(
        verdicts.lines[0].iter().take(3).map(|line| line.count).collect::<Vec<_>>(),
        [9, 9, 2]
    );

    let launch = 1 << 32;
    let ordered = [("f", launch | 40), ("g", 0), ("h", (2 * launch) | 7)];
    let verdicts = judged([program_of(
        ordered.map(|(symbol, cell)| (with(Record::Order, symbol), [cell, 0])),
    )]);
    let ranks: Vec<_> = verdicts.functions.iter().map(|it| it.rank.map(u32::from)).collect();
    assert_eq!(ranks, [Some(2), None, Some(1)]);
}

#[test]
fn a_hit_renews_the_known_blocks_that_it_implies() {
    let mut skipped = unit(function("f", MAIN, Linkage::External));
    skipped.functions[0].graph[0].watch = Watch::Known;
    skipped.functions[0].baseline_day = Some(Day(7));
    skipped.probes[0].proves.clear();
    let idle = judged([program_of([(skipped.clone(), [0, 0])])]);
    assert_eq!(lines(&idle, MAIN), [Known, Known, Dead, Known]);
    assert_eq!(idle.functions[0].bodies[0].known_since(), Some(Day(7)));
    let hit = judged([program_of([(skipped, [0, 1])])]);
    assert_eq!(lines(&hit, MAIN), [Live; 4]);
    assert_eq!(hit.functions[0].bodies[0].known_since(), None);
}

#[test]
fn no_mix_of_copies_hides_a_hit() {
    let linkages =
        [Linkage::Internal, Linkage::External, Linkage::Weak, Linkage::Shared, Linkage::Borrowed];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let copies = [(); 6].map(|()| {
            let symbol = ["f", "_ZN1AC1Ev", "_ZN1AC2Ev"][random.usize(..3)];
            let function = function(symbol, random.u32(..5), linkages[random.usize(..5)]);
            let entered = random.u64(..2);
            (
                metabol_map::Function { body: random.u64(..2), ..function },
                [entered, entered & random.u64(..2)],
            )
        });
        let verdicts = judged([program(copies.clone())]);
        let mut shuffled = copies.clone();
        random.shuffle(&mut shuffled);
        assert_eq!(judged([program(shuffled)]), verdicts);
        for (copy, cells) in copies {
            for (number, _) in [11, 12].into_iter().zip(cells).filter(|&(_, cell)| cell != 0) {
                let lines = &verdicts.lines[copy.place.file.0 as usize];
                assert!(lines.iter().any(|line| (line.number, line.status) == (number, Live)));
            }
        }
    }
}
