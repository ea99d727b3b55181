"""What the compiled module leaves to each framework: exporting, allocating, copying and streams.

None is imported here until one of its arrays arrives. A dtype is given by its name, or as None for
that of the array at hand.
"""

import importlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np

Array = Any
Shape = tuple[int, ...]

PER_THREAD_STREAM = 2  # cudaStreamPerThread


def no_plain_memory() -> TypeError:
    return TypeError(
        "lanewise: a tensor has no plain memory; pass a dense one, not a sparse, nested, "
        "quantized or distributed tensor"
    )


class Framework(ABC):
    name: str
    waits = False  # whether work on its arrays must finish before anything else is done
    has_signed_sums = False  # whether unsigned integers add into int64
    finish: Callable[[Array], Array] | None = None  # the last step before a new array is returned
    address: Callable[[Array], int] | None = None  # of a new array, if that beats exporting it
    exchange_api: object = None  # the capsule of DLPack's C functions, which beat any export

    # The compiled module runs these itself, since each Python function adds to a small call's time.
    # Whether a class of arrays has plain memory. None if the framework traces nothing.
    is_plain_type: Callable[[Any], bool] | None = None
    # `must_trace` is asked if an array's class is not plain, or if one of these holds of it.
    # A call that fails asks too, so an array with no memory needs no sign.
    signs_of_tracing: Sequence[Callable[[Array], object]] = ()
    # It is also asked if one of these functions does not give the value beside it.
    ordinary_states: Sequence[tuple[Callable[[], object], object]] = ()
    # An array of exactly this class needs no `export` unless one of these holds of it, or its
    # address is low enough to be an offset.
    plain_type: type | None = None
    signs_of_export: Sequence[Callable[[Array], object]] = ()
    # For such an array, these take the place of `empty`. They take a shape, strides and a dtype.
    allocate_on_cpu: Callable[..., Array] | None = None
    allocate_on_current_gpu: Callable[..., Array] | None = None
    dtypes: Mapping[str, object] | None = None

    def must_trace(self, arguments: tuple[Any, ...]) -> bool:
        """Whether a call with these must be made of operators, which the framework can see."""
        raise NotImplementedError

    def traced_calls(self) -> Any:
        raise NotImplementedError

    def is_traced(self, a: Array) -> bool:
        """Whether reading its memory would lose a derivative, or leave a gap in a trace."""
        return self.is_plain_type is not None and self.must_trace((a,))

    @abstractmethod
    def export(self, a: Array) -> object:
        """A capsule that describes its memory, or an array for `exchange_api` to describe.

        No stream is made to wait for another.
        """

    @abstractmethod
    def empty(self, like: Array, shape: Shape, dtype: str | None) -> Array: ...

    @abstractmethod
    def converted(self, a: Array, dtype: str | None) -> Array:
        """A row-major copy."""

    @abstractmethod
    def claim_output(self, out: Array) -> None:
        """Raises unless it may be written."""

    def is_conjugated(self, a: Array) -> bool:
        """Whether its memory holds the conjugates of its items, which only a copy undoes."""
        return False

    def transposed(self, a: Array, axes: Shape) -> Array:
        return a.transpose(axes)

    def assign(self, out: Array, values: Array) -> None:
        out[...] = values

    def upload(self, like: Array, values: Array) -> Array:
        """Copies a NumPy array to the GPU that holds `like`."""
        raise NotImplementedError

    def filled(self, like: Array, values: Array) -> Array:
        """A NumPy array's items, with the dtype and device of `like`.

        One with no axes goes to a GPU as a kernel's argument, which needs no waiting.
        """
        return np.asarray(values, like.dtype)

    def in_default_float(self, result: Array) -> Array:
        """For a result whose dtype no array of the caller's has chosen."""
        return result

    def current_stream(self, gpu: int) -> int:
        raise NotImplementedError


class NumPy(Framework):
    name = "NumPy"

    def __init__(self) -> None:
        self.finish = lambda result: result if result.ndim else result[()]

    def export(self, a: Array) -> object:
        if a.dtype.hasobject or not a.itemsize:
            raise TypeError(f"lanewise: dtype {a.dtype} is not supported; convert it with astype")
        if type(a) is not np.ndarray and isinstance(a, np.ma.MaskedArray):
            raise TypeError("lanewise: the mask would be ignored; pass a.filled(value) or a.data")
        return a.__array_struct__

    def empty(self, like: Array, shape: Shape, dtype: str | None) -> Array:
        return np.empty(shape, dtype or like.dtype)

    def converted(self, a: Array, dtype: str | None) -> Array:
        return np.array(a, dtype, order="C")

    def claim_output(self, out: Array) -> None:
        if not out.flags.writeable:
            raise ValueError("lanewise: `out` is read-only")


