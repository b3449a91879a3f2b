//! Short conditional code, computed on both sides.

use crate::effects::{Effect, Effects, Traits};
use crate::rewrite::{self, handles, is_declared, only};
use crate::{Context, Result};
use spirea_ir::analysis::NodeIndex;
use spirea_ir::spec::{ExtSet, Op, SelectionControl, Version};
use spirea_ir::{At, Block, BlockRef, Class, Contents, Function, Id, InstRef, Module, Type, view};

/// The most instructions on the two sides together.
const MAX_SPECULATED: usize = 8;

/// Replaces a selection whose sides are short and harmless by `OpSelect`, unless it is marked `DontFlatten`.
#[derive(Clone, Copy, Debug)]
pub struct IfConversion;

pass!(IfConversion = "if-conversion", |self, module, cx| cx.for_each_function(module, "if-conversion", run));

struct Diamond {
    header: Block,
    condition: Id,
    /// The block from which the join is entered when the condition holds, and when not. Either may be the header.
    sides: [Block; 2],
}

fn run(module: &mut Module, cx: &mut Context, function: Function) -> Result {
    let (effects, flow, mut changed) = (cx.effects(module), cx.flow(module.function(function)), false);
    // What is never reached may use values that do not dominate it, and may be in any order.
    let is_join = |&node: &NodeIndex| {
        let mut entries = flow.cfg.predecessors(node);
        entries.next().zip(entries.next()).is_some() && flow.dominators.is_reachable(node)
    };
    // A join comes after its sides, so inner selections are flat by the time that the outer one is looked at.
    for join in flow.cfg.graph().node_indices().filter(is_join).map(|node| flow.block(node)) {
        if let Some(diamond) = module.get_block(join).and_then(|join| find_diamond(join, &effects)) {
            flatten(module, &diamond, join)?;
            changed = true;
        }
    }
    Ok(changed)
}

fn find_diamond(join: BlockRef<'_>, effects: &Effects) -> Option<Diamond> {
    let mut entries = join.predecessors();
    let (one, other, None) = (entries.next()?, entries.next()?, entries.next()) else { return None };
    let start = |side: BlockRef<'_>| match side.last().opcode() {
        Op::Branch if !is_declared(side) => only(side.predecessors()).map(BlockRef::handle),
        _ => Some(side.handle()),
    };
    let header = join.module().block(start(one).filter(|&header| start(other) == Some(header) && one != other)?);
    let branch = header.last().cast::<view::BranchConditional>().filter(|_| header != join)?;
    if let Some(merge) = header.merge() {
        let merge = merge.cast::<view::SelectionMerge>()?;
        if merge.merge_block() != join.id() || merge.selection_control().contains(SelectionControl::DontFlatten) {
            return None;
        }
    }
    let side = |target: spirea_ir::IdRef<'_>| {
        target.as_block().map(|to| if to == join { header.handle() } else { to.handle() })
    };
    let sides = [side(branch.true_label())?, side(branch.false_label())?];

    let bodies = [one, other].into_iter().filter(|&side| side != header).flat_map(BlockRef::instructions);
    let mut work = bodies.filter(|inst| !matches!(inst.opcode(), Op::Label | Op::Branch) && inst.marker().is_none());
    let is_short = work.by_ref().take(MAX_SPECULATED).all(|inst| is_harmless(inst, effects)) && work.next().is_none();
    let diamond = Diamond { header: header.handle(), condition: branch.condition().id(), sides };
    (is_short && join.phis().all(|phi| is_selectable(phi.ty(), effects))).then_some(diamond)
}

/// Whether running it with any operands, and in any invocation, is defined.
fn is_harmless(inst: InstRef<'_>, effects: &Effects) -> bool {
    let is_total = match inst.opcode() {
        Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod => {
            view::SDiv(inst).operand_2().const_i64().is_some_and(|divisor| divisor > 0)
        }
        Op::Phi | Op::VectorExtractDynamic | Op::VectorInsertDynamic | Op::ConvertFToS | Op::ConvertFToU => false,
        Op::ExtInst => inst.ext().is_some_and(|(set, _)| set == ExtSet::Glsl),
        _ => true,
    };
    let may_wrap = |traits: Traits| !traits.no_signed_wrap && !traits.no_unsigned_wrap;
    let special = Contents::OPAQUE | Contents::POINTER | Contents::COOPERATIVE_MATRIX;
    is_total
        && effects.of(inst) == Effect::None
        && inst.result().and_then(Traits::of).is_some_and(may_wrap)
        && !inst.ty().contains(special)
        && inst.input_ids().all(|input| !input.ty().contains(special))
}

fn is_selectable(ty: Type<'_>, effects: &Effects) -> bool {
    let is_simple = ty.is(Class::SCALAR | Class::LITERAL_VECTOR, Class::ANY_COMPONENT);
    let special = Contents::POINTER | Contents::COOPERATIVE_MATRIX | Contents::ID_VECTOR | Contents::ARRAY;
    effects.is_plain_data(ty) && (is_simple || ty.module().version() >= Version::V1_4 && !ty.contains(special))
}

fn flatten(module: &mut Module, diamond: &Diamond, join: Block) -> Result<()> {
    let label = |module: &Module, block| module.block(block).id().id();
    let when_true = label(module, diamond.sides[0]);
    for handle in handles(module.block(join).phis().map(|phi| *phi)) {
        let phi = view::Phi(module.inst(handle));
        let mut values = [0; 2];
        phi.variables().for_each(|(value, parent)| values[usize::from(parent.id() != when_true)] = value.id().0);
        let mut condition = diamond.condition;
        if phi.ty().is_vector() && module.version() < Version::V1_4 {
            let count = phi.ty().count();
            let ty = module.intern_type(Op::TypeVector, &[module.id(condition).ty().id().0, count])?;
            let parts = vec![condition.0; count as usize];
            condition = module.insert_value(At::Before(handle), Op::CompositeConstruct, ty, &parts)?;
        }
        module.replace_inputs(handle, Op::Select, &[condition.0, values[0], values[1]])?;
    }
    for side in diamond.sides.into_iter().filter(|&side| side != diamond.header) {
        rewrite::branch_to(module, diamond.header, label(module, side))?;
        module.merge_blocks(diamond.header)?;
    }
    if !is_declared(module.block(join))
        && !rewrite::would_tangle_hints(module.block(diamond.header), module.block(join))
    {
        module.merge_blocks(diamond.header)?;
    }
    Ok(())
}
