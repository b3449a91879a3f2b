//! What Vulkan asks of an entry point that uses a built-in. One that only lists it is free of these rules.

use super::super::variable::{Variable, is_input_or_output, storage_of};
use super::super::{title, workgroup_size};
use super::{Declared, mesh, table};
use crate::Report;
use crate::rules::prelude::*;
use ExecutionModel as Model;
use spirea_ir::analysis::globals::GlobalUses;

rules! {
    CAPABILITY = "built-in/capability", "Vulkan: Built-In Variables", "Layer, ViewportIndex and PrimitiveId need a capability in some stages.",
        "VUID-Layer-Layer-04273", "VUID-ViewportIndex-ViewportIndex-04405", "VUID-PrimitiveId-Fragment-04333";
    DEPTH = "built-in/depth-replacing", "Vulkan: Built-In Variables", "An entry point that uses FragDepth declares DepthReplacing.", "VUID-FragDepth-FragDepth-04216";
    PER_VIEW = "built-in/per-view", "Vulkan: Built-In Variables", "A mesh shader's per-view distances and layers are decorated with PerViewNV.",
        "VUID-ClipDistancePerViewNV-ClipDistancePerViewNV-04194", "VUID-CullDistancePerViewNV-CullDistancePerViewNV-04203",
        "VUID-LayerPerViewNV-LayerPerViewNV-04279";
    SIZE = "built-in/workgroup-size-stage", "Vulkan: Built-In Variables", "WorkgroupSize is used only in compute, task and mesh shaders.", "VUID-WorkgroupSize-WorkgroupSize-04425";
}

pub(crate) const FAMILY: Family = Family { rules: RULES, on_module: &[(Phase::EntryPoints, check)], ..Family::EMPTY };

/// Limits the stages of the instructions that use the constant, directly or through other constants and initializers.
pub(super) fn limit_workgroup_size<'m>(cx: &Context<'m>, constant: IdRef<'m>) {
    static LIMIT: Limit = Limit::new(&SIZE, "with the WorkgroupSize built-in as an operand", workgroup_size::STAGES);
    if cx.stages.without(LIMIT.stages) == Stages::NONE {
        return;
    }
    let (mut pending, mut seen) = (vec![constant], foldhash::HashSet::default());
    while let Some(id) = pending.pop() {
        for user in id.users() {
            if !user.is_global() {
                cx.limit(user, &LIMIT);
            } else if (user.opcode().is_constant() || user.opcode().is_variable()) && seen.insert(user.id()) {
                pending.extend(user.result());
            }
        }
    }
}

/// An entry point lists what it uses, so static use is worked out only if something that is listed would be wrong.
fn check<'m>(cx: &Context<'m>) {
    if !cx.state.entry_points.lists_unusable_built_in.get() {
        return;
    }
    let wanted = |id: IdRef<'m>| {
        let variable =
            storage_of(id).filter(|&storage| is_input_or_output(storage)).map(|storage| Variable::new(cx, id, storage));
        variable.is_some_and(|variable| variable.built_ins().next().is_some()) && !cx.is_faulty(id.id())
    };
    let uses = GlobalUses::filtered(cx.module, cx.call_graph(), wanted);
    let mut reported = foldhash::HashSet::default();
    for (entry, used) in uses.by_entry_points() {
        for id in used.into_iter().map(|id| cx.module.id(id)) {
            let Some(storage) = storage_of(id).filter(|_| !reported.contains(&id.id())) else { continue };
            let variable = Variable::new(cx, id, storage);
            let outcome = Declared::all_of(&variable).try_for_each(|declared| may_use(cx, entry, &variable, declared));
            let Err(error) = outcome else { continue };
            let first_use = entry.function().and_then(|function| uses.first_use(function, id.id()));
            cx.report(Err(error
                .related(first_use, format!("{id} is used here"))
                .related(entry, format!("by {}", title(entry)))));
            // Each error costs a pass over the call graph.
            if reported.insert(id.id()) && reported.len() > Report::MAX_DIAGNOSTICS {
                return;
            }
        }
    }
}

/// Whether the entry point may use one of the variable's built-ins.
pub(super) fn may_use<'m>(
    cx: &Context<'m>,
    entry: EntryPoint<'m>,
    variable: &Variable<'m>,
    declared: Declared<'m>,
) -> Check {
    suits_stage(entry, variable, declared)?;
    is_per_view(variable, declared)?;
    is_enabled(cx, entry, declared)
}

