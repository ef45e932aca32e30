"""Which records count, where a history is ambiguous or a format has its own way."""

import base64
import json

import pytest

from helpers import training_notes, write_files
from histories import document, message, order, result
from hospital import table
from medsyn.data.readers.documents import ReadStats

HEADER = ("note_id", "mrn", "date", "text")


def texts(folder, *contents, suffix="csv", stats=None):
    """Those that count, of files that are given one by one."""
    files = {f"{'abcdef'[at]}.{suffix}": content for at, content in enumerate(contents)}
    paths = [write_files(folder, files) / name for name in files]
    return sorted(note.text for note in training_notes(paths, stats))


def rows(*cells, header=HEADER):
    return table([header, *cells])


OLD = (7, 41, "2024-03-01", "old")


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ((7, 41, "2024-03-02", "new"), ["new"]),
        ((7, 41, "3/1/2024 13:00", "old"), ["old"]),
        ((7, 52, "2024-03-01", "refiled"), ["refiled"]),
        ((7, 41, "2024-09-01", "other"), ["old", "other"]),
        ((7, 52, "2024-03-02", "other"), ["old", "other"]),
        ((7, 52, "2024-03-02", "old"), ["old", "old"]),
        ((7, 41, "2024-02-27", "earlier"), ["earlier", "old"]),
        ((8, 41, "2024-03-01", "old"), ["old", "old"]),
    ],
)
def test_a_later_row_replaces_only_what_is_shown_to_be_its_note(later, expected, tmp_path):
    assert texts(tmp_path, rows(OLD), rows(later)) == expected


@pytest.mark.parametrize(
    "header", [("id", "text"), ("note_id", "text"), HEADER, ("id", *HEADER[1:])]
)
def test_ids_that_start_again_lose_no_note(header, tmp_path):
    def night(name):
        cells = [
            {"id": n, "note_id": n, "mrn": n, "date": "2024-03-01", "text": f"{name} {n}"}
            for n in range(1, 13)
        ]
        return rows(*([each[key] for key in header] for each in cells), header=header)

    assert len(texts(tmp_path, night("Monday"), night("Tuesday"), night("Monday"))) == 24


def test_a_whole_export_that_counts_its_rows_can_still_correct_one(tmp_path):
    notes = [(n, 41, "2024-03-01", f"day {n}") for n in range(1, 13)]
    found = texts(tmp_path, rows(*notes), rows((1, 41, "2024-03-01", "corrected"), *notes[1:]))
    assert (len(found), "day 1" in found) == (12, False)


def test_a_folders_files_are_in_order_only_if_they_are_numbered(tmp_path):
    old, new = rows(OLD), rows((*OLD[:3], "new"))
    numbered = write_files(tmp_path / "a", {"night9.csv": old, "night10.csv": new})
    assert [note.text for note in training_notes(numbered)] == ["new"]
    assert [note.text for note in training_notes(sorted(numbered.iterdir()))] == ["new"]
    named = write_files(tmp_path / "b", {"tuesday.csv": old, "thursday.csv": new})
    assert len(training_notes(named, stats := ReadStats())) == 2
    assert "the oldest first" in stats.describe()


def test_what_is_dropped_is_counted_by_its_reason(tmp_path):
    header, stats = (*HEADER, "status"), ReadStats()
    first = rows(OLD, OLD, (8, 41, "", "wrong chart"), (9, 41, "", "blanked"), (6, 41, "", "stays"))
    second = rows(
        (8, 41, "", "wrong chart", "Entered in Error"), (9, 41, "", "", ""), header=header
    )
    assert texts(tmp_path, first, second, stats=stats) == ["old", "stays"]
    assert +stats.skipped == {
        "note(s) that were repeated": 1,
        "note(s) that a later version replaced": 1,
        "note(s) that were withdrawn, deleted or flagged as errors": 1,
        "note(s) without text": 1,
    }
    assert texts(tmp_path, second, first) == ["blanked", "old", "stays"]


