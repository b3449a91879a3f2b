// Subgroup operations that look alike, but see other invocations because of where they stand.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Input { uint items[]; };
layout(binding = 1) writeonly buffer Results { uvec4 results[]; };

uint voters() { return subgroupBallotBitCount(subgroupBallot(true)); }

uint sum_of_large(uint value) {
    if (value < 6) return 0;
    return subgroupAdd(value);
}

void main() {
    uint id = gl_GlobalInvocationID.x, value = items[id];
    uvec4 result = uvec4(subgroupAdd(value), voters(), 0, 0);
    if (value % 2 == 0) {
        result.z = subgroupAdd(value) + 1000 * voters();
    } else {
        result.z = subgroupMax(value);
    }
    uint chosen = value > 9 ? subgroupExclusiveAdd(value) : subgroupMin(value);
    for (uint pass = 0; pass < value % 4; pass++) result.w = result.w * 64 + voters();
    results[2 * id] = result;
    results[2 * id + 1] = uvec4(chosen, sum_of_large(value), subgroupAll(value > 0), subgroupAny(value == 15));
}
