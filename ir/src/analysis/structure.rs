//! The structured constructs of a function: selections, switches, cases, loops and continue constructs.
//!
//! A header has an edge to its merge block, its continue target and its cases, so where it dominates them they are
//! its children in the structural dominator tree. One walk down that tree therefore places every block.

use super::{Cfg, Dominators, Edge, Edges};
use crate::spec::Op;
use crate::{FunctionRef, Module};
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

/// What a [`Construct`] is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ConstructKind {
    /// From an `OpSelectionMerge` with a conditional branch to its merge block.
    Selection,
    /// From an `OpSwitch` to its merge block.
    Switch,
    /// From one target of a switch. Its parent is the switch.
    Case,
    /// From an `OpLoopMerge` to its merge block.
    Loop,
    /// From a loop's continue target to its back edge. Its parent is the loop.
    Continue,
}

/// The number of a [`Construct`] in its [`Structure`], which it indexes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct ConstructId(u32);

impl ConstructId {
    /// Its place in [`Structure::constructs`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One structured construct.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Construct {
    /// Its own number.
    pub id: ConstructId,
    /// What it is.
    pub kind: ConstructKind,
    /// Its first block: the header, the case's target or the continue target.
    pub header: NodeIndex,
    /// The merge block; for a case or a continue construct, that of its parent.
    pub merge: NodeIndex,
    /// The continue target of a loop or of a continue construct.
    pub continue_target: Option<NodeIndex>,
    /// The innermost construct around it.
    pub parent: Option<ConstructId>,
    /// The innermost loop that it is, or is in.
    pub innermost_loop: Option<ConstructId>,
    /// The innermost switch that it is, or is in, unless a loop lies between.
    pub innermost_switch: Option<ConstructId>,
    /// The innermost continue construct that it is, or is in at any depth.
    pub innermost_continue: Option<ConstructId>,
    /// How many selections, switches and loops it is, or is in.
    pub depth: u32,
}

#[derive(Clone, Copy, Default, Debug)]
struct Placement {
    innermost: Option<ConstructId>,
    /// The selection, switch or loop that the block declares.
    declared: Option<ConstructId>,
    is_case: bool,
}

/// How the constructs of a function nest, and which of them each block is in. Every query is O(1).
///
/// Blocks are nodes of [`Structure::cfg`], which numbers them as every [`Cfg`] of the function does. A header is in
/// the construct that it starts; a merge block is in the construct around that one; a block that no structural edge
/// reaches is in none. Unlike in the specification, a loop holds its continue construct. Control flow that breaks the
/// structured rules gives constructs that still nest, but need not mean much.
#[derive(Clone, Default, Debug)]
pub struct Structure {
    cfg: Cfg,
    dominators: Dominators,
    constructs: Vec<Construct>,
    placements: Vec<Placement>,
}

impl Structure {
    /// Finds the constructs, in linear time.
    pub fn new(function: FunctionRef<'_>) -> Self {
        let mut structure = Self::default();
        structure.rebuild(function);
        structure
    }

    /// Describes another function, or the same one after edits, in the memory that this already has.
    pub fn rebuild(&mut self, function: FunctionRef<'_>) {
        self.cfg.rebuild(function, Edges::Structural);
        self.place_blocks(function.module());
    }

    /// As [`Structure::rebuild`], and quicker, from the function's graph of [`Edges::Branches`].
    ///
    /// # Panics
    /// If that graph is stale.
    pub fn rebuild_from(&mut self, module: &Module, branches: &Cfg) {
        self.cfg.rebuild_structural(module, branches);
        self.place_blocks(module);
    }

    fn place_blocks(&mut self, module: &Module) {
        self.dominators.rebuild(&self.cfg);
        self.constructs.clear();
        self.constructs.reserve(self.cfg.len() / 2);
        self.placements.clear();
        self.placements.resize(self.cfg.len(), Placement::default());
        for position in 0..self.dominators.tree_order().len() {
            let node = self.dominators.tree_order()[position];
            self.enter(node);
            self.declare(module, node);
        }
    }

    /// Places a block by what it is to its immediate dominator.
    fn enter(&mut self, node: NodeIndex) {
        let Some(dominator) = self.dominators.parent(node) else { return };
        let Some(&above) = self.declared_by(dominator) else {
            self.placements[node.index()].innermost = self.placements[dominator.index()].innermost;
            return;
        };
        let is_merge = node == above.merge;
        self.placements[node.index()].innermost = if is_merge { above.parent } else { Some(above.id) };
        if !is_merge && above.continue_target == Some(node) {
            self.open(ConstructKind::Continue, node, above.merge, above.continue_target);
        } else if !is_merge && self.placements[node.index()].is_case {
            self.open(ConstructKind::Case, node, above.merge, None);
        }
    }

    /// Opens the construct that the block's merge instruction declares.
    fn declare(&mut self, module: &Module, node: NodeIndex) {
        let mut edges = self.cfg.graph().edges(node);
        let mut next_if = |kind| edges.next().filter(|edge| *edge.weight() == kind).map(|edge| edge.target());
        let Some(merge) = next_if(Edge::Merge) else { return };
        let continue_target = next_if(Edge::Continue);
        let kind = match continue_target {
            Some(_) => ConstructKind::Loop,
            None if self.cfg.block(module, node).last().opcode() == Op::Switch => ConstructKind::Switch,
            None => ConstructKind::Selection,
        };
        self.placements[node.index()].declared = Some(self.open(kind, node, merge, continue_target));
        if continue_target == Some(node) {
            self.open(ConstructKind::Continue, node, merge, continue_target);
        }
        if kind == ConstructKind::Switch {
            for case in self.cfg.successors(node).filter(|&case| self.dominators.parent(case) == Some(node)) {
                self.placements[case.index()].is_case = true;
            }
        }
    }

