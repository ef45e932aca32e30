"""Patterns that are tried only at their anchors find what a search of every character does."""

import random

import ftfy
import pytest

from medsyn.lexicon.terms import people
from medsyn.text import identifiers, staff
from medsyn.text.anchors import matches_at, offsets_of
from medsyn.text.cleaning import characters, placeholders

WORDS = """
    Dr Drs Dra Mr Mrs Ms Mx Prof Sr Sra Miss Doctor Professor Nurse DR DRS MR MS MRS dr mrs /es/
    Signed cosigned dictated transcribed attested authored verified entered scribed typed by by:
    Attending: surgeon: assistant: resident: physician: provider: author: signature: PCP: kin: gp:
    patient's pt first last full given family contact name: Sincerely, Re: Patient: matron rn
    wife husband partner daughter SON s\u0131ster \u017fon n\u0130ece niece proxy
    12 123456 Street Rd CT <ID>
    M.D MD D.O DO RN PA-C PhD FNP a an is was pleasant 40 7-year yo month per with J. de van
    Ann Lee O'Neil \xc9mile Okafor-Smith OKAFOR okafor \xe9 _ [**1**] [name] **PLACE @NAME@
    {{a}} XXXX {city}
    3rd 3 May sept Sep. \u017fep DECEMBER Dec-4 1/ \u0663 SW1A W1 2AA
    MRN acct. no # http://a www.b a.b@c @
""".split()  # noqa: SIM905
GAPS = [" "] * 12 + [", ", ". ", ": ", "\n", "  ", " (", ""]


@pytest.fixture(scope="module")
def text():
    choose = random.Random(0).choice
    names = ["Ann", "Ann Lee", "Lee, Ann", "okafor", "OKAFOR", "A" + "b" * 30 + "-C" + "d" * 30]
    return "".join(choose(choose([WORDS, WORDS, names])) + choose(GAPS) for _ in range(100_000))


@pytest.mark.parametrize(
    ("pattern", "offsets"),
    [
        (identifiers._NAMED, identifiers._name_offsets),
        (identifiers._NUMBERED, identifiers._number_offsets),
        (staff._CUED, staff._CUES.offsets),
        (people._AFTER_KIN, people._KIN_CUES.offsets),
        (people._RUN, lambda text: offsets_of(people._RUN_START, text)),
        (placeholders._MARK, lambda text: offsets_of(placeholders._MARK_START, text)),
    ],
    ids=["names", "numbers", "staff", "kin", "capitalised", "marks"],
)
def test_no_match_is_missed(text, pattern, offsets):
    everywhere = [match.span() for match in pattern.finditer(text)]
    assert len(everywhere) > 100
    assert [match.span() for match in matches_at(pattern, text, offsets(text))] == everywhere


def test_mojibake_is_seen_wherever_ftfy_sees_it():
    choices = random.Random(0).choices
    parts = [*"\xc3\xc2\xa0\xa9\xe9\xb0\u2019\u20ac\u0153 a.", " A long run of plain words "]
    texts = ["".join(choices(parts, [1] * 12 + [6], k=5)) for _ in range(3000)]
    expected = list(map(ftfy.badness.is_bad, texts))
    assert 300 < sum(expected) < 2700
    assert list(map(characters._seems_garbled, texts)) == expected
