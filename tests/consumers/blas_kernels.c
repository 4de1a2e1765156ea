// Times ten of CLBlast's kernels, and prints each one's median in milliseconds.
//
// `blas_kernels SIDE WARM_UP_MS RUNS [watched]`. If it is watched, the program has a second queue and each buffer
// has an end that nothing writes, so `clprobe sanitize` can leave out none of its checks.

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char *const NAMES[] = {
    "gemm", "small gemm", "gemv", "transposed gemv", "ger", "axpy", "dot", "amax", "transpose", "im2col",
};

static cl_command_queue queue;
static cl_mem a, b, c;

static CLBlastStatusCode run(int kernel, size_t n) {
    const CLBlastLayout columns = CLBlastLayoutColMajor;
    const CLBlastTranspose no = CLBlastTransposeNo, yes = CLBlastTransposeYes;
    const size_t half = n / 2, eighth = n / 8, all = n * n;
    switch (kernel) {
    case 0: return CLBlastSgemm(columns, no, yes, half, half, half, 1, a, 0, half, b, 0, half, 0, c, 0, half, &queue, NULL);
    case 1: return CLBlastSgemm(columns, no, no, eighth / 2, eighth / 2, eighth, 1, a, 0, n, b, 0, n, 0, c, 0, n, &queue, NULL);
    case 2: return CLBlastSgemv(columns, no, n, n, 1, a, 0, n, b, 0, 1, 0, c, 0, 1, &queue, NULL);
    case 3: return CLBlastSgemv(columns, yes, n, n, 1, a, 0, n, b, 0, 1, 0, c, 0, 1, &queue, NULL);
    case 4: return CLBlastSger(columns, n, n, 1, a, 0, 1, b, 0, 1, c, 0, n, &queue, NULL);
    case 5: return CLBlastSaxpy(all, 2, a, 0, 1, c, 0, 1, &queue, NULL);
    case 6: return CLBlastSdot(all, c, 0, a, 0, 1, b, 0, 1, &queue, NULL);
    case 7: return CLBlastiSamax(all, c, 0, a, 0, 1, &queue, NULL);
    case 8: return CLBlastSomatcopy(columns, yes, n, n, 1, a, 0, n, c, 0, n, &queue, NULL);
    default: return CLBlastSim2col(CLBlastKernelModeCrossCorrelation, 4, eighth, eighth, 3, 3, 1, 1, 1, 1, 1, 1, a, 0, c, 0, &queue, NULL);
    }
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int by_size(const void *one, const void *other) {
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

int main(int count, char **words) {
    if (count < 4) return 2;
    const size_t n = atoi(words[1]), warm_ms = atoi(words[2]), runs = atoi(words[3]), bytes = n * n * sizeof(float);
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    if (count > 4) clCreateCommandQueue(context, device, 0, NULL);

    float *numbers = malloc(bytes);
    for (size_t index = 0; index < n * n; index++) numbers[index] = index % 7;
    cl_mem *buffers[] = {&a, &b, &c};
    for (int index = 0; index < 3; index++) {
        *buffers[index] = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes + (count > 4 ? 4 : 0), NULL, NULL);
        if (clEnqueueWriteBuffer(queue, *buffers[index], CL_TRUE, 0, bytes, numbers, 0, NULL, NULL)) return 1;
    }
    double *times = calloc(runs, sizeof *times);
    for (int kernel = 0; kernel < 10; kernel++) {
        // The first run builds the kernel, and `clprobe sanitize` builds it again once it has run for a while.
        if (run(kernel, n) || clFinish(queue)) return 1;
        for (const double end = now_ms() + warm_ms; now_ms() < end;) {
            if (run(kernel, n) || clFinish(queue)) return 1;
        }
        for (size_t turn = 0; turn < runs; turn++) {
            const double began = now_ms();
            if (run(kernel, n) || clFinish(queue)) return 1;
            times[turn] = now_ms() - began;
        }
        qsort(times, runs, sizeof *times, by_size);
        printf("%s\t%.3f\n", NAMES[kernel], times[runs / 2]);
    }
    return 0;
}
