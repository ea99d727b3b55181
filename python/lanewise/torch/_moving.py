"""Replacements that give PyTorch's results sooner."""

from typing import Any

import torch
from torch import Tensor

from lanewise._extension import core
from lanewise.torch._replacement import (
    FLOATS,
    MOST_AXES,
    NUMBERS,
    SMALL,
    UNUSUAL,
    Replacement,
    check_indices,
    has_axis,
    is_index_for,
    is_like,
    is_small,
)

SUM, MEAN = 0, 1  # embedding_bag's modes
MOST_K = 2048  # beyond it, PyTorch's sort is about as fast
WIDE_ROW_BYTES = 2048  # PyTorch takes these at the speed of memory


def index_select(a: Tensor, axis: int, index: Tensor) -> Any:
    if not (has_axis(a, axis) and is_index_for(index, a) and index.ndim == 1 and a.numel() > 0):
        return UNUSUAL
    if is_small(a.nbytes // a.shape[axis] * len(index), a):
        return SMALL
    if not a.is_contiguous() or not 16 <= a.stride(axis) * a.itemsize < WIDE_ROW_BYTES:
        return "PyTorch is as fast for such rows"
    check_indices(index, a.shape[axis])
    return core.take(a, index, axis, None, "clip")


def flip(a: Tensor, axes: list[int]) -> Any:
    if is_small(a.nbytes, a):
        return SMALL
    # PyTorch's result keeps the input's order of axes.
    if len(axes) != 1 or not has_axis(a, axes[0]) or not a.is_contiguous():
        return "it has several axes, or is not contiguous"
    return core.flip(a, axes[0], None)


def clone(a: Tensor, *, memory_format: Any = None) -> Any:
    """Which `contiguous` and `reshape` call."""
    if memory_format is not torch.contiguous_format:
        return "it keeps its layout"
    if is_small(a.nbytes, a):
        return SMALL
    if a.is_contiguous() or a.stride(-1) == 1 or a.ndim > MOST_AXES or a.is_conj() or a.is_neg():
        return "it is no transpose"
    return core.copy(a, None)


def topk(a: Tensor, k: int, axis: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    if not (has_axis(a, axis) and a.dtype in NUMBERS and 0 < k <= a.shape[axis]):
        return UNUSUAL
    # PyTorch takes about 16 times as long as a read, so we gain on that much smaller an array.
    if is_small(16 * a.nbytes, a):
        return SMALL
    return core.topk(a, k, axis, largest) if k <= MOST_K else "k is large"


def embedding_bag(
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scales_gradient: bool = False,
    mode: int = SUM,
    is_sparse: bool = False,
    weights: Tensor | None = None,
    has_last_offset: bool = False,
    padding: int = -1,
) -> Any:
    """Gives the bags, each index's bag, the bags' sizes, and what a maximum would have chosen."""
    if mode not in (SUM, MEAN) or padding >= 0:
        return "it takes maxima, or has padding"
    if not (
        table.ndim == 2
        and table.dtype in FLOATS
        and table.is_contiguous()
        and table.numel() > 0
        and is_index_for(indices, table)
        and is_like(offsets, indices)
        and indices.ndim == offsets.ndim == 1
        and offsets.numel() > has_last_offset
        and (
            weights is None
            or (mode == SUM and is_like(weights, table) and weights.shape == indices.shape)
        )
    ):
        return UNUSUAL
    members = indices.numel()
    if is_small(members * table.shape[1] * table.itemsize, table):
        return SMALL
    pool = core.bag_sum if mode == SUM else core.bag_mean
    if table.is_cuda:
        count = offsets.numel() - has_last_offset
        bounds, owners, sizes = core.lay_out_bags(indices, offsets, count, table.shape[0])
        bags = pool(table, indices, bounds, weights, None, "clip")
        return bags, owners, sizes, indices.new_empty(0)
    check_indices(indices, len(table))
    if offsets[0] != 0 or (has_last_offset and offsets[-1] != members):
        return UNUSUAL
    starts = offsets[:-1] if has_last_offset else offsets
    bounds = torch.nn.functional.pad(starts, (0, 1), value=members)
    bags = pool(table, indices, bounds, weights, None, "raise")
    # On the CPU, PyTorch leaves these for the backward pass to work out where it can.
    skips_owners = (
        mode == SUM
        and table.dtype != torch.float64
        and (weights is None or weights.is_contiguous())
    )
    owners = indices.new_empty(0) if skips_owners else bag_of_each(starts, members)
    return bags, owners, bounds.diff(), indices.new_zeros(len(starts))


def embedding_bag_forward_only(
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scales: bool = False,
    mode: int = SUM,
    *others: Any,
) -> Any:
    outcome = embedding_bag(table, indices, offsets, scales, mode, *others)
    if isinstance(outcome, str) or table.is_cuda or mode == MEAN:
        return outcome
    # PyTorch's sizes have this shape here, and nothing reads them.
    return *outcome[:2], torch.zeros_like(offsets), torch.zeros_like(offsets)


def bag_of_each(starts: Tensor, members: int) -> Tensor:
    later_starts = core.bincount(starts[1:], members, None, None, "skip")
    return core.cumsum(later_starts, 0, later_starts, False).to(starts.dtype)


REPLACEMENTS: dict[str, Replacement] = {
    "index_select": index_select,
    "flip": flip,
    "clone": clone,
    "topk": topk,
    "_embedding_bag": embedding_bag,
    "_embedding_bag_forward_only": embedding_bag_forward_only,
}
