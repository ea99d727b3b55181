"""Segments and bags, against NumPy's reductions of each part."""

import itertools

import lanewise as lw
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from kinds import FLOATS
from properties import arrays, assert_as_numpy, modes, named_rows, picks_among, true_sum

other_sides = st.lists(st.sampled_from([3, 1, 0, 17]), max_size=2)


def limit(dtype, name):
    if dtype.kind in "iu":
        return np.iinfo(dtype).min if name == "max" else np.iinfo(dtype).max
    return (np.inf, -np.inf)[name == "max"] if dtype.kind == "f" else name == "min"


def reduced(name, part, axis):
    if name == "sum":
        return true_sum(part, axis, True)
    return getattr(part, name)(axis, initial=limit(part.dtype, name), keepdims=True)


def joined(name, whole, parts, axis):
    none = reduced(name, whole, axis).take([], axis)  # for the type and shape of no segments
    return np.concatenate([none, *(reduced(name, part, axis) for part in parts)], axis)


@st.composite
def offsets_within(draw, kind, length, fewest=1):
    cuts = sorted(draw(st.lists(st.integers(0, length), min_size=fewest, max_size=12)))
    return cuts if draw(st.booleans()) else kind.of(np.array(cuts, np.int32)), cuts


@settings(max_examples=60)
@given(st.data(), st.sampled_from(["sum", "min", "max"]))
def test_segments(kind, data, name):
    shape = data.draw(other_sides)
    axis = data.draw(st.integers(0, len(shape)))
    shape.insert(axis, data.draw(st.sampled_from([9, 0, 1, 100, 100 if shape else 5000])))
    a, values = data.draw(arrays(kind, st.just(tuple(shape))))
    offsets, cuts = data.draw(offsets_within(kind, shape[axis]))
    mode = data.draw(st.sampled_from(["raise", "clip", "skip"]))
    given_axis = data.draw(st.sampled_from([axis, axis - len(shape)]))
    assert_as_numpy(
        data,
        kind,
        lambda out: getattr(lw, f"segment_{name}")(a, offsets, out, mode, axis=given_axis),
        lambda: joined(name, values, np.split(values, cuts, axis)[1:-1], axis),
        name == "sum",
    )


@settings(max_examples=50)
@given(st.data(), st.sampled_from(["sum", "max", "weighted sum"]), modes)
def test_bags(kind, data, form, mode):
    name, is_weighted = form.split()[-1], form.startswith("weighted")
    shape = (data.draw(st.sampled_from([9, 1])), *data.draw(other_sides.filter(all)))
    floats = [dtype for dtype in FLOATS if dtype in kind.dtypes]
    a, table = data.draw(arrays(kind, st.just(shape), floats if is_weighted else None))
    indices, picks = data.draw(picks_among(kind, len(table), st.sampled_from([(7,), (0,), (60,)])))
    offsets, cuts = data.draw(offsets_within(kind, picks.size, fewest=2))
    factors = (np.arange(picks.size) % 3 + 1).astype(table.dtype)
    weights = [kind.of(factors)] if is_weighted else []

    def expected():
        rows, is_named = named_rows(picks, len(table), mode)
        taken = table[rows]
        taken[~is_named] = 0
        if is_weighted:
            taken = (taken.T * factors).T
        takes_part = is_named | (mode == "fill")
        parts = [taken[start:end][takes_part[start:end]] for start, end in itertools.pairwise(cuts)]
        return joined(name, table, parts, 0)

    assert_as_numpy(
        data,
        kind,
        lambda out: getattr(lw, f"bag_{name}")(a, indices, offsets, *weights, out=out, mode=mode),
        expected,
        name == "sum",
    )


def test_means(kind):
    for dtype, mean_dtype in ("int16", "float64"), ("float16", "float16"), ("float32", "float32"):
        a = kind.of(np.array([[1, 2], [4, 8]], dtype))
        for got, expected in (
            (lw.segment_mean(a, [0, 2, 2]), [[2.5, 5], [0, 0]]),
            (lw.segment_mean(a, [0, 2], axis=1), [[1.5], [6]]),
            (lw.bag_mean(a, [1, -1, 2, 2], [0, 2, 4], mode="skip"), [[4, 8], [0, 0]]),
            (lw.bag_mean(a, [1, -1, 2, 2], [0, 4], mode="fill"), [[2, 4]]),
        ):
            assert got.tolist() == expected
            assert kind.back(got).dtype == kind.result_dtype(np.dtype(mean_dtype), False)
