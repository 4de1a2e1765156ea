"""Launches an empty kernel in a loop, and prints this thread's CPU time for that in nanoseconds."""

import sys
import time

import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
kernel = cl.Kernel(cl.Program(context, "kernel void nothing() {}").build(), "nothing")


def launch(count: int) -> None:
    for _ in range(count):
        kernel(queue, (1,), None)
    queue.finish()


launch(1000)
began = time.thread_time_ns()
for _ in range(int(sys.argv[1])):
    launch(1000)
print(time.thread_time_ns() - began)
