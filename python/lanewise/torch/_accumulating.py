"""Replacements that add floats. They serve every size, since their bits repeat from run to run."""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor

from lanewise._extension import core
from lanewise._traced.tracer import along, with_axis
from lanewise.torch._moving import MEAN, SUM
from lanewise.torch._replacement import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    SMALL,
    UNUSUAL,
    Replacement,
    can_update,
    check_indices,
    has_axis,
    is_index_for,
    is_like,
    is_small,
)


def added(a: Tensor, index: Tensor, values: Tensor, axis: int | None, in_place: bool) -> Tensor:
    """The indices have been checked."""
    return core.scatter_add(a, index, values, axis, a if in_place else None, "wrap")


def index_add(
    a: Tensor, axis: int, index: Tensor, values: Tensor, *, alpha: Any = 1, in_place: bool
) -> Any:
    if a.dtype not in FLOATS:
        return INTEGERS
    if not (
        has_axis(a, axis)
        and is_index_for(index, a)
        and index.ndim == 1
        and is_like(values, a)
        and values.shape == with_axis(a.shape, axis % a.ndim, len(index))
        and isinstance(alpha, (int, float))
        and (not in_place or can_update(a, index, values))
    ):
        return UNUSUAL
    check_indices(index, a.shape[axis])
    return added(a, index, values if alpha == 1 else values * alpha, axis, in_place)


def scatter_add(a: Tensor, axis: int, index: Tensor, values: Tensor, *, in_place: bool) -> Any:
    if a.dtype not in FLOATS:
        return INTEGERS
    if not (
        has_axis(a, axis)
        and is_index_for(index, a)
        and is_like(values, a)
        and index.numel() > 0
        and a.ndim == index.ndim == values.ndim
        and (not in_place or can_update(a, index, values))
    ):
        return UNUSUAL
    axis %= a.ndim
    others = [other for other in range(a.ndim) if other != axis]
    if any(index.shape[other] > a.shape[other] for other in others) or any(
        wanted > found for wanted, found in zip(index.shape, values.shape, strict=True)
    ):
        return UNUSUAL
    if values.shape != index.shape:
        values = values[tuple(map(slice, index.shape))]
    if all(
        index.shape[other] == a.shape[other] and (index.stride(other) == 0 or a.shape[other] == 1)
        for other in others
    ):
        rows = index.as_strided([index.shape[axis]], [index.stride(axis)])
        check_indices(rows, a.shape[axis])
        return added(a, rows, values, axis, in_place)
    check_indices(index, a.shape[axis])
    slots = index.long() * math.prod(a.shape[axis + 1 :])
    for other in others:
        places = torch.arange(index.shape[other], device=a.device) * math.prod(a.shape[other + 1 :])
        slots += along(places, other, a.ndim)
    return added(a, slots, values, None, in_place)


def index_put(
    a: Tensor, indices: list[Any], values: Tensor, accumulate: bool = False, unsafe: bool = False
) -> Any:
    """Serves indices of adjacent axes. The gradient of `a[indices]` comes here."""
    if not accumulate:
        return "it does not accumulate"
    if a.dtype not in FLOATS:
        return INTEGERS
    axes = [axis for axis, index in enumerate(indices) if index is not None]
    if not (
        axes
        and axes[-1] - axes[0] == len(axes) - 1
        and has_axis(a, len(indices) - 1)
        and is_like(values, a)
        and all(is_index_for(indices[axis], a) for axis in axes)
        and (len(axes) == 1 or a.is_contiguous())
        and can_update(a, values, *(indices[axis] for axis in axes))
    ):
        return UNUSUAL
    try:
        named = torch.broadcast_tensors(*(indices[axis] for axis in axes))
    except RuntimeError:
        return UNUSUAL
    first, rows = axes[0], named[0]
    table = a.flatten(first, axes[-1])
    shape = with_axis(table.shape, first, *rows.shape)
    if values.ndim > len(shape) or any(
        found not in (1, wanted)
        for found, wanted in zip(values.shape[::-1], shape[::-1], strict=False)
    ):
        return UNUSUAL
    for axis in axes:
        check_indices(indices[axis], a.shape[axis], -a.shape[axis])
    for axis in axes[1:]:
        rows = rows.long() * a.shape[axis] + indices[axis] % a.shape[axis]
    added(table, rows, values if values.numel() == 1 else values.expand(shape), first, True)
    return a


