import csv
import gzip
import io
import json

import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from helpers import mentions_of, read_gold, training_notes, write_files, write_jsonl
from medsyn.data.readers.documents import ReadStats
from medsyn.data.readers.parsing.text_file import MAX_NOTE_CHARACTERS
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


CSV = 'note_id,subject_id,codes,text\n1,7,01882 V10,"Ménière,\n""bad"" today; ok"\n2,8,,Fine\n'
NOTES = [
    Note("1", 'Ménière,\n"bad" today; ok', patient="7", codes=("01882", "V10")),
    Note("2", "Fine", patient="8"),
]
read = read_gold


def test_a_note_with_a_discontiguous_mention(tmp_path):
    part = read(write_jsonl(tmp_path / "a.jsonl", [RECORD]))
    assert part.notes == (Note("1", "Aurícula is dilated.", patient="7", codes=("01882", "V10")),)
    assert mentions_of(part) == [("1", "Aurícula dilated", "C1")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", f"\ufeff\r\n{LINE}\r\n  \r\n".encode()),
        ("a.jsonl", gzip.compress(LINE.encode())),
        ("a.jsonl.gz", LINE.encode()),
        ("a.JSONL.GZ", gzip.compress(LINE.encode())),
        ("a.txt", json.dumps({key.upper(): value for key, value in RECORD.items()}).encode()),
        ("a.jsonl", json.dumps({**RECORD, "id": 1, "patient": 7.0, "other": 1}).encode()),
        ("a.jsonl", json.dumps({**RECORD, "admission": float("nan"), "sex": ""}).encode()),
        ("a.jsonl", json.dumps({**RECORD, "codes": [" 01882", "", None, "V10"]}).encode()),
        ("a.jsonl", LINE.encode("cp1252")),
        ("a.jsonl", LINE.encode("utf-16")),
        ("a.json", json.dumps([RECORD], indent=2).encode()),
    ],
    ids=[
        "bom",
        "packed",
        "unpacked",
        "gzip",
        "case",
        "numbers",
        "missing",
        "blank-codes",
        "windows",
        "utf-16",
        "array",
    ],
)
def test_a_file_as_users_save_it_reads_like_a_clean_one(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read(tmp_path / name) == read(write_jsonl(tmp_path / "clean.jsonl", [RECORD]))


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"id": "2", "text": "cut', "not valid JSON"),
        ('{"id": "2"}', "note.text: field required"),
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
        ("a.csv", b"id,words\n1,Fine\n", "data.columns.text=NAME. Its columns are: id, words"),
        ("a.txt", b"a\tb\n1\tFine\n", "data.columns.text=NAME"),
        ("a.csv", b"id,text\n1,Fine, thanks\n", "line 2: the row has 3 cells"),
        ("a.csv", b'id,text\n1,ok\n2,"Fine\nthanks\n', "line 3: a quote mark"),
        ("a.csv", b"id,text,text\n1,a,b\n", "two columns are text"),
        ("a.parquet", b"PAR1 cut", "not a whole Parquet file"),
        ("a.csv", b"id,patient,text\n1,1.23457E+11,a\n", "line 2: a spreadsheet has rounded"),
        ("a.txt", "No mark".encode("utf-16-le"), "not text in a known encoding"),
        ("a.xls", b"PK", "Save it as CSV"),
        ("a.xlsx", b"PK", "not a whole Excel workbook"),
        ("a.zip", b"PK", "Unpack it"),
        ("a.jsonl", b"Just some prose.", "format is not recognised"),
    ],
)
def test_an_unreadable_file_names_the_cause(tmp_path, name, content, problem):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=problem):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "layout"), [("a.jsonl", '{"text": "%s"}'), ("a.csv", "id,text\n1,%s"), ("a.txt", "%s")]
)
def test_an_overlong_note_is_refused(tmp_path, name, layout):
    write_files(tmp_path, {name: layout % ("a" * (MAX_NOTE_CHARACTERS + 1))})
    with pytest.raises(UserError, match="limit of 5,000,000 characters"):
        read(tmp_path / name)


def delimited(delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(csv.reader(io.StringIO(CSV)))
    return text.getvalue()


TABLES = {
    "plain.csv": CSV,
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "bom.csv": CSV.encode("utf-8-sig"),
    "unicode text.txt": delimited("\t").encode("utf-16"),
    "semicolons.csv": "sep=;\n" + delimited(";"),
    "bars.csv.gz": gzip.compress(delimited("|").encode()),
    "tabs.tsv": delimited("\t"),
    "Hôpital d'été.csv": "Text\n\n" + CSV.replace("note_id,subject_id", "Note ID,SUBJECT_ID"),
    "empty rows.csv": CSV.replace("\n2,", "\n,,,\n\n2,") + "\n\n",
    "camel case.csv": CSV.replace("note_id,subject_id", "NoteID,PatientID"),
    "padded.csv": CSV.replace("1,7,", "1,007,").replace("2,8,,", "2,8,n/a,"),
    "joined.csv": CSV.replace("\n2,", "\n\ufeffnote_id,subject_id,codes,text\n2,"),
    "floats.csv": CSV.replace("1,7,", "1.0,7.0,").replace("2,8,,", "2,8,NULL,"),
    "printed list.csv": CSV.replace("01882 V10", "\"['01882', 'V10']\""),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_as_users_save_it_reads_like_a_clean_one(tmp_path, name):
    assert training_notes(write_files(tmp_path, {name: TABLES[name]}) / name) == NOTES


@pytest.mark.parametrize("name", ["a.parquet", "a.parquet.gz"])
def test_parquet(tmp_path, name):
    rows = [
        {"ROW_ID": int(n.id), "person_id": float(n.patient), "codes": n.codes, "note_text": n.text}
        for n in NOTES
    ]
    content = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(rows), content)
    packed = gzip.compress(content.getvalue()) if name.endswith("gz") else content.getvalue()
    assert training_notes(write_files(tmp_path, {name: packed}) / name) == NOTES


def test_columns_and_the_encoding_can_be_named(tmp_path):
    path = (
        write_files(tmp_path, {"a.csv": "Nr;Befund;text\n4;Боль;no\n".encode("cp1251")}) / "a.csv"
    )
    keys = {"columns": {"id": "nr", "text": "Befund"}, "encoding": "cp1251"}
    assert training_notes(path, **keys) == [Note("4", "Боль")]
    with pytest.raises(UserError, match="has no column Fall"):
        training_notes(path, columns={"patient": "Fall"})


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1, max_size=30))
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = write_jsonl(
        tmp_path_factory.mktemp("notes") / "a.jsonl", [{"id": 1, "text": f"a{text}"}]
    )
    assert training_notes(path, clean=False)[0].text == f"a{text}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(3))
