// cl-runtime asks the compiler what the types of kernels' parameters are.

#pragma clang diagnostic ignored "-Weverything"

// Every function of the user's becomes internal. Nothing calls one, so the compiler only parses
// them. The options may have defined the pragma's words as macros.
#pragma push_macro("push")
#pragma push_macro("apply_to")
#pragma push_macro("function")
#undef push
#undef apply_to
#undef function
#pragma clang attribute push(__attribute__((__internal_linkage__)), apply_to = function)
#pragma pop_macro("push")
#pragma pop_macro("apply_to")
#pragma pop_macro("function")

// A built-in function cannot become internal, so a source that declares one again must get a
// function of its own.
#define overloadable __overloadable__
#define __overloadable__ __overloadable__, __enable_if__(1, "")

// OpenCL C 1.1 has no `printf`, and NVIDIA's compiler refuses a variadic macro in it.
#if __OPENCL_C_VERSION__ >= 120
#undef printf
#define printf(...) __cl_runtime_printf()
int __cl_runtime_printf(void);
#endif

