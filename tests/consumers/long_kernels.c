// A program whose time is in kernels of a millisecond or more, to time `clprobe compare`.
//
// `long_kernels WORK SIZE STEPS [PLATFORM]`. The work is `bodies`, `product` or `stencil`, from the most arithmetic
// for each byte to the least. Each step reads the results of the step before.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *SOURCE =
    "kernel void bodies(const global float4* from, global float4* to, const global float* fixed, int n) {\n"
    "    float4 own = from[get_global_id(0)], pull = 0;\n"
    "    for (int i = 0; i < n; i++) {\n"
    "        float4 way = from[i] - own;\n"
    "        float inverse = rsqrt(dot(way, way) + 0.01f);\n"
    "        pull += way * (fixed[i] * inverse * inverse * inverse);\n"
    "    }\n"
    "    to[get_global_id(0)] = own + pull * (0.001f / n);\n"
    "}\n"
    "kernel void product(const global float* from, global float* to, const global float* fixed, int n) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    float sum = 0;\n"
    "    for (int k = 0; k < n; k++) sum += fixed[y * n + k] * from[k * n + x];\n"
    "    to[y * n + x] = sum * 2 / n;\n"
    "}\n"
    "kernel void stencil(const global float* from, global float* to, const global float* fixed, int n) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    float sum = from[y * n + max(x - 1, 0)] + from[y * n + min(x + 1, n - 1)];\n"
    "    sum += from[max(y - 1, 0) * n + x] + from[min(y + 1, n - 1) * n + x];\n"
    "    to[y * n + x] = 0.24f * sum + 0.04f * fixed[y * n + x];\n"
    "}\n";

static void check(cl_int status) {
    if (status != CL_SUCCESS) fprintf(stderr, "status %d\n", status), exit(2);
}

static cl_device_id device_of(const char *words) {
    cl_platform_id platforms[16];
    cl_device_id device;
    cl_uint count;
    char name[256];
    check(clGetPlatformIDs(16, platforms, &count));
    for (cl_uint index = 0; index < count && index < 16; index++) {
        check(clGetPlatformInfo(platforms[index], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if (strstr(name, words) && !clGetDeviceIDs(platforms[index], CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return device;
    }
    check(CL_DEVICE_NOT_FOUND);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc < 4) return fputs("give the work, its size and the number of steps\n", stderr), 2;
    cl_int status, n = atoi(argv[2]), is_line = !strcmp(argv[1], "bodies");
    size_t global[] = {n, n}, local[] = {is_line ? 64 : 16, 16}, count = (size_t)n * (is_line ? 4 : n);
    float *numbers = malloc(4 * count);
    for (size_t index = 0; index < count; index++) numbers[index] = rand() / (float)RAND_MAX;

    cl_device_id device = device_of(argc > 4 ? argv[4] : "");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, &status);
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, argv[1], &status);
    cl_mem buffers[3];
    for (int index = 0; index < 3; index++) buffers[index] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * count, numbers, &status);
    check(clSetKernelArg(kernel, 2, sizeof(cl_mem), &buffers[2]));
    check(clSetKernelArg(kernel, 3, sizeof n, &n));
    int steps = atoi(argv[3]);
    for (int step = 0; step < steps; step++) {
        check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[step % 2]));
        check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[1 - step % 2]));
        check(clEnqueueNDRangeKernel(queue, kernel, is_line ? 1 : 2, NULL, global, local, 0, NULL, NULL));
    }
    check(clEnqueueReadBuffer(queue, buffers[steps % 2], CL_TRUE, 0, 4 * count, numbers, 0, NULL, NULL));
    printf("%g\n", numbers[count / 2]);
}
