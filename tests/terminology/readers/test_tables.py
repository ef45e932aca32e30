import pytest

from medsyn.support.errors import UserError
from medsyn.terminology.records import Abbreviation, Name, Parent
from medsyn.terminology.sources import open_vocabulary


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("term,synonym\nMénière,hydrops\nménière,NA\n", "utf-8"),
        ("Our list\r\n\r\nTerm;Synonym\r\nMénière;hydrops\r\n;\r\nMénière; NA \r\n", "utf-8-sig"),
        ("TERM\tSYNONYMS\nMénière\thydrops | NA\n", "utf-16"),
        ("ID,Name\nMénière,Ménière\nMénière,hydrops\nMénière,NA\n", "cp1252"),
        ("id,label,synonyms\nMénière,Ménière,hydrops; NA\n", "utf-8"),
    ],
)
def test_names_are_read_as_spreadsheets_save_them(read, text, encoding):
    assert read("terms.csv", text, encoding) == [
        Name("Ménière", "Ménière", "label"),
        Name("Ménière", "hydrops", "exact"),
        Name("Ménière", "NA", "exact"),
    ]


def test_a_table_with_brands_is_of_drugs(read):
    text = "id,name,scope,type\n1,furosemide,Label,\n1,Lasix,brand,\n2,sodium,label,Test\n"
    assert [name[2:4] for name in read("a.csv", text)] == [
        ("label", "drug"),
        ("brand", "drug"),
        ("label", "test"),
    ]


def test_tree_numbers_give_parents_and_types(read):
    rows = "D000001,pain,label,C23.888\nD000002,ache,label,C23.888.001\nD000003,joy,entry,F01\n"
    assert read("a.csv", f"id,name,scope,tree\n{rows}") == [
        Name("MESH:D000001", "pain", "label", "finding"),
        Name("MESH:D000002", "ache", "label", "finding"),
        Name("MESH:D000003", "joy", "close"),
        Parent("MESH:D000002", "MESH:D000001"),
    ]


def test_an_id_that_joins_two_headings_is_not_believed(read, caplog):
    rows = "D000001,coma,label,C10.001\nD000001,comas,entry,C10.001\nD000001,mutism,label,C10.002\n"
    names = read("a.csv", f"id,name,scope,tree\n{rows}")
    assert [name.concept for name in names] == ["MESH:C10.001", "MESH:C10.001", "MESH:C10.002"]
    assert "D000001" in caplog.text


def test_a_heading_may_have_a_row_for_each_tree_number(read):
    names = read("a.csv", "id,name,tree\nD000001,coma,C10.001\nD000001,coma,C23.001\n")
    assert {name.concept for name in names} == {"MESH:D000001"}


def test_icd_titles_also_come_as_a_note_has_them(read):
    rows = [
        "J45\tAsthma\tlabel",
        "J45.909\tAsthma (allergic), unspecified\tlabel",
        "J45.909\tWheezy bronchitis NOS\tinclusion",
        "Z88.0\tAllergy to beta(2)-agonists\tlabel",
    ]
    assert read("a.tsv", "\n".join(["id\tname\tscope", *rows])) == [
        Name("ICD10CM:J45", "Asthma", "label", "finding"),
        Name("ICD10CM:J45.909", "Asthma (allergic), unspecified", "label", "finding"),
        Name("ICD10CM:J45.909", "Asthma", "exact", "finding"),
        Name("ICD10CM:J45.909", "Wheezy bronchitis NOS", "close", "finding"),
        Name("ICD10CM:J45.909", "Wheezy bronchitis", "close", "finding"),
        Name("ICD10CM:Z88.0", "Allergy to beta(2)-agonists", "label", "other"),
        Parent("ICD10CM:J45.909", "ICD10CM:J45"),
    ]


@pytest.mark.parametrize("code", ["J45.9", "C0013404", "C123456", "007"])
def test_an_id_of_no_certain_origin_stays_as_written(read, code):
    assert read("a.csv", f"id,name\n{code},x\n") == [Name(code, "x", "label")]


