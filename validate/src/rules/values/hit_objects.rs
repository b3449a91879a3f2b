//! Hit objects and the reordering of invocations, in their NV and EXT forms.

use super::prelude::*;
use super::ray_queries::QUERY_POINTER;
use super::ray_tracing::{
    ACCELERATION_STRUCTURE as SCENE, END_POINTS, PAYLOAD, RADII, TRACERS, TRANSFORM, TRIANGLE, VEC3,
};

rules! {
    TYPES = "hit-object/types", "SPV_EXT_shader_invocation_reorder", "A hit object instruction takes a pointer to a hit object of its own extension, and its other types are those of what it records or gets.";
    STAGE = "hit-object/stage", "SPV_EXT_shader_invocation_reorder", "Hit objects are for ray generation, closest hit and miss shaders, and reordering is for ray generation alone.";
    HINT = "hit-object/hint", "SPV_EXT_shader_invocation_reorder", "A reordering hint comes with the number of its bits that count.";
}

const OBJECT: Want = Want::custom("a pointer to a hit object of the same extension", |ty, inst| {
    ty.pointee().opcode() == if is_nv(inst) { Op::TypeHitObjectNV } else { Op::TypeHitObjectEXT }
});
const ATTRIBUTES: Want =
    variable(Want::custom("a pointer into the HitObjectAttribute class of the same extension", |ty, inst| {
        let class = if is_nv(inst) { StorageClass::HitObjectAttributeNV } else { StorageClass::HitObjectAttributeEXT };
        ty.storage_class() == Some(class)
    }));
const OUTGOING_PAYLOAD: Want = variable(Want::custom("a pointer into RayPayloadKHR", |ty, _| {
    ty.storage_class() == Some(StorageClass::RayPayloadKHR)
}));

