import numpy as np

from medsyn.lexicon.table import neighbours
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.support.arrays import unit
from medsyn.support.workers import Workers


def test_clusters_find_nearly_all_that_the_exact_search_does(monkeypatch):
    chance = np.random.default_rng(0)
    vectors = unit(
        chance.normal(size=(400, 32)).repeat(30, 0) + chance.normal(size=(12_000, 32)) / 2
    )
    vectors = (stored := QuantisedVectors.of(vectors))[:]
    queries, pool = np.arange(0, 12_000, 41), np.arange(0, 12_000)[::-1]
    search = queries, stored.take(queries), pool, stored.take(pool)
    exact, cosines = neighbours.nearest(*search, 8)
    assert (exact == np.argsort(-vectors[queries] @ vectors.T)[:, 1:9]).mean() > 0.99
    np.testing.assert_allclose(
        cosines[:, 0], (vectors[queries] * vectors[exact[:, 0]]).sum(1), 1e-5
    )
    few = queries[:5], stored.take(queries[:5]), *search[2:]
    assert (neighbours.nearest(*few, 8)[0] == exact[:5]).all()
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 1000)
    assert (neighbours.nearest(*search, 8)[0] == exact).mean() > 0.98


def test_the_exact_search_finds_the_best_cosines_with_any_workers():
    chance = np.random.default_rng(1)
    vectors = chance.normal(size=(2500, 20))
    vectors[:40], vectors[40:140] = 0, vectors[140]
    stored, every = QuantisedVectors.of(vectors), np.arange(2500)
    cosines = stored[:] @ stored[:].T - 9 * np.eye(2500)
    rows, found = neighbours.nearest(every, stored, every, stored, 48, Workers(2))
    np.testing.assert_allclose(found, -np.sort(-cosines)[:, :48], atol=1e-6)
    np.testing.assert_allclose(found, np.take_along_axis(cosines, rows, 1), atol=1e-6)
    assert (np.diff(np.sort(rows)) > 0).all()
    assert (neighbours.nearest(every, stored, every, stored, 48)[0] == rows).all()


def test_a_lemma_is_its_own_neighbour_only_for_lack_of_others():
    vectors, pool = QuantisedVectors.of(np.eye(3)), np.arange(2)
    rows, cosines = neighbours.nearest(np.arange(3), vectors, pool, vectors.take(pool), 48)
    assert (rows[:2].tolist(), cosines.tolist()) == ([[1, 0], [0, 1]], [[0, -1], [0, -1], [0, 0]])
