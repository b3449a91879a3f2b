//! Loops that ask to be unrolled.

use super::unreachable::{remove_unreachable, restore_order};
use crate::effects::{Effect, Effects};
use crate::rewrite::{self, handles, only};
use crate::{Context, Flow, Result};
use spirea_ir::analysis::NodeIndex;
use spirea_ir::analysis::evaluate::Numbers;
use spirea_ir::analysis::structure::{Construct, ConstructKind, Structure};
use spirea_ir::edit::Copier;
use spirea_ir::spec::{LoopControl, Op};
use spirea_ir::{Block, BlockRef, Function, Id, IdRef, Inst, InstRef, Module, view};

const MAX_TRIPS: usize = 1024;
/// The most instructions that the exit condition may depend on.
const MAX_SLICE: usize = 32;
/// The most instructions that one loop may become.
const MAX_UNROLLED: usize = 20_000;
/// Instructions that any module may grow by, besides four times its size.
const BASE_BUDGET: usize = 50_000;
const MAX_BUDGET: usize = 500_000;
/// How many levels of nested loops one run unrolls.
const MAX_ROUNDS: usize = 4;

/// Unrolls in full the loops marked `Unroll` that have one exit, no `continue`, and a constant number of trips.
///
/// A loop may take 1,024 trips and become 20,000 instructions. Its counter must be a value already, as
/// [`PromoteVariables`](super::PromoteVariables) makes it.
#[derive(Clone, Copy, Debug)]
pub struct UnrollLoops;

pass!(UnrollLoops = "unroll-loops", |self, module, cx| {
    let mut budget = (BASE_BUDGET + module.len() * 4).min(MAX_BUDGET);
    cx.for_each_function(module, "unroll-loops", |module, cx, function| {
        let mut rounds = 0;
        while rounds < MAX_ROUNDS && unroll_innermost(module, cx, function, &mut budget)? {
            remove_unreachable(module, cx, function)?;
            restore_order(module, cx, function)?;
            rounds += 1;
        }
        Ok(rounds > 0)
    })
});

struct Plan {
    /// The header first, and each block after its dominators.
    blocks: Vec<Block>,
    /// The block that decides whether the loop goes on, and where it then goes.
    test: Block,
    stay: Id,
    latch: Block,

    trips: usize,
}

fn is_marked(header: BlockRef<'_>) -> bool {
    let merge = header.merge().and_then(|merge| merge.cast::<view::LoopMerge>());
    merge.is_some_and(|merge| merge.loop_control().value.contains(LoopControl::Unroll))
}

/// Unrolls the loops that hold no other that can be unrolled.
fn unroll_innermost(module: &mut Module, cx: &mut Context, function: Function, budget: &mut usize) -> Result {
    if !cx.blocks(module.function(function)).into_iter().any(|block| is_marked(module.block(block))) {
        return Ok(false);
    }
    let changed = remove_unreachable(module, cx, function)?;
    let (flow, structure) = (cx.flow(module.function(function)), cx.structure(module.function(function)));
    let (effects, mut plans) = (cx.effects(module), Vec::new());
    let mut is_taken = vec![false; structure.constructs().len()];
    // The instructions in each construct: at first its own, and then those of the constructs in it too.
    let mut sizes = vec![0; structure.constructs().len()];
    for node in flow.cfg.graph().node_indices() {
        if let Some(construct) = structure.innermost(node) {
            sizes[construct.id.index()] += flow.cfg.block(module, node).instructions().count();
        }
    }
    for construct in structure.constructs().iter().rev() {
        let size = sizes[construct.id.index()];
        if construct.kind == ConstructKind::Loop && !is_taken[construct.id.index()] {
            let found = plan(module, &flow, &structure, &effects, construct, size, budget);
            is_taken[construct.id.index()] = found.is_some();
            plans.extend(found);
        }
        if let Some(parent) = construct.parent {
            is_taken[parent.index()] |= is_taken[construct.id.index()];
            sizes[parent.index()] += size;
        }
    }
    plans.iter().try_for_each(|plan| unroll(module, function, plan))?;
    Ok(changed || !plans.is_empty())
}

