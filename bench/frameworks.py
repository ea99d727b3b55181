"""NumPy, PyTorch, CuPy and cuSPARSE in their best form.

A method named for an operation takes its arrays, output last, and then its axis. It does whatever
can be done beforehand, and returns the call to time.
"""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

Array = Any
Call = Callable[[], Array]


class Framework(ABC):
    version: str

    @abstractmethod
    def array(self, address: int, type: str, shape: list[int]) -> Array: ...

    def use_stream(self, handle: int) -> None:
        assert handle == 0

    def use_threads(self, _count: int) -> None:
        return


def described(interface: str, address: int, type: str, shape: list[int]) -> Any:
    typestr = importlib.import_module("numpy").dtype(type).str
    fields = {"data": (address, False), "typestr": typestr, "shape": tuple(shape), "version": 2}
    return SimpleNamespace(**{f"__{interface}_interface__": fields})


def without_axis(array: Array, axis: int) -> tuple[int, ...]:
    return (*array.shape[:axis], *array.shape[axis + 1 :])


class NumPy(Framework):
    def __init__(self) -> None:
        self.numpy = importlib.import_module("numpy")
        self.version = str(self.numpy.__version__)

    def array(self, address: int, type: str, shape: list[int]) -> Array:
        return self.numpy.asarray(described("array", address, type, shape))

    def sum(self, items: Array, out: Array, axis: int) -> Call:
        out = out.reshape(without_axis(items, axis))
        return lambda: self.numpy.add.reduce(items, axis, out=out)

    def argmin(self, items: Array, _out: Array, axis: int) -> Call:
        return lambda: items.argmin(axis)

    def reverse(self, items: Array, out: Array, axis: int) -> Call:
        flipped = self.numpy.flip(items, axis)
        if self.numpy.may_share_memory(items, out):
            return lambda: flipped.copy()
        return lambda: self.numpy.positive(flipped, out=out)

    def gather(self, table: Array, indices: Array, out: Array, axis: int) -> Call:
        native = indices.astype(self.numpy.intp)  # or it would convert them in every call
        return lambda: table.take(native, axis, out=out, mode="clip")

    def segment_sum(self, values: Array, offsets: Array, out: Array) -> Call:
        starts = offsets[:-1].astype(self.numpy.intp)
        return lambda: self.numpy.add.reduceat(values, starts, out=out)

    def parity_map(self, items: Array) -> Call:
        def call() -> Array:
            items[::2] *= 2
            items[1::2] += 1
            return items

        return call


class PyTorch(Framework):
    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")
        self.version = str(self.torch.__version__)

    def use_stream(self, handle: int) -> None:
        self.torch.cuda.set_stream(self.torch.cuda.ExternalStream(handle))

    def array(self, address: int, type: str, shape: list[int]) -> Array:
        signed = type.replace("uint64", "int64")  # as its sums of unsigned integers are
        return self.torch.as_tensor(described("cuda_array", address, signed, shape))

    def sum(self, items: Array, out: Array, axis: int) -> Call:
        out = out.view(without_axis(items, axis))
        return lambda: self.torch.sum(items, axis, out=out)

    def argmin(self, items: Array, out: Array, axis: int) -> Call:
        out = out.view(without_axis(items, axis))
        return lambda: self.torch.argmin(items, axis, out=out)

    def reverse(self, items: Array, _out: Array, axis: int) -> Call:
        return lambda: items.flip(axis)

    def gather(self, table: Array, indices: Array, out: Array, axis: int) -> Call:
        return lambda: self.torch.index_select(table, axis, indices, out=out)

    def segment_sum(self, values: Array, offsets: Array, _out: Array) -> Call:
        return lambda: self.torch.segment_reduce(values, "sum", offsets=offsets, unsafe=True)


class PyTorchOnCpu(PyTorch):
    def use_stream(self, handle: int) -> None:
        Framework.use_stream(self, handle)

    def use_threads(self, count: int) -> None:
        self.torch.set_num_threads(count)

    def array(self, address: int, type: str, shape: list[int]) -> Array:
        return self.torch.from_numpy(NumPy().array(address, type.replace("uint64", "int64"), shape))


class FromPython(PyTorch):
    """No peer: our own package on PyTorch's tensors, to set beside the call from C++."""

    def __init__(self) -> None:
        super().__init__()
        self.lw = importlib.import_module("lanewise")
        self.version = str(self.lw.__version__)

    def sum(self, items: Array, out: Array, axis: int) -> Call:
        out = out.view(without_axis(items, axis))
        return lambda: self.lw.sum(items, axis, out=out)

    def argmin(self, items: Array, out: Array, axis: int) -> Call:
        out = out.view(without_axis(items, axis))
        return lambda: self.lw.argmin(items, axis, out)

    def reverse(self, items: Array, out: Array, axis: int) -> Call:
        return lambda: self.lw.flip(items, axis, out)

    def gather(self, table: Array, indices: Array, out: Array, axis: int) -> Call:
        return lambda: self.lw.take(table, indices, axis, out, "clip")

    def segment_sum(self, values: Array, offsets: Array, out: Array) -> Call:
        return lambda: self.lw.segment_sum(values, offsets, out, "clip")


class OnCuPy(Framework):
    def __init__(self) -> None:
        self.cupy = importlib.import_module("cupy")
        self.version = str(self.cupy.__version__)

    def use_stream(self, handle: int) -> None:
        self.cupy.cuda.ExternalStream(handle).use()

    def array(self, address: int, type: str, shape: list[int]) -> Array:
        return self.cupy.asarray(described("cuda_array", address, type, shape))


class CuPy(OnCuPy):
    def sum(self, items: Array, out: Array, axis: int) -> Call:
        out = out.reshape(without_axis(items, axis))
        return lambda: items.sum(axis if items.ndim > 1 else None, out=out)

    def argmin(self, items: Array, _out: Array, axis: int) -> Call:
        return lambda: items.argmin(axis if items.ndim > 1 else None)

    def reverse(self, items: Array, _out: Array, axis: int) -> Call:
        return lambda: self.cupy.flip(items, axis).copy()

    def gather(self, table: Array, indices: Array, out: Array, axis: int) -> Call:
        return lambda: table.take(indices, axis, out=out)

    def parity_map(self, items: Array) -> Call:
        kernel = self.cupy.ElementwiseKernel("", "int32 x", "x = i % 2 == 0 ? x * 2 : x + 1")
        return lambda: kernel(items)


class CuSparse(OnCuPy):
    def __init__(self) -> None:
        super().__init__()
        self.cusparse = importlib.import_module("cupyx.cusparse")
        self.matrix = importlib.import_module("cupyx.scipy.sparse").csr_matrix
        self.version = str(self.cusparse.getVersion())

    def segment_sum(self, values: Array, offsets: Array, out: Array) -> Call:
        """Each segment is a row of a matrix, which SpMV multiplies by ones."""
        places = self.cupy.arange(values.size, dtype=offsets.dtype)
        columns = places - offsets[self.cupy.searchsorted(offsets, places, side="right") - 1]
        ones = self.cupy.ones(int(columns.max()) + 1, values.dtype)
        rows = self.matrix((values, columns, offsets), shape=(out.size, ones.size))
        rows.has_canonical_format = True
        return lambda: self.cusparse.spmv(rows, ones, out)


Makers = dict[str, Callable[[], Framework]]
ON_GPU: Makers = {
    "PyTorch": PyTorch,
    "CuPy": CuPy,
    "cuSPARSE": CuSparse,
    "Lanewise from Python": FromPython,
}
ON_CPU: Makers = {"NumPy": NumPy, "PyTorch": PyTorchOnCpu}
