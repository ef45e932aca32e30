import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

from helpers import COMMAND, STORED, TINY_BERT, medsyn, refusal, write_files, write_jsonl
from medsyn.lexicon.decisions import Decisions
from medsyn.lexicon.index import open_index
from medsyn.lexicon.review.session import Session
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.storage.folder import current_build, workspace

NO_VOCABULARY = ["--vocabulary", "none"]


@pytest.fixture
def few_notes(tmp_path):
    rows = [f"{n};p{n};Has heart failure. Has cardiac failure, day {n}." for n in range(3)]
    return write_files(tmp_path, {"notes.csv": "\n".join(["id;MRN;Bericht", *rows])}) / "notes.csv"


def build(notes, out, *flags):
    medsyn("build", notes, "--out", out, "--column", "text=Bericht", *NO_VOCABULARY, *flags)
    return open_index(out)


@pytest.mark.parametrize("name", ["ngram", "word2vec", "elmo", "bert"])
def test_any_model_folder_will_do(name, trained, few_notes, tmp_path):
    index = build(few_notes, tmp_path / "index", "--model", trained(name) / "model")
    for query in ("heart failure", "heart failure now"):
        assert "cardiac failure" in [each.term for each in index.synonyms(query, top=30)]
    assert index.store.caveat == "the judge was fitted with another encoder"


def test_a_local_backbone_is_copied_and_nothing_unfinished_is_left(few_notes, tmp_path):
    index = build(few_notes, tmp_path / "index", "--backbone", TINY_BERT)
    assert (index.build / "model/backbone/model.safetensors").exists()
    assert not (index.path / "unfinished").exists()


def test_a_given_model_is_copied_without_what_lies_beside_it(built, few_notes, tmp_path):
    given = shutil.copytree(current_build(built) / "model", tmp_path / "given")
    (given / "notes.txt").write_text("not the model's")
    model = build(few_notes, tmp_path / "index", "--model", given).build / "model"
    assert [file.name for file in given.iterdir() if not (model / file.name).exists()] == [
        "notes.txt"
    ]
    assert not (model / "weights.safetensors").samefile(given / "weights.safetensors")


def test_a_build_on_the_cpu_imports_neither_lightning_nor_transformers(few_notes, tmp_path):
    flags = ["--backbone", TINY_BERT, "--device", "cpu"]
    build(few_notes, tmp_path / "first", *flags)  # which puts the backbone into the cache
    command = [COMMAND, "build", few_notes, "--out", tmp_path / "first", *NO_VOCABULARY, *flags]
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = subprocess.run(command, env=environment, capture_output=True, check=True).stderr
    assert b" torch\n" in imports
    assert b"lightning" not in imports
    assert b" transformers\n" not in imports


def test_with_a_second_core_only_that_loads_torch_and_the_index_is_the_same(few_notes, tmp_path):
    one = build(few_notes, tmp_path / "one", "--backbone", TINY_BERT, "--workers", 1)
    code = "import sys; from medsyn.cli import main; main(); assert 'torch' not in sys.modules"
    flags = [*NO_VOCABULARY, "--backbone", TINY_BERT, "--workers", "2", "--device", "cpu"]
    flags += ["--column", "text=Bericht"]
    command = [sys.executable, "-c", code, "build", few_notes, "--out", tmp_path / "two", *flags]
    subprocess.run(command, check=True)
    assert one.synonyms("heart failure") == open_index(tmp_path / "two").synonyms("heart failure")


def test_a_wrong_backbone_is_named_before_the_notes_are_read(few_notes, tmp_path):
    (tmp_path / "empty").mkdir()
    flags = ["--out", tmp_path / "index", *NO_VOCABULARY, "--backbone", tmp_path / "empty"]
    assert "--backbone" in refusal("build", few_notes, *flags, "--workers", 2)
    assert not list(tmp_path.glob("index/shards/*"))


def test_a_rebuild_keeps_the_decisions_and_shows_what_is_new(index, built, lexicon_notes, tmp_path):
    session = Session(index, "tester")
    view = session.change("", "dyspnea", "decide", {"term": "SOB", "verdict": "accepted"})
    assert not any(row.get("isNew") for row in view["rows"])
    more = [{"id": f"m{n}", "text": "Has dyspnoea. Reports dypsnea."} for n in range(3)]
    more = write_jsonl(tmp_path / "more.jsonl", more)
    medsyn("build", lexicon_notes, more, "--out", index, "--model", current_build(built) / "model")
    session.follow_rebuild()
    view = session.search("dyspnea")
    assert [row["term"] for row in view["rows"] if row.get("isNew")] == ["dypsnea"]
    assert [form["term"] for form in view["rows"][0]["forms"] if form["isNew"]] == ["dyspnoea"]
    [concept] = session.overview()["reviewed"]
    assert (concept["head"], concept["members"], concept["new"]) == ("dyspnea", ["SOB"], 1)
    assert len(list((index / "builds").iterdir())) == 1


