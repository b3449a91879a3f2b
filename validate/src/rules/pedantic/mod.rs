//! Warnings: the rules of Vulkan that `spirv-val` does not enforce, and that compilers or real shaders break.
//!
//! They run only on request, and only on valid modules. Each gives its first breach alone.

mod interfaces;
mod resources;

use super::entry_points::{Variable, storage_of};
use super::prelude::*;

pub(super) const FAMILIES: &[Family] =
    &[interfaces::FAMILY, resources::FAMILY, Family { on_module: &[(Phase::EntryPoints, check)], ..Family::EMPTY }];

/// Checks one rule. It is given the global variables.
type Warning = for<'m> fn(&Context<'m>, &[Variable<'m>]) -> Check;

fn check(cx: &Context<'_>) {
    if !cx.options.pedantic || !cx.vulkan || cx.has_errors() {
        return;
    }
    let ids = cx.module.section(Section::Globals).map(|inst| cx.module.id(inst.id()));
    let variables: Vec<_> = ids.filter_map(|id| Some(Variable::new(cx, id, storage_of(id)?))).collect();
    for warning in interfaces::WARNINGS.iter().chain(resources::WARNINGS) {
        cx.warn(warning(cx, &variables));
    }
}