def gradient_of_rows(indices: Tensor, rows: Tensor, length: int, padding: int) -> Tensor:
    gradient = core.bincount(indices, length, rows, None, "clip")
    if 0 <= padding < length:
        gradient[padding].zero_()
    return gradient


def embedding_gradient(
    given: Tensor, indices: Tensor, length: int, padding: int, scales: bool
) -> Any:
    if scales:
        return "it scales by frequency"
    if not (
        given.dtype in FLOATS
        and is_index_for(indices, given)
        and given.ndim > 0
        and given.shape[:-1] == indices.shape
    ):
        return UNUSUAL
    check_indices(indices, length)
    return gradient_of_rows(indices, given, length, padding)


def bag_gradient(
    given: Tensor,
    indices: Tensor,
    owners: Tensor,
    sizes: Tensor,
    chosen: Tensor,
    length: int,
    scales: bool,
    mode: int,
    weights: Tensor | None,
    padding: int = -1,
) -> Any:
    if scales or mode not in (SUM, MEAN):
        return "it takes maxima, or scales by frequency"
    if given.dtype not in FLOATS or owners.shape != indices.shape or given.numel() == 0:
        return UNUSUAL
    if mode == MEAN:  # a bag of size 0 holds at most padding, whose gradient is zeroed
        given = given / sizes.as_strided((given.shape[0], 1), (sizes.stride(0), 0))
    rows = core.take(given, owners, 0, None, "skip")
    if weights is not None:
        rows *= weights[:, None]
    return gradient_of_rows(indices, rows, length, padding)


def cumsum(a: Tensor, axis: int, *, dtype: Any = None, in_place: bool) -> Any:
    if a.is_cuda and a.dtype in FLOATS and dtype in FLOATS and not in_place:
        a = a.to(dtype)  # as autocast asks
    if (
        not has_axis(a, axis)
        or a.dtype not in NUMBERS
        or dtype not in (None, a.dtype if a.dtype in FLOATS else torch.int64)
    ):
        return UNUSUAL
    if in_place and not (a.is_contiguous() and (a.dtype in FLOATS or a.dtype == torch.int64)):
        return UNUSUAL
    # Only on a GPU do the bits of PyTorch's sums of floats vary.
    if not (a.is_cuda and a.dtype in FLOATS) and is_small(a.nbytes, a):
        return SMALL
    return core.cumsum(a, axis, a if in_place else None, False)


def bincount(indices: Tensor, weights: Tensor | None = None, least_length: int = 0) -> Any:
    """It waits for the GPU to learn the length, as PyTorch's does."""
    if (
        indices.dtype not in NUMBERS - FLOATS
        or indices.ndim != 1
        or len(indices) == 0
        or least_length < 0
    ):
        return UNUSUAL
    if weights is None and is_small(indices.nbytes, indices):
        return SMALL
    if weights is not None and not (
        weights.dtype in (torch.float32, torch.float64)
        and weights.shape == indices.shape
        and weights.device == indices.device
    ):
        return UNUSUAL
    low, high = torch.stack(torch.aminmax(indices)).tolist()
    if low < 0 or high >= 1 << 40:
        raise IndexError
    return core.bincount(indices, max(high + 1, least_length), weights, None, "clip")


REPLACEMENTS: dict[str, Replacement] = {
    **{
        function.__name__ + "_" * in_place: partial(function, in_place=in_place)
        for function in (index_add, scatter_add, cumsum)
        for in_place in (False, True)
    },
    "_index_put_impl_": index_put,
    "embedding_dense_backward": embedding_gradient,
    "_embedding_bag_dense_backward": bag_gradient,
    "bincount": bincount,
}
