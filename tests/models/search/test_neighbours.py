import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from helpers import tiny_model, with_words
from medsyn.eval.ranking import rank_queries
from medsyn.models import vectors
from medsyn.models.search.neighbours import nearest


@given(
    seed=st.integers(0, 2**32),
    size=st.integers(1, 150),
    depth=st.sampled_from([1, 3, 20, 200]),
    tile=st.sampled_from([7, 40, 2048]),
    dim=st.sampled_from([24, 1024]),  # the wider goes through oneDNN
    kind=st.sampled_from(["spread", "tied", "closer than float32 can tell"]),
)
def test_neighbours_equal_those_of_all_products_in_float64(seed, size, depth, tile, dim, kind):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(size, dim))
    if kind == "tied":
        points = points[:, :3].round()
    elif kind != "spread":
        points = 1 + 1e-3 * points
    norms = np.linalg.norm(points, axis=1, keepdims=True)
    units = (points / norms.clip(min=1e-9)).astype(np.float32)
    wanted = rng.permutation(size)[: rng.integers(size + 1)]

    rows = (units[wanted].astype(np.float64) @ units.T.astype(np.float64)).astype(np.float32)
    for row, found in zip(rows, nearest(units, wanted, depth, tile), strict=True):
        bar = sorted(row, reverse=True)[:depth][-1]
        assert sorted(found.columns) == np.flatnonzero(row >= bar).tolist()
        np.testing.assert_array_equal(found.scores, row[found.columns])


def test_a_large_pools_search_ranks_like_a_small_ones(demo_gold, monkeypatch):
    model = with_words(tiny_model("elmo"), "any")
    scorer = model.scorer(model.view(1, "avg"), demo_gold.mentions)

    def rankings():
        return {o.query: o.top.mentions.tolist() for o in rank_queries(scorer, demo_gold, k=3)}

    by_rows = rankings()
    assert scorer.nearest(np.arange(2), 3) is None
    monkeypatch.setattr(vectors, "TILE", 4)
    assert scorer.nearest(np.arange(2), 3) is not None
    assert rankings() == by_rows
