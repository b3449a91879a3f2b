//! Debug instructions, and forward references in non-semantic ones.

use super::ids::describe;
use crate::rules::prelude::*;

rules! {
    MEMBER_NAME = "debug/member-name", "OpMemberName", "OpMemberName names a member that the structure has.";
    LINE = "debug/line-file", "OpLine", "The file of OpLine is an OpString.";
    SOURCE = "debug/source-continued", "OpSourceContinued", "OpSourceContinued follows OpSource or another OpSourceContinued.";
    FORWARD_REFS = "debug/forward-references", "SPV_KHR_relaxed_extended_instruction", "OpExtInstWithForwardRefsKHR is non-semantic, and has a forward reference.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        MemberName => member_name,
        Line => line,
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
        MEMBER_NAME, *inst, "OpMemberName names member {member}, but {ty} has only {}, counted from 0", ty.count();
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
        FORWARD_REFS, inst, "all operands of this OpExtInstWithForwardRefsKHR are defined before it"; .help("use OpExtInst")
    );
    Ok(())
}

/// Whether the instruction names, decorates or describes its operands, and does nothing with them.
pub(super) fn only_describes(inst: InstRef<'_>) -> bool {
    inst.opcode().section() < Section::Globals || inst.is_non_semantic() || inst.is_debug_info()
}
