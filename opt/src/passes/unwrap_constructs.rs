//! Switches without cases and loops that never repeat. They exist only to be broken out of.

use crate::rewrite::{self, decided_target, only};
use crate::{Context, Flow, Result};
use spirea_ir::analysis::NodeIndex;
use spirea_ir::analysis::structure::{Construct, ConstructId, ConstructKind, Structure};
use spirea_ir::spec::{Op, SelectionControl};
use spirea_ir::{At, BlockRef, Function, Module, view};

/// Removes those whose breaks need no construct, or only a selection. Some blocks may become unreachable.
pub(super) fn unwrap_constructs(module: &mut Module, cx: &mut Context, function: Function) -> Result {
    let (flow, structure) = (cx.flow(module.function(function)), cx.structure(module.function(function)));
    let is_gone = |construct: &Construct| matches!(construct.kind, ConstructKind::Case | ConstructKind::Continue);
    let gone = structure.constructs().iter().map(is_gone).collect();
    let mut unwrapper = Unwrapper { structure: &structure, flow: &flow, gone };
    let mut changed = false;
    for construct in structure.constructs().iter().rev() {
        if let Some(plan) = unwrapper.plan(module, construct) {
            unwrapper.apply(module, construct, plan)?;
            changed = true;
        }
    }
    Ok(changed)
}

pub(super) fn may_run_once(header: BlockRef<'_>) -> bool {
    match header.continue_target().and_then(|target| target.as_block()) {
        Some(target) => {
            let never_repeats = |latch: BlockRef<'_>| decided_target(latch.last()).is_some_and(|to| to != header.id());
            target.predecessors().next().is_none() || header.predecessors().any(never_repeats)
        }
        None => header.merge().is_some() && header.last().opcode() == Op::Switch && header.targets().nth(1).is_none(),
    }
}

#[derive(Clone, Copy)]
struct Plan {
    /// A back-edge block that always leaves the loop.
    latch: Option<NodeIndex>,
    /// The conditional branch that takes over the merge block.
    heir: Option<NodeIndex>,
}

struct Unwrapper<'a> {
    structure: &'a Structure,
    flow: &'a Flow,
    /// The constructs that do not count as nesting: those removed, cases and continue constructs.
    gone: Vec<bool>,
}

impl Unwrapper<'_> {
    fn block<'m>(&self, module: &'m Module, node: NodeIndex) -> BlockRef<'m> {
        module.block(self.flow.block(node))
    }

    /// The innermost construct that still exists, from `construct` outwards.
    fn surviving(&self, construct: Option<ConstructId>) -> Option<ConstructId> {
        std::iter::successors(construct, |&id| self.structure[id].parent).find(|id| !self.gone[id.index()])
    }

    fn owner(&self, node: NodeIndex) -> Option<ConstructId> {
        self.surviving(self.structure.innermost(node).map(|construct| construct.id))
    }

    fn plan(&self, module: &Module, construct: &Construct) -> Option<Plan> {
        let (cfg, header) = (&self.flow.cfg, construct.header);
        let is_candidate = matches!(construct.kind, ConstructKind::Loop | ConstructKind::Switch);
        if !is_candidate || !self.flow.dominators.is_reachable(header) || !may_run_once(self.block(module, header)) {
            return None;
        }
        let is_direct = |node| self.owner(node) == Some(construct.id);
        let opcode = |node| self.block(module, node).last().opcode();
        let mut latch = None;
        if let Some(target) = construct.continue_target.filter(|&target| self.flow.dominators.is_reachable(target)) {
            let is_plain = |from| is_direct(from) && opcode(from) == Op::Branch;
            if target != header && !only(cfg.predecessors(target)).is_some_and(is_plain) {
                return None;
            }
            let back =
                only(cfg.predecessors(header).filter(|&from| self.structure.dominators().dominates(header, from)))?;
            let leaves = decided_target(self.block(module, back).last())? == self.block(module, construct.merge).id();
            latch = Some(Some(back).filter(|&back| leaves && is_direct(back))?);
        }

        let is_straight = |node| opcode(node) != Op::BranchConditional || latch == Some(node);
        let exits = cfg.predecessors(construct.merge);
        if is_straight(header)
            && exits.clone().nth(1).is_none()
            && exits.clone().all(|from| is_direct(from) && is_straight(from))
        {
            return Some(Plan { latch, heir: None });
        }

        let heir = self.flow.dominators.parent(construct.merge).filter(|&heir| !is_straight(heir))?;
        let selection = self.structure.declared_by(heir).filter(|_| heir != header);
        let fits = match selection {
            // Its old merge block must be able to do without being one.
            Some(selection) => {
                let mut joined = cfg.predecessors(selection.merge);
                let is_plain = |from| from == heir || opcode(from) == Op::Branch;
                selection.kind == ConstructKind::Selection
                    && !self.gone[selection.id.index()]
                    && self.surviving(selection.parent) == Some(construct.id)
                    && joined.next().is_none_or(is_plain)
                    && joined.next().is_none()
            }
            None => is_direct(heir),
        };
        let is_near =
            |from| is_direct(from) || selection.is_some_and(|selection| self.owner(from) == Some(selection.id));
        (fits && (heir == header || is_straight(header)) && exits.clone().all(is_near))
            .then_some(Plan { latch, heir: Some(heir) })
    }

    fn apply(&mut self, module: &mut Module, construct: &Construct, Plan { latch, heir }: Plan) -> Result<()> {
        let (header, merge) = (self.block(module, construct.header), self.block(module, construct.merge).id().id());
        match header.last().cast::<view::Switch>() {
            Some(switch) => rewrite::branch_to(module, header.handle(), switch.default().id())?,
            None => header.merge().map(|merge| merge.handle()).into_iter().for_each(|merge| module.remove(merge)),
        }
        if let Some(latch) = latch {
            rewrite::branch_to(module, self.flow.block(latch), merge)?;
            module.prune_phis(self.flow.block(construct.header))?;
        }
        let Some(heir) = heir else {
            self.gone[construct.id.index()] = true;
            return Ok(());
        };
        let block = self.block(module, heir);
        match block.merge() {
            Some(old) => module.set_operand(old.handle(), 0, merge.0)?,
            None => {
                _ = module.insert(
                    At::BeforeExit(block.handle()),
                    Op::SelectionMerge,
                    &[merge.0, SelectionControl::None.0],
                )?
            }
        }
        if let Some(selection) = self.structure.declared_by(heir).filter(|_| heir != construct.header) {
            self.gone[selection.id.index()] = true;
        }
        Ok(())
    }
}
