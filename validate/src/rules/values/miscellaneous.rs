//! Clocks, hints to the optimizer, and aborts.

use super::logical_match::logically_match;
use super::prelude::*;
use crate::rules::memory::known_scope;

rules! {
    TYPES = "miscellaneous/types", "Miscellaneous Instructions", "A clock gives 64 unsigned bits, an assumption is a Boolean, an expectation is about integers or Booleans, and a freeze or a fence keeps its type.";
    CLOCK_SCOPE = "miscellaneous/clock-scope", "SPV_KHR_shader_clock", "Vulkan has subgroup and device clocks, and OpenCL a workgroup clock besides.", "VUID-StandaloneSpirv-OpReadClockKHR-04652";
    ABORT = "miscellaneous/abort-message", "SPV_KHR_abort", "The message of an abort matches its Message Type logically, which is a concrete type.";
}

const EXPECTABLE: Want = Want::scalar(Class::INT.or(Class::BOOL)).or_vector();

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check(TYPES);
        ReadClockKHR: () -> UINT64_OR_PAIR => clock_scope;
        AssumeTrueKHR: (BOOL);
        ExpectKHR: (RESULT, RESULT) -> EXPECTABLE;
        FreezeKHR | ArithmeticFenceEXT: (RESULT);
        AbortKHR => abort;
    },
    ..Family::EMPTY
};

fn clock_scope<'m>(cx: &Context<'m>, inst: view::ReadClockKHR<'m>) -> Check {
    let scopes: &[Scope] = match cx.env.api() {
        Api::Vulkan => &[Scope::Subgroup, Scope::Device],
        Api::OpenCl | Api::OpenClEmbedded => &[Scope::Subgroup, Scope::Workgroup, Scope::Device],
        _ => &[],
    };
    let id = inst.scope();
    if let Some(scope) = known_scope(cx, *inst, id)? {
        ensure!(
            scopes.is_empty() || scopes.contains(&scope),
            CLOCK_SCOPE, id, "in {}, a clock's scope must be {}, but {id} is {scope}", cx.env, one_of(scopes);
            .related(id.def(), "defined here")
        );
    }
    Ok(())
}

fn abort<'m>(cx: &Context<'m>, inst: view::AbortKHR<'m>) -> Check {
    const ABSTRACT: Contents = Contents::OPAQUE.or(Contents::BOOL).or(Contents::VOID).or(Contents::COOPERATIVE_MATRIX);
    let (id, ty) = (inst.message_type(), inst.message_type().as_type());
    let physical = matches!(cx.module.addressing_model(), AddressingModel::Physical32 | AddressingModel::Physical64);
    let forbidden = if physical { ABSTRACT } else { ABSTRACT | Contents::OTHER_POINTER };
    ensure!(
        ty.exists() && ty.opcode() != Op::TypeFunction && !ty.contains(forbidden),
        ABORT, id, "the Message Type of OpAbortKHR must be a type made of numbers and physical pointers, which {id} is not";
        .related(id.def(), "defined here")
    );
    must_be!(
        logically_match(cx, inst.message().ty(), ty),
        ABORT,
        inst.message(),
        "{ty}, its Message Type, or match that logically"
    );
    Ok(())
}