def test_a_rebuild_counts_the_terms_that_a_reviewer_typed(index, judge, built, few_notes):
    judge("heart failure", "failure, day")
    assert open_index(index).store.find("failure, day") is None
    mine = write_files(index, {"builds/mine/file": "not a build"}) / "builds/mine/file"
    build(few_notes, index, "--model", current_build(built) / "model")
    assert open_index(index).store.find("failure, day").patients >= 3
    assert mine.exists()


def test_a_killed_build_loses_nothing_and_keeps_its_training_and_vectors(
    index, judge, lexicon_notes
):
    judge("dyspnea", "SOB")
    before, arguments = open_index(index).synonyms("SOB"), ["build", lexicon_notes, "--out", index]
    arguments += ["--backbone", TINY_BERT, *NO_VOCABULARY]
    with subprocess.Popen([COMMAND, *arguments]) as process:
        while not list(index.glob("builds/*.partial/*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert open_index(index).synonyms("SOB") == before
    [trained] = index.glob("unfinished/hybrid-*/weights.safetensors")
    os.link(trained, mark := index.parent / "trained")
    [vectors] = index.glob("unfinished/vectors-*/*.npy")
    np.save(vectors, marked := np.abs(np.load(vectors)))
    medsyn(*arguments)
    assert mark.samefile(current_build(index) / "model/weights.safetensors")
    meaning = np.load(current_build(index) / "judge/meaning.npy")["codes"]
    assert (meaning.shape[1], meaning.min() >= 0) == (marked.shape[1], True)
    assert open_index(index).store.find("fracture, rib") is None  # only the old build had it
    assert Decisions(index).groups()["dyspnea"].terms("accepted") == ["SOB"]


def test_a_build_is_refused_where_it_would_do_harm(index, few_notes, tmp_path):
    arguments = ["build", few_notes, "--column", "text=Bericht", "--backbone", "none", "--out"]
    project = write_files(tmp_path / "project", {"builds/release/app": "not ours"})
    assert "is not a medsyn index" in refusal(*arguments, project)
    usual = os.umask(0o002)
    with workspace(index):
        assert "Another build" in refusal(*arguments, index)
    assert os.umask(usual) == 0o002


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (["--backbone", "none", "--min-notes", "4", "--column", "text=Bericht"], "--min-notes"),
        (["--backbone", "/no/such/folder", "--column", "text=Bericht"], "--backbone"),
        (["--backbone", "none"], "--column text="),
        (["--judge", "/no/such/file", "--column", "text=Bericht"], "fit-judge"),
    ],
)
def test_a_message_names_the_flag_that_helps(few_notes, flags, remedy, tmp_path):
    assert remedy in refusal(
        "build", few_notes, "--out", tmp_path / "index", *NO_VOCABULARY, *flags
    )


def test_decisions_hold_at_the_next_build(index, judge, built, lexicon_notes):
    def answers():
        return {each.term: each for each in open_index(index).synonyms("vomiting", top=30)}

    assert answers()["emesis"].relation == "synonym"
    judge("vomiting", "emesis", verdict="rejected")
    judge("vomiting", "fever")
    medsyn("build", lexicon_notes, "--out", index, "--model", current_build(built) / "model")
    fever, emesis = answers()["fever"], answers()["emesis"]
    assert (fever.relation, fever.score, "review" in fever.reasons) == ("synonym", 1, True)
    assert (emesis.relation, emesis.score) == ("related", 0.001)
    shipped, refined = Judge.load(), Judge.load(current_build(index) / "judge/judge.safetensors")
    assert 0 < abs(refined.second.output - shipped.second.output).max() < 0.5


@pytest.fixture
def tiny(tmp_path):
    def run(texts, *flags):
        notes = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
        notes = write_jsonl(tmp_path / "notes.jsonl", notes)
        model = ["--model", STORED / "folder-1/hybrid"]
        medsyn("build", notes, "--out", tmp_path / "tiny", *model, *NO_VOCABULARY, *flags)
        return open_index(tmp_path / "tiny")

    return run


def test_a_rejected_long_form_stays_rejected(tiny):
    texts = [f"Had a transient ischemic attack (TIA) on day {day}." for day in range(4)]
    long, before = "transient ischemic attack", tiny(texts)
    assert before.synonyms(long, 1)[0].term == "TIA"
    Decisions(before.path).record(long, "rejected", "TIA", "tester")
    assert {e.term: e.relation for e in tiny(texts).synonyms(long, 30)}["TIA"] == "related"


