//! A function's control-flow graph.

use crate::spec::Op;
use crate::{Block, BlockRef, Function, FunctionRef, IdRef, Module, view};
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
    /// By node, the last switch that had it as a case.
    last_switch: Vec<NodeIndex>,
    cases: Vec<NodeIndex>,
}

/// Tables over blocks start with room for this many, so that those of most modules never grow.
pub(super) const USUAL_BLOCKS: usize = 24;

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
        self.graph.reserve_nodes(bound.max(USUAL_BLOCKS));
        if bound > 1 {
            self.graph.reserve_edges(bound.max(USUAL_BLOCKS) * 2);
        }
        self.last_switch.clear();
        self.nodes.clear();
        self.nodes.reserve(bound.max(USUAL_BLOCKS));
        self.nodes.resize(bound, NodeIndex::end());
        for block in function.blocks() {
            self.nodes[block.number()] = self.graph.add_node(block.handle());
        }
        // petgraph lists a node's edges from the newest, so they are added from the last.
        for source in self.graph.node_indices() {
            let block = module.block(self.graph[source]);
            self.add_branches(source, block);
            if edges == Edges::Structural {
                self.add_declared(source, block);
            }
        }
    }

    /// Becomes the structural graph of the function whose branches `plain` has.
    pub(super) fn rebuild_structural(&mut self, module: &Module, plain: &Self) {
        plain.assert_current(module);
        (self.function, self.revision) = (plain.function, plain.revision);
        self.graph.clear();
        self.graph.reserve_edges(plain.graph.edge_count() + plain.len());
        self.graph.clone_from(&plain.graph);
        self.nodes.clone_from(&plain.nodes);
        for source in self.graph.node_indices() {
            self.add_declared(source, module.block(self.graph[source]));
        }
    }

    #[inline]
    fn labelled(&self, label: IdRef<'_>) -> Option<NodeIndex> {
        Some(self.nodes[label.as_block().filter(|block| block.is_in(self.function))?.number()])
    }

    fn add_edge(&mut self, source: NodeIndex, label: IdRef<'_>, edge: Edge) {
        if let Some(target) = self.labelled(label) {
            self.graph.add_edge(source, target, edge);
        }
    }

    #[inline]
    fn add_branches(&mut self, source: NodeIndex, block: BlockRef<'_>) {
        let last = block.last();
        match last.opcode() {
            Op::Branch => self.add_edge(source, view::Branch(last).target_label(), Edge::Branch),
            Op::BranchConditional => {
                let branch = view::BranchConditional(last);
                if branch.false_label() != branch.true_label() {
                    self.add_edge(source, branch.false_label(), Edge::Branch);
                }
                self.add_edge(source, branch.true_label(), Edge::Branch);
            }
            Op::Switch => self.add_cases(source, block),
            _ => {}
        }
    }

    fn add_cases(&mut self, source: NodeIndex, block: BlockRef<'_>) {
        self.last_switch.resize(self.len(), NodeIndex::end());
        for label in block.targets() {
            let Some(case) = self.labelled(label) else { continue };
            if std::mem::replace(&mut self.last_switch[case.index()], source) != source {
                self.cases.push(case);
            }
        }
        while let Some(case) = self.cases.pop() {
            self.graph.add_edge(source, case, Edge::Branch);
        }
    }

    #[inline]
    fn add_declared(&mut self, source: NodeIndex, block: BlockRef<'_>) {
        let Some(merge) = block.merge() else { return };
        if let Some(merge) = merge.cast::<view::LoopMerge>() {
            self.add_edge(source, merge.continue_target(), Edge::Continue);
        }
        self.add_edge(source, view::SelectionMerge(merge).merge_block(), Edge::Merge);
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
