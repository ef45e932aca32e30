"""Writes synthetic notes, with the typos and wrapped lines of real ones, in the JSONL format."""

import random
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from medsyn.data.demo.conditions import CONDITIONS, Condition

# Each has one @, where the mention goes.
_SENTENCES = (
    "Pt presents w/ @ and {finding}.",
    "Admitted with @, started on {treatment}.",
    "Workup showed {finding}, consistent with @.",
    "H/o @ s/p {treatment} at [**Hospital {number}**].",
    "Given {finding}, we favor @ and will begin {treatment}.",
    "Continue {treatment} for @, reassess b.i.d. and overnight.",
    "Her @ improved after {treatment}.",
    "His @ was confirmed by {finding}.",
    "Dr. [**Last Name {number}**] advised {treatment} for the @.",
    "Family asked about the @.",
)
_DISCONTIGUOUS_LINKS = (" is ", " was again ", " appears ")
_FILLERS = (
    "Vitals reviewed.",
    "Tolerating diet, ambulating w/o assistance.",
    "No known drug allergies.",
    "Follow up in {number} days.",
    "Plan discussed with the patient and family.",
)
_CATEGORIES = ("Admission note", "Progress note", "Discharge summary")
_LINE_WIDTH = 64
_TYPO_RATE = 0.04


def patient_notes(patient: int, rng: random.Random) -> Iterator[dict[str, Any]]:
    """Yield one patient's notes. Two conditions are chronic, so they recur across admissions."""
    chronic = rng.sample(CONDITIONS, 2)
    age, sex = rng.randint(25, 89), rng.choice("FM")
    day = date(2100, 1, 1) + timedelta(days=rng.randrange(1000))
    for stay in range(rng.randint(1, 3)):
        conditions = list(dict.fromkeys(chronic + rng.sample(CONDITIONS, 2)))
        day += timedelta(days=rng.randint(30, 300))
        for index, category in enumerate(rng.sample(_CATEGORIES, rng.randint(1, 2))):
            text, mentions = _write_note(category, conditions, rng)
            yield {
                "id": (patient % 10_000) * 100 + stay * 10 + index,
                "patient": patient,
                "admission": patient * 10 + stay,
                "date": day.isoformat(),
                "category": category,
                "age": age,
                "sex": sex,
                "codes": sorted(condition.code for condition in conditions),
                "text": text,
                "mentions": mentions,
            }


def _write_note(
    category: str, conditions: list[Condition], rng: random.Random
) -> tuple[str, list[dict[str, Any]]]:
    """Compose a synthetic note with a sentence or two on each condition, and return its text and
    its gold mentions.
    """
    text = f"{category.upper()}\n\n"
    mentions = []
    for condition in rng.sample(conditions, len(conditions)):
        for _ in range(rng.randint(1, 2)):
            spans = []
            for piece, is_mention in _sentence(condition, rng):
                if is_mention:
                    spans.append([len(text), len(text) + len(piece)])
                text += piece
            mentions.append({"spans": spans, "concept": condition.concept, "type": "Disorder"})
            text += " "
    text += rng.choice(_FILLERS).format(number=rng.randint(2, 14))
    return _hard_wrap(text), mentions


def _sentence(condition: Condition, rng: random.Random) -> list[tuple[str, bool]]:
    """Compose a random sentence that mentions a condition, as pieces of text that are each marked
    as part of the mention or not.
    """
    weights = [1 / rank for rank in range(2, len(condition.names) + 2)]
    [name] = rng.choices(condition.names, weights)
    slots = {
        "finding": rng.choice(condition.findings),
        "treatment": rng.choice(condition.treatments),
        "number": rng.randint(1, 999),
    }
    if "|" in name:
        subject, state = name.split("|")
        link, ending = rng.choice(_DISCONTIGUOUS_LINKS), ", with {finding}.".format(**slots)
        return [("The ", False), (subject, True), (link, False), (state, True), (ending, False)]
    before, after = rng.choice(_SENTENCES).format(**slots).split("@")
    return [(before, False), (_mistype(name, rng), True), (after, False)]


def _mistype(name: str, rng: random.Random) -> str:
    """Now and then drop one letter from a long name, to imitate a typo."""
    if len(name) < 8 or rng.random() >= _TYPO_RATE:
        return name
    dropped = rng.randrange(2, len(name) - 1)
    return name[:dropped] + name[dropped + 1 :]


def _hard_wrap(text: str) -> str:
    """Wrap lines by turning spaces into line breaks, so that no offset moves."""
    start = text.rindex("\n") + 1
    while len(text) - start > _LINE_WIDTH:
        space = text.rindex(" ", start, start + _LINE_WIDTH)
        text, start = f"{text[:space]}\n{text[space + 1 :]}", space + 1
    return text
