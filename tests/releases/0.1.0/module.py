"""Uses every Python name of release 0.1.0, with arguments by position and by keyword."""

import pickle
from pathlib import Path

import lanewise as lw
import numpy as np
import pytest

HERE = Path(__file__).parent
ROWS = np.array([[3.0, 1, 2], [4, 6, 5]])
STORED_ITEMS = [2.0**100, 1.5, -(2.0**100), 2.0**-1074, -0.0, -4]


def test_version():
    assert tuple(map(int, lw.__version__.split(".")[:3])) >= (0, 1, 0)


def test_take_and_flip():
    assert lw.take(ROWS, [-1]).tolist() == [5]
    for mode, expected in [("wrap", [2, 1]), ("clip", [3, 2]), ("fill", [2, 0])]:
        out = np.empty((2, 2))
        assert lw.take(ROWS, [-1, 4], 1, out, mode) is out
        assert out[0].tolist() == expected
    with pytest.raises(IndexError):
        lw.take(a=ROWS, indices=[3], axis=1, out=None, mode="raise")
    assert lw.flip(ROWS).tolist() == [[5, 6, 4], [2, 1, 3]]
    assert lw.flip(ROWS, 0, np.empty((2, 3))).tolist() == [[4, 6, 5], [3, 1, 2]]
    assert lw.flip(a=ROWS, axis=(1,), out=None).tolist() == [[2, 1, 3], [5, 6, 4]]


@pytest.mark.parametrize(
    ("name", "whole", "by_row", "more_positions"),
    [
        ("sum", 21, [6, 15], ()),
        ("exact_sum", 21, [6, 15], ()),
        ("min", 1, [1, 4], (None, False)),
        ("max", 6, [3, 6], (None, False)),
        ("argmin", 1, [1, 0], (None,)),
        ("argmax", 4, [0, 1], (None,)),
    ],
)
def test_reductions(name, whole, by_row, more_positions):
    function = getattr(lw, name)
    assert function(ROWS) == whole
    assert function(ROWS, 1, *more_positions).tolist() == by_row
    out = np.empty((2, 1), function(ROWS).dtype)
    assert function(a=ROWS, axis=-1, out=out, keepdims=True) is out
    assert out.ravel().tolist() == by_row
    with pytest.raises(np.exceptions.AxisError):
        function(ROWS, 2)
    with pytest.raises(ValueError, match="shape"):
        function(ROWS, out=out)
    with pytest.raises(TypeError):
        function(np.array([object()]))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("segment_sum", [4, 17]), ("segment_min", [1, 2]), ("segment_max", [3, 6])],
)
def test_segments(name, expected):
    function, values = getattr(lw, name), ROWS.ravel()
    assert function(values, [0, 2, 6]).tolist() == expected
    assert function(values, [0, 2, 6], np.empty(2), "clip").tolist() == expected
    with pytest.raises(IndexError):
        function(values=values, offsets=[0, 7], out=None, mode="raise")


def opened_from_state():
    return lw.ExactAccumulator(state=np.fromfile(HERE / "state.bin", "<i8"), version=1)


def opened_from_pickle():
    return pickle.loads((HERE / "accumulator.pickle").read_bytes())


@pytest.mark.parametrize("opened", [opened_from_state, opened_from_pickle])
def test_a_stored_sum_opens_whole(opened):
    total, fresh = opened(), lw.ExactAccumulator()
    fresh.add(a=STORED_ITEMS)
    assert total.state().tolist() == fresh.state().tolist()
    assert total.round(dtype=np.float32) == -2.5
    total.merge(other=lw.ExactAccumulator(fresh.state(), fresh.format_version))
    total.add([5.0])
    assert total.round() == 2.0**-1073
