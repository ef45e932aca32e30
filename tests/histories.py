"""Random histories of notes, and each format's way of telling them."""

import base64
import json
import random
from collections.abc import Callable
from typing import NamedTuple

from hospital import table

FINDINGS = ["gout", "asthma", "sepsis", "anemia", "cough"]


class State(NamedTuple):
    """A note after an event: new, corrected, withdrawn, repeated or refiled."""

    event: str
    note: int
    version: int
    patient: str
    text: str
    minute: int
    """When this version was made."""
    filed_under: str | None = None
    """The patient that it had before."""

    @property
    def day(self):
        return f"2024-03-{self.note % 28 + 1:02}"

    @property
    def is_withdrawn(self):
        return self.event == "withdrawn"

    @property
    def stamp(self):
        return f"20240601{self.minute // 60:02}{self.minute % 60:02}"


def history(chance, events):
    """Each state in turn. A repeat is the last state again, to the letter."""
    states, last = [], {}
    for minute in range(30):
        text = f"Has {chance.choice(FINDINGS)} and {chance.choice(FINDINGS)} at visit {minute}."
        standing = [each for each in last.values() if not each.is_withdrawn]
        event = chance.choice(["new", *events]) if len(standing) > 3 else "new"
        if event == "new":
            state = State(
                event, 500 + 7 * len(last), 1, str(chance.randrange(10, 14)), text, minute
            )
        elif event == "repeated":
            state = chance.choice(list(last.values()))
        else:
            old = chance.choice(standing)
            state = old._replace(event=event, version=old.version + 1, minute=minute)
            if event == "corrected":
                state = state._replace(text=text)
            elif event == "refiled":
                other = chance.choice([str(n) for n in range(10, 14) if str(n) != old.patient])
                state = state._replace(patient=other, filed_under=old.patient)
        states.append(last.setdefault(state.note, state) if event == "new" else state)
        last[state.note] = state
    return states, [each for each in last.values() if not each.is_withdrawn]


def _base64(text):
    return base64.b64encode(text.encode()).decode()


def _plain(states):
    rows = [(s.note, s.patient, s.day, s.text, int(s.is_withdrawn)) for s in states]
    return table([("note_id", "mrn", "date", "text", "iserror"), *rows])


def _jsonl(states):
    def row(s):
        known = {"id": f"n{s.note}", "patient": s.patient, "date": s.day}
        return known | {"text": "" if s.is_withdrawn else s.text}

    return "\n".join(json.dumps(row(each)) for each in states)


def _clarity(states):
    rows = [
        (s.note, s.patient, 900 + s.minute, 4 if s.is_withdrawn else 2, line, piece)
        for s in states
        for line, piece in enumerate([s.text[:4], s.text[4:]], start=1)
    ]
    return table(
        [("NOTE_ID", "PAT_ID", "NOTE_CSN_ID", "NOTE_STATUS_C", "LINE", "NOTE_TEXT"), *rows]
    )


def _rpdr(states):
    reports = (
        f"{s.patient}|R{s.note}|3/{s.day[-2:]}/2024 9:00:00 AM|"
        f"{'Deleted' if s.is_withdrawn else 'F'}|\n{s.text}\n[report_end]\n"
        for s in states
    )
    return "EMPI|Report_Number|Report_Date_Time|Report_Status|Report_Text\n" + "".join(reports)


def _reference(state, **fields):
    return {
        "resourceType": "DocumentReference",
        "status": "entered-in-error" if state.is_withdrawn else "current",
        "subject": {"reference": f"Patient/{state.patient}"},
        "context": {"period": {"start": state.day}},
        "content": [{"attachment": {"data": _base64(state.text)}}],
        **fields,
    }


def _fhir_versions(states):
    each = (_reference(s, id=str(s.note), meta={"versionId": str(s.version)}) for s in states)
    return "\n".join(map(json.dumps, each))


def _fhir_replacing(states):
    def resource(s):
        if s.is_withdrawn:
            return _reference(s, id=f"{s.note}-{s.version - 1}")
        target = {"reference": f"DocumentReference/{s.note}-{s.version - 1}"}
        relations = [{"code": "replaces", "target": target}] * (s.version > 1)
        return _reference(s, id=f"{s.note}-{s.version}", relatesTo=relations)

    return json.dumps(
        {"resourceType": "Bundle", "entry": [{"resource": resource(s)} for s in states]}
    )


def _cda(lineage):
    def write(states):
        documents = (
            f'<ClinicalDocument><id root="1.2" extension="{s.note}-{s.version}"/>{lineage(s)}'
            f'<recordTarget><patientRole><id root="1.2.1" extension="{s.patient}"/></patientRole>'
            f"</recordTarget><component><nonXMLBody><text>{s.text}</text></nonXMLBody></component>"
            "</ClinicalDocument>"
            for s in states
        )
        return f"<batch>{''.join(documents)}</batch>"

    return write


