

#pragma clang diagnostic ignored "-Weverything"
#undef pop
#undef enable
#undef extern
#pragma clang attribute pop

#define __cl_runtime_is __builtin_types_compatible_p

// An enumeration is compatible with the integer under it, and with no other enumeration.
enum __cl_runtime_unsigned { __cl_runtime_zero };
enum __cl_runtime_signed { __cl_runtime_negative = -1 };
#define __cl_runtime_is_enum(T) \
    (__cl_runtime_is(T, enum __cl_runtime_unsigned) != __cl_runtime_is(T, uint) || \
     __cl_runtime_is(T, enum __cl_runtime_signed) != __cl_runtime_is(T, int))

// Some built-in types can have no objects, so a `char` stands in for those.
#define __cl_runtime_sample(T) \
    *__builtin_choose_expr(__cl_runtime_built_in(T), (__constant char*)0, (__constant T*)0)

// `sizeof` fails on a struct that is never defined, but the size of an object of such a type is
// merely no constant. OpenCL C 1.1 has no `extern` to declare that object with.
#if __OPENCL_C_VERSION__ < 120
#define __cl_runtime_measure(T, object, size) enum { size = sizeof(__cl_runtime_sample(T)) };
#else
#define __cl_runtime_measure(T, object, size) \
    extern __typeof__(__cl_runtime_sample(T)) object; \
    enum { size = __builtin_constant_p(__builtin_object_size(&object, 0)) \
        ? __builtin_object_size(&object, 0) : 0 };
#endif

