// Checks each access against its object.

// What a stray access of constant memory reads.
__constant uint __hook_zeros[__HOOK_SMALL_SCRATCH / 4] __attribute__((aligned(__HOOK_SMALL_SCRATCH))) = {0};

// Programs do load a vector across a buffer's end, and use only the lanes inside. Such a read gets a copy
// of those lanes. The copies take turns in a ring, because several work-items may need one at once.
__HOOK_COLD __global void* __hook_copy_inside(__global uint* state, const __global uchar* pointer, size_t offset, size_t bytes, size_t size) {
    uint words = __HOOK_SMALL_SCRATCH / 4, turn = atomic_inc(state + __HOOK_PARTIAL_READS);
    __global uchar* copy = (__global uchar*)(state + __HOOK_PARTIAL_COPIES + turn % ((__HOOK_SCRATCH - __HOOK_PARTIAL_COPIES) / words) * words);
    for (size_t at = 0; at < bytes; at++) copy[at] = offset + at < size ? pointer[at] : 0;
    return copy;
}
#define __HOOK_KEEP_LANES_GLOBAL \
    if (!is_refused && !(how & __HOOK_WRITES) && first == 0 && 1 < bytes && bytes <= __HOOK_SMALL_SCRATCH \
        && object.size && offset + bytes - 1 < object.size + bytes - 1) \
        return __hook_copy_inside(hook.state, (const __global uchar*)pointer, offset, bytes, object.size);
#define __HOOK_KEEP_LANES_CONSTANT
#define __HOOK_KEEP_LANES_LOCAL
#define __HOOK_KEEP_LANES_PLAIN

