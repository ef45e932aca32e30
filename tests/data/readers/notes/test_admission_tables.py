"""Invented rows in the layouts of MIMIC-III, MIMIC-IV and OMOP."""

import gzip
from datetime import datetime

import pytest

from helpers import medsyn, training_notes, write_files, write_jsonl
from medsyn import load_model
from medsyn.data.corpus.datamodule import NotesDataModule
from medsyn.data.files import DataFiles
from medsyn.data.gold.splits import read_split
from medsyn.data.readers.documents import ReadStats
from medsyn.data.records import Admission, Note
from medsyn.support.errors import UserError

TABLES = {
    "ADMISSIONS": "subject_id,hadm_id,admittime\n1,11,2150-01-02 00:00:00\n"
    "1,10,2140-01-02 00:00:00\n2,20,2150-01-02 00:00:00\n",
    "DIAGNOSES_ICD": "hadm_id,icd9_code\n10,1882\n10,01882\n11,V10\n11,\n20,E8497\n",
    "PATIENTS": "subject_id,gender,dob\n1,F,2100-01-02 00:00:00\n2,M,1850-01-02 00:00:00\n",
}


def read_admissions(paths):
    return DataFiles(admissions=paths).admissions_by_id


def write(folder, change=lambda text: text):
    folder.mkdir(exist_ok=True)
    for name, text in TABLES.items():
        (folder / f"{name}.csv").write_bytes(change(text).encode())
    return folder


def test_codes_stay_strings_and_ages_over_89_get_the_true_median(tmp_path):
    admissions = read_admissions([write(tmp_path)])
    assert [admissions[key] for key in ("11", "10", "20")] == [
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
        lambda text: text.replace("hadm_id,icd9_code", "HADM ID,ICD9 Code"),
    ],
    ids=[
        "windows",
        "semicolons",
        "tabs",
        "title",
        "quoted",
        "float ids",
        "slashes",
        "month",
        "spaces",
    ],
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
        ("2140-01-02 00:00:00", "01/02/2140", "ADMISSIONS.csv, line 3: .*date_order=dmy"),
        ("2140-01-02 00:00:00", "2140-13-45", "ADMISSIONS.csv, line 3: this is no date"),
        ("2140-01-02 00:00:00", "23-Oct-64 1430", "line 3: .* a year of four digits"),
        ("11,V10", "11,V10,x", "DIAGNOSES_ICD.csv, line 4: the row has 3 cells"),
        ("icd9_code", "finding", "DIAGNOSES_ICD.csv has no header with the columns"),
    ],
)
def test_a_mistake_names_the_place(tmp_path, old, new, cause):
    with pytest.raises(UserError, match=cause):
        read_admissions([write(tmp_path, lambda text: text.replace(old, new))])


def test_a_missing_table_is_named(tmp_path):
    with pytest.raises(UserError, match="no table of diagnoses"):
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
    [tuned] = read_split(files, "tune", to_score=False)[0].notes
    assert (tuned.patient, tuned.codes, tuned.sex) == ("1", ("V10",), "F")
    data = NotesDataModule(files, [tuned], [], tmp_path / "cache")
    assert (list(data.corpus), data.corpus.code_sets) == ([["kept"]], [(), ("E8497",)])
    assert [[admission.id for admission in history] for history in data.histories] == [["20"]]


@pytest.mark.parametrize(
    "dates",
    [
        ("25/12/2140", "02/01/2150 08:30"),
        ("12/25/2140", "1/2/2150 8:30 AM"),
        ("25.12.2140", "2.1.2150 8:30"),
    ],
)
def test_one_clear_date_settles_the_order_of_day_and_month_in_its_column(tmp_path, dates):
    rows = "subject_id,hadm_id,admittime\n1,10,{}\n1,11,{}\n".format(*dates)
    admissions = read_admissions(write_files(write(tmp_path), {"ADMISSIONS.csv": rows}))
    assert admissions["10"].date == datetime(2140, 12, 25)
    assert admissions["11"].date == datetime(2150, 1, 2, 8, 30)


def test_a_note_without_an_admission_has_no_codes_and_still_follows_its_patient(tmp_path):
    rows = (
        '"ROW_ID","SUBJECT_ID","HADM_ID","TEXT"\n1,1,,"Out\npatient"\n2,2,,Clinic\n3,2,20.0,Ward\n'
    )
    others = {"PROCEDURES_ICD.csv": "hadm_id,icd9_code\n20,3961\n", "notes.txt": "Loose"}
    folder = write_files(
        write(tmp_path), {"NOTEEVENTS.csv.gz": gzip.compress(rows.encode()), **others}
    )
    stats = ReadStats()
    assert [note.codes for note in training_notes(folder, stats)] == [(), (), ("E8497",)]
    assert stats.remarks == {"note(s) without codes": 2}
    data = NotesDataModule(
        DataFiles(notes=folder), [Note("gold", "x", patient="1")], [], tmp_path / ".c"
    )
    assert list(data.corpus) == [["Clinic"], ["Ward"]]


def test_mimic_4_keeps_icd_9_and_icd_10_apart(tmp_path):
    files = {
        "hosp/diagnoses_icd.csv": "subject_id,hadm_id,icd_code,icd_version\n"
        "1,10,E8497  ,9\n1,10,E8497,10\n",
        "hosp/admissions.csv": "subject_id,hadm_id,admittime\n1,10,2160-07-01 10:00:00\n",
        "hosp/patients.csv": "subject_id,gender,anchor_age,anchor_year\n1,F,50,2150\n",
        "note/discharge.csv": "note_id,subject_id,hadm_id,note_type,text\n"
        "1-DS-3,1,10,DS,Mr ___ left\n",
        "note/discharge_detail.csv": "note_id,subject_id,field_name,field_value\n"
        "1-DS-3,1,author,___\n",
    }
    [note] = training_notes(write_files(tmp_path, files))
    assert (note.id, note.category, note.codes) == ("1-DS-3", "DS", ("E8497", "ICD10:E8497"))
    assert (note.age, note.sex) == (pytest.approx(60, abs=0.01), "F")


def test_omop_joins_on_the_visit_and_falls_back_to_source_values(tmp_path):
    files = {
        "note.csv": "note_id,person_id,note_date,note_title,note_text,visit_occurrence_id\n"
        "5,1,2020-01-02,Progress,Fine,10\n6,1,2020-03-02,Phone,Called,\n",
        "condition_occurrence.csv": "person_id,condition_concept_id,condition_start_date,"
        "visit_occurrence_id,condition_source_value\n"
        "1,316139,2020-01-02,10,428.0\n1,0,2020-01-02,10,018.0\n1,77,2020-03-02,,250\n",
        "person.csv": "person_id,gender_concept_id,year_of_birth\n1,8532,1960\n",
    }
    visit, call = training_notes(write_files(tmp_path, files))
    assert (visit.codes, visit.sex, visit.category) == (("018.0", "OMOP:316139"), "F", "Progress")
    assert call.codes == ()


def test_med2vec_trains_on_the_real_mimic_4_demo(corpora, tmp_path, capsys):
    data = ["data=mimic4", f"data.root={corpora}/mimic4-demo", f"out={tmp_path}"]
    medsyn("train", "model=med2vec", "model.epochs=1", "model.group_labels=icd9", *data)
    assert "275 with codes; 175 follow another" in capsys.readouterr().out
    assert {"428", "ICD10:I50", "ICD10:E11"} < set(
        load_model(tmp_path / "model").vocabularies["labels"]
    )
