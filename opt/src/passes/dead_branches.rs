//! Branches whose outcome is known.

use super::propagate_constants::propagate;
use super::unreachable::{remove_unreachable, restore_order};
use super::unwrap_constructs::{may_run_once, unwrap_constructs};
use crate::rewrite::{self, decided_target};
use crate::{Context, Result};
use spirea_ir::spec::Op;
use spirea_ir::{Block, BlockRef, Id, IdMap, Module, view};

/// Replaces branches on constants, removes what they no longer reach, and takes away the switches and loops that
/// run their body just once.
#[derive(Clone, Copy, Debug)]
pub struct DeadBranches;

pass!(DeadBranches = "dead-branches", |self, module, cx| {
    let mut states = None;
    cx.for_each_function(module, "dead-branches", |module, cx, function| {
        let mut changed = remove_unreachable(module, cx, function)?;
        let mut blocks = cx.blocks(module.function(function));
        let mut decided: Vec<Block> =
            blocks.iter().copied().filter(|&block| decided_target(module.block(block).last()).is_some()).collect();
        // One decided branch can make a phi constant that decides the next, and so on for any length.
        if decided.iter().any(|&block| decides_a_phi(module.block(block)))
            && propagate(module, cx, function, states.get_or_insert_with(|| IdMap::for_module(module)))?
        {
            (decided, changed) = (blocks.clone(), true);
        }
        changed |= fold_branches(module, cx, &decided)? | remove_unreachable(module, cx, function)?;
        blocks.retain(|&block| module.get_block(block).is_some());
        let is_unwrapped = rewrite::is_structured(module)
            && blocks.iter().any(|&block| may_run_once(module.block(block)))
            && unwrap_constructs(module, cx, function)?;
        if is_unwrapped {
            remove_unreachable(module, cx, function)?;
            cx.note_tidying(function);
        }
        if changed || is_unwrapped {
            restore_order(module, cx, function)?;
        }
        Ok(changed)
    })
});

fn decides_a_phi(block: BlockRef<'_>) -> bool {
    let has_phis = |join: BlockRef<'_>| join.phis().next().is_some();
    decided_target(block.last()).is_some_and(|live| block.targets().any(|target| target != live))
        && block.merge_target().and_then(|merge| merge.as_block()).is_none_or(has_phis)
}

/// What becomes of a terminator that can only go to one block.
#[derive(Clone, Copy)]
enum Fold {
    /// A plain branch. A selection merge goes; a loop merge stays.
    Branch,
    /// A switch with no cases, since its body may break.
    EmptySwitch,
    /// The dead side goes straight to the merge block, to which the live side exits conditionally.
    SkipDeadSide,
}

fn fold_branches(module: &mut Module, cx: &mut Context, blocks: &[Block]) -> Result {
    let mut folds = Vec::new();
    for block in blocks.iter().map(|&block| module.block(block)) {
        if let Some(live) = decided_target(block.last()).and_then(|live| live.as_block()) {
            folds.extend(choose(block, live, cx).map(|fold| (block.handle(), live.id().id(), fold)));
        }
    }
    let mut left: Vec<Block> = Vec::new();
    for &(block, live, fold) in &folds {
        left.extend(module.block(block).successors().map(BlockRef::handle));
        apply(module, block, live, fold)?;
    }
    left.sort_unstable();
    left.dedup();
    left.into_iter().try_for_each(|block| module.prune_phis(block))?;
    Ok(!folds.is_empty())
}

fn choose(block: BlockRef<'_>, live: BlockRef<'_>, cx: &mut Context) -> Option<Fold> {
    // Elsewhere a merge instruction is a hint, and promises nothing about the branches.
    if !rewrite::is_structured(block.module()) {
        return Some(Fold::Branch);
    }
    let mut dead = block.successors().filter(|&target| target != live);
    for header in dead.clone().filter(|target| target.continue_target().is_some()) {
        let structure = cx.structure(block.function());
        // A loop needs its back edge.
        if structure.dominators().dominates(structure.cfg().node(header)?, structure.cfg().node(block)?) {
            return None;
        }
    }
    let selection = block.merge().and_then(|merge| merge.cast::<view::SelectionMerge>());
    let Some(merge) = selection.and_then(|merge| merge.merge_block().as_block()).filter(|&merge| merge != live) else {
        return Some(Fold::Branch);
    };
    // A conditional branch without a merge instruction is valid only while a header declares its target.
    let is_entered_plainly =
        |target: BlockRef<'_>| target.predecessors().all(|from| from == block || from.last().opcode() == Op::Branch);
    if block.last().opcode() == Op::Switch {
        let mut cases: Vec<BlockRef<'_>> = dead.filter(|&case| case != merge).collect();
        cases.sort_unstable_by_key(|case| case.number());
        cases.dedup();
        let has_cases = view::Switch(block.last()).target().next().is_some();
        return (has_cases && cases.into_iter().all(is_entered_plainly)).then_some(Fold::EmptySwitch);
    }
    if is_entered_plainly(merge) {
        return Some(Fold::Branch);
    }
    // The new edge must not bypass a definition that the code after the selection uses.
    let flow = cx.flow(block.function());
    let keeps_dominance = flow.dominators.parent(flow.cfg.node(merge)?) == flow.cfg.node(block);
    (keeps_dominance && dead.next()? != merge && merge.phis().all(|phi| !phi.ty().is_pointer()))
        .then_some(Fold::SkipDeadSide)
}

fn apply(module: &mut Module, handle: Block, live: Id, fold: Fold) -> Result<()> {
    let block = module.block(handle);
    let terminator = block.last();
    match fold {
        Fold::Branch if block.continue_target().is_none() => rewrite::branch_to(module, handle, live)?,
        Fold::Branch => module.replace(terminator.handle(), Op::Branch, &[live.0])?,
        Fold::EmptySwitch => {
            let selector = view::Switch(terminator).selector().id();
            module.replace(terminator.handle(), Op::Switch, &[selector.0, live.0])?;
        }
        Fold::SkipDeadSide => {
            let dead = block.successors().find(|target| target.id().id() != live);
            if let Some((dead, merge)) = dead.zip(block.merge_target().and_then(|merge| merge.as_block())) {
                let undefined =
                    |module: &mut Module, phi| module.intern_constant(Op::Undef, module.inst(phi).ty().id(), &[]);
                module.redirect_edge(handle, dead.handle(), merge.handle(), undefined)?;
            }
        }
    }
    Ok(())
}
