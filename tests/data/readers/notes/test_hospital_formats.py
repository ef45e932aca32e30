import base64
import io
import json
import random
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from helpers import training_notes, write_files, write_jsonl
from hospital import NOTES, WRITERS, cda, resources, rpdr, table
from medsyn import UserError
from medsyn.data.patients import number_of
from medsyn.data.readers.documents import ReadStats
from medsyn.data.readers.notes.joined_rows import join_lines


def numbered(notes):
    return [(note.patient and number_of(note.patient), note.text) for note in notes]


def read(folder, files, stats=None, **keys):
    paths = [write_files(folder, files) / name for name in files]
    return numbered(training_notes(paths, stats, **keys))


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_notes_also_in_a_folder(name, tmp_path):
    expected = [(patient, text) for _, patient, text in NOTES]
    assert read(tmp_path, {name: WRITERS[name](NOTES)}) == expected
    assert numbered(training_notes(tmp_path)) == expected


WORDS = st.lists(
    st.sampled_from(['5"', '"no', "é", "a,b", "x;y", "^", "&", "<", "pain", "=1"]),
    min_size=1,
    max_size=200,
)


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=15)
@given(st.lists(st.lists(WORDS, min_size=1, max_size=3), min_size=1, max_size=3))
def test_any_text_comes_back(tmp_path_factory, name, notes):
    texts = ["\n".join(map(" ".join, lines)) for lines in notes]
    content = WRITERS[name]([(f"1{number}", "4", text) for number, text in enumerate(texts)])
    assert [text for _, text in read(tmp_path_factory.mktemp("f"), {name: content})] == texts


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_is_read_or_refused_without_a_traceback(name, tmp_path):
    chance, whole, refused = random.Random(0), WRITERS[name](NOTES), 0
    for _ in range(60):
        start = chance.randrange(len(whole))
        end = chance.choice([start, start + 9, len(whole)])
        content = (
            whole[:start] + chance.choice([b"", b'"', b"\xff", b"|", b"\n", b"<"]) + whole[end:]
        )
        refused += 1
        with suppress(UserError):
            read(tmp_path, {name: content})
            refused -= 1
    assert refused


def test_the_shared_cases_equal_their_clean_twin(corpora):
    def words(path):
        notes = training_notes(path)
        sentences = (re.findall(r"\w[\w&]*", note.text) for note in notes)
        return len({note.patient for note in notes}), list(sentences)

    clean, *awkward = sorted((corpora.parent / "cases").glob("[01]*"))
    patients, expected = words(clean)
    for path in awkward:
        found = words(path)
        own = [each[: len(twin)] for each, twin in zip(found[1], expected, strict=True)]
        assert (found[0], own) == (patients, expected), path.name


def test_real_exports(corpora):
    notes = training_notes(corpora.parent / "notes/exports", stats := ReadStats())
    assert (len(notes), stats.without_patient) == (66, 0)
    assert not any(re.search(r"<\w|\|\^|MSH", note.text) for note in notes)


@pytest.mark.parametrize(
    ("parts", "whole"),
    [
        (["deep vein", "thrombosis"], "deep vein thrombosis"),
        (["deep vein throm", "bosis"], "deep vein thrombosis"),
        (["DEEP VEIN THROM", "BOSIS"], "DEEP VEIN THROMBOSIS"),
        (["she is not", "able"], "she is not able"),
        (["with a", "typical rash"], "with a typical rash"),
        (["BP 12", "0/80"], "BP 120/80"),
        (["No pain.", "Plan"], "No pain.\nPlan"),
        (["{\\rtf1\\pa", "r x}"], "{\\rtf1\\par x}"),
        (["x" * 247 + " in", "take"], "x" * 247 + " intake"),
    ],
)
def test_lines_are_joined_as_they_were_cut(parts, whole):
    assert join_lines(parts) == whole


def test_clarity_takes_the_last_version_in_numeric_order_and_patients_from_another_table(tmp_path):
    rows = [(5, 2, line, f"{line} ") for line in range(11, 0, -1)] + [(5, 1, 1, "draft")]
    files = {
        "text.csv": table([("NOTE_ID", "NOTE_CSN_ID", "LINE", "NOTE_TEXT"), *rows, rows[0]]),
        "info.csv": "NOTE_ID,PAT_ID\n5,Z9\n",
    }
    assert read(tmp_path, files) == [("Z9", "1 2 3 4 5 6 7 8 9 10 11 ")]
    with pytest.raises(UserError, match=r"line 3: this line of its note is also in .*line 2"):
        read(tmp_path, {"a.csv": "note_id,line,text\n1,1,a\n1,1,b\n"})


