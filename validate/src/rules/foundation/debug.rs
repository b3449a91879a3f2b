//! Debug instructions, and forward references in non-semantic ones.

use super::counted;
use super::ids::describe;
use crate::rules::is_variant_condition;
use crate::rules::prelude::*;

rules! {
    MEMBER_NAME = "debug/member-name", "OpMemberName", "OpMemberName names a member that the structure has.";
    LINE = "debug/line-file", "OpLine", "The file of OpLine is an OpString.";
    SOURCE = "debug/source-continued", "OpSourceContinued", "OpSourceContinued follows OpSource or another OpSourceContinued.";
    ALIAS_NAME = "debug/alias-domain-name", "SPV_INTEL_memory_access_aliasing", "The operand of an alias domain is a name, not another domain.";
    FORWARD_REFS = "debug/forward-references", "SPV_KHR_relaxed_extended_instruction", "OpExtInstWithForwardRefsKHR is non-semantic, and has a forward reference.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        MemberName => member_name,
        Line => line,
        AliasDomainDeclINTEL => alias_name,
        SourceContinued => source_continued,
        ExtInstWithForwardRefsKHR => forward_references,
    },
    ..Family::EMPTY
};

fn member_name<'m>(_: &Context<'m>, inst: view::MemberName<'m>) -> Check {
    let (target, member) = (inst.type_(), inst.member());
    let ty = target.as_type();
    ensure!(
        ty.is_struct(),
        MEMBER_NAME,
        target,
        "OpMemberName needs a structure, but {target} is {}",
        describe(target)
    );
    ensure!(
        member < ty.count(),
        MEMBER_NAME, *inst, "{ty} has no member {member} to name: it has {}, counted from 0", counted(ty.count(), "member");
        .related(ty, "the structure")
    );
    Ok(())
}

fn line<'m>(_: &Context<'m>, inst: view::Line<'m>) -> Check {
    let file = inst.file();
    ensure!(file.opcode() == Op::String, LINE, file, "the file must be an OpString, but {file} is {}", describe(file));
    Ok(())
}

fn source_continued<'m>(_: &Context<'m>, inst: InstRef<'m>) -> Check {
    ensure!(
        inst.previous().is_some_and(|previous| matches!(previous.opcode(), Op::Source | Op::SourceContinued)),
        SOURCE,
        inst,
        "OpSourceContinued must directly follow the source text that it continues"
    );
    Ok(())
}

fn forward_references<'m>(_: &Context<'m>, inst: InstRef<'m>) -> Check {
    ensure!(
        inst.is_non_semantic(),
        FORWARD_REFS,
        inst,
        "only non-semantic instructions may have forward references, and {} is not one",
        inst.title()
    );
    ensure!(
        inst.input_ids().filter_map(IdRef::def).any(|def| def.index() >= inst.index()),
        FORWARD_REFS, inst, "OpExtInstWithForwardRefsKHR needs an operand that is defined later, but this one has none"; .help("use `OpExtInst`")
    );
    Ok(())
}

fn alias_name<'m>(_: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some(name) = inst.input_ids().next() else { return Ok(()) };
    // What else may come before it, `spirv-val` takes for a name.
    ensure!(
        name.opcode() != Op::AliasDomainDeclINTEL,
        ALIAS_NAME, name, "the operand of an alias domain is its name, but {name} is another domain";
        .related(name.def(), "defined here").help("give an `OpString`, or no operand")
    );
    Ok(())
}

/// Whether the instruction only names, decorates or describes this operand, and does nothing with it.
pub(super) fn only_describes(operand: Operand<'_>) -> bool {
    let inst = operand.inst();
    inst.opcode().section() < Section::Globals && !is_variant_condition(operand) || inst.is_non_semantic()
}
