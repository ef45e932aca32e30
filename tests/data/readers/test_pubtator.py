import pytest

from medsyn.data.readers import read_notes
from medsyn.support.errors import UserError

DOCUMENT = (
    "12|t|TNF-\u03b1 in gout.\n"
    "12|a|Renal and liver cysts.\n"
    "12\t9\t13\tgout\tDisease\tMESH:D1\n"
    "12\t15\t36\tRenal and liver cysts\tDisease\tD3|D2\trenal cysts|liver cysts\n"
    "12\tCID\tD4\tD1\n"
)


def read(folder, content):
    (folder / "corpus.txt").write_bytes(content.encode())
    return list(read_notes(folder / "corpus.txt"))


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_offsets_count_characters_with_one_between_title_and_abstract(tmp_path, line_break):
    first, second = read(tmp_path, f"\n{DOCUMENT}\n13|t|A title\n".replace("\n", line_break))
    assert first.note.text == "TNF-\u03b1 in gout. Renal and liver cysts."
    assert [(item.mention.text, item.concept) for item in first.annotations] == [
        ("gout", "D1"),
        ("Renal and liver cysts", "D2|D3"),
    ]
    assert (second.note.text, second.annotations) == ("A title", ())


def test_a_quote_that_respells_a_symbol_is_kept_and_counted(tmp_path, caplog):
    caplog.set_level("INFO", "medsyn")
    [document] = read(tmp_path, DOCUMENT + "12\t0\t5\tTNF-a\tGene\t7124\n")
    assert document.annotations[-1].mention.text == "TNF-\u03b1"
    assert "1 mention(s) quoted with other symbols" in caplog.text


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("12\t16\t21\tRenal\tDisease\tD1", "Document '12' has 'enal ' at these offsets"),
        ("99\t9\t13\tgout\tDisease\tD1", "move this line under the title of '99'"),
        ("12 9 13 gout Disease D1", "not a PubTator line"),
    ],
)
def test_a_mistake_names_the_line(tmp_path, line, problem):
    with pytest.raises(UserError, match=f"line 6: {problem}"):
        read(tmp_path, DOCUMENT + line)
