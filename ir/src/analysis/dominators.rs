//! Dominator and post-dominator trees, by the Semi-NCA algorithm.

use super::Cfg;
use super::cfg::USUAL_BLOCKS;
use petgraph::Direction;
use petgraph::graph::{EdgeIndex, NodeIndex};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Node {
    /// The order of discovery, from 1; 0 if the node is unreachable.
    number: u32,
    parent: u32,
    /// The subtree is `tree_order()[first..first + size]`.
    first: u32,
    size: u32,
}

/// The state of one node while the tree is computed. All fields but the first two are discovery numbers.
#[derive(Clone, Copy, Default, Debug)]
struct Visit {
    node: u32,
    /// The edge that the search follows next.
    pending: EdgeIndex,
    ancestor: u32,
    semi: u32,
    lowest: u32,
    dominator: u32,
}

/// The dominator or post-dominator tree of a [`Cfg`], over its nodes. Every query is O(1).
///
/// A node that is unreachable has no place in the tree: it dominates, and is dominated by, itself alone.
#[derive(Clone, Default, Debug)]
pub struct Dominators {
    nodes: Vec<Node>,
    /// The reachable nodes twice: in reverse postorder, and then in the tree's order.
    orders: Vec<NodeIndex>,
    visits: Vec<Visit>,
    path: Vec<u32>,
}

impl Dominators {
    /// The dominator tree.
    pub fn new(cfg: &Cfg) -> Self {
        let mut tree = Self::default();
        tree.rebuild(cfg);
        tree
    }

    /// The post-dominator tree. Its roots are the blocks without successors, and one block of each endless loop.
    pub fn post(cfg: &Cfg) -> Self {
        let mut tree = Self::default();
        tree.rebuild_post(cfg);
        tree
    }

    /// As [`Dominators::new`], in the memory that this tree already has.
    pub fn rebuild(&mut self, cfg: &Cfg) {
        self.reset(cfg);
        if cfg.len() == 1 {
            self.nodes[0] = Node { number: 1, parent: NONE, first: 0, size: 1 };
            return self.orders.extend([NodeIndex::new(0); 2]);
        }
        self.start_searches(cfg);
        if !cfg.is_empty() {
            self.search(cfg, NodeIndex::new(0), Direction::Outgoing);
        }
        self.finish(cfg, Direction::Incoming);
    }

    /// As [`Dominators::post`], in the memory that this tree already has.
    pub fn rebuild_post(&mut self, cfg: &Cfg) {
        self.reset(cfg);
        self.start_searches(cfg);
        let nodes = cfg.graph().node_indices();
        let exits = nodes.clone().filter(|&node| cfg.successors(node).next().is_none());
        for root in exits.chain(nodes.rev()) {
            if !self.is_reachable(root) {
                self.search(cfg, root, Direction::Incoming);
            }
        }
        self.finish(cfg, Direction::Outgoing);
    }

    fn reset(&mut self, cfg: &Cfg) {
        self.nodes.clear();
        self.nodes.reserve(cfg.len().max(USUAL_BLOCKS));
        self.nodes.resize(cfg.len(), Node { number: 0, parent: NONE, first: NONE, size: 0 });
        self.orders.clear();
        self.orders.reserve(cfg.len().max(USUAL_BLOCKS) * 2);
    }

    fn start_searches(&mut self, cfg: &Cfg) {
        // Number 0 is a root above all real ones.
        self.visits.clear();
        self.visits.reserve(cfg.len().max(USUAL_BLOCKS) + 1);
        self.visits.push(Visit { node: NONE, ..Visit::default() });
    }

    /// Numbers the nodes that `root` reaches, and lists them in postorder. The visits' ancestors are the stack.
    #[inline(always)]
    fn search(&mut self, cfg: &Cfg, root: NodeIndex, direction: Direction) {
        let edges = cfg.graph().raw_edges();
        let mut current = self.discover(cfg, root, 0, direction);
        while current != 0 {
            let visit = &mut self.visits[current as usize];
            let Some(edge) = edges.get(visit.pending.index()) else {
                self.orders.push(visit.node.into());
                current = visit.ancestor;
                continue;
            };
            visit.pending = edge.next_edge(direction);
            let next = if direction == Direction::Outgoing { edge.target() } else { edge.source() };
            if !self.is_reachable(next) {
                current = self.discover(cfg, next, current, direction);
            }
        }
    }

    #[inline(always)]
    fn discover(&mut self, cfg: &Cfg, node: NodeIndex, parent: u32, direction: Direction) -> u32 {
        let number = self.visits.len() as u32;
        self.nodes[node.index()].number = number;
        self.visits.push(Visit {
            node: node.index() as u32,
            pending: cfg.graph().raw_nodes()[node.index()].next_edge(direction),
            ancestor: parent,
            semi: parent,
            lowest: number,
            dominator: parent,
        });
        number
    }

