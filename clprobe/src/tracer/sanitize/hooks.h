// The hooks of `clprobe sanitize`. `cl_source::rewrite` describes each, and `hooks.rs` defines the
// numbers and switches that this file uses.

#pragma clang diagnostic ignored "-Weverything"

// The optimiser may put a local array's address into a static function, and PoCL moves such arrays for
// the kernel alone. OpenCL C 1.1 has no `static`.
#if __OPENCL_C_VERSION__ >= 120 && !defined POCL_DEVICE_ADDRESS_BITS
#define __HOOK_HELPER static inline
#define __HOOK_COLD static __attribute__((noinline, cold))
#else
#define __HOOK_HELPER
#define __HOOK_COLD __attribute__((noinline, cold))
#endif
#define __HOOK_HOT __HOOK_HELPER __attribute__((always_inline))

// If a branch has a barrier, PoCL miscompiles the nested branches between that barrier and the branch's
// end, and each check adds some. A further barrier at the end avoids that.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define __HOOK_REJOIN barrier(CLK_LOCAL_MEM_FENCE);
#else
#define __HOOK_REJOIN
#endif

#define __HOOK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// One pointer has another number in the generic space, so there all addresses are compared as generic.
#if __OPENCL_C_VERSION__ == 200 || (__OPENCL_C_VERSION__ > 200 && defined __opencl_c_generic_address_space)
#define __HOOK_HAS_GENERIC 1
#define __HOOK_ADDRESS_PLAIN(pointer) ((size_t)(const volatile void*)(pointer))
#else
#define __HOOK_HAS_GENERIC 0
#define __HOOK_ADDRESS_PLAIN(pointer) ((size_t)(pointer))
#endif
#define __HOOK_ADDRESS_GLOBAL __HOOK_ADDRESS_PLAIN
#define __HOOK_ADDRESS_LOCAL __HOOK_ADDRESS_PLAIN
#define __HOOK_ADDRESS_CONSTANT(pointer) ((size_t)(pointer))

enum { __HOOK_GLOBAL, __HOOK_CONSTANT, __HOOK_LOCAL, __HOOK_PLAIN };

typedef struct {
    size_t start, size;
    uint id, unit, space;
    // The bits of `how` that the buffer's flags forbid.
    uint denied;
#if __HOOK_TRACKS_WRITES
    // A byte for each four bytes, which is 0 until one of them is written. Null if all have been.
    __global uchar* written;
#endif
#if __HOOK_TRACKS_FOOTPRINTS
    // For each 32 bytes, a word with a bit for each byte that was read, and one for those written.
    __global uint* footprint;
#endif
#if __HOOK_FINDS_NAN
    const __global uchar* memory;
#endif
} __hook_object;

// The objects that pointers in memory may lead into.
typedef struct {
    uint count;
    __hook_object objects[__HOOK_MOST_KNOWN];
} __hook_known;

typedef struct {
    __hook_object object;
    size_t offset, bytes;
} __hook_write;

typedef struct {
    __global uint* state;
    size_t work_item;
    __private void* private_scratch;
#if __HOOK_HAS_LOCAL
    __local void* local_scratch;
#endif
#if __HOOK_SEARCHES
    __private __hook_known* known;
#endif
#if __HOOK_FINDS_NAN
    __private __hook_write* latest;
#endif
} __hook_context;

__HOOK_HOT __hook_object __hook_new_object(size_t start, size_t size, uint id, size_t unit, uint space) {
    __hook_object object = {start, size, id, unit, space};
    return object;
}

#define __HOOK_NULL __hook_new_object(0, 0, __HOOK_ID_NULL, 1, __HOOK_PLAIN)
#define __HOOK_UNKNOWN __hook_new_object(0, 0, __HOOK_ID_UNKNOWN, 1, __HOOK_PLAIN)
#define __HOOK_VARIABLE(space, name, number, unit) __hook_new_object( \
    __HOOK_ADDRESS_##space(&name), sizeof(name), __HOOK_FIRST_VARIABLE + number, unit, __HOOK_##space)

