//! Blocks that execution cannot reach.

use crate::rewrite::{self, handles};
use crate::{Context, Result};
use spirea_ir::analysis::structure::Structure;
use spirea_ir::spec::Op;
use spirea_ir::{Block, BlockRef, Function, Id, Module};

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
    for block in module.function(function).blocks().filter(|&block| !is_reachable(block)) {
        let headers = block.id().users().filter(|user| user.opcode().is_merge()).filter_map(|merge| merge.block());
        let mut headers = headers.filter(|&header| is_reachable(header));
        // Only a shader's loops need a back edge. A kernel's header may even be the first block.
        let continued = headers.clone().find(|header| header.continue_target() == Some(block.id()));
        let continued = continued.filter(|_| rewrite::is_structured(module));
        match headers.next() {
            None => doomed.push(block.handle()),
            Some(_) if is_emptied(block, continued) => {}
            Some(_) => emptied.push((block.handle(), continued.map(BlockRef::handle))),
        }
    }
    if !emptied.is_empty() {
        let structure = cx.structure(module.function(function));
        let ends_a_continue_construct = |&(block, continued): &(Block, Option<Block>)| {
            let node = structure.cfg().node(module.block(block));
            let around = node.and_then(|node| structure.merged_at(node)).and_then(|inner| inner.innermost_continue);
            continued.is_none() && around.is_some_and(|around| flow.dominators.is_reachable(structure[around].header))
        };
        if emptied.iter().any(ends_a_continue_construct) {
            return remove_outside_structure(module, &structure);
        }
    }

    let mut successors: Vec<Block> =
        emptied.iter().flat_map(|&(block, _)| module.block(block).successors()).map(BlockRef::handle).collect();
    for &(block, continued) in &emptied {
        empty(module, block, continued)?;
    }
    module.delete_blocks(&doomed)?;
    successors.sort_unstable();
    successors.dedup();
    successors.retain(|&block| module.get_block(block).is_some());
    successors.into_iter().try_for_each(|block| module.prune_phis(block))?;
    Ok(!doomed.is_empty() || !emptied.is_empty())
}

fn is_emptied(block: BlockRef<'_>, continued: Option<BlockRef<'_>>) -> bool {
    let is_bare = block.instructions().skip(1).find(|inst| inst.marker().is_none()) == Some(block.last());
    is_bare
        && match continued {
            None => block.last().opcode() == Op::Unreachable,
            Some(header) => {
                let keeps_value = |phi: spirea_ir::view::Phi<'_>| {
                    phi.variables().all(|(value, parent)| parent != block.id() || value.id() == phi.id())
                };
                block.last().opcode() == Op::Branch && block.successors().eq([header]) && header.phis().all(keeps_value)
            }
        }
}

/// Leaves a merge block with `OpUnreachable` alone, and a continue target with the back edge to `continued`.
fn empty(module: &mut Module, block: Block, continued: Option<Block>) -> Result<()> {
    let last = module.block(block).last().handle();
    for inst in handles(module.block(block).instructions().skip(1).filter(|inst| inst.handle() != last)) {
        module.remove(inst);
    }
    module.replace(last, Op::Unreachable, &[])?;
    if let Some(header) = continued {
        module.prune_phis(header)?;
        module.replace(last, Op::Branch, &[module.block(header).id().id().0])?;
        module.extend_phis(header, block, |module, phi| Ok(module.inst(phi).id()))?;
    }
    Ok(())
}

/// A continue construct must lead to its back edge, if only structurally. So where an emptied block would cut that
/// path, only the blocks go that no structural edge reaches.
fn remove_outside_structure(module: &mut Module, structure: &Structure) -> Result {
    let graph = structure.cfg().graph();
    let outside = graph.node_indices().filter(|&node| !structure.dominators().is_reachable(node));
    let doomed: Vec<Block> = outside.map(|node| graph[node]).collect();
    let values = doomed.iter().flat_map(|&block| module.block(block).instructions()).filter(|inst| inst.ty().exists());
    let values: Vec<(Id, Id)> = values.map(|inst| (inst.id(), inst.ty().id())).collect();
    module.delete_blocks(&doomed)?;
    for (value, ty) in values {
        if module.id(value).uses().next().is_some() {
            let undefined = rewrite::undef(module, ty)?;
            module.replace_all_uses(value, undefined)?;
        }
    }
    Ok(!doomed.is_empty())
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
