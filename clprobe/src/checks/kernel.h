// The kernel's further parameters, and its first statements.

// `facts` are a buffer's size, the bits that it denies, and where its marks and its footprint start.
__HOOK_HOT __hook_object __hook_argument(
    size_t start, uint id, size_t unit, uint space, ulong4 facts, __global uchar* written,
    __global uint* footprints, const __global void* memory
) {
    __hook_object object = __hook_new_object(start, facts.s0, id, unit, space);
    if (space == __HOOK_LOCAL) return object;
    object.denied = facts.s1;
#if __HOOK_TRACKS_WRITES
    object.written = facts.s2 == ULONG_MAX ? 0 : written + facts.s2;
#endif
#if __HOOK_TRACKS_FOOTPRINTS
    object.footprint = facts.s3 == ULONG_MAX ? 0 : footprints + facts.s3;
#endif
#if __HOOK_FINDS_NAN
    object.memory = (const __global uchar*)memory;
#endif
    return object;
}

#if __HOOK_TRACKS_WRITES
#define __HOOK_PARAMETER(number) ulong4 __hook_facts_##number, __global uchar* __hook_written_##number,
#define __HOOK_WRITTEN(number) __hook_written_##number
#else
#define __HOOK_PARAMETER(number) ulong4 __hook_facts_##number,
#define __HOOK_WRITTEN(number) 0
#endif
#define __HOOK_PARAMETERS __global uint* __hook_state, __global uint* __hook_footprints

#define __HOOK_MEMORY_GLOBAL(name) (const __global void*)name
#define __HOOK_MEMORY_CONSTANT(name) 0
#define __HOOK_MEMORY_LOCAL(name) 0
#define __HOOK_ARGUMENT(space, name, number, unit) __hook_argument( \
    __HOOK_ADDRESS_##space(name), number, unit, __HOOK_##space, __hook_facts_##number, \
    __HOOK_WRITTEN(number), __hook_footprints, __HOOK_MEMORY_##space(name))

#define __HOOK_SCRATCH_ARRAY(name) uint name[__HOOK_SMALL_SCRATCH / 4] __attribute__((aligned(__HOOK_SMALL_SCRATCH)))
#if __HOOK_HAS_LOCAL
#define __HOOK_BEGIN_LOCAL __local __HOOK_SCRATCH_ARRAY(__hook_local); __hook.local_scratch = __hook_local;
#else
#define __HOOK_BEGIN_LOCAL
#endif
#if __HOOK_SEARCHES
#define __HOOK_BEGIN_SEARCHES __hook_known __hook_objects; __hook_objects.count = 0; __hook.known = &__hook_objects;
#else
#define __HOOK_BEGIN_SEARCHES
#endif
#if __HOOK_FINDS_NAN
#define __HOOK_BEGIN_NAN __hook_write __hook_latest = {0}; __hook.latest = &__hook_latest;
#else
#define __HOOK_BEGIN_NAN
#endif

#define __HOOK_END
#define __HOOK_ITEM(axis) (get_global_id(axis) - get_global_offset(axis))
#define __HOOK_BEGIN \
    __HOOK_SCRATCH_ARRAY(__hook_private); \
    __hook_context __hook = { \
        __hook_state, \
        __HOOK_ITEM(0) + get_global_size(0) * (__HOOK_ITEM(1) + get_global_size(1) * __HOOK_ITEM(2)), \
        __hook_private \
    }; \
    __HOOK_BEGIN_LOCAL __HOOK_BEGIN_SEARCHES __HOOK_BEGIN_NAN
