//! Joins the units' references into one graph, one unit at a time.

use metabol_map::{Code, Failure, Function, Line, SiteId, SymbolHash, SymbolKind, Unit};
use metabol_verdict::{Place, Status, Verdict, Verdicts};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::branches::Shape;
use crate::graph::{Branch, Edge, Kind, Node, NodeId, References, Variable};
use crate::{Bytes, FunctionIndex, Groups, Keep};

/// A function's unwind record and its padding.
const FUNCTION_OVERHEAD: u32 = 48;
/// A longer branch is error handling only if it is sure to abort or throw.
const NAMED_FAILURE_LINES: usize = 8;

/// What the linker made of the units.
#[derive(Default)]
pub struct BinaryFacts {
    pub exports: FxHashSet<SymbolHash>,
    /// The sizes of its functions, sorted. Empty if it has no symbol table.
    pub sizes: Vec<(SymbolHash, u32)>,
}

pub struct Builder<'a> {
    verdicts: &'a Verdicts,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// References to symbols that any unit may define.
    open_edges: Vec<(NodeId, SymbolHash, Place)>,
    definitions: Vec<(SymbolHash, NodeId)>,
    /// Variables and library functions that several units define alike.
    shared: FxHashMap<SymbolHash, NodeId>,
    branches: FxHashMap<(NodeId, Place), NodeId>,
    /// For each function, the first of its definition's instantiations.
    firsts: Vec<FunctionIndex>,
    bytes: Vec<Bytes>,
    binary: BinaryFacts,
    /// Where each function's sizes start. Searching a million of them misses the cache at each step.
    size_starts: FxHashMap<SymbolHash, u32>,
    /// The functions of the current binary that have been given their bytes.
    measured: FxHashSet<SymbolHash>,
}

/// A unit, with the node that stands for each of its parts.
struct Placed<'u> {
    unit: &'u Unit,
    files: &'u [u32],
    symbols: Vec<Option<NodeId>>,
    sites: Vec<Option<NodeId>>,
}

impl Placed<'_> {
    fn place(&self, line: Line) -> Place {
        Place { file: self.files[line.file.0 as usize], line: line.number }
    }
}

impl<'a> Builder<'a> {
    pub fn new(verdicts: &'a Verdicts) -> Self {
        let (mut nodes, mut firsts) = (Vec::with_capacity(verdicts.functions.len()), Vec::new());
        for definition in verdicts.all_definitions() {
            let (first, status) = (nodes.len() as FunctionIndex, definition.status());
            for function in definition.functions() {
                let is_dead =
                    status == Status::Dead && !function.generated && nodes.len() == first as usize;
                let identity = function.bodies.first().map_or(0, |body| body.key.0);
                let node = Node::new(if is_dead { Kind::Dead } else { Kind::Function }, identity);
                nodes.push(Node { is_root: function.status != Status::Dead, ..node });
                firsts.push(first);
            }
        }
        Builder {
            verdicts,
            bytes: vec![Bytes::default(); nodes.len()],
            nodes,
            firsts,
            edges: Vec::new(),
            open_edges: Vec::new(),
            definitions: Vec::new(),
            shared: FxHashMap::default(),
            branches: FxHashMap::default(),
            binary: BinaryFacts::default(),
            size_starts: FxHashMap::default(),
            measured: FxHashSet::default(),
        }
    }

    /// The units that follow belong to this binary.
    pub fn start_binary(&mut self, binary: BinaryFacts) {
        let starts =
            binary.sizes.iter().enumerate().rev().map(|(at, &(hash, _))| (hash, at as u32));
        self.size_starts = starts.collect();
        self.binary = binary;
        self.measured.clear();
    }

    /// `files` has the number that the verdicts give each of the unit's files.
    pub fn add_unit(&mut self, unit: &Unit, files: &[u32]) {
        let mut placed = Placed {
            unit,
            files,
            symbols: Vec::new(),
            sites: Vec::with_capacity(unit.site_count()),
        };
        let mut functions = Vec::with_capacity(unit.functions.len());
        for (entry, function) in unit.entries() {
            let index = self
                .verdicts
                .index_of(placed.place(function.place), &function.symbol)
                .map(|index| index as FunctionIndex);
            placed
                .sites
                .extend(function.graph.iter().map(|_| index.map(|index| self.node_of(index))));
            functions.push(index);
            if let Some(index) = index {
                self.add_branches(&mut placed, entry, function, index);
            }
        }
        self.add_symbols(&mut placed, &functions);
        for used in &unit.references.uses {
            self.refer(
                &placed,
                placed.sites[used.site.0 as usize],
                used.symbol.0,
                placed.place(used.line),
            );
        }
        unit.references.code.iter().for_each(|code| self.add_code(&placed, code));
    }

