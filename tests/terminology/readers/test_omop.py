import csv
import io

import pytest

from medsyn.support.errors import UserError
from medsyn.terminology.records import Name
from medsyn.terminology.sources import choose_vocabularies, open_vocabulary

CONCEPT = [
    ("concept_id", "concept_name", "domain_id", "concept_code", "invalid_reason"),
    (956874, "furosemide", "Drug", "4603", ""),
    (7, '"Gauze, 2 in', "Device", "g", ""),
    (8, "Dropsy", "Condition", "d", "U"),
    (312437, "Dyspnea", "Condition", "267036007", "NULL"),
]
SYNONYM = [
    ("concept_id", "concept_synonym_name", "language_concept_id"),
    (312437, "Breathlessness", 4180186),
    (312437, "disnea", 4182511),
    (8, "Hydrops", 4180186),
    (999999999, "Of no concept", 4180186),
]


def athena(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def exported(rows):
    text = io.StringIO()
    csv.writer(text).writerows([[name.upper() for name in rows[0]], *rows[1:]])
    return text.getvalue()


@pytest.mark.parametrize("layout", [athena, exported])
def test_either_table_or_their_folder_gives_valid_english_names(tmp_path, write, layout):
    paths = [write("CONCEPT.csv", layout(CONCEPT)), write("concept_synonym.csv", layout(SYNONYM))]
    for path in [*paths, tmp_path]:
        assert list(open_vocabulary(path).entries()) == [
            Name("OMOP:956874", "furosemide", "label", "drug"),
            Name("OMOP:7", '"Gauze, 2 in', "label", "other"),
            Name("OMOP:312437", "Dyspnea", "label", "finding"),
            Name("OMOP:312437", "Breathlessness", "exact", "finding"),
        ]
    assert len(choose_vocabularies(["none", *map(str, paths), str(tmp_path)])) == 1


def test_synonyms_need_their_concepts(write):
    with pytest.raises(UserError, match=r"Put CONCEPT\.csv in the same folder"):
        open_vocabulary(write("CONCEPT_SYNONYM.csv", athena(SYNONYM)))


def test_synonyms_need_their_language(write):
    write("CONCEPT_SYNONYM.csv", athena(row[:2] for row in SYNONYM))
    with pytest.raises(UserError, match="no column language_concept_id"):
        open_vocabulary(write("CONCEPT.csv", athena(CONCEPT)))


def test_a_rounded_id_is_refused_on_opening(write):
    with pytest.raises(UserError, match=r"line 6: '4.5E\+7' is not an OMOP concept id"):
        open_vocabulary(write("CONCEPT.csv", athena([*CONCEPT, ("4.5E+7", "x", "Drug", "", "")])))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_quote_mark_in_athena_is_text(tmp_path, write, line_end):
    texts = ['"Floppy" infant', '"open', "between", 'Tube 3/8"', '"whole"', 'a ""b""', "Na | Urine"]
    rows = list(enumerate(texts, start=1))
    tables = {
        "CONCEPT.csv": [CONCEPT[0], *((n, text, "Drug", f"x{'y' * n}", "") for n, text in rows)],
        "CONCEPT_SYNONYM.csv": [SYNONYM[0], *((n, text, 4180186) for n, text in rows)],
        "CONCEPT_ANCESTOR.csv": [
            ("ancestor_concept_id", "remark", "descendant_concept_id"),
            *((99, text, n) for n, text in rows),
        ],
    }
    for name, table in tables.items():
        write(name, athena(table).replace("\n", line_end), "utf-8-sig")
    vocabulary = open_vocabulary(tmp_path)
    assert [name[:2] for name in vocabulary.entries()] == 2 * [(f"OMOP:{n}", t) for n, t in rows]
    assert list(vocabulary.classes()) == [(f"OMOP:{n}", "OMOP:99") for n, _ in rows]


def test_a_tab_in_a_name_is_refused_since_it_shifts_the_columns(write):
    with pytest.raises(UserError, match="line 6: the row has 6 cells and the header 5"):
        open_vocabulary(write("CONCEPT.csv", athena([*CONCEPT, (9, "a\tb", "Drug", "c", "")])))
