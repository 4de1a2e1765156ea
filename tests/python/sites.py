"""Makes OpenCL buffers from many kinds of place, and prints the site that a trace should give each.

A buffer is known by its size. The script needs no package, so any version of Python runs it. ctypes
releases the GIL around each call.
"""

from __future__ import annotations

import asyncio
import ctypes
import json
import pathlib
import sys
import threading
from collections.abc import Iterator
from typing import Any

HELPER = """
def create(cl, context, size):
    return cl.clCreateBuffer(context, 0, size, None, None)
"""

cl = ctypes.CDLL("libOpenCL.so.1")
cl.clCreateContext.restype = ctypes.c_void_p
cl.clCreateBuffer.argtypes = [ctypes.c_size_t] * 3 + [ctypes.c_void_p] * 2
platform, device = ctypes.c_void_p(), ctypes.c_void_p()
cl.clGetPlatformIDs(1, ctypes.byref(platform), None)
cl.clGetDeviceIDs(platform, ctypes.c_uint64(0xFFFFFFFF), 1, ctypes.byref(device), None)
context = cl.clCreateContext(None, 1, ctypes.byref(device), None, None, None)

package = pathlib.Path("site-packages").absolute()
package.mkdir(exist_ok=True)
(package / "installed.py").write_text(HELPER)
sys.path.insert(0, str(package))
installed = __import__("installed")

sizes: dict[tuple[str, str, int], int] = {}
lock = threading.Lock()


def here() -> int:
    """The size that stands for the caller's place, as Python itself gives that place."""
    frame = sys._getframe(1)
    place = (frame.f_code.co_filename, frame.f_code.co_name, frame.f_lineno)
    with lock:
        return sizes.setdefault(place, 1000 + len(sizes))


def in_a_hot_loop() -> None:
    for index in range(300):
        if index % 2:
            cl.clCreateBuffer(context, 0, here(), None, None)
        else:
            installed.create(cl, context, here())


def in_a_generator() -> Iterator[int]:
    yield cl.clCreateBuffer(context, 0, here(), None, None)
    yield from (installed.create(cl, context, here()) for _ in range(2))


async def in_a_coroutine() -> None:
    await asyncio.sleep(0)
    installed.create(cl, context, here())


class Solver:
    def __init__(self) -> None:
        installed.create(cl, context, here())


def in_code_that_is_freed() -> None:
    """Each round's code object is likely to get the address of the one before it."""
    for lines, name in enumerate(["plain", "größe", "размер", "\U00020000"] * 50):
        source = "\n" * lines + f"def {name}(): installed.create(cl, context, here())\n{name}()"
        names: dict[str, Any] = dict(globals())
        exec(compile(source, f"{name}.py", "exec"), names)
        names.clear()


def after_a_long_jump() -> None:
    call = "installed.create(cl, context, here())"
    source = "for _ in 1, 2:\n" + " x = 1\n" * 400 + "\n" * 700 + f" {call}\n{call}"
    exec(compile(source, "long.py", "exec"), dict(globals()))


cl.clCreateBuffer(context, 0, here(), None, None)
threads = [threading.Thread(target=in_a_hot_loop) for _ in range(4)]
for thread in threads:
    thread.start()
list(in_a_generator())
asyncio.run(in_a_coroutine())
for _ in range(300):
    Solver()
in_code_that_is_freed()
after_a_long_jump()
for thread in threads:
    thread.join()
print(json.dumps([[size, *place] for place, size in sizes.items()]))