static RECORD: Limit = Limit::new(&STAGE, "", TRACERS);
static REORDER: Limit = Limit::new(&STAGE, "", Stages::RAY_GENERATION);

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check(TYPES);
        HitObjectRecordEmptyNV | HitObjectRecordEmptyEXT: (OBJECT) => record;
        HitObjectRecordHitNV:
            (OBJECT, SCENE, INT32, INT32, INT32, UINT32, UINT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32, ATTRIBUTES) => record;
        HitObjectRecordHitWithIndexNV:
            (OBJECT, SCENE, INT32, INT32, INT32, UINT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32, ATTRIBUTES) => record;
        HitObjectRecordHitMotionNV: (
            OBJECT, SCENE, INT32, INT32, INT32, INT32, INT32, INT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32, ATTRIBUTES
        ) => record;
        HitObjectRecordHitWithIndexMotionNV: (
            OBJECT, SCENE, INT32, INT32, INT32, INT32, INT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32, ATTRIBUTES
        ) => record;
        HitObjectRecordMissNV: (OBJECT, UINT32, VEC3, FLOAT32, VEC3, FLOAT32) => record;
        HitObjectRecordMissMotionNV: (OBJECT, INT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32) => record;
        HitObjectRecordMissEXT | HitObjectRecordMissMotionEXT:
            (OBJECT, INT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32) => record;
        HitObjectRecordFromQueryEXT: (OBJECT, QUERY_POINTER, INT32, ATTRIBUTES, UINT32) => record;
        HitObjectTraceRayNV | HitObjectTraceRayEXT:
            (OBJECT, SCENE, INT32, UINT32, UINT32, UINT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32, PAYLOAD) => record;
        HitObjectTraceRayMotionNV | HitObjectTraceRayMotionEXT:
            (OBJECT, SCENE, INT32, UINT32, UINT32, UINT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32, PAYLOAD) => record;
        HitObjectExecuteShaderNV: (OBJECT, OUTGOING_PAYLOAD) => record;
        HitObjectExecuteShaderEXT: (OBJECT, PAYLOAD) => record;
        HitObjectSetShaderBindingTableRecordIndexEXT: (OBJECT, INT32) => record;
        HitObjectGetAttributesNV | HitObjectGetAttributesEXT: (OBJECT, ATTRIBUTES) => record;

        HitObjectIsEmptyNV | HitObjectIsEmptyEXT | HitObjectIsHitNV | HitObjectIsHitEXT | HitObjectIsMissNV
        | HitObjectIsMissEXT | HitObjectIsSphereHitNV | HitObjectIsLSSHitNV: (OBJECT) -> BOOL => record;
        HitObjectGetHitKindNV | HitObjectGetHitKindEXT | HitObjectGetPrimitiveIndexNV | HitObjectGetPrimitiveIndexEXT
        | HitObjectGetGeometryIndexNV | HitObjectGetGeometryIndexEXT | HitObjectGetInstanceIdNV
        | HitObjectGetInstanceIdEXT | HitObjectGetInstanceCustomIndexNV | HitObjectGetInstanceCustomIndexEXT
        | HitObjectGetShaderBindingTableRecordIndexNV | HitObjectGetShaderBindingTableRecordIndexEXT
        | HitObjectGetRayFlagsEXT | HitObjectGetClusterIdNV: (OBJECT) -> INT32 => record;
        HitObjectGetCurrentTimeNV | HitObjectGetCurrentTimeEXT | HitObjectGetRayTMinNV | HitObjectGetRayTMinEXT
        | HitObjectGetRayTMaxNV | HitObjectGetRayTMaxEXT | HitObjectGetSphereRadiusNV: (OBJECT) -> FLOAT32 => record;
        HitObjectGetObjectRayOriginNV | HitObjectGetObjectRayOriginEXT | HitObjectGetObjectRayDirectionNV
        | HitObjectGetObjectRayDirectionEXT | HitObjectGetWorldRayOriginNV | HitObjectGetWorldRayOriginEXT
        | HitObjectGetWorldRayDirectionNV | HitObjectGetWorldRayDirectionEXT
        | HitObjectGetSpherePositionNV: (OBJECT) -> VEC3 => record;
        HitObjectGetObjectToWorldNV | HitObjectGetObjectToWorldEXT | HitObjectGetWorldToObjectNV
        | HitObjectGetWorldToObjectEXT: (OBJECT) -> TRANSFORM => record;
        HitObjectGetShaderRecordBufferHandleNV
        | HitObjectGetShaderRecordBufferHandleEXT: (OBJECT) -> INT32.vector().counts(&[2]) => record;
        HitObjectGetIntersectionTriangleVertexPositionsEXT: (OBJECT) -> TRIANGLE => record;
        HitObjectGetLSSPositionsNV: (OBJECT) -> END_POINTS => record;
        HitObjectGetLSSRadiiNV: (OBJECT) -> RADII => record;

        ReorderThreadWithHintNV | ReorderThreadWithHintEXT: (INT32, INT32) => reorder;
        ReorderThreadWithHitObjectNV | ReorderThreadWithHitObjectEXT: (OBJECT, INT32, INT32) => reorder;
        HitObjectReorderExecuteShaderEXT: (OBJECT, PAYLOAD, INT32, INT32) => reorder;
        HitObjectTraceReorderExecuteEXT: (
            OBJECT, SCENE, INT32, UINT32, UINT32, UINT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32, PAYLOAD, INT32, INT32
        ) => reorder;
        HitObjectTraceMotionReorderExecuteEXT: (
            OBJECT, SCENE, INT32, UINT32, UINT32, UINT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32, PAYLOAD,
            INT32, INT32
        ) => reorder;
    },
    ..Family::EMPTY
};

fn is_nv(inst: InstRef<'_>) -> bool {
    inst.title().ends_with("NV")
}

fn record<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.limit(inst, &RECORD);
    Ok(())
}

fn reorder<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.limit(inst, &REORDER);
    // The hint and its bits are the last two operands in the grammar.
    ensure!(
        inst.info().is_none_or(|info| inst.words().len() + 1 != info.operands.len()),
        HINT,
        inst,
        "{} has a Hint but no Bits; give both or neither",
        inst.title()
    );
    Ok(())
}
