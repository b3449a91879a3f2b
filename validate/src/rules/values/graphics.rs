//! Instructions of single graphics stages: derivatives, primitives, mesh outputs, interlocks and helper invocations.

use super::prelude::*;
use spirea_ir::Function;
use spirea_ir::petgraph::visit::Dfs;
use std::cell::RefCell;

rules! {
    TYPES = "graphics/types", "Instructions", "Derivatives are of 32-bit floats, a stream is a constant integer, and mesh counts are 32-bit unsigned integers.";
    DERIVATIVE_STAGE = "graphics/derivative-stage", "Derivative Instructions", "Derivatives are for fragment shaders, and for compute, mesh and task shaders that group their invocations.";
    PRIMITIVE_STAGE = "graphics/primitive-stage", "Primitive Instructions", "Only a geometry shader emits vertices and ends primitives.";
    MESH_STAGE = "graphics/mesh-stage", "SPV_EXT_mesh_shader", "A task shader emits mesh tasks, and a mesh shader sets its outputs.";
    MESH_OUTPUTS = "graphics/mesh-output-counts", "SPV_EXT_mesh_shader", "A mesh shader sets no more vertices and primitives than its execution modes allow.";
    INTERLOCK = "graphics/interlock", "SPV_EXT_fragment_shader_interlock", "Invocation interlocks are for fragment shaders that have an interlock execution mode.";
    HELPER_STAGE = "graphics/helper-stage", "SPV_EXT_demote_to_helper_invocation", "Only fragment shaders have helper invocations.";
}

const TASK_PAYLOAD: Want = variable(Want::custom("a pointer into TaskPayloadWorkgroupEXT", |ty, _| {
    ty.storage_class() == Some(StorageClass::TaskPayloadWorkgroupEXT)
}));

/// The stages that can have derivatives.
pub(in crate::rules) const WITH_DERIVATIVES: Stages =
    Stages::any(&[Stages::FRAGMENT, Stages::COMPUTE, Stages::MESH_EXT, Stages::TASK_EXT]);
static DERIVATIVES: Limit = Limit::new(&DERIVATIVE_STAGE, "", WITH_DERIVATIVES);
static GROUPED_DERIVATIVES: Limit = Limit::new(&DERIVATIVE_STAGE, "", WITH_DERIVATIVES)
    .needs(has_neighbors, "a DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR execution mode");
static GEOMETRY: Limit = Limit::new(&PRIMITIVE_STAGE, "", Stages::GEOMETRY);
static TASK: Limit = Limit::new(&MESH_STAGE, "", Stages::TASK_EXT);
static MESH: Limit = Limit::new(&MESH_STAGE, "", Stages::MESH_EXT);
static INTERLOCKED: Limit = Limit::new(&INTERLOCK, "", Stages::FRAGMENT)
    .needs(has_interlock, "an interlock execution mode such as PixelInterlockOrderedEXT");
static HELPERS: Limit = Limit::new(&HELPER_STAGE, "", Stages::FRAGMENT);

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_module: &[(Phase::EntryPoints, mesh_output_counts)],
    on_instruction: signatures! {
        check(TYPES);
        DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse
        | FwidthCoarse: (RESULT) -> FLOATS => derivative;
        EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive: (INT.constant()) => limited!(GEOMETRY);
        EmitMeshTasksEXT: (UINT32, UINT32, UINT32, TASK_PAYLOAD) => limited!(TASK);
        SetMeshOutputsEXT: (UINT32, UINT32) => limited!(MESH) => note_mesh_outputs;
        BeginInvocationInterlockEXT | EndInvocationInterlockEXT => limited!(INTERLOCKED);
        DemoteToHelperInvocation | IsHelperInvocationEXT: () -> BOOL => limited!(HELPERS);
    },
    ..Family::EMPTY
};

