//! Structured control flow: how constructs are declared, entered and left.
//!
//! Each branch is judged by the innermost construct around it alone. A way out of that one is also a way out of all
//! the others that it leaves, so the work is linear.

use super::cases;
use crate::rules::prelude::*;
use spirea_ir::Module;
use spirea_ir::analysis::structure::{Construct, ConstructKind, Structure};
use spirea_ir::analysis::{Edge, NodeIndex};
use spirea_ir::petgraph::visit::EdgeRef;

rules! {
    HEADER = "structure/header-dominance", "Rules for Structured Control-flow Declarations", "A header dominates its merge block, its continue target and its cases.";
    BACK_EDGE = "structure/back-edge", "Rules for Structured Control-flow Declarations", "Only loop headers are branched back to, each from exactly one block.";
    CONTINUE = "structure/continue-construct", "Rules for Structured Control-flow Declarations", "Every path to a loop's back edge passes its continue target, and every path from there reaches the back edge.";
    EXIT = "structure/exit", "Rules for Structured Control-flow Constructs", "A construct is left for its merge block, or by a break or a continue of the innermost loop or switch.";
    ENTRY = "structure/entry", "Rules for Structured Control-flow Constructs", "A construct is entered through its header.";
    MISSING_MERGE = "structure/missing-merge", "Validation Rules for Shader Capabilities", "A switch, and a conditional branch that neither breaks nor continues, follows an OpSelectionMerge.";
    NESTING = "structure/nesting-limit", "Universal Limits", "Constructs nest at most 1,023 deep.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, on_function: Some(function), ..Family::EMPTY };

/// What is noted about a block while its function is checked.
#[derive(Clone, Copy, Default)]
pub(super) struct Notes {
    visit: Visit,
    /// Whether a construct met so far ends, continues or forks to here.
    is_announced: bool,
    /// Of a loop header: the block that branches back to it.
    latch: Option<NodeIndex>,
    pub fallthrough: cases::Fallthrough,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Visit {
    #[default]
    Unseen,
    Open,
    Done,
}

/// One function under check.
pub(super) struct Checker<'a, 'm> {
    module: &'m Module,
    pub structure: &'a Structure,
    pub notes: &'a mut [Notes],
}

fn function<'m>(cx: &Context<'m>, flow: &Flow<'_, 'm>) {
    let is_malformed = cx.state.control_flow.malformed.take();
    let (structure, notes) = (flow.structure, &mut *cx.state.control_flow.notes.borrow_mut());
    if is_malformed || structure.cfg().graph().edge_count() == 0 || !cx.has(Capability::Shader) {
        return;
    }
    notes.clear();
    notes.resize(structure.cfg().len(), Notes::default());
    let mut checker = Checker { module: cx.module, structure, notes };
    // One wrong branch or merge bends every construct near it, so a function's first error is its only one.
    cx.report(checker.check(flow).and_then(|()| checker.nesting(cx.options.limits.control_flow_nesting_depth)));
}

impl<'a, 'm> Checker<'a, 'm> {
    fn check(&mut self, flow: &Flow<'_, 'm>) -> Check {
        let (structure, order) = (self.structure, self.structure.dominators().reverse_postorder());
        order.iter().try_for_each(|&node| self.back_edges(node))?;
        if order.len() < self.notes.len() {
            self.unreachable_back_edges()?;
            self.unreachable_headers()?;
        }
        structure.constructs().iter().try_for_each(|construct| self.declaration(construct))?;
        for node in structure.cfg().graph().node_indices().filter(|&node| structure.dominators().is_reachable(node)) {
            self.stays_in_continue(node)?;
            for target in self.branches(node) {
                self.exit(flow, node, target)?;
                self.entry(node, target)?;
            }
        }
        order.iter().try_for_each(|&node| self.is_declared(node))?;
        let mut switches = structure.constructs().iter().filter(|construct| construct.kind == ConstructKind::Switch);
        switches.try_for_each(|switch| self.case_order(switch))
    }

    pub fn block(&self, node: NodeIndex) -> BlockRef<'m> {
        self.structure.cfg().block(self.module, node)
    }

    /// The operand by which one block branches to another.
    pub fn branch(&self, from: NodeIndex, to: NodeIndex) -> Option<IdRef<'m>> {
        self.block(from).targets().find(|&target| target == self.block(to).id())
    }

    #[inline]
    fn branches(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> + use<'a> {
        let edges = self.structure.cfg().graph().edges(node);
        edges.filter(|edge| *edge.weight() == Edge::Branch).map(|edge| edge.target())
    }

    /// In reverse postorder, the edges to blocks that were already visited are those that close cycles.
    fn back_edges(&mut self, node: NodeIndex) -> Check {
        self.notes[node.index()].visit = Visit::Done;
        for target in self.branches(node) {
            if self.notes[target.index()].visit == Visit::Done {
                self.loops_back(node, target)?;
                if let Some(other) = self.notes[target.index()].latch.replace(node) {
                    let header = self.block(target);
                    fail!(
                        BACK_EDGE, self.branch(node, target), "more than one block branches back to the loop header {header}";
                        .related(header, "the header").related(self.branch(other, target), "the other branch")
                        .help("branch to the loop's continue target instead")
                    );
                }
            }
        }
        Ok(())
    }

    fn loops_back(&self, node: NodeIndex, target: NodeIndex) -> Check {
        let header = self.block(target);
        ensure!(
            header.continue_target().is_some(),
            BACK_EDGE, self.branch(node, target), "this branches back to {header}, which is not a loop header";
            .related(header, "this block has no OpLoopMerge").related(self.block(node), "the branch is in this block")
            .help("a cycle needs an OpLoopMerge in the block that it returns to")
        );
        Ok(())
    }

    /// Cycles need a loop header even where nothing reaches them.
    fn unreachable_back_edges(&mut self) -> Check {
        let cfg = self.structure.cfg();
        let nodes = cfg.graph().node_indices();
        let sources = nodes.clone().filter(|&node| cfg.predecessors(node).next().is_none());
        let mut stack = Vec::new();
        for root in sources.chain(nodes) {
            let mut found = Some(root);
            loop {
                if let Some(node) = found.filter(|node| self.notes[node.index()].visit == Visit::Unseen) {
                    self.notes[node.index()].visit = Visit::Open;
                    stack.push((node, cfg.graph().edges(node)));
                }
                let Some((node, edges)) = stack.last_mut() else { break };
                let edge = edges.next();
                found = edge.map(|edge| edge.target());
                match edge {
                    Some(edge) if self.notes[edge.target().index()].visit != Visit::Open => {}
                    Some(edge) if *edge.weight() == Edge::Branch => self.loops_back(*node, edge.target())?,
                    Some(_) => {}
                    None => {
                        self.notes[node.index()].visit = Visit::Done;
                        stack.pop();
                    }
                }
            }
        }
        Ok(())
    }

    /// A header that nothing reaches does not dominate a continue target that something does, nor the first block.
    fn unreachable_headers(&self) -> Check {
        let dominators = self.structure.dominators();
        if let Some(header) = self.structure.cfg().predecessors(NodeIndex::new(0)).next() {
            let (header, first) = (self.block(header), self.block(NodeIndex::new(0)));
            fail!(
                HEADER, header.merge(), "{first} is the first block of its function, so the construct at {header} cannot lead to it";
                .related(first, "the block")
            );
        }
        for edge in self.structure.cfg().graph().edge_references().filter(|edge| *edge.weight() == Edge::Continue) {
            let (header, target) = (self.block(edge.source()), self.block(edge.target()));
            ensure!(
                dominators.is_reachable(edge.source()) || !dominators.is_reachable(edge.target()),
                HEADER, header.continue_target(), "nothing reaches the loop at {header}, yet its continue target {target} is reached";
                .related(target, "the continue target")
            );
        }
        Ok(())
    }

    fn declaration(&self, construct: &Construct) -> Check {
        let header = construct.header;
        match (construct.kind, construct.continue_target) {
            (ConstructKind::Case | ConstructKind::Continue, _) => Ok(()),
            (ConstructKind::Switch, _) => {
                self.dominates(construct, construct.merge, "merge block")?;
                self.branches(header).try_for_each(|case| self.dominates(construct, case, "case"))
            }
            (_, Some(continue_target)) => {
                self.dominates(construct, construct.merge, "merge block")?;
                if continue_target != header {
                    self.dominates(construct, continue_target, "continue target")?;
                }
                self.latch(construct, continue_target)
            }
            (_, None) => self.dominates(construct, construct.merge, "merge block"),
        }
    }

    #[inline]
    fn dominates(&self, construct: &Construct, part: NodeIndex, role: &str) -> Check {
        let dominators = self.structure.dominators();
        if dominators.parent(part) == Some(construct.header) {
            return Ok(());
        }
        let (header, block) = (self.block(construct.header), self.block(part));
        ensure!(part != construct.header, HEADER, header.merge(), "{header} cannot be its own {role}"; .related(header, "the block"));
        let is_outside =
            |&from: &NodeIndex| dominators.is_reachable(from) && !dominators.dominates(construct.header, from);
        let outsider = self.structure.cfg().predecessors(part).find(is_outside);
        let way_in = outsider.and_then(|from| self.branch(from, part).or(self.block(from).merge_target()));
        fail!(
            HEADER, header.merge(), "{block} belongs to {} as its {role}, but can be reached without passing that header", self.name(construct);
            .related(block, format!("the {role}")).related(way_in, "it is reached from here")
            .related(header, "the header").related(outsider.map(|from| self.block(from)), "a block outside the construct")
        )
    }

    fn latch(&self, construct: &Construct, continue_target: NodeIndex) -> Check {
        let Some(latch) = self.notes[construct.header.index()].latch else {
            let header = self.block(construct.header);
            fail!(
                BACK_EDGE, header.merge(), "nothing branches back to the loop header {header}";
                .related(header, "the header")
                .related(self.block(continue_target), "the continue construct, which must do so, starts here")
            );
        };
        ensure!(
            self.structure.dominators().dominates(continue_target, latch),
            CONTINUE, self.branch(latch, construct.header),
            "this back edge can be reached without passing the loop's continue target {}", self.block(continue_target);
            .related(self.block(latch), "it is in this block").related(self.block(construct.header).merge(), "the loop")
        );
        Ok(())
    }

    /// The back edge post-dominates the continue target if no other block of the construct leads out of the loop.
    fn stays_in_continue(&self, node: NodeIndex) -> Check {
        let Some(construct) = self.structure.innermost_continue(node) else { return Ok(()) };
        let Some(latch) = self.latch_of(construct).filter(|&latch| latch != node) else { return Ok(()) };
        let mut successors = self.structure.cfg().successors(node).peekable();
        ensure!(
            successors.peek().is_some() && successors.all(|next| next != construct.merge),
            CONTINUE, self.block(node).last(),
            "every path through {} must reach the loop's back edge, but one leaves from {}", self.name(construct), self.block(node);
            .related(self.block(latch), "the block with the back edge").related(self.block(construct.header), "the continue target")
            .help("leave the loop from its body, or from the block with the back edge")
        );
        Ok(())
    }

    fn latch_of(&self, continue_construct: &Construct) -> Option<NodeIndex> {
        self.notes[self.structure[continue_construct.parent?].header.index()].latch
    }

    fn exit(&mut self, flow: &Flow<'_, 'm>, node: NodeIndex, target: NodeIndex) -> Check {
        let structure = self.structure;
        let Some(construct) = structure.innermost(node).filter(|construct| construct.merge != target) else {
            return Ok(());
        };
        let enclosing_loop = structure.innermost_loop(node);
        let breaks_or_continues = || {
            enclosing_loop.is_some_and(|outer| outer.merge == target || outer.continue_target == Some(target))
                || structure.innermost_switch(node).is_some_and(|switch| switch.merge == target)
        };
        let is_allowed = match construct.kind {
            ConstructKind::Continue if self.latch_of(construct) == Some(node) => {
                enclosing_loop.is_some_and(|outer| outer.header == target)
            }
            _ if structure.contains(construct, target) => true,
            ConstructKind::Loop | ConstructKind::Continue => false,
            ConstructKind::Case if structure.switch_of_case(target).map(|switch| switch.id) == construct.parent => {
                // A branch that only merge edges lead to is never taken, and does not fix the order of the cases.
                let is_dead = flow.dominators().is_reachable(construct.header) && !flow.dominators().is_reachable(node);
                return if is_dead { Ok(()) } else { self.fall_through(construct, node, target) };
            }
            ConstructKind::Selection | ConstructKind::Switch | ConstructKind::Case => breaks_or_continues(),
        };
        ensure!(
            is_allowed,
            EXIT, self.branch(node, target), "this branch to {} is no way out of {}", self.block(target), self.name(construct);
            .related(self.block(construct.header), "the construct starts here")
            .related(self.block(node), "the branch is in this block").related(self.block(target), "its target")
            .help(format!("from here, a branch can leave for {}", self.ways_out(construct, node)))
        );
        Ok(())
    }

    #[cold]
    fn ways_out(&self, construct: &Construct, node: NodeIndex) -> String {
        let mut ways = vec![(construct.merge, "the merge block")];
        ways.extend(self.structure.innermost_switch(node).map(|switch| (switch.merge, "the end of the switch")));
        if let Some(outer) = self.structure.innermost_loop(node) {
            if construct.kind == ConstructKind::Continue {
                ways.push((outer.header, "the loop header"));
            } else if self.structure.innermost_continue(node).is_none_or(|inner| inner.parent != Some(outer.id)) {
                ways.push((outer.merge, "the end of the loop"));
                ways.extend(outer.continue_target.map(|target| (target, "the continue target")));
            }
        }
        ways.dedup_by_key(|way| way.0);
        let named = ways.into_iter().map(|(node, what)| format!("{what} {}", self.block(node)));
        one_of(named.chain((construct.kind == ConstructKind::Case).then(|| "the next case".to_owned())))
    }

    /// A block inside a construct can be reached from outside only by way of that construct's merge block.
    fn entry(&self, node: NodeIndex, target: NodeIndex) -> Check {
        let dominators = self.structure.dominators();
        let Some(construct) = dominators.parent(target).and_then(|header| self.structure.declared_by(header)) else {
            return Ok(());
        };
        ensure!(
            target == construct.merge || !dominators.dominates(construct.merge, node),
            ENTRY, self.branch(node, target), "this branches from outside into the middle of {}", self.name(construct);
            .related(self.block(target), "its target").related(self.block(construct.header), "the only way in")
            .related(self.block(node), "the branch is in this block").help("branch to the construct's header instead")
        );
        Ok(())
    }

    /// Control flow forks only at a header, or towards a block that some header has announced.
    fn is_declared(&mut self, node: NodeIndex) -> Check {
        let declared = self.structure.declared_by(node);
        for exit in
            declared.into_iter().flat_map(|construct| [Some(construct.merge), construct.continue_target]).flatten()
        {
            self.notes[exit.index()].is_announced = true;
        }
        let terminator = self.block(node).last();
        if !matches!(terminator.opcode(), Op::BranchConditional | Op::Switch) {
            return Ok(());
        }
        let mut new_targets = 0;
        for target in self.branches(node) {
            new_targets += usize::from(!std::mem::replace(&mut self.notes[target.index()].is_announced, true));
        }
        if declared.is_some_and(|construct| construct.kind != ConstructKind::Loop) {
            return Ok(());
        }
        ensure!(
            terminator.opcode() != Op::Switch,
            MISSING_MERGE,
            terminator,
            "a switch needs an OpSelectionMerge just before it"
        );
        ensure!(
            new_targets < 2,
            MISSING_MERGE, terminator, "this branch starts a selection, so it needs an OpSelectionMerge just before it";
            .help("only a branch to a merge block or a continue target can do without one")
        );
        Ok(())
    }

    fn nesting(&self, limit: u32) -> Check {
        for construct in self.structure.constructs().iter().filter(|construct| construct.depth > limit) {
            // A header is as deep as the blocks around it, unless it is its loop's continue target too.
            let is_inside = construct.continue_target == Some(construct.header);
            if let Some(inner) = self.structure.blocks(construct).nth(usize::from(!is_inside)) {
                fail!(
                    NESTING, self.block(inner), "{} is nested {} deep, and the limit is {limit}", self.block(inner), construct.depth;
                    .help("`--max-control-flow-nesting-depth` raises the limit")
                );
            }
        }
        Ok(())
    }

    #[cold]
    fn name(&self, construct: &Construct) -> String {
        let kind = match construct.kind {
            ConstructKind::Selection => "selection",
            ConstructKind::Switch => "switch",
            ConstructKind::Case => "case",
            ConstructKind::Loop => "loop",
            ConstructKind::Continue => "continue construct",
        };
        format!("the {kind} at {}", self.block(construct.header))
    }
}
