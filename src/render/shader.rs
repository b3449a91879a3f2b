//! The line of the shader's own source that a diagnostic is about.

use spirea_ir::analysis::source::SourceLine;
use spirea_ir::spec::{Op, Section};
use spirea_ir::view::{self, shader_debug};
use spirea_ir::{IdRef, InstRef, Module};
use spirea_validate::Location;

/// The line of the first of `places` that has one, with a remark if it is only the nearest that the module knows.
pub(super) fn find<'m>(
    module: &'m Module,
    places: impl Iterator<Item = Location> + Clone,
) -> Option<(SourceLine<'m>, Option<String>)> {
    let mut subjects = places.filter_map(|place| subject(module.get(place.inst)?, place.operand));
    if let Some(line) = subjects.clone().find_map(|(inst, member)| declared(inst, member).or_else(|| stated(inst))) {
        return Some((line, None));
    }
    // With `OpLine` alone, compilers give no line to a global variable.
    subjects.find_map(|(inst, _)| {
        let variable = inst.result().filter(|_| inst.opcode().is_variable())?;
        let line = variable.users().find(|user| !user.is_global()).and_then(stated)?;
        Some((line, Some(format!("{variable} is first used here"))))
    })
}

/// What a place is about, and which member of that: a decoration is about its target.
fn subject(inst: InstRef<'_>, operand: Option<usize>) -> Option<(InstRef<'_>, Option<u32>)> {
    Some(match inst.opcode() {
        Op::Decorate | Op::DecorateId | Op::DecorateString => (view::Decorate(inst).target().def()?, None),
        Op::MemberDecorate | Op::MemberDecorateIdEXT | Op::MemberDecorateString => {
            let decorate = view::MemberDecorate(inst);
            (decorate.structure_type().def()?, Some(decorate.member()))
        }
        Op::EntryPoint => (inst.operand(operand?).filter(|named| named.kind().is_id_use())?.id().def()?, None),
        _ => (inst, None),
    })
}

fn stated(inst: InstRef<'_>) -> Option<SourceLine<'_>> {
    inst.source_line().filter(|line| line.line > 0)
}

/// Where the debug information says that a global variable, a structure or one of its members is declared.
fn declared(inst: InstRef<'_>, member: Option<u32>) -> Option<SourceLine<'_>> {
    let id = inst.result().filter(|_| inst.is_global())?;
    if inst.opcode().is_variable() {
        let variable = id.users().find_map(InstRef::cast::<shader_debug::DebugGlobalVariable>)?;
        return line_in(variable.source(), variable.line());
    }
    // Nothing but the name ties a structure to its description.
    let name = id.name().filter(|_| id.as_type().is_struct())?;
    let mut composites =
        inst.module().section(Section::Globals).filter_map(InstRef::cast::<shader_debug::DebugTypeComposite>);
    let composite =
        composites.find(|found| found.name().cast::<view::String>().is_some_and(|text| text.string() == name))?;
    match member.and_then(|member| composite.members().nth(member as usize)?.cast::<shader_debug::DebugTypeMember>()) {
        Some(member) => line_in(member.source(), member.line()),
        None => line_in(composite.source(), composite.line()),
    }
}

/// A line of a `DebugSource`. Any `DebugLine` of that file leads to its name and its text.
fn line_in<'m>(source: IdRef<'m>, line: IdRef<'m>) -> Option<SourceLine<'m>> {
    let line = line.const_u32().filter(|&line| line > 0)?;
    Some(SourceLine { line, column: 0, ..source.users().find_map(SourceLine::of)? })
}
