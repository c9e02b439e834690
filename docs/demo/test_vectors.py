"""The demo's test suite, which stands where a project's own would."""

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest

SOURCE = "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }"


@pytest.fixture(scope="module")
def queue() -> cl.CommandQueue:
    return cl.CommandQueue(cl.create_some_context(interactive=False))


@pytest.fixture(scope="module")
def twice(queue: cl.CommandQueue) -> cl.Kernel:
    return cl.Program(queue.context, SOURCE).build().twice


@pytest.mark.parametrize("dtype", ["int8", "float32", "float64"])
def test_round_trip(queue: cl.CommandQueue, dtype: str) -> None:
    sent = np.arange(100, dtype=dtype)
    assert (cl.array.to_device(queue, sent).get() == sent).all()


@pytest.mark.parametrize("group", [2, 64])
def test_twice(queue: cl.CommandQueue, twice: cl.Kernel, group: int) -> None:
    sent = np.arange(256, dtype="float32")
    on_device = cl.array.to_device(queue, sent)
    twice(queue, sent.shape, (group,), on_device.data)
    assert (on_device.get() == 2 * sent).all()
