//! The annotation instructions: their forms, groups, and decorations that repeat or exclude each other.

use super::{Applied, Kinds, blocks, linkage, summary, targets, values};
use crate::rules::entry_points;
use crate::rules::prelude::*;

rules! {
    FORM = "annotation/form", "Annotation Instructions", "Decorations whose operands are ids, and no others, are applied with OpDecorateId or OpMemberDecorateIdEXT; OpDecorateString and OpMemberDecorateString apply only those whose operands are strings.";
    OPERAND_ORDER = "annotation/operand-order", "OpDecorateId", "The ids that a decoration takes are defined before its target.";
    MEMBER = "annotation/member", "OpMemberDecorate", "A member decoration names a structure type and one of its members.";
    GROUP = "annotation/group", "OpDecorationGroup", "A decoration group is only named, decorated with OpDecorate, and applied to distinct ids that are not groups.";
    LIMIT = "annotation/limit", "Universal Limits", "A decoration group has at most 256 decorations, and a function at most 256 execution modes.";
    REPEATED = "decoration/repeated", "Decoration", "An id or a member has each decoration once, except FuncParamAttr and UserSemantic.";
    CONFLICT = "decoration/conflict", "Validation Rules for Shader Capabilities", "An id or a member does not have two decorations that contradict each other.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        Decorate => decorate,
        DecorateId => decorate_id,
        MemberDecorate => decorate_member,
        MemberDecorateIdEXT => decorate_member_id,
        DecorateString => decorate_string,
        MemberDecorateString => decorate_member_string,
        DecorationGroup => group,
        GroupDecorate => apply_group,
        GroupMemberDecorate => apply_group_to_members,
    },
    on_module: &[(Phase::Layout, |cx| cx.report_fatal(limits(cx)))],
    ..Family::EMPTY
};

/// These lists are shared by any number of ids and entry points, and are searched for each of them.
fn limits(cx: &Context<'_>) -> Check {
    const MOST: usize = 256;
    let annotations = cx.state.foundation.has_groups.get().then(|| cx.module.section(Section::Annotations));
    for inst in annotations.into_iter().flatten().filter(|inst| inst.opcode() == Op::DecorationGroup) {
        let group = cx.module.id(inst.id());
        ensure!(
            group.decorations().nth(MOST).is_none(),
            LIMIT,
            inst,
            "the group {group} has more than {MOST} decorations, which is Spirea's limit"
        );
    }
    for mode in cx.module.section(Section::ExecutionModes).skip(MOST) {
        let function = view::ExecutionMode(mode).entry_point();
        ensure!(
            function.execution_modes().nth(MOST).is_none(),
            LIMIT,
            function,
            "{function} has more than {MOST} execution modes, which is Spirea's limit"
        );
    }
    Ok(())
}

fn decorate<'m>(cx: &Context<'m>, inst: view::Decorate<'m>) -> Check {
    let (target, kind) = (inst.target(), inst.decoration().value);
    let applied = Applied { kind, inst: *inst, target };
    let earlier = summary::note(cx, target, kind);
    ensure!(!takes_ids(applied), FORM, *inst, "{kind} takes an id, so it must be applied with OpDecorateId");
    values::operands(cx, applied)?;
    if target.opcode() != Op::DecorationGroup {
        targets::check(cx, applied)?;
        meaning(cx, applied)?;
    }
    if earlier.may_have(Kinds::of(kind).or(Kinds::of(opposite(kind)))) {
        is_alone(cx, applied, target.decorations())?;
    }
    if kind == Decoration::BuiltIn && applied.value() == BuiltIn::WorkgroupSize.0 {
        return entry_points::workgroup_size_built_in(cx, inst);
    }
    Ok(())
}

fn decorate_string<'m>(cx: &Context<'m>, inst: view::Decorate<'m>) -> Check {
    let (target, kind) = (inst.target(), inst.decoration().value);
    summary::note(cx, target, kind);
    takes_strings(Applied { kind, inst: *inst, target }, Op::Decorate)
}

fn decorate_member_string<'m>(cx: &Context<'m>, inst: view::MemberDecorate<'m>) -> Check {
    let (target, kind) = (inst.structure_type(), inst.decoration().value);
    summary::note_member(cx, target, kind);
    takes_strings(Applied { kind, inst: *inst, target }, Op::MemberDecorate)
}

/// `plain` is the instruction for other literals.
fn takes_strings(applied: Applied<'_>, plain: Op) -> Check {
    let Applied { kind, inst, .. } = applied;
    let is_string = |parameter: Operand<'_>| parameter.kind() == OperandKind::LiteralString;
    let right = match plain {
        _ if applied.parameters().map(is_string).min() == Some(true) => return Ok(()),
        Op::Decorate if takes_ids(applied) => Op::DecorateId,
        Op::MemberDecorate if takes_ids(applied) => Op::MemberDecorateIdEXT,
        _ => plain,
    };
    fail!(
        FORM, inst, "{} applies only decorations whose operands are strings, which {kind} is not", inst.title();
        .help(format!("apply it with `{right}`"))
    )
}

