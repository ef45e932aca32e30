import pytest

from helpers import marked
from medsyn.data.annotations import canonical_concept
from medsyn.data.records import Mention, Note
from medsyn.support.errors import UserError


def test_fragments_join_with_one_space_in_reading_order():
    mention = Mention(Note("n", "Left\n Atrium is DILATED"), ((16, 23), (0, 12)))
    assert mention.text == "Left\n Atrium DILATED"
    assert mention.folded_text == "left atrium dilated"


@pytest.mark.parametrize(
    ("spans", "problem"),
    [
        ((), "is empty"),
        (((2, 2),), "is empty"),
        (((2, 3),), "is empty"),
        (((4, 1),), "ends before it starts"),
        (((-1, 2),), "lies outside"),
        (((3, 99),), "lies outside"),
    ],
)
def test_a_bad_mention_is_reported_with_its_note_id(spans, problem):
    with pytest.raises(UserError, match=f"in note 'n17' {problem}"):
        Mention(Note("n17", "No SOB."), spans)


def test_an_overlong_mention_is_refused():
    with pytest.raises(UserError, match="limit of 2,000"):
        marked(f"«{'a' * 2001}»")


@pytest.mark.parametrize(
    ("written", "concept"),
    [
        (" D1 ", "D1"),
        ("mesh:D2 + MESH:D1", "D1|D2"),
        ("D2|D1|D2", "D1|D2"),
        ("OMIM:1", "OMIM:1"),
        ("c0004238", "C0004238"),
        ("CUI-less", None),
        ("D1|-1", None),
        ("", None),
        (None, None),
    ],
)
def test_concepts_have_one_spelling(written, concept):
    assert canonical_concept(written) == concept
