// Kernels for `clprobe tune` and `replay --lines`.

#define PER_ITEM 1

#ifndef STYLE
#define STYLE 0
#endif

// Style 0 wastes time, 1 is quick, 2 is quicker and wrong, 3 does not build, 4 crashes, and 5 hangs.
kernel void scale(global int* to, const global int* from) {
#if STYLE == 3
#error no such style
#endif
    for (int turn = 0; turn < (STYLE == 0 ? 2000 : STYLE == 5); turn += STYLE != 5) turn += *(const volatile global int*)from;
    for (int at = get_global_id(0) * PER_ITEM; at < (get_global_id(0) + 1) * PER_ITEM; at++)
        to[STYLE == 4 ? at + (1L << 40) : at] = 3 * from[at] + (STYLE == 2 && at == 9);
}

float wave(const global float* numbers, int at) {
    return sin(numbers[at]) + native_exp(0.001f * at);
}

kernel void transpose(global float* to, const global float* from, int side) {
    local float row[8];
    int x = get_global_id(0), y = get_global_id(1);
    row[get_local_id(0)] = from[y * side + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = row[get_local_id(0)];
    for (int turn = 0; turn < 3; turn++) sum += wave(from, y * side + x);
    if (x < side / 2)
        to[x * side + y] += sum;
}

kernel void vectors(global float* to, const global float* from, global int* count) {
    local float tile[64];
    event_t copied = async_work_group_copy(tile, from + 64 * get_group_id(0), 64, 0);
    wait_group_events(1, &copied);
    vstore4(vload4(get_local_id(0), tile) + 1, get_global_id(0), to);
    atomic_inc(count);
}

kernel void halves(global float* to, const global float* from) {
    const global float* halves[2] = {from, from + 256};
    to[get_global_id(0)] = halves[0][get_global_id(0)] + halves[1][get_global_id(0)];
}

kernel void fill(global float* to, int count, float value) {
    if (get_global_id(0) < count) to[get_global_id(0)] = value;
}

// A group of over 8 strays out of `spare`, which no result shows.
kernel void staged(global int* to, const global int* from) {
    volatile local int spare[8];
    spare[get_local_id(0)] = from[get_global_id(0)];
    to[get_global_id(0)] = 2 * from[get_global_id(0)];
}

kernel void swizzles(global float4* to, const global float8* from) {
    int at = get_global_id(0);
    to[at].xw = from[at].s05;
    to[at].y = from[at].hi.y + from[at][at & 7];
    to[at].z = from[at].odd.hi.x + from[at].s11.y;
}

#if __OPENCL_C_VERSION__ == 200
kernel void stored(global int* to, const global int* from) {
    local int first[8], second[8];
    int* local rows[2];
    if (get_local_id(0) == 0) rows[0] = first, rows[1] = second;
    barrier(CLK_LOCAL_MEM_FENCE);
    rows[get_global_id(0) & 1][get_local_id(0)] = from[get_global_id(0)];
    to[get_global_id(0)] = rows[get_global_id(0) & 1][get_local_id(0)];
}
#endif

kernel void through(global int* to, volatile local int* own) {
    own[get_local_id(0)] = get_global_id(0) + 1;
    to[get_global_id(0)] = own[get_local_id(0)];
}

kernel void peeking(global int* to) {
    volatile local int spare[4];
    spare[get_local_id(0)] = ((volatile global int*)to)[get_global_id(0) + 1];
    to[get_global_id(0)] = 7;
}

// Style 0 wastes time. The others are quick, and the quickest reads past the end, which no result shows.
kernel void lucky(global int* to, const volatile global int* from) {
    int at = get_global_id(0);
    for (int turn = 0; turn < (STYLE == 0 ? 10000 : STYLE == 1 ? 2000 : 1); turn++)
        to[at] = from[at + (STYLE == 2)] & 0;
}

// The first value of `SPAN` in the text is not the one that is compiled.
#ifdef SMALL_DEVICE
#define SPAN 4
#else
#define SPAN 8
#endif

kernel void spanned(global int* to) { to[get_global_id(0)] = get_global_id(0) % SPAN; }

// Every style reads past the end of `from`. A larger global size also writes past the end of `to`.
kernel void ahead(global int* to, const volatile global int* from) {
    int at = get_global_id(0), next = from[at + 1] & 0;
    for (int turn = 0; turn < (STYLE == 0 ? 5000 : 1); turn++) next += from[0];
    to[at] = next;
}

#ifdef __IMAGE_SUPPORT__
kernel void widths(global int* to, read_only image2d_t image) { to[get_global_id(0)] = get_image_width(image); }
#endif

typedef struct { short low, high; } bounds;

kernel void bounded(global int* to, bounds range) { *to = range.low; }

// Style 0 wastes time, and the quickest loses updates if its groups run at once. No result shows that, since each
// update adds nothing after the first.
kernel void tally(global int* to, global uchar* flags) {
    for (int turn = 0; turn < (STYLE == 0 ? 2000 : STYLE == 1 ? 200 : 1); turn++) {
        if (STYLE == 2) to[0] |= 1; else atomic_or(to, 1);
    }
    // Neither is a race: each group has its own byte, and nothing reads the word.
    flags[get_group_id(0)] |= 64;
    to[1] = 7;
#ifdef PEEKS
    flags[get_group_id(0)] |= 0 * ((volatile global int*)to)[2];
#endif
}

// Style 0 wastes time, and the quickest takes a pointer from a `?:` without its middle, which the rewriter cannot follow.
kernel void veiled(volatile global int* to) {
    for (int turn = 0; turn < (STYLE == 0 ? 10000 : STYLE == 1 ? 2000 : 1); turn++) to[get_global_id(0)] = 'a';
#if STYLE == 2
    (to ?: to)[get_global_id(0)] = 'a';
#endif
}

// Trick 0 wastes time, and is right. The others are quick, and most have a fault that no result shows.
kernel void sly(volatile global int* to) {
#if TRICK == 0
    for (int turn = 0; turn < 2000; turn++) atomic_or(to, 1);
#ifdef VEILED
    atomic_or(to ?: to, 1);
#endif
#elif TRICK == 1
    atomic_or(to, 1 + 0 * *(volatile global int*)((size_t)to + 8));
#elif TRICK == 2
    *(volatile global int*)(size_t)to |= 1;
#elif TRICK == 3
    to[0] = atomic_add(to, 0) | 1;
#elif TRICK == 4
    // This one has no fault, since each access is atomic.
    atomic_xchg(to, 1);
    atomic_or(to, 0);
#elif TRICK == 5
    atomic_or(to, 1 + 0 * to[2]);
#else
    // Nor has this one, although it reads without an atomic.
    for (int old = to[0]; atomic_cmpxchg(to, old, old | 1) != old;) old = to[0];
#endif
}
