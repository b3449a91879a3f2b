//! Execution and memory scopes.

use crate::Rule;
use crate::rules::prelude::*;
use crate::rules::signature::INT;

rules! {
    OPERAND = "scope/operand", "Scope <id>", "A scope is a 32-bit integer that names a scope, and in a shader it is a constant.";
    NON_UNIFORM = "scope/non-uniform", "Non-Uniform Instructions", "A non-uniform instruction executes at Subgroup scope.", "VUID-StandaloneSpirv-None-04642";
    VULKAN_EXECUTION = "scope/vulkan-execution", "Vulkan: Standalone SPIR-V Validation", "Vulkan's execution scopes are Workgroup and Subgroup.", "VUID-StandaloneSpirv-None-04636", "VUID-StandaloneSpirv-OpControlBarrierArriveEXT-13553";
    BARRIER_STAGE = "scope/barrier-stage", "Vulkan: Standalone SPIR-V Validation", "In a stage without workgroups, OpControlBarrier executes at Subgroup scope.", "VUID-StandaloneSpirv-OpControlBarrier-04682";
    WORKGROUP_EXECUTION = "scope/workgroup-execution-stage", "Vulkan: Standalone SPIR-V Validation", "Workgroup execution scope is for task, mesh, tessellation control and compute shaders.", "VUID-StandaloneSpirv-None-04637";
    MEMORY_MODEL = "scope/memory-model", "Scope <id>", "QueueFamily scope needs the Vulkan memory model, under which Device scope needs a capability.";
    VULKAN_MEMORY = "scope/vulkan-memory", "Vulkan: Standalone SPIR-V Validation", "Vulkan has no CrossDevice memory scope.", "VUID-StandaloneSpirv-None-04638";
    SUBGROUP_MEMORY = "scope/subgroup-memory", "Vulkan: Standalone SPIR-V Validation", "In Vulkan 1.0, Subgroup memory scope needs a subgroup capability.", "VUID-StandaloneSpirv-SubgroupVoteKHR-07951";
    SHADER_CALL = "scope/shader-call-stage", "Vulkan: Standalone SPIR-V Validation", "ShaderCallKHR memory scope is for ray tracing shaders.", "VUID-StandaloneSpirv-None-04640";
    WORKGROUP_MEMORY = "scope/workgroup-memory-stage", "Vulkan: Standalone SPIR-V Validation", "Workgroup memory scope is for task, mesh, tessellation control and compute shaders.", "VUID-StandaloneSpirv-None-07321";
    TESSELLATION_MEMORY = "scope/tessellation-workgroup-memory", "Vulkan: Standalone SPIR-V Validation", "A tessellation control shader has Workgroup memory scope only under the Vulkan memory model.", "VUID-StandaloneSpirv-ExecutionModel-07320";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

const WITH_WORKGROUPS: Stages =
    Stages::any(&[Stages::TASK, Stages::MESH, Stages::TESSELLATION_CONTROL, Stages::COMPUTE]);

/// The value of a scope or of memory semantics, unless it is settled only after validation.
pub(super) fn known_value<'m>(
    cx: &Context<'m>,
    inst: InstRef<'m>,
    id: IdRef<'m>,
    rule: &'static Rule,
) -> Check<Option<u32>> {
    INT.bits(&[32]).check(inst, id, rule)?;
    let value = id.const_u32();
    if value.is_none() && cx.has(Capability::Shader) {
        ensure!(
            cx.has(Capability::CooperativeMatrixNV) && id.is_constant(),
            *rule, id, "in a shader, the {} of {} must be a constant, but {id} comes from {}",
            id.operand().map_or("operand", Operand::name), inst.title(), id.opcode();
            .related(id.def(), "defined here")
        );
    }
    Ok(value)
}

/// Checks what holds for any scope, and gives its value if that is fixed.
pub(in crate::rules) fn known_scope<'m>(cx: &Context<'m>, inst: InstRef<'m>, scope: IdRef<'m>) -> Check<Option<Scope>> {
    let Some(value) = known_value(cx, inst, scope, &OPERAND)? else { return Ok(None) };
    ensure!(
        OperandKind::Scope.enumerant(value).is_some(),
        OPERAND, scope, "{scope} is {value}, which names no scope; Device is 1, Workgroup 2 and Subgroup 3";
        .related(scope.def(), "defined here")
    );
    Ok(Some(Scope(value)))
}

