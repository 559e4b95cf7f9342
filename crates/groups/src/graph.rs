//! The graph of references, over all units of all binaries.

use metabol_flow::Graph;
use metabol_verdict::Place;

use crate::FunctionIndex;

/// The first nodes are the functions of the verdicts, by their index.
pub type NodeId = u32;

pub struct Node {
    pub kind: Kind,
    /// Something outside the graph uses it: evidence, the loader, or another binary.
    pub is_root: bool,
    pub is_exported: bool,
    pub is_error_handling: bool,
    pub bytes: u32,
    /// Lasts from one build to the next.
    pub identity: u64,
}

pub enum Kind {
    /// A definition that never ran, in any instantiation.
    Dead,
    /// A function that is not dead, or that nobody wrote, or another instantiation of a definition.
    Function,
    /// An alias, a literal, or a function of a system header.
    Library,
    Branch(Box<Branch>),
    Variable(Box<Variable>),
}

pub struct Branch {
    pub function: FunctionIndex,
    pub place: Place,
    /// Its lines that are wholly dead.
    pub lines: Vec<Place>,
    /// Code that is not dead branches to it. Otherwise only other dead branches do.
    pub is_entry: bool,
}

pub struct Variable {
    pub symbol: String,
    pub file: u32,
    /// Without its folder. Tables are often static, and alike in name.
    pub file_name: String,
    pub rows: u32,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    /// Where a function makes the reference. From a variable, the line is the row.
    pub place: Place,
}

pub struct References {
    pub nodes: Vec<Node>,
    /// In order of target.
    edges: Vec<Edge>,
    pub graph: Graph,
}

impl Node {
    pub fn new(kind: Kind, identity: u64) -> Self {
        Node {
            kind,
            is_root: false,
            is_exported: false,
            is_error_handling: false,
            bytes: 0,
            identity,
        }
    }

    pub fn is_dead(&self) -> bool {
        matches!(self.kind, Kind::Dead | Kind::Branch(_))
    }

    pub fn variable(&self) -> Option<&Variable> {
        match &self.kind {
            Kind::Variable(variable) => Some(variable),
            _ => None,
        }
    }
}

impl Variable {
    pub fn is_virtual_table(&self) -> bool {
        self.symbol.starts_with("_ZTV") || self.symbol.starts_with("_ZTC")
    }
}

impl References {
    pub fn new(nodes: Vec<Node>, mut edges: Vec<Edge>) -> Self {
        edges.retain(|edge| edge.from != edge.to);
        edges.sort_unstable_by_key(|edge| (edge.from, edge.to, edge.place));
        edges.dedup_by_key(|edge| (edge.from, edge.to, edge.place));
        let mut rest = &edges[..];
        let graph = Graph::new(nodes.len(), |from| {
            let own;
            (own, rest) = rest.split_at(rest.iter().take_while(|edge| edge.from == from).count());
            own.chunk_by(|left, right| left.to == right.to).map(|alike| alike[0].to)
        });
        edges.sort_by_key(|edge| edge.to);
        References { nodes, edges, graph }
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn edges_to(&self, id: NodeId) -> &[Edge] {
        let from_here = &self.edges[self.edges.partition_point(|edge| edge.to < id)..];
        &from_here[..from_here.iter().take_while(|edge| edge.to == id).count()]
    }

    pub fn ids(&self) -> std::ops::Range<NodeId> {
        0..self.nodes.len() as NodeId
    }
}
