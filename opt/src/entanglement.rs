//! Valid modules that tie instructions together in ways that the passes do not follow. No compiler makes most of them.

use crate::rewrite::{is_structured, real_uses};
use spirea_ir::edit::is_annotation_target;
use spirea_ir::spec::{Capability, Op, Section};
use spirea_ir::{BlockRef, IdRef, InstRef, Module, Operand, view};

/// Whether the module must be left as it is.
pub(crate) fn is_entangled(module: &Module) -> bool {
    let decorations = module.section(Section::Annotations).filter(|inst| inst.opcode() != Op::Decorate);
    let mut extra = decorations.flat_map(InstRef::operands).filter(|at| at.is_parameter() && at.kind().is_id_use());
    let is_odd = |block| is_label_misused(block) || forks_freely(block);
    [Capability::SpecConditionalINTEL, Capability::LongCompositesINTEL].into_iter().any(|it| module.has_capability(it))
        || extra.any(|at| is_local(at.id()))
        || module.section(Section::Imports).filter_map(InstRef::result).any(is_set_misused)
        || module.functions().any(|function| function.blocks().any(is_odd))
}

fn is_local(id: IdRef<'_>) -> bool {
    id.def().is_some_and(|def| !def.is_global() && def.opcode() != Op::Function)
}

fn is_set_misused(import: IdRef<'_>) -> bool {
    let has_notes = import.as_ext_set().is_none_or(|set| set.is_debug_info() || set.is_non_semantic());
    import.uses().any(|used| match used.opcode().is_ext_inst() && used.position() == 2 {
        true => has_notes && is_note_entangled(used.inst()),
        false => !is_annotation_target(used),
    })
}

/// For an instruction of a debug-info or a non-semantic set.
fn is_note_entangled(note: InstRef<'_>) -> bool {
    let is_in_block = note.block().is_some();
    // Passes follow the operands of what is in blocks, except those of lines and scopes.
    let is_followed = is_in_block && note.marker().is_none();
    let is_needed = |used: Operand<'_>| is_in_block || !used.inst().is_debug_info() && !used.inst().is_non_semantic();
    !is_followed && note.input_ids().any(is_local)
        || note.is_debug_info() && note.result().is_some_and(|result| real_uses(result).any(is_needed))
}

fn is_label_misused(block: BlockRef<'_>) -> bool {
    let is_control_flow = |opcode: Op| opcode.is_branch() || opcode.is_merge() || opcode == Op::Phi;
    block.id().uses().any(|used| !is_control_flow(used.opcode()) && !is_annotation_target(used))
}

/// Whether a shader's block has a conditional branch that lacks the merge instruction that the specification asks for.
/// Validators accept that while an earlier branch has one of the same targets, which passes do not keep so.
fn forks_freely(block: BlockRef<'_>) -> bool {
    let Some(branch) = block.last().cast::<view::BranchConditional>() else { return false };
    let is_exit = |target: IdRef<'_>| target.uses().any(|used| used.opcode().is_merge() || used.opcode() == Op::Switch);
    branch.previous().is_some_and(|before| before.opcode() != Op::SelectionMerge)
        && is_structured(block.module())
        && branch.true_label() != branch.false_label()
        && !is_exit(branch.true_label())
        && !is_exit(branch.false_label())
}