def _in_a_set(s):
    return f'<setId root="1.2" extension="{s.note}"/><versionNumber value="{s.version}"/>'


def _with_a_parent(s):
    parent = (
        f'<parentDocument><id root="1.2" extension="{s.note}-{s.version - 1}"/></parentDocument>'
    )
    return f'<relatedDocument typeCode="RPLC">{parent}</relatedDocument>' * (s.version > 1)


def message(kind, patient, *segments, stamp="20240601", facility="H", charset=""):
    header = f"MSH|^~\\&|A|{facility}|||{stamp}||{kind}|1|P|2.5||||||{charset}"
    return "\r".join([header, f"PID|1||{patient}", *segments, ""])


def order(number, status="F", day="20240301", service="CT"):
    return f"OBR|1||{number}|{service}|||{day}{'|' * 18}{status}"


def document(number, parent="", availability="AV", day="20240301"):
    return f"TXA|1|PN||{day}{'|' * 8}{number}|{parent}{'|' * 6}{availability}"


def result(text, status="F", question="R", kind="TX"):
    return f"OBX|1|{kind}|{question}||{text}||||||{status}"


def _oru(states):
    def messages(s):
        status = {"corrected": "C", "withdrawn": "W"}.get(s.event, "F")
        day = s.day.replace("-", "")
        if s.event == "refiled":
            wrong = order(s.note, "F", day), result(s.text, "W")
            yield message("ORU^R01", s.filed_under, *wrong, stamp=s.stamp + "00")
        segments = order(s.note, status.replace("W", "F"), day), result(s.text, status)
        yield message("ORU^R01", s.patient, *segments, stamp=s.stamp + "30")

    return "".join(each for state in states for each in messages(state))


def _mdm(states):
    def one(s):
        own, parent = f"{s.note}-{s.version}", f"{s.note}-{s.version - 1}"
        if s.is_withdrawn:
            return message("MDM^T11", s.patient, document(parent, "", "CA"), stamp=s.stamp)
        kind, segment = ("T10", document(own, parent)) if s.version > 1 else ("T02", document(own))
        return message(f"MDM^{kind}", s.patient, segment, result(s.text), stamp=s.stamp)

    return "".join(map(one, states))


class Format(NamedTuple):
    suffix: str
    write: Callable
    states_order: bool
    """Whether its records say which is the later, so that they may come in any order."""
    events: tuple = ("corrected", "withdrawn", "repeated", "refiled")


_NEVER_WITHDRAWN = ("corrected", "repeated", "refiled")
FORMATS = {
    "table": Format("csv", _plain, False),
    "jsonl": Format("jsonl", _jsonl, False),
    "clarity": Format("csv", _clarity, True),
    "rpdr": Format("txt", _rpdr, False),
    "fhir-versions": Format("ndjson", _fhir_versions, True),
    "fhir-replacing": Format("json", _fhir_replacing, True),
    "cda-sets": Format("xml", _cda(_in_a_set), True, _NEVER_WITHDRAWN),
    "cda-replacing": Format("xml", _cda(_with_a_parent), True, _NEVER_WITHDRAWN),
    "hl7-results": Format("hl7", _oru, True),
    "hl7-documents": Format("hl7", _mdm, True),
}


def nights_of(name, seed, folder):
    """Write a history. Return the files of each night, and the notes that stand at its end."""
    chance, form = random.Random(seed), FORMATS[name]
    states, final = history(chance, form.events)
    if form.states_order:
        chance.shuffle(states)
    cuts = [[]]
    for state in states:
        # A table without versions is a snapshot, and so has one state of each note.
        is_twice = any(each.note == state.note and each != state for each in cuts[-1])
        if cuts[-1] and (chance.random() < 0.2 or (is_twice and not form.states_order)):
            cuts.append([])
        cuts[-1].append(state)
    folder.mkdir(parents=True, exist_ok=True)
    nights, written = [[]], []
    for number, cut in enumerate(cuts, start=1):
        content, path = form.write(cut), folder / f"part{number}.{form.suffix}"
        content = content if isinstance(content, bytes) else content.encode()
        if content in map(type(path).read_bytes, written):  # would pass for a file given again
            content = form.write([*cut, *cut[:1] * number])
            content = content if isinstance(content, bytes) else content.encode()
        path.write_bytes(content)
        if number > 2 and chance.random() < 0.4:
            nights.append(list(written) if chance.random() < 0.3 else [])  # all paths, or the new
        nights[-1].append(path)
        written.append(path)
    nights.append([chance.choice(written)])  # an old file, given again by mistake
    return nights, final
