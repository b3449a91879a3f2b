//! Natural loops and dominance frontiers. Neither needs merge instructions, so both serve kernels too.

use super::{Cfg, Dominators, NodeIndex};

/// Where each block's dominance ends: the blocks that it does not strictly dominate, but a predecessor of which it
/// dominates. Phis for a value that is assigned in a block go to its frontier.
#[derive(Clone, Default, Debug)]
pub struct Frontiers {
    /// Sorted pairs of a node and a member of its frontier.
    pairs: Vec<(NodeIndex, NodeIndex)>,
    /// Where each node's pairs start.
    starts: Vec<usize>,
    /// By node, the number of the last iteration that met it.
    met_by: Vec<u64>,
    iterations: u64,
    pending: Vec<NodeIndex>,
}

impl Frontiers {
    /// The frontiers of all reachable nodes. `dominators` is the dominator tree of `cfg`.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut pairs = Vec::new();
        let mut last_join = vec![NodeIndex::end(); cfg.len()];
        for &join in dominators.reverse_postorder() {
            for before in cfg.predecessors(join).filter(|&before| dominators.is_reachable(before)) {
                let mut runner = Some(before);
                while let Some(node) = runner.filter(|_| runner != dominators.parent(join)) {
                    if std::mem::replace(&mut last_join[node.index()], join) == join {
                        break;
                    }
                    pairs.push((node, join));
                    runner = dominators.parent(node);
                }
            }
        }
        pairs.sort_unstable();
        let mut starts = vec![0; cfg.len() + 1];
        pairs.iter().for_each(|(node, _)| starts[node.index() + 1] += 1);
        (0..cfg.len()).for_each(|node| starts[node + 1] += starts[node]);
        Self { pairs, starts, ..Self::default() }
    }

    /// The frontier of a node, in the order of the blocks.
    #[inline]
    pub fn of(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        self.pairs[self.starts[node.index()]..self.starts[node.index() + 1]].iter().map(|&(_, join)| join)
    }

    /// Visits the iterated frontier of some nodes: the joins that need a phi for a variable that those assign.
    ///
    /// Each join is visited once. One for which `visit` gives false does not count as an assignment itself.
    pub fn iterate(
        &mut self,
        assigning: impl IntoIterator<Item = NodeIndex>,
        mut visit: impl FnMut(NodeIndex) -> bool,
    ) {
        let (mut met_by, mut pending) = (std::mem::take(&mut self.met_by), std::mem::take(&mut self.pending));
        self.iterations += 1;
        met_by.resize(self.starts.len(), 0);
        pending.extend(assigning);
        while let Some(node) = pending.pop() {
            let is_new =
                |join: &NodeIndex| std::mem::replace(&mut met_by[join.index()], self.iterations) != self.iterations;
            pending.extend(self.of(node).filter(is_new).filter(|&join| visit(join)));
        }
        (self.met_by, self.pending) = (met_by, pending);
    }
}

/// A natural loop: a header, and the blocks that it dominates and that can get back to it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Loop {
    /// The block through which the loop is entered.
    pub header: NodeIndex,
    /// The blocks that branch back to the header.
    pub latches: Vec<NodeIndex>,
    /// The header of the loop around it.
    pub parent: Option<NodeIndex>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// Its blocks, in the order that `Loops` keeps.
    blocks: std::ops::Range<usize>,
}

/// A function's natural loops, and how they nest. A cycle with several entries is not one.
#[derive(Clone, Default, Debug)]
pub struct Loops {
    /// Inner loops first.
    loops: Vec<Loop>,
    innermost: Vec<Option<usize>>,
    /// The blocks in loops, laid out so that each loop is a range.
    order: Vec<NodeIndex>,
}

impl Loops {
    /// Finds the loops in nearly linear time. `dominators` is the dominator tree of `cfg`.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut found = Self { innermost: vec![None; cfg.len()], ..Self::default() };
        // A finished loop counts as its header from then on.
        let mut stand_in: Vec<NodeIndex> = cfg.graph().node_indices().collect();
        let mut pending = Vec::new();
        for &header in dominators.reverse_postorder().iter().rev() {
            let mut latches: Vec<_> =
                cfg.predecessors(header).filter(|&before| dominators.dominates(header, before)).collect();
            if latches.is_empty() {
                continue;
            }
            latches.sort_unstable();
            let (number, mut size) = (found.loops.len(), 1);
            found.innermost[header.index()] = Some(number);
            pending.extend_from_slice(&latches);
            while let Some(mut node) = pending.pop() {
                while stand_in[node.index()] != node {
                    stand_in[node.index()] = stand_in[stand_in[node.index()].index()];
                    node = stand_in[node.index()];
                }
                if node == header {
                    continue;
                }
                stand_in[node.index()] = header;
                let own = *found.innermost[node.index()].get_or_insert(number);
                size += found.loops.get_mut(own).map_or(1, |inner| {
                    inner.parent = Some(header);
                    inner.blocks.len()
                });
                pending.extend(cfg.predecessors(node).filter(|&before| dominators.is_reachable(before)));
            }
            found.loops.push(Loop { header, latches, parent: None, depth: 1, blocks: 0..size });
        }
        found.lay_out(dominators);
        found
    }

    fn lay_out(&mut self, dominators: &Dominators) {
        let mut free = vec![0; self.loops.len()];
        for &node in dominators.reverse_postorder() {
            let Some(own) = self.innermost[node.index()] else { continue };
            if self.loops[own].header == node {
                let size = self.loops[own].blocks.len();
                match self.loops[own].parent.and_then(|parent| self.innermost[parent.index()]) {
                    Some(outer) => {
                        (free[own], self.loops[own].depth) = (free[outer], self.loops[outer].depth + 1);
                        free[outer] += size;
                    }
                    None => {
                        free[own] = self.order.len();
                        self.order.resize(free[own] + size, node);
                    }
                }
                self.loops[own].blocks = free[own]..free[own] + size;
            }
            self.order[free[own]] = node;
            free[own] += 1;
        }
    }

    /// Every loop, each before the loops around it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Loop> + ExactSizeIterator {
        self.loops.iter()
    }

    /// The smallest loop that has the node.
    pub fn innermost(&self, node: NodeIndex) -> Option<&Loop> {
        Some(&self.loops[self.innermost[node.index()]?])
    }

    /// The blocks of a loop and of the loops in it, the header first.
    pub fn blocks(&self, of: &Loop) -> &[NodeIndex] {
        &self.order[of.blocks.clone()]
    }

    /// Whether the node is in the loop or in one nested in it, in O(1).
    pub fn contains(&self, outer: &Loop, node: NodeIndex) -> bool {
        self.innermost(node).is_some_and(|inner| outer.blocks.contains(&inner.blocks.start))
    }
}
