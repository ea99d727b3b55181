"""Streams, graphs and devices."""

import contextlib
import functools

import lanewise as lw
import numpy as np
import pytest
from kinds import MAKERS, assert_same


class PyTorchStreams:
    def __init__(self):
        self.kind = MAKERS["torch_gpu"]()
        self.cuda = self.kind.module.cuda

    def new_stream(self):
        stream = self.cuda.Stream()
        return stream, self.cuda.stream(stream)

    def is_idle(self, stream):
        return stream.query()

    def stall(self):
        self.cuda._sleep(10**9)

    @contextlib.contextmanager
    def capture(self):
        graph = self.cuda.CUDAGraph()
        with self.cuda.graph(graph):
            yield
        self.replay = graph.replay


class CuPyStreams:
    def __init__(self):
        self.kind = MAKERS["cupy_gpu"]()
        self.cupy = self.kind.module
        source = (
            'extern "C" __global__ void f() { for (auto t = clock64(); clock64() - t < 1e9;); }'
        )
        self.stall = functools.partial(self.cupy.RawKernel(source, "f"), (1,), (1,), ())

    def new_stream(self):
        stream = self.cupy.cuda.Stream(non_blocking=True)
        return stream, stream

    def is_idle(self, stream):
        return stream.done

    @contextlib.contextmanager
    def capture(self):
        self.pool = self.cupy.cuda.MemoryPool()
        allocator = self.cupy.cuda.using_allocator(self.pool.malloc)
        with allocator, self.cupy.cuda.Stream(non_blocking=True) as self.captured_on:
            self.captured_on.begin_capture()
            try:
                yield
            finally:
                self.replay = self.captured_on.end_capture().launch


@pytest.fixture(params=[PyTorchStreams, CuPyStreams])
def streams(request):
    return request.param()


VALUES = (np.arange(300 * 400) % 7).astype(np.float32).reshape(300, 400)
CUTS = np.array([0, 5, 5, 90])


def every_function(a, cuts):
    return [
        lw.take(a, cuts, 1, mode="clip"),
        lw.flip(a.T),
        lw.sum(a),
        lw.exact_sum(a, 0),
        lw.max(a[::2], 1),
        lw.argmin(a, 0),
        lw.sum(a > 2, 1),
        lw.segment_sum(a[0], cuts, mode="clip"),
        lw.segment_max(a, cuts, mode="clip", axis=1),
        lw.scatter(a, cuts, 2.5, 1, mode="skip"),
        lw.scatter_add(a, cuts, a[:4], 0, mode="skip"),
        lw.bincount(cuts, 91, mode="clip"),
        lw.bag_sum(a, cuts, cuts // 30, a[0, :4], mode="skip"),
    ]


def assert_results_of(values, kind, results):
    for got, expected in zip(results, every_function(values, CUTS), strict=True):
        assert_same(kind, got, expected)


def test_work_queues_on_the_current_stream_and_does_not_wait(streams):
    a, later, cuts = (streams.kind.of(one) for one in (VALUES * 0, VALUES, CUTS))
    stream, entered = streams.new_stream()
    with entered:
        every_function(a + later, cuts)  # loading a kernel may wait for the GPU
        a += a
        streams.stall()
        a += later
        results = every_function(a, cuts)
        assert not streams.is_idle(stream)
        assert_results_of(VALUES, streams.kind, results)


def test_a_graph_replays_on_new_values(streams):
    a, cuts = streams.kind.of(VALUES), streams.kind.of(CUTS)
    every_function(a, cuts)
    with streams.capture():
        results = every_function(a, cuts)
    for factor in (2, -3):
        a[...] = streams.kind.of(VALUES * factor)
        streams.replay()
        assert_results_of(VALUES * factor, streams.kind, results)


def test_what_must_wait_refuses_a_capture_and_leaves_it_whole(streams):
    a, cuts = streams.kind.of(VALUES), streams.kind.of(CUTS)
    with streams.capture():
        for call, advice in (
            (lambda: lw.take(a, cuts), "use 'wrap' or 'clip' or 'fill'"),
            (lambda: lw.segment_sum(a[0], cuts), "use 'clip'"),
            (lambda: lw.take(a, [1], mode="clip"), "pass an array that is there"),
            (lambda: lw.scatter(a, cuts, [1, 2, 3, 4], mode="clip"), "pass an array that is there"),
            (lambda: lw.ExactAccumulator().add(a), "use exact_sum"),
        ):
            with pytest.raises(RuntimeError, match=f"being captured.*{advice}"):
                call()
        total = lw.sum(a)
    streams.replay()
    assert float(total) == VALUES.sum()


def test_devices_and_frameworks_do_not_mix():
    torch, cupy = MAKERS["torch_gpu"](), MAKERS["cupy_gpu"]()
    a = torch.of(VALUES)
    with pytest.raises(ValueError, match="`indices` is on the CPU, but `a` is on GPU 0; move"):
        lw.take(a, torch.of(CUTS).cpu())
    with pytest.raises(ValueError, match="`out` is on GPU 0, but `a` is on the CPU"):
        lw.flip(a.cpu(), out=a)
    with pytest.raises(TypeError, match="CuPy array, but `a` is a PyTorch one"):
        lw.take(a, cupy.of(CUTS))
    assert lw.sum(a.cpu().pin_memory()).device.type == "cpu"
