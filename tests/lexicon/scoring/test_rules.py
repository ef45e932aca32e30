"""Each rule alone: what it does where it applies, and that it leaves other scores as they are."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from medsyn.lexicon.scoring import rules
from medsyn.lexicon.storage.schema import pack_traces, unpack_trace
from medsyn.models.match_flags import MatchFlags

SCORES = np.array([0.01, 0.5, 0.95], dtype=np.float32)
YES = np.ones(3, dtype=bool)


def pairs(decisions=rules.UNDECIDED, misspelt=(), **facts):
    """Lemma 0 with each of the lemmas 1 to 3. Of those, 2 and 3 are joined by an edge of 0.4."""
    nothing = dict.fromkeys(rules.PairFacts._fields, ~YES) | {"reasons": np.zeros(3, np.uint16)}
    edges = csr_array(([0.4, 0.4], ([2, 3], [3, 2])), shape=(4, 4), dtype=np.float32)
    rows = np.array([[0, 1], [2, 0], [0, 3]])
    return rules.JudgedPairs(
        rows, rules.PairFacts(**nothing | facts), decisions * YES, misspelt, edges
    )


def links(**facts):
    return rules.LinkFacts(np.zeros(3), np.zeros(3), np.full(3, 3), ~YES, ~YES)._replace(**facts)


RESPELT = np.array([0, 0, MatchFlags.SPELLING], dtype=np.uint16)
RARE = np.array([0, 1, 2])
CASES = [
    (rules.rare_term, pairs(is_rare=YES), [0.0037, 0.2689, 0.8748]),
    (rules.site_synonym, pairs(is_site_synonym=YES), [0.9, 0.9, 0.95]),
    (rules.site_abbreviation, pairs(is_site_abbreviation=YES), [0.6, 0.6, 0.95]),
    (rules.same_words, pairs(have_same_words=YES), [0.9, 0.9, 0.95]),
    (rules.typo, pairs(is_typo=YES), [0.08, 0.5, 0.95]),
    (rules.unproven, pairs(is_unproven=YES), [0.01, 0.45, 0.45]),
    (rules.opposite_phrases, pairs(are_opposite_phrases=YES), [0.01, 0.02, 0.02]),
    (rules.misspelt_query, pairs(misspelt=[0], reasons=RESPELT), [0, 0.38, 0.95]),
    (rules.misspelt_query, pairs(misspelt=[0], reasons=RESPELT[::-1]), SCORES),
    (rules.misspelt_query, pairs(reasons=RESPELT), SCORES),
    (rules.reviewed, pairs(np.array([0, rules.UNDECIDED, MatchFlags.RELATED])), [1, 0.5, 0]),
    (rules.sense_in_notes, links(sense_score=np.full(3, 0.8)), [0.8, 0.8, 0.95]),
    (rules.through_long_form, links(path_score=np.full(3, 0.7)), [0.7, 0.7, 0.95]),
    (rules.rare_candidate, links(candidate_notes=RARE), [0.007, 0.35, 0.665]),
    (rules.rare_candidate, links(candidate_notes=RARE, is_from_site=YES), SCORES),
    (rules.same_lemma, links(is_same_lemma=YES), [1, 1, 1]),
]


@pytest.mark.parametrize(("rule", "facts", "expected"), CASES, ids=[c[0].__name__ for c in CASES])
def test_a_rule_gives_its_scores_and_the_others_change_none(rule, facts, expected):
    np.testing.assert_allclose(rule(SCORES, facts), expected, atol=1e-4)
    for other in rules.PAIR_RULES if rule in rules.PAIR_RULES else rules.LINK_RULES:
        assert other is rule or (other(SCORES, facts) == SCORES).all()


def test_every_rule_has_a_case():
    assert {rule for rule, *_ in CASES} == set(rules.RULES)


def test_contexts_speak_only_for_an_attested_sense():
    assert rules.sense_score(0.2, 1, is_attested=True) == 0.85
    assert rules.sense_score(0.2, 1, is_attested=False) == 0.2
    assert rules.sense_score(0.9, 1, is_attested=True) == 0.9


def test_a_trace_keeps_the_stages_and_the_rules_that_changed_the_score():
    judged = np.c_[SCORES / 2, SCORES].astype(np.float16)
    facts = pairs(is_typo=YES, is_unproven=YES)
    scores, trace = rules.apply_rules(rules.PAIR_RULES, SCORES, facts, judged)
    low, _, high = (dict(unpack_trace(each, [*rules.STEPS])) for each in pack_traces(trace))
    assert [*low] == ["first_stage", "second_stage", "typo"]
    assert [*high] == ["first_stage", "second_stage", "unproven"]
    assert [low["typo"], high["unproven"]] == pytest.approx(scores[::2], abs=1e-3)
