"""Invented rows in MIMIC-III's layout."""

import gzip
from datetime import datetime

import pytest

from helpers import write_jsonl
from medsyn.data.datamodule import NotesDataModule
from medsyn.data.files import DataFiles
from medsyn.data.gold import read_split_notes
from medsyn.data.readers.mimic import read_admissions
from medsyn.data.records import Admission
from medsyn.support.errors import UserError

TABLES = {
    "ADMISSIONS": "subject_id,hadm_id,admittime\n1,11,2150-01-02 00:00:00\n"
    "1,10,2140-01-02 00:00:00\n2,20,2150-01-02 00:00:00\n",
    "DIAGNOSES_ICD": "hadm_id,icd9_code\n10,1882\n10,01882\n11,V10\n11,\n20,E8497\n",
    "PATIENTS": "subject_id,gender,dob\n1,F,2100-01-02 00:00:00\n2,M,1850-01-02 00:00:00\n",
}


def write(folder, change=lambda text: text):
    folder.mkdir(exist_ok=True)
    for name, text in TABLES.items():
        (folder / f"{name}.csv").write_bytes(change(text).encode())
    return folder


def test_codes_stay_strings_and_ages_over_89_get_the_true_median(tmp_path):
    assert list(read_admissions([write(tmp_path)]).values()) == [
        Admission("11", "1", ("V10",), datetime(2150, 1, 2), pytest.approx(50, abs=0.01), "F"),
        Admission(
            "10", "1", ("01882", "1882"), datetime(2140, 1, 2), pytest.approx(40, abs=0.01), "F"
        ),
        Admission("20", "2", ("E8497",), datetime(2150, 1, 2), 91.4, "M"),
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.upper().replace("\n", "\r\n"),
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: "Export, ward 4\n\n" + text.replace("\n", "\n,\n\n"),
        lambda text: "\n".join('"' + row.replace(",", '", "') + '"' for row in text.splitlines()),
        lambda text: text.replace("10,", "10.0,"),
        lambda text: text.replace("-01-02 00:00:00", "/1/2"),
        lambda text: text.replace("2150-01-02 00:00:00", "2 Jan 2150"),
    ],
    ids=["windows", "semicolons", "tabs", "title", "quoted", "float ids", "slashes", "month"],
)
def test_tables_as_users_save_them_read_like_clean_ones(tmp_path, change):
    clean = read_admissions([write(tmp_path / "clean")])
    assert read_admissions([write(tmp_path / "changed", change)]) == clean


def test_files_are_known_by_their_columns_and_may_be_gzipped(tmp_path):
    paths = [tmp_path / f"{index}.csv.gz" for index in range(3)]
    for path, text in zip(paths, TABLES.values(), strict=True):
        path.write_bytes(gzip.compress(text.encode()))
    assert read_admissions(paths) == read_admissions([write(tmp_path / "clean")])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2140-01-02 00:00:00", "01/02/2140", "ADMISSIONS.csv, line 3: .* day, month or year"),
        ("2140-01-02 00:00:00", "2140-13-45", "ADMISSIONS.csv, line 3: .* is not a date"),
        ("11,V10", "11,V10,x", "DIAGNOSES_ICD.csv, line 4: the row has 3 cells"),
        ("icd9_code", "code", "DIAGNOSES_ICD.csv has no header with the columns"),
    ],
)
def test_a_mistake_names_the_place(tmp_path, old, new, cause):
    with pytest.raises(UserError, match=cause):
        read_admissions([write(tmp_path, lambda text: text.replace(old, new))])


def test_a_missing_table_is_named(tmp_path):
    with pytest.raises(UserError, match="no DIAGNOSES_ICD"):
        read_admissions([write(tmp_path) / "ADMISSIONS.csv"])


def test_notes_get_their_admissions_codes_and_evaluation_patients_stay_out(tmp_path):
    notes = [
        {"id": "a", "text": "kept", "admission": "20"},
        {"id": "b", "text": "b", "admission": 10},
    ]
    files = DataFiles(
        notes=write_jsonl(tmp_path / "notes.jsonl", notes),
        tune=write_jsonl(tmp_path / "tune.jsonl", [{"id": "c", "text": "c", "admission": "11"}]),
        admissions=write(tmp_path / "tables"),
    )
    [tuned] = read_split_notes(files, "tune")
    assert (tuned.patient, tuned.codes, tuned.sex) == ("1", ("V10",), "F")
    data = NotesDataModule(files, [tuned], [], tmp_path / "cache")
    assert (list(data.corpus), data.corpus.code_sets) == ([["kept"]], [(), ("E8497",)])
    assert [[admission.id for admission in history] for history in data.histories] == [["20"]]
