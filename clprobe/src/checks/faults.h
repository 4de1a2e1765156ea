// Leaves a fault in the launch's state, where the layer reads it.

// A pointer that cannot be followed may be harmless, so it must not hide a later fault.
#define __HOOK_GRAVITY(fault) ((fault) == __HOOK_UNFOLLOWED ? 1 : 2)

// Counts faults in the slot of their sort. The first work-item to get there leaves its details.
__HOOK_COLD void __hook_report(
    __global uint* state, ulong work_item, uint access, uint fault, ulong id_and_unit, long offset, ulong bytes, ulong size
) {
    uint id = (uint)id_and_unit, key = ((access << 8 | (id < 255 ? id : 255)) << 4 | fault) + 1;
    state[__HOOK_HAS_FAULTS] = __HOOK_GRAVITY(fault >> 1);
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
    if (__HOOK_ONLY_FIRST && hook.state[__HOOK_HAS_FAULTS] >= __HOOK_GRAVITY(fault)) return;
    ulong id_and_unit = (ulong)object.unit << 32 | object.id;
    __hook_report(hook.state, hook.work_item, access, fault << 1 | is_write, id_and_unit, (ptrdiff_t)offset, bytes, object.size);
}