def test_a_file_longer_than_the_sample_that_settles_its_encoding(tmp_path, encoding, shift):
    text = "a" * shift + "€é " * 100_000
    folder = write_files(tmp_path, {"a.txt": text.encode(encoding)})
    assert training_notes(folder, clean=False)[0].text == text


def test_errors_and_other_categories_are_dropped_and_counted(tmp_path):
    rows = "row_id,category,iserror,text\n1,Echo ,,a\n2,Echo,1.0,b\n3,Nursing,0,c\n"
    path, stats = write_files(tmp_path, {"NOTEEVENTS.csv": rows}), ReadStats()
    assert [note.id for note in training_notes(path, stats, categories="ECHO")] == ["1"]
    assert +stats.skipped == {
        "note(s) that were withdrawn, deleted or flagged as errors": 1,
        "note(s) of another category": 1,
    }
    with pytest.raises(UserError, match=r"category Eco. .* from: Echo \(2\), Nursing \(1\)"):
        training_notes(path, categories=["Echo", "Eco"])


def test_a_sample_is_a_fixed_share_and_rows_without_ids_are_numbered(tmp_path):
    path = write_files(tmp_path, {"ward.csv": "text\n" + "Fine\n" * 1000})
    small, large = (
        {note.id for note in training_notes(path, sample=share)} for share in (0.2, 0.5)
    )
    assert small < large < {f"ward.csv:{number}" for number in range(1, 1001)}
    assert (len(small), len(large)) == pytest.approx((200, 500), abs=40)


def test_a_folder_of_text_files(tmp_path):
    files = {
        "p1/visit.txt": "Note\r\nFine",
        "p2/visit.TXT": "Text",
        "only.text": "b",
        "empty.txt": "",
    }
    files |= {"README.txt": "About", "scan.pdf": b"%PDF", ".hidden/x.txt": "no"}
    stats = ReadStats()
    notes = training_notes(write_files(tmp_path, files), stats)
    assert notes == [Note("only", "b"), Note("p1/visit", "Note\nFine"), Note("p2/visit", "Text")]
    assert stats.skipped.total() == 3


def test_stray_quotes_in_tab_separated_text_join_no_rows(tmp_path):
    texts = ['"I feel dizzy', "Fine", "Height 5' 4\"", '"Better" she said']
    rows = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert [note.text for note in training_notes(write_files(tmp_path, {"a.tsv": rows}))] == texts


def test_a_table_or_a_brace_inside_a_note_is_part_of_its_text(tmp_path):
    files = {
        "a.txt": "Date\tNote\n1 May\tstable\nThen discharged.",
        "b.txt": "{Template} Seen today.",
        "c.csv": 'id,text\nc,"Handover\nPatient | Age | Sex\n"',
        "metadata.json": '{\n "exported": 2150\n}',
    }
    notes = training_notes(write_files(tmp_path / "y", files))
    assert [note.text for note in notes[:2]] == [files["a.txt"], files["b.txt"]]
    assert len(notes) == 3
    beside_patients = {"notes.csv": CSV, "patients.csv": "patient,sex\n7,F\n"}
    assert training_notes(write_files(tmp_path / "z", beside_patients)) == NOTES


def test_a_named_column_leaves_files_that_do_not_need_it_alone(tmp_path):
    path = write_jsonl(tmp_path / "gold.jsonl", [RECORD])
    assert read(path, columns={"text": "NOTE_TXT"}) == read(path)


def test_linked_folders_are_read_once(tmp_path):
    write_files(tmp_path, {"elsewhere/a.txt": "Linked", "root/b.txt": "Here"})
    (tmp_path / "root/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "root/loop").symlink_to(tmp_path / "root")
    assert [note.text for note in training_notes(tmp_path / "root")] == ["Here", "Linked"]


def test_an_age_in_other_words_is_unknown_and_counted_and_mimic_4_ids_give_the_patient(tmp_path):
    rows = "note_id,age,iserror,text\n19999999-DS-3,3 months,N,a\n2,90+,f,None\n"
    stats = ReadStats()
    notes = training_notes(write_files(tmp_path, {"a.csv": rows}), stats)
    assert notes == [Note("19999999-DS-3", "a", patient="19999999"), Note("2", "None", age=90)]
    assert stats.remarks["note(s) whose age is not a number of years"] == 1
