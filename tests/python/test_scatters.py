"""The scatters and bincount, against NumPy's `ufunc.at`."""

import math

import lanewise as lw
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kinds import assert_same
from properties import arrays, assert_as_numpy, generators, modes, named_rows, picks_among

UFUNCS = {"scatter_add": np.add, "scatter_min": np.minimum, "scatter_max": np.maximum}
small_shapes = st.lists(st.sampled_from([3, 1, 5, 17]), min_size=1, max_size=3).map(tuple)
index_shapes = st.sampled_from([(9,), (), (0,), (2, 3), (40,)])


def scattered(name, table, picks, values, axis, mode):
    result = np.array(table, order="C")
    slots = np.moveaxis(result.reshape(-1) if axis is None else result, axis or 0, 0)
    rows, is_named = named_rows(picks.ravel(), len(slots), mode)
    shape = list(slots.shape[1:])
    shape.insert((axis or 0) % slots.ndim, picks.size)
    whole = np.broadcast_to(values, shape) if values.ndim == 0 else values.reshape(shape)
    landing = np.moveaxis(whole, axis or 0, 0)[is_named]
    if name == "scatter":
        for row, value in zip(rows[is_named], landing, strict=True):
            slots[row] = value
    else:
        UFUNCS[name].at(slots, rows[is_named], landing)
    return result


@settings(max_examples=50)
@given(st.data(), st.sampled_from(["scatter", *UFUNCS]), modes)
def test_scatters(kind, data, name, mode):
    a, table = data.draw(arrays(kind, small_shapes))
    axis = data.draw(st.sampled_from([None, *range(-a.ndim, a.ndim)]))
    length = table.size if axis is None else table.shape[axis]
    indices, picks = data.draw(picks_among(kind, length, index_shapes))
    taken = np.take(table, picks, axis, mode="clip").shape
    given_values, values = data.draw(arrays(kind, st.sampled_from([taken, ()]), [table.dtype]))
    if values.size and data.draw(st.booleans()):
        given_values = values.tolist()
    assert_as_numpy(
        data,
        kind,
        lambda out: getattr(lw, name)(a, indices, given_values, axis, out, mode),
        lambda: scattered(name, table, picks, values, axis, mode),
    )
    np.testing.assert_array_equal(kind.back(a), table)


@settings(max_examples=25)
@given(st.data())
def test_in_place(mutable_kind, data):
    a, table = data.draw(arrays(mutable_kind, small_shapes, writable=True))
    with pytest.raises(IndexError):
        lw.scatter_add(a, [0, len(table)], True, 0, out=a)
    assert lw.scatter_add(a, [0, -1, 0], True, 0, out=a) is a
    expected = scattered("scatter_add", table, np.array([0, -1, 0]), np.array(True), 0, "raise")
    np.testing.assert_array_equal(mutable_kind.back(a), expected)


def test_the_table_may_be_its_own_indices_and_values(mutable_kind):
    a = mutable_kind.of([1, 2, 0, 0])
    assert lw.scatter_add(a, a, a, out=a).tolist() == [1, 3, 2, 0]
    assert lw.scatter(a[:3], [0], 9, out=a[1:]).tolist() == [9, 3, 2]


@settings(max_examples=10)
@given(generators)
def test_sums_are_rounded_once(kind, random):
    dtype = kind.result_dtype(np.dtype(float), False)
    reach = 60 if dtype == np.float64 else 8  # a sum of those floats is a double, so rounds once
    digits, exponents = (random.integers(-most, most, 307) for most in (2**23, reach))
    table, values = np.split(np.ldexp(digits, exponents).astype(dtype), [7])
    picks = random.integers(7, size=300, dtype=np.int32)
    expected = [math.fsum([old, *values[picks == slot]]) for slot, old in enumerate(table)]
    got = lw.scatter_add(kind.of(table), kind.of(picks), kind.of(values))
    assert_same(kind, got, np.array(expected, dtype))


def test_a_thousand_bfloat16_ones(torch_kind):
    a, indices = torch_kind.of([0.0]).bfloat16(), torch_kind.of(np.zeros(1000, int))
    assert lw.scatter_add(a, indices, 1).tolist() == [1000]


def test_numbers_must_fit_the_table(kind):
    a = kind.of(np.uint8([1, 2]))
    assert lw.scatter(a, 0, 255).tolist() == [255, 2]
    for number in (256, -1, 2**70, [-1]):
        with pytest.raises(OverflowError, match="does not fit uint8"):
            lw.scatter(a, 0, number)
    with pytest.raises(TypeError, match="holds float64; expected integers"):
        lw.scatter(a, 0, 1.0)
    floats = kind.of(np.float32([1, 2]))
    assert lw.scatter(floats, 0, 2**70).tolist() == [2**70, 2]
    assert lw.scatter(floats, 0, -math.inf).tolist() == [-math.inf, 2]
    assert lw.scatter(floats, 0, 3.4028235e38).tolist() == [np.finfo(np.float32).max, 2]


def test_numbers_are_rounded_once(kind):
    assert lw.scatter(kind.of(np.float16([0])), 0, 1 + 2**-11 + 2**-40).tolist() == [1 + 2**-10]
    assert lw.scatter(np.uint64([0, 0]), [0, 1], [2**63 + 1, 1]).tolist() == [2**63 + 1, 1]


def test_a_mask_is_not_taken_for_indices(kind):
    with pytest.raises(TypeError, match="flatnonzero"):
        lw.scatter_add(kind.of(np.float32([0, 1, 2])), [False, False, True], 10)


@settings(max_examples=40)
@given(st.data(), modes, st.sampled_from([None, (), (3,), (2, 5)]))
def test_bincount(kind, data, mode, row):
    length = data.draw(st.sampled_from([5, 1, 100]))
    indices, picks = data.draw(picks_among(kind, length, index_shapes))
    if row is None:
        indices, weights, values = kind.of(picks), None, np.array(1)
    else:
        dtypes = [name for name in kind.dtypes if name != "bool"]
        weights, values = data.draw(arrays(kind, st.just(picks.shape + row), dtypes))
    zeros = np.zeros((length, *(row or ())), values.dtype)
    assert_as_numpy(
        data,
        kind,
        lambda out: lw.bincount(indices, length, weights, out, mode),
        lambda: scattered("scatter_add", zeros, picks, values, 0, mode),
    )


def test_bincount_of_lists_and_numbers(kind):
    assert lw.bincount([], 2).tolist() == [0, 0]
    indices = kind.of(np.int32([1, 1, 0]))
    assert_same(kind, lw.bincount(indices, 2, [0.5, 1, 4]), [4, 1.5])
    assert_same(kind, lw.bincount(indices, 2, 3), [3, 6])
