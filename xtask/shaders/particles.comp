// Nested structures that are copied between layouts, changed in part, and returned.
#version 450
layout(local_size_x = 16) in;

struct Body { ivec3 position; int mass; ivec2 velocity[2]; };
struct Pair { Body bodies[2]; uint flags; };
struct Hit { bool found; int distance; Body body; };

layout(std140, binding = 0) uniform Walls { Body walls[4]; };
layout(std430, binding = 1) buffer Pairs { Pair pairs[]; };

Hit nearest(Body body) {
    Hit best = Hit(false, 18, body);
    for (int at = 0; at < 4; at++) {
        ivec3 apart = abs(walls[at].position - body.position);
        int distance = apart.x + apart.y + apart.z;
        if (distance >= best.distance) continue;
        best = Hit(true, distance, walls[at]);
        if (distance < 6) return best;
    }
    return best;
}

void bounce(inout Body body, Hit hit) {
    if (!hit.found) return;
    body.velocity[hit.distance & 1] = -hit.body.velocity[0].yx;
    body.position.xz += body.velocity[1];
    body.mass += hit.body.mass;
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    Pair pair = pairs[id], old = pair;
    bounce(pair.bodies[0], nearest(pair.bodies[1]));
    bounce(pair.bodies[pair.flags & 1], nearest(old.bodies[0]));
    pairs[id].flags = 77;
    pair.flags = pair == old ? old.flags : pairs[id].flags + uint(pair.bodies[1] != old.bodies[1]);
    if (id % 3 == 0) pair.bodies = Body[](pair.bodies[1], old.bodies[0]);
    pairs[id] = pair;
}