def test_epics_versions_need_no_line_and_no_single_file(tmp_path):
    header = ("NOTE_ID", "PAT_ID", "NOTE_CSN_ID", "NOTE_TEXT")
    first, second = (1, "Z5", 99, "draft"), (1, "Z5", 100, "signed")
    assert texts(tmp_path, rows(second, first, header=header)) == ["signed"]
    assert texts(tmp_path, rows(second, header=header), rows(first, header=header)) == ["signed"]


@pytest.mark.parametrize(
    "statuses",
    ["NOTE_ID,NOTE_STATUS_C\n1,4\n2,2\n", "NOTE_ID,PAT_ID,NOTE_STATUS_C_NAME\n1,Z5,Deleted\n"],
)
def test_a_table_without_text_can_delete_a_note(statuses, tmp_path):
    notes = "NOTE_ID,LINE,NOTE_TEXT\n1,1,deleted\n2,1,signed\n"
    assert texts(tmp_path, statuses, notes) == texts(tmp_path, notes, statuses) == ["signed"]


def test_an_orders_narrative_and_impression_do_not_replace_each_other_or_a_note(tmp_path):
    files = {
        "1.tsv": "ORDER_PROC_ID\tLINE\tNARRATIVE\n1\t1\tfindings\n",
        "2.tsv": "ORDER_PROC_ID\tLINE\tIMPRESSION\n1\t1\timpression\n",
        "3.csv": "ORDER_PROC_ID,LINKED_PAT_ID\n1,Z5\n2,Z6\n",
        "4.csv": "NOTE_ID,PAT_ID,NOTE_TEXT\n1,Z5,note\n",
        "5.csv": "ORDER_PROC_ID,NARRATIVE,IMPRESSION\n2,more findings,another impression\n",
    }
    notes = training_notes(write_files(tmp_path, files))
    assert [(note.patient, note.text) for note in notes] == [
        *(("Z5", text) for text in ("findings", "impression", "note")),
        *(("Z6", text) for text in ("more findings", "another impression")),
    ]


def report(*results, status="F", number="A1", patient=41, minute=0, **order_fields):
    segments = order(number, status, **order_fields), *results
    return message("ORU^R01", patient, *segments, stamp=f"2024060112{minute:02}")


FINAL, OTHER = report(result("final")), report(result("other"), number="A2")
PDF = result("^application^pdf^Base64^JVBERi0=", kind="ED")


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([FINAL, report(result("corrected", "C"), status="C")], ["corrected"]),
        ([report(result("corrected", "C"), status="C"), FINAL], ["corrected"]),
        (
            [
                FINAL,
                report(result("corrected", "C"), status="C"),
                report(result("final"), minute=9),
            ],
            ["corrected"],
        ),
        ([FINAL, report(result("draft", "P"), status="P", minute=9)], ["final"]),
        ([FINAL, report(result("final", "W")), OTHER], ["other"]),
        ([report(result("", "D")), OTHER], ["other"]),
        ([FINAL, report(status="X", service=""), OTHER], ["other"]),
        ([FINAL, report(result("final", "W")), report(result("anew"))], ["anew"]),
        ([FINAL, report(result("moved"), patient=52), report(result("", "W"))], ["moved"]),
        ([FINAL, report(PDF)], ["final"]),
        ([FINAL, report(PDF, status="C"), OTHER], ["other"]),
        ([FINAL, report(result("knee"), service="MR")], ["final", "knee"]),
        ([FINAL, report(result("next day"), day="20240302")], ["final", "next day"]),
        ([FINAL, report(result("more", "C", "&ADT"), status="C")], ["final", "more"]),
        (
            [
                report(result("a", question="1"), result("b", question="2")),
                report(result("c", "C", "2"), status="C"),
            ],
            ["a\nb", "c"],
        ),
        (
            [FINAL, FINAL.replace("|H|", "|K|").replace("final", "elsewhere")],
            ["elsewhere", "final"],
        ),
    ],
)
def test_hl7_results_in_one_file_or_in_several(messages, expected, tmp_path):
    assert texts(tmp_path, "".join(messages), suffix="hl7") == expected
    assert texts(tmp_path, *messages, suffix="hl7") == expected


