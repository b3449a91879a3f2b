//! One return for each function.

use crate::effects::Effects;
use crate::rewrite::{self, handles, real_uses};
use crate::{Context, Result};
use spirea_ir::analysis::NodeIndex;
use spirea_ir::analysis::structure::{Construct, ConstructId, ConstructKind, Structure};
use spirea_ir::spec::{Op, SelectionControl};
use spirea_ir::{At, Block, BlockRef, Function, Id, Inst, InstRef, Module, Operand, view};

/// Gives each function one return, outside all constructs.
///
/// The body goes into a switch without cases, which early returns break out of. Those in loops and switches break
/// out of one construct after the other. A function is left alone if a pointer or an opaque value would need a phi.
#[derive(Clone, Copy, Debug)]
pub struct MergeReturns;

pass!(MergeReturns = "merge-returns", |self, module, cx| cx.for_each_function(module, "merge-returns", merge_returns));

pub(super) fn is_return(opcode: Op) -> bool {
    matches!(opcode, Op::Return | Op::ReturnValue)
}

/// Whether the function has one return, after which its caller's code could simply go on.
pub(super) fn has_single_exit(module: &Module, structure: &Structure) -> bool {
    let cfg = structure.cfg();
    let returns = cfg.graph().node_indices().filter(|&node| is_return(cfg.block(module, node).last().opcode()));
    rewrite::only(returns).is_some_and(|node| {
        structure.dominators().is_reachable(node)
            && (structure.innermost(node).is_none() || !rewrite::is_structured(module))
    })
}

/// A way out: a terminator that is to go to some merge block, and what is being returned.
#[derive(Clone, Copy)]
struct Exit {
    terminator: Inst,
    value: Option<Id>,
}

pub(super) fn merge_returns(module: &mut Module, cx: &mut Context, function: Function) -> Result {
    let changed = super::unreachable::remove_unreachable(module, cx, function)?;
    let (structure, effects) = (cx.structure(module.function(function)), cx.effects(module));
    let returned = module.function(function).return_type();
    if has_single_exit(module, &structure) || !(returned.is_void() || effects.is_plain_data(returned)) {
        return Ok(changed);
    }
    let returned = Some(returned.id()).filter(|_| !returned.is_void());

    // The exits of each loop and switch; the last entry is for the function.
    let (constructs, is_structured) = (structure.constructs(), rewrite::is_structured(module));
    let slot = |inside: Option<ConstructId>| {
        let broken = inside.map(|id| &structure[id]).and_then(|inner| inner.innermost_loop.or(inner.innermost_switch));
        broken.filter(|_| is_structured).map_or(constructs.len(), ConstructId::index)
    };
    let mut exits = vec![Vec::new(); constructs.len() + 1];
    for node in structure.cfg().graph().node_indices() {
        let last = structure.cfg().block(module, node).last();
        if is_return(last.opcode()) {
            let value = last.cast::<view::ReturnValue>().map(|last| last.value().id());
            exits[slot(structure.innermost(node).map(|inner| inner.id))]
                .push(Exit { terminator: last.handle(), value });
        }
    }
    let mut is_left: Vec<bool> = exits.iter().map(|exits| !exits.is_empty()).collect();
    for construct in constructs.iter().rev() {
        is_left[slot(construct.parent)] |= is_left[construct.id.index()];
    }
    let left: Vec<&Construct> = constructs.iter().rev().filter(|construct| is_left[construct.id.index()]).collect();
    let is_short = exits.iter().all(|exits| exits.len() < usize::from(u16::MAX) / 4);
    let is_deep = constructs.iter().any(|construct| construct.depth >= rewrite::MAX_DEPTH);
    if !is_short || is_deep || !left.is_empty() && !can_leave(module, &structure, &effects, &left) {
        return Ok(changed);
    }

    let graph = structure.cfg().graph();
    for construct in &left {
        let own = std::mem::take(&mut exits[construct.id.index()]);
        exits[slot(construct.parent)].push(leave(module, graph[construct.merge], &own, returned)?);
    }
    finish(module, function, &exits[constructs.len()], returned)?;
    super::unreachable::restore_order(module, cx, function)?;
    if !left.is_empty() {
        repair_dominance(module, cx, function)?;
    }
    rewrite::localize_sampled_images(module, function)?;
    Ok(true)
}