def test_defined_senses_stay_apart_with_any_encoder_and_a_title_has_none(tiny):
    texts = ["Has mitral stenosis (MS).", "Has multiple sclerosis (MS).", "Ms. Lee is well."]
    index = tiny(texts * 3)
    senses = {
        sense.long_form: sense.notes for sense in index.store.senses_of(index.store.find("MS"))
    }
    assert senses == {"mitral stenosis": 3, "multiple sclerosis": 3, None: 3}
    assert {each.sense for each in index.synonyms("MS", context="Ms. Jones has pain.")} <= {None}


def test_a_vocabulary_does_not_join_opposites_in_another_order(tiny, tmp_path):
    shunts = ["left to right shunt", "right to left shunt"]
    table = (
        write_files(tmp_path, {"ours.csv": f"id,name\n1,{shunts[0]}\n2,{shunts[1]}"}) / "ours.csv"
    )
    index = tiny([f"Has a {shunt}." for shunt in shunts] * 3, "--vocabulary", table)
    [found] = [each for each in index.synonyms(shunts[0], 30) if each.term == shunts[1]]
    assert (found.relation, found.score <= 0.05) == ("contrast", True)


def test_one_note_is_too_few_unless_the_user_says_otherwise(tiny):
    with pytest.raises(SystemExit, match="No term is in 3 notes"):
        tiny(["Gout."])
    assert tiny(["Gout and acne."], "--min-notes", 1).store.find("acne").notes == 1


def test_a_variant_in_one_note_is_left_out_if_the_user_sets_a_limit(tiny):
    texts = ["Has hypertension today."] * 5 + ["Has hypertensoin today."]
    assert tiny(texts).store.find("hypertensoin").notes == 1
    assert tiny(texts, "--min-notes", 3).store.find("hypertensoin") is None


def test_a_name_a_piece_and_a_plain_word_get_no_sense(tiny):
    texts = [
        "Has active breathing control (ABC).",
        "Seen by Dr. ABC today.",
        "Took the behavior rating inventory executive function (BRIEF).",
        *["The contact was brief."] * 4,
    ]
    store = tiny(texts * 3).store
    counts = [[s.notes for s in store.senses_of(store.find(term))] for term in ("ABC", "brief")]
    assert counts == [[3, 3], [3, 12]]


def test_in_a_handful_of_notes_a_shared_frame_makes_no_synonyms(tiny):
    index = tiny([f"Has {term}, day {n}." for n in range(4) for term in ("gout", "dizzy spells")])
    assert [each.term for each in index.synonyms("gout") if each.score >= 0.5] == []


def test_a_sites_own_lists_are_believed_and_their_ids_kept(tiny, tmp_path):
    tables = {"a.csv": "id,name\nD1,dizziness\nD1,wobbles", "b.csv": "short,long\nGLP,buttock pain"}
    flags = [each for name in tables for each in ("--vocabulary", tmp_path / name)]
    write_files(tmp_path, tables)
    texts = ["Dizziness on standing.", "Says she has the wobbles.", "GLP is back.", "Buttock pain."]
    index = tiny(texts * 3, *flags)
    [found], [short] = index.synonyms("dizziness", 1), index.synonyms("buttock pain", 1)
    assert (found.term, found.score >= 0.9, found.codes) == ("wobbles", True, ["D1"])
    assert (short.term, short.score >= 0.5) == ("GLP", True)


def test_use_alone_does_not_join_two_drugs_or_two_tests(tiny, tmp_path):
    table = write_files(tmp_path, {"a.csv": "id,name,type\n1,amoxicillin,drug"}) / "a.csv"
    pairs = {"amoxicillin": "Augmentin", "MRI of the abdomen": "CT of the abdomen"}
    texts = [f"Had {term} on day {n}." for n in range(5) for term in (*pairs, *pairs.values())]
    index = tiny(texts, "--vocabulary", table)
    for one, other in pairs.items():
        assert {each.term: each.score for each in index.synonyms(one, 30)}[other] < 0.5


def test_a_roman_numeral_is_a_respelling_and_a_plural_word_no_acronym(tiny):
    texts = ["Has type 1 diabetes.", "Type I diabetes.", "Oppositional defiant disorder (ODD)."]
    index = tiny([*texts, "It lowers the odds."] * 3)
    assert index.synonyms("type 1 diabetes", 1)[0].score >= 0.9
    assert [s.long_form for s in index.store.senses_of(index.store.find("odds"))] == [None]