    /// Starts a construct inside the one that `header` is in so far.
    fn open(
        &mut self,
        kind: ConstructKind,
        header: NodeIndex,
        merge: NodeIndex,
        continue_target: Option<NodeIndex>,
    ) -> ConstructId {
        let id = ConstructId(self.constructs.len() as u32);
        let parent = self.innermost(header);
        let mut construct = Construct {
            id,
            kind,
            header,
            merge,
            continue_target,
            parent: parent.map(|parent| parent.id),
            innermost_loop: parent.and_then(|parent| parent.innermost_loop),
            innermost_switch: parent.and_then(|parent| parent.innermost_switch),
            innermost_continue: parent.and_then(|parent| parent.innermost_continue),
            depth: parent.map_or(0, |parent| parent.depth),
        };
        match kind {
            ConstructKind::Loop => (construct.innermost_loop, construct.innermost_switch) = (Some(id), None),
            ConstructKind::Switch => construct.innermost_switch = Some(id),
            ConstructKind::Continue => construct.innermost_continue = Some(id),
            ConstructKind::Selection | ConstructKind::Case => {}
        }
        construct.depth += u32::from(!matches!(kind, ConstructKind::Case | ConstructKind::Continue));
        self.constructs.push(construct);
        self.placements[header.index()].innermost = Some(id);
        id
    }

    #[inline]
    fn get(&self, id: Option<ConstructId>) -> Option<&Construct> {
        id.map(|id| &self[id])
    }

    /// The graph with merge and continue edges.
    #[inline]
    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    /// Structural dominance.
    #[inline]
    pub fn dominators(&self) -> &Dominators {
        &self.dominators
    }

    /// All constructs, each before those in it.
    #[inline]
    pub fn constructs(&self) -> &[Construct] {
        &self.constructs
    }

    /// The innermost construct that a block is in.
    #[inline]
    pub fn innermost(&self, node: NodeIndex) -> Option<&Construct> {
        self.get(self.placements[node.index()].innermost)
    }

    /// The innermost loop that a block is in, as its header, in its body or in its continue construct.
    #[inline]
    pub fn innermost_loop(&self, node: NodeIndex) -> Option<&Construct> {
        self.get(self.innermost(node)?.innermost_loop)
    }

    /// The switch that a block may break from: the innermost, unless a loop lies between.
    #[inline]
    pub fn innermost_switch(&self, node: NodeIndex) -> Option<&Construct> {
        self.get(self.innermost(node)?.innermost_switch)
    }

    /// The innermost continue construct that a block is in, at any depth.
    #[inline]
    pub fn innermost_continue(&self, node: NodeIndex) -> Option<&Construct> {
        self.get(self.innermost(node)?.innermost_continue)
    }

    /// The selection, switch or loop that a block is the header of.
    #[inline]
    pub fn declared_by(&self, node: NodeIndex) -> Option<&Construct> {
        self.get(self.placements[node.index()].declared)
    }

    /// The selection, switch or loop that a block is the merge block of.
    #[inline]
    pub fn merged_at(&self, node: NodeIndex) -> Option<&Construct> {
        self.declared_by(self.dominators.parent(node)?).filter(|construct| construct.merge == node)
    }

    /// The loop that a block is the continue target of.
    #[inline]
    pub fn continued_at(&self, node: NodeIndex) -> Option<&Construct> {
        let declaring = |header| self.declared_by(header).filter(|declared| declared.continue_target == Some(node));
        self.dominators.parent(node).and_then(declaring).or_else(|| declaring(node))
    }

    /// The switch of which a block starts a case.
    #[inline]
    pub fn switch_of_case(&self, node: NodeIndex) -> Option<&Construct> {
        let switch = self.declared_by(self.dominators.parent(node)?)?;
        (self.placements[node.index()].is_case && switch.merge != node).then_some(switch)
    }

    /// Whether a block is in a construct, at any depth.
    #[inline]
    pub fn contains(&self, construct: &Construct, node: NodeIndex) -> bool {
        self.dominators.dominates(construct.header, node)
            && !(self.dominators.parent(construct.merge) == Some(construct.header)
                && self.dominators.dominates(construct.merge, node))
    }

    /// The blocks in a construct, at any depth, each before those that it dominates.
    pub fn blocks(&self, construct: &Construct) -> impl Iterator<Item = NodeIndex> {
        let all = self.dominators.subtree(construct.header);
        let is_merged = self.dominators.parent(construct.merge) == Some(construct.header);
        let (merge, skipped) = (construct.merge, self.dominators.subtree(construct.merge).len());
        let before = if is_merged { all.iter().take_while(|&&node| node != merge).count() } else { all.len() };
        all[..before].iter().chain(all.get(before + skipped..).unwrap_or_default()).copied()
    }
}

impl std::ops::Index<ConstructId> for Structure {
    type Output = Construct;

    #[inline]
    fn index(&self, id: ConstructId) -> &Construct {
        &self.constructs[id.index()]
    }
}
