// Matrices, swizzles and constant float arithmetic. The inputs are small multiples of a quarter, so nothing rounds.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) uniform Scene { mat4 view; layout(row_major) mat3x2 project; vec3 shift; };
layout(binding = 1) readonly buffer Points { vec4 points[]; };
layout(binding = 2) writeonly buffer Results { ivec4 results[]; };
layout(push_constant) uniform Constants { float scale; uint column; };

mat3 skew(vec3 v) { return mat3(0, v.z, -v.y, -v.z, 0, v.x, v.y, -v.x, 0); }

// Whole numbers have no sign of zero to differ in.
ivec4 fixed_point(vec4 v) { return ivec4(v * 64.0); }

void main() {
    uint id = gl_GlobalInvocationID.x;
    vec4 point = points[id];
    mat4 identity = mat4(1), changed = view;
    changed[column & 3].zx = point.xy;
    changed[1][id & 3] = 2.0;
    float one = 1.0, zero = 0.0, two = one + one;

    vec4 moved = identity * point.wzyx * one + zero;
    moved.yw = project * (moved.xzy + shift);
    results[5 * id] = fixed_point(moved);
    results[5 * id + 1] = fixed_point(point * transpose(changed));
    results[5 * id + 2] = fixed_point(vec4(skew(shift) * point.xyz - cross(point.xyz, shift), dot(point, vec4(0, 1, 0, two))));
    mat2 outer = outerProduct(point.xy, vec2(two, scale)) * mat2(0, 1, one, 0);
    results[5 * id + 3] = fixed_point(vec4(outer[1], outer[0].yx) - (two - point) * two);
    results[5 * id + 4] = fixed_point(mix(floor(point), max(-point, scale), lessThan(point, vec4(two))));
}