fn decorate_id<'m>(cx: &Context<'m>, inst: view::DecorateId<'m>) -> Check {
    let (target, kind) = (inst.target(), inst.decoration().value);
    let applied = Applied { kind, inst: *inst, target };
    summary::note(cx, target, kind);
    ensure!(
        target.opcode() != Op::DecorationGroup,
        GROUP, target, "OpDecorateId cannot decorate the group {target}"; .related(target.def(), "the group")
    );
    ensure!(takes_ids(applied), FORM, *inst, "{kind} must be applied with OpDecorate, not with OpDecorateId");
    targets::check(cx, applied)?;
    values::operands(cx, applied)?;
    operands_come_first(applied)?;
    meaning(cx, applied)
}

fn decorate_member<'m>(cx: &Context<'m>, inst: view::MemberDecorate<'m>) -> Check {
    let (target, member) = (inst.structure_type(), inst.member());
    let applied = Applied { kind: inst.decoration().value, inst: *inst, target };
    summary::note_member(cx, target, applied.kind);
    has_member(target, member)?;
    targets::check_member(applied)?;
    values::memory_model(cx, applied)?;
    is_alone(cx, applied, target.as_type().member_decorations(member))
}

fn decorate_member_id<'m>(cx: &Context<'m>, inst: view::MemberDecorate<'m>) -> Check {
    let applied = Applied { kind: inst.decoration().value, inst: *inst, target: inst.structure_type() };
    ensure!(
        applied.kind == Decoration::OffsetIdEXT,
        FORM,
        inst.decoration().operand(),
        "OpMemberDecorateIdEXT applies only OffsetIdEXT, not {}",
        applied.kind
    );
    decorate_member(cx, inst)?;
    values::operands(cx, applied)?;
    operands_come_first(applied)?;
    values::holds_descriptors(cx, applied)
}

/// The rules on what a decoration says of its target, which also hold where a group brings it.
#[inline(always)]
fn meaning<'m>(cx: &Context<'m>, applied: Applied<'m>) -> Check {
    match applied.kind {
        Decoration::Block | Decoration::BufferBlock => blocks::is_outermost(cx, applied),
        Decoration::ArrayStride => blocks::holds_no_blocks(cx, applied),
        Decoration::ArrayStrideIdEXT => {
            blocks::holds_no_blocks(cx, applied).and(values::holds_descriptors(cx, applied))
        }
        Decoration::LinkageAttributes => linkage::check(applied),
        _ => values::check(cx, applied),
    }
}

/// `ConditionalINTEL` is the exception: its extension applies it with `OpDecorate`.
#[inline(always)]
fn takes_ids(applied: Applied<'_>) -> bool {
    applied.inst.input_ids().nth(1).is_some() && applied.kind != Decoration::ConditionalINTEL
}

fn operands_come_first(applied: Applied<'_>) -> Check {
    let (kind, target) = (applied.kind, applied.target);
    let place = |id: IdRef<'_>| id.def().map(InstRef::index);
    for operand in applied.parameters().map(Operand::id) {
        ensure!(
            place(operand) < place(target),
            OPERAND_ORDER, operand, "{operand} must be defined before {target}, whose {kind} it gives";
            .related(operand.def(), "the operand").related(target.def(), "the target")
        );
    }
    Ok(())
}

#[inline(always)]
fn has_member(target: IdRef<'_>, member: u32) -> Check {
    let ty = target.as_type();
    ensure!(
        ty.is_struct(),
        MEMBER, target, "only structure types have members to decorate, but {target} is an {}", target.opcode();
        .related(target.def(), "defined here")
    );
    ensure!(
        member < ty.count(),
        MEMBER, target.operand().and_then(Operand::following), "{ty} has no member {member}: it has {}, counted from 0", ty.count();
        .related(ty, "the structure")
    );
    Ok(())
}

/// The decoration that cannot share a target with `kind`, or else `kind` itself.
#[inline]
fn opposite(kind: Decoration) -> Decoration {
    macro_rules! pairs {
        ($($one:ident $other:ident),*) => {
            match kind {
                $(Decoration::$one => Decoration::$other, Decoration::$other => Decoration::$one,)*
                _ => kind,
            }
        };
    }
    pairs!(Block BufferBlock, RowMajor ColMajor, Restrict Aliased, RestrictPointer AliasedPointer, Offset OffsetIdEXT, FPFastMathMode NoContraction)
}

fn may_repeat(kind: Decoration) -> bool {
    matches!(kind, Decoration::FuncParamAttr | Decoration::UserSemantic)
}

/// Compares a decoration with those that were applied directly to its target before it.
#[inline(always)]
fn is_alone<'m>(cx: &Context<'m>, applied: Applied<'m>, all: impl Iterator<Item = DecorationRef<'m>>) -> Check {
    let Applied { kind, inst, target } = applied;
    if may_repeat(kind) || cx.state.decorations.clashing.borrow().contains(&target.id()) {
        return Ok(());
    }
    let other = opposite(kind);
    for earlier in all {
        if earlier.kind != kind && earlier.kind != other {
            continue;
        } else if earlier.inst() == inst {
            break;
        } else if view::Decorate(earlier.inst()).target() == target {
            return clash(cx, applied, earlier);
        }
    }
    Ok(())
}

