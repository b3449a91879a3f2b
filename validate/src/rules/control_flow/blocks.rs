//! The order of blocks, and which of them may be branched to.

use super::shaping;
use crate::rules::prelude::*;
use spirea_ir::analysis::NodeIndex;
use spirea_ir::petgraph::visit::Dfs;

rules! {
    ENTRY = "control-flow/entry-block", "Validation Rules", "Nothing branches to the first block of a function.";
    ORDER = "control-flow/block-order", "Validation Rules", "A block comes before all blocks that it dominates.";
    RECONVERGENCE = "control-flow/maximal-reconvergence", "SPV_KHR_maximal_reconvergence", "Under MaximallyReconvergesKHR, a conditional branch has two targets, and paths join only at loop headers, merge blocks, continue targets and cases.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_function: Some(|cx, flow| {
        cx.report(shaping(cx, entry_block(cx, flow)));
        if !cx.state.control_flow.malformed.get() {
            cx.report(order(cx, flow));
        }
    }),
    on_module: &[(Phase::EntryPoints, maximal_reconvergence)],
    ..Family::EMPTY
};

fn entry_block<'m>(cx: &Context<'m>, flow: &Flow<'_, 'm>) -> Check {
    let entry = NodeIndex::new(0);
    let Some(source) = flow.predecessors(entry).last() else { return Ok(()) };
    let (entry, source) = (flow.structure.cfg().block(cx.module, entry), flow.structure.cfg().block(cx.module, source));
    fail!(
        ENTRY, source.targets().find(|&target| target == entry.id()),
        "{entry} is the first block of its function, so nothing may branch to it";
        .related(entry, "the block").related(flow.function, "the function")
        .help("start the function with a new block that branches to this one")
    )
}

fn order<'m>(cx: &Context<'m>, flow: &Flow<'_, 'm>) -> Check {
    // Going back from block to earlier block then ends in the entry, on a path that has all dominators.
    let mut nodes = flow.structure.cfg().graph().node_indices().skip(1);
    if nodes.all(|node| flow.predecessors(node).any(|before| before < node)) {
        return Ok(());
    }
    let dominators = flow.dominators();
    for node in flow.structure.cfg().graph().node_indices() {
        if let Some(dominator) = dominators.parent(node).filter(|&dominator| dominator > node) {
            let (block, dominator) =
                (flow.structure.cfg().block(cx.module, node), flow.structure.cfg().block(cx.module, dominator));
            fail!(
                ORDER, block, "{block} must come after {dominator}, since every path to it goes through that block";
                .related(dominator, "this comes later")
            );
        }
    }
    Ok(())
}

fn maximal_reconvergence(cx: &Context<'_>) {
    if !cx.has_extension(Extension::SPV_KHR_maximal_reconvergence) {
        return;
    }
    let calls = cx.call_graph();
    let mut search = Dfs::empty(calls.graph());
    for entry in cx.module.entry_points() {
        let Some(mode) = entry.mode(ExecutionMode::MaximallyReconvergesKHR) else { continue };
        search.stack.extend(entry.function().and_then(|function| calls.node(function.handle())));
        while let Some(node) = search.next(calls.graph()) {
            let check = cx.module.function(calls.graph()[node]).blocks().try_for_each(reconverges);
            cx.report(check.map_err(|error| error.related(*mode, "the execution mode")));
        }
    }
}

fn reconverges(block: BlockRef<'_>) -> Check {
    if let Some(branch) = block.last().cast::<view::BranchConditional>() {
        let target = branch.false_label();
        ensure!(
            target != branch.true_label(),
            RECONVERGENCE,
            target,
            "under maximal reconvergence the two targets must differ, but both are {target}"
        );
    }
    let mut parents = block.predecessors();
    let first = parents.next();
    let Some(second) = parents.find(|&parent| Some(parent) != first) else { return Ok(()) };
    let declares_join = |user: InstRef<'_>| user.opcode().is_merge() || user.opcode() == Op::Switch;
    ensure!(
        block.continue_target().is_some() || block.id().users().any(declares_join),
        RECONVERGENCE, block,
        "under maximal reconvergence paths cannot join at {block}, which is no loop header, merge block, continue target or case";
        .related(first.map(BlockRef::last), "one path").related(second.last(), "another")
    );
    Ok(())
}
