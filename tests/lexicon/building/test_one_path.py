"""A build, an update and a query for a new term give a term the same scores."""

import json
import random
import shutil

import hydra
import numpy as np
import pandas as pd
import pytest

import medsyn as api
from helpers import medsyn, read_jsonl, refusal
from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.scoring.features.excerpt import features_on_excerpt
from medsyn.lexicon.scoring.features.pairs import PairFeatures
from medsyn.lexicon.storage.table_file import load_table
from medsyn.lexicon.table.lemmas import Lemmas

# A misspelling, a rewording, a short form, a vocabulary's name, and other spellings of two terms.
ABSENT = ["heart failur", "short of breath", "KS", "air hunger", "heart-failures", "M.S."]


@pytest.fixture(scope="module")
def build(built, lexicon_notes, tmp_path_factory):
    vocabulary = tmp_path_factory.mktemp("vocabulary") / "ours.csv"
    vocabulary.write_text("term,synonym\ndyspnea,air hunger\ndyspnea,shortness of breath\n")

    def run(notes=lexicon_notes, **settings):
        out, model = tmp_path_factory.mktemp("one-path"), api.open_index(built).build / "model"
        return api.build_index(
            notes, out, model=model, vocabularies=["none", vocabulary], **settings
        )

    return run


@pytest.fixture(scope="module")
def plain(build):
    return build()


def scores(index, term):
    found = [each for ranking in index.linked(term) for each in ranking]
    return {(each.sense.term.key, each.sense.long_form): each.score for each in found}


def assert_same(found, expected, tolerance):
    assert max(expected.values()) > 0.1
    for key in found.keys() | expected.keys():
        one, other = found.get(key, 0), expected.get(key, 0)
        # Which unlikely candidates make the shortlist can turn on a rounding.
        assert abs(one - other) <= (tolerance if one and other else 0.1), key


@pytest.mark.parametrize("term", ABSENT)
def test_a_term_that_no_note_has_scores_the_same_on_all_three_paths(term, build, plain, tmp_path):
    assert plain.store.find(term) is None
    copy = shutil.copytree(plain.path, tmp_path / "index")
    updated, listed = api.build_index([], copy, update=True, terms=[term]), build(terms=[term])
    assert "The rest keep their scores" in updated.summary
    assert updated.store.find(term).notes == listed.store.find(term).notes == 0
    assert_same(scores(updated, term), scores(plain, term), 0.002)
    assert_same(scores(listed, term), scores(plain, term), 0.01)


def test_a_term_of_the_notes_scores_the_same_when_an_update_judges_it_again(plain, tmp_path):
    copy = api.open_index(shutil.copytree(plain.path, tmp_path / "index"))
    cache, terms = copy.build / "basis/terms.npz", ["dyspnea", "heart failure", "HF", "emesis"]
    with np.load(cache) as file:
        known = dict(file)
    keys = json.loads(known["keys.json"].tobytes())
    places = [keys.index(copy.store.find(term).key) for term in terms]
    known["digests"][places] = known["judged_in"][known["lemma_of"][places]] = 0
    np.savez(cache, **known)
    updated = api.build_index([], copy.path, update=True)
    assert "4 new or changed term(s) were judged" in updated.summary
    for term in terms:
        assert_same(scores(updated, term), scores(plain, term), 0.01)


def test_an_excerpt_gives_the_features_of_the_whole_table(plain):
    _, table, edges, _ = load_table(plain.build / "judge")
    table.lemmas = Lemmas(list(table.lemmas.rows))
    likely = np.stack(edges.nonzero(), axis=1)
    whole = PairFeatures(table)
    for seed in range(10):
        pairs = np.random.default_rng(seed).choice(likely, 20)
        expected = whole(pairs)
        for name, values in features_on_excerpt(table, pairs)(pairs).items():
            np.testing.assert_allclose(values, expected[name], atol=2e-3, err_msg=name)


