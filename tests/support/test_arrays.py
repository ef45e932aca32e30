import doctest

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from medsyn.support import arrays
from medsyn.support.arrays import best_first, entries, overlaps, shared_columns, stable_order
from medsyn.support.lookup import Lookup


@given(st.integers(0, 999), st.sampled_from([0, 0.05, 0.5, 1]))
def test_sparse_lookups_agree_with_dense_ones(seed, density):
    chance = np.random.default_rng(seed)
    left, right = chance.random((2, 9, 9), np.float32) * (chance.random((2, 9, 9)) < density)
    first, second = chance.integers(9, size=(2, 30))
    np.testing.assert_array_equal(entries(csr_array(left), first, second), left[first, second])
    found = overlaps(csr_array(left), first, csr_array(right), second)
    np.testing.assert_allclose(found, (left[first] * right[second]).sum(axis=1), rtol=1e-5)


@given(st.integers(0, 999), st.sampled_from([0, 0.05, 0.5, 1]), st.sampled_from([9, 2**23]))
def test_shared_columns_are_counted_however_wide_the_rows(seed, density, width):
    chance = np.random.default_rng(seed)
    flags, (first, second) = chance.random((9, 9)) < density, chance.integers(9, size=(2, 30))
    (matrix := csr_array(flags)).resize(9, width)
    expected = (flags[first] & flags[second]).sum(axis=1)
    np.testing.assert_array_equal(shared_columns(matrix, first, second), expected)


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(allow_nan=False, width=32))))
def test_the_best_of_each_group_comes_first(items):
    groups, values = np.array(items).reshape(-1, 2).T
    assert best_first(groups.astype(int), values).tolist() == np.lexsort((-values, groups)).tolist()


@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(0, 9), max_size=40))
def test_an_order_is_stable_however_large_the_keys(keys):
    keys = np.array(keys, dtype=np.int64)
    for each in (keys, keys % 4):
        assert stable_order(each).tolist() == np.argsort(each, kind="stable").tolist()


@given(st.integers(0, 999), st.sampled_from([0, 1, 5, 3000]), st.sampled_from([0, 32, 51]))
def test_a_lookup_finds_its_own_keys_and_no_others(seed, size, shift):
    asked = np.random.default_rng(seed).permutation(np.arange(-4000, 4000)) << shift
    assert Lookup(asked[:size])(asked).tolist() == [*range(size), *[-1] * (len(asked) - size)]


def test_the_examples_in_the_docstrings_hold():
    failed, tried = doctest.testmod(arrays)
    assert tried
    assert not failed