class PyTorch(Framework):
    name = "PyTorch"
    has_signed_sums = True

    def __init__(self) -> None:
        self.torch = torch = importlib.import_module("torch")
        self.shortcuts = shortcuts = importlib.import_module("lanewise._torch_shortcuts")
        self.tensor = torch.Tensor
        self.is_plain_type = lambda kind: kind.__torch_dispatch__ is torch.Tensor.__torch_dispatch__
        self.signs_of_tracing = (attrgetter("requires_grad"),)
        self.ordinary_states = (
            (shortcuts.may_be_in_a_mode, 0),
            (shortcuts.may_be_transformed, False),
            (shortcuts.is_jit_tracing, False),
            (shortcuts.dual_level, -1),
        )
        self.plain_type = torch.Tensor
        self.signs_of_export = (torch.Tensor.is_neg,)
        self.allocate_on_cpu = shortcuts.empty_on_cpu
        self.allocate_on_current_gpu = shortcuts.empty_on_current_gpu
        self.address = torch.Tensor.data_ptr
        self.exchange_api = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
        # For releases without it. Tensor.__dlpack__ is slower, and would make streams wait.
        self.to_dlpack = importlib.import_module("torch.utils.dlpack").to_dlpack
        self.current_stream = shortcuts.current_stream  # type: ignore[method-assign]
        self.dtypes = {
            name: value
            for name, value in vars(self.torch).items()
            if isinstance(value, self.torch.dtype)
        }

    def must_trace(self, arguments: tuple[Any, ...]) -> bool:
        shortcuts = self.shortcuts
        if (
            shortcuts.may_be_in_a_mode()
            or shortcuts.may_be_transformed()
            or shortcuts.is_jit_tracing()
        ):
            return True
        return any(
            isinstance(a, self.tensor)
            and (
                a.is_meta
                or type(a).__torch_dispatch__ is not self.tensor.__torch_dispatch__
                or shortcuts.needs_derivative(a)
            )
            for a in arguments
        )

    def is_traced(self, a: Array) -> bool:
        is_recorded = self.torch.jit.is_tracing() or self.torch.compiler.is_compiling()
        return bool(is_recorded or self.shortcuts.needs_derivative(a))

    def autocast_promotes(self, arguments: tuple[Any, ...]) -> bool:
        """Whether a table and its values are floats of two types, under autocast."""
        if len(arguments) < 4:  # only scatters and bags have so many
            return False
        table, *_, values, _out = arguments
        return (
            isinstance(table, self.tensor)
            and isinstance(values, self.tensor)
            and table.dtype is not values.dtype
            and values.is_floating_point()
            and self.torch.is_autocast_enabled(table.device.type)
        )

    def traced_calls(self) -> Any:
        return importlib.import_module("lanewise.torch._operators").calls

    def export(self, a: Array) -> object:
        if a.is_neg():
            a = a.resolve_neg()
        try:
            # A view of a storage with no memory has its offset for an address.
            if not (offset := a.storage_offset()) or a.data_ptr() != offset * a.itemsize:
                return a if self.exchange_api else self.to_dlpack(a)
        except (RuntimeError, BufferError) as failure:
            raise no_plain_memory() from failure
        raise no_plain_memory()

    def empty(self, like: Array, shape: Shape, dtype: str | None) -> Array:
        return like.new_empty(shape, dtype=getattr(self.torch, dtype) if dtype else None)

    def converted(self, a: Array, dtype: str | None) -> Array:
        return self.empty(a, tuple(a.shape), dtype).copy_(a)

    def claim_output(self, out: Array) -> None:
        if out.is_neg() or out.is_conj():
            raise ValueError("lanewise: `out` is a negated or conjugated view; pass a plain tensor")
        self.export(out)
        # So that autograd notices, if it has saved this tensor for a backward pass.
        self.torch.autograd.graph.increment_version(out)

    def is_conjugated(self, a: Array) -> bool:
        return bool(a.is_conj())

    def transposed(self, a: Array, axes: Shape) -> Array:
        return a.permute(axes)

    def assign(self, out: Array, values: Array) -> None:
        out.copy_(values)

    def upload(self, like: Array, values: Array) -> Array:
        return self.torch.tensor(values, device=like.device)

    def filled(self, like: Array, values: Array) -> Array:
        if values.ndim == 0:
            return like.new_full((), values.item())
        return self.torch.tensor(values, dtype=like.dtype, device=like.device)


class CuPy(Framework):
    """The compiled module has made the array's GPU the current one."""

    name = "CuPy"

    def __init__(self) -> None:
        self.cupy = importlib.import_module("cupy")
        self.address = attrgetter("data.ptr")

    def export(self, a: Array) -> object:
        return a.__dlpack__(stream=-1)

    def empty(self, like: Array, shape: Shape, dtype: str | None) -> Array:
        return self.cupy.ndarray(shape, dtype or like.dtype)

    def converted(self, a: Array, dtype: str | None) -> Array:
        return a.astype(dtype or a.dtype, order="C")

    def claim_output(self, out: Array) -> None:
        return

    def upload(self, like: Array, values: Array) -> Array:
        return self.cupy.asarray(values)

    def filled(self, like: Array, values: Array) -> Array:
        items = super().filled(like, values)
        return self.upload(like, items) if items.ndim else self.cupy.full((), items[()], like.dtype)

    def current_stream(self, gpu: int) -> int:
        return int(self.cupy.cuda.get_current_stream(gpu).ptr)


class Jax(Framework):
    """Results are written into new arrays before JAX has had any other use for them."""

    name = "JAX"
    waits = True

    def __init__(self) -> None:
        self.jax = jax = importlib.import_module("jax")
        self.finish = self.in_callers_types
        self.is_plain_type = lambda kind: not issubclass(kind, jax.core.Tracer)
        self.allocator = cache(
            lambda device: jax.jit(
                jax.lax.empty,
                static_argnums=(0, 1),
                out_shardings=jax.sharding.SingleDeviceSharding(device),
            )
        )
        self.copy = jax.jit(lambda a, dtype: jax.numpy.array(a, dtype), static_argnums=1)
        self.narrowed = jax.jit(
            lambda a, dtype: (a.astype(dtype), (a.astype(dtype) == a).all()), static_argnums=1
        )

    @contextmanager
    def eagerly(self) -> Iterator[None]:
        """With every dtype, and even inside jit, where a call's arrays may all be constants."""
        with self.jax.enable_x64(True), self.jax.ensure_compile_time_eval():
            yield

    def must_trace(self, arguments: tuple[Any, ...]) -> bool:
        return any(isinstance(a, self.jax.core.Tracer) for a in arguments)

    def traced_calls(self) -> Any:
        return importlib.import_module("lanewise._jax").calls

    def export(self, a: Array) -> object:
        if len(a.devices()) > 1:
            raise ValueError("lanewise: an array is on several devices; use jax.device_put first")
        try:
            return a.block_until_ready().__dlpack__()
        except (AttributeError, self.jax.errors.JaxRuntimeError) as failure:
            if self.jax.dtypes.issubdtype(a.dtype, self.jax.dtypes.extended) or (
                not self.jax.dlpack.is_supported_dtype(a.dtype)
            ):
                message = f"lanewise: dtype {a.dtype} is not supported; convert it with astype"
                raise TypeError(message) from failure
            raise

    def empty(self, like: Array, shape: Shape, dtype: str | None) -> Array:
        with self.eagerly(), self.jax.disable_jit(False):  # or the device is ignored
            return self.allocator(*like.devices())(shape, np.dtype(dtype or like.dtype))

    def converted(self, a: Array, dtype: str | None) -> Array:
        with self.eagerly():
            return self.copy(a, np.dtype(dtype or a.dtype))

    def claim_output(self, out: Array) -> None:
        raise TypeError("lanewise: JAX arrays are immutable; leave out `out`, and use the result")

    def transposed(self, a: Array, axes: Shape) -> Array:
        with self.eagerly():
            return a.transpose(axes)

    def upload(self, like: Array, values: Array) -> Array:
        with self.eagerly():
            return self.jax.device_put(values, *like.devices())

    def filled(self, like: Array, values: Array) -> Array:
        return self.upload(like, super().filled(like, values))

    def in_default_float(self, result: Array) -> Array:
        allowed = self.jax.dtypes.canonicalize_dtype(result.dtype)
        is_too_wide = result.dtype.kind == "f" and allowed != result.dtype
        return self.converted(result, allowed.name) if is_too_wide else result

    def current_stream(self, gpu: int) -> int:
        return PER_THREAD_STREAM

    def in_callers_types(self, result: Array) -> Array:
        """Without jax_enable_x64, sums and positions have 32 bits, if they fit."""
        allowed = self.jax.dtypes.canonicalize_dtype(result.dtype)
        if allowed == result.dtype or result.dtype.kind not in "iu":
            return result
        with self.eagerly():
            narrow, fits = self.narrowed(result, allowed)
            if fits:
                return narrow
        raise OverflowError(
            f"lanewise: the result does not fit {allowed}; "
            'call jax.config.update("jax_enable_x64", True)'
        )


ARRAY_TYPES = (
    ("numpy", "ndarray", cache(NumPy)),
    ("torch", "Tensor", cache(PyTorch)),
    ("cupy", "ndarray", cache(CuPy)),
    ("jax", "Array", cache(Jax)),
)


def framework_of(value: object) -> Framework | None:
    for module, array_type, framework in ARRAY_TYPES:
        if isinstance(value, getattr(sys.modules.get(module), array_type, ())):
            return framework()
    return None
