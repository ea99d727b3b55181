"""What the replacements of PyTorch's kernels share.

Each takes the arguments of an ATen operator. It returns that operator's result, or else a string
that says why PyTorch should make the call. So arguments that are wrong get PyTorch's own errors.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lanewise._extension import core

Replacement = Callable[..., Any]

FLOATS = {torch.float16, torch.bfloat16, torch.float32, torch.float64}
NUMBERS = FLOATS | {torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64}
INDICES = {torch.int32, torch.int64}
MOST_AXES = 8

SMALL = "it is small"
UNUSUAL = "its arguments are unusual"
INTEGERS = "its items are not floats, so it is exact already"

# By whether it is on a GPU. With fewer bytes, coming through Python costs more than we can gain.
least_bytes = {False: 1 << 20, True: 16 << 20}


def is_small(size_bytes: int, a: Tensor) -> bool:
    return size_bytes < least_bytes[a.is_cuda] or size_bytes == 0


def has_axis(a: Tensor, axis: int) -> bool:
    return bool(-a.ndim <= axis < a.ndim <= MOST_AXES)


def is_index_for(index: Any, a: Tensor) -> bool:
    return isinstance(index, Tensor) and index.dtype in INDICES and index.device == a.device


def is_like(values: Any, a: Tensor) -> bool:
    return isinstance(values, Tensor) and values.dtype == a.dtype and values.device == a.device


def can_update(a: Tensor, *inputs: Tensor) -> bool:
    """PyTorch refuses an output that overlaps itself or an input."""
    memory = a.untyped_storage().data_ptr()
    is_apart = all(one.untyped_storage().data_ptr() != memory for one in inputs)
    return is_apart and (a.is_contiguous() or not may_overlap_itself(a))


def may_overlap_itself(a: Tensor) -> bool:
    reach = 0
    for step, extent in sorted(zip(a.stride(), a.shape, strict=True)):
        if extent > 1 and step <= reach:
            return True
        reach += step * (extent - 1)
    return False


def check_indices(index: Tensor, length: int, least: int = 0) -> None:
    """Raises IndexError on the CPU. On a GPU it queues an assertion, which fails as the replaced
    kernel's would have, and which nothing waits for."""
    if index.numel() == 0:
        return
    if length == 0:
        raise IndexError
    if index.is_cuda:
        core.assert_in_range(index, least, length)
        return
    low, high = torch.aminmax(index)
    if low.item() < least or high.item() >= length:
        raise IndexError
