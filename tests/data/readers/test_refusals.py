"""What is not guessed, and what a refusal does not say."""

import gzip

import pytest

from helpers import training_notes, write_files
from medsyn import UserError
from medsyn.data.readers.documents import ReadStats


def read(folder, name, content, stats=None, **keys):
    return training_notes(write_files(folder, {name: content}) / name, stats, **keys)


@pytest.mark.parametrize(
    ("header", "role", "name"),
    [
        ("patient,mrn,text", "patient", "mrn"),
        ("MRN,PAT_ID,NOTE_TEXT", "patient", "PAT_ID"),
        ("note,body,mrn", "text", "body"),
        ("note_id,report_id,text", "id", "report_id"),
    ],
)
def test_two_columns_that_fit_are_refused_until_one_is_named(header, role, name, tmp_path):
    content, stats = f"{header}\na,b,c\n", ReadStats()
    with pytest.raises(UserError, match=f"both .* data.columns.{role}={name}"):
        read(tmp_path, "a.csv", content)
    assert getattr(read(tmp_path, "a.csv", content, stats, columns={role: name})[0], role) == "b"
    assert f"{role}={name}" in stats.describe()


def test_a_row_that_lacks_the_named_key_takes_no_other(tmp_path):
    content = (
        '{"patient": "Ann", "text": "a"}\n{"id": "n7", "patient": "Bo", "mrn": 4, "text": "b"}'
    )
    notes = read(tmp_path, "a.jsonl", content, columns={"patient": "mrn"})
    assert [(note.id, note.patient) for note in notes] == [("a.jsonl:1", None), ("n7", "4")]


@pytest.mark.parametrize(
    "content",
    [
        '44,Mrs Quill,1961-03-04,"Has zzyzxitis."\n45,Bob,1961-03-04,x\n',
        "Quill,zzyzxitis\nBob,gout\n",
        "Patient,Mrs Quill is known to have zzyzxitis\nPatient,gout\n",
    ],
)
def test_a_first_row_that_may_be_data_is_not_shown(content, tmp_path):
    with pytest.raises(UserError, match="may be no header") as refused:
        read(tmp_path, "a.csv", content)
    assert "Quill" not in str(refused.value)
    assert "zzyzx" not in str(refused.value)


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_table_that_was_cut_off_inside_quotes_is_refused(end, tmp_path):
    with pytest.raises(UserError, match=r"line 3: .*cut off"):
        read(tmp_path, "a.csv", f'id,mrn,text\n1,5,"Has gout."\n2,6,"Has go{end}')


def test_another_code_page_is_refused_until_it_is_named(tmp_path):
    content = "id,text\n1,Has gout. Боль\n".encode("cp1251")
    with pytest.raises(UserError, match=r"neither Unicode nor Windows-1252.*encoding=cp1251"):
        read(tmp_path, "a.csv", content)
    [note] = read(tmp_path, "a.csv", content, stats := ReadStats(), encoding="cp1251")
    assert note.text == "Has gout. Боль"
    assert "1 file(s) of CSV notes, as cp1251" in stats.describe()


def test_polish_is_refused_unless_its_page_declares_the_encoding(tmp_path):
    with pytest.raises(UserError, match="neither Unicode nor"):
        read(tmp_path, "a.txt", "gorączka".encode("cp1250"))
    page = '<html><meta charset="windows-1250"><p>gorączka</p>'.encode("cp1250")
    assert read(tmp_path, "a.html", page)[0].text.strip() == "gorączka"


def test_a_named_encoding_holds_for_bytes_that_are_also_utf_8(tmp_path):
    content = "id,text\n1,Рё\n".encode("cp1251")
    assert read(tmp_path, "a.csv", content, clean=False)[0].text == "и"
    assert read(tmp_path, "a.csv", content, clean=False, encoding="cp1251")[0].text == "Рё"


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.json", '[{"text": "'),
        ("b.json", '{\n"resourceType": "'),
        ("a.xml", "<ClinicalDocument>"),
    ],
)
def test_a_line_past_the_limit_is_refused_before_it_is_parsed(name, start, tmp_path):
    content = gzip.compress(start.encode() + b"a" * 50_000_001, compresslevel=1)
    with pytest.raises(UserError, match="limit of 50,000,000 characters"):
        read(tmp_path, name, content)


def test_medsyns_own_outputs_among_the_notes_are_no_notes(tmp_path):
    files = {
        "notes.csv": "id,text\n1,gout\n",
        "hits.csv": "note,patient,concept,term,start,end,affirmed\n1,4,gout,gout,0,4,true\n",
        "index/.medsyn-index": "",
        "index/unfinished/notes.jsonl": '{"id": 0, "text": "of a removed patient"}',
    }
    assert [note.text for note in training_notes(write_files(tmp_path, files))] == ["gout"]