@pytest.mark.parametrize(
    ("event", "segments", "expected"),
    [
        ("T11", [document("D1")], []),
        ("T03", [document("D1", availability="CA")], []),
        ("T03", [document("D1", availability="OB")], []),
        ("T03", [document("D1", availability="UN")], ["addendum", "first"]),
        ("T04", [document("D1"), PDF], ["addendum", "first"]),
        ("T08", [document("D1"), result("edited")], ["addendum", "edited"]),
        ("T10", [document("D2", "D1"), result("second")], ["second"]),
    ],
)
def test_hl7_documents_across_files(event, segments, expected, tmp_path):
    first = message("MDM^T02", 41, document("D1"), result("first"))
    addendum = message("MDM^T06", 41, document("D1"), result("addendum"))
    found = texts(
        tmp_path, first + OTHER, addendum, message(f"MDM^{event}", 41, *segments), suffix="hl7"
    )
    assert found == sorted([*expected, "other"])


def resource(kind, name, text, **fields):
    form = {"data": base64.b64encode(text.encode()).decode()}
    own = (
        {"content": [{"attachment": form}]}
        if kind == "DocumentReference"
        else {"presentedForm": [form]}
    )
    return json.dumps(
        {"resourceType": kind, "id": name, "subject": {"reference": "Patient/7"}} | own | fields
    )


def test_a_report_and_the_reference_to_it_are_one_note(tmp_path):
    reference = resource("DocumentReference", "a", "gout", date="2025-01-01")
    own = resource("DiagnosticReport", "a", "gout", effectiveDateTime="2024-03-01")
    another_day = resource(
        "DocumentReference", "b", "gout", context={"period": {"start": "2024-03-02"}}
    )
    amended = resource("DiagnosticReport", "a", "no gout", status="amended")
    assert texts(tmp_path, reference, own, suffix="ndjson") == ["gout"]
    assert texts(tmp_path, another_day, own, suffix="ndjson") == ["gout", "gout"]
    assert texts(tmp_path, reference, own, amended, suffix="ndjson") == ["no gout"]


def test_fhir_replaces_by_an_identifier_and_superseded_alone_drops_nothing(tmp_path):
    named = {"system": "urn:x", "value": "1"}
    old = resource("DocumentReference", "a", "old", status="superseded", masterIdentifier=named)
    relation = {"code": {"coding": [{"code": "replaces"}]}, "target": {"identifier": named}}
    new = resource("DocumentReference", "b", "new", relatesTo=[relation])
    assert texts(tmp_path, old, suffix="ndjson") == ["old"]
    assert texts(tmp_path, new, old, suffix="ndjson") == ["new"]


def test_cda_documents_that_share_ids_and_a_version_are_both_kept(tmp_path):
    def cda(text):
        ids = '<id root="1.2" extension="1"/><setId root="1.3"/><versionNumber value="1"/>'
        body = f"<component><nonXMLBody><text>{text}</text></nonXMLBody></component>"
        return f"<ClinicalDocument>{ids}{body}</ClinicalDocument>"

    assert texts(tmp_path, cda("a"), cda("b"), cda("a"), suffix="xml") == ["a", "b"]


@pytest.mark.parametrize("more", [(), ("version",)])
def test_two_sites_that_use_the_same_ids_on_one_day_lose_no_note(more, tmp_path):
    def site(number):
        cells = [
            (70 + n, 10 * number + n, "2024-03-01", f"site {number}", number) for n in range(3)
        ]
        return rows(*(each[: 4 + len(more)] for each in cells), header=(*HEADER, *more))

    assert len(texts(tmp_path, site(1), site(2))) == 6


