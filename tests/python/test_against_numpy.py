"""Every function, on every kind of array and in every layout, gives what NumPy gives."""

import itertools
import math

import lanewise as lw
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from kinds import FLOATS, assert_same
from properties import arrays, assert_as_numpy, generators, one_axis, several_axes, true_sum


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


@settings(max_examples=30)
@given(st.data())
def test_mean(kind, data):
    a, values = data.draw(arrays(kind, dtypes=["bool", "int32", "uint8", "float16", "float32"]))
    axis = data.draw(several_axes(values.ndim).filter(lambda axis: not isinstance(axis, int)))
    keepdims = data.draw(st.booleans())
    with np.errstate(all="ignore"):
        totals = np.sum(values, axis, np.float64, keepdims=keepdims)
    expected = totals / max(values.size // max(totals.size, 1), 1)
    dtype = kind.result_dtype(values.dtype if values.dtype.kind == "f" else np.dtype(float), False)
    got = kind.back(lw.mean(a, axis, keepdims=keepdims))
    assert (got.dtype, got.shape) == (dtype, expected.shape)
    np.testing.assert_allclose(got, expected, 4 * np.finfo(dtype).eps, 4 * np.finfo(dtype).eps)


def test_a_mean_of_integers_divides_once():
    squares = np.arange(12).reshape(2, 2, 3) ** 2
    assert lw.mean(squares, (0, 2)).tolist() == [154 / 6, 352 / 6]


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
