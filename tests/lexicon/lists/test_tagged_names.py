"""SNOMED's names with their tags, and names between bars, in each command that takes names."""

import csv
import json

import pytest

from helpers import medsyn, write_files, write_jsonl
from medsyn.lexicon.index import open_index


@pytest.fixture
def terms(tmp_path):
    return lambda text: write_files(tmp_path, {"terms.txt": text}) / "terms.txt"


@pytest.fixture
def cohort(tmp_path):
    def run(*flags):
        note = {"id": 1, "text": "Has gout. Air hunger today."}
        notes, out = write_jsonl(tmp_path / "one.jsonl", [note]), tmp_path / "hits.csv"
        medsyn("cohort", notes, *flags, "--out", out)
        rows = csv.DictReader(out.read_text(encoding="utf-8").splitlines())
        return [(row["concept"], row["term"]) for row in rows]

    return run


def test_a_cohort_finds_the_terms_and_keeps_the_name_as_given(cohort, terms):
    found = cohort("--terms", terms("Gout (disorder)\ndyspnea|air hunger\n"))
    assert found == [("Gout (disorder)", "Gout"), ("dyspnea|air hunger", "air hunger")]


def test_an_imported_name_is_found_and_can_be_picked_with_its_tag(index, cohort, terms):
    medsyn("import", index, terms("Gout (disorder)\nair hunger\n"))
    assert cohort("--index", index, "--concept", "Gout (disorder)") == [("Gout", "Gout")]


def test_a_class_can_be_named_with_its_tag(index, cohort, tmp_path):
    table = "id,name,parent\n1,arthritis,\n2,gout,1\n"
    file = write_files(tmp_path, {"a.csv": table}) / "a.csv"
    medsyn("import", index, file, "--under", "Arthritis (disorder)")
    assert cohort("--index", index) == [("arthritis", "gout")]


def test_a_query_is_answered_as_its_plain_name_is(built, terms, capsys):
    def answers(*query):
        capsys.readouterr()
        medsyn("synonyms", built, *query, "--json")
        return json.loads(capsys.readouterr().out)

    tagged = [each | {"query": "Dyspnea (finding)"} for each in answers("Dyspnea")]
    assert tagged
    assert answers("Dyspnea (finding)") == tagged
    assert answers("--terms", terms("Dyspnea (finding)|fever")) == tagged + answers("fever")


def test_a_tagged_name_finds_its_notes_by_itself(cohort, terms, tmp_path):
    cohort("--terms", terms("Gout (disorder)"), "--gains", gains := tmp_path / "gains.csv")
    [row] = csv.DictReader(gains.read_text(encoding="utf-8").splitlines())
    assert (row["term"], row["affirmed"], row["notes added"]) == ("Gout", "1", "0")


def test_a_build_counts_the_terms_of_each_entry(lexicon_notes, terms, tmp_path):
    flags = ("--backbone", "none", "--vocabulary", "none", "--out", tmp_path / "index")
    medsyn("build", lexicon_notes, *flags, "--terms", terms("Yaws (disorder)|frambesia"))
    assert all(map(open_index(tmp_path / "index").store.find, ["yaws", "frambesia"]))
