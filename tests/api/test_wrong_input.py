"""What users of pandas really pass gives the right result, or a UserError that quotes no note."""

import io
import os

import pandas as pd
import pytest

import medsyn as api

NOTES = pd.DataFrame({"text": ["Has zzyzx gout.", "Gout again."], "date": ["2024-02-01"] * 2})


@pytest.mark.parametrize(
    "notes", [NOTES.text, [*NOTES.text], ["Has zzyzx. " * 99], io.StringIO("Has zzyzx gout."), 7]
)
def test_texts_in_place_of_paths_are_refused_and_not_quoted(notes, tmp_path):
    for call in (
        lambda: api.build_index(notes, tmp_path / "index"),
        lambda: api.find_mentions(notes, ["gout"]),
        lambda: api.train("word2vec", notes, out=tmp_path / "run"),
    ):
        if isinstance(notes, io.StringIO):
            notes.seek(0)
        with pytest.raises(api.UserError, match="DataFrame") as refused:
            call()
        assert "zzyzx" not in str(refused.value)
    assert not [*tmp_path.iterdir()]


def test_chunks_of_a_table_keep_their_notes_apart():
    chunks = pd.read_csv(io.StringIO(NOTES.to_csv(index=False)), chunksize=1)
    found = api.find_mentions(chunks, ["gout"], since=pd.Timestamp("2024-02-01 10:00"))
    assert found.to_frame()["note"].tolist() == ["DataFrame1:1", "DataFrame2:1"]


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (lambda: api.find_mentions(NOTES, "."), "an index as `index`"),
        (lambda: api.find_mentions(NOTES, __file__, encoding="zz"), "no encoding"),
        (lambda: api.find_mentions(NOTES, ["gout"], out=f"{__file__}/x.csv"), "Check the path"),
        (lambda: api.find_mentions(pd.DataFrame({"text": [b"Sj\xf6gren"]}), ["a"]), "not UTF-8"),
        (lambda: api.train(NOTES), "first argument is the model"),
        (lambda: api.evaluate(NOTES), "first argument is the model"),
        (lambda: api.train("word2vec", NOTES, columns=["text"]), "a mapping"),
    ],
)
def test_a_wrong_argument_is_a_user_error(call, problem):
    with pytest.raises(api.UserError, match=problem):
        call()


@pytest.mark.slow
def test_results_that_were_replaced_are_not_scored_or_reported(tmp_path):
    environment = dict(os.environ)
    small = {"data.source.patients": 30, "model.dim": 8}
    first = api.train("word2vec", out=tmp_path, overrides=small)
    assert os.environ == environment
    api.train("word2vec", out=tmp_path, overrides=small | {"model.dim": 4})
    for call in (lambda: api.evaluate(first, out=tmp_path / "again"), first.report):
        with pytest.raises(api.UserError, match="A later job"):
            call()


@pytest.mark.parametrize("text", ["NO EVIDENCE OF\nGOUT.", "DENIES ACNE OR\nGOUT."])
@pytest.mark.parametrize("terms", [["gout"], ["gout", "evidence of gout"]])
def test_a_wrapped_denial_in_capitals_holds_whatever_else_is_listed(text, terms):
    found = api.find_mentions(pd.DataFrame({"text": [text]}), terms).to_frame()
    assert found.query("term == 'gout'")["negated"].tolist() == [True]
