// Shared memory, barriers and atomics: a prefix sum and a histogram for each workgroup.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Input { uint items[]; };
layout(binding = 1) buffer Output { uint total; uint largest; uint results[]; };

shared uint sums[32];
shared uint bins[8];
shared uint flag;

uint prefix_sum(uint lane, uint value) {
    sums[lane] = value;
    barrier();
    [[unroll]] for (uint distance = 1; distance < 32; distance *= 2) {
        uint before = lane >= distance ? sums[lane - distance] : 0;
        barrier();
        sums[lane] += before;
        barrier();
    }
    return sums[lane];
}

// Both loads of `flag` look redundant, but another invocation writes between the barriers.
uint handshake(uint lane) {
    if (lane == 0) flag = 1;
    barrier();
    uint first = flag;
    barrier();
    if (lane == 31) flag = sums[7];
    barrier();
    return first * 1000 + flag;
}

void main() {
    uint lane = gl_LocalInvocationID.x, at = gl_GlobalInvocationID.x;
    if (lane < 8) bins[lane] = 0;
    uint sum = prefix_sum(lane, items[at]);
    atomicAdd(bins[items[at] % 8], 1);
    barrier();
    results[3 * at] = sum;
    results[3 * at + 1] = bins[lane % 8];
    results[3 * at + 2] = handshake(lane);
    atomicAdd(total, items[at]);
    atomicMax(largest, sum);
}
