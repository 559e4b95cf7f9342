//! Describes each function for the map, and marks the blocks whose verdict follows from no other.
//!
//! Invariant: marking adds no block and no edge.

mod body_hash;
mod effects;
mod failures;
mod optimised;
mod references;
mod rust;
mod sources;
mod survey;

use anyhow::Result;
use bstr::ByteSlice;
use metabol_abi::unit::USER_CALLBACK;
use metabol_baseline::Baseline;
use metabol_flow::{Node, Watch, Worth};
use metabol_llvm::{Attribute, Function, Global, Module};
use metabol_map::{FileId, Line, Linkage, Scope, SiteId, SymbolHash, Traceless, Unit};
use metabol_scope::{Candidate, Lists};
use metabol_settings::{Granularity, ProbeStyle, Record, Settings};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::marks::{Mark, Marker};
use body_hash::BodyHasher;
use effects::Effects;
use optimised::Optimised;
use sources::Sources;
use survey::Survey;

const OPT_IN: &[u8] = b"metabol:watch";
const OPT_OUT: &[u8] = b"metabol:ignore";

pub fn run(module: &Module, settings: &Settings) -> Result<Unit> {
    let mut sources = Sources::new(module, settings)?;
    let functions = project_functions(module, &mut sources);
    let scopes = Scopes::new(module, settings)?;
    let mut effects = Effects::new(functions.iter().map(|(function, _)| *function));
    let mut hasher = BodyHasher::default();
    let optimised = Optimised::detect(module, &mut sources, settings);

    let mut unit = Unit { record: settings.record, ..Unit::default() };
    for &(function, place) in &functions {
        let symbol = symbol_name(*function).to_str_lossy().into_owned();
        let Survey { mut graph, lines, worth } =
            Survey::new(function, &mut sources, &mut effects, optimised.is_some());
        let is_evaluable = sources.may_be_evaluated(&symbol, place);
        let is_inlined = optimised.as_ref().is_some_and(|module| module.may_have_inlined(function));
        let scope = scopes.of(function, &symbol, place.file, &sources);
        if scope == Scope::Watched {
            place_marks(&mut graph, &worth, &lines, settings);
        }
        unit.functions.push(metabol_map::Function {
            place,
            linkage: linkage(function),
            scope,
            generated: function.subprogram().is_some_and(|subprogram| subprogram.is_artificial()),
            traceless: is_evaluable
                .then_some(Traceless::Evaluated)
                .or(is_inlined.then_some(Traceless::Inlined)),
            body: hasher.hash(function),
            baseline_day: None,
            symbol,
            graph,
            lines,
        });
    }
    doubt_constant_lambdas(&mut unit.functions);
    let is_rust = sources.is_rust;
    // The launcher has every crate agree on which files are the project's.
    if !is_rust {
        unit.unwatched_copies = unwatched_copies(module, &mut sources);
    }
    unit.references = references::collect(module, &functions, &mut sources);
    unit.flags = sources.portable_flags(&settings.parse_flags);
    unit.files = sources.into_files();
    if let Some(path) = &settings.baseline {
        skip_known(&mut unit, &Baseline::open(path)?)?;
    }

    let marker = Marker::declare(module);
    marker.set_inline_cost(inline_cost(settings));
    for ((entry, described), &(function, _)) in unit.entries().zip(&functions) {
        let sites = (entry.0..).map(SiteId).zip(function.blocks()).zip(&described.graph);
        for ((site, block), _) in sites.filter(|(_, node)| node.watch == Watch::Marked) {
            marker.insert(Mark { site, proves: true }, block.insertion_point());
        }
        if described.graph.iter().any(|node| node.watch == Watch::Marked) {
            marker.admit_effects(function);
        }
    }
    if !settings.is_final {
        // At link time, one of these may turn out to be the project's, and have a known result.
        let is_foreign =
            |function: &Function| function.is_intrinsic() || function.name().starts_with(b"__");
        let declared = module.functions().filter(|function| function.entry().is_none());
        declared
            .filter(|function| !is_foreign(function))
            .for_each(|function| marker.admit_effects(function));
    }
    if settings.drop_lines && (is_rust || module.tracks_lines_only()) {
        module.strip_debug_info();
    }
    Ok(unit)
}

/// Objective-C methods and `asm` labels start with a byte that is no part of their symbol.
pub fn symbol_name(global: Global<'_>) -> &[u8] {
    global.name().strip_prefix(b"\x01").unwrap_or(global.name())
}

/// The functions that the project's own files define, each with its place.
fn project_functions<'m>(
    module: &'m Module,
    sources: &mut Sources<'m>,
) -> Vec<(Function<'m>, Line)> {
    let has_lines = module.definitions().any(|function| function.subprogram().is_some());
    let is_rust = sources.is_rust;
    let mut place = |function: Function<'m>| match function.subprogram() {
        _ if is_rust && rust::is_shim(function.name()) => None,
        Some(subprogram) => Some(Line {
            file: sources.project_file(subprogram.file()?)?,
            number: subprogram.line(),
        }),
        // Among functions that have lines, one without is the compiler's own or is `nodebug`.
        None => (!has_lines && !is_rust).then_some(Line { file: sources::COMPILED, number: 0 }),
    };
    module.definitions().filter_map(|function| Some((function, place(function)?))).collect()
}

