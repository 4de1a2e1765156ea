"""Sharpens an image, with a mistake that each driver hides or shows in its own way. docs/compare.md finds it."""

import numpy as np
import pyopencl as cl

SOURCE = """kernel void blur(const global float* from, global float* to, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    const global float* row = from + y * width;
    to[y * width + x] = (row[max(x - 1, 0)] + row[x] + row[min(x + 1, width - 1)]) / 3;
}

kernel void sharpen(const global float* image, const global float* blurred, global float* out, int width) {
    int at = get_global_id(1) * width + get_global_id(0);
    float edge = blurred[at + width] - blurred[at];
    out[at] = image[at] + 2 * (image[at] - blurred[at]) + edge;
}
"""


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, SOURCE).build()
    height, width = 96, 128
    y, x = np.mgrid[:height, :width]
    image = (np.sin(x / 9) * np.cos(y / 7)).astype(np.float32)
    source = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=image)
    blurred, out = (cl.Buffer(context, cl.mem_flags.READ_WRITE, image.nbytes) for _ in range(2))
    program.blur(queue, (width, height), None, source, blurred, np.int32(width))
    program.sharpen(queue, (width, height), None, source, blurred, out, np.int32(width))
    cl.enqueue_copy(queue, image, out)
    print(f"The brightest pixel is {image.max():.3f}")


if __name__ == "__main__":
    main()
