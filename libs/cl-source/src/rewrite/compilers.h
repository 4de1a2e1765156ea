// What the hooks must write differently for one compiler or another.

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
