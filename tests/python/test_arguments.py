"""What the property tests do not reach: other types, `out`, and bad arguments."""

import array
import subprocess
import sys
import threading
import tracemalloc

import lanewise as lw
import numpy as np
import pytest
from kinds import assert_same

TABLE = np.arange(12, dtype=np.float32).reshape(3, 4)


@pytest.mark.parametrize(
    "dtype", ["complex64", "complex128", "longdouble", "U3", "S5", "M8[s]", ">m8[s]", "i1,>f8"]
)
def test_take_flip_and_scatter_move_items_of_any_type(dtype):
    a = np.arange(12).astype(dtype).reshape(3, 4).T
    np.testing.assert_array_equal(lw.take(a, [2, -3], 1), np.take(a, [2, -3], 1), strict=True)
    np.testing.assert_array_equal(lw.flip(a), np.flip(a), strict=True)
    swapped = lw.scatter(a, [0, 2], a[:, [2, 0]], 1)
    np.testing.assert_array_equal(swapped, np.flip(a, 1), strict=True)
    with pytest.raises(TypeError, match=r"lanewise.sum: dtype .* is not supported; convert"):
        lw.sum(a)


def test_lists_numbers_and_buffers():
    assert lw.sum([[1, 2], [3, 4]], 0).tolist() == [4, 6]
    assert lw.max(2.5) == 2.5
    assert lw.argmax(array.array("h", [1, 9, 2])) == 1
    assert lw.take(range(5, 9), (True, False)).tolist() == [6, 5]
    assert lw.take(TABLE, [], 1).shape == (3, 0)
    assert lw.sum(TABLE, np.int8(-1)).tolist() == [6, 22, 38]


def test_more_axes_than_the_library_has():
    a = np.arange(2**18).reshape([2] * 18)
    every_other = tuple(range(0, 18, 2))
    np.testing.assert_array_equal(lw.sum(a, every_other), a.sum(every_other))
    np.testing.assert_array_equal(lw.flip(a, every_other), np.flip(a, every_other))


def test_fill_gives_zero(kind):
    taken = lw.take(kind.of(TABLE), [-1, 12, -13, 5], mode="fill")
    assert_same(kind, taken, np.float32([11, 0, 0, 5]))


def test_skip_gives_zero_for_a_negative_index_too(kind):
    assert_same(kind, lw.take(kind.of(TABLE), [-1, 12, 5], mode="skip"), np.float32([0, 0, 5]))
    assert_same(kind, lw.take(kind.of(TABLE[:0]), [0], mode="skip"), np.float32([0]))


def test_a_wider_out_widens_the_sum(mutable_kind):
    a = mutable_kind.of(np.float32([2**24, 1, 1, 1]))
    for function in (lw.sum, lw.exact_sum):
        assert float(function(a, out=mutable_kind.of(0.0))) == 2**24 + 3


def test_halves_round_once_over_several_axes(kind):
    values = np.zeros((3, 2, 2), np.float16)
    values[:2, 0] = [[60000, -60000], [60000, -60000]]
    assert_same(kind, lw.sum(kind.of(values), (0, 2)), np.float16([0, 0]))


def test_out_may_overlap_the_input(mutable_kind):
    a = mutable_kind.of(np.arange(9))
    lw.flip(a[:6], out=a[3:])
    assert a.tolist() == [0, 1, 2, 5, 4, 3, 2, 1, 0]
    lw.take(a, a, out=a)
    assert a.tolist() == [0, 1, 2, 3, 4, 5, 2, 1, 0]
    lw.sum(a.reshape(3, 3), 0, out=a[:3])
    assert a[:3].tolist() == [5, 6, 7]


