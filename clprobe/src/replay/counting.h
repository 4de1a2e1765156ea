// The hooks of `replay --lines`. `counting.rs` defines the numbers that this file uses, and `pieces.h` its objects.
//
// Each work-item counts in private variables, and adds those to global memory as it ends.

typedef struct {
    // Two for each hook: its global bytes or its calls, and its local bytes.
    __private __HOOK_COUNT* counts;
    __global uchar* marks;
    // Where a sampled work-item notes the first address and the size of each access. Null for the others.
    __global ulong* log;
    __private __hook_known* known;
} __hook_context;

// Marks the pieces of a buffer that an access starts in, so that each counts once however often it is used.
__HOOK_HOT void __hook_mark(__hook_context hook, __hook_object object, size_t address, size_t bytes, uint how) {
    for (size_t at = 0; at < bytes; at += __HOOK_PIECE) {
        size_t offset = address - object.start + at, piece = (object.first + offset) / __HOOK_PIECE;
        if (offset < object.size && how & __HOOK_READS) hook.marks[piece] = 1;
        if (offset < object.size && how & __HOOK_WRITES) hook.marks[__HOOK_PIECES + piece] = 1;
    }
}

__HOOK_HOT void __hook_count(__hook_context hook, uint slot, uint space, size_t address, size_t bytes, __hook_object object, uint how) {
    object = __hook_resolve(hook.known, object, space, address);
    // Only its object tells where a generic pointer leads.
    if (space == __HOOK_PLAIN && __HOOK_HAS_GENERIC) space = object.space;
    if (space == __HOOK_LOCAL) hook.counts[2 * slot + 1] += bytes;
    if (space != __HOOK_GLOBAL) return;
    if (hook.log && hook.counts[2 * slot] == 0) hook.log[2 * slot] = address, hook.log[2 * slot + 1] = bytes;
    hook.counts[2 * slot] += bytes;
    __hook_mark(hook, object, address, bytes, how);
}

#define __HOOK_DEFINE(SPACE, qualifier) \
    __HOOK_HOT qualifier void* __hook_access_##SPACE( \
        __hook_context hook, uint slot, const volatile qualifier void* pointer, size_t first, size_t bytes, __hook_object object, uint how \
    ) { \
        __hook_count(hook, slot, __HOOK_##SPACE, __HOOK_ADDRESS_##SPACE(pointer) + first, bytes, object, how); \
        return (qualifier void*)pointer; \
    }
__HOOK_DEFINE(GLOBAL, __global)
__HOOK_DEFINE(CONSTANT, __constant)
__HOOK_DEFINE(LOCAL, __local)
__HOOK_DEFINE(PLAIN, )

// All the work-items of a group make its copy together, so the first counts it.
__HOOK_HOT bool __hook_span(
    __hook_context hook, uint slot, uint space, size_t address, size_t bytes, size_t count, size_t stride, __hook_object object, uint how
) {
    if (get_local_id(0) | get_local_id(1) | get_local_id(2)) return true;
    object = __hook_resolve(hook.known, object, space, address);
    hook.counts[2 * slot + (space == __HOOK_LOCAL)] += bytes * count;
    for (size_t index = 0; index < count && space == __HOOK_GLOBAL; index++) __hook_mark(hook, object, address + index * stride * bytes, bytes, how);
    return true;
}

#define __HOOK_ACCESS(space, pointer, first, bytes, object, access, how, is_refused) \
    __hook_access_##space(__hook, __HOOK_SLOT_##access##_##space, pointer, first, bytes, object, how)
#define __HOOK_SPAN(space, pointer, bytes, count, stride, object, access, how) __hook_span( \
    __hook, __HOOK_SLOT_##access##_##space, __HOOK_##space, __HOOK_ADDRESS_##space(pointer), bytes, count, stride, object, how)
#define __HOOK_CALL(access) __hook.counts[2 * __HOOK_SLOT_##access]++
#define __HOOK_INDEX(index, length, access, how) false
#define __HOOK_MAY_WRITE(space, pointer) true
#define __HOOK_PARAMETER(number)
#define __HOOK_PARAMETERS __global uint* __hook_totals, __global uchar* __hook_marks, __global ulong* __hook_log

#define __HOOK_LINEAR(id, size) (id(0) + size(0) * (id(1) + size(1) * id(2)))

// The first work-items of a few groups, which are spread over the launch, are sampled.
__HOOK_HOT __global ulong* __hook_log_of(__global ulong* log) {
    size_t groups = get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
    size_t group = __HOOK_LINEAR(get_group_id, get_num_groups), item = __HOOK_LINEAR(get_local_id, get_local_size);
    __global ulong* own = 0;
    for (uint sample = 0; sample < __HOOK_SAMPLED_GROUPS; sample++) {
        if (group == groups * sample / __HOOK_SAMPLED_GROUPS && item < __HOOK_SAMPLED_ITEMS)
            own = log + (sample * __HOOK_SAMPLED_ITEMS + item) * 2 * __HOOK_SLOTS;
    }
    return own;
}

// Neighbours add to neighbouring words, since atomics on one word would take turns. A count is added in two
// parts, so that no word overflows.
__HOOK_HOT void __hook_add(__global uint* totals, uint counter, __HOOK_COUNT count) {
    uint stripe = (uint)__HOOK_LINEAR(get_global_id, get_global_size) % __HOOK_STRIPES;
    if (count) atomic_add(totals + 2 * counter * __HOOK_STRIPES + stripe, (uint)count & ((1 << __HOOK_LOW_BITS) - 1));
    if (count >> __HOOK_LOW_BITS) atomic_add(totals + (2 * counter + 1) * __HOOK_STRIPES + stripe, (uint)(count >> __HOOK_LOW_BITS));
}
#define __HOOK_ADD(counter) __hook_add(__hook_totals, counter, __hook_counts[counter]);

#define __HOOK_BEGIN \
    __HOOK_COUNT __hook_counts[2 * __HOOK_SLOTS] = {0}; \
    __hook_known __hook_objects; \
    __hook_objects.count = 0; \
    __hook_context __hook = {__hook_counts, __hook_marks, __hook_log_of(__hook_log), &__hook_objects};
