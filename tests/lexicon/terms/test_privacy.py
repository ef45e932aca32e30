import random

import pytest

from helpers import training_notes, write_files
from hospital import table
from medsyn import Note
from medsyn.lexicon.building.terms import find_terms
from medsyn.lexicon.counting.terms import count_terms
from medsyn.lexicon.shards.notes import Shards


def words_of_terms(*sentences):
    notes = [Note(f"{n}-{copy}", text) for n, text in enumerate(sentences) for copy in range(5)]
    return {word for key in find_terms(Shards.of(notes), []).keys for word in key.split()}


@pytest.mark.parametrize(
    ("sentence", "secrets"),
    [
        ("Seen with Dr. Adeyemi for gout.", "adeyemi"),
        ("seen with dr. adeyemi for gout.", "adeyemi"),
        ("Her son Rowan Baker has gout.", "rowan baker"),
        ("Signed by: KOWALCZYK, MARTA\nHas gout.", "kowalczyk marta"),
        ("Has gout.\nSiobhan O'Dwyer-Lund, RN", "siobhan o'dwyer-lund lund"),
        ("Has gout. We spoke with Helen about it.", "helen"),
        ("Has gout since Monday, 3 March 2019 or 12-Oct-20.", "monday march 12-oct-20 oct"),
        ("Has gout. Lives at 12 Larch Road, Ilford IG1 4QP.", "larch ilford ig1 4qp"),
        ("PATIENT: OKORO, NGOZI      MRN: AB123\nHas gout.", "okoro ngozi ab123"),
        ("HAS GOUT. SEEN BY DR OKORO AND WIFE NGOZI\n/es/ TANE WIREMU", "okoro ngozi tane wiremu"),
        ("has gout. wife priya is aware. Plan per J. Whitcombe.", "priya whitcombe"),
        ("Has gout. Dr. Nguyễn saw her at 4 Aspen Circle.", "nguyễn aspen"),
        ("Has gout. Number MRN4410023, ab@example.org.", "mrn4410023 example.org ab"),
        ("gout seen w/ nurse adeyemi-ross, adeyemi to ring", "adeyemi adeyemi-ross"),
        ("gout reviewed with physio tane wiremu today", "tane wiremu"),
        ("GOUT. RN OKORO AWARE", "okoro"),
        ("Has gout.\nTyped: mkowalczyk / tbrzezina", "mkowalczyk tbrzezina"),
        ("has gout.\nsigned by john whitcombe", "whitcombe"),
        ("has gout.\nattending: whitcombe, siobhan", "whitcombe siobhan"),
        ("Has gout. Copy to Okafor's office and Lindqvist clinic.", "okafor okafor's lindqvist"),
        ("Dr. Brzezina saw the gout. brzezinas plan, entry mbrzezina", "brzezinas mbrzezina"),
        ("Name: OKORO, NGOZI\nNgozi Okoro's wound and gout are better.", "ngozi okoro okoro's"),
    ],
)
def test_people_dates_addresses_and_numbers_are_no_terms(sentence, secrets):
    words = words_of_terms(sentence)
    assert "gout" in words
    assert words.isdisjoint(secrets.split())


def test_an_eponym_stays_though_a_doctor_shares_it():
    words = words_of_terms(
        "A Foley catheter was placed by Dr. Foley.",
        "She has Parkinson's disease and a positive Romberg.",
        "Severe MR. Normal OCT and CA19-9.",
    )
    assert words >= {"foley", "parkinson's", "romberg", "oct", "normal", "mr"}


@pytest.mark.parametrize(
    ("sentence", "kept"),
    [
        ("CC: Abdominal Pain\nShe has pain.", "abdominal"),
        ("Mother: Breast Cancer\nNo cancer.", "breast"),
        ("Procedure Name: Colonoscopy\nDone.", "colonoscopy"),
        ("12 Lead ST changes.", "lead"),
        ("SEVERE MR. AORTIC VALVE IS NORMAL.", "aortic"),
        ("Seen with Nurse Practitioner.", "practitioner"),
        ("Steri-Strips were applied.", "steri-strips"),
        ("Diagnosis: Guillain-Barre.", "guillain-barre"),
        ("RN confirms triamcinolone.", "triamcinolone"),
        ("nurse gave ondansetron", "ondansetron"),
        ("seen at nurse triage", "triage"),
        ("Consultant: nephrology", "nephrology"),
        ("Sent to the Coumadin clinic.", "coumadin"),
        ("Has Von Willebrand's disease.", "willebrand's"),
    ],
)
def test_medicine_with_capitals_is_no_name(sentence, kept):
    assert kept in words_of_terms(sentence)


def test_a_word_after_a_title_stays_if_other_notes_use_it_without():
    assert "apixaban" in words_of_terms("per pharmacist apixaban", "on apixaban", "no apixaban")


def test_copied_text_counts_once_for_its_patient_in_any_order(tmp_path):
    history = "She had a left mastectomy long ago.\nNo chemo."
    late = "No fever. Better today. " + history.replace(" left ", "  left\n")
    rows = [
        ("late", late, "a", "01/13/2021"),
        ("early", f"No fever. Seen at home. {history}", "a", "12/13/2020"),
        ("other", history, "b", ""),
        *((f"unknown{n}", history, "", "") for n in range(2)),
    ]
    for seed in range(4):
        random.Random(seed).shuffle(rows)
        content = table([("id", "text", "patient", "date"), *rows])
        notes = training_notes(write_files(tmp_path, {"notes.csv": content}))
        found = count_terms(Shards.of(notes), ["mastectomy", "chemo", "fever"]).occurrences
        mastectomy, chemo, fever = ({notes[n].id for n in each.note_ids} for each in found)
        assert mastectomy == chemo == {"early", "other", "unknown0", "unknown1"}
        assert fever == {"early", "late"}
