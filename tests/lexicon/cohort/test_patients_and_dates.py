import csv

import pytest

from helpers import medsyn, refusal, write_files
from histories import message, order, result


@pytest.fixture
def command(tmp_path):
    def of(files, *flags):
        notes = write_files(tmp_path / "notes", files)
        terms = write_files(tmp_path, {"terms.txt": "gout"}) / "terms.txt"
        outputs = ["--out", tmp_path / "hits.csv", "--patients", tmp_path / "patients.csv"]
        return ["cohort", notes, "--terms", terms, *outputs, *flags]

    return of


@pytest.fixture
def patients(command, tmp_path):
    """Each patient's notes, first date and last date."""

    def run(files, *flags):
        medsyn(*command(files, *flags))
        rows = csv.DictReader((tmp_path / "patients.csv").read_text().splitlines())
        return {row["patient"]: (int(row["notes"]), row["first"], row["last"]) for row in rows}

    return run


def notes(*rows):
    lines = (f"n{patient}-{date},{patient},{date},Has gout." for patient, date in rows)
    return "\n".join(["note_id,mrn,date,text", *lines])


def reports(*patients):
    each = (message("ORU^R01", p, order(n), result("Has gout.")) for n, p in enumerate(patients))
    return "".join(each)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.csv": notes(("007", ""), ("7", ""))}, {"007": 1, "7": 1}),
        ({"a.csv": notes(("007", "")), "b.csv": notes(("7", ""))}, {"007": 2}),
        (
            {"a.hl7": reports("111^^^A", "222^^^A"), "b.csv": notes(("111", ""))},
            {"111": 2, "222": 1},
        ),
        ({"a.hl7": reports("111^^^A", "111^^^B", "111^^^A")}, {"111^^^A": 2, "111^^^B": 1}),
        ({"a.hl7": reports("111^^^A", "111^^^A&1.2&ISO", "111^^^&1.2&ISO")}, {"111": 3}),
        ({"a.hl7": reports("1^^^MRN&1.2", "1^^^MRN&1.3")}, {"1^^^MRN&1.2": 1, "1^^^MRN&1.3": 1}),
    ],
)
def test_two_people_stay_two_and_one_stays_one(patients, files, expected):
    assert {patient: row[0] for patient, row in patients(files).items()} == expected


def test_a_sentence_that_was_copied_forward_is_one_mention(patients):
    rows = "id,mrn,text\n1,a,Has gout.\n2,a,Better. has  gout.\n3,b,Has gout.\n4,b,Gout is worse.\n"
    assert list(patients({"a.csv": rows}, "--min-mentions", 2)) == ["b"]


def test_without_a_window_no_date_stops_the_run(patients, capsys):
    files = {"a.csv": notes(("a", "2019-05"), ("b", "2020-01-02"), ("b", "Quill has it"))}
    assert patients(files) == {"a": (1, "2019-05", "2019-05"), "b": (2, "", "")}
    said = capsys.readouterr().out
    assert "1 date(s) were not read" in said
    assert "Quill" not in said


def test_a_month_counts_if_all_of_it_is_inside_the_window(patients, capsys):
    files = {"a.csv": notes(("a", "2019-05"), ("b", "2019-06"), ("c", "2019"), ("d", "2019-04"))}
    assert list(patients(files, "--since", "2019-05-01", "--until", "2019-06-29")) == ["a"]
    assert "2 note(s) whose month or year is partly outside" in capsys.readouterr().out


def test_the_order_of_day_and_month_can_be_given(command, patients):
    files, window = {"a.csv": notes(("a", "01/02/2023"))}, ["--since", "2023-01-15"]
    assert "--date-order dmy" in refusal(*command(files, *window))
    assert patients(files, *window, "--date-order", "DMY") == {"a": (1, "2023-02-01", "2023-02-01")}


@pytest.mark.parametrize(
    "content",
    [
        "mrn,seen,text\n5,2023-06-01,gout",
        "mrn,date,text\n5,,gout",
        "mrn,date,service_date,text\n5,2023,2022,gout",
    ],
)
def test_a_window_needs_one_column_of_dates(command, content):
    assert "--column date=" in refusal(*command({"a.csv": content}, "--since", "2020-01-01"))


def test_an_empty_file_is_called_empty(command):
    said = refusal(*command({"a.csv": ""}))
    assert "1 empty file(s)" in said
    assert "name no patient" not in said
