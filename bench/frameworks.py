"""PyTorch, CuPy and cuSPARSE in their best form.

A method named for an operation takes its arrays, output last, and then its axis. It does whatever
can be done beforehand, and returns the call to time.
"""

import importlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Protocol

Array = Any
Call = Callable[[], Array]


class Framework(Protocol):
    version: str

    def on_stream(self, handle: int) -> Any: ...
    def array(self, address: int, type: str, shape: list[int]) -> Array: ...


def described(address: int, type: str, shape: list[int]) -> Any:
    typestr = importlib.import_module("numpy").dtype(type).str
    fields = {"data": (address, False), "typestr": typestr, "shape": tuple(shape), "version": 2}
    return SimpleNamespace(__cuda_array_interface__=fields)


def without_axis(array: Array, axis: int) -> tuple[int, ...]:
    return (*array.shape[:axis], *array.shape[axis + 1 :])


class PyTorch:
    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")
        self.version = str(self.torch.__version__)

    def on_stream(self, handle: int) -> Any:
        return self.torch.cuda.stream(self.torch.cuda.ExternalStream(handle))

    def array(self, address: int, type: str, shape: list[int]) -> Array:
        # Its sums of unsigned integers are signed.
        return self.torch.as_tensor(described(address, type.replace("uint64", "int64"), shape))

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


class OnCuPy:
    def __init__(self) -> None:
        self.cupy = importlib.import_module("cupy")
        self.version = str(self.cupy.__version__)

    def on_stream(self, handle: int) -> Any:
        return self.cupy.cuda.ExternalStream(handle)

    def array(self, address: int, type: str, shape: list[int]) -> Array:
        return self.cupy.asarray(described(address, type, shape))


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


def installed_frameworks() -> dict[str, Framework | str]:
    """By name: each one, or why it is left out."""
    found: dict[str, Framework | str] = {}
    kinds: dict[str, Callable[[], Framework]]
    kinds = {"PyTorch": PyTorch, "CuPy": CuPy, "cuSPARSE": CuSparse}
    for name, kind in kinds.items():
        try:
            found[name] = kind()
        except ImportError as failure:
            found[name] = f"is left out: {failure}"
    return found