def test_adjacent_rows_of_one_id_are_not_joined_without_a_line_number(tmp_path):
    rows, stats = "note_id,text\n1,Has gout.\n1,Has no gout.\n", ReadStats()
    assert read(tmp_path, {"a.csv": rows}, stats) == [(None, "Has gout."), (None, "Has no gout.")]
    assert "a.csv, line 2. If they are pieces or versions" in stats.describe()


@pytest.mark.parametrize("delimiter", ",;|\t")
def test_quotes_that_quote_nothing_join_no_rows(delimiter, tmp_path):
    rows = 'id,mrn,text\na1,4,"I fell\na2,4,gout\na10,5,is 6 ft 2"\n'.replace(",", delimiter)
    assert [text for _, text in read(tmp_path, {"a.csv": rows})] == [
        '"I fell',
        "gout",
        'is 6 ft 2"',
    ]


@pytest.mark.parametrize("delimiter", ",|\t")
@pytest.mark.parametrize("lines", ["Na,140,ok\nK,4,ok", "2,aspirin,daily", "2,5,daily\nThen home"])
def test_a_table_inside_a_quoted_note_stays_in_it(delimiter, lines, tmp_path):
    text = "Labs\n" + lines.replace(",", delimiter)
    content = table([("id", "mrn", "text"), (1, 4, text)], delimiter)
    assert read(tmp_path, {"a.csv": content}) == [("4", text)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Cardiology,Notes,Export\nid,mrn,text\n1,4,gout\n"),
        ("a.csv", 'Export of "notes\nid,mrn,text\n1,4,gout\n'),
        ("a.txt", "Ward\nMay\nBy IT\nPage 1\nNOTE_ID|MRN|NOTE_TEXT\n1|4|gout\n"),
        ("a.csv", "id,mrn,text\n--,---,----\n1,4,gout\n\n(1 row affected)\n"),
        ("a.csv", "id,mrn,line,text\n1,4,Cardiology,gout\n"),
        ("a.csv", "note_id,mrn,line,note_csn_id,text\n1,4,1,B,gout\n1,4,1,A,draft\n"),
        ("a.jsonl", '{"resourceType": "DocumentReference", "id": 1, "mrn": 4, "text": "gout"}'),
        ("a.hl7", "Feed of May\nMSH|^~\\&|\nPID|1||4\nOBX|1|TX|x||gout\n"),
    ],
)
def test_what_surrounds_the_notes_makes_no_difference(name, content, tmp_path):
    assert read(tmp_path, {name: content}) == [("4", "gout")]


def test_rows_of_one_id_on_two_days_are_two_notes(tmp_path):
    rows = "doc_id,date,text\n1,2020-01-01,gout\n1,2020-02-01,better\n"
    assert read(tmp_path, {"a.csv": rows}) == [(None, "gout"), (None, "better")]


def test_no_sheet_of_notes_is_dropped(tmp_path):
    def workbook(*second):
        book = Workbook()
        for row in [["Ward", "Notes", "Export"], ["id", "mrn", "sex", "text"], [1, 4, "F", "gout"]]:
            book.active.append(row)
        sheet = book.create_sheet("May")
        for row in second:
            sheet.append(row)
        book.save(file := io.BytesIO())
        return {"a.xlsx": file.getvalue()}

    fewer = workbook(["id", "mrn", "text"], [2, 5, "rash"])
    assert read(tmp_path, fewer) == [("4", "gout"), ("5", "rash")]
    with pytest.raises(UserError, match="sheet May has a column text, but not"):
        read(tmp_path, workbook(["Case", "text"], [2, "rash"]))


def test_hl7_keeps_the_last_version_of_each_document_whole(tmp_path):
    def message(event, number, parent, *observations):
        header = f"MSH|^~\\&|||||||MDM^{event}\nPID|1||4\nTXA{'|' * 12}{number}|{parent}\n"
        return header + "".join(f"OBX|1|{each}||||||F\n" for each in observations)

    data = base64.b64encode(b"deep vein thrombosis").decode()
    messages = [
        message("T02", "a", "", "TX|x||draft"),
        message("T08", "a", "", "TX|x||Na|140|low"),
        message("T03", "a", ""),
        message("T06", "a", "", "TX|x||addendum"),
        message("T02", "b", "", "TX|x||wrong patient"),
        message("T11", "b", ""),
        message("T02", "c", "", "TX|x||first"),
        message("T10", "d", "c", *(f"ED|x||^TEXT^plain^Base64^{d}" for d in (data[:7], data[7:]))),
    ]
    texts = [text for _, text in read(tmp_path, {"a.hl7": "".join(messages)})]
    assert texts == ["Na|140|low", "addendum", "deep vein thrombosis"]