// Counts faults in the slot of their sort. The first work-item to get there leaves its details.
__HOOK_COLD void __hook_report(
    __global uint* state, ulong work_item, uint access, uint fault, ulong id_and_unit, long offset, ulong bytes, ulong size
) {
    uint id = (uint)id_and_unit, key = ((access << 8 | (id < 255 ? id : 255)) << 4 | fault) + 1;
    state[__HOOK_HAS_FAULTS] = 1;
    for (uint tried = 0; tried < __HOOK_SLOTS; tried++) {
        uint index = ((key * 2654435761u >> 16) + tried) % __HOOK_SLOTS;
        volatile __global uint* slot = state + __HOOK_FIRST_SLOT + index * __HOOK_SLOT_WORDS;
        uint owner = slot[0] == key ? key : atomic_cmpxchg(slot, 0, key);
        if (owner == 0) {
            volatile __global ulong* details = (volatile __global ulong*)slot;
            slot[3] = fault;
            details[2] = access, details[3] = id_and_unit, details[4] = work_item;
            details[5] = offset, details[6] = bytes, details[7] = size;
        }
        if (owner == 0 || owner == key) {
            if (atomic_inc(slot + 1) == UINT_MAX) atomic_inc(slot + 2);
            return;
        }
    }
    state[__HOOK_HAS_LOST_FAULTS] = 1;
}

__HOOK_HOT void __hook_fault(
    __hook_context hook, uint fault, bool is_write, uint access, __hook_object object, size_t offset, size_t bytes
) {
    ulong id_and_unit = (ulong)object.unit << 32 | object.id;
    __hook_report(hook.state, hook.work_item, access, fault << 1 | is_write, id_and_unit, (ptrdiff_t)offset, bytes, object.size);
}

__HOOK_HOT bool __hook_fits(size_t offset, size_t bytes, size_t size) {
    return (bytes <= size) & (offset <= size - bytes);
}

#if __HOOK_SEARCHES
__HOOK_HELPER void __hook_remember(__private __hook_known* known, __hook_object object) {
    for (uint index = 0; index < known->count && index < __HOOK_MOST_KNOWN; index++) {
        __hook_object other = known->objects[index];
        if (other.start == object.start && other.size == object.size && other.space == object.space) return;
    }
    if (object.size == 0) return;
    if (known->count < __HOOK_MOST_KNOWN) known->objects[known->count] = object;
    if (known->count <= __HOOK_MOST_KNOWN) known->count++;
}

// The object that holds the bytes. Nothing tells which object the pointer was meant for, so an access
// is stray only if it is in none.
__HOOK_HELPER __hook_object __hook_search(__private __hook_known* known, uint space, size_t address, size_t bytes) {
    for (uint index = 0; index < known->count && index < __HOOK_MOST_KNOWN; index++) {
        __hook_object object = known->objects[index];
        bool is_generic = __HOOK_HAS_GENERIC && space != __HOOK_CONSTANT && object.space != __HOOK_CONSTANT;
        if ((is_generic || object.space == space) && __hook_fits(address - object.start, bytes, object.size)) return object;
    }
    bool knows_all = !__HOOK_HAS_FOREIGN && known->count <= __HOOK_MOST_KNOWN;
    return __hook_new_object(0, 0, knows_all ? __HOOK_ID_NOWHERE : __HOOK_ID_UNKNOWN, 1, space);
}
#define __HOOK_REMEMBER(object) __hook_remember(__hook.known, object)
#define __HOOK_RESOLVE(object, space, address, bytes) \
    if (object.id == __HOOK_ID_UNKNOWN) object = __hook_search(hook.known, space, address, bytes)
#else
#define __HOOK_REMEMBER(object)
#define __HOOK_RESOLVE(object, space, address, bytes)
#endif

#if __HOOK_TRACKS_WRITES
// Asks again with atomics, because another group's mark may not have reached this group's cache.
__HOOK_COLD bool __hook_is_unwritten(__global uchar* marks, size_t count, bool is_loose) {
    size_t unwritten = 0;
    for (size_t index = 0; index < count; index++) {
        size_t lane = (size_t)(marks + index) % 4;
        uint word = atomic_or((volatile __global uint*)(marks + index - lane), 0);
        unwritten += ((__private uchar*)&word)[lane] == 0;
    }
    return is_loose ? unwritten == count : unwritten > 0;
}

__HOOK_HOT void __hook_track_writes(__hook_context hook, __hook_object object, size_t offset, size_t bytes, uint access, uint how) {
    if (!object.written) return;
    // The count is a constant, so that the loops unroll. Bytes that are not aligned reach one mark further.
    __global uchar* marks = object.written + offset / 4;
    size_t count = (bytes + 3) / 4;
    if (how & __HOOK_READS) {
        uchar all = 1, any = 0;
        for (size_t index = 0; index < count; index++) all &= marks[index], any |= marks[index];
        bool is_loose = how & __HOOK_IS_LOOSE;
        if (__HOOK_UNLIKELY(!(is_loose ? any : all)) && __hook_is_unwritten(marks, count, is_loose))
            __hook_fault(hook, __HOOK_UNWRITTEN, false, access, object, offset, bytes);
    }
    if (how & __HOOK_WRITES) {
        for (size_t index = 0; index < count; index++) marks[index] = 1;
        if (__HOOK_UNLIKELY(offset % 4 + bytes > 4 * count)) marks[count] = 1;
    }
}
#else
#define __hook_track_writes(hook, object, offset, bytes, access, how)
#endif

