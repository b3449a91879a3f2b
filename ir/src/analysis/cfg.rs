//! A function's control-flow graph.

use crate::{Block, BlockRef, Function, FunctionRef, IdRef, Module};
use petgraph::graph::{DiGraph, NodeIndex};

/// Why one block leads to another.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Edge {
    /// The terminator may go there.
    Branch,
    /// The block declares it as its merge block.
    Merge,
    /// The block declares it as its continue target.
    Continue,
}

/// Which edges a [`Cfg`] has.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Edges {
    /// Those that execution can take.
    #[default]
    Branches,
    /// Those, and the merge and continue edges: the graph that structural dominance is defined on.
    Structural,
}

/// A function's control flow as a `petgraph` graph.
///
/// Nodes are numbered in the order of the blocks, so the entry is node 0. A node's branch edges come in the order of
/// the terminator's operands, without repeats, after its merge and continue edges. Targets that are not blocks of the
/// function have no edge.
///
/// The graph describes the function as it was. Going between blocks and nodes panics once its control flow has
/// changed; [`Cfg::is_current`] asks.
#[derive(Clone, Default, Debug)]
pub struct Cfg {
    graph: DiGraph<Block, Edge>,
    /// By block number.
    nodes: Vec<NodeIndex>,
    function: Function,
    revision: u32,
    last_source: Vec<NodeIndex>,
    targets: Vec<(NodeIndex, Edge)>,
}

impl Cfg {
    /// The graph of the edges that execution can take.
    pub fn new(function: FunctionRef<'_>) -> Self {
        Self::with_edges(function, Edges::Branches)
    }

    /// The graph with the chosen edges.
    pub fn with_edges(function: FunctionRef<'_>, edges: Edges) -> Self {
        let mut cfg = Self::default();
        cfg.rebuild(function, edges);
        cfg
    }

    /// Describes another function, or the same one after edits, in the memory that this graph already has.
    pub fn rebuild(&mut self, function: FunctionRef<'_>, edges: Edges) {
        (self.function, self.revision) = (function.handle(), function.revision());
        let (module, bound) = (function.module(), function.block_bound());
        self.graph.clear();
        self.graph.reserve_nodes(bound);
        self.graph.reserve_edges(bound * 2);
        for table in [&mut self.nodes, &mut self.last_source] {
            table.clear();
            table.resize(bound, NodeIndex::end());
        }
        for block in function.blocks() {
            self.nodes[block.number()] = self.graph.add_node(block.handle());
        }
        for source in self.graph.node_indices() {
            let block = module.block(self.graph[source]);
            let node_of =
                |target: IdRef<'_>| Some(self.nodes[target.as_block().filter(|to| to.is_in(self.function))?.number()]);
            if edges == Edges::Structural && block.merge().is_some() {
                self.targets.extend(block.merge_target().and_then(node_of).map(|node| (node, Edge::Merge)));
                self.targets.extend(block.continue_target().and_then(node_of).map(|node| (node, Edge::Continue)));
            }
            for target in block.targets().filter_map(node_of) {
                if std::mem::replace(&mut self.last_source[target.index()], source) != source {
                    self.targets.push((target, Edge::Branch));
                }
            }
            // petgraph lists a node's edges from the newest.
            while let Some((target, edge)) = self.targets.pop() {
                self.graph.add_edge(source, target, edge);
            }
        }
    }

    /// The graph, for petgraph's algorithms and its DOT output.
    #[inline]
    pub fn graph(&self) -> &DiGraph<Block, Edge> {
        &self.graph
    }

    /// The function that it describes.
    #[inline]
    pub fn function(&self) -> Function {
        self.function
    }

    /// Whether the function still has the control flow that this graph shows.
    #[inline]
    pub fn is_current(&self, module: &Module) -> bool {
        module.get_function(self.function).is_some_and(|function| function.revision() == self.revision)
    }

    /// The number of blocks.
    #[inline]
    pub fn len(&self) -> usize {
        self.graph.node_count()
    }

    /// Whether the function has no blocks.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The node of a block, unless the block belongs to another function.
    ///
    /// # Panics
    /// If the graph is stale.
    #[inline]
    #[track_caller]
    pub fn node(&self, block: BlockRef<'_>) -> Option<NodeIndex> {
        self.assert_current(block.module());
        block.is_in(self.function).then(|| self.nodes[block.number()])
    }

    /// The block of a node.
    ///
    /// # Panics
    /// If the graph is stale.
    #[inline]
    #[track_caller]
    pub fn block<'m>(&self, module: &'m Module, node: NodeIndex) -> BlockRef<'m> {
        self.assert_current(module);
        module.block(self.graph[node])
    }

    /// The nodes that `node` leads to.
    #[inline]
    pub fn successors(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> + Clone {
        self.graph.neighbors(node)
    }

    /// The nodes that lead to `node`.
    #[inline]
    pub fn predecessors(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> + Clone {
        self.graph.neighbors_directed(node, petgraph::Incoming)
    }

    #[inline]
    #[track_caller]
    fn assert_current(&self, module: &Module) {
        assert!(self.is_current(module), "the function's control flow has changed since this graph was built");
    }
}
