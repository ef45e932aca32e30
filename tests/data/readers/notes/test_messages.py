"""What HL7, FHIR and C-CDA say of a note's patient, date and text."""

import base64
import json
import zlib

import pytest

from helpers import training_notes, write_files
from histories import document, message, order, result
from medsyn import UserError
from medsyn.data.readers.documents import ReadStats


def read(folder, files, stats=None, **keys):
    return training_notes(write_files(folder, files), stats, **keys)


def encoded(content):
    return base64.b64encode(content if isinstance(content, bytes) else content.encode()).decode()


def cda(ids='<id root="1.2.1" extension="111"/>', body="<text>gout</text>", header="", number=1):
    return (
        f'<ClinicalDocument><id root="1.2" extension="{number}"/><effectiveTime value="20240301"/>'
        f"<recordTarget><patientRole>{ids}</patientRole></recordTarget>{header}"
        f"<component><nonXMLBody>{body}</nonXMLBody></component></ClinicalDocument>"
    )


def reference(name="a", **fields):
    content = [{"attachment": {"data": encoded("gout")}}]
    return {"resourceType": "DocumentReference", "id": name, "content": content} | fields


def bundle(*entries, **fields):
    return json.dumps({"resourceType": "Bundle", "entry": list(entries)} | fields)


@pytest.mark.parametrize(
    ("given", "patient"),
    [
        ("111^^^HOSPA^MR", "111^^^HOSPA"),
        ("999-00-1234^^^USSSA^SS~111^^^HOSPA^MR", "111^^^HOSPA"),
        ("5^^^STATE^PI~111^^^HOSPA&1.2&ISO^MR", "111^^^HOSPA&1.2"),
        ("999001234^^^SocSec&2.16.840.1.113883.4.1&ISO~111", "111^^^H"),
        ("999001234~111" + "|" * 16 + "999-00-1234", "111^^^H"),
        ("999-00-1234~111", "111^^^H"),
        ("999001234^^^^SS", None),
    ],
)
def test_hl7_gives_the_record_number_with_its_authority(given, patient, tmp_path):
    [note] = read(tmp_path, {"a.hl7": message("ORU^R01", given, order("A"), result("gout"))})
    assert note.patient == patient


def test_cda_gives_its_own_id_and_the_patients_root_and_never_an_ssn(tmp_path):
    ssn = '<id root="2.16.840.1.113883.4.1" extension="999001234"/>'
    visit = "<encompassingEncounter><effectiveTime><low value='20150203'/></effectiveTime>"
    files = {
        "a/DOC.XML": cda(ssn + '<id root="0.9" extension="5"/><id root="1.2.1" extension="111"/>'),
        "b/DOC.XML": cda('<id root="9.9" extension="111"/>', number=2),
        "c.ccda": cda(
            ssn, header=f"<componentOf>{visit}</encompassingEncounter></componentOf>", number=3
        ),
    }
    notes = read(tmp_path, files, stats := ReadStats())
    assert [(n.id, n.patient, n.date) for n in notes] == [
        ("1", "111^^^1.2.1", "2024-03-01"),
        ("2", "111^^^9.9", "2024-03-01"),
        ("3", None, "2015-02-03"),
    ]
    assert "1 note(s) whose patient has only an SSN" in stats.describe()


def test_fhir_resolves_each_kind_of_reference_to_its_patient(tmp_path):
    patient = {"resourceType": "Patient", "id": "7", "identifier": [{"system": "s", "value": "M7"}]}
    subjects = [
        {"reference": "urn:uuid:1"},
        {"reference": "urn:uuid:2"},
        {"reference": "Patient?identifier=s%7CM7"},
        {"identifier": {"system": "s", "value": "M7"}},
        {"reference": "https://b.example/fhir/Patient/7"},
        {"identifier": {"system": "http://hl7.org/fhir/sid/us-ssn", "value": "999001234"}},
        {"reference": "Group/7"},
    ]
    people = [{"fullUrl": f"urn:uuid:{n}", "resource": patient} for n in (1, 2)]
    notes = [{"resource": reference(str(n), subject=each)} for n, each in enumerate(subjects)]
    found = [note.patient for note in read(tmp_path, {"a.json": bundle(*people, *notes)})]
    assert found == [*"7777", "7^^^https://b.example/fhir", None, None]


@pytest.mark.parametrize(
    ("fields", "date"),
    [
        ({"date": "2023-06-01", "context": {"period": {"start": "2015-02-03"}}}, "2015-02-03"),
        ({"date": "2023-06-01T02:00:00Z"}, "2023-06-01T02:00:00"),
        ({"resourceType": "DiagnosticReport", "issued": "2020-01-02"}, "2020-01-02"),
        (
            {
                "resourceType": "DiagnosticReport",
                "issued": "2020-01-02",
                "effectiveDateTime": "2019-05",
            },
            "2019-05",
        ),
    ],
)
def test_fhir_is_dated_by_the_service(fields, date, tmp_path):
    assert read(tmp_path, {"a.json": json.dumps(reference(**fields))})[0].iso_date == date


