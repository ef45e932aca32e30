import pytest

from medsyn.data.contrasts import opposed, stances
from medsyn.data.words import plain_phrase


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
        ("type 2 diabetes", "diabetes type II", False),
        ("left atrium dilated", "atrium dilated", False),
        ("left and right hip", "right hip", False),
        ("high blood pressure", "hypertension", False),
        ("nonsense mutation", "mutation", False),
    ],
)
def test_contrasts_go_both_ways(one, other, expected):
    for query, candidate in ((one, other), (other, one)):
        assert opposed(plain_phrase(query), stances([plain_phrase(candidate)]))[0] == expected
