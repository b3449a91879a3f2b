//! Ray queries.

use super::prelude::*;
use super::ray_tracing::{ACCELERATION_STRUCTURE, END_POINTS, RADII, TRANSFORM, TRIANGLE, VEC3, ray_flags};

rules! {
    TYPES = "ray-query/types", "SPV_KHR_ray_query", "A ray query instruction takes a declared ray query and a constant choice of intersection, and its other types are those of what it sets or gets.";
}

pub(super) const QUERY_POINTER: Want =
    Want::custom("a pointer to a ray query", |ty, _| ty.pointee().opcode() == Op::TypeRayQueryKHR);
const QUERY: Want = QUERY_POINTER.defined_by("a variable, a parameter or an access chain", |opcode| {
    matches!(opcode, Op::Variable | Op::FunctionParameter | Op::AccessChain | Op::InBoundsAccessChain)
});
/// The candidate or the committed intersection. The rows serve instructions without this operand too.
const WHICH: Want = INT32.constant();

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check(TYPES);
        RayQueryInitializeKHR: (QUERY, ACCELERATION_STRUCTURE, INT32, INT32, VEC3, FLOAT32, VEC3, FLOAT32)
            => |cx, inst: view::RayQueryInitializeKHR<'_>| ray_flags(cx, inst.ray_flags());
        RayQueryTerminateKHR | RayQueryConfirmIntersectionKHR | RayQueryGenerateIntersectionKHR: (QUERY, FLOAT32);
        RayQueryProceedKHR | RayQueryGetIntersectionFrontFaceKHR | RayQueryGetIntersectionCandidateAABBOpaqueKHR
        | RayQueryIsSphereHitNV | RayQueryIsLSSHitNV: (QUERY, WHICH) -> BOOL;
        RayQueryGetRayFlagsKHR | RayQueryGetIntersectionTypeKHR | RayQueryGetIntersectionInstanceCustomIndexKHR
        | RayQueryGetIntersectionInstanceIdKHR | RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
        | RayQueryGetIntersectionGeometryIndexKHR | RayQueryGetIntersectionPrimitiveIndexKHR
        | RayQueryGetIntersectionClusterIdNV: (QUERY, WHICH) -> INT32;
        RayQueryGetRayTMinKHR | RayQueryGetIntersectionTKHR | RayQueryGetIntersectionSphereRadiusNV
        | RayQueryGetIntersectionLSSHitValueNV: (QUERY, WHICH) -> FLOAT32;
        RayQueryGetIntersectionBarycentricsKHR: (QUERY, WHICH) -> FLOAT32.vector().counts(&[2]);
        RayQueryGetWorldRayDirectionKHR | RayQueryGetWorldRayOriginKHR | RayQueryGetIntersectionObjectRayDirectionKHR
        | RayQueryGetIntersectionObjectRayOriginKHR | RayQueryGetIntersectionSpherePositionNV: (QUERY, WHICH) -> VEC3;
        RayQueryGetIntersectionObjectToWorldKHR | RayQueryGetIntersectionWorldToObjectKHR: (QUERY, WHICH) -> TRANSFORM;
        RayQueryGetIntersectionTriangleVertexPositionsKHR: (QUERY, WHICH) -> TRIANGLE;
        RayQueryGetIntersectionLSSPositionsNV: (QUERY, WHICH) -> END_POINTS;
        RayQueryGetIntersectionLSSRadiiNV: (QUERY, WHICH) -> RADII;
    },
    ..Family::EMPTY
};