def test_dense_arrays_are_not_copied():
    a, out = np.ones((1000, 1000)), np.empty(1000)
    tracemalloc.start()
    lw.sum(a.T, 1, out=out)
    lw.max(a.T)
    lw.flip(a, out=a)
    lw.take(a, 3, 1, out)
    lw.scatter_add(a, 3, out, 0, out=a)
    lw.bag_sum(a, [3, 4], [0, 2], out=out[None])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 100


def test_the_gil_is_released():
    a, ticks, done = np.ones(2**22), [], threading.Event()

    def tick():
        while not done.wait(0.0001):
            ticks.append(None)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that only a release lets the other thread run
    thread = threading.Thread(target=tick)
    try:
        thread.start()
        before = len(ticks)
        assert any(lw.sum(a) and len(ticks) > before for _ in range(1000))
    finally:
        done.set()
        sys.setswitchinterval(interval)
        thread.join()


@pytest.mark.parametrize(
    ("call", "exception", "message"),
    [
        (lambda a: lw.take(a, [0, 12]), IndexError, r"lanewise.take: .*12"),
        (lambda a: lw.take(a, [0.5]), TypeError, "`indices` has dtype float64; expected integers"),
        (lambda a: lw.take(a, [2**70]), OverflowError, "too large"),
        (lambda a: lw.take(a, [0], mode="w"), ValueError, "`mode` is 'w'; expected 'raise' or"),
        (lambda a: lw.sum(a, 2), np.exceptions.AxisError, "axis 2 is out of bounds"),
        (lambda a: lw.sum(a, (1, -1)), ValueError, "names axis 1 twice"),
        (lambda a: lw.sum(a, 1.0), TypeError, "`axis` is 1.0; expected an integer"),
        (lambda a: lw.argmax(a, (0, 1)), TypeError, "expected an integer"),
        (lambda a: lw.min(a[:0]), ValueError, "axis 0 of `a` is empty"),
        (lambda a: lw.exact_sum(a > 0), TypeError, "convert the array to float16"),
        (lambda a: lw.segment_sum(a[0, 0], [0]), ValueError, "expected one axis or more"),
        (lambda a: lw.segment_sum(a, [[0, 1]]), ValueError, r"`offsets` has shape \(1, 2\)"),
        (lambda a: lw.segment_mean(a, [0], axis=2), np.exceptions.AxisError, "axis 2"),
        (lambda a: lw.scatter(a, [0, 12], 1), IndexError, r"lanewise.scatter: .*12"),
        (lambda a: lw.scatter(a, [0, 1], a[0], 0), ValueError, r"expected \(2, 4\), or one item"),
        (lambda a: lw.scatter_add(a, 0, a[0] > 0, 0), TypeError, "`values` has dtype .*bool, but"),
        (
            lambda a: lw.scatter_add(a, 0, 1e39),
            OverflowError,
            r"1e\+39, which does not fit float32",
        ),
        (lambda a: lw.scatter_max(a, 0, 1j), TypeError, "expected real numbers"),
        (lambda a: lw.bincount([0], -1, a[:1]), ValueError, "`length` is -1"),
        (lambda a: lw.bincount([0, 1], 2, a), ValueError, "starts with that of `indices`"),
        (lambda a: lw.bincount([0, 1, 2], 2, a), IndexError, "lanewise.bincount: index 2"),
        (lambda a: lw.bincount([0, 1, 1], 2, a > 0), TypeError, "expected integers or floats"),
        (lambda a: lw.bag_sum(a, [3], [0, 1]), IndexError, "lanewise.bag_sum: index 3"),
        (lambda a: lw.bag_max(a, [0], [0, 2]), IndexError, "lanewise.bag_max: offset 2"),
        (lambda a: lw.bag_mean(a, [[0]], [0, 1]), ValueError, "`indices` has shape"),
        (lambda a: lw.bag_sum(a, [0], [0, 1], [1, 2]), ValueError, "one for each index"),
        (lambda a: lw.bag_sum(a > 0, [0], [0, 1], [1]), TypeError, "expected floats"),
        (lambda a: lw.segment_sum(a[0], [0, 3, 2]), IndexError, "lanewise.segment_sum: .*2"),
        (lambda a: lw.segment_max(a[0], [0, 5]), IndexError, "lanewise.segment_max: .*5"),
        (lambda a: lw.segment_min(a[0], [0], mode="wrap"), ValueError, "'raise' or 'clip'"),
    ],
)
def test_bad_arguments(kind, call, exception, message):
    a = kind.of(TABLE)
    with pytest.raises(exception, match=message):
        call(a)
    assert float(lw.sum(a)) == 66


