"""Every function, on every kind of array and in every layout, gives what NumPy gives."""

import itertools
import math

import lanewise as lw
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kinds import FLOATS, assert_same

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


@given(st.data(), st.sampled_from(["raise", "wrap", "clip"]))
def test_take(kind, data, mode):
    a, values = data.draw(arrays(kind))
    axis = data.draw(one_axis(values.ndim))
    length = values.shape[axis % values.ndim] if axis is not None and values.ndim else values.size
    reach = min(length + data.draw(st.sampled_from([0, 0, 0, 9])), 127)
    shape = data.draw(st.lists(st.sampled_from([3, 1, 0, 9]), max_size=2))
    dtype = data.draw(st.sampled_from([name for name in kind.dtypes if "int" in name]))
    least = 0 if dtype.startswith("u") else -reach
    picks = data.draw(generators).integers(least, max(reach, 1), shape, dtype)
    indices = picks.tolist() if picks.size and data.draw(st.booleans()) else kind.of(picks)
    numpys_mode = "clip" if mode == "wrap" and length == 0 else mode  # or NumPy never returns
    assert_as_numpy(
        data,
        kind,
        lambda out: lw.take(a, indices, axis, out, mode),
        lambda: np.take(values, picks.astype(np.int64), axis, mode=numpys_mode),
    )


@given(st.data())
def test_flip(kind, data):
    a, values = data.draw(arrays(kind))
    axis = data.draw(several_axes(values.ndim))
    assert_as_numpy(data, kind, lambda out: lw.flip(a, axis, out), lambda: np.flip(values, axis))
    np.testing.assert_array_equal(kind.back(a), values)


@given(st.data())
def test_flip_in_place(mutable_kind, data):
    a, values = data.draw(arrays(mutable_kind, writable=True))
    axis = tuple(data.draw(st.sets(st.sampled_from(range(a.ndim))))) if a.ndim else None
    assert lw.flip(a, axis, out=a) is a
    np.testing.assert_array_equal(mutable_kind.back(a), np.flip(values, axis))


def true_sum(values, axis, keepdims):
    if values.dtype.kind != "f":
        return np.sum(values, axis, keepdims=keepdims)
    return np.sum(values, axis, np.float64, keepdims=keepdims).astype(values.dtype)


@given(st.data(), st.sampled_from(["sum", "exact_sum", "min", "max", "argmin", "argmax"]))
def test_reductions(kind, data, name):
    floats = [dtype for dtype in FLOATS if dtype in kind.dtypes]
    a, values = data.draw(arrays(kind, dtypes=floats if name == "exact_sum" else None))
    axis = data.draw((one_axis if name.startswith("arg") else several_axes)(values.ndim))
    keepdims = data.draw(st.booleans())
    numpys = true_sum if name.endswith("sum") else getattr(np, name)
    assert_as_numpy(
        data,
        kind,
        lambda out: getattr(lw, name)(a, axis, out=out, keepdims=keepdims),
        lambda: numpys(values, axis, keepdims=keepdims),
        name == "sum",
    )


@given(st.data(), st.sampled_from(["sum", "min", "max"]))
def test_segments(kind, data, name):
    a, values = data.draw(arrays(kind, st.tuples(st.sampled_from([9, 0, 1, 100, 5000]))))
    cuts = sorted(data.draw(st.lists(st.integers(0, values.size), min_size=1, max_size=12)))
    offsets = cuts if data.draw(st.booleans()) else kind.of(np.array(cuts, np.int32))
    if values.dtype.kind in "iu":
        limits = np.iinfo(values.dtype).max, np.iinfo(values.dtype).min
    else:
        limits = (np.inf, -np.inf) if values.dtype.kind == "f" else (True, False)

    def reduced(part):
        if name == "sum":
            return true_sum(part, None, False)
        return getattr(part, name)(initial=limits[name == "max"])

    assert_as_numpy(
        data,
        kind,
        lambda out: getattr(lw, f"segment_{name}")(a, offsets, out),
        lambda: np.array(
            [reduced(values[start:end]) for start, end in itertools.pairwise(cuts)],
            reduced(values).dtype,
        ),
        name == "sum",
    )


@given(generators, st.sampled_from([None, 0, 1, (0, 2)]))
def test_exact_sum_is_fsum(kind, random, axis):
    dtype = kind.result_dtype(np.dtype(float), False)
    reach = 60 if dtype == np.float64 else 8  # a sum of those floats is a double, so rounds once
    digits, exponents = (random.integers(-most, most, (9, 4, 31)) for most in (2**23, reach))
    values = np.ldexp(digits, exponents).astype(dtype)
    axes = range(3) if axis is None else np.atleast_1d(axis)
    rows = np.moveaxis(values, axes, range(len(axes)))
    rows = rows.reshape(-1, *rows.shape[len(axes) :])
    expected = np.apply_along_axis(math.fsum, 0, rows).astype(values.dtype)
    assert_same(kind, lw.exact_sum(kind.of(values), axis), expected)


def test_large_arrays(kind):
    random = np.random.default_rng(1)
    values = random.integers(-9, 9, (1031, 4099)).astype(np.float32)
    picks = random.integers(values.size, size=values.size, dtype=np.int32)
    a = kind.of(values)
    assert_same(kind, lw.take(a, kind.of(picks)), values.take(picks))
    for name, axis in itertools.product(["flip", "sum", "max", "argmin"], [None, 0, 1]):
        assert_same(kind, getattr(lw, name)(a, axis), getattr(np, name)(values, axis))
