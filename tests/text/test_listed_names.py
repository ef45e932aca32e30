import pytest

from medsyn import UserError
from medsyn.text.listed_names import terms_in


@pytest.mark.parametrize(
    ("entry", "terms"),
    [
        ("Gout (disorder)", ["Gout"]),
        ("Physiotherapy  (Regime/Therapy) ", ["Physiotherapy"]),
        ("Ward (environment / location)", ["Ward"]),
        ("Hand (left) (body structure)", ["Hand (left)"]),
        ("Hand (left)", ["Hand (left)"]),
        ("Mood (disorder) screening", ["Mood (disorder) screening"]),
        ("(finding)", ["(finding)"]),
        ("Dyspnea (finding)|SOB | air hunger|", ["Dyspnea", "SOB", "air hunger"]),
        ("90560007 |Gout (disorder)|", ["Gout"]),
    ],
)
def test_an_entry_gives_the_terms_that_notes_have(entry, terms):
    assert terms_in(entry) == terms


def test_bars_alone_are_no_term():
    with pytest.raises(UserError, match="empty"):
        terms_in(" | ")
