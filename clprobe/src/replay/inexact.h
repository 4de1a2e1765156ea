// Makes built-in functions as wrong as the specification lets them be. `experiments.rs` wraps each function
// in one of these macros, and defines `__DIMENSIONS` and `__SEED_SHIFT`.

#pragma OPENCL FP_CONTRACT OFF

// Each run errs in other directions. Its seed comes in the high bits of the third global offset, where it needs
// no further build and no argument. The kernel sees its launch without the seed.
static inline int __seed(void) { return get_global_offset(2) >> __SEED_SHIFT; }
static inline size_t __added(uint axis) { return axis == 2 ? (size_t)__seed() << __SEED_SHIFT : 0; }
static inline size_t __global_id(uint axis) { return get_global_id(axis) - __added(axis); }
static inline size_t __global_offset(uint axis) { return get_global_offset(axis) - __added(axis); }
#define get_global_id __global_id
#define get_global_offset __global_offset
#define get_work_dim() __DIMENSIONS

// `error` is a share of the result, and may use `__unit`, which is the last place of a 1 of the result's type.
// No wrapped function is called here, since its macro would not end.
#define __WRONG(call, error, absolute) ({ \
    __auto_type __result = call; \
    typedef __typeof__(__result) __type; \
    __type __size = fabs(__result), __whole; \
    __typeof__(ilogb(__size)) __exponent; \
    __type __digits = fmax(frexp(__size, &__exponent), (__type)0.5f); \
    __type __unit = nextafter((__type)1, (__type)2) - 1; \
    __type __chance = fract(__digits * (__type)(50021 + 1237 * __seed()), &__whole); \
    __chance = fract(__chance + (__type)(0.382f * __seed()), &__whole) - (__type)0.5f; \
    __type __error = (__chance + copysign((__type)0.5f, __chance)) * (error); \
    __result * (1 + __error) + (absolute) * __error; })

// Functions of full precision may be wrong by 16 units at most, and nearly all by 4 or fewer.
#define __INEXACT(call) __WRONG(call, 4 * __unit, 0)

// The others keep about half of their digits. With a comparison's margin, that covers the 8,192 units of `half_`.
#define __HALF_THE_DIGITS ldexp((__type)1, (ilogb(__unit) - 1) / 2)
#define __APPROXIMATE(call) __WRONG(call, __HALF_THE_DIGITS, 0)
#define __APPROXIMATE_NEAR_ZERO(call) __WRONG(call, __HALF_THE_DIGITS, (__type)0.5f)

// A channel is rounded to within 0.6 of a step, so a value near the middle of two steps may become either.
#define __STEP(type) ( \
    type == CLK_UNORM_INT8 ? 1.0f / 255 : type == CLK_SNORM_INT8 ? 1.0f / 127 : \
    type == CLK_UNORM_INT16 ? 1.0f / 65535 : type == CLK_SNORM_INT16 ? 1.0f / 32767 : 0.0f)
#define __PIXEL(image, colour) ((colour) + (__seed() % 2 ? 0.11f : -0.11f) * __STEP(get_image_channel_data_type(image)))
#ifdef write_imagef
#define _cl_write_imagef(image, place, colour) _cl_write_imagef(image, place, __PIXEL(image, colour))
#else
#define write_imagef(image, place, colour) write_imagef(image, place, __PIXEL(image, colour))
#endif
