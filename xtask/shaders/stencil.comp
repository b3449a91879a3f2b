// Loops marked for unrolling, with all kinds of steps and exits, and specialization constants.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 4, local_size_y = 4) in;
layout(constant_id = 0) const int RADIUS = 2;
layout(constant_id = 1) const bool MIRROR = true;
const int TAPS = 2 * RADIUS + 1;
layout(binding = 0) readonly buffer Image { int pixels[]; };
layout(binding = 1) writeonly buffer Results { ivec4 results[]; };

int pixel(ivec2 at) {
    if (MIRROR) at = abs(at); else at = max(at, 0);
    return pixels[at.y * 16 + at.x];
}

void main() {
    ivec2 here = ivec2(gl_GlobalInvocationID.xy);
    int kernel[3][3] = {{1, 2, 1}, {2, -12, 2}, {1, 2, 1}};
    ivec4 result = ivec4(0);
    [[unroll]] for (int y = -1; y <= 1; y++) {
        [[unroll]] for (int x = 1; x >= -1; x--) {
            if (x == y && x != 0) continue;
            result.x += kernel[y + 1][x + 1] * pixel(here + ivec2(x, y));
        }
    }

    int window[TAPS];
    [[unroll]] for (int tap = 0; tap < TAPS; tap++) window[tap] = pixel(here + ivec2(tap - RADIUS, 0));
    int reach;
    [[unroll]] for (reach = 0; reach < 10; reach += 3) {
        if (window[reach % TAPS] > 11) break;
        result.y = result.y * 16 + window[reach % TAPS];
    }
    result.z = reach;

    int a = 0, b = pixel(here);
    uint mask = 16;
    [[unroll]] do {
        int next = a + b;
        a = b;
        b = next;
        mask >>= 1;
    } while (mask != 0);
    [[unroll]] for (int never = 5; never < 5; never++) a = -1;
    result.w = a;
    results[here.y * 8 + here.x] = result;
}