// Defines the check for one address space. A stray access goes to `scratch`. A struct that does not fit
// there is read from the start of its object, and `__HOOK_MAY_WRITE` keeps it from being written.
#define __HOOK_DEFINE_ACCESS(SPACE, qualifier, scratch, scratch_bytes, inlining) \
    inlining qualifier void* __hook_access_##SPACE( \
        __hook_context hook, const volatile qualifier void* pointer, size_t first, size_t bytes, \
        __hook_object object, uint access, uint how, bool is_refused \
    ) { \
        size_t address = __HOOK_ADDRESS_##SPACE(pointer) + first; \
        __HOOK_RESOLVE(object, __HOOK_##SPACE, address, bytes); \
        size_t offset = address - object.start; \
        bool is_bad = !__hook_fits(offset, bytes, object.denied & how ? 0 : object.size); \
        qualifier void* harmless = bytes <= scratch_bytes || how & __HOOK_WRITES ? (qualifier void*)(scratch) : (qualifier char*)pointer - offset; \
        if (__HOOK_UNLIKELY(is_refused | is_bad)) { \
            bool is_inside = __hook_fits(offset, bytes, object.size), is_unknown = object.id == __HOOK_ID_UNKNOWN; \
            uint fault = is_inside ? __HOOK_DENIED : is_unknown ? __HOOK_UNFOLLOWED : __HOOK_OUTSIDE; \
            bool is_write = how & __HOOK_WRITES & (is_inside ? object.denied : ~0u); \
            if (!is_refused) __hook_fault(hook, fault, is_write, access, object, offset, bytes); \
            if (is_refused || !is_inside) { \
                __HOOK_SEE_WRITE(0); \
                __HOOK_KEEP_LANES_##SPACE \
                return !is_refused && is_unknown ? (qualifier void*)pointer : harmless; \
            } \
        } \
        __hook_track_writes(hook, object, offset, bytes, access, how); \
        __hook_track_footprint(object.footprint, offset, bytes, how); \
        __HOOK_SEE_READ((const qualifier uchar*)pointer + first); \
        __HOOK_SEE_WRITE(bytes); \
        return (qualifier void*)pointer; \
    }

// Defines the check of a work-group's copy. Every work-item gets the same verdict, and one reports.
#define __HOOK_DEFINE_SPAN(SPACE, qualifier) \
    __HOOK_HELPER bool __hook_span_##SPACE( \
        __hook_context hook, bool is_first, const qualifier void* pointer, size_t bytes, size_t count, size_t stride, \
        __hook_object object, uint access, uint how \
    ) { \
        if (count == 0) return true; \
        __HOOK_RESOLVE(object, __HOOK_##SPACE, __HOOK_ADDRESS_##SPACE(pointer), bytes); \
        size_t offset = __HOOK_ADDRESS_##SPACE(pointer) - object.start; \
        bool is_inside = __hook_fits(offset, bytes, object.size) \
            && (stride == 0 || count - 1 <= (object.size - bytes - offset) / bytes / stride); \
        bool is_watched = __HOOK_TRACKS_WRITES || __HOOK_TRACKS_FOOTPRINTS || __HOOK_FINDS_NAN || object.denied & how; \
        if ((is_watched || !is_inside) && is_first) { \
            for (size_t index = 0; index < count; index++) { \
                const qualifier char* element = (const qualifier char*)pointer + index * stride * bytes; \
                __hook_access_##SPACE(hook, element, 0, bytes, object, access, how, false); \
                if (!__hook_fits(offset + index * stride * bytes, bytes, object.size)) break; \
            } \
        } \
        return is_inside || object.id == __HOOK_ID_UNKNOWN; \
    }

__HOOK_DEFINE_ACCESS(GLOBAL, __global, hook.state + __HOOK_SCRATCH, __HOOK_SCRATCH_BYTES, __HOOK_HOT)
__HOOK_DEFINE_ACCESS(CONSTANT, __constant, __hook_zeros, __HOOK_SMALL_SCRATCH, __HOOK_HOT)
// The vectoriser of Intel's CPU driver overflows its stack if it sees this choice between private arrays.
#ifdef __INTEL_LLVM_COMPILER
__HOOK_DEFINE_ACCESS(PLAIN, , hook.private_scratch, __HOOK_SMALL_SCRATCH, __HOOK_HELPER __attribute__((noinline)))
#else
__HOOK_DEFINE_ACCESS(PLAIN, , hook.private_scratch, __HOOK_SMALL_SCRATCH, __HOOK_HOT)
#endif
#if __HOOK_HAS_LOCAL
__HOOK_DEFINE_ACCESS(LOCAL, __local, hook.local_scratch, __HOOK_SMALL_SCRATCH, __HOOK_HOT)
__HOOK_DEFINE_SPAN(GLOBAL, __global)
__HOOK_DEFINE_SPAN(LOCAL, __local)
#endif

// OpenCL C 1.1 has no variadic macros.
#define __HOOK_ACCESS(space, pointer, first, bytes, object, access, how, is_refused) \
    __hook_access_##space(__hook, pointer, first, __HOOK_BYTES_##space(bytes), object, access, how, is_refused)
#define __HOOK_BYTES_GLOBAL(bytes) \
    (bytes) * sizeof(struct { char a_struct_is_too_large_to_check[(bytes) <= __HOOK_SCRATCH_BYTES ? 1 : -1]; })
#define __HOOK_BYTES_CONSTANT(bytes) bytes
#define __HOOK_BYTES_LOCAL(bytes) bytes
#define __HOOK_BYTES_PLAIN(bytes) bytes
#define __HOOK_MAY_WRITE(space, pointer) __HOOK_MAY_WRITE_##space(pointer)
#define __HOOK_MAY_WRITE_LOCAL(pointer) ((const volatile __local void*)pointer != __hook.local_scratch)
#define __HOOK_MAY_WRITE_PLAIN(pointer) ((const volatile void*)pointer != (void*)__hook.private_scratch)
#define __HOOK_SPAN(space, pointer, bytes, count, stride, object, access, how) __hook_span_##space( \
    __hook, (get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0, pointer, bytes, count, stride, object, access, how)

__HOOK_HOT bool __hook_index(__hook_context hook, long index, size_t length, uint access, uint how) {
    if (!__HOOK_UNLIKELY((ulong)index >= length)) return false;
    __hook_object field = __hook_new_object(0, length, __HOOK_ID_NOWHERE, 1, __HOOK_PLAIN);
    __hook_fault(hook, __HOOK_OUTSIDE_FIELD, how & __HOOK_WRITES, access, field, index, 1);
    return true;
}
#define __HOOK_INDEX(index, length, access, how) __hook_index(__hook, index, length, access, how)
