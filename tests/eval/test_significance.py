import numpy as np
import pytest
from scipy.stats import bootstrap, chi2_contingency

from helpers import gold_part
from medsyn.eval.significance import bootstrap_interval, z_test


@pytest.mark.parametrize(("first", "second"), [(268, 234), (440, 416), (5, 5)])
def test_the_z_test_agrees_with_scipys_chi_squared(first, second):
    table = [[first, 599 - first], [second, 599 - second]]
    expected = chi2_contingency(table, correction=False).pvalue
    assert z_test(first / 599, second / 599, 599) == pytest.approx(expected)


def test_a_tiny_p_value_is_not_zero():
    expected = chi2_contingency([[900, 100], [600, 400]], correction=False).pvalue
    assert z_test(0.9, 0.6, 1000) == pytest.approx(expected, rel=1e-6, abs=0)
    assert z_test(1, 0, 10**6) > 0


def test_two_perfect_rates_do_not_differ():
    assert z_test(1, 1, 10) == 1


def test_the_interval_agrees_with_scipys_bootstrap_over_concepts_even_if_a_part_repeats():
    part = gold_part(*((f"{spelling}{n}", f"C{n}") for n in range(100) for spelling in "ab"))
    by_concept = np.random.default_rng(0).random(100)
    expected = bootstrap([by_concept], np.mean, method="percentile", rng=0).confidence_interval
    values = by_concept.repeat(2)
    assert bootstrap_interval([part], [values]) == pytest.approx(tuple(expected), abs=0.006)
    twice = bootstrap_interval([part] * 2, [values] * 2)
    assert twice == pytest.approx(bootstrap_interval([part], [values]))