@pytest.mark.parametrize(
    ("header", "first", "second", "expected"),
    [
        ("line", "1", "2", ["a", "b"]),
        ("note_type", "Progress", "Addendum", ["a", "b"]),
        ("status", "Final", "Preliminary", ["a"]),
        ("last_updated", "3/20/2024 10:00", "3/19/2024 11:00", ["a"]),
        ("version", "signed", "first", ["a", "b"]),
        ("date", "03/04/2024", "09/05/2024", ["a", "b"]),
        ("date", "03/04/2024", "03/04/2024", ["b"]),
    ],
)
def test_what_a_table_states_outweighs_the_order_of_files(
    header, first, second, expected, tmp_path
):
    files = (
        f"note_id,mrn,{header},text\n7,41,{cell},{text}"
        for cell, text in ((first, "a"), (second, "b"))
    )
    assert texts(tmp_path, *files) == expected


def test_a_row_without_an_id_is_known_whether_or_not_its_date_is_read(tmp_path):
    early = "mrn,date,text\n41,03/04/2024,a\n41,05/04/2024,a\n"
    assert texts(tmp_path, early, early + "41,13/04/2024,b\n") == ["a", "a", "b"]


def test_versions_from_two_columns_are_not_compared(tmp_path):
    notes = "NOTE_ID,NOTE_CSN_ID,NOTE_TEXT\n1,500123,deleted\n2,500124,signed\n"
    assert texts(tmp_path, notes, "NOTE_ID,CONTACT_DATE_REAL,NOTE_STATUS_C\n1,66001,4\n") == [
        "signed"
    ]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([result("a", question="1"), result("c", "A", "2")], ["a\nc"]),
        ([result("a", question="1"), result("b", "D", "2")], ["a"]),
        ([result("b", "D", "2")], ["a\nb"]),
        ([result("c", "B", "1")], ["a\nb", "c"]),
        ([result("ADDENDUM: c", "C", "1")], ["ADDENDUM: c", "a\nb"]),
    ],
)
def test_hl7_changes_to_parts_of_a_report(later, expected, tmp_path):
    first = report(result("a", question="1"), result("b", question="2"))
    assert texts(tmp_path, first, report(*later, minute=1), suffix="hl7") == expected


def replacing(target):
    return [{"code": "replaces", "target": {"reference": f"DocumentReference/{target}"}}]


@pytest.mark.parametrize(
    ("status", "later", "expected"),
    [
        ("current", {"id": "a", "relatesTo": replacing("a/_history/1")}, ["new"]),
        (
            "current",
            {"id": "b", "relatesTo": replacing("a"), "status": "entered-in-error"},
            ["old"],
        ),
        ("superseded", {"id": "b", "relatesTo": replacing("a"), "status": "entered-in-error"}, []),
        (
            "current",
            {"id": "a", "content": [{"attachment": {"contentType": "application/pdf"}}]},
            [],
        ),
        ("current", {"id": "a", "content": [{"attachment": {"url": "Binary/elsewhere"}}]}, ["old"]),
        (
            "current",
            {"id": "a", "subject": {"reference": "Patient/8"}, "date": "2025-01-01"},
            ["new", "old"],
        ),
        (
            "current",
            {
                "resourceType": "Bundle",
                "entry": [{"request": {"method": "DELETE", "url": "DocumentReference/a"}}],
            },
            [],
        ),
    ],
)
def test_what_a_later_fhir_resource_does_to_a_note(status, later, expected, tmp_path):
    old = resource(
        "DocumentReference", "a", "old", status=status, meta={"versionId": "1"}, date="2020-01-01"
    )
    new = resource("DocumentReference", "", "new", meta={"versionId": "2"}, **later)
    other = resource("DocumentReference", "z", "other")
    assert texts(tmp_path, old, new, other, suffix="ndjson") == [*expected, "other"]
