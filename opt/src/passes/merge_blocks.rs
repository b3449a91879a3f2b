//! Blocks that need not be blocks of their own.

use super::unreachable::remove_unreachable;
use crate::rewrite::{self, is_declared, only};
use crate::{Context, Result};
use spirea_ir::analysis::structure::{ConstructId, ConstructKind};
use spirea_ir::spec::Op;
use spirea_ir::{Block, BlockRef, Function, Module, view};

/// Joins each block with its only successor where that has no other predecessor, and bypasses empty blocks.
#[derive(Clone, Copy, Debug)]
pub struct MergeBlocks;

pass!(MergeBlocks = "merge-blocks", |self, module, cx| cx.for_each_function(module, "merge-blocks", run));

/// Where a block stood before any were joined. Joining does not change that.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The innermost construct around it.
    inside: Option<ConstructId>,
    /// The selection that it is the merge block of, or the loop that it is the continue target of.
    closes: Option<ConstructId>,
}

fn run(module: &mut Module, cx: &mut Context, function: Function) -> Result {
    // What is never reached may use values that do not dominate it, and may be in any order.
    let pruned = remove_unreachable(module, cx, function)?;
    let blocks = cx.blocks(module.function(function));
    if blocks.len() == 1 {
        return Ok(pruned);
    }
    let structure = cx.structure(module.function(function));
    let mut places = vec![Place::default(); module.function(function).block_bound()];
    for (node, &block) in structure.cfg().graph().node_indices().zip(&blocks) {
        let closes = match (structure.merged_at(node), structure.continued_at(node)) {
            (Some(selection), None) if selection.kind == ConstructKind::Selection => Some(selection.id),
            (None, Some(repeated)) => Some(repeated.id),
            _ => None,
        };
        places[module.block(block).number()] =
            Place { inside: structure.innermost(node).map(|inner| inner.id), closes };
    }

    let (joined, mut bypassed) = (join_all(module, &blocks, &mut places)?, false);
    for &block in &blocks {
        bypassed |= bypass(module, block)?;
    }
    // Blocks that were headers and merge blocks may now be plain ones.
    if bypassed {
        join_all(module, &blocks, &mut places)?;
    }
    Ok(pruned || joined || bypassed)
}

fn join_all(module: &mut Module, blocks: &[Block], places: &mut [Place]) -> Result {
    let mut changed = false;
    for &block in blocks {
        while let Some(first) = module.get_block(block) {
            let Some(second) = joinable_successor(first, places) else { break };
            if is_declared(second) {
                places[first.number()].closes = places[second.number()].closes;
            }
            module.merge_blocks(block)?;
            changed = true;
        }
    }
    Ok(changed)
}

fn joinable_successor<'m>(first: BlockRef<'m>, places: &[Place]) -> Option<BlockRef<'m>> {
    let branch = first.last().cast::<view::Branch>()?;
    let second = branch.target_label().as_block().filter(|&second| second != first)?;
    only(second.predecessors())?;
    if branch.previous()?.opcode() == Op::LoopControlINTEL || rewrite::would_tangle_hints(first, second) {
        return None;
    }
    let is_loop_header = first.merge().is_some();
    if is_loop_header
        && (second.merge().is_some() || !matches!(second.last().opcode(), Op::Branch | Op::BranchConditional))
    {
        return None;
    }
    if !is_declared(second) {
        return Some(second);
    }
    // The first block takes over the second's role, so it must have none yet, and run for the same invocations.
    let closed = places[second.number()].closes?;
    let is_case = first.predecessors().any(|from| from.last().opcode() == Op::Switch);
    let fits = places[first.number()].inside == Some(closed) && !is_declared(first) && !is_case;
    (fits && (!is_loop_header || second.successors().any(|next| next == first))).then_some(second)
}

/// Lets a conditional branch skip an empty block.
fn bypass(module: &mut Module, handle: Block) -> Result {
    let Some((from, target, drops_merge)) = module.get_block(handle).and_then(plan_bypass) else { return Ok(false) };
    let (empty, source) = (module.block(handle).id().id(), module.block(from));
    let (source_id, merge) = (source.id().id(), source.merge().map(|merge| merge.handle()));
    module.rename_phi_parent(empty, source_id)?;
    module.replace_all_uses(empty, module.block(target).id().id())?;
    module.remove_block(handle);
    if let Some(merge) = merge.filter(|_| drops_merge) {
        module.remove(merge);
    }
    Ok(true)
}

/// The block before, the block after, and whether the selection is then no more than a conditional break.
fn plan_bypass(empty: BlockRef<'_>) -> Option<(Block, Block, bool)> {
    let target = empty.instructions().skip(1).find(|inst| inst.marker().is_none())?.cast::<view::Branch>()?;
    let (target, from) = (target.target_label().as_block()?, only(empty.predecessors())?);
    if from.last().opcode() != Op::BranchConditional || is_declared(empty) || from.continue_target().is_some() {
        return None;
    }
    let other = from.successors().find(|&other| other != empty).filter(|&other| other != target)?;
    let is_exit = || is_declared(target) && target.continue_target().is_none();
    let drops_merge = match from.merge_target() {
        None if rewrite::is_structured(empty.module()) => return None,
        None => false,
        Some(merge) if merge == target.id() => false,
        Some(merge) if merge == other.id() && is_exit() && only(other.predecessors()).is_some() => true,
        Some(_) => return None,
    };
    Some((from.handle(), target.handle(), drops_merge))
}
