// The buffers and variables that pointers lead into, and what each work-item carries with it.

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
