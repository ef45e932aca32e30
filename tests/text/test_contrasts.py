import pytest

from medsyn.text.contrasts import are_opposite, contrast_features, opposed
from medsyn.text.words import plain_phrase


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("left atrium dilated", "right atrium dilated", True),
        ("hypokalemia", "hyperkalemia", True),
        ("high potassium", "hypokalemia", True),
        ("tachycardic", "bradycardic", True),
        ("type 1 diabetes", "type II diabetes", True),
        ("Hodgkin lymphoma", "non-Hodgkin lymphoma", True),
        ("HER2+", "HER2 negative", True),
        ("riñón izquierdo", "riñón derecho", True),
        ("migraine w/o aura", "migraine with aura", True),
        ("nonunion", "union", True),
        ("ER+/PR- breast cancer", "ER-/PR+ breast cancer", True),
        ("HER2- tumour", "HER2+ tumour", True),
        ("left-to-right shunt", "right-to-left shunt", True),
        ("factor VIII deficiency", "factor IX deficiency", True),
        ("L knee pain", "R knee pain", True),
        ("hepatitis A", "hepatitis C", True),
        ("heart failure", "renal failure", True),
        ("heart failure", "cardiac failure", False),
        ("migraine w/o aura", "migraine without aura", False),
        ("nonsmall cell cancer", "non-small cell cancer", False),
        ("type 2 diabetes", "diabetes type II", False),
        ("left atrium dilated", "atrium dilated", False),
        ("left and right hip", "right hip", False),
        ("high blood pressure", "hypertension", False),
        ("nonsense mutation", "mutation", False),
    ],
)
def test_contrasts_go_both_ways(one, other, expected):
    for query, candidate in ((one, other), (other, one)):
        assert (
            opposed(plain_phrase(query), contrast_features([plain_phrase(candidate)]))[0]
            == expected
        )


def test_a_prefix_makes_an_opposite_both_ways():
    assert are_opposite(("febrile",), ("afebrile",))
    assert are_opposite(("unstable",), ("stable",))
    assert not are_opposite(("unstable",), ("febrile",))
