// Local arrays with computed indices, passed by value and by reference.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { int rows[][8]; };
layout(binding = 1) writeonly buffer Found { ivec2 found[]; };

const int weights[8] = int[](3, -1, 4, 1, -5, 9, 2, -6);

void swap(inout int a, inout int b) {
    int old = a;
    a = b;
    b = old;
}

void sort(inout int row[8]) {
    for (int end = 1; end < 8; end++) {
        for (int at = end; at > 0 && row[at - 1] > row[at]; at--) swap(row[at - 1], row[at]);
    }
}

int search(int row[8], int wanted) {
    int low = 0, high = 8;
    while (low < high) {
        int middle = (low + high) / 2;
        if (row[middle] == wanted) return middle;
        if (row[middle] < wanted) low = middle + 1; else high = middle;
    }
    return -1 - low;
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    int row[8] = rows[id];
    int unsorted[8] = row;
    sort(row);
    rows[id] = row;
    int score = 0;
    for (int at = 0; at < 8; at++) score += weights[row[at] & 7] * unsorted[at];
    found[id] = ivec2(search(row, 7), score);
}
