//! The environments and the stages that have each storage class.

use super::users_of;
use crate::rules::prelude::*;

rules! {
    VULKAN = "storage/vulkan", "Vulkan: Standalone SPIR-V Validation", "A Vulkan module uses only the storage classes that Vulkan has.", "VUID-StandaloneSpirv-None-04643";
    OUTPUT = "storage/output-stage", "Vulkan: Standalone SPIR-V Validation", "Compute and ray tracing shaders have no Output storage.", "VUID-StandaloneSpirv-None-04644";
    WORKGROUP = "storage/workgroup-stage", "Vulkan: Standalone SPIR-V Validation", "Workgroup storage is for task, mesh and compute shaders.", "VUID-StandaloneSpirv-None-04645";
    TILE_IMAGE = "storage/tile-image-stage", "Vulkan: Standalone SPIR-V Validation", "TileImageEXT storage is for fragment shaders.", "VUID-StandaloneSpirv-None-08720";
    PAYLOAD = "storage/ray-payload-stage", "SPV_KHR_ray_tracing", "RayPayloadKHR storage is for ray generation, closest hit and miss shaders.", "VUID-StandaloneSpirv-RayPayloadKHR-04698";
    INCOMING_PAYLOAD = "storage/incoming-ray-payload-stage", "SPV_KHR_ray_tracing", "IncomingRayPayloadKHR storage is for any-hit, closest hit and miss shaders.", "VUID-StandaloneSpirv-IncomingRayPayloadKHR-04699";
    HIT_ATTRIBUTE = "storage/hit-attribute-stage", "SPV_KHR_ray_tracing", "HitAttributeKHR storage is for intersection, any-hit and closest hit shaders.", "VUID-StandaloneSpirv-HitAttributeKHR-04701";
    CALLABLE = "storage/callable-data-stage", "SPV_KHR_ray_tracing", "CallableDataKHR storage is for ray generation, closest hit, miss and callable shaders.", "VUID-StandaloneSpirv-CallableDataKHR-04704";
    INCOMING_CALLABLE = "storage/incoming-callable-data-stage", "SPV_KHR_ray_tracing", "IncomingCallableDataKHR storage is for callable shaders.", "VUID-StandaloneSpirv-IncomingCallableDataKHR-04705";
    SHADER_RECORD = "storage/shader-record-stage", "SPV_KHR_ray_tracing", "ShaderRecordBufferKHR storage is for ray tracing shaders.", "VUID-StandaloneSpirv-ShaderRecordBufferKHR-07119";
    HIT_OBJECT = "storage/hit-object-attribute-stage", "SPV_EXT_shader_invocation_reorder", "Hit object attributes are for ray generation, closest hit and miss shaders.";
    TASK_PAYLOAD = "storage/task-payload-stage", "SPV_EXT_mesh_shader", "TaskPayloadWorkgroupEXT storage is for task and mesh shaders.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

const TRACING: Stages = Stages::any(&[Stages::RAY_GENERATION, Stages::CLOSEST_HIT, Stages::MISS]);
const HIT: Stages = Stages::ANY_HIT.or(Stages::CLOSEST_HIT);

fn stage_limit(class: StorageClass, vulkan: bool) -> Option<&'static Limit> {
    macro_rules! limits {
        ($($class:ident $(if $applies:ident)? => $rule:ident, $stages:expr;)*) => {
            match class {
                $(StorageClass::$class $(if $applies)? => {
                    static LIMIT: Limit = Limit::new(&$rule, concat!("on ", stringify!($class), " storage"), $stages);
                    Some(&LIMIT)
                })*
                _ => None,
            }
        };
    }
    limits! {
        Output if vulkan => OUTPUT, Stages::ALL.without(Stages::COMPUTE).without(Stages::RAY_TRACING);
        Workgroup if vulkan => WORKGROUP, Stages::any(&[Stages::TASK, Stages::MESH, Stages::COMPUTE]);
        TileImageEXT if vulkan => TILE_IMAGE, Stages::FRAGMENT;
        RayPayloadKHR => PAYLOAD, TRACING;
        IncomingRayPayloadKHR => INCOMING_PAYLOAD, HIT.or(Stages::MISS);
        HitAttributeKHR => HIT_ATTRIBUTE, HIT.or(Stages::INTERSECTION);
        CallableDataKHR => CALLABLE, TRACING.or(Stages::CALLABLE);
        IncomingCallableDataKHR => INCOMING_CALLABLE, Stages::CALLABLE;
        ShaderRecordBufferKHR => SHADER_RECORD, Stages::RAY_TRACING;
        HitObjectAttributeNV => HIT_OBJECT, TRACING;
        HitObjectAttributeEXT => HIT_OBJECT, TRACING;
        TaskPayloadWorkgroupEXT => TASK_PAYLOAD, Stages::TASK_EXT.or(Stages::MESH_EXT);
    }
}

/// Limits the stages of the instructions that name a pointer type, or a variable of it.
pub(super) fn limit_stages<'m>(cx: &Context<'m>, ty: Type<'m>, class: StorageClass) {
    let limit = stage_limit(class, cx.vulkan).filter(|limit| cx.stages.without(limit.stages) != Stages::NONE);
    let Some(limit) = limit else { return };
    for user in ty.as_id().users() {
        if user.opcode().is_variable() {
            users_of(user).for_each(|user| cx.limit(user, limit));
        }
        cx.limit(user, limit);
    }
}

#[inline]
pub(super) fn environment(cx: &Context<'_>, ty: Type<'_>, class: StorageClass) -> Check {
    let is_foreign = matches!(
        class,
        StorageClass::CrossWorkgroup
            | StorageClass::Generic
            | StorageClass::AtomicCounter
            | StorageClass::CodeSectionINTEL
            | StorageClass::DeviceOnlyALTERA
            | StorageClass::HostOnlyALTERA
    );
    ensure!(!(cx.vulkan && is_foreign), VULKAN, ty, "Vulkan has no {class} storage";
 .help("a shader's buffers are in StorageBuffer, Uniform or PhysicalStorageBuffer storage"));
    Ok(())
}
