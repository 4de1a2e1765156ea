"""Solves Laplace's equation by Jacobi's method. docs/python.md traces it, and makes it faster."""

import sys

import numpy as np
import nvtx
import pyopencl as cl

SOURCE = """
kernel void relax(global const float* old, global float* new, global int* has_changed) {
    int x = get_global_id(0) + 1, y = get_global_id(1) + 1, side = get_global_size(0) + 2;
    int at = y * side + x;
    new[at] = (old[at - 1] + old[at + 1] + old[at - side] + old[at + side]) / 4;
    if (fabs(new[at] - old[at]) > 1e-7f) *has_changed = 1;
}
"""
SIDE = 130
STEPS_PER_CHECK = int(sys.argv[1]) if len(sys.argv) > 1 else 1

with nvtx.annotate("set up"):
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    relax = cl.Kernel(cl.Program(context, SOURCE).build(), "relax")
    plate = np.zeros((SIDE, SIDE), np.float32)
    plate[0] = 1
    flags = cl.mem_flags.COPY_HOST_PTR
    old, new = (cl.Buffer(context, flags, hostbuf=plate) for _ in range(2))
    has_changed = np.ones(1, np.int32)
    flag = cl.Buffer(context, flags, hostbuf=has_changed)

with nvtx.annotate("solve"):
    while has_changed[0]:
        cl.enqueue_fill_buffer(queue, flag, np.int32(0), 0, 4)
        for _ in range(STEPS_PER_CHECK):
            relax(queue, (SIDE - 2, SIDE - 2), None, old, new, flag)
            old, new = new, old
        cl.enqueue_copy(queue, has_changed, flag)

cl.enqueue_copy(queue, plate, old)
print(f"the centre has {plate[SIDE // 2, SIDE // 2]:.3f}")
