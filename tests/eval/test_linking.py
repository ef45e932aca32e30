import csv

import pytest

from helpers import gold_note, medsyn, metrics_in, refusal, write_files, write_jsonl

NAMES = "id,name\nMESH:D1,gout\nMESH:D1,podagra\nMESH:D2,gouty nephropathy\nMESH:D3,fever\n"
NAMES += "".join(f"MESH:D{n},{name}\n" for n, name in enumerate(["ab", "cd", "ef", "gh"], 4))
MENTIONS = [
    ("podagra", "D1"),  # by its second name
    ("gouty", "D1"),  # second, after the longer name that holds all its trigrams
    ("fever", "D9|D3"),  # a composite, by one of its parts
    ("xyz", "D7"),  # last of seven that tie
    ("ague", "D8"),  # not in the vocabulary
    ("pain", None),
]


@pytest.fixture
def command(tmp_path):
    notes = [gold_note(f"n{n}", f"«{text}»", code) for n, (text, code) in enumerate(MENTIONS)]
    gold = write_jsonl(tmp_path / "gold.jsonl", notes)
    write_files(tmp_path, {"names.csv": NAMES, "other.csv": "id,name\nX:1,gout\n"})
    return ["model=ngram", "data=files", f"data.tune={gold}", f"data.test={gold}"]


@pytest.mark.parametrize("name", ["train", "evaluate"])
def test_accuracy_counts_concepts_over_every_mention_that_has_one(name, command, tmp_path):
    medsyn(name, *command, f"link_to={tmp_path}/names.csv", f"out={tmp_path}/out")
    expected = {"link_n": 5, "link_acc1": 2 / 5, "link_acc5": 3 / 5, "link_in_vocabulary": 4 / 5}
    assert metrics_in(tmp_path / "out").items() >= expected.items()
    medsyn("report", tmp_path / "out")
    [row] = csv.DictReader((tmp_path / "out/report/table2.csv").read_text().splitlines())
    assert (row["Linking at 1"], row["Linking at 5"]) == ("0.4", "0.6")


def test_a_vocabulary_with_other_codes_is_refused(command, tmp_path):
    message = refusal("evaluate", *command, f"link_to={tmp_path}/other.csv", f"out={tmp_path}/out")
    assert "No gold concept of tune is in other.csv" in message
