"""A DataFrame gives the notes that the same table gives as CSV, in memory and once saved."""

import subprocess
import sys
from dataclasses import astuple
from datetime import date

import numpy as np
import pandas as pd
import pytest

from medsyn.data.files import DataFiles
from medsyn.data.frames import save_frame
from medsyn.data.gold.splits import read_split
from medsyn.data.readers.dataset import read_notes
from medsyn.support.errors import UserError

TEXTS = ['No "SOB",\r\nno pain.', "None", "Fièvre."]
TIMES = pd.to_datetime(["2150-02-01 23:30", None, "2150-02-03 00:00"])


def read(notes, **settings):
    files = DataFiles.parse({"notes": notes, **settings})
    return list(read_notes(files.current_notes, files.new_stats()))


def three_notes(**columns):
    return pd.DataFrame({"note_id": [1, 2, 3], "text": TEXTS} | columns)


@pytest.fixture(params=["in memory", "saved"])
def given(request, tmp_path):
    return lambda frame: save_frame(frame, tmp_path) if request.param == "saved" else frame


@pytest.mark.parametrize(
    "frame",
    [
        three_notes(SUBJECT_ID=[7, None, 8], age=np.float32([63.1, np.nan, 4])),
        three_notes(patient=pd.array([7, pd.NA, 2**60], "Int64"), text=["a", None, np.nan]),
        three_notes(date=TIMES),
        three_notes(date=TIMES.normalize()),
        three_notes(date=TIMES.tz_localize("America/New_York")),
        three_notes(date=pd.Categorical(TIMES.normalize())),
        three_notes(date=[date(2150, 2, 1), pd.NaT, "25/12/2150"]),
        three_notes(category=pd.Categorical(["Echo", None, "ECG"]), mrn=pd.Categorical([1, 2, 1])),
        three_notes(codes=[["410.10", "V10"], [], None]),
        three_notes(note_id=[1, 1, 2], version=[2, 1, 1], is_deleted=[False, False, True]),
        three_notes(note_id=[1, 1, 2], line=[2, 1, None]),
        three_notes(note_id=[1, None, 3], text=["a", None, "c"]),
        three_notes().set_index("note_id"),
        three_notes(mrn=[4, 5, 6]).set_index(["mrn", "note_id"]),
        three_notes().convert_dtypes(),
        three_notes().iloc[:0],
        pd.DataFrame([[1, "a", 0, 0, 0]], columns=["id", " Note Text ", 5, "x", "x"]),
    ],
)
def test_a_frame_reads_as_its_csv_does(frame, given, tmp_path):
    frame.to_csv(tmp_path / "notes.csv", index=any(frame.index.names))
    expected = read(tmp_path / "notes.csv")
    assert expected or frame.empty
    assert list(map(astuple, read(given(frame)))) == list(map(astuple, expected))


def test_columns_are_named_as_for_a_file(given):
    frame = pd.DataFrame([[7.0, "Cough."]])
    [note] = read(given(frame), columns={"id": 0, "text": 1})
    assert (note.id, note.text) == ("7", "Cough.")


def test_an_index_may_repeat_a_column_and_codes_may_be_any_collection(given):
    frame = three_notes(codes=[np.array([4019.0, np.nan]), {"b", "a"}, ("c",)])
    notes = read(given(frame.set_index("note_id", drop=False)))
    assert [note.codes for note in notes] == [("4019",), ("a", "b"), ("c",)]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame(), "The DataFrame is empty"),
        (pd.DataFrame({"id": [1], "words": ["a"]}), "^DataFrame: no column of text.*id, words"),
        (three_notes(body=TEXTS), "^DataFrame: both text and body"),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), "^DataFrame: two columns are text"),
        (three_notes(mrn=[1, 2**53 + 1, None]), r"^DataFrame, row 2 \(iloc\[1\]\).* rounded"),
        (three_notes(mrn=np.float32([2**24 + 1, 1, 2])), "^DataFrame, row 1 .* rounded"),
        (three_notes(text=["a", "b", ["c"]]), "^DataFrame, row 3 .*text"),
    ],
)
def test_messages_name_the_frame_and_its_row(frame, message, given):
    with pytest.raises(UserError, match=message):
        read(given(frame))


def test_a_saved_frame_holds_gold_mentions(tmp_path):
    mentions = [[{"spans": np.array([[start, start + 3]]), "concept": "C1"}] for start in (3, 0)]
    frame = three_notes(text=["No SOB.", "DOE.", "Well."], mentions=[*mentions, np.nan])
    [part] = read_split(DataFiles.parse({"test": save_frame(frame, tmp_path)}), "test")
    assert sorted(mention.text for mention in part.mentions) == ["DOE", "SOB"]


def test_a_saved_frame_is_private_and_named_by_its_content(tmp_path):
    path = save_frame(three_notes(), tmp_path / "frames")
    assert path.stat().st_mode & 0o077 == 0
    assert save_frame(three_notes(), path.parent) == path
    assert list(path.parent.iterdir()) == [path]
    assert save_frame(three_notes(mrn=[1, 2, 3]), path.parent) != path
    saved, in_memory = (DataFiles.parse({"notes": notes}) for notes in (path, three_notes()))
    assert saved.training_hashes == in_memory.training_hashes


def test_reading_files_does_not_import_pandas():
    code = (
        "import sys; from medsyn.data.files import DataFiles; DataFiles.parse({'notes': 'a'});"
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
