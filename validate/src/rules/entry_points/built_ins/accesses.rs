//! The built-ins that must be loaded or indexed in a particular way.

use super::super::variable::Variable;
use super::Declared;
use crate::rules::prelude::*;
use spirea_ir::analysis::provenance::AccessChain;

rules! {
    DECORATION = "built-in/volatile", "Vulkan: Standalone SPIR-V Validation", "In a ray tracing shader, a built-in that may change is decorated with Volatile.", "VUID-StandaloneSpirv-VulkanMemoryModel-04678";
    LOAD = "built-in/volatile-load", "Vulkan: Standalone SPIR-V Validation", "Under the Vulkan memory model, a ray tracing shader loads a built-in that may change with Volatile.", "VUID-StandaloneSpirv-VulkanMemoryModel-04679";
    VIEW_INDEX = "built-in/view-index", "Vulkan: Built-In Variables", "Outside mesh shaders, per-view positions and viewport masks are indexed by constants.",
        "VUID-PositionPerViewNV-PositionPerViewNV-04326", "VUID-ViewportMaskPerViewNV-ViewportMaskPerViewNV-04417";
}

pub(crate) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

/// The stages whose invocations may move to another subgroup.
const REGROUPED: Stages = Stages::RAY_TRACING.without(Stages::ANY_HIT);

/// The limits on a steady load, without the Vulkan memory model and with it.
const fn limits(is_steady: fn(EntryPoint<'_>) -> bool) -> [Limit; 2] {
    const WHAT: &str = "of a built-in that may change";
    [
        Limit::new(&DECORATION, WHAT, Stages::ALL).needs(is_steady, "a Volatile decoration on the variable"),
        Limit::new(&LOAD, WHAT, Stages::ALL).needs(is_steady, "the Volatile memory operand"),
    ]
}

static SUBGROUP: [Limit; 2] = limits(|entry| !REGROUPED.has(entry.model()));
static RAY_LENGTH: [Limit; 2] = limits(|entry| entry.model() != ExecutionModel::IntersectionKHR);

/// Keeps the loads that take a variable's value to be steady out of the stages in which it is not.
#[inline]
pub(super) fn limit_steady_reads<'m>(cx: &Context<'m>, declared: Declared<'m>) {
    use BuiltIn as B;
    let limits = match declared.built_in {
        _ if !cx.stages.intersects(REGROUPED) => return,
        B::SMIDNV | B::WarpIDNV | B::SubgroupSize | B::SubgroupLocalInvocationId => &SUBGROUP,
        B::SubgroupEqMask | B::SubgroupGeMask | B::SubgroupGtMask | B::SubgroupLeMask | B::SubgroupLtMask => &SUBGROUP,
        B::RayTmaxKHR => &RAY_LENGTH,
        _ => return,
    };
    let is_by_operand = cx.has(Capability::VulkanMemoryModel);
    if !is_by_operand && declared.target.has_decoration(Decoration::Volatile) {
        return;
    }
    // These built-ins are scalars and vectors, so one access chain reaches any part.
    let chains = declared.target.users().filter(|&user| AccessChain::of(user).is_some());
    let users = declared.target.users().chain(chains.filter_map(InstRef::result).flat_map(IdRef::users));
    for load in users.filter_map(InstRef::cast::<view::Load>) {
        if !is_by_operand || !load.memory_access().is_some_and(|access| access.value.contains(MemoryAccess::Volatile)) {
            cx.limit(*load, &limits[usize::from(is_by_operand)]);
        }
    }
}

/// Checks the access chains into a variable. Mesh shaders are left alone, as `MeshViewIndicesNV` is there to index by.
pub(crate) fn views_are_constant<'m>(cx: &Context<'m>, variable: &Variable<'m>) -> Check {
    if cx.stages.intersects(Stages::MESH_NV) {
        return Ok(());
    }
    for declared in Declared::all_of(variable) {
        let vuid = match declared.built_in {
            BuiltIn::PositionPerViewNV => "04326",
            BuiltIn::ViewportMaskPerViewNV => "04417",
            _ => continue,
        };
        let member = declared.decoration.member;
        let vertices = if member.is_some() { variable.ty.is_array() } else { variable.ty.element().is_array() };
        for chain in variable.id.users().filter_map(AccessChain::of) {
            let mut indexes = chain.indexes.skip(vertices.into());
            let is_into_it = member.is_none() || indexes.next().and_then(IdRef::const_u32) == member;
            if let Some(view) = indexes.next().filter(|view| is_into_it && !view.is_constant()) {
                fail!(
                    VIEW_INDEX, view, "{} must be indexed by a constant, but {view} is an {}", declared.built_in, view.opcode();
                    .vuid(vuid).related(declared.decoration, "decorated here")
                );
            }
        }
    }
    Ok(())
}
