"""What the property tests share: arrays in every layout, and the comparison with NumPy."""

import math

import numpy as np
import pytest
from hypothesis import strategies as st
from kinds import assert_same

sides = st.sampled_from([2, 3, 1, 5, 4, 0, 17, 70])
shapes = st.lists(sides, max_size=4).filter(lambda shape: math.prod(shape) < 30_000).map(tuple)
generators = st.integers(0, 2**32).map(np.random.default_rng)


def items(random, shape, dtype):
    """Floats are small integers, so that their sums do not depend on the order."""
    dtype = np.dtype(dtype)
    if dtype.kind in "iu" and dtype.itemsize != 4 and random.random() < 0.5:
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)
    values = np.array(random.integers(0 if dtype.kind in "bu" else -3, 4, shape), dtype)
    if dtype.kind == "f" and values.size and random.random() < 0.3:
        values.flat[random.integers(values.size, size=2)] = random.choice([np.nan, np.inf, -np.inf])
    return values


@st.composite
def arrays(draw, kind, shapes=shapes, dtypes=None, writable=False):
    """An array of this kind, in any layout that the kind has, and its values in NumPy."""
    shape, dtype = draw(shapes), draw(st.sampled_from(dtypes or kind.dtypes))
    layouts = ["plain", "transposed", "sliced", *([] if writable else ["broadcast"])]
    layout = draw(st.sampled_from(layouts)) if shape and kind.is_mutable else "plain"
    order, cuts, stored = range(len(shape)), ..., shape
    if layout == "transposed":
        order = draw(st.permutations(order))
        stored = [shape[axis] for axis in np.argsort(order)]
    if layout == "sliced":
        step = st.sampled_from([1, 2, *([-1] if kind.has_negative_strides else [])])
        steps = [draw(step) for _ in shape]
        stored = [side * abs(step) + 1 for side, step in zip(shape, steps, strict=True)]
        cuts = tuple(slice(1, None, step) if step > 0 else slice(None, 0, -1) for step in steps)
    if layout == "broadcast":
        stored = [draw(st.sampled_from([1, side])) for side in shape]
    values = items(draw(generators), stored, dtype)
    array = kind.of(values)
    if kind.module is np:
        array = draw(st.sampled_from(STORAGES[:3] if writable else STORAGES))(array)
    if layout == "broadcast":
        return kind.module.broadcast_to(array, shape), np.broadcast_to(values, shape)
    if layout == "plain":
        return array, values
    return kind.permuted(array, tuple(order))[cuts], values.transpose(order)[cuts]


def misaligned(array):
    moved = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


STORAGES = [
    lambda array: array,
    lambda array: array.astype(array.dtype.newbyteorder()),
    misaligned,
    lambda array: np.broadcast_to(array, array.shape),  # read-only
]


def one_axis(rank):
    """Now and then out of range."""
    return st.sampled_from([*range(-rank, rank), None] * 4 + [rank, -rank - 1])


def several_axes(rank):
    tuples = st.lists(st.sampled_from(range(-rank, rank)), unique_by=lambda axis: axis % rank)
    return one_axis(rank) | (tuples.map(tuple) if rank else st.just(()))


def assert_as_numpy(data, kind, ours, numpys, is_sum=False):
    """`ours` takes `out`. Where NumPy raises, it must raise the same."""
    try:
        with np.errstate(all="ignore"):
            expected = numpys()
    except (IndexError, ValueError) as failure:
        with pytest.raises(type(failure)):
            ours(None)
        return
    if kind.is_mutable and data.draw(st.booleans()):
        dtype = kind.result_dtype(expected.dtype, is_sum)
        out, _ = data.draw(arrays(kind, st.just(expected.shape), [dtype], writable=True))
        assert ours(out) is out
        result = out
    else:
        result = ours(None)
        if kind.module is np:
            assert isinstance(result, np.generic) == (expected.ndim == 0)
    if kind.module is np:
        result = np.asarray(result, result.dtype.newbyteorder("="))
    assert_same(kind, result, expected, is_sum)


def true_sum(values, axis, keepdims):
    if values.dtype.kind != "f":
        return np.sum(values, axis, keepdims=keepdims)
    return np.sum(values, axis, np.float64, keepdims=keepdims).astype(values.dtype)


modes = st.sampled_from(["raise", "wrap", "clip", "fill", "skip"])


@st.composite
def picks_among(draw, kind, length, shapes):
    """Indices as an array of this kind or a list, and in NumPy. At times some are out of range."""
    reach = length + draw(st.sampled_from([0, 0, 3]))
    picks = np.array(draw(generators).integers(-reach, reach, draw(shapes)), np.int32)
    return picks.tolist() if draw(st.booleans()) else kind.of(picks), picks


def named_rows(picks, length, mode):
    """The row of each index, and whether it names one at all."""
    if mode in ("wrap", "clip"):
        return np.arange(length).take(picks, mode=mode), np.ones(picks.shape, bool)
    is_named = (picks >= (0 if mode == "skip" else -length)) & (picks < length)
    if mode == "raise" and not is_named.all():
        raise IndexError
    return picks % length, is_named
