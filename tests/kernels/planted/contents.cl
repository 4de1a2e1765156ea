// Kernels whose errors depend on their buffers, and not on their indices.

kernel void copy(global int* to, const global int* from) {
    to[get_global_id(0)] = from[get_global_id(0)];
}

kernel void set(global int* to, int first, int step) {
    to[first + step * get_global_id(0)] = 7;
}

kernel void add(global int* to) {
    atomic_inc(to + get_global_id(0));
}

kernel void set_bytes(global uchar* to, int first) {
    to[first + get_global_id(0)] = 1;
}

typedef struct { char tag; int4 values; } padded;

kernel void fill_and_copy_struct(global padded* items) {
    items[0].tag = 1, items[0].values = 2;
    items[1] = items[0];
}

kernel void divide(global float* to, const global float* from, float by) {
    to[get_global_id(0)] = from[get_global_id(0)] / by;
}

kernel void divide_vectors(global float* to, float by) {
    vstore4((float4)(0, 0, 1, 0) / (float4)(1, 1, by, 1), get_global_id(0), to);
}

kernel void call_copy(global int* to, const global int* from) {
    copy(to, from);
}

static int sum_of_group(global int* from, local int* sums) {
    int own = get_local_id(0), count = get_local_size(0);
    volatile int sum = 0;
    for (int index = from[0] + own; index < from[20]; index += count) sum += from[index];
    sums[own] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (count /= 2) {
        if (own < count) sums[own] += sums[own + count];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return sums[0];
}

// PoCL crashes on this shape with checks in it, unless the branch ends with a barrier.
kernel void reduce_in_a_branch(global int* from, global int* to, local int* sums, int groups) {
    int group = get_group_id(0);
    if (group < groups) {
        int sum = sum_of_group(from, sums);
        if (get_local_id(0) == 0) {
            to[group] = sum;
            if (sum > 0) to[group + 4] = 1, to[group + 8] = 2; else to[group + 12] = 3, to[group + 8] = 4;
        }
    }
}

#define FOUR_TIMES(statement) statement statement statement statement

int sum_of_four(local int* numbers, int index) {
    int sum = 0;
    FOUR_TIMES(sum += numbers[index++ & 7];)
    return sum;
}

// With checks in it, the helper is too large to be inlined twice.
kernel void local_in_a_helper(global int* numbers) {
    local int tile[8];
    int own = get_local_id(0);
    tile[own] = numbers[own];
    barrier(CLK_LOCAL_MEM_FENCE);
    numbers[own] = sum_of_four(tile, own) + sum_of_four(tile, own + 1);
}

typedef struct { int numbers[64]; } large;

kernel void copy_a_large_struct(global int* numbers, local large* to) {
    local int neighbour[4];
    event_t copied = async_work_group_copy(neighbour, numbers + 7, 4, 0);
    wait_group_events(1, &copied);
    *to = *(global large*)numbers;
    barrier(CLK_LOCAL_MEM_FENCE);
    numbers[0] = neighbour[0];
}

kernel void only_copy(global int* numbers) {
    local int tile[4];
    event_t copied = async_work_group_copy(tile, numbers, 4, 0);
    wait_group_events(1, &copied);
    numbers[0] = tile[1];
}

kernel void ends(global int4* to, const global int* from) {
    *to = (int4)(vload4(0, from - 2).hi, vload4(1, from).lo);
}

// Intel's compiler crashes on this shape if the check of a private array is inlined.
kernel void lanes_of_a_private_array(global int* to, int rows) {
    int4 sums[3] = {(int4)1, (int4)2, (int4)3};
    for (int row = 0; row < rows; row++) to[get_local_id(0) * 4 + row] = sums[row].x + sums[row].y;
}
