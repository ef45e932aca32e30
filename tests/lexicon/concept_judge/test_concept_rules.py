"""Each rule alone: what it does where it applies, and that it leaves other scores as they are."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from medsyn.lexicon.concept_judge import rules
from medsyn.lexicon.concept_judge.verdicts import Verdicts
from medsyn.lexicon.records import Candidate
from medsyn.models.match_flags import MatchFlags

MANUAL = Path(__file__).parents[3] / "docs/concept-judge.md"
SCORES = np.array([0.005, 0.3, 0.95], dtype=np.float32)
ALL, NONE = np.ones(3), np.zeros(3)
NO = NONE > 0
LISTED = {"form_of_listed": 1, "listed_plainly": 1}
ACRONYM = {"may_be_short": 1, "capitals": 1}


def facts(features=(), **others):
    known = defaultdict(lambda: NONE, {name: ALL * each for name, each in dict(features).items()})
    plain = rules.Facts(known, 0.4 * ALL, NO, NONE.astype(int), NO, NO, NONE, False, False)
    return plain._replace(**others)


def linked_as(flag):
    return np.full(3, flag.value)


CASES = [
    (rules.listed_name, facts(LISTED, is_seldom_written=True), [0.7, 0.7, 0.95]),
    (rules.listed_name, facts(LISTED, is_finding=True), [0.005, 0.7, 0.95]),
    (rules.listed_name, facts(LISTED), SCORES),
    (rules.listed_name, facts(LISTED | {"listed_apart": 1}, is_finding=True), SCORES),
    (rules.listed_name, facts({"form_of_listed": 1}, is_seldom_written=True), SCORES),
    (rules.abbreviation, facts(pair_reasons=linked_as(MatchFlags.ABBREVIATION)), [0.4, 0.4, 0.95]),
    (
        rules.abbreviation,
        facts(pair_reasons=linked_as(MatchFlags.ABBREVIATION), is_through=~NO),
        SCORES,
    ),
    (rules.shorthand_in_use, facts({"shorthand": 0.5}), [0.35, 0.35, 0.95]),
    (rules.swapped_word, facts({"reworded": 1}), [0.005, 0.6, 0.95]),
    (rules.never_spelled_out, facts(ACRONYM, is_seldom_written=True), [0.15, 0.3, 0.95]),
    (
        rules.never_spelled_out,
        facts(ACRONYM | {"expected_meaning": 0.2}, is_seldom_written=True),
        [0.6, 0.6, 0.95],
    ),
    (rules.never_spelled_out, facts(ACRONYM | {"expected_meaning": 0.2}), SCORES),
    (rules.notes_codes, facts(code_ratios=np.log([1, 7 / 3, 1 / 19])), [0.005, 0.5, 0.5]),
    (rules.rare_wording, facts({"rare": 1}), [0.005, 0.3, 0.4855]),
    (rules.rare_wording, facts({"rare": 1}, pair_scores=0.8 * ALL), [0.005, 0.3, 0.8]),
    (rules.word_form, facts({"form_of_given": 1}), [0.9, 0.9, 0.95]),
    (rules.word_form, facts({"form_of_given": 1}, is_rare_form=ALL > 0), [0.6, 0.6, 0.6]),
    (rules.look_alike, facts({"look_alike": 1}), [0.005, 0.15, 0.15]),
    (rules.look_alike, facts({"look_alike": 1, **LISTED}), SCORES),
    (rules.fragment, facts({"fragment": 1}), [0.005, 0.01, 0.01]),
    (rules.contrast, facts({"contrary": 1}), [0.005, 0.02, 0.02]),
    (rules.contrast, facts(pair_reasons=linked_as(MatchFlags.CONTRAST)), [0.005, 0.02, 0.02]),
    (rules.contrast, facts({"contrary": 1, **LISTED}), SCORES),
    (rules.settled, facts(is_settled=ALL > 0), [0.4, 0.4, 0.4]),
]


@pytest.mark.parametrize(("rule", "known", "expected"), CASES)
def test_a_rule_does_what_it_says(rule, known, expected):
    assert rule(SCORES, known) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("rule", rules.RULES)
def test_a_rule_is_tested_and_documented_and_otherwise_changes_nothing(rule):
    assert rule in [case[0] for case in CASES]
    assert f"| `{rule.__name__}` |" in MANUAL.read_text()
    assert rule(SCORES, facts()) == pytest.approx(SCORES)


@pytest.mark.parametrize(
    ("pair_score", "score", "stays_related"),
    [
        (0.09, 0.11, True),
        (0.2, 0.39, True),
        (0.01, 0.09, True),
        (0.05, 0.11, False),
        (0.4, 0.5, False),
    ],
)
def test_only_a_clear_gain_outweighs_the_pairs_relation(pair_score, score, stays_related):
    related = Candidate(None, pair_score, MatchFlags.RELATED, None)
    relation = Verdicts(None, None, facts(), None, [], False)._relation(0, related, score)
    assert relation == (MatchFlags.RELATED if stays_related else MatchFlags(0))
