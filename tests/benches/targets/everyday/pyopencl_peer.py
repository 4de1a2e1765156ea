"""pyopencl's way to do each job. The arguments name a platform and its device.

Each line of the input is a request, and gets one number as its reply:

    prepare JOB NUMBER...   sets up and checks a job, and tells how many of its calls work
    time COUNT              does the job so many times, and tells the nanoseconds
"""

import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

try:
    import numpy as np
    import pyopencl as cl
    from numpy.typing import NDArray
except ImportError as error:
    print(error)
    sys.exit()

Operation = Callable[[], Any]
RoundTrip = tuple[Operation, Operation]

PIXEL_BYTES = 4
READ_WRITE = cl.mem_flags.READ_WRITE

warnings.simplefilter("ignore")
devices = [
    device
    for platform in cl.get_platforms()
    for device in platform.get_devices()
    if [platform.name.strip(), device.name.strip()] == [name.strip() for name in sys.argv[1:]]
]
if not devices:
    print("it does not find the device")
    sys.exit()
context = cl.Context(devices[:1])
queue = cl.CommandQueue(context)


class Jobs:
    """The jobs of one size. A round trip gives its write and its read, and a life its tail."""

    def __init__(self, width: int, height: int) -> None:
        self.shape = (width, height)
        self.size = width * height * PIXEL_BYTES
        period = np.arange(1, 252, dtype=np.uint8)
        self.pattern = np.tile(period, self.size // len(period) + 1)[: self.size]
        self.host = self.pattern.copy()
        self.tail = np.zeros(PIXEL_BYTES, np.uint8)

    def checked(self, job: str, direction: str) -> Operation:
        if not direction:
            life: Operation = getattr(self, job)()
            life()
            assert np.array_equal(self.tail, self.pattern[-PIXEL_BYTES:]), job
            return life
        trip: RoundTrip = getattr(self, job)()
        write, read = trip
        write()
        self.host.fill(0)
        read()
        assert np.array_equal(self.host, self.pattern), job
        return write if direction == "write" else read

    def new_image(self, pixels: NDArray[np.uint8]) -> cl.Image:
        rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
        create = getattr(cl, "create_image", cl.Image)
        flags = READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        return create(context, flags, rgba, shape=self.shape, hostbuf=pixels)

    def copies(self, memory: Any, **place: Any) -> RoundTrip:
        return (
            lambda: cl.enqueue_copy(queue, memory, self.host, **place),
            lambda: cl.enqueue_copy(queue, self.host, memory, **place),
        )

    def map(self) -> RoundTrip:
        buffer = cl.Buffer(context, READ_WRITE, self.size)

        def mapped(flags: int) -> Any:
            return cl.enqueue_map_buffer(queue, buffer, flags, 0, self.size, np.uint8)[0]

        def write() -> None:
            array = mapped(cl.map_flags.WRITE_INVALIDATE_REGION)
            array[:] = self.host
            array.base.release(queue)

        def read() -> None:
            array = mapped(cl.map_flags.READ)
            self.host[:] = array
            array.base.release(queue)

        return write, read

    def image_life(self) -> Operation:
        last = tuple(side - 1 for side in self.shape)
        return lambda: cl.enqueue_copy(
            queue, self.tail, self.new_image(self.host), origin=last, region=(1, 1)
        )

    def image(self) -> RoundTrip:
        image = self.new_image(np.zeros_like(self.host))
        return self.copies(image, origin=(0, 0), region=self.shape)

    def rect(self) -> RoundTrip:
        row, rows = self.shape[0] * PIXEL_BYTES, self.shape[1]
        return self.copies(
            cl.Buffer(context, READ_WRITE, 2 * self.size),
            buffer_origin=(row, 0),
            host_origin=(0, 0),
            region=(row, rows),
            buffer_pitches=(2 * row,),
            host_pitches=(row,),
        )

    def svm_life(self) -> Operation:
        def live() -> None:
            array = cl.csvm_empty(context, self.size, np.uint8)
            cl.enqueue_copy(queue, cl.SVM(array), self.host)
            cl.enqueue_copy(queue, self.tail, cl.SVM(array[-PIXEL_BYTES:]))

        return live

    def svm_map(self) -> RoundTrip:
        memory = cl.SVM(cl.csvm_empty(context, self.size, np.uint8))

        def write() -> None:
            with memory.map(queue, flags=cl.map_flags.WRITE_INVALIDATE_REGION) as array:
                array[:] = self.host

        def read() -> None:
            with memory.map_ro(queue) as array:
                self.host[:] = array

        return write, read

    def svm(self) -> RoundTrip:
        return self.copies(cl.SVM(cl.csvm_empty(context, self.size, np.uint8)))

    def awaited(self) -> RoundTrip:
        write, read = self.copies(cl.Buffer(context, READ_WRITE, self.size), is_blocking=False)
        return lambda: write().wait(), lambda: read().wait()

    def sub_buffer_life(self) -> Operation:
        flags = READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        both_halves = np.concatenate([np.zeros_like(self.host), self.host])
        parent = cl.Buffer(context, flags, hostbuf=both_halves)
        # The offset's keyword has changed between releases.
        keyword = "src_offset" if cl.VERSION >= (2022, 2) else "device_offset"
        place = {keyword: self.size - PIXEL_BYTES}
        return lambda: cl.enqueue_copy(
            queue, self.tail, parent.get_sub_region(self.size, self.size), **place
        )


def object_of(kind: str) -> Any:
    def program() -> cl.Program:
        return cl.Program(context, "kernel void nothing() {}").build(cache_dir=False)

    makers: dict[str, Operation] = {
        "platform": lambda: devices[0].platform,
        "device": lambda: devices[0],
        "context": lambda: context,
        "queue": lambda: queue,
        "buffer": lambda: cl.Buffer(context, READ_WRITE, 4096),
        "event": lambda: cl.enqueue_marker(queue),
        "image": lambda: Jobs(32, 32).new_image(np.zeros(4096, np.uint8)),
        "sampler": lambda: cl.Sampler(
            context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST
        ),
        "program": program,
        "kernel": lambda: cl.Kernel(program(), "nothing"),
    }
    return makers[kind]()


def queries(kind: str, ids: list[int]) -> tuple[Operation, int]:
    """Gathers the answers to the queries that pyopencl knows, and counts those."""
    subject = object_of(kind)
    getters = [subject.get_info] + ([subject.get_image_info] if kind == "image" else [])

    def answers(get: Callable[[int], Any], query: int) -> bool:
        try:
            get(query)
        except (cl.Error, TypeError):
            return False
        return True

    known = [(get, query) for query in ids for get in getters if answers(get, query)]
    return lambda: [get(query) for get, query in known], len(known)


def serve() -> None:
    print("ready", flush=True)
    for line in sys.stdin:
        verb, subject, *words = line.split()
        if verb == "prepare":
            job, _, variant = subject.partition(".")
            numbers = [int(word) for word in words]
            if job == "properties":
                operation, reply = queries(variant, numbers)
            else:
                operation, reply = Jobs(*numbers).checked(job, variant), 1
            queue.finish()
        else:
            start = time.perf_counter_ns()
            for _ in range(int(subject)):
                operation()
            if job != "properties":
                queue.finish()
            reply = time.perf_counter_ns() - start
        print(reply, flush=True)


serve()