fn plan(
    module: &Module,
    flow: &Flow,
    structure: &Structure,
    effects: &Effects,
    repeated: &Construct,
    size: usize,
    budget: &mut usize,
) -> Option<Plan> {
    let (cfg, header, target) = (&flow.cfg, repeated.header, repeated.continue_target?);
    let block = |node| cfg.block(module, node);
    if !is_marked(block(header))
        || cfg.predecessors(header).count() != 2
        || structure.continued_at(header).is_some_and(|of| of != repeated)
    {
        return None;
    }
    let test = only(cfg.predecessors(repeated.merge))?;
    let latch = only(cfg.predecessors(header).filter(|&from| flow.dominators.dominates(header, from)))?;
    let is_direct = |node| {
        let is_own = |inner: &Construct| {
            inner.id == repeated.id || inner.kind == ConstructKind::Continue && inner.parent == Some(repeated.id)
        };
        structure.innermost(node).is_some_and(is_own)
    };
    let is_straight = |node| is_direct(node) && (node == test || block(node).last().opcode() == Op::Branch);
    let continues_once = target == header || only(cfg.predecessors(target)).is_some_and(is_straight);
    if !continues_once || !is_straight(test) || !is_straight(latch) || !flow.dominators.dominates(test, latch) {
        return None;
    }

    let branch = block(test).last().cast::<view::BranchConditional>()?;
    let leaves_if = branch.true_label() == block(repeated.merge).id();
    let is_inside =
        |inst: InstRef<'_>| inst.block().and_then(|at| cfg.node(at)).is_some_and(|at| structure.contains(repeated, at));
    let most = Some(MAX_UNROLLED.min(*budget).checked_div(size)?.min(MAX_TRIPS)).filter(|&most| most > 0)?;
    // Counting trips is charged too, or many long loops would take long to turn down.
    let allowed = (0..=most).inspect(|_| *budget = budget.saturating_sub(1));
    let trips =
        count_trips(effects, block(header), block(latch).id(), (branch.condition(), leaves_if), is_inside, allowed)?;
    let mut nodes: Vec<_> = structure.blocks(repeated).collect();
    nodes.sort_unstable();
    if nodes[0] != header || !rewrite::is_structured(module) && !is_closed(module, structure, repeated, &nodes) {
        return None;
    }
    *budget = budget.saturating_sub(size * trips.max(1));
    let stay = if leaves_if { branch.false_label() } else { branch.true_label() }.id();
    let blocks = nodes.into_iter().map(|node| flow.block(node)).collect();
    Some(Plan { blocks, test: flow.block(test), stay, latch: flow.block(latch), trips })
}

/// Whether a kernel's loop is left only for its merge block, and no other hint reaches into it or out of it.
fn is_closed(module: &Module, structure: &Structure, repeated: &Construct, nodes: &[NodeIndex]) -> bool {
    let (cfg, header) = (structure.cfg(), repeated.header);
    let is_inside = |node| structure.contains(repeated, node);
    nodes.iter().all(|&node| {
        let block = cfg.block(module, node);
        let mut declared = block.merge_target().into_iter().chain(block.continue_target()).filter(|_| node != header);
        let is_inner = |label: IdRef<'_>| {
            label.as_block().and_then(|it| cfg.node(it)).is_some_and(|it| it != header && is_inside(it))
        };
        cfg.successors(node).all(|next| is_inside(next) || next == repeated.merge)
            && (node == header || cfg.predecessors(node).all(is_inside))
            && declared.all(is_inner)
    })
}

/// A header phi's value on entry, and the one that it gets from the latch.
fn phi_inputs<'m>(phi: view::Phi<'m>, latch: IdRef<'m>) -> Option<(IdRef<'m>, IdRef<'m>)> {
    let from =
        |is_latch: bool| phi.variables().find(|&(_, parent)| (parent == latch) == is_latch).map(|(value, _)| value);
    from(false).zip(from(true))
}

