import pytest

from medsyn.eval.error_categories import categorise

TABLE_4 = {
    "Synonym overlap": [
        ("Left atrium dilated", "Right atrium dilated"),
        ("Myocardial infarction", "Inferior myocardial infarction"),
        ("Diabetes mellitus", "Diabetes mellitus type 2"),
        ("Aortic valve disease", "Valvular heart disease"),
        ("Dilated RA", "Dilated RV"),
    ],
    "Abbreviation": [("LVH", "MVP"), ("NIDDM", "DM"), ("AR", "MR"), ("UTI", "ptx")],
    "Morphological or lexical overlap": [
        ("Hypokinesis", "Akinesis"),
        ("Bradycardic", "Tachycardic"),
        ("Cyanosis", "Stenosis"),
    ],
    "No relation": [("Nausea", "Masses"), ("Clubbing", "Bleeding")],
    "Similar concepts": [
        ("Bleed", "Bleeding"),
        ("Cerebrovascular accident", "Cerebrovascular accidents"),
    ],
}


@pytest.mark.parametrize("category", TABLE_4)
def test_the_papers_examples_land_in_the_papers_categories(category):
    assert {categorise(*pair) for pair in TABLE_4[category]} == {category}
    assert {categorise(*pair[::-1]) for pair in TABLE_4[category]} == {category}
