"""Writes the same few notes in each format that hospitals export."""

import base64
import csv
import io
import json
from xml.sax.saxutils import escape

from openpyxl import Workbook

NOTES = [
    ("7001", "41", "Café-au-lait spots & night sweats.\nNo chest pain, BP <90."),
    ("7002", "41", "Deep vein thrombosis on the left.\nPlatelets 90 x10^9."),
    ("7003", "52", "Night sweats for a week."),
]


def _base64(text):
    return base64.b64encode(text.encode()).decode()


def table(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue().encode()


def clarity(notes, width=250):
    rows = [
        (patient, name, 1 + start // width, text[start : start + width])
        for name, patient, text in notes
        for start in range(0, len(text), width)
    ]
    return table([("PAT_ID", "NOTE_ID", "LINE", "NOTE_TEXT"), *reversed(rows)])


def caboodle(notes):
    return table([("ClinicalNoteKey", "PatientDurableKey", "Text"), *notes], "|")


def excel(notes):
    book = Workbook()
    book.active.append(["Read me first"])
    for some in (notes[:1], notes[1:]):
        sheet = book.create_sheet()
        for row in [["Notes, by ward"], [], ["Note ID", "MRN", "Note Text"]]:
            sheet.append(row)
        for name, patient, text in some:
            sheet.append([int(name), int(patient), text])
            sheet.cell(sheet.max_row, 3).data_type = "s"
    book.save(file := io.BytesIO())
    return file.getvalue()


def rpdr(notes):
    reports = (
        f"{patient}|9{name}|{name}|\n{text}\n[report_end]\n" for name, patient, text in notes
    )
    return (
        ("EMPI|MRN|Report_Number|Report_Text\n" + "".join(reports)).replace("\n", "\r\n").encode()
    )


def resources(notes):
    for number, (name, patient, text) in enumerate(notes):
        forms = [
            {"contentType": "application/pdf", "data": "JVBERi0="},
            {"contentType": "text/plain", "data": _base64(text)},
        ]
        own = {"id": name, "subject": {"reference": f"Patient/{patient}/_history/2"}}
        if number % 2:
            yield own | {"resourceType": "DiagnosticReport", "presentedForm": forms}
        else:
            content = [{"attachment": form} for form in forms]
            yield own | {"resourceType": "DocumentReference", "content": content}


def fhir_bulk(notes):
    return "\n".join(map(json.dumps, resources(notes))).encode()


def fhir_bundle(notes):
    entries = [{"resource": each} for each in [{"resourceType": "Patient"}, *resources(notes)]]
    return json.dumps({"resourceType": "Bundle", "entry": entries}, indent=1).encode()


def cda(notes):
    documents = (
        '<ClinicalDocument xmlns="urn:hl7-org:v3"><title>Mr Header</title><recordTarget>'
        f'<patientRole><id root="1.2" extension="{patient}"/></patientRole></recordTarget>'
        "<component><structuredBody><component><section><text><paragraph>"
        + "<br/>".join(f"<content>{escape(line)}</content>" for line in text.split("\n"))
        + '<content revised="delete">struck out</content></paragraph></text>'
        "<entry><text>coded</text></entry></section></component></structuredBody></component>"
        "</ClinicalDocument>"
        for _, patient, text in notes
    )
    return f"<batch>{''.join(documents)}</batch>".encode()


def hl7(notes):
    segments = ["FHS|^~\\&|"]
    for name, patient, text in notes:
        segments += [
            f"\x0bMSH|^~\\&|A|B|C|D|20240301||MDM^T02|{name}|P|2.5",
            f"PID|1||{patient}^^^H",
        ]
        segments += [f"OBX|1|TX|x||{line}||||||F" for line in text.split("\n")]
        segments += ["OBX|9|TX|x||withdrawn||||||W", "OBX|9|NM|x||12", "\x1c"]
    return "\r".join(segments).encode()


WRITERS = {
    "plain.csv": lambda notes: table([("id", "patient", "text"), *notes]),
    "clarity.csv": clarity,
    "caboodle.txt": caboodle,
    "notes.xlsx": excel,
    "rpdr.txt": rpdr,
    "bulk.ndjson": fhir_bulk,
    "bundle.json": fhir_bundle,
    "documents.xml": cda,
    "messages.hl7": hl7,
}
