"""Sorts scores and finds their running total with pyopencl's arrays."""

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyopencl.algorithm import RadixSort

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
points = np.random.default_rng(1).integers(0, 100, 100_000, dtype=np.int32)
scores = 2 * cl.array.to_device(queue, points) + 1
sort = RadixSort(context, "int *scores", key_expr="scores[i]", sort_arg_names=["scores"])
(ranked,), _ = sort(scores, key_bits=8)
totals = cl.array.cumsum(ranked).get()
print("The lower half has", totals[len(totals) // 2], "of", totals[-1], "points")
