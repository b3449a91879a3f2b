//! A function's control flow, as the rules on it share it.

use spirea_ir::FunctionRef;
use spirea_ir::analysis::structure::Structure;
use spirea_ir::analysis::{Cfg, Dominators, Edge, Edges, NodeIndex};
use spirea_ir::petgraph::{Direction, visit::EdgeRef};
use std::cell::{Cell, Ref, RefCell};

/// The memory of the graphs, which is reused from one function to the next.
#[derive(Default)]
pub(super) struct Graphs {
    structure: Structure,
    plain: RefCell<(Cfg, Dominators)>,
    most_blocks: usize,
}

thread_local! {
    /// Allocating these takes as long as checking the control flow of a small shader, so each thread keeps a set.
    static SPARE: Cell<Option<Box<Graphs>>> = const { Cell::new(None) };
}

impl Graphs {
    pub fn take() -> Box<Self> {
        SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default()
    }

    /// Leaves them for the thread's next module, unless they have grown large.
    pub fn put_back(self: Box<Self>) {
        const MOST_BLOCKS_KEPT: usize = 256;
        if self.most_blocks <= MOST_BLOCKS_KEPT {
            _ = SPARE.try_with(|spare| spare.set(Some(self)));
        }
    }

    pub fn of<'a, 'm>(&'a mut self, function: FunctionRef<'m>) -> Flow<'a, 'm> {
        self.structure.rebuild(function);
        self.most_blocks = self.most_blocks.max(self.structure.cfg().graph().edge_count().max(function.block_bound()));
        Flow { function, structure: &self.structure, plain: &self.plain, has_plain: Cell::new(false) }
    }
}

/// A function with its structural graph. That has all the branches too, so it settles most questions about them.
pub(crate) struct Flow<'a, 'm> {
    pub function: FunctionRef<'m>,
    pub structure: &'a Structure,
    plain: &'a RefCell<(Cfg, Dominators)>,
    has_plain: Cell<bool>,
}

impl Flow<'_, '_> {
    /// The nodes that branch to a node.
    #[inline]
    pub fn predecessors(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        let edges = self.structure.cfg().graph().edges_directed(node, Direction::Incoming);
        edges.filter(|edge| *edge.weight() == Edge::Branch).map(|edge| edge.source())
    }

    /// Dominance by branches alone, which is worked out when first asked for.
    pub fn dominators(&self) -> Ref<'_, Dominators> {
        if !self.has_plain.replace(true) {
            let (cfg, dominators) = &mut *self.plain.borrow_mut();
            cfg.rebuild(self.function, Edges::Branches);
            dominators.rebuild(cfg);
        }
        Ref::map(self.plain.borrow(), |plain| &plain.1)
    }

    /// Whether every path by branches to `below` passes `above`, as it does if there is none.
    #[inline]
    pub fn is_always_before(&self, above: NodeIndex, below: NodeIndex) -> bool {
        self.structure.dominators().dominates(above, below) || {
            let dominators = self.dominators();
            dominators.dominates(above, below) || !dominators.is_reachable(below)
        }
    }
}
