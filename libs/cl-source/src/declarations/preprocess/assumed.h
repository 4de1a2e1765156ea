// What nearly every device defines. The driver never sees this.

#define CL_VERSION_1_0 100
#define CL_VERSION_1_1 110
#define CL_VERSION_1_2 120
#define CL_VERSION_2_0 200
#define CL_VERSION_3_0 300
#define __OPENCL_VERSION__ 300
#define __OPENCL_C_VERSION__ 120
#define __ENDIAN_LITTLE__ 1
#define __IMAGE_SUPPORT__ 1
#define cl_khr_fp64 1
#define __opencl_c_fp64 1

#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MAX_10_EXP 308
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MIN_EXP (-1021)

// A declaration can only ask whether these are defined, so each stands for itself.
#define HUGE_VALF HUGE_VALF
#define HUGE_VAL HUGE_VAL
#define INFINITY INFINITY
#define NAN NAN
#define CLK_LOCAL_MEM_FENCE CLK_LOCAL_MEM_FENCE
#define CLK_GLOBAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE
