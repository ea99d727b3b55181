# Each function takes what NumPy takes, and may then return a scalar; or another framework's array,
# and returns one of the same kind.
from collections.abc import Sequence
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np
import numpy.typing as npt

from lanewise._accumulator import ExactAccumulator

__all__ = [
    "ExactAccumulator",
    "__version__",
    "argmax",
    "argmin",
    "exact_sum",
    "flip",
    "max",
    "min",
    "segment_max",
    "segment_min",
    "segment_sum",
    "sum",
    "take",
]
__version__: str

class _HasShape(Protocol):
    @property
    def shape(self) -> Any: ...

_Array = TypeVar("_Array", bound=_HasShape)
_Host: TypeAlias = npt.NDArray[Any] | np.generic | Sequence[Any] | complex
_HostOut: TypeAlias = npt.NDArray[Any] | None
_Integers: TypeAlias = _HasShape | Sequence[Any] | int
_Axis: TypeAlias = SupportsIndex | None
_Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
_IndexMode: TypeAlias = Literal["raise", "wrap", "clip", "fill"]
_OffsetMode: TypeAlias = Literal["raise", "clip"]

@overload
def take(
    a: _Host,
    indices: _Integers,
    axis: _Axis = None,
    out: _HostOut = None,
    mode: _IndexMode = "raise",
) -> Any: ...
@overload
def take(
    a: _Array,
    indices: _Integers,
    axis: _Axis = None,
    out: _Array | None = None,
    mode: _IndexMode = "raise",
) -> _Array: ...
@overload
def flip(a: _Host, axis: _Axes = None, out: _HostOut = None) -> Any: ...
@overload
def flip(a: _Array, axis: _Axes = None, out: _Array | None = None) -> _Array: ...
@overload
def sum(a: _Host, axis: _Axes = None, *, out: _HostOut = None, keepdims: bool = False) -> Any: ...
@overload
def sum(
    a: _Array, axis: _Axes = None, *, out: _Array | None = None, keepdims: bool = False
) -> _Array: ...
@overload
def exact_sum(
    a: _Host, axis: _Axes = None, *, out: _HostOut = None, keepdims: bool = False
) -> Any: ...
@overload
def exact_sum(
    a: _Array, axis: _Axes = None, *, out: _Array | None = None, keepdims: bool = False
) -> _Array: ...
@overload
def min(a: _Host, axis: _Axes = None, out: _HostOut = None, keepdims: bool = False) -> Any: ...
@overload
def min(
    a: _Array, axis: _Axes = None, out: _Array | None = None, keepdims: bool = False
) -> _Array: ...
@overload
def max(a: _Host, axis: _Axes = None, out: _HostOut = None, keepdims: bool = False) -> Any: ...
@overload
def max(
    a: _Array, axis: _Axes = None, out: _Array | None = None, keepdims: bool = False
) -> _Array: ...
@overload
def argmin(
    a: _Host, axis: _Axis = None, out: _HostOut = None, *, keepdims: bool = False
) -> Any: ...
@overload
def argmin(
    a: _Array, axis: _Axis = None, out: _Array | None = None, *, keepdims: bool = False
) -> _Array: ...
@overload
def argmax(
    a: _Host, axis: _Axis = None, out: _HostOut = None, *, keepdims: bool = False
) -> Any: ...
@overload
def argmax(
    a: _Array, axis: _Axis = None, out: _Array | None = None, *, keepdims: bool = False
) -> _Array: ...
@overload
def segment_sum(
    values: _Host, offsets: _Integers, out: _HostOut = None, mode: _OffsetMode = "raise"
) -> Any: ...
@overload
def segment_sum(
    values: _Array, offsets: _Integers, out: _Array | None = None, mode: _OffsetMode = "raise"
) -> _Array: ...
@overload
def segment_min(
    values: _Host, offsets: _Integers, out: _HostOut = None, mode: _OffsetMode = "raise"
) -> Any: ...
@overload
def segment_min(
    values: _Array, offsets: _Integers, out: _Array | None = None, mode: _OffsetMode = "raise"
) -> _Array: ...
@overload
def segment_max(
    values: _Host, offsets: _Integers, out: _HostOut = None, mode: _OffsetMode = "raise"
) -> Any: ...
@overload
def segment_max(
    values: _Array, offsets: _Integers, out: _Array | None = None, mode: _OffsetMode = "raise"
) -> _Array: ...
