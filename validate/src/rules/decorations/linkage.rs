//! What is imported and exported.

use super::Applied;
use crate::rules::prelude::*;

rules! {
    DECLARATION = "linkage/declaration", "Validation Rules", "A function without a body is imported.";
    IMPORT = "linkage/imported-definition", "Validation Rules", "What is imported has no body and no initializer.";
}

pub(super) const FAMILY: Family =
    Family { rules: RULES, on_instruction: checks! { Function => declaration }, ..Family::EMPTY };

fn imports(decoration: InstRef<'_>) -> bool {
    decoration.operands().last().is_some_and(|linkage| linkage.word() == LinkageType::Import.0)
}

fn declaration<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some(function) = inst.function().filter(|function| function.block_bound() == 0) else { return Ok(()) };
    let linkage = function.id().decoration(Decoration::LinkageAttributes);
    if !linkage.is_some_and(|linkage| imports(linkage.inst())) {
        // Calls to it are sound either way, so it is not left faulty.
        let error = error!(DECLARATION, inst, "{function} has no body, so it must be imported");
        cx.report(Err(error.related(linkage, "its linkage").help("decorate it `LinkageAttributes \"name\" Import`")));
    }
    Ok(())
}

/// Checks a `LinkageAttributes` decoration.
pub(super) fn check(Applied { inst, target, .. }: Applied<'_>) -> Check {
    let Some(definition) = target.def() else { return Ok(()) };
    if let Some(function) = target.as_function() {
        ensure!(
            !imports(inst) || function.block_bound() == 0,
            IMPORT, target, "{target} is imported, so it cannot have a body"; .related(definition, "the function")
        );
    }
    let initializer = match definition.cast::<view::UntypedVariableKHR>() {
        Some(untyped) => untyped.initializer(),
        None => definition.cast::<view::Variable>().and_then(view::Variable::initializer),
    };
    ensure!(
        initializer.is_none() || !definition.is_global() || !imports(inst),
        IMPORT, target, "{target} is imported, so it cannot have an initializer"; .related(initializer, "the initializer")
    );
    Ok(())
}
