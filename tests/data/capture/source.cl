
typedef float4 real;
typedef struct { char tag; int count; float2 at; } Item;
constant int PRIMES[4] = {2, 3, 5, 7};

kernel void mix_all(global real* out, global int* whole, global int* part, global int* again,
                    constant int* table, global int* absent, local int* pair, local float4* shared,
                    Item item, float3 by, short step) {
    size_t id = 0, member = 0, group = 0;
    for (int axis = get_work_dim() - 1; axis >= 0; axis--) {
        id = id * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
        member = member * get_local_size(axis) + get_local_id(axis);
        group = group * get_num_groups(axis) + get_group_id(axis);
    }
    shared[member] = (float4)(get_global_id(0), get_global_id(1), get_global_id(2), group);
    if (member < 2) pair[member] = item.tag + member;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] += shared[member ^ 1] + by.z * item.at.y + pair[id % 2];
    part[id] += table[id % 4] * PRIMES[id % 4] + step;
    barrier(CLK_GLOBAL_MEM_FENCE);
    whole[id] = whole[1024 + id] + item.count;
    barrier(CLK_GLOBAL_MEM_FENCE);
    again[64 + id] = again[id] + (absent == 0);
}