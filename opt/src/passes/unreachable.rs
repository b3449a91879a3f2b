//! Blocks that execution cannot reach.

use crate::rewrite::{self, handles};
use crate::{Context, Result};
use spirea_ir::analysis::NodeIndex;
use spirea_ir::analysis::structure::{ConstructKind, Structure};
use spirea_ir::spec::Op;
use spirea_ir::{Block, BlockRef, Function, Module, view};

/// Removes unreachable blocks. One that a merge instruction names stays, but is emptied.
#[derive(Clone, Copy, Debug)]
pub struct UnreachableBlocks;

pass!(UnreachableBlocks = "unreachable-blocks", |self, module, cx| {
    cx.for_each_function(module, "unreachable-blocks", remove_unreachable)
});

pub(super) fn remove_unreachable(module: &mut Module, cx: &mut Context, function: Function) -> Result {
    let flow = cx.flow(module.function(function));
    if flow.dominators.tree_order().len() == flow.cfg.len() {
        return Ok(false);
    }
    let is_reachable = |block| flow.cfg.node(block).is_some_and(|node| flow.dominators.is_reachable(node));
    let (mut doomed, mut emptied) = (Vec::new(), Vec::new());
    for node in flow.cfg.graph().node_indices().filter(|&node| !flow.dominators.is_reachable(node)) {
        let block = module.block(flow.block(node));
        let headers = block.id().users().filter(|user| user.opcode().is_merge()).filter_map(|merge| merge.block());
        let mut headers = headers.filter(|&header| is_reachable(header));
        let continued = headers.clone().find(|header| header.continue_target() == Some(block.id()));
        let next = match (headers.next(), continued) {
            (None, _) => {
                doomed.push(block.handle());
                continue;
            }
            // Only a shader's loops need a back edge. A kernel's header may even be the first block.
            _ if !rewrite::is_structured(module) => None,
            (_, Some(header)) => Some(header.handle()),
            _ if is_emptied(block, None) => None,
            _ => way_to_back_edge(&cx.structure(block.function()), node),
        };
        if !is_emptied(block, next.map(|next| module.block(next))) {
            emptied.push((block.handle(), next));
        }
    }

    let mut successors: Vec<Block> =
        emptied.iter().flat_map(|&(block, _)| module.block(block).successors()).map(BlockRef::handle).collect();
    emptied.iter().try_for_each(|&(block, _)| empty(module, block))?;
    module.delete_blocks(&doomed)?;
    successors.sort_unstable();
    successors.dedup();
    successors.retain(|&block| module.get_block(block).is_some());
    successors.into_iter().try_for_each(|block| module.prune_phis(block))?;
    for (block, next) in emptied.iter().filter_map(|&(block, next)| Some((block, next?))) {
        rewrite::branch_to(module, block, module.block(next).id().id())?;
        module.extend_phis(next, block, |module, phi| Ok(module.inst(phi).id()))?;
    }
    Ok(!doomed.is_empty() || !emptied.is_empty())
}

/// Where a merge block must go if it is in a continue construct, all of whose blocks lead to the back edge.
fn way_to_back_edge(structure: &Structure, merge: NodeIndex) -> Option<Block> {
    let around = &structure[structure.merged_at(merge)?.parent?];
    let next = match around.kind {
        ConstructKind::Continue => structure[around.parent?].header,
        _ => around.innermost_continue.and(Some(around.merge))?,
    };
    Some(structure.cfg().graph()[next])
}

/// Whether the block does nothing but go to `next`, and gives no value to the phis there.
fn is_emptied(block: BlockRef<'_>, next: Option<BlockRef<'_>>) -> bool {
    let is_bare = block.instructions().skip(1).find(|inst| inst.marker().is_none()) == Some(block.last());
    let keeps_value =
        |phi: view::Phi<'_>| phi.variables().all(|(value, parent)| parent != block.id() || value.id() == phi.id());
    is_bare
        && match next {
            None => block.last().opcode() == Op::Unreachable,
            Some(next) => {
                block.last().opcode() == Op::Branch && block.successors().eq([next]) && next.phis().all(keeps_value)
            }
        }
}

/// Leaves a block with `OpUnreachable` alone.
fn empty(module: &mut Module, block: Block) -> Result<()> {
    let last = module.block(block).last().handle();
    for inst in handles(module.block(block).instructions().skip(1).filter(|inst| inst.handle() != last)) {
        module.remove(inst);
    }
    Ok(module.replace(last, Op::Unreachable, &[])?)
}

/// Reorders the blocks if one now comes before a block that dominates it.
pub(super) fn restore_order(module: &mut Module, cx: &mut Context, function: Function) -> Result<()> {
    let flow = cx.flow(module.function(function));
    if flow.dominators.tree_order().iter().all(|&node| flow.dominators.parent(node).is_none_or(|above| above < node)) {
        return Ok(());
    }
    let structure = cx.structure(module.function(function));
    let dominators = if rewrite::is_structured(module) { structure.dominators() } else { &flow.dominators };
    for pair in dominators.reverse_postorder().windows(2) {
        module.move_block(flow.block(pair[1]), Some(flow.block(pair[0])))?;
    }
    Ok(())
}