fn suits_stage<'m>(entry: EntryPoint<'m>, variable: &Variable<'m>, declared: Declared<'m>) -> Check {
    let Some(row) = table::row(variable.id.module(), declared.built_in) else { return Ok(()) };
    let (model, storage) = (entry.model(), variable.storage);
    let rule = |common| if row.is_vendor { &table::VENDOR } else { common };
    let (stages, vuid) = row.stages;
    if !stages.has(model) {
        declared.fail(rule(&table::STAGE), vuid, format_args!("is only for {stages}, but a {model} shader uses it"))?;
    }
    for &((stages, wanted), vuid) in row.directions {
        if stages.has(model) && storage != wanted {
            let message = format_args!("is an {wanted} of a {model} shader, but {} is an {storage}", variable.id);
            declared.fail(rule(&table::STORAGE), vuid, message)?;
        }
    }
    if row.is_vendor {
        declared.is_in(&table::VENDOR, row, storage)?;
    }
    if model == Model::MeshEXT {
        mesh::check(entry, variable, declared, row.shape.0)?;
    }
    if declared.built_in == BuiltIn::PrimitiveIndicesNV {
        mesh::has_index_count(entry, declared)?;
    }
    match row.shape.0.arrayed {
        Some(stages) => {
            declared.has_shape(rule(&table::TYPE), row.shape, stages.has(model) && !declared.is_member())?
        }
        None if row.is_vendor => declared.has_shape(&table::VENDOR, row.shape, false)?,
        None => {}
    }
    if declared.built_in == BuiltIn::ViewportMaskPerViewNV { has_few_views(declared) } else { Ok(()) }
}

fn has_few_views(declared: Declared<'_>) -> Check {
    const MOST: u32 = 32;
    let views = if declared.ty.element().is_array() { declared.ty.element() } else { declared.ty }.count();
    if views <= MOST {
        return Ok(());
    }
    declared.fail(&table::VENDOR, Some("04415"), format_args!("has masks for {views} views, but the limit is {MOST}"))
}

fn is_per_view<'m>(variable: &Variable<'m>, declared: Declared<'m>) -> Check {
    let vuid = match declared.built_in {
        _ if variable.marks.per_view || variable.members.per_view => return Ok(()),
        BuiltIn::ClipDistancePerViewNV => "04194",
        BuiltIn::CullDistancePerViewNV => "04203",
        BuiltIn::LayerPerViewNV => "04279",
        _ => return Ok(()),
    };
    declared.fail(&PER_VIEW, Some(vuid), format_args!("must also be decorated with PerViewNV"))
}

fn is_enabled<'m>(cx: &Context<'m>, entry: EntryPoint<'m>, declared: Declared<'m>) -> Check {
    use Capability as C;
    let model = entry.model();
    let (enabling, vuid): (&[C], _) = match (declared.built_in, model) {
        (BuiltIn::Layer, Model::Vertex | Model::TessellationEvaluation) => {
            (&[C::ShaderLayer, C::ShaderViewportIndexLayerEXT], "04273")
        }
        (BuiltIn::ViewportIndex, Model::Vertex | Model::TessellationEvaluation) => {
            (&[C::ShaderViewportIndex, C::ShaderViewportIndexLayerEXT], "04405")
        }
        (BuiltIn::PrimitiveId, Model::Fragment) => {
            (&[C::Geometry, C::Tessellation, C::MeshShadingEXT, C::MeshShadingNV], "04333")
        }
        (BuiltIn::FragDepth, _) if !entry.has_mode(ExecutionMode::DepthReplacing) => {
            let outcome = declared.fail(&DEPTH, Some("04216"), format_args!("needs the execution mode DepthReplacing"));
            return outcome.map_err(|error| error.help("declare it with an `OpExecutionMode`"));
        }
        _ => return Ok(()),
    };
    if enabling.iter().any(|&capability| cx.has(capability)) {
        return Ok(());
    }
    declared.fail(
        &CAPABILITY,
        Some(vuid),
        format_args!("needs the capability {} in a {model} shader", one_of(enabling)),
    )
}
