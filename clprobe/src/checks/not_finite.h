// Finds writes of NaNs and infinities.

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
