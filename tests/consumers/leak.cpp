// Leaks a buffer through the C++ bindings, and launches a kernel whose name is mangled.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
#include <cstdio>

namespace solver {
template <typename T> __attribute__((noinline)) void prepare(const cl::Context &context) {
    new cl::Buffer(context, CL_MEM_READ_WRITE, 1000 * sizeof(T)); const int line = __LINE__;
    std::printf("%d\n", line);
}
} // namespace solver

int main() {
    cl::Context context(CL_DEVICE_TYPE_DEFAULT);
    solver::prepare<float>(context);

    cl::Program program(context, "kernel void _ZTSN6solver5RelaxIfEE() {}", true);
    cl::CommandQueue queue(context);
    queue.enqueueNDRangeKernel(cl::Kernel(program, "_ZTSN6solver5RelaxIfEE"), cl::NullRange, 1);
    return queue.finish();
}