@pytest.mark.parametrize("term", ["shortness of breath", "HF", "MS", "heart failur"])
def test_every_score_is_where_its_steps_end(plain, term):
    for ranking in plain.candidates(term, with_traces=True):
        assert [e.trace[-1][1] for e in ranking] == pytest.approx(
            [e.score for e in ranking], abs=0.0015
        )
    for found in plain.synonyms(term, 30):
        explained = plain.explain(term, found.term)
        assert found in [each.synonym for each in explained]
        for each in explained:
            assert all(step.description for step in each.steps)


def test_an_explanation_names_the_sense_of_a_candidate_that_has_several(plain, capsys):
    medsyn("synonyms", plain.path, "multiple sclerosis", "--explain", "MS")
    assert "MS, as multiple sclerosis, for multiple sclerosis" in capsys.readouterr().out
    assert [each.candidate_sense for each in plain.explain("dyspnea", "SOB")] == [None]


def test_the_command_shows_the_rule_that_changed_a_score(plain, capsys):
    medsyn("synonyms", plain.path, "left atrium dilated", "--explain", "right atrium dilated")
    printed = capsys.readouterr().out
    assert "first_stage" in printed
    assert "contrast" in printed
    medsyn("synonyms", plain.path, "SOB", "--explain", "dyspnea", "--json")
    [found] = json.loads(capsys.readouterr().out)
    assert found["steps"][-1]["name"] == "through_long_form"
    assert found["synonym"]["sense"] == "shortness of breath"
    medsyn("synonyms", plain.path, "emesis", "--explain", "ocrelizumab")
    assert "is no candidate for emesis" in capsys.readouterr().out
    assert "no term of the index" in refusal("synonyms", plain.path, "MS", "--explain", "qqq")


def test_a_dataframe_gives_the_index_that_its_file_does(build, plain, lexicon_notes, capsys):
    index = build(pd.DataFrame(read_jsonl(lexicon_notes)))
    assert capsys.readouterr().out == ""
    columns = ["term", "notes", "patients"]
    assert index.to_frame()[columns].equals(plain.to_frame()[columns])
    assert index.synonyms("dyspnea") == plain.synonyms("dyspnea")
    assert f"Indexed {len(index.to_frame()):,} terms" in repr(index)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"min_notes": 0}, "min_notes"),
        ({"model": "m", "backbone": "none"}, "`backbone` or `model`"),
        ({"terms": "heart attack"}, "in Python a list"),
        ({"terms": pd.Series(["gout", None])}, "list of strings"),
        ({"terms": pd.DataFrame({"term": ["gout"]})}, "list of strings"),
        ({"device": 0}, "device"),
    ],
)
def test_a_wrong_argument_is_named_as_python_spells_it(settings, problem, lexicon_notes, tmp_path):
    with pytest.raises(api.UserError, match=problem):
        api.build_index(lexicon_notes, tmp_path / "index", **settings)


def test_a_build_leaves_the_callers_hydra_and_random_numbers_alone(tmp_path):
    notes = pd.DataFrame({"text": [f"Has gout, day {n}." for n in range(3)]})
    before = random.getstate()
    with hydra.initialize(version_base="1.3"):
        index = api.build_index(notes, tmp_path / "index", backbone="none", vocabularies="none")
        assert hydra.compose(overrides=["+own=1"]).own == 1
    assert random.getstate() == before
    assert index.store.find("gout").notes == 3


def test_a_context_picks_the_sense_of_another_spelling(plain):
    found = plain.synonyms("M.S.", context="On ocrelizumab for M.S. with plaques on MRI.")
    assert {each.sense for each in found} == {"multiple sclerosis"}


def test_a_rejected_rare_term_does_not_return_through_a_long_form(build, lexicon_notes):
    notes = [
        *read_jsonl(lexicon_notes),
        {"id": "typo", "patient": "t", "text": "Has heart failre."},
    ]
    index = build(pd.DataFrame(notes))
    assert index.explain("HF", "heart failre")[0].steps[-1].name != "reviewed"
    Decisions(index.path).record("HF", "rejected", "heart failre", "tester")
    [found] = api.build_index([], index.path, update=True).explain("HF", "heart failre")
    assert (found.synonym.relation, found.steps[-1].name) == ("related", "reviewed")
