// The hooks that find a word which two work-groups update without atomics. `updates.rs` defines the numbers
// that this file uses, and `pieces.h` its objects.
//
// Each word of the launch's memory has a note. The notes race too, which can only hide a finding.

#define __HOOK_IS_READ 1u
#define __HOOK_HAS_TWO_WRITERS 2u
// The bits from this one up are the number of a group that has written the word, counted from 1.
#define __HOOK_WRITER 4u

typedef struct {
    volatile __global uint* notes;
    // One more than the number of an access that has lost an update, or 0.
    volatile __global uint* found;
    uint writer;
    __private __hook_known* known;
} __hook_context;

// Only whole words count, since two groups may well write different bytes of one.
__HOOK_HOT void __hook_note(__hook_context hook, size_t first, size_t bytes, uint access, uint how) {
    for (size_t word = (first + 3) / 4; word < (first + bytes) / 4; word++) {
        uint old = hook.notes[word], note = old, writer = old & -__HOOK_WRITER;
        if (how & __HOOK_READS) note |= __HOOK_IS_READ;
        if (how & __HOOK_WRITES && writer != hook.writer) note |= writer ? __HOOK_HAS_TWO_WRITERS : hook.writer;
        if (note == old) continue;
        hook.notes[word] = note;
        if (note & __HOOK_IS_READ && note & __HOOK_HAS_TWO_WRITERS) *hook.found = access + 1;
    }
}

#define __HOOK_DEFINE(SPACE, qualifier, is_noted) \
    __HOOK_HOT qualifier void* __hook_access_##SPACE( \
        __hook_context hook, const volatile qualifier void* pointer, size_t first, size_t bytes, __hook_object object, uint access, uint how \
    ) { \
        size_t address = __HOOK_ADDRESS_##SPACE(pointer) + first; \
        object = __hook_resolve(hook.known, object, __HOOK_##SPACE, address); \
        size_t offset = address - object.start; \
        bool is_shared = is_noted && object.space == __HOOK_GLOBAL; \
        if (is_shared && !(how & __HOOK_IS_LOOSE) && offset < object.size && bytes <= object.size - offset) \
            __hook_note(hook, object.first + offset, bytes, access, how); \
        return (qualifier void*)pointer; \
    }
__HOOK_DEFINE(GLOBAL, __global, true)
__HOOK_DEFINE(CONSTANT, __constant, false)
__HOOK_DEFINE(LOCAL, __local, false)
__HOOK_DEFINE(PLAIN, , __HOOK_HAS_GENERIC)

#define __HOOK_ACCESS(space, pointer, first, bytes, object, access, how, is_refused) \
    __hook_access_##space(__hook, pointer, first, bytes, object, access, (how) & ~__HOOK_IGNORED_##access)
#define __HOOK_SPAN(space, pointer, bytes, count, stride, object, access, how) true
#define __HOOK_INDEX(index, length, access, how) false
#define __HOOK_MAY_WRITE(space, pointer) true
#define __HOOK_PARAMETER(number)
#define __HOOK_PARAMETERS __global uint* __hook_notes, __global uint* __hook_found
#define __HOOK_KERNEL
#define __HOOK_END
#define __HOOK_BEGIN \
    uint __hook_group = get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2)); \
    __hook_known __hook_objects; \
    __hook_objects.count = 0; \
    __hook_context __hook = {__hook_notes, __hook_found, (__hook_group + 1) * __HOOK_WRITER, &__hook_objects};
