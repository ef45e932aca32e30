import pytest

from medsyn import UserError
from medsyn.lexicon.codes import SYSTEMS, checked_codes, code_parts, fhir_coding
from medsyn.terminology.defaults import default_vocabularies
from medsyn.terminology.fetching import LICENCES
from medsyn.terminology.records import Name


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
        ("ICD10CM:ABC", "look like I50.9"),
        ("ICD9CM:3610", "the diagnosis 361.0 or the procedure 36.10"),
        ("ICD-9 428.0, 0066", "the diagnosis 006.6 or the procedure 00.66"),
        ("SCTID:422400008 ICD10:R11", "as SYSTEM:CODE"),
    ],
)
def test_a_faulty_code_is_refused(typed, problem):
    with pytest.raises(UserError, match=problem):
        checked_codes(typed)


@pytest.mark.parametrize(
    ("typed", "codes"),
    [
        ("mondo:0004979; UBERON 0002048", ["MONDO:0004979", "UBERON:0002048"]),
        ("ICD10CM:QA0.0101, qa08, QA0", ["ICD10CM:QA0.0101", "ICD10CM:QA0.8", "ICD10CM:QA0"]),
        ("ICD9CM:36.10, 361.0, 42822", ["ICD9CM:36.10", "ICD9CM:361.0", "ICD9CM:428.22"]),
        ("ICD9Proc:3610, 016; ICD9DX:3610", ["ICD9CM:36.10", "ICD9CM:01.6", "ICD9CM:361.0"]),
        ("MESH:C14.907.489, D006973", ["MESH:C14.907.489", "MESH:D006973"]),
    ],
)
def test_a_code_keeps_its_meaning(typed, codes):
    assert checked_codes(typed) == codes == checked_codes(";".join(codes))


def test_an_unclear_code_is_not_linked():
    assert code_parts("ICD9CM:3610") is None


def test_fhir_has_each_code_under_a_system_that_holds_it():
    assert fhir_coding("MESH", "D006973") == ("https://www.nlm.nih.gov/mesh", "D006973")
    assert fhir_coding("MESH", "C14.907") == ("urn:medsyn:mesh-tree", "C14.907")
    assert fhir_coding("MONDO", "0004979")[1] == "MONDO:0004979"


def test_each_ontology_that_can_be_fetched_is_a_system():
    assert set(map(str.upper, LICENCES)) <= SYSTEMS.keys()


@pytest.mark.slow
def test_every_code_of_the_default_vocabularies_is_sound():
    entries = (entry for each in default_vocabularies() for entry in each.entries())
    concepts = {entry.concept for entry in entries if isinstance(entry, Name)}
    codes = [each for each in concepts if ":" in each and each.partition(":")[0].isupper()]
    assert len(codes) > 80_000
    assert [code for code in codes if checked_codes(code) != [code]] == []