/// Whether the constructs can get new edges to their merge blocks.
fn can_leave(module: &Module, structure: &Structure, effects: &Effects, left: &[&Construct]) -> bool {
    let cfg = structure.cfg();
    let is_free = |construct: &&Construct| {
        let merge = cfg.block(module, construct.merge);
        construct.innermost_continue.is_none()
            && structure.continued_at(construct.merge).is_none()
            && merge.continue_target().is_none()
            && merge.phis().all(|phi| effects.is_plain_data(phi.ty()))
    };
    let keeps_its_values = |node: NodeIndex| {
        // A switch's header runs before any way out of it.
        let switch = structure.declared_by(node).filter(|declared| declared.kind == ConstructKind::Switch);
        let inside = switch.map_or(structure.innermost(node), |switch| Some(&structure[switch.parent?]));
        let Some(around) = inside.and_then(|inner| inner.innermost_switch.or(inner.innermost_loop)) else {
            return true;
        };
        let around = &structure[around];
        let is_inside = |user: InstRef<'_>| {
            user.block().and_then(|block| cfg.node(block)).is_none_or(|at| structure.contains(around, at))
        };
        let mut special = cfg
            .block(module, node)
            .instructions()
            .filter(|inst| inst.ty().exists() && !effects.is_plain_data(inst.ty()));
        special.all(|inst| module.id(inst.id()).users().all(is_inside))
    };
    left.iter().all(is_free) && cfg.graph().node_indices().all(keeps_its_values)
}

/// Sends the exits to `target`, and gives the phi inputs for the values that they return.
fn connect(module: &mut Module, exits: &[Exit], target: Id) -> Result<Vec<(Option<Id>, Id)>> {
    let mut inputs = Vec::with_capacity(exits.len());
    for exit in exits {
        let terminator = module.inst(exit.terminator);
        inputs.extend(terminator.block().map(|block| (exit.value, block.id().id())));
        match terminator.cast::<view::BranchConditional>().and_then(|branch| branch.true_label().operand()) {
            Some(taken) => module.set_operand(exit.terminator, taken.position(), target.0)?,
            None => module.replace(exit.terminator, Op::Branch, &[target.0])?,
        }
    }
    Ok(inputs)
}

fn add_phi(module: &mut Module, block: Block, ty: Id, inputs: impl Iterator<Item = (Id, Id)>) -> Result<Id> {
    let words: Vec<u32> = inputs.flat_map(|(value, parent)| [value.0, parent.0]).collect();
    Ok(module.insert_value(At::Start(block), Op::Phi, ty, &words)?)
}

/// Makes the exits break to a merge block, which then goes on out if it was entered that way.
fn leave(module: &mut Module, merge: Block, exits: &[Exit], returned: Option<Id>) -> Result<Exit> {
    let block = module.block(merge);
    let (label, phis) = (block.id().id(), handles(block.phis().map(|phi| *phi)));
    let mut usual: Vec<Id> = block.predecessors().map(Id::from).collect();
    usual.sort_unstable();
    usual.dedup();
    let first = phis.last().map_or(block.label(), |&phi| module.inst(phi)).next().unwrap_or(block.last()).handle();
    let rest = module.split_block(first)?;
    let early = connect(module, exits, label)?;

    for phi in phis {
        let undefined = rewrite::undef(module, module.inst(phi).ty().id())?;
        let mut inputs = module.inst(phi).input_words().to_vec();
        inputs.extend(early.iter().flat_map(|&(_, parent)| [undefined.0, parent.0]));
        module.replace_inputs(phi, Op::Phi, &inputs)?;
    }
    let bool_type = module.intern_type(Op::TypeBool, &[])?;
    let (no, yes) = (module.intern_scalar(bool_type, 0)?, module.intern_scalar(bool_type, 1)?);
    let inputs = usual.iter().map(|&parent| (no, parent)).chain(early.iter().map(|&(_, parent)| (yes, parent)));
    let is_returning = add_phi(module, merge, bool_type, inputs)?;
    let mut value = None;
    if let Some(ty) = returned {
        let undefined = rewrite::undef(module, ty)?;
        let inputs = usual.iter().map(|&parent| (None, parent)).chain(early);
        value = Some(add_phi(module, merge, ty, inputs.map(|(value, parent)| (value.unwrap_or(undefined), parent)))?);
    }
    // The way out is filled in when the next construct is left.
    let (terminator, rest) = (module.block(merge).last().handle(), module.block(rest).id().id());
    module.replace(terminator, Op::BranchConditional, &[is_returning.0, rest.0, rest.0])?;
    Ok(Exit { terminator, value })
}

