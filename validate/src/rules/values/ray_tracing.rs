//! The instructions of ray tracing pipelines, and the operands that they share with ray queries and hit objects.

use super::prelude::*;

rules! {
    TYPES = "ray-tracing/types", "SPV_KHR_ray_tracing", "A ray tracing instruction's operands have the types that it works on, and its payload or callable data is a variable of that storage class.";
    STAGE = "ray-tracing/stage", "SPV_KHR_ray_tracing", "Rays are traced, callable shaders run and intersections are reported only in the stages that are meant for it.";
    MICROMAP = "ray-tracing/micromap-flag", "SPV_KHR_opacity_micromap", "The ForceOpacityMicromap2StateKHR ray flag needs the RayTracingOpacityMicromapKHR capability.";
}

pub(super) const ACCELERATION_STRUCTURE: Want =
    Want::custom("an acceleration structure", |ty, _| ty.opcode() == Op::TypeAccelerationStructureKHR);
pub(super) const VEC3: Want = FLOAT32.vector().counts(&[3]);
pub(super) const TRANSFORM: Want =
    Want::custom("mat4x3<f32>", |ty, _| ty.is_matrix() && ty.count() == 4 && is_vec3(ty.element()));
pub(super) const TRIANGLE: Want = Want::custom("array<vec3<f32>, 3>", |ty, _| is_array(ty, 3) && is_vec3(ty.element()));
pub(super) const END_POINTS: Want =
    Want::custom("array<vec3<f32>, 2>", |ty, _| is_array(ty, 2) && is_vec3(ty.element()));
pub(super) const RADII: Want = Want::custom("array<f32, 2>", |ty, _| is_array(ty, 2) && ty.element().is_float32());
pub(super) const PAYLOAD: Want =
    variable(Want::custom("a pointer into RayPayloadKHR or IncomingRayPayloadKHR", |ty, _| {
        matches!(ty.storage_class(), Some(StorageClass::RayPayloadKHR | StorageClass::IncomingRayPayloadKHR))
    }));
const CALLABLE_DATA: Want =
    variable(Want::custom("a pointer into CallableDataKHR or IncomingCallableDataKHR", |ty, _| {
        matches!(ty.storage_class(), Some(StorageClass::CallableDataKHR | StorageClass::IncomingCallableDataKHR))
    }));

/// The stages that trace rays.
pub(super) const TRACERS: Stages = Stages::any(&[Stages::RAY_GENERATION, Stages::CLOSEST_HIT, Stages::MISS]);
static TRACE: Limit = Limit::new(&STAGE, "", TRACERS);
static CALL: Limit = Limit::new(&STAGE, "", TRACERS.or(Stages::CALLABLE));
static REPORT: Limit = Limit::new(&STAGE, "", Stages::INTERSECTION);

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check(TYPES);
        TraceRayKHR: (ACCELERATION_STRUCTURE, INT32, INT32, INT32, INT32, INT32, VEC3, FLOAT32, VEC3, FLOAT32, PAYLOAD)
            => limited!(TRACE) => |cx, inst: view::TraceRayKHR<'_>| ray_flags(cx, inst.ray_flags());
        TraceRayMotionNV:
            (ACCELERATION_STRUCTURE, INT32, INT32, INT32, INT32, INT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32, PAYLOAD)
            => limited!(TRACE);
        ExecuteCallableKHR: (UINT32, CALLABLE_DATA) => limited!(CALL);
        ReportIntersectionKHR: (FLOAT32, UINT32) -> BOOL => limited!(REPORT);
    },
    ..Family::EMPTY
};

fn is_vec3(ty: Type<'_>) -> bool {
    ty.is_vector() && ty.count() == 3 && ty.element().is_float32()
}

fn is_array(ty: Type<'_>, length: u32) -> bool {
    ty.is_sized_array() && ty.count() == length
}

pub(super) fn ray_flags(cx: &Context<'_>, flags: IdRef<'_>) -> Check {
    let forced = flags.const_u32().is_some_and(|bits| RayFlags(bits).contains(RayFlags::ForceOpacityMicromap2StateKHR));
    ensure!(
        !forced || cx.has(Capability::RayTracingOpacityMicromapKHR),
        MICROMAP, flags, "{flags} has the ray flag ForceOpacityMicromap2StateKHR, which needs a capability";
        .related(flags.def(), "defined here").help("declare `OpCapability RayTracingOpacityMicromapKHR`")
    );
    Ok(())
}