/// A group may repeat a decoration of its target, but not contradict one.
fn agrees<'m>(cx: &Context<'m>, target: IdRef<'m>, member: Option<u32>) -> Check {
    let state = &cx.state.decorations;
    if !state.grouped.borrow_mut().insert((target.id(), member)) || state.clashing.borrow().contains(&target.id()) {
        return Ok(());
    }
    let all: Vec<_> = match member {
        Some(member) => target.as_type().member_decorations(member).collect(),
        None => target.decorations().collect(),
    };
    let operands = |decoration: DecorationRef<'m>| decoration.parameters().map(Operand::words);
    let mut firsts = foldhash::HashMap::default();
    for later in all.into_iter().filter(|decoration| !may_repeat(decoration.kind)) {
        let first = *firsts.entry(later.kind.0.min(opposite(later.kind).0)).or_insert(later);
        if first.kind != later.kind || first.inst() != later.inst() && operands(first).ne(operands(later)) {
            return clash(cx, Applied { kind: later.kind, inst: later.inst(), target }, first);
        }
    }
    Ok(())
}

#[cold]
fn clash<'m>(cx: &Context<'m>, Applied { kind, inst, target }: Applied<'m>, earlier: DecorationRef<'m>) -> Check {
    cx.state.decorations.clashing.borrow_mut().insert(target.id());
    let whom = earlier.member.map_or(target.to_string(), |member| format!("member {member} of {target}"));
    let error = if earlier.kind == kind {
        error!(REPEATED, inst, "{whom} is decorated {kind} more than once")
    } else {
        error!(CONFLICT, inst, "{whom} cannot be both {} and {kind}", earlier.kind)
    };
    Err(error
        .related(earlier, "the earlier decoration")
        .related(target.def(), "the target")
        .help("remove one of the two"))
}

fn group<'m>(_: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some(group) = inst.result() else { return Ok(()) };
    for used in group.uses() {
        let user = used.inst();
        let may_use = match user.opcode() {
            Op::Name | Op::Decorate => true,
            // These report a group as their target themselves.
            Op::GroupDecorate | Op::GroupMemberDecorate => true,
            Op::DecorateId => !used.is_parameter(),
            _ => false,
        };
        ensure!(
            may_use || user.is_non_semantic(),
            GROUP, used, "{} cannot use the decoration group {group}", user.title(); .related(inst, "the group")
        );
    }
    Ok(())
}

fn is_group(group: IdRef<'_>) -> Check {
    ensure!(
        group.opcode() == Op::DecorationGroup,
        GROUP, group, "{group} must be a decoration group, but is an {}", group.opcode();
        .related(group.def(), "defined here")
    );
    Ok(())
}

/// One of each kind among the decorations that a group has by the time it is first applied.
fn kinds_in<'m>(cx: &Context<'m>, group: IdRef<'m>, applier: InstRef<'m>) -> Vec<DecorationRef<'m>> {
    let gather = || {
        let mut decorations: Vec<_> =
            group.decorations().filter(|found| found.inst().index() < applier.index()).collect();
        decorations.sort_by_key(|decoration| decoration.kind.0);
        decorations.dedup_by_key(|decoration| decoration.kind);
        decorations
    };
    cx.state.decorations.groups.borrow_mut().entry(group.id()).or_insert_with(gather).clone()
}

fn apply_group<'m>(cx: &Context<'m>, inst: view::GroupDecorate<'m>) -> Check {
    summary::note_group(cx, *inst);
    is_group(inst.decoration_group())?;
    let (decorations, mut seen) = (kinds_in(cx, inst.decoration_group(), *inst), foldhash::HashSet::default());
    for target in inst.targets() {
        ensure!(
            target.opcode() != Op::DecorationGroup,
            GROUP, target, "a group cannot be applied to the group {target}"; .related(target.def(), "defined here")
        );
        ensure!(seen.insert(target.id()), GROUP, target, "{target} is listed more than once");
        for decoration in &decorations {
            let applied = Applied { kind: decoration.kind, inst: decoration.inst(), target };
            let check = targets::check_grouped(cx, applied).and_then(|()| meaning(cx, applied));
            check.map_err(|error| error.related(*decoration, "the group's decoration"))?;
        }
        agrees(cx, target, None)?;
    }
    Ok(())
}

fn apply_group_to_members<'m>(cx: &Context<'m>, inst: view::GroupMemberDecorate<'m>) -> Check {
    summary::note_group(cx, *inst);
    is_group(inst.decoration_group())?;
    let decorations = kinds_in(cx, inst.decoration_group(), *inst);
    for (target, member) in inst.targets() {
        has_member(target, member)?;
        for decoration in &decorations {
            let applied = Applied { kind: decoration.kind, inst: decoration.inst(), target };
            let check = targets::check_grouped_member(applied).and_then(|()| values::memory_model(cx, applied));
            check.map_err(|error| error.related(*decoration, "the group's decoration"))?;
        }
        agrees(cx, target, Some(member))?;
    }
    Ok(())
}
