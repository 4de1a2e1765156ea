"""An ordinary pyopencl program, which launches one kernel 100 times."""

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
kernel void saxpy(global float* y, global const float* x, float a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
saxpy = cl.Program(context, SOURCE).build().saxpy
x = cl.array.to_device(queue, np.ones(1 << 20, np.float32))
y = cl.array.zeros_like(x)
for _ in range(100):
    saxpy(queue, x.shape, None, y.data, x.data, np.float32(2))
assert (y.get() == 200).all()
