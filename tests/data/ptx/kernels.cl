typedef struct { char tag; double weight; float2 at; } Item;

constant int PRIMES[4] = {2, 3, 5, 7};

__attribute__((noinline)) size_t place(void) { return get_global_id(0) - get_global_offset(0); }

kernel void sizes(global ulong* out) {
    for (uint axis = 0; axis < 3; axis++) {
        out[axis] = get_global_id(axis) + get_num_groups(axis) * get_group_id(axis);
        out[3 + axis] = get_global_size(axis) + get_work_dim() + place();
    }
}

kernel void scratch(global float4* out, local char* tags, local float4* sums, Item item) {
    local int own[8];
    size_t id = get_local_id(0);
    tags[id] = item.tag;
    sums[id] = item.weight + item.at.y;
    own[id % 8] = id % 8;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = sums[id ^ 1] + tags[id ^ 1] + own[7 - id % 8];
}

kernel void lookup(global int* out, constant int* table) {
    size_t id = get_global_id(0);
    out[id] = table[id % 4] * PRIMES[id % 4];
}

kernel void sample(global float4* out, read_only image2d_t image, sampler_t sampler) {
    out[0] = read_imagef(image, sampler, (int2)(0, 0));
}
