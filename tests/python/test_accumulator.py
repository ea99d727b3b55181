import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import lanewise as lw
import numpy as np
import pytest

RANDOM = np.random.default_rng(5)
VALUES = np.ldexp(RANDOM.normal(size=6000), RANDOM.integers(-60, 60, 6000)).astype(np.float32)


def holding(*arrays):
    total = lw.ExactAccumulator()
    for one in arrays:
        total.add(one)
    return total


def test_any_split_on_any_device_gives_one_state(kind):
    total = holding(kind.of(VALUES[:7]), kind.of(VALUES[7:4000])[::2], VALUES[8:4000:2])
    total.merge(holding(VALUES[4000:]))
    np.testing.assert_array_equal(total.state(), holding(VALUES).state(), strict=True)
    assert total.round() == math.fsum(VALUES)


def test_states_add_up():
    states = [holding(part).state() for part in np.split(VALUES, 6)]
    assert lw.ExactAccumulator(sum(states)).round() == math.fsum(VALUES)


def test_it_rounds_once():
    total = holding([1.0, 2.0**-24, 2.0**-80])
    assert total.round(np.float32) == np.float32(1 + 2.0**-23)
    assert type(total.round("float16")) is np.float16
    with pytest.raises(TypeError, match="`dtype` is int32"):
        total.round(np.int32)


def test_threads_may_share_one():
    total = lw.ExactAccumulator()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(total.add, np.split(VALUES, 600)))
    assert total.round() == math.fsum(VALUES)


def test_a_pickle_of_version_1_opens():
    state = [0] * 73
    state[33], state[72] = 3 << 17, 1
    stored = (
        b"clanewise\nExactAccumulator\n((l" + b"".join(b"I%d\na" % n for n in state) + b"I1\ntR."
    )
    assert pickle.loads(stored).round() == 1.5
    assert pickle.loads(pickle.dumps(holding(VALUES))).round() == math.fsum(VALUES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0] * 72,), "not an array of 73 int64"),
        ((np.zeros(73),), "not an array of 73 int64"),
        (([-1] * 73,), "lanewise.ExactAccumulator: "),
        (([0] * 73, 2), "version"),
    ],
)
def test_bad_states(arguments, message):
    with pytest.raises(ValueError, match=message):
        lw.ExactAccumulator(*arguments)