/// Checks the scope of the invocations that execute `inst` together.
pub(in crate::rules) fn execution_scope<'m>(cx: &Context<'m>, inst: InstRef<'m>, scope: IdRef<'m>) -> Check {
    const WHAT: &str = "with Workgroup execution scope";
    static BARRIER: Limit = Limit::new(&BARRIER_STAGE, WHAT, WITH_WORKGROUPS);
    static WORKGROUP: Limit = Limit::new(&WORKGROUP_EXECUTION, WHAT, WITH_WORKGROUPS);

    let Some(value) = known_scope(cx, inst, scope)?.filter(|&value| value != Scope::Subgroup) else { return Ok(()) };
    let (opcode, title) = (inst.opcode(), inst.title());
    if opcode.class() == OpClass::NonUniform || opcode == Op::GroupNonUniformRotateKHR {
        ensure!(
            opcode == Op::GroupNonUniformRotateKHR && value == Scope::Workgroup && !cx.vulkan,
            NON_UNIFORM, scope, "{title} must execute at Subgroup scope (3), but {scope} is {value}";
            .related(scope.def(), "defined here")
        );
    }
    if cx.vulkan {
        let split = matches!(opcode, Op::ControlBarrierArriveEXT | Op::ControlBarrierWaitEXT);
        ensure!(
            value == Scope::Workgroup,
            VULKAN_EXECUTION, scope, "in Vulkan, {title} must execute at Workgroup (2) or Subgroup (3) scope, but {scope} is {value}";
            .vuid(if split { "13553" } else { "04636" }).related(scope.def(), "defined here")
        );
        // Vulkan's rule for barriers does not name callable shaders. The general one covers every stage.
        let is_barrier = opcode == Op::ControlBarrier && !cx.stages.intersects(Stages::CALLABLE);
        cx.limit(inst, if is_barrier { &BARRIER } else { &WORKGROUP });
    }
    Ok(())
}

/// Checks the scope within which `decoration` says that `value` is uniform.
pub(in crate::rules) fn uniform_scope<'m>(
    cx: &Context<'m>,
    decoration: InstRef<'m>,
    value: IdRef<'m>,
    scope: IdRef<'m>,
) -> Check {
    static WORKGROUP: Limit = Limit::new(&WORKGROUP_EXECUTION, "that is uniform at Workgroup scope", WITH_WORKGROUPS);
    execution_scope(cx, decoration, scope)?;
    if let Some(def) = value.def().filter(|_| cx.vulkan && scope.const_u32() == Some(Scope::Workgroup.0)) {
        cx.limit(def, &WORKGROUP);
    }
    Ok(())
}

/// Checks the scope of the invocations for which `inst` orders memory.
pub(in crate::rules) fn memory_scope<'m>(cx: &Context<'m>, inst: InstRef<'m>, scope: IdRef<'m>) -> Check {
    static CALL: Limit = Limit::new(&SHADER_CALL, "with ShaderCallKHR memory scope", Stages::RAY_TRACING);
    static WORKGROUP: Limit = Limit::new(&WORKGROUP_MEMORY, "with Workgroup memory scope", WITH_WORKGROUPS);
    static GLSL450: Limit = Limit::new(
        &TESSELLATION_MEMORY,
        "with Workgroup memory scope, under the GLSL450 memory model,",
        Stages::ALL.without(Stages::TESSELLATION_CONTROL),
    );

    let Some(value) = known_scope(cx, inst, scope)? else { return Ok(()) };
    match value {
        Scope::QueueFamily => ensure!(
            cx.has(Capability::VulkanMemoryModel),
            MEMORY_MODEL, scope, "{scope} is QueueFamily scope, which only the Vulkan memory model has";
            .help("declare `OpCapability VulkanMemoryModel`, or use Device scope (1)")
        ),
        Scope::Device => ensure!(
            !cx.has(Capability::VulkanMemoryModel) || cx.has(Capability::VulkanMemoryModelDeviceScope),
            MEMORY_MODEL, scope, "{scope} is Device scope, which needs a capability under the Vulkan memory model";
            .help("declare `OpCapability VulkanMemoryModelDeviceScope`, or use QueueFamily scope (5)")
        ),
        _ if !cx.vulkan => {}
        Scope::CrossDevice => fail!(
            VULKAN_MEMORY, scope, "{scope} is CrossDevice scope, but Vulkan's widest memory scope is Device (1)";
            .related(scope.def(), "defined here")
        ),
        Scope::Subgroup => ensure!(
            cx.env != TargetEnv::VULKAN_1_0
                || cx.has(Capability::SubgroupBallotKHR)
                || cx.has(Capability::SubgroupVoteKHR),
            SUBGROUP_MEMORY, scope, "{scope} is Subgroup scope, which needs a subgroup capability in Vulkan 1.0";
            .help("declare `OpCapability SubgroupBallotKHR` or `OpCapability SubgroupVoteKHR`, or target Vulkan 1.1")
        ),
        Scope::ShaderCallKHR => cx.limit(inst, &CALL),
        Scope::Workgroup => {
            cx.limit(inst, &WORKGROUP);
            if cx.module.memory_model() == MemoryModel::GLSL450 {
                cx.limit(inst, &GLSL450);
            }
        }
        _ => {}
    }
    Ok(())
}
