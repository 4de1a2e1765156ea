// Multiplies two square matrices with CLBlast, ten times: gemm SIDE
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char** words) {
    size_t side = count > 1 ? strtoul(words[1], NULL, 10) : 256, bytes = side * side * sizeof(float);
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

    float* host = malloc(bytes);
    cl_mem matrices[3];
    for (int matrix = 0; matrix < 3; matrix++) {
        for (size_t i = 0; i < side * side; i++) host[i] = rand() / (float)RAND_MAX - 0.5f;
        matrices[matrix] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host, NULL);
    }
    for (int run = 0; run < 10; run++) {
        if (CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, side, side, side, 1,
                         matrices[0], 0, side, matrices[1], 0, side, 0, matrices[2], 0, side, &queue, NULL)) return 1;
    }
    if (clEnqueueReadBuffer(queue, matrices[2], CL_TRUE, 0, bytes, host, 0, NULL, NULL)) return 1;
    printf("%.9g\n", host[side * side - 1]);
}