    pub fn finish(mut self, keep: Keep) -> Groups<'a> {
        drop((self.binary, self.size_starts, self.measured, self.branches));
        self.definitions.sort_unstable();
        self.definitions.dedup();
        for (from, hash, place) in self.open_edges {
            let later =
                &self.definitions[self.definitions.partition_point(|(known, _)| *known < hash)..];
            let defining = later.iter().take_while(|(known, _)| *known == hash);
            self.edges.extend(defining.map(|&(_, to)| Edge { from, to, place }));
        }
        Groups::new(
            self.verdicts,
            References::new(self.nodes, self.edges),
            self.firsts,
            self.bytes,
            keep,
        )
    }

    /// All the instantiations of a dead definition are one node, as one edit deletes them.
    fn node_of(&self, function: FunctionIndex) -> NodeId {
        let first = self.firsts[function as usize];
        if self.nodes[first as usize].is_dead() { first } else { function }
    }

    fn add_node(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() as NodeId - 1
    }

    fn add_branches(
        &mut self,
        placed: &mut Placed<'_>,
        entry: SiteId,
        function: &Function,
        index: FunctionIndex,
    ) {
        let judged = &self.verdicts.functions[index as usize];
        let Some(body) = judged
            .bodies
            .iter()
            .find(|body| body.hash == function.body && body.blocks.len() == function.graph.len())
        else {
            return;
        };
        let is_dead = |block: u32| body.blocks[block as usize].status == Status::Dead;
        let failures = &placed.unit.references.failures;
        let failures = &failures[failures.partition_point(|(site, _)| *site < entry)..];
        let failures = failures
            .iter()
            .map(|(site, failure)| (site.0 - entry.0, *failure))
            .take_while(|(block, _)| (*block as usize) < function.graph.len());
        if is_dead(0) {
            let is_doomed = failures.clone().next().is_some()
                && Shape::new(&function.graph, failures).doom[0] == Some(Failure::Certain);
            let node = self.node_of(index);
            self.nodes[node as usize].is_error_handling |= is_doomed;
            return;
        }
        if judged.generated || !(0..function.graph.len() as u32).any(is_dead) {
            return;
        }

        let shape = Shape::new(&function.graph, failures);
        let heads = shape.heads(is_dead);
        let mut blocks: Vec<(u32, u32)> =
            (0..).zip(&heads).filter_map(|(block, head)| Some(((*head)?, block))).collect();
        blocks.sort_unstable();
        let first = self.firsts[index as usize];
        let is_only_body = judged.bodies.len() == 1
            && first == index
            && self.firsts.get(index as usize + 1) != Some(&first);
        let mut made = Vec::new();
        for members in blocks.chunk_by(|left, right| left.0 == right.0) {
            let head = members[0].0;
            let lines = members.iter().flat_map(|&(_, block)| &function.lines[block as usize]);
            let mut lines: Vec<Place> = lines.map(|&line| placed.place(line)).collect();
            lines.sort_unstable();
            lines.dedup();
            let (start, size) = (
                function.lines[head as usize]
                    .iter()
                    .min()
                    .map(|&line| placed.place(line))
                    .or(lines.first().copied()),
                lines.len(),
            );
            lines.retain(|&line| self.verdicts.line(line) == Some(Status::Dead));
            // On a line that is not dead, another instantiation may have taken this very branch.
            let Some(place) = start.filter(|_| is_only_body || !lines.is_empty()) else { continue };
            let is_error_handling = match shape.doom[head as usize] {
                Some(Failure::Named) => size <= NAMED_FAILURE_LINES,
                doom => doom.is_some(),
            };
            let is_entry = shape.graph.predecessors(head).iter().any(|&from| !is_dead(from));
            let node = match self.branches.get(&(first, place)) {
                Some(&known) => known,
                None => {
                    let branch =
                        Kind::Branch(Box::new(Branch { function: index, place, lines, is_entry }));
                    let identity = xxh3_64_with_seed(&head.to_le_bytes(), body.key.0);
                    self.add_node(Node { is_error_handling, ..Node::new(branch, identity) })
                }
            };
            self.branches.insert((first, place), node);
            members
                .iter()
                .for_each(|&(_, block)| placed.sites[(entry.0 + block) as usize] = Some(node));
            made.push((head, node, place));
        }
        for (head, to, place) in made {
            let dead_before = shape.graph.predecessors(head).iter().filter(|&&from| is_dead(from));
            let nodes = dead_before.filter_map(|&from| placed.sites[(entry.0 + from) as usize]);
            self.edges.extend(nodes.map(|from| Edge { from, to, place }));
        }
    }

    fn add_symbols(&mut self, placed: &mut Placed<'_>, functions: &[Option<FunctionIndex>]) {
        let symbols = &placed.unit.references.symbols;
        for symbol in symbols {
            let global = symbol.hash.filter(|_| !symbol.is_local);
            let node = match (&symbol.kind, global.and_then(|hash| self.shared.get(&hash))) {
                (SymbolKind::Declared, _) => None,
                (SymbolKind::Function(index), _) => {
                    functions[*index as usize].map(|index| self.node_of(index))
                }
                (_, Some(&known)) => Some(known),
                (kind, None) => {
                    let node = self.add_node(data_or_library(kind, placed));
                    self.shared.extend(global.map(|hash| (hash, node)));
                    Some(node)
                }
            };
            if let Some((hash, node)) = global.zip(node) {
                self.definitions.push((hash, node));
                self.nodes[node as usize].is_exported |= self.binary.exports.contains(&hash);
            }
            placed.symbols.push(node);
        }
        for (symbol, &from) in symbols.iter().zip(&placed.symbols) {
            let at = |line| Place { file: placed.files[0], line };
            match &symbol.kind {
                SymbolKind::Library(targets) => {
                    targets.iter().for_each(|to| self.refer(placed, from, to.0, at(0)))
                }
                SymbolKind::Variable(variable) => variable
                    .pointers
                    .iter()
                    .for_each(|&(row, to)| self.refer(placed, from, to.0, at(row))),
                SymbolKind::Declared | SymbolKind::Function(_) => {}
            }
        }
    }

    fn refer(&mut self, placed: &Placed<'_>, from: Option<NodeId>, to: u32, place: Place) {
        let Some(from) = from else { return };
        match (placed.symbols[to as usize], placed.unit.references.symbols[to as usize].hash) {
            (Some(to), _) => self.edges.push(Edge { from, to, place }),
            (None, hash) => self.open_edges.extend(hash.map(|hash| (from, hash, place))),
        }
    }

    /// Each extent's bytes go to the outermost dead code that it depends on, or else to its function.
    fn add_code(&mut self, placed: &Placed<'_>, code: &Code) {
        let symbol = code.symbol.0 as usize;
        let Some(host) = placed.symbols[symbol] else { return };
        if !placed.unit.references.symbols[symbol].is_local && !self.measured.insert(code.hash) {
            return;
        }
        let estimate =
            code.extents.iter().map(|extent| u64::from(extent.bytes)).sum::<u64>().max(1);
        let Some(size) = self.size(code.hash, estimate) else { return };
        let mut owners: Vec<NodeId> = Vec::with_capacity(code.extents.len());
        for (at, extent) in code.extents.iter().enumerate() {
            let above = owners.get(extent.parent as usize).copied().unwrap_or(host);
            let own = extent.sites.iter().filter_map(|site| placed.sites[site.0 as usize]);
            let owner = [above]
                .into_iter()
                .chain(own)
                .find(|&node| self.nodes[node as usize].is_dead())
                .unwrap_or(host);
            owners.push(owner);
            let overhead = if at == 0 { FUNCTION_OVERHEAD } else { 0 };
            let bytes = (u64::from(extent.bytes) * size / estimate) as u32 + overhead;
            let node = &mut self.nodes[owner as usize];
            node.bytes = node.bytes.saturating_add(bytes);
            let (function, verdict) =
                match (&node.kind, self.verdicts.functions.get(owner as usize)) {
                    (Kind::Branch(branch), _) => (branch.function, Verdict::Dead),
                    (_, Some(function)) => (owner, function.status.verdict()),
                    (_, None) => continue,
                };
            let Bytes { live, dead, unobserved } = &mut self.bytes[function as usize];
            *match verdict {
                Verdict::Live => live,
                Verdict::Dead => dead,
                Verdict::Unobserved => unobserved,
            } += u64::from(bytes);
        }
    }

    /// `None` if the linker dropped the function. Of several local ones, the nearest in size is it.
    fn size(&self, hash: SymbolHash, estimate: u64) -> Option<u64> {
        if self.binary.sizes.is_empty() {
            return Some(estimate);
        }
        let later = &self.binary.sizes[*self.size_starts.get(&hash)? as usize..];
        let sizes =
            later.iter().take_while(|(known, _)| *known == hash).map(|&(_, size)| u64::from(size));
        sizes.min_by_key(|size| size.abs_diff(estimate))
    }
}

fn data_or_library(kind: &SymbolKind, placed: &Placed<'_>) -> Node {
    let SymbolKind::Variable(variable) = kind else { return Node::new(Kind::Library, 0) };
    let symbol = variable.symbol.clone();
    let identity =
        xxh3_64_with_seed(&placed.unit.files[0].path, SymbolHash::of(symbol.as_bytes()).0);
    let kind = match symbol.is_empty() && variable.pointers.is_empty() {
        true => Kind::Library,
        false => Kind::Variable(Box::new(Variable {
            symbol,
            file: placed.files[0],
            file_name: String::from_utf8_lossy(
                placed.unit.files[0].path.rsplit(|&byte| byte == b'/').next().unwrap_or_default(),
            )
            .into_owned(),
            rows: variable.rows,
        })),
    };
    Node { is_root: variable.is_root, bytes: variable.bytes, ..Node::new(kind, identity) }
}
