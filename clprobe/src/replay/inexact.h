// Makes built-in functions as wrong as the specification lets them be. `experiments.rs` wraps each function
// in one of these macros, and defines `__SIGN` and `__FREQUENCY`, which choose the direction of each error.

#pragma OPENCL FP_CONTRACT OFF

// `error` is a share of the result, and may use `__unit`, which is the result's last place as such a share.
// No wrapped function is called here, since its macro would not end.
#define __WRONG(call, error, absolute) ({ \
    __auto_type __result = call; \
    typedef __typeof__(__result) __type; \
    __type __size = fabs(__result), __whole, __far = (__type)INFINITY; \
    __type __unit = fmin((nextafter(__size, __far) - __size) / __size, (__type)0x1p-10f); \
    __type __chance = fract(__size * __FREQUENCY + logb(__size) * (__type)0.37f, &__whole) - (__type)0.5f; \
    __type __sign = copysign((__type)1, __chance) * __SIGN; \
    __result * (1 + __sign * (error)) + __sign * (absolute) * (error); })

// Functions of full precision may be wrong by 16 units at most, and nearly all by 4 or fewer.
#define __INEXACT(call) __WRONG(call, 4 * __unit, 0)

// The others keep about half of their digits. With a comparison's margin, that covers the 8,192 units of `half_`.
#define __HALF_THE_DIGITS ldexp((__type)1, ilogb(__unit) / 2)
#define __APPROXIMATE(call) __WRONG(call, __HALF_THE_DIGITS, 0)
#define __APPROXIMATE_NEAR_ZERO(call) __WRONG(call, __HALF_THE_DIGITS, (__type)0.5f)

// A channel is rounded to within 0.6 of a step, so a value near the middle of two steps may become either.
#define __STEP(type) ( \
    type == CLK_UNORM_INT8 ? 1.0f / 255 : type == CLK_SNORM_INT8 ? 1.0f / 127 : \
    type == CLK_UNORM_INT16 ? 1.0f / 65535 : type == CLK_SNORM_INT16 ? 1.0f / 32767 : 0.0f)
#define __PIXEL(image, colour) ((colour) + __SIGN * 0.11f * __STEP(get_image_channel_data_type(image)))
#ifdef write_imagef
#define _cl_write_imagef(image, place, colour) _cl_write_imagef(image, place, __PIXEL(image, colour))
#else
#define write_imagef(image, place, colour) write_imagef(image, place, __PIXEL(image, colour))
#endif
