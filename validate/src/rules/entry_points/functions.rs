//! Entry points themselves: their functions, their names and their stages.

use super::{distinct_entry_points, first_to_reach, title};
use crate::rules::prelude::*;
use spirea_ir::petgraph::visit::EdgeRef;

rules! {
    MISSING = "entry-point/missing", "Universal Validation Rules", "A module has an entry point, unless it is for linking or holds graphs.";
    FUNCTION = "entry-point/function", "OpEntryPoint", "An entry point names a function.";
    SIGNATURE = "entry-point/signature", "OpEntryPoint", "An entry point returns nothing, and has parameters only if it is a kernel.", "VUID-StandaloneSpirv-None-04633";
    CALLED = "entry-point/called", "Universal Validation Rules", "No function calls an entry point.";
    LINKAGE = "entry-point/linkage", "Universal Validation Rules", "An entry point is neither imported nor exported.";
    NAME = "entry-point/duplicate-name", "OpEntryPoint", "Entry points of one stage have different names.";
    RECURSION = "entry-point/recursion", "Vulkan: Standalone SPIR-V Validation", "The functions that an entry point reaches do not recurse.", "VUID-StandaloneSpirv-None-04634";
    MESH_FLAVORS = "entry-point/mixed-mesh-stages", "SPV_EXT_mesh_shader", "A module's task and mesh stages are all EXT or all NV.", "VUID-StandaloneSpirv-MeshEXT-07102";
    TILE_SHADING = "entry-point/tile-shading-stage", "Vulkan: Standalone SPIR-V Validation", "A module with TileShadingQCOM has only compute and fragment entry points.", "VUID-StandaloneSpirv-TileShadingQCOM-10686";
}

pub(super) const FAMILY: Family = Family { rules: RULES, on_module: &[(Phase::EntryPoints, check)], ..Family::EMPTY };

fn check(cx: &Context<'_>) {
    cx.report(stages(cx));
    for &entry in distinct_entry_points(cx) {
        cx.report(function(entry));
    }
    unique_names(cx);
    cx.report(no_recursion(cx));
}

fn stages(cx: &Context<'_>) -> Check {
    ensure!(
        cx.stages != Stages::NONE || cx.has(Capability::Linkage) || cx.has(Capability::GraphARM),
        MISSING, cx.module, "the module has no entry point";
        .help("add an `OpEntryPoint`, or declare `OpCapability Linkage` if the module is a library")
    );
    let first_of = |stages: Stages| {
        cx.stages.intersects(stages).then(|| cx.module.entry_points().find(|entry| stages.has(entry.model()))).flatten()
    };
    if let Some(nv) = first_of(Stages::TASK_NV.or(Stages::MESH_NV))
        && let Some(ext) = first_of(Stages::TASK_EXT.or(Stages::MESH_EXT))
    {
        fail!(
            MESH_FLAVORS, nv, "{} cannot share a module with {}", title(nv), title(ext);
            .related(ext, "the EXT entry point").help("use one mesh shading extension, or split the module")
        );
    }
    const TILED: Stages = Stages::COMPUTE.or(Stages::FRAGMENT);
    if cx.vulkan
        && cx.has(Capability::TileShadingQCOM)
        && let Some(entry) = first_of(Stages::ALL.without(TILED))
    {
        fail!(TILE_SHADING, entry, "the TileShadingQCOM capability is only for {TILED}, not for {}", title(entry));
    }
    Ok(())
}

fn function(entry: EntryPoint<'_>) -> Check {
    let id = entry.id();
    let Some(function) = entry.function().filter(|function| !function.is_graph()) else {
        fail!(
            FUNCTION, id, "an entry point must be a function, but {id} is an {}", id.opcode();
            .related(id.def(), "defined here")
        );
    };
    let (returned, parameters) = (function.return_type(), function.function_type().members().len());
    ensure!(
        returned.is_void(),
        SIGNATURE, id, "{} must return void, not {returned}", title(entry);
        .related(function, "its function")
    );
    ensure!(
        parameters == 0 || entry.model() == ExecutionModel::Kernel,
        SIGNATURE, id, "{} must have no parameters, but its function has {parameters}", title(entry);
        .related(function, "its function").help("pass values in through `Input` variables or resources")
    );
    if let Some(call) = function.calls().next() {
        fail!(
            CALLED, call.function(), "{id} cannot be called, because it is an entry point";
            .related(function, "the function").related(entry, "made an entry point here")
            .help("move the shared code into a function of its own")
        );
    }
    if let Some(linkage) = id.decoration(Decoration::LinkageAttributes) {
        fail!(
            LINKAGE, linkage, "{id} cannot have LinkageAttributes, because it is an entry point";
            .related(function, "the function").related(entry, "made an entry point here")
        );
    }
    Ok(())
}

fn unique_names(cx: &Context<'_>) {
    if cx.module.entry_points().nth(1).is_none() {
        return;
    }
    // Conditional entry points may share a name, as variants of each other.
    let mut entries: Vec<_> = cx.module.entry_points().filter(|entry| entry.0.opcode() == Op::EntryPoint).collect();
    entries.sort_by_key(|entry| (entry.model(), entry.name().bytes()));
    for twins in entries.chunk_by(|a, b| a.model() == b.model() && a.name() == b.name()) {
        if let [first, second, ..] = *twins {
            let error = error!(NAME, second, "two {} entry points are named \"{}\"", first.model(), first.name());
            cx.report(Err(error.related(first, "the first one").help("rename one of them")));
        }
    }
}

/// The first function of a cycle calls itself or a later one. Most compilers have only entry points do that, and a
/// call to one of those is an error already.
fn may_recurse(cx: &Context<'_>) -> bool {
    let is_entry_point = |id: Id| distinct_entry_points(cx).binary_search_by_key(&id, |entry| entry.id().id()).is_ok();
    let is_alone = cx.module.functions().nth(1).is_none();
    !is_alone
        && cx.module.functions().filter(|callee| !is_entry_point((*callee).into())).any(|callee| {
            let mut callers = callee.calls().filter_map(|call| call.0.function());
            callers.any(|caller| caller.first().index() <= callee.first().index() && !is_entry_point(caller.into()))
        })
}

fn no_recursion(cx: &Context<'_>) -> Check {
    if !cx.vulkan || !may_recurse(cx) {
        return Ok(());
    }
    let graph = cx.call_graph().graph();
    let reached = first_to_reach(cx, cx.module.entry_points());
    let mut components = vec![0; graph.node_count()];
    for (number, nodes) in cx.call_graph().components().iter().enumerate() {
        nodes.iter().for_each(|node| components[node.index()] = number);
    }
    for edge in graph.edge_references() {
        let (caller, callee) = (edge.source().index(), edge.target().index());
        if let Some(entry) = reached[caller].filter(|_| components[caller] == components[callee]) {
            let call = view::FunctionCall(cx.module.inst(*edge.weight()));
            fail!(
                RECURSION, call.function(), "this call to {} is recursive, which Vulkan forbids", call.function();
                .related(entry.function(), format!("{} reaches it", title(entry)))
                .help("rewrite the recursion as a loop")
            );
        }
    }
    Ok(())
}