fn unwatched_copies<'m>(module: &'m Module, sources: &mut Sources<'m>) -> Vec<SymbolHash> {
    let mut is_skipped =
        |file| sources.project_file(file).is_none() && Sources::may_be_project(file);
    let skipped = module.definitions().filter(|function| {
        function.subprogram().and_then(|it| it.file()).is_some_and(&mut is_skipped)
    });
    skipped.map(|function| SymbolHash::of(function.name())).collect()
}

/// Every lambda is `constexpr` if it can be. Those outside functions, or inside one that the
/// compiler may evaluate, are likely to be used so.
fn doubt_constant_lambdas(functions: &mut [metabol_map::Function]) {
    let is_lambda =
        |symbol: &str| symbol.contains("clE") && (symbol.contains("$_") || symbol.contains("Ul"));
    let evaluable =
        functions.iter().filter(|function| function.traceless == Some(Traceless::Evaluated));
    let enclosing: FxHashSet<String> = evaluable
        .filter_map(|function| Some(format!("_ZZ{}", function.symbol.strip_prefix("_Z")?)))
        .collect();
    for lambda in functions.iter_mut().filter(|function| is_lambda(&function.symbol)) {
        let symbol = &lambda.symbol;
        let is_inside =
            symbol.match_indices('E').any(|(end, _)| enclosing.contains(&symbol[..end]));
        let is_outside =
            symbol.starts_with("_ZNK3$_") || symbol.starts_with("_ZNK") && symbol.contains("MUl");
        if is_inside || is_outside {
            lambda.traceless = Some(Traceless::Evaluated);
        }
    }
}

fn place_marks(graph: &mut [Node], worth: &[Worth], lines: &[Vec<Line>], settings: &Settings) {
    graph[0].watch = Watch::Marked;
    if settings.granularity == Granularity::Function {
        return;
    }
    metabol_flow::place_marks(graph, worth);
    let has_lines: Vec<bool> = lines.iter().map(|lines| !lines.is_empty()).collect();
    if settings.callback {
        graph
            .iter_mut()
            .zip(has_lines)
            .filter(|(_, wanted)| *wanted)
            .for_each(|(node, _)| node.watch = Watch::Marked);
    } else if settings.record == Record::Count {
        metabol_flow::place_counters(graph, &has_lines);
    }
}

/// Inlining copies probes. Charging for them keeps size and compile time down, until it costs
/// speed. A baseline's probes are in idle code, and must not keep the code around them from inlining.
fn inline_cost(settings: &Settings) -> u32 {
    match settings {
        Settings { baseline: Some(_), .. } => 0,
        Settings { granularity: Granularity::Function, .. } => 40,
        Settings { probe: ProbeStyle::Erasing, .. } | Settings { record: Record::Count, .. } => 5,
        _ => 15,
    }
}

fn skip_known(unit: &mut Unit, baseline: &Baseline) -> Result<()> {
    for at in 0..unit.functions.len() {
        let key = unit.key(&unit.functions[at]);
        let function = &mut unit.functions[at];
        let entry = baseline.lookup(key, function.body);
        let fits = |entry: &metabol_baseline::Entry| entry.live.len() == function.graph.len();
        if let Some(entry) = entry.filter(|entry| function.scope == Scope::Watched && fits(entry)) {
            function.baseline_day = Some(entry.day);
            for (node, _) in function.graph.iter_mut().zip(entry.live).filter(|(_, live)| *live) {
                node.watch = Watch::Known;
            }
        }
    }
    Ok(())
}

fn linkage(function: Function<'_>) -> Linkage {
    use metabol_llvm::Linkage as Ir;
    match function.linkage() {
        Ir::External => Linkage::External,
        Ir::Internal | Ir::Private => Linkage::Internal,
        Ir::Weak => Linkage::Weak,
        Ir::OneDefinition => Linkage::Shared,
        Ir::AvailableExternally => Linkage::Borrowed,
    }
}

/// Decides which functions are watched. An attribute outranks a list.
struct Scopes<'m> {
    lists: Lists,
    annotated: FxHashMap<Function<'m>, Scope>,
    naked: Attribute,
    no_coverage: Attribute,
}

impl<'m> Scopes<'m> {
    fn new(module: &'m Module, settings: &Settings) -> Result<Self> {
        let scope = |(function, text)| match text {
            OPT_IN => Some((function, Scope::Watched)),
            OPT_OUT => Some((function, Scope::OptedOut)),
            _ => None,
        };
        let callback = module.function(USER_CALLBACK).filter(|_| settings.callback);
        let annotated = module.annotations().into_iter().filter_map(scope);
        Ok(Scopes {
            lists: Lists::load(&settings.allowlists, &settings.ignorelists)?,
            annotated: annotated
                .chain(callback.map(|function| (function, Scope::OptedOut)))
                .collect(),
            naked: Attribute::named("naked"),
            no_coverage: Attribute::named("nosanitize_coverage"),
        })
    }

    fn of(
        &self,
        function: Function<'m>,
        symbol: &str,
        file: FileId,
        sources: &Sources<'m>,
    ) -> Scope {
        let (file, unit_file) = (&sources.spellings(file), &sources.spellings(sources::COMPILED));
        if self.naked.is_on(**function) {
            Scope::Naked
        } else if self.no_coverage.is_on(**function) {
            Scope::OptedOut
        } else if let Some(&scope) = self.annotated.get(&function) {
            scope
        } else if self.lists.watches(&Candidate { symbol, file, unit_file }) {
            Scope::Watched
        } else {
            Scope::Listed
        }
    }
}