#if __HOOK_TRACKS_FOOTPRINTS
__HOOK_HELPER void __hook_track_footprint(__global uint* footprint, size_t offset, size_t bytes, uint how) {
    if (!footprint) return;
    for (size_t end = offset + bytes; offset < end; offset = (offset | 31) + 1) {
        uint bits = (end - offset < 32 ? (1u << (end - offset)) - 1 : ~0u) << offset % 32;
        __global uint* word = footprint + offset / 32 * 2 + ((how & __HOOK_WRITES) != 0);
        if (~*word & bits) atomic_or((volatile __global uint*)word, bits);
    }
}
#else
#define __hook_track_footprint(footprint, offset, bytes, how)
#endif

#if __HOOK_FINDS_NAN
// Whether the two highest bytes of a floating-point number have an exponent of all ones.
__HOOK_HOT bool __hook_is_not_finite(uchar high, uchar next, uint float_bytes) {
    uint exponent = float_bytes == 2 ? 0x7c00 : float_bytes == 4 ? 0x7f80 : 0x7ff0;
    return ((high << 8 | next) & exponent) == exponent;
}

// A struct's fields are not known here, so all its words count as floats that were read.
#define __HOOK_SEE_READ(bytes_in_space) \
    uint step = how / __HOOK_FLOAT_BYTES ? how / __HOOK_FLOAT_BYTES : how & __HOOK_IS_LOOSE ? 4 : 0; \
    if (how & __HOOK_READS && step && object.space <= __HOOK_CONSTANT) \
        for (size_t end = step; end <= bytes; end += step) \
            if (__hook_is_not_finite((bytes_in_space)[end - 1], (bytes_in_space)[end - 2], step)) \
                hook.state[__HOOK_HAS_READ_NAN] = 1
#define __HOOK_SEE_WRITE(written_bytes) \
    if (how & __HOOK_WRITES) hook.latest->object = object, hook.latest->offset = offset, hook.latest->bytes = written_bytes

__HOOK_HOT void __hook_stored(__hook_context hook, uint access, uint how) {
    __hook_write write = *hook.latest;
    size_t step = how / __HOOK_FLOAT_BYTES;
    if (!write.object.memory) return;
    // A loose write of numbers is a vector of three, whose last lane holds anything.
    for (size_t at = 0; at + (how & __HOOK_IS_LOOSE ? step : 0) < write.bytes; at += step) {
        const __global uchar* end = write.object.memory + write.offset + at + step;
        if (__hook_is_not_finite(end[-1], end[-2], step))
            __hook_fault(hook, __HOOK_NOT_FINITE, true, access, write.object, write.offset + at, step);
    }
}
#define __HOOK_STORED(access, how) __hook_stored(__hook, access, how)

// The bits are tested, because -cl-finite-math-only lets a compiler drop `isfinite`.
#define __HOOK_PIXEL(value, access, how) ({ \
    __typeof__((value) + 0.0f) __hook_pixel = (value); \
    for (uint __hook_lane = 0; __hook_lane < sizeof __hook_pixel / 4; __hook_lane++) { \
        if ((((__private uint*)&__hook_pixel)[__hook_lane] & 0x7f800000) != 0x7f800000) continue; \
        if (how & __HOOK_READS) __hook.state[__HOOK_HAS_READ_NAN] = 1; \
        else __hook_fault(__hook, __HOOK_NOT_FINITE, true, access, __HOOK_UNKNOWN, 0, 4); \
    } \
    __hook_pixel; })
#else
#define __HOOK_SEE_READ(bytes_in_space)
#define __HOOK_SEE_WRITE(written_bytes)
#endif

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
#define __HOOK_DEFINE_ACCESS(SPACE, qualifier, scratch, scratch_bytes) \
    __HOOK_HOT qualifier void* __hook_access_##SPACE( \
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

__HOOK_DEFINE_ACCESS(GLOBAL, __global, hook.state + __HOOK_SCRATCH, __HOOK_SCRATCH_BYTES)
__HOOK_DEFINE_ACCESS(CONSTANT, __constant, __hook_zeros, __HOOK_SMALL_SCRATCH)
__HOOK_DEFINE_ACCESS(PLAIN, , hook.private_scratch, __HOOK_SMALL_SCRATCH)
#if __HOOK_HAS_LOCAL
__HOOK_DEFINE_ACCESS(LOCAL, __local, hook.local_scratch, __HOOK_SMALL_SCRATCH)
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
