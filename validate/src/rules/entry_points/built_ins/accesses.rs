//! The built-ins that must be loaded or indexed in a particular way.

use super::super::variable::Variable;
use super::Declared;
use crate::Rule;
use crate::rules::prelude::*;
use spirea_ir::analysis::provenance::{AccessChain, data_type, derived};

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

/// The limits for a built-in whose value may change while a shader runs.
fn limits_of(built_in: BuiltIn) -> Option<&'static [Limit; 2]> {
    use BuiltIn as B;
    match built_in {
        B::SMIDNV | B::WarpIDNV | B::SubgroupSize | B::SubgroupLocalInvocationId => Some(&SUBGROUP),
        B::SubgroupEqMask | B::SubgroupGeMask | B::SubgroupGtMask | B::SubgroupLeMask | B::SubgroupLtMask => {
            Some(&SUBGROUP)
        }
        B::RayTmaxKHR => Some(&RAY_LENGTH),
        _ => None,
    }
}

/// Checks the uses of an input or an output of a Vulkan module.
#[inline]
pub(crate) fn check<'m>(cx: &Context<'m>, id: IdRef<'m>, storage: StorageClass) {
    let may_change = |decoration: DecorationRef<'m>| limits_of(BuiltIn(decoration.value())).is_some();
    if cx.stages.intersects(REGROUPED)
        && id.decoration(Decoration::BuiltIn).map_or_else(|| data_type(id).is_struct(), may_change)
    {
        limit_steady_reads(cx, &Variable::new(cx, id, storage));
    }
    // A mesh shader has `MeshViewIndicesNV` to index by, so there this is only a warning.
    if cx.has(Capability::PerViewAttributesNV) && !cx.stages.intersects(Stages::MESH_NV) {
        cx.report(views_are_constant(&Variable::new(cx, id, storage), &VIEW_INDEX));
    }
}

/// Keeps the reads that take a built-in's value to be steady out of the stages in which it is not.
fn limit_steady_reads<'m>(cx: &Context<'m>, variable: &Variable<'m>) {
    let is_by_operand = cx.has(Capability::VulkanMemoryModel);
    for declared in Declared::all_of(variable) {
        let Some(limits) = limits_of(declared.built_in) else { continue };
        let member = declared.decoration.member;
        let is_decorated = variable.id.has_decoration(Decoration::Volatile)
            || member.is_some_and(|at| variable.block.member_decoration(at, Decoration::Volatile).is_some());
        if is_decorated && !is_by_operand {
            continue;
        }
        for_each_access(variable.id, member, |user| {
            let is_steady = match user.cast::<view::Load>().map(view::Load::memory_access) {
                Some(access) => {
                    !is_by_operand || !access.is_some_and(|access| access.value.contains(MemoryAccess::Volatile))
                }
                None => !is_by_operand && user.opcode() == Op::CopyMemory,
            };
            if is_steady {
                cx.limit(user, &limits[usize::from(is_by_operand)]);
            }
        });
    }
}

/// Visits the users of every pointer, made by chains and copies, that covers a part of the variable or of its `member`.
fn for_each_access<'m>(variable: IdRef<'m>, member: Option<u32>, mut visit: impl FnMut(InstRef<'m>)) {
    let (mut next, mut pending) = (Some((variable, member)), Vec::new());
    while let Some((pointer, member)) = next {
        for used in pointer.uses() {
            let Some(result) = derived(used) else {
                visit(used.inst());
                continue;
            };
            let first_index = AccessChain::of(used.inst()).and_then(|mut chain| chain.indexes.next());
            if member.zip(first_index).is_none_or(|(member, index)| index.const_u32() == Some(member)) {
                pending.push((result, member.filter(|_| first_index.is_none())));
            }
        }
        next = pending.pop();
    }
}

/// Checks the access chains into a variable that may hold built-ins with an element for each view.
pub(crate) fn views_are_constant(variable: &Variable<'_>, rule: &'static Rule) -> Check {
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
                    *rule, view, "{} must be indexed by a constant, but {view} is an {}", declared.built_in, view.opcode();
                    .vuid(vuid).related(declared.decoration, "decorated here")
                );
            }
        }
    }
    Ok(())
}