def test_bad_outs_are_left_alone(mutable_kind):
    a, out = mutable_kind.of(TABLE), mutable_kind.of(np.full(3, 7))
    with pytest.raises(ValueError, match=r"`out` has shape \(3,\); expected \(4,\)"):
        lw.sum(a, 0, out=out)
    for call in (lambda: lw.sum(a, 1, out=out), lambda: lw.take(a, [0, 1, 2], out=out)):
        with pytest.raises(TypeError, match=r"`out` has dtype .*int64; expected .*float32"):
            call()
    with pytest.raises(TypeError, match="`out` is a list"):
        lw.sum(a, 1, out=[0, 0, 0])
    assert out.tolist() == [7, 7, 7]


def test_what_numpy_alone_can_get_wrong():
    with pytest.raises(ValueError, match="read-only"):
        lw.flip(TABLE, out=np.broadcast_to(TABLE, TABLE.shape))
    with pytest.raises(TypeError, match="the mask would be ignored"):
        lw.sum(np.ma.masked_greater(TABLE, 5))
    with pytest.raises(TypeError, match="dtype object is not supported"):
        lw.flip(TABLE.astype(object))
    with pytest.raises(TypeError, match="got a dict"):
        lw.sum({})


def test_any_byte_but_zero_is_a_true_bool(kind):
    bools = np.array([[0, 1, 255], [2, 0, 128]], np.uint8).view(bool)
    a, plain = kind.of(bools), bools.view(np.uint8) != 0
    for name in ("sum", "min", "max", "argmin", "argmax"):
        for axis in (None, 0, 1):
            got = getattr(lw, name)(kind.permuted(a, (1, 0)), axis)
            assert_same(kind, got, getattr(np, name)(plain.T, axis))
    assert int(lw.sum(a)) == 4
    assert lw.segment_sum(kind.of(bools[0]), [0, 3]).tolist() == [2]
    assert lw.take(kind.of(np.int32([5, 7])), a).tolist() == [[5, 7, 7], [7, 5, 7]]


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_integers_are_added_before_they_become_floats(mutable_kind, dtype):
    a = mutable_kind.of(np.array([2**24 + 1, -(2**24)], dtype))
    for narrow in ("float16", "float32"):
        out = mutable_kind.of(np.zeros(1, narrow))
        assert lw.sum(a, out=out, keepdims=True).tolist() == [1]
        assert lw.segment_sum(a, [0, 2], out).tolist() == [1]


def test_an_empty_segments_limit_is_not_narrowed():
    with pytest.raises(TypeError, match="`out` has dtype int32; expected int64"):
        lw.segment_min(np.array([1]), [0, 0], np.empty(1, np.int32))


def test_axes_in_any_sequence():
    for axes in (range(2), np.array([0, 1]), np.array(1)):
        np.testing.assert_array_equal(lw.flip(TABLE, axes), np.flip(TABLE, axes))


@pytest.mark.parametrize("items", ["np.ones(10**5)", "np.ones(10**5)[::2]"])
def test_the_interpreter_exits_cleanly_around_daemon_threads(items):
    code = f"""import threading, time, numpy as np, lanewise as lw
def work(a):
    while True: lw.sum(a)
for _ in range(2): threading.Thread(target=work, args=[{items}], daemon=True).start()
time.sleep(0.2)"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
