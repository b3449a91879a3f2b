//! The `FPFastMathDefault` execution mode, and the older controls that it replaces.

use super::{distinct_entry_points, first_to_reach, title};
use crate::rules::prelude::*;

rules! {
    OPERANDS = "mode/fast-math-default", "SPV_KHR_float_controls2", "FPFastMathDefault takes a floating-point scalar type and a constant with a valid set of fast-math flags.";
    REPLACED = "mode/fast-math-conflict", "SPV_KHR_float_controls2", "An entry point with FPFastMathDefault uses none of ContractionOff, SignedZeroInfNanPreserve, NoContraction and the Fast flag.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, on_module: &[(Phase::EntryPoints, check)], ..Family::EMPTY };

const INSTEAD: &str = "state the allowed optimizations with `FPFastMathMode` flags instead";

pub(super) fn default_operands(declared: view::ExecutionMode<'_>) -> Check {
    let mut ids = declared.mode().parameters().map(Operand::id);
    let (Some(ty), Some(flags)) = (ids.next(), ids.next()) else { return Ok(()) };
    ensure!(
        ty.as_type().is_float(),
        OPERANDS, ty, "FPFastMathDefault is for a floating-point scalar type, which {ty} is not";
        .related(ty.def(), "defined here")
    );
    let Some(mask) = flags.const_u32().filter(|_| flags.ty().is_int32()).map(FPFastMathMode) else {
        fail!(
            OPERANDS, flags, "the flags of FPFastMathDefault must be a 32-bit integer that cannot be specialized";
            .related(flags.def(), "defined here")
        );
    };
    let needed = FPFastMathMode::AllowContract | FPFastMathMode::AllowReassoc;
    let fault = if mask.0 >= FPFastMathMode::AllowTransform.0 << 1 {
        "have bits that name no flag"
    } else if mask.contains(FPFastMathMode::Fast) {
        "cannot include Fast"
    } else if mask.contains(FPFastMathMode::AllowTransform) && !mask.contains(needed) {
        "include AllowTransform, so they need AllowContract and AllowReassoc too"
    } else {
        return Ok(());
    };
    fail!(OPERANDS, flags, "the flags {:#x} of FPFastMathDefault {fault}", mask.0; .related(flags.def(), "defined here"))
}

fn check(cx: &Context<'_>) {
    if !cx.has(Capability::FloatControls2) {
        return;
    }
    let has_default = |entry: &EntryPoint<'_>| entry.has_mode(ExecutionMode::FPFastMathDefault);
    let entries: Vec<_> = distinct_entry_points(cx).iter().copied().filter(has_default).collect();
    if !entries.is_empty() {
        entries.iter().for_each(|&entry| cx.report(no_older_modes(entry)));
        cx.report(no_older_decorations(cx, &entries));
    }
}

fn no_older_modes(entry: EntryPoint<'_>) -> Check {
    let older = [ExecutionMode::ContractionOff, ExecutionMode::SignedZeroInfNanPreserve];
    let Some(mode) = older.into_iter().find_map(|mode| entry.mode(mode)).map(view::ExecutionMode::mode) else {
        return Ok(());
    };
    fail!(
        REPLACED, mode.operand(), "{} cannot have both FPFastMathDefault and {}", title(entry), mode.value;
        .related(default_of(entry), "the default is declared here").help(INSTEAD)
    )
}

fn no_older_decorations<'m>(cx: &Context<'m>, entries: &[EntryPoint<'m>]) -> Check {
    let reached = first_to_reach(cx, entries.iter().copied());
    let is_older = |decoration: &DecorationRef<'_>| match decoration.kind {
        Decoration::FPFastMathMode => FPFastMathMode(decoration.value()).contains(FPFastMathMode::Fast),
        kind => kind == Decoration::NoContraction,
    };
    // A specialization constant hands its decoration on to whatever uses it.
    let mut inherited = IdMap::<Option<DecorationRef<'m>>>::for_module(cx.module);
    let older_of = |inst: InstRef<'m>, inherited: &IdMap<Option<DecorationRef<'m>>>| {
        let own = inst.result().and_then(|result| result.decorations().find(is_older));
        own.or_else(|| inst.input_ids().find_map(|id| inherited[id.id()]))
    };
    for constant in cx.module.section(Section::Globals).filter(|inst| inst.opcode().is_constant()) {
        inherited[constant.id()] = older_of(constant, &inherited);
    }
    for (&function, entry) in cx.call_graph().graph().node_weights().zip(reached) {
        let Some(entry) = entry else { continue };
        for inst in cx.module.function(function).instructions().filter(|inst| inst.opcode() != Op::Function) {
            if let Some(decoration) = older_of(inst, &inherited) {
                let what = if decoration.kind == Decoration::NoContraction { "NoContraction" } else { "the Fast flag" };
                fail!(
                    REPLACED, inst, "{} relies on {what}, but {} has FPFastMathDefault", inst.title(), title(entry);
                    .related(decoration, "decorated here").related(default_of(entry), "the default is declared here")
                    .help(INSTEAD)
                );
            }
        }
    }
    Ok(())
}

fn default_of(entry: EntryPoint<'_>) -> Option<InstRef<'_>> {
    entry.mode(ExecutionMode::FPFastMathDefault).map(|declared| declared.0)
}
