"""The quick ways to sort and count, against the plain ones."""

from itertools import combinations

import numpy as np
import pytest

from samewise.blocking.keys import KeyCodes, pairs_agreeing
from samewise.core.pairs import Shape
from samewise.core.sorting import order_of


@pytest.mark.parametrize("size", [0, 1, 2, 5000])
@pytest.mark.parametrize("high_bits", [1, 30, 64])
def test_order_is_that_of_a_stable_sort(size, high_bits):
    rng = np.random.default_rng(size)
    shared = rng.integers(2**high_bits, size=20, dtype=np.uint64)
    numbers = rng.choice(shared, size) ^ rng.integers(64, size=size, dtype=np.uint64)
    assert order_of(numbers).tolist() == np.argsort(numbers, kind="stable").tolist()


@pytest.mark.parametrize("shape", [Shape(90), Shape(30, 60), Shape(0, 90)])
def test_a_rule_counts_the_pairs_that_agree_on_all_its_keys(shape):
    codes = np.random.default_rng(0).integers(-1, 4, size=(2, 90), dtype=np.int32)
    agreeing = [
        (a, b)
        for a, b in combinations(range(90), 2)
        if all(key[a] == key[b] >= 0 for key in codes)
        and (shape.right is None or a < shape.left <= b)
    ]
    keys = [KeyCodes(key[None], name) for key, name in zip(codes, "ab", strict=True)]
    assert pairs_agreeing(keys, shape) == len(agreeing)