@pytest.mark.parametrize(
    "header", ["short;long;share", "Abbreviation;Meaning;Share", "SF;LF;share"]
)
def test_abbreviations_may_have_shares(read, header):
    assert read("a.csv", f"{header}\nNa;sodium;0,75\nNA;not applicable;25%\nRA;room air;\n") == [
        Abbreviation("Na", "sodium", 0.75),
        Abbreviation("NA", "not applicable", 0.25),
        Abbreviation("RA", "room air"),
    ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("id,name,scope\n1,a,label\n1,b,antonym\n", "line 3: 'antonym' is not a scope. Use"),
        ("id,name,type\n1,a,gene\n", "line 2: 'gene' is not a type. Use"),
        ("id,name\n1,a\n,b\n", "line 3: the cell for `id` is empty"),
        ("id,name\n1.2E+15,a\n", "line 2: a spreadsheet has rounded"),
        ("term,synonym\nrib fracture,fracture, rib\n", "line 2: the row has 3 cells"),
        ("short,long,share\nRA,room air,40\n", "line 2: the share is '40'"),
        ("term,synonym,abbreviation\na,b,c\n", "Split it in two"),
        ("dyspnea,breathlessness\n", "line 1: .* Give a table the header"),
        ("", "Give a table the header"),
        ('{"graphs": []}', "Give a table the header"),
        ("id,name\n", "holds no terms"),
        ("PK\x03\x04", "save it as CSV"),
    ],
)
def test_a_faulty_table_is_refused_on_opening(write, text, problem):
    with pytest.raises(UserError, match=f"a.csv.*{problem}"):
        open_vocabulary(write("a.csv", text))


def test_gzip_is_told_from_the_content(tmp_path, write):
    packed = write("a.gz", "id,name\n1,a\n").rename(tmp_path / "a.csv")
    plain = write("b", "id,name\n1,a\n").rename(tmp_path / "b.csv.gz")
    assert list(open_vocabulary(packed).entries()) == list(open_vocabulary(plain).entries())
    packed.write_bytes(packed.read_bytes()[:-9])
    with pytest.raises(UserError, match="not a whole gzip file"):
        open_vocabulary(packed)


def test_a_remark_in_place_of_a_long_form_is_no_sense(read):
    rows = "short,long\npH,Not an abbreviation\nRA,room air\n"
    assert [each.long for each in read("a.csv", rows)] == ["room air"]


@pytest.mark.parametrize(
    "text",
    [
        "cui,name\n1,gout|podagra |GA\n",
        "id,name,scope\n1,gout|podagra|GA,label\n",
        "term,synonym\ngout,podagra|GA\n",
        "term,synonym\ngout|podagra,GA\n",
        "id,name\n1,gout (disorder)\n1,podagra (finding)|GA\n",
        "cui,name,name_status\n1,podagra|GA,A\n1,gout,P\n",
    ],
)
def test_bars_part_names_and_tags_are_dropped(read, text):
    names = read("a.csv", text)
    assert len({name.concept for name in names}) == 1
    scopes = sorted(name[1:3] for name in names)
    assert scopes == [("GA", "exact"), ("gout", "label"), ("podagra", "exact")]


def test_bars_part_short_and_long_forms(read):
    pairs = read("a.csv", "short,long\nAF|AFib,fibrillation (disorder)\nRA,room air|right atrium\n")
    assert [pair[:2] for pair in pairs] == [
        ("AF", "fibrillation"),
        ("AFib", "fibrillation"),
        ("RA", "room air"),
        ("RA", "right atrium"),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.obo", "[Term]\nid: DOID:1\nname: Gout (disorder)\n"),
        ("CONCEPT.csv", "concept_id\tconcept_name\tdomain_id\n1\tGout (disorder)\tCondition\n"),
        ("MRCONSO.RRF", "C0000001|ENG|P|L|PF|S|Y|A||||SNOMEDCT_US|FN|X|Gout (disorder)|0|N||\n"),
    ],
)
def test_no_format_keeps_a_tag(read, name, text):
    assert [each.text for each in read(name, text)] == ["Gout"]
