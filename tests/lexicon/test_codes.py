import pytest

from medsyn import UserError
from medsyn.lexicon.codes import SYSTEMS, checked_codes


def test_codes_as_people_type_them():
    typed = "SNOMED CT 422400008; icd-10-cm:r1110, R11.2 | loinc: 2160-0"
    assert checked_codes(typed) == [
        "SCTID:422400008",
        "ICD10CM:R11.10",
        "ICD10CM:R11.2",
        "LOINC:2160-0",
    ]


@pytest.mark.parametrize("name", SYSTEMS)
def test_the_example_in_a_message_is_itself_a_code(name):
    assert checked_codes(code := f"{name}:{SYSTEMS[name].example}") == [code]


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("422400008", "as SYSTEM:CODE"),
        ("SCTID:422400009", "check digit"),
        ("LOINC:2160-1", "check digit"),
        ("ICD10:428.0", "look like I50.9"),
        ("SCTID:422400008 ICD10:R11", "as SYSTEM:CODE"),
    ],
)
def test_a_faulty_code_is_refused(typed, problem):
    with pytest.raises(UserError, match=problem):
        checked_codes(typed)