/// Runs what the condition depends on, and counts how often the loop goes on, if that is one of `allowed`.
fn count_trips<'m>(
    effects: &Effects,
    header: BlockRef<'m>,
    latch: IdRef<'m>,
    (condition, leaves_if): (IdRef<'m>, bool),
    is_inside: impl Fn(InstRef<'m>) -> bool,
    allowed: impl Iterator<Item = usize>,
) -> Option<usize> {
    let (mut slice, mut pending) = (Vec::new(), vec![condition]);
    while let Some(id) = pending.pop() {
        let Some(def) = id.def().filter(|&def| is_inside(def) && !slice.contains(&def)) else { continue };
        match def.cast::<view::Phi>() {
            _ if slice.len() == MAX_SLICE || effects.of(def) != Effect::None => return None,
            Some(phi) => pending.push(phi_inputs(phi, latch).filter(|_| def.block() == Some(header))?.1),
            None => pending.extend(def.input_ids()),
        }
        slice.push(def);
    }
    let mut values: Vec<Option<Numbers>> =
        slice.iter().map(|def| Numbers::of(phi_inputs(def.cast()?, latch)?.0)).collect();
    let known = |values: &[Option<Numbers>], id: IdRef<'_>| {
        slice.iter().position(|def| def.id() == id.id()).map_or_else(|| Numbers::of(id), |at| values[at])
    };
    for trips in allowed {
        // Users come before what they use, unless something is shared.
        while let Some((at, value)) = (0..slice.len())
            .rev()
            .filter(|&at| values[at].is_none())
            .find_map(|at| Some(at).zip(effects.fold(slice[at], |id| known(&values, id))))
        {
            values[at] = Some(value);
        }
        if (known(&values, condition)?.splat()? != 0) == leaves_if {
            return Some(trips);
        }
        values = slice.iter().map(|def| known(&values, phi_inputs(def.cast()?, latch)?.1)).collect();
    }
    None
}

/// Puts a copy of the loop before it for each trip. The loop itself becomes the last test, so that the code after it
/// keeps using the right values.
fn unroll(module: &mut Module, function: Function, plan: &Plan) -> Result<()> {
    let header = module.block(plan.blocks[0]);
    // The merge block is read now: it changes if it is the header of a loop that was just unrolled.
    let Some(merge) = header.merge_target().map(Id::from) else { return Ok(()) };
    let inputs = |phi: view::Phi<'_>| {
        phi_inputs(phi, module.block(plan.latch).id()).map(|(first, next)| (phi.id(), first.id(), next.id()))
    };
    let mut carried: Vec<(Id, Id, Id)> = header.phis().filter_map(inputs).collect();
    let (phis, loop_merge) = (handles(header.phis().map(|phi| *phi)), header.merge().map(InstRef::handle));
    let (header_id, mut after) = (header.id().id(), header.previous().map(BlockRef::handle));
    let back_edge = module.block(plan.latch).last().handle();
    let is_entry = |user: InstRef<'_>| {
        (user.opcode().is_branch() || user.opcode().is_merge())
            && user.handle() != back_edge
            && Some(user.handle()) != loop_merge
    };
    let mut entries: Vec<(Inst, usize)> =
        header.id().uses().filter(|at| is_entry(at.inst())).map(|at| (at.inst().handle(), at.position())).collect();

    let mut copier = Copier::default();
    for _ in 0..plan.trips {
        copier.clear();
        carried.iter().for_each(|&(phi, value, _)| copier.substitute(phi, value));
        let keep = |inst: InstRef<'_>| {
            Some(inst.handle()) != loop_merge
                && (inst.opcode() != Op::Phi || inst.block().map(BlockRef::handle) != Some(plan.blocks[0]))
        };
        let copies = copier.copy_blocks(module, &plan.blocks, function, after, keep)?;
        let copy_of = |block| copies[plan.blocks.iter().position(|&other| other == block).unwrap_or(0)];
        rewrite::branch_to(module, copy_of(plan.test), copier.get(plan.stay))?;
        rewrite::branch_to(module, copy_of(plan.latch), header_id)?;
        for (user, position) in
            std::mem::replace(&mut entries, vec![(module.block(copy_of(plan.latch)).last().handle(), 0)])
        {
            module.set_operand(user, position, copier.get(header_id).0)?;
        }
        carried.iter_mut().for_each(|(_, value, next)| *value = copier.get(*next));
        after = copies.last().copied();
    }
    for (phi, (id, value, _)) in phis.into_iter().zip(carried) {
        module.replace_all_uses(id, value)?;
        module.remove(phi);
    }
    loop_merge.into_iter().for_each(|merge| module.remove(merge));
    rewrite::branch_to(module, plan.test, merge)
}