def test_fhir_finds_a_binary_in_another_file(tmp_path):
    binary = {
        "resourceType": "Binary",
        "id": "b",
        "contentType": "text/plain",
        "data": encoded("rash"),
    }
    linked = reference(content=[{"attachment": {"url": "https://a.example/Binary/b"}}])
    files = {"DocumentReference.ndjson": json.dumps(linked), "Z.ndjson": json.dumps(binary)}
    assert [note.text for note in read(tmp_path, files)] == ["rash"]


@pytest.mark.parametrize("total", [{"total": 2}, {}])
def test_a_page_of_a_search_needs_the_others(total, tmp_path):
    def page(name, relation):
        link = [{"relation": relation, "url": "elsewhere"}]
        return bundle({"resource": reference(name)}, type="searchset", link=link, **total)

    files = {"1.json": page("a", "next"), "2.json": page("b", "previous")}
    assert len(read(tmp_path / "all", files)) == 2
    for name, content in files.items():
        with pytest.raises(UserError, match="one page of a search"):
            read(tmp_path / name, {name: content})


ED = "^TEXT^PLAIN^Base64^"


@pytest.mark.parametrize(
    ("segments", "text"),
    [
        ([result("See note", kind="ST"), "NTE|1||Has gout."], "See note\nHas gout."),
        ([result("a"), result("b", "W"), "NTE|1||of b"], "a"),
        (["OBX|1|TX|R||deep vein throm", "ADD|bosis||||||F"], "deep vein thrombosis"),
        (
            [result(f"{ED}{encoded('Page one.')}~{ED}{encoded('Two.')}", kind="ED")],
            "Page one.\n\nTwo.",
        ),
        ([result(ED + "SGFzIGdv\\X0D0A\\dXQu\\.br\\", kind="ED")], "Has gout."),
        (
            [result("Gout", question="1^Rule out", kind="ST"), result("No", question="2^Fever")],
            "Rule out: Gout\n\nFever: No",
        ),
        ([result("a", question="R^Report Text"), result("b", question="R^Report Text")], "a\nb"),
        ([result("Clear.", question="CT^CT for embolism")], "Clear."),
    ],
)
def test_all_of_an_hl7_reports_text_is_read(segments, text, tmp_path):
    content = message("ORU^R01", 41, order("A", service="CT^CT for embolism"), *segments)
    assert [note.text for note in read(tmp_path, {"a.hl7": content})] == [text]


def test_an_hl7_message_may_go_on_in_the_next(tmp_path):
    first = message("MDM^T02", 41, document("D"), "OBX|1|TX|R||deep vein", "ADD|", "DSC|w1")
    second = "MSH|^~\\&|A|H|||20240601||MDM^T02|2|P|2.5||w1\rADD| thrombosis\r"
    assert [note.text for note in read(tmp_path, {"a.hl7": first + second})] == [
        "deep vein thrombosis"
    ]


def test_each_hl7_message_is_decoded_as_it_declares(tmp_path):
    sent = [
        ("8859/2", "duszność"),
        ("8859/5", "одышка"),
        ("UNICODE UTF-8", "été"),
        ("ASCII", "5 µg"),
    ]
    codecs = ["iso8859-2", "iso8859-5", "utf-8", "cp1252"]
    content = b"".join(
        message("ORU^R01", 41, order(codec), result(text), charset=charset).encode(codec)
        for (charset, text), codec in zip(sent, codecs, strict=True)
    )
    assert [n.text for n in read(tmp_path, {"a.hl7": content})] == [text for _, text in sent]


def test_cda_is_decoded_as_it_declares(tmp_path):
    content = '<?xml version="1.0" encoding="ISO-8859-2"?>\n' + cda(body="<text>duszność</text>")
    assert read(tmp_path, {"a.xml": content.encode("iso8859-2")})[0].text == "duszność"


@pytest.mark.parametrize(("code", "bits"), [("DF", -15), ("ZL", 15), ("GZ", 31)])
def test_a_compressed_cda_body_is_unpacked_up_to_the_limit(code, bits, tmp_path):
    def packed(text):
        data = encoded(zlib.compress(text, wbits=bits))
        return {"a.xml": cda(body=f'<text representation="B64" compression="{code}">{data}</text>')}

    assert read(tmp_path, packed(b"Has gout."))[0].text == "Has gout."
    with pytest.raises(UserError, match="longer than the limit"):
        read(tmp_path, packed(b"a" * 30_000_000))
