// Each kernel is right if `off` is 0. If it is 1, each line that names an error in its comment has that
// error. Every buffer has 64 ints, and there is one group of 64 work-items.

#include "shared.h"

#define LOAD(buffer, index) \
    buffer[index]

kernel void subscripts(global int* a, global int* b, constant int* c, local int* l, int off) {
    int i = get_global_id(0), sum = 0;
    sum += a[i + off]; // out-of-bounds read a
    sum += a[i - off]; // out-of-bounds read a
    sum += (i + off)[a]; // out-of-bounds read a
    sum += *(c + i + off); // out-of-bounds read c
    sum += LOAD(a, i + off); // out-of-bounds read a
    sum += a[a[i] + off]; // out-of-bounds read a
    sum += sizeof a[1000] + (&a[1000] - a);
    l[i + off] = sum; // out-of-bounds write l
    b[i + off] = sum; // out-of-bounds write b
    b[i + off] += 2; // out-of-bounds write b
    b[i + 100000000L * off]++; // out-of-bounds write b
    // This one lands in the other buffer.
    sum += a[i + off * (b - a)]; // out-of-bounds read a
    b[i] += sum;
}

constant int table[4] = {1, 2, 3, 4};

kernel void variables(global int* a, global int* b, constant int* c, local int* l, int off) {
    local int tile[8][8];
    int i = get_global_id(0), own[3] = {a[0], a[1], a[2]}, one = 1;
    tile[i / 8][i % 8] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = tile[0][i];
    sum += tile[i / 8 + off][i % 8]; // out-of-bounds read tile
    sum += table[i % 4 + off]; // out-of-bounds read table
    own[i % 3 + off] = 7; // out-of-bounds write own
    sum += (&one)[off]; // out-of-bounds read one
    b[i] = sum + own[i % 3];
}

static int sum_of(const global int* from, int count);

global int* later(global int* one, global int* other, bool wants_one) {
    if (wants_one) return one + 1;
    return &other[1];
}

kernel void pointers(global int* a, global int* b, constant int* c, local int* l, int off) {
    int i = get_global_id(0);
    global int *before = a - 1, *chosen = i < 0 ? a : b, *null = 0;
    int sum = before[i + 1] + sum_of(a + 60, 4 + off) + in_header(c, i + off);
    sum += chosen[i + off] * 0; // out-of-bounds read b
    chosen = a;
    sum += chosen[i + off]; // out-of-bounds read a
    sum += later(a, b, true)[i - 1 + off]; // out-of-bounds read a
    sum += ((global char*)a)[255 + off]; // out-of-bounds read a
    sum += *(global long*)((global char*)a + 248 + 8 * off); // out-of-bounds read a
    if (off) *null = 1; // out-of-bounds write
    barrier(CLK_GLOBAL_MEM_FENCE);
    b[i] = sum;
}

static int sum_of(const global int* from, int count) {
    int sum = 0;
    while (count--) sum += *from++; // out-of-bounds read a
    return sum;
}

typedef struct { int first[2], second; float4 vector; } record;
typedef struct { int count, rest[1]; } list;
typedef struct __attribute__((packed)) { char tag; int value; } tight;
typedef struct { global int* start; int step; } view;

void advance(global int** cursor) { ++*cursor; }

kernel void structs(global int* a, global int* b, constant int* c, local int* l, int off) {
    global record* records = (global record*)a;
    int i = get_global_id(0), sum = ((global list*)a)->rest[i % 63];
    record own = records[i % 8 + off]; // out-of-bounds read a
    sum += (records + i % 8 + off)->second; // out-of-bounds read a
    sum += records[0].first[i % 2 + off]; // out-of-bounds read
    own.first[i % 2 + off] = 5; // out-of-bounds write
    sum += ((global tight*)a)[50 + off].value; // out-of-bounds read a
    view all = {a, 1};
    sum += all.start[i + 100000000L * off]; // out-of-bounds read
    global int* cursor = a;
    advance(&cursor);
    b[i] = sum + own.second + own.first[1] + *cursor;
}

kernel void vectors(global int* a, global int* b, constant int* c, local int* l, int off) {
    int i = get_global_id(0);
    int4 sum = vload4(i % 16, a + off); // out-of-bounds read a
    sum.xyz += vload3(20, c + 1 + off); // out-of-bounds read c
    sum += ((global int4*)a)[i % 16 + off]; // out-of-bounds read a
    sum.lo += ((global int4*)a + i % 16 + off)[0].hi; // out-of-bounds read a
    sum.x += vload_half(127 + off, (global half*)a); // out-of-bounds read a
    sum.w += sum[3 + off]; // out-of-bounds read
    float whole[1];
    sum.y += fract(1.5f, whole + off); // out-of-bounds write whole
    if (i < 16) vstore4(sum, i + off, b); // out-of-bounds write b
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (i < 16) ((global int4*)b)[i + off].zw = 3; // out-of-bounds write b
}

kernel void atomics_and_copies(global int* a, global int* b, constant int* c, local int* l, int off) {
    int i = get_global_id(0);
    event_t copied = async_work_group_copy(l, a + off, 64, 0); // out-of-bounds read a
    wait_group_events(1, &copied);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&l[i + off]); // out-of-bounds write l
    barrier(CLK_LOCAL_MEM_FENCE);
    copied = async_work_group_strided_copy(b, l, 32 + off, 2, 0); // out-of-bounds write b
    wait_group_events(1, &copied);
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_add(b + i + off, 5); // out-of-bounds write b
    // A loop like this must end though its accesses stray.
    global int* counter = b + 63 + off;
    for (int old = *counter, seen; i == 0; old = seen) { // out-of-bounds read b
        if ((seen = atomic_cmpxchg(counter, old, old + 1)) == old) break; // out-of-bounds write b
    }
}
