import gzip
import json

import pytest

from helpers import write_jsonl
from medsyn.data.readers import MAX_NOTE_CHARACTERS, read_notes
from medsyn.data.records import Note
from medsyn.support.errors import UserError

RECORD = {
    "id": "1",
    "text": "Aurícula is dilated.",
    "patient": "7",
    "codes": ["01882", "V10"],
    "mentions": [{"spans": [[0, 8], [12, 19]], "concept": "C1", "type": "Disorder"}],
}
LINE = json.dumps(RECORD, ensure_ascii=False)


def read(path):
    return [(item.note, item.annotations) for item in read_notes(path)]


def test_a_note_with_a_discontiguous_mention(tmp_path):
    [(note, [annotation])] = read(write_jsonl(tmp_path / "a.jsonl", [RECORD]))
    assert note == Note("1", "Aurícula is dilated.", patient="7", codes=("01882", "V10"))
    assert (annotation.mention.text, annotation.concept) == ("Aurícula dilated", "C1")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", f"\ufeff\r\n{LINE}\r\n  \r\n".encode()),
        ("a.JSONL.GZ", gzip.compress(LINE.encode())),
        ("a.txt", json.dumps({key.upper(): value for key, value in RECORD.items()}).encode()),
        ("a.jsonl", json.dumps({**RECORD, "id": 1, "patient": 7.0, "other": 1}).encode()),
        ("a.jsonl", json.dumps({**RECORD, "admission": float("nan"), "sex": ""}).encode()),
        ("a.jsonl", json.dumps({**RECORD, "codes": [" 01882", "", None, "V10"]}).encode()),
    ],
    ids=["bom-crlf-blanks", "gzip", "key-case", "numbers", "missing-values", "blank-codes"],
)
def test_a_file_as_users_save_it_reads_like_a_clean_one(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read(tmp_path / name) == read(write_jsonl(tmp_path / "clean.jsonl", [RECORD]))


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"id": "2", "text": "cut', "not valid JSON"),
        ('{"id": "2"}', "note.text: field required"),
        ('{"text": "No id"}', "note.id: field required"),
        ('{"id": "2", "text": "a", "codes": [410.10]}', "needs quotes"),
        ('{"id": "2", "text": "a", "mentions": [{"spans": [[0, 0]]}]}', "in note '2' is empty"),
        ("[1, 2]", "should be a JSON object"),
    ],
)
def test_a_mistake_names_the_file_and_line(tmp_path, line, problem):
    (tmp_path / "a.jsonl").write_text(f"{LINE}\n\n{line}\n", encoding="utf-8")
    with pytest.raises(UserError, match=f"a.jsonl, line 3: .*{problem}"):
        read(tmp_path / "a.jsonl")


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.jsonl.gz", gzip.compress(LINE.encode())[:-12], "not a whole gzip file"),
        ("a.jsonl", LINE.encode("cp1252"), "not UTF-8"),
        ("a.jsonl", b"Just some prose.", "format is not recognised"),
    ],
)
def test_an_unreadable_file_names_the_cause(tmp_path, name, content, problem):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=problem):
        read(tmp_path / name)


def test_an_overlong_note_is_refused(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": "1", "text": "a" * (MAX_NOTE_CHARACTERS + 1)}])
    with pytest.raises(UserError, match="limit of 5,000,000 characters"):
        read(path)
