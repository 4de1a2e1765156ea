// Tells where in a launch's memory a pointer leads. `pieces.rs` defines the numbers that this file uses.

enum { __HOOK_GLOBAL, __HOOK_CONSTANT = __HOOK_GLOBAL, __HOOK_LOCAL, __HOOK_PLAIN };

// `first` is the place of a buffer's first byte among all the launch's memory.
typedef struct {
    size_t start, size, first;
    uint space;
} __hook_object;

// The buffers and the local memory that a pointer may lead into if it has been kept in memory or in a number.
typedef struct {
    __hook_object objects[__HOOK_SEARCHED + 1];
    uint count;
} __hook_known;

__HOOK_HOT __hook_object __hook_new_object(size_t start, size_t size, size_t first, uint space) {
    __hook_object object = {start, size, first, space};
    return object;
}

#define __HOOK_NULL __hook_new_object(0, 0, 0, __HOOK_PLAIN)
#define __HOOK_UNKNOWN __hook_new_object(0, 0, 0, __HOOK_PLAIN)
#define __HOOK_VARIABLE(space, name, number, unit) (__HOOK_##space == __HOOK_LOCAL && __HOOK_SEARCHED \
    ? __hook_new_object(__HOOK_ADDRESS_##space(&name), sizeof(name), 0, __HOOK_LOCAL) : __hook_new_object(0, 0, 0, __HOOK_##space))
#define __HOOK_ARGUMENT(space, name, number, unit) \
    __hook_new_object(__HOOK_ADDRESS_##space(name), __HOOK_SIZE_##number, __HOOK_FIRST_##number, __HOOK_##space)

__HOOK_HOT void __hook_remember(__private __hook_known* known, __hook_object object) {
    for (uint index = 0; index < __HOOK_SEARCHED && index < known->count; index++) {
        __hook_object other = known->objects[index];
        if (other.start == object.start && other.size == object.size && other.space == object.space) return;
    }
    if (known->count < __HOOK_SEARCHED && object.size > 0) known->objects[known->count++] = object;
}

// Two address spaces may use the same numbers, unless pointers are generic.
__HOOK_HOT __hook_object __hook_resolve(__private __hook_known* known, __hook_object object, uint space, size_t address) {
    for (uint index = 0; index < __HOOK_SEARCHED && index < known->count && object.space == __HOOK_PLAIN; index++) {
        __hook_object other = known->objects[index];
        if ((space == __HOOK_PLAIN || space == other.space) && address - other.start < other.size) object = other;
    }
    return object;
}

#define __HOOK_REMEMBER(object) __hook_remember(__hook.known, object)
