import pytest

from helpers import write_files
from medsyn.data.readers.term_list import read_term_list
from medsyn.support.errors import UserError


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.txt", "Ménière\nfracture, rib\n"),
        ("terms.txt", "\r\n Ménière \r\n\r\nfracture,  rib\r\nMénière".encode("utf-16")),
        ("terms.txt", 'Term\nMénière\n"fracture, rib"'.encode("cp1252")),
        ("terms.csv", '\ufeffTERM\nMénière\n\n"fracture, rib"\n'),
        ("terms.csv", "Our list;\ncode;Term\n1;Ménière\n;\n2;fracture, rib\n"),
        ("terms.tsv", "term\tcode\nMénière\t1\nfracture, rib\t2\n"),
    ],
)
def test_ordinary_variants_give_the_same_terms(name, content, tmp_path):
    path = write_files(tmp_path, {name: content}) / name
    assert read_term_list(path) == ["Ménière", "fracture, rib"]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("terms.csv", "gout\nacne\n", "no column `term`"),
        ("terms.txt", "gout\t274\n", "line 1: a tab"),
        ("terms.txt", "gout\n" + "x" * 201, "line 2: .*200 characters"),
        ("terms.txt", "gout\n|\n", "line 2: The term is empty"),
        ("terms.txt", "\n", "holds no term"),
    ],
)
def test_an_unclear_list_is_refused(name, content, problem, tmp_path):
    with pytest.raises(UserError, match=problem):
        read_term_list(write_files(tmp_path, {name: content}) / name)


def test_an_entry_stays_as_given_and_the_limit_is_on_each_of_its_terms(tmp_path):
    entries = ["Gout (disorder)", "|".join(["podagra"] * 40)]
    assert read_term_list(write_files(tmp_path, {"t.txt": "\n".join(entries)}) / "t.txt") == entries
