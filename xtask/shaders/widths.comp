// Arithmetic of every width, on constants that only inlining reveals and on values from the buffer.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Input { int items[]; };
layout(binding = 1) writeonly buffer Results { ivec4 results[]; };

ivec4 bytes(int8_t a, uint8_t b) { return ivec4(a * a, a >> 2, b + b, uint8_t(a) / (b | uint8_t(1))); }

ivec4 shorts(int16_t a, uint16_t b) { return ivec4(-a, a < int16_t(b), b << 9, min(a, int16_t(b)) / int16_t(3)); }

ivec4 longs(int64_t a, uint64_t b) {
    return ivec4(unpack32(a * int64_t(b) + (a >> 40)), int(b % 1000003ul), int(uint64_t(a) > b));
}

ivec4 floats(float16_t a, double b) {
    return ivec4(a * float16_t(4) - a, float(a) * 8.0, b * 1024.0 + 0.5, int64_t(b * 4294967296.0) >> 30);
}

ivec4 bits(int a, uint b) {
    uint carry, sum = uaddCarry(uint(a), b, carry);
    return ivec4(bitfieldExtract(a, 3, 9), findMSB(a) * 64 + findLSB(b), sum + carry, bitfieldInsert(b, sum, 8, 4));
}

void all_of(uint at, int a, uint b) {
    results[at] = bytes(int8_t(a), uint8_t(b));
    results[at + 1] = shorts(int16_t(a), uint16_t(b));
    results[at + 2] = longs(int64_t(a) << 20, uint64_t(b) * 0x100000001ul);
    results[at + 3] = floats(float16_t(a & 63) * float16_t(0.25), double(b & 255) * 0.125);
    results[at + 4] = bits(a, b);
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    all_of(15 * id, -100, 200);
    all_of(15 * id + 5, 0x12348765, 0xfffffff0);
    all_of(15 * id + 10, items[id] * -4099, uint(items[id + 16]) * 0x1234567);
}