/// Adds the one return, and the switch that lets the exits break to it.
fn finish(module: &mut Module, function: Function, exits: &[Exit], returned: Option<Id>) -> Result<()> {
    let label = module.fresh_id();
    if let Some(entry) = module.function(function).entry().filter(|_| rewrite::is_structured(module)) {
        let entry = entry.handle();
        let body = module.split_block(module.block(entry).last().handle())?;
        let uint = module.intern_type(Op::TypeInt, &[32, 0])?;
        let (zero, terminator) = (module.intern_scalar(uint, 0)?, module.block(entry).last().handle());
        module.replace(terminator, Op::Switch, &[zero.0, module.block(body).id().id().0])?;
        module.insert(At::Before(terminator), Op::SelectionMerge, &[label.0, SelectionControl::None.0])?;
    }
    let block = module.add_block(function, label, None)?;
    let inputs = connect(module, exits, label)?;
    let value = match returned {
        Some(ty) if inputs.is_empty() => Some(rewrite::undef(module, ty)?),
        Some(ty) => {
            Some(add_phi(module, block, ty, inputs.into_iter().filter_map(|(value, parent)| Some((value?, parent))))?)
        }
        None => None,
    };
    let opcode = if value.is_some() { Op::ReturnValue } else { Op::Return };
    module.insert(At::End(block), opcode, value.map(|value| value.0).as_slice())?;
    Ok(())
}

/// The block in which an operand must be available: for a phi, the one that it comes from.
fn needed_at(operand: Operand<'_>) -> Option<BlockRef<'_>> {
    let user = operand.inst();
    if user.opcode() == Op::Phi { user.id_at(operand.position() + 1).as_block() } else { user.block() }
}

/// Passes through a variable each value that the new edges keep from dominating its uses.
fn repair_dominance(module: &mut Module, cx: &mut Context, function: Function) -> Result<()> {
    let flow = cx.flow(module.function(function));
    let (entry, mut aggregates) = (flow.block(NodeIndex::new(0)), Vec::new());
    for def in handles(module.function(function).instructions().filter(|inst| inst.ty().exists())) {
        let inst = module.inst(def);
        let (Some(home), id, ty) = (inst.block(), inst.id(), inst.ty().id()) else { continue };
        let is_cut_off = |block: BlockRef<'_>| {
            let nodes = flow.cfg.node(home).zip(flow.cfg.node(block));
            nodes.is_some_and(|(from, to)| flow.dominators.is_reachable(to) && !flow.dominators.dominates(from, to))
        };
        let uses = real_uses(module.id(id)).filter_map(|at| {
            let (user, block) = (at.inst(), needed_at(at).filter(|&block| is_cut_off(block))?);
            let is_exit = user.opcode() == Op::Phi || user.opcode().is_terminator();
            Some((
                user.handle(),
                at.position(),
                if is_exit { At::BeforeExit(block.handle()) } else { At::Before(user.handle()) },
            ))
        });
        let uses: Vec<_> = uses.collect();
        if uses.is_empty() {
            continue;
        }
        let home = home.handle();
        let variable = rewrite::add_variable(module, At::Start(entry), ty, None)?;
        aggregates.extend(Some(variable).filter(|_| module.id(id).ty().is_struct() || module.id(id).ty().is_array()));
        module.insert(At::BeforeExit(home), Op::Store, &[variable.0, id.0])?;
        for (user, position, at) in uses {
            let loaded = module.insert_value(at, Op::Load, ty, &[variable.0])?;
            module.set_operand(user, position, loaded.0)?;
        }
    }
    // These may have an explicit layout, which Vulkan does not allow in a local variable.
    if !aggregates.is_empty() {
        super::promote_variables::promote(module, cx, function, &aggregates)?;
    }
    Ok(())
}