    /// The lowest semidominator on the path from `number` up through the nodes numbered above `current`.
    #[inline]
    fn lowest_above(&mut self, number: u32, current: u32) -> u32 {
        if number <= current {
            return number;
        }
        let mut top = number;
        while self.visits[top as usize].ancestor > current {
            self.path.push(top);
            top = self.visits[top as usize].ancestor;
        }
        while let Some(below) = self.path.pop() {
            let above = self.visits[top as usize];
            let visit = &mut self.visits[below as usize];
            (visit.ancestor, visit.lowest) = (above.ancestor, visit.lowest.min(above.lowest));
            top = below;
        }
        self.visits[number as usize].lowest
    }

    #[inline(always)]
    fn finish(&mut self, cfg: &Cfg, backward: Direction) {
        let (count, graph) = (self.visits.len(), cfg.graph());
        for current in (1..count).rev() {
            let Visit { node, mut semi, .. } = self.visits[current];
            let mut pending = graph.raw_nodes()[node as usize].next_edge(backward);
            while let Some(edge) = graph.raw_edges().get(pending.index()) {
                pending = edge.next_edge(backward);
                let before = if backward == Direction::Incoming { edge.source() } else { edge.target() };
                let number = self.nodes[before.index()].number;
                if number != 0 {
                    semi = semi.min(self.lowest_above(number, current as u32));
                }
            }
            (self.visits[current].semi, self.visits[current].lowest) = (semi, semi);
        }
        for current in 1..count {
            let Visit { node, semi, mut dominator, .. } = self.visits[current];
            while dominator > semi {
                dominator = self.visits[dominator as usize].dominator;
            }
            self.visits[current].dominator = dominator;
            self.nodes[node as usize].parent = self.visits[dominator as usize].node;
        }
        self.number_subtrees();
    }

    /// Lays the tree out so that each subtree is a range. A node comes after its dominators in reverse postorder.
    fn number_subtrees(&mut self) {
        for node in &self.orders {
            self.nodes[node.index()].size += 1;
            let Node { parent, size, .. } = self.nodes[node.index()];
            if parent != NONE {
                self.nodes[parent as usize].size += size;
            }
        }
        self.orders.reverse();
        let count = self.orders.len();
        self.orders.resize(count * 2, NodeIndex::end());
        let (reverse_postorder, tree_order) = self.orders.split_at_mut(count);
        // The searches are over, so `lowest` can hold where the next child of each node goes.
        self.visits[0].lowest = 0;
        for &node in &*reverse_postorder {
            let data = &mut self.nodes[node.index()];
            let parent = self.visits[data.number as usize].dominator as usize;
            data.first = self.visits[parent].lowest;
            self.visits[parent].lowest += data.size;
            self.visits[data.number as usize].lowest = data.first + 1;
            tree_order[data.first as usize] = node;
        }
    }

    /// Whether the node is in the tree.
    #[inline]
    pub fn is_reachable(&self, node: NodeIndex) -> bool {
        self.nodes[node.index()].number != 0
    }

    /// Whether `above` dominates `below`. Every node dominates itself.
    #[inline]
    pub fn dominates(&self, above: NodeIndex, below: NodeIndex) -> bool {
        let (outer, inner) = (&self.nodes[above.index()], &self.nodes[below.index()]);
        above == below || inner.first.wrapping_sub(outer.first) < outer.size
    }

    /// The immediate dominator. Roots and unreachable nodes have none.
    #[inline]
    pub fn parent(&self, node: NodeIndex) -> Option<NodeIndex> {
        Some(self.nodes[node.index()].parent).filter(|&parent| parent != NONE).map(NodeIndex::from)
    }

    /// The reachable nodes that `node` dominates, itself first, each before those that it dominates.
    #[inline]
    pub fn subtree(&self, node: NodeIndex) -> &[NodeIndex] {
        let Node { first, size, .. } = self.nodes[node.index()];
        if size == 0 { &[] } else { &self.tree_order()[first as usize..][..size as usize] }
    }

    /// The nodes that `node` dominates immediately, in reverse postorder.
    pub fn children(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        let mut rest = self.subtree(node).get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.subtree(child).len()..];
            Some(child)
        })
    }

    /// The reachable nodes in the order of a depth-first walk over the tree.
    #[inline]
    pub fn tree_order(&self) -> &[NodeIndex] {
        &self.orders[self.orders.len() / 2..]
    }

    /// The reachable nodes in reverse postorder of the graph, or of the reversed graph for post-dominators.
    #[inline]
    pub fn reverse_postorder(&self) -> &[NodeIndex] {
        &self.orders[..self.orders.len() / 2]
    }
}
