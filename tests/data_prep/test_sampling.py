import random
import tracemalloc

import pytest

from data_prep.sampling import Reservoir, stable_hash


@pytest.mark.parametrize("size", [0, 1, 7, 100, 10**12])
def test_a_reservoir_holds_the_highest_hashing_keys_once_each(size):
    rng = random.Random(size)
    reservoir = Reservoir(size, 3)
    keys = [f"é\0\u2028{rng.randrange(400)}" for _ in range(1000)]
    for number, key in enumerate(keys):
        reservoir.offer(key, (key, number))
    highest_first = sorted(set(keys), key=lambda key: -stable_hash(3, key))
    expected = [[key, keys.index(key)] for key in highest_first[:size]]
    assert list(reservoir) == list(reservoir) == expected and len(reservoir) == len(expected)


def test_a_reservoir_keeps_its_items_out_of_pythons_memory():
    reservoir = Reservoir(5000, 0)
    tracemalloc.start()
    for number in range(5000):
        reservoir.offer(str(number), f"{number:1000}")
    size = sum(map(len, reservoir))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < size / 20