/// Whether the entry point's invocations form the groups that derivatives are taken over.
pub(in crate::rules) fn has_neighbors(entry: EntryPoint<'_>) -> bool {
    entry.model() == ExecutionModel::Fragment
        || entry.has_mode(ExecutionMode::DerivativeGroupQuadsKHR)
        || entry.has_mode(ExecutionMode::DerivativeGroupLinearKHR)
}

fn has_interlock(entry: EntryPoint<'_>) -> bool {
    use ExecutionMode as M;
    entry.modes().any(|mode| {
        matches!(
            mode.mode().value,
            M::PixelInterlockOrderedEXT
                | M::PixelInterlockUnorderedEXT
                | M::SampleInterlockOrderedEXT
                | M::SampleInterlockUnorderedEXT
                | M::ShadingRateInterlockOrderedEXT
                | M::ShadingRateInterlockUnorderedEXT
        )
    })
}

fn derivative<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let halves = cx.has_extension(Extension::SPV_AMD_gpu_shader_half_float);
    must_be!(
        inst.ty().width() == 32 || (halves && inst.ty().contains(Contents::FLOAT16)),
        TYPES, inst.result_type(), "made of 32-bit floats";
        .help("convert with `OpFConvert`; the extension SPV_AMD_gpu_shader_half_float allows 16-bit floats too")
    );
    // It is this extension that demands the execution mode.
    let grouped = cx.has_extension(Extension::SPV_KHR_compute_shader_derivatives);
    cx.limit(inst, if grouped { &GROUPED_DERIVATIVES } else { &DERIVATIVES });
    Ok(())
}

/// Every `OpSetMeshOutputsEXT`, with its function.
pub(super) type MeshOutputs<'m> = RefCell<Vec<(Function, view::SetMeshOutputsEXT<'m>)>>;

fn note_mesh_outputs<'m>(cx: &Context<'m>, inst: view::SetMeshOutputsEXT<'m>) -> Check {
    cx.state.values.mesh_outputs.borrow_mut().extend(inst.function().map(|function| (function.handle(), inst)));
    Ok(())
}

fn mesh_output_counts(cx: &Context<'_>) {
    let outputs = cx.state.values.mesh_outputs.take();
    if outputs.is_empty() {
        return;
    }
    for mode in [ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT] {
        let tightest = tightest_modes(cx, mode);
        for &(function, inst) in &outputs {
            let count =
                if mode == ExecutionMode::OutputVertices { inst.vertex_count() } else { inst.primitive_count() };
            let limit = cx.call_graph().node(function).and_then(|node| tightest[node.index()]);
            if let (Some(number), Some((most, declaration))) = (count.const_u32(), limit)
                && number > most
            {
                let error =
                    error!(MESH_OUTPUTS, count, "the count {count} is {number}, but {mode} allows at most {most}");
                let function = cx.module.function(function);
                cx.report(Err(error.related(declaration, "the limit").related(function, "in this function")));
            }
        }
    }
}

/// For each function, the lowest value that a mesh entry point that reaches it gives `mode`.
fn tightest_modes<'m>(cx: &Context<'m>, mode: ExecutionMode) -> Vec<Option<(u32, InstRef<'m>)>> {
    let calls = cx.call_graph();
    let entries = cx.module.entry_points().filter(|entry| entry.model() == ExecutionModel::MeshEXT);
    let mut limits: Vec<_> = entries
        .filter_map(|entry| {
            let declaration = entry.mode(mode)?;
            Some((
                declaration.mode().parameters().next()?.word(),
                *declaration,
                calls.node(entry.function()?.handle())?,
            ))
        })
        .collect();
    limits.sort_by_key(|&(most, ..)| most);

    let mut tightest = vec![None; calls.graph().node_count()];
    let mut search = Dfs::empty(calls.graph());
    for (most, declaration, start) in limits {
        search.move_to(start);
        while let Some(node) = search.next(calls.graph()) {
            tightest[node.index()] = Some((most, declaration));
        }
    }
    tightest
}
