from helpers import read_gold, write_files

ECHO = "The left atrium is mildly dilated and the right ventricle is normal, says {}."


def test_a_report_gets_the_admission_of_its_likeness_or_its_patients_only_one(tmp_path):
    notes = [
        (1, 10, "Seen for gout in the left foot today."),
        (1, 11, ECHO.format("[**Doctor First Name 12**]")),
        (2, 20, ECHO.format("another patient's doctor")),
        (3, 30, "Unlike any report."),
    ]
    rows = "".join(f'{stay},{patient},{stay},"{text}"\n' for patient, stay, text in notes)
    stays = [(1, 10), (1, 11), (2, 20), (2, 21), (3, 30)]
    tables = {
        "NOTEEVENTS.csv": "row_id,subject_id,hadm_id,text\n" + rows,
        "DIAGNOSES_ICD.csv": "subject_id,hadm_id,icd9_code\n"
        + "".join(f"{patient},{stay},V{stay}\n" for patient, stay in stays),
    }
    reports = {
        "00001-000001-ECHO_REPORT.txt": "1 |||| 2012-01-02\n" + ECHO.format("[**Name (NI) 7**]"),
        "00002-000002-ECG_REPORT.txt": "Sinus rhythm with no other findings.",
        "00003-000003-ECG_REPORT.txt": "Sinus rhythm.",
    }
    keys = {"notes": write_files(tmp_path / "mimic", tables), "cache": tmp_path / "cache"}
    for _ in ("matched", "from the cache"):
        part = read_gold(write_files(tmp_path / "share", reports), link_admissions=True, **keys)
        assert [note.codes for note in part.notes] == [("V11",), (), ("V30",)]