def test_a_patient_that_is_unknown_or_only_contained_joins_no_notes(tmp_path):
    unknown = cda(NOTES[2:]).replace(b'extension="52"', b'nullFlavor="UNK"')
    [good] = resources(NOTES[2:])
    own = good | {"subject": {"reference": "#p"}}
    known = own | {"contained": [{"id": "p", "identifier": [{"value": "9"}]}]}
    lines = "\n".join(map(json.dumps, [own, known]))
    notes = read(tmp_path, {"a.xml": unknown, "b.ndjson": lines})
    assert [patient for patient, _ in notes] == [None, None, "9"]


@pytest.mark.parametrize(
    "content",
    [
        'NID,PID,BEFUND\n1,2,"Visits\nDate|Note\n3|well"\n',
        'Nr.,Befund\n1,"Visits\nDate|Note\n3|well"\n',
        "itemid,label,abbreviation,kind\n226228,Gender,Gender,Text\n",
    ],
)
def test_a_row_of_data_is_not_taken_for_the_header(content, tmp_path):
    with pytest.raises(UserError, match="no column of text is recognised"):
        read(tmp_path, {"a.csv": content})


def test_fhir_follows_no_address_and_counts_what_it_skips(tmp_path):
    [good] = resources(NOTES[2:])
    linked = good | {"content": [{"attachment": {"url": "Binary/b"}}]}
    elsewhere = good | {"id": "e", "content": [{"attachment": {"url": "http://127.0.0.1:9/c"}}]}
    binary = {"resourceType": "Binary", "id": "b"} | good["content"][1]["attachment"]
    pdf = good | {"id": "p", "content": good["content"][:1]}
    bundle = {"resourceType": "Bundle", "entry": [{"resource": linked}, {"resource": binary}]}
    lines = [elsewhere, pdf, good | {"id": "x", "status": "entered-in-error"}, bundle]
    [note] = training_notes(write_jsonl(tmp_path / "a.ndjson", lines), stats := ReadStats())
    assert note.text == NOTES[2][2]
    assert "skipped 2 note(s) whose text is only an address, or a PDF" in stats.describe()


def test_a_truncated_rpdr_file_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"line 10: the last report has no \[report_end\]"):
        read(tmp_path, {"a.txt": rpdr(NOTES)[:-8]})
    with pytest.raises(UserError, match=r"line 2: this report has no \[report_end\]"):
        read(tmp_path, {"a.txt": rpdr(NOTES).replace(b"[report_end]", b"", 1)})


def test_a_long_first_report_is_still_rpdr(tmp_path):
    text = "gout\n" * 20_000 + "end"
    assert read(tmp_path, {"a.txt": rpdr([("1", "4", text)])}) == [("4", text)]


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("text", ["Ménière, 37 °C, 5 µg, ≥ 2", "TNF-α, it’s à la señora", "“no”"])  # noqa: RUF001
def test_a_stray_byte_garbles_nothing(start, text, tmp_path):
    content = start + f"patient;text\n4;{text}\n5;it".encode() + b"\x92s\n"
    assert read(tmp_path, {"a.csv": content}) == [("4", text), ("5", "it\u2019s")]


def test_an_accent_decides_the_encoding_however_late_it_comes(tmp_path):
    files = {"a.csv": b"id,text\n" + b"1,no pain today\n" * 20_000 + b"2,caf\xe9\n"}
    assert read(tmp_path, files)[-1] == (None, "café")


def test_a_stray_byte_after_much_utf_8_is_refused_with_its_line_and_a_way_on(tmp_path):
    files = {"a.csv": ("id,text\n" + "1,un café no pain\n" * 20_000).encode() + b"2,caf\xe9\n"}
    with pytest.raises(UserError, match=r"line 20002 is not utf-8 .*iconv.*data.encoding="):
        read(tmp_path, files)


def test_one_folder_holds_three_encodings(tmp_path):
    files = {f"{name}.txt": "un café".encode(name) for name in ("utf-8", "utf-16", "cp1252")}
    assert read(tmp_path, files) == [(None, "un café")] * 3


def test_ids_as_r_and_semeval_write_them(tmp_path):
    files = {"a.csv": "id,patient,text\n1,1e+05,a\n2,1.2e+07,b\n", "01111-222222.text": "c"}
    assert read(tmp_path, files) == [("100000", "a"), ("12000000", "b"), ("1111", "c")]


def test_pubtator3s_wrapper(tmp_path):
    document = {"id": "1", "passages": [{"offset": 0, "text": "gout"}]}
    assert read(tmp_path, {"a.json": json.dumps({"PubTator3": [document]})}) == [(None, "gout")]
