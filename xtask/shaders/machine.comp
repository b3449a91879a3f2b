// An interpreter: a switch with fall-through in a loop, left by break, continue and return, over private state.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Code { uint code[]; };
layout(binding = 1) writeonly buffer Results { uvec4 results[]; };

uint stack[4] = uint[](1, 2, 3, 4);
uint top = 0;
uint steps = 0;

void push(uint value) { stack[++top & 3] = value; }
uint pop() { return stack[top-- & 3]; }

bool run(uint start, out uint last) {
    last = 99;
    for (uint at = start; at < start + 24; at++) {
        steps++;
        switch (code[at]) {
        case 0: continue;
        case 1: push(at);
        case 2: push(code[++at]); break;
        case 3: case 4: push(pop() + pop()); break;
        case 5:
            if ((pop() & 1) == 0) break;
            at += 2;
            continue;
        case 6:
            do {
                push(pop() / 2);
                if (stack[top & 3] == 5) return true;
            } while (stack[top & 3] > 8);
            break;
        case 7: if (steps > 12) return false;
        default: push(pop() * 3 + 1);
        }
        last = at;
    }
    return top > 2;
}

void main() {
    uint id = gl_GlobalInvocationID.x, last;
    bool halted = run(id * 32, last) || run(id * 32 + 5, last);
    results[id] = uvec4(halted, last, steps, pop() ^ pop());
}
