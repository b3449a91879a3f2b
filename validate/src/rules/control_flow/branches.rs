//! Terminators, merge instructions and lifetimes, one instruction at a time.

use super::shaping;
use crate::rules::prelude::*;
use crate::rules::signature::{BOOL, INT};

rules! {
    TARGET = "control-flow/target", "Control-Flow Instructions", "Branches and merge instructions name blocks of their own function.";
    CONDITION = "control-flow/condition", "Control-Flow Instructions", "A conditional branch tests a Boolean scalar, and a switch an integer scalar.";
    WEIGHTS = "control-flow/branch-weights", "OpBranchConditional", "A conditional branch has two weights or none.";
    SAME_TARGETS = "control-flow/same-targets", "OpBranchConditional", "From SPIR-V 1.6, the two targets of a conditional branch differ.";
    CASE_LIMIT = "control-flow/case-limit", "Universal Limits", "A switch has at most 16,383 cases.";
    MERGE_PLACE = "control-flow/merge-placement", "Control-Flow Instructions", "A merge instruction comes just before a branch of the kind that it describes.";
    MERGE_BLOCK = "control-flow/merge-block", "Structured Control Flow", "A merge block belongs to one header, and is neither its loop's header nor its continue target.";
    LOOP_CONTROL = "control-flow/loop-control", "Loop Control", "The hints of a loop do not contradict each other, and IterationMultiple is positive.";
    RETURN = "control-flow/return", "Control-Flow Instructions", "A function returns a value of its return type, or nothing if that is void.";
    STAGE = "control-flow/terminator-stage", "Control-Flow Instructions", "Only fragment shaders discard, and only any-hit shaders ignore an intersection or end a ray.";
    LIFETIME = "control-flow/lifetime", "OpLifetimeStart", "A lifetime is that of a pointer into Function storage, and has a size only with the Addresses capability.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        Branch => |cx, branch: view::Branch<'_>| label(cx, *branch, branch.target_label()),
        BranchConditional => conditional,
        Switch => switch,
        SelectionMerge => |cx, merge| shaping(cx, selection_merge(cx, merge)),
        LoopMerge => |cx, merge| shaping(cx, loop_merge(cx, merge)).and_then(|()| loop_control(merge)),
        Return => return_nothing,
        ReturnValue => return_value,
        Kill | TerminateInvocation => |cx, inst| only_in(cx, inst, &FRAGMENT),
        IgnoreIntersectionKHR | TerminateRayKHR => |cx, inst| only_in(cx, inst, &ANY_HIT),
        LifetimeStart | LifetimeStop => lifetime,
    },
    ..Family::EMPTY
};

static FRAGMENT: Limit = Limit::new(&STAGE, "", Stages::FRAGMENT);
static ANY_HIT: Limit = Limit::new(&STAGE, "", Stages::ANY_HIT);

fn only_in<'m>(cx: &Context<'m>, inst: InstRef<'m>, limit: &'static Limit) -> Check {
    cx.limit(inst, limit);
    Ok(())
}

#[inline]
fn label<'m>(cx: &Context<'m>, inst: InstRef<'m>, target: IdRef<'m>) -> Check {
    let is_own = target.as_block().zip(inst.function()).is_some_and(|(block, own)| block.is_in(own.handle()));
    if is_own { Ok(()) } else { not_a_label(cx, inst, target) }
}

#[cold]
fn not_a_label<'m>(cx: &Context<'m>, inst: InstRef<'m>, target: IdRef<'m>) -> Check {
    let (block, function) = (target.as_block(), inst.function());
    let error = match block {
        Some(block) => error!(TARGET, target, "{target} is a block of {}, not of this function", block.function()),
        None => error!(TARGET, target, "{target} must be the label of a block, but is an {}", target.opcode()),
    };
    shaping(cx, Err(error.related(target.def(), "defined here").related(function, "this function")))
}

fn conditional<'m>(cx: &Context<'m>, branch: view::BranchConditional<'m>) -> Check {
    let (if_true, if_false, weights) = (branch.true_label(), branch.false_label(), branch.branch_weights().len());
    label(cx, *branch, if_true)?;
    label(cx, *branch, if_false)?;
    BOOL.check(*branch, branch.condition(), &CONDITION)?;
    ensure!(matches!(weights, 0 | 2), WEIGHTS, *branch, "a branch takes two weights or none, but has {weights}");
    ensure!(
        if_true != if_false || cx.version < Version::V1_6,
        SAME_TARGETS, if_false, "both targets are {if_true}, which SPIR-V 1.6 no longer allows"; .help("use OpBranch")
    );
    Ok(())
}

