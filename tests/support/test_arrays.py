import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from medsyn.support.arrays import entries, overlaps


@given(st.integers(0, 999), st.sampled_from([0, 0.05, 0.5, 1]))
def test_sparse_lookups_agree_with_dense_ones(seed, density):
    chance = np.random.default_rng(seed)
    left, right = chance.random((2, 9, 9), np.float32) * (chance.random((2, 9, 9)) < density)
    first, second = chance.integers(9, size=(2, 30))
    np.testing.assert_array_equal(entries(csr_array(left), first, second), left[first, second])
    found = overlaps(csr_array(left), first, csr_array(right), second)
    np.testing.assert_allclose(found, (left[first] * right[second]).sum(axis=1), rtol=1e-5)
