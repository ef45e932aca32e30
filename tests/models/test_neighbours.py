import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from medsyn.models.neighbours import nearest


@given(
    seed=st.integers(0, 2**32),
    size=st.integers(1, 150),
    depth=st.sampled_from([1, 3, 20, 200]),
    tile=st.sampled_from([7, 40, 2048]),
    kind=st.sampled_from(["spread", "tied", "closer than float32 can tell"]),
)
def test_neighbours_equal_those_of_all_products_in_float64(seed, size, depth, tile, kind):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(size, 24))
    if kind == "tied":
        vectors = vectors[:, :3].round()
    elif kind != "spread":
        vectors = 1 + 1e-3 * vectors
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    units = (vectors / norms.clip(min=1e-9)).astype(np.float32)
    wanted = rng.permutation(size)[: rng.integers(size + 1)]

    rows = (units[wanted].astype(np.float64) @ units.T.astype(np.float64)).astype(np.float32)
    for row, found in zip(rows, nearest(units, wanted, depth, tile), strict=True):
        bar = sorted(row, reverse=True)[:depth][-1]
        assert sorted(found.columns) == np.flatnonzero(row >= bar).tolist()
        np.testing.assert_array_equal(found.scores, row[found.columns])
