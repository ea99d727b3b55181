"""The public functions. __init__.pyi gives them their precise types."""

from collections.abc import Sequence
from typing import Any, SupportsIndex

from lanewise._extension import core

Array = Any
Axis = SupportsIndex | None
Axes = SupportsIndex | Sequence[SupportsIndex] | None


def take(
    a: Array, indices: Array, axis: Axis = None, out: Array = None, mode: str = "raise"
) -> Array:
    """The items at `indices` along an axis, as numpy.take.

    Args:
        indices: Integers of any shape, which replaces the axis in the result. An array must be on
            the device of `a`; a list is copied there.
        axis: With None, `a` is indexed as if it were flat.
        out: Receives the result, and has its shape and dtype.
        mode: What an index out of range does. "raise" raises IndexError, and leaves `out`
            unspecified; on a GPU it waits for the stream, so a CUDA graph cannot capture it. "wrap"
            takes it modulo the length, "clip" takes the nearest end, and "fill" gives zero.
            Negative indices count from the end, except that "clip" makes them 0.
    """
    return core.take(a, indices, axis, out, mode)


def flip(a: Array, axis: Axes = None, out: Array = None) -> Array:
    """The items in reverse order along one axis, several or all, as numpy.flip, but not a view.

    `flip(a, out=a)` works in place.
    """
    return core.flip(a, axis, out)


def sum(a: Array, axis: Axes = None, *, out: Array = None, keepdims: bool = False) -> Array:
    """The sum along one axis, several or all, as numpy.sum.

    Integers add in 64 bits and wrap. Half types add in float32. A wider float `out` widens the sum.
    """
    return core.sum(a, axis, out, keepdims)


def exact_sum(a: Array, axis: Axes = None, *, out: Array = None, keepdims: bool = False) -> Array:
    """The true sum of floats, rounded once, so that its bits depend on nothing but the items.

    It is rounded to the dtype of `out`, or else of `a`: float16, bfloat16, float32 or float64.
    """
    return core.exact_sum(a, axis, out, keepdims)


def min(a: Array, axis: Axes = None, out: Array = None, keepdims: bool = False) -> Array:
    """The least item along one axis, several or all, as numpy.min. NaN wins, and -0 is below +0."""
    return core.min(a, axis, out, keepdims)


def max(a: Array, axis: Axes = None, out: Array = None, keepdims: bool = False) -> Array:
    """The greatest item along one axis, several or all, as numpy.max. NaN wins; +0 is above -0."""
    return core.max(a, axis, out, keepdims)


def argmin(a: Array, axis: Axis = None, out: Array = None, *, keepdims: bool = False) -> Array:
    """The position of the first NaN or least item, along an axis or flat, as numpy.argmin."""
    return core.argmin(a, axis, out, keepdims)


def argmax(a: Array, axis: Axis = None, out: Array = None, *, keepdims: bool = False) -> Array:
    """The position of the first NaN or greatest item, along an axis or flat, as numpy.argmax."""
    return core.argmax(a, axis, out, keepdims)


def segment_sum(values: Array, offsets: Array, out: Array = None, mode: str = "raise") -> Array:
    """The sum of `values[offsets[i] : offsets[i + 1]]` for each i, with the types of `sum`.

    Args:
        values: An array of one axis.
        offsets: Integers that never decrease, one more than there are segments.
        mode: What offsets that decrease or leave the array do. "raise" raises IndexError; on a GPU
            it waits for the stream. "clip" leaves their segments' results unspecified.
    """
    return core.segment_sum(values, offsets, out, mode)


def segment_min(values: Array, offsets: Array, out: Array = None, mode: str = "raise") -> Array:
    """Like segment_sum, for the least item. An empty segment gives +inf or the type's maximum."""
    return core.segment_min(values, offsets, out, mode)


def segment_max(values: Array, offsets: Array, out: Array = None, mode: str = "raise") -> Array:
    """Like segment_sum, for the greatest item. An empty one gives -inf or the type's minimum."""
    return core.segment_max(values, offsets, out, mode)