fn switch<'m>(cx: &Context<'m>, switch: view::Switch<'m>) -> Check {
    label(cx, *switch, switch.default())?;
    let (mut cases, limit) = (0, cx.options.limits.switch_branches);
    for (_, target) in switch.target() {
        label(cx, *switch, target)?;
        cases += 1;
    }
    INT.check(*switch, switch.selector(), &CONDITION)?;
    ensure!(
        cases <= limit,
        CASE_LIMIT, *switch, "the switch has {cases} cases, and the limit is {limit}";
        .help("`--max-switch-branches` raises the limit")
    );
    Ok(())
}

fn selection_merge<'m>(cx: &Context<'m>, merge: view::SelectionMerge<'m>) -> Check {
    declares_merge(cx, *merge, merge.merge_block(), [Op::BranchConditional, Op::Switch])
}

fn loop_merge<'m>(cx: &Context<'m>, merge: view::LoopMerge<'m>) -> Check {
    let (exit, continue_target) = (merge.merge_block(), merge.continue_target());
    declares_merge(cx, *merge, exit, [Op::Branch, Op::BranchConditional])?;
    label(cx, *merge, continue_target)?;
    ensure!(
        merge.block().is_none_or(|header| header.id() != exit),
        MERGE_BLOCK,
        exit,
        "the loop's merge block must come after the loop, but {exit} is its header"
    );
    ensure!(
        exit != continue_target,
        MERGE_BLOCK,
        continue_target,
        "{exit} cannot be both the merge block and the continue target of a loop"
    );
    Ok(())
}

fn declares_merge<'m>(cx: &Context<'m>, merge: InstRef<'m>, exit: IdRef<'m>, branches: [Op; 2]) -> Check {
    ensure!(
        merge.next().is_some_and(|next| branches.contains(&next.opcode())),
        MERGE_PLACE, merge, "{} must come just before an {}", merge.title(), one_of(branches);
        .related(merge.next(), "this follows it instead")
    );
    label(cx, merge, exit)?;
    if cx.state.control_flow.malformed.get() {
        return Ok(());
    }
    let is_merge_block = |used: &Operand<'m>| used.position() == 0 && used.inst().opcode().is_merge();
    let first = exit.uses().find(is_merge_block).map(Operand::inst);
    ensure!(
        first == Some(merge),
        MERGE_BLOCK, exit, "{exit} is the merge block of two headers";
        .related(first, "the other one declares it here").related(merge.function(), "in this function")
        .help("give each header a merge block of its own")
    );
    Ok(())
}

fn loop_control(merge: view::LoopMerge<'_>) -> Check {
    let control = merge.loop_control();
    for unrolling in [LoopControl::Unroll, LoopControl::PeelCount, LoopControl::PartialCount] {
        ensure!(
            !control.value.contains(unrolling | LoopControl::DontUnroll),
            LOOP_CONTROL,
            control.operand(),
            "a loop cannot have both {unrolling} and DontUnroll"
        );
    }
    let multiple = control.parameter(LoopControl::IterationMultiple);
    ensure!(
        multiple.is_none_or(|multiple| multiple.word() > 0),
        LOOP_CONTROL,
        multiple,
        "IterationMultiple must be at least 1, but is 0"
    );
    Ok(())
}

fn return_nothing<'m>(_: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some(function) = inst.function() else { return Ok(()) };
    let wanted = function.return_type();
    ensure!(
        wanted.is_void(),
        RETURN, inst, "{function} must return {wanted}, but this returns nothing";
        .related(function, "the function").help("use OpReturnValue")
    );
    Ok(())
}

fn return_value<'m>(cx: &Context<'m>, inst: view::ReturnValue<'m>) -> Check {
    let Some(function) = inst.function() else { return Ok(()) };
    let (value, ty, wanted) = (inst.value(), inst.value().ty(), function.return_type());
    ensure!(
        !wanted.is_void(),
        RETURN, value, "{function} returns void, so it cannot return {value}";
        .related(function, "the function").help("use OpReturn")
    );
    ensure!(
        ty == wanted || cx.is_faulty(function.id().id()),
        RETURN, value, "{function} must return {wanted}, but {value} is {ty}";
        .related(function, "the function").related(value.def(), "defined here")
    );
    Ok(())
}

fn lifetime<'m>(cx: &Context<'m>, inst: view::LifetimeStart<'m>) -> Check {
    let (pointer, ty) = (inst.pointer(), inst.pointer().ty());
    ensure!(
        ty.is_typed_pointer() && ty.storage_class() == Some(StorageClass::Function),
        LIFETIME, pointer, "{} takes a typed pointer into Function storage, but {pointer} is {ty}", inst.title();
        .related(pointer.def(), "defined here")
    );
    ensure!(
        inst.size() == 0 || cx.has(Capability::Addresses),
        LIFETIME, *inst, "the size of {} must be 0, but is {}", inst.title(), inst.size();
        .help("other sizes need `OpCapability Addresses`")
    );
    Ok(())
}
