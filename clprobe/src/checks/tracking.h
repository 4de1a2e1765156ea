// Notes which bytes have been written, and which bytes this launch touches.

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
