import pytest

from helpers import mentions_of, read_gold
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
    return read_gold(folder / "corpus.txt")


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_offsets_count_characters_with_one_between_title_and_abstract(tmp_path, line_break):
    part = read(tmp_path, f"\n{DOCUMENT}\n13|t|A title\n".replace("\n", line_break))
    texts = [note.text for note in part.notes]
    assert texts == ["TNF-\u03b1 in gout. Renal and liver cysts.", "A title"]
    assert mentions_of(part) == [("12", "gout", "D1"), ("12", "Renal and liver cysts", "D2|D3")]


def test_offsets_that_count_bytes_are_recognised_by_their_quotes(tmp_path):
    in_bytes = DOCUMENT.replace("9\t13", "10\t14").replace("15\t36", "16\t37")
    assert read(tmp_path, in_bytes) == read(tmp_path, DOCUMENT)


def test_a_mention_that_does_not_fit_can_be_skipped_and_is_counted(tmp_path, caplog):
    caplog.set_level("INFO", "medsyn")
    clean = read(tmp_path, DOCUMENT)
    (tmp_path / "off.txt").write_bytes(f"{DOCUMENT}12\t16\t21\tRenal\tDisease\tD1".encode())
    assert read_gold(tmp_path / "off.txt", on_mismatch="skip") == clean
    assert "skipped 1 mention(s) whose offsets do not fit" in caplog.text


def test_a_quote_that_respells_a_symbol_is_kept_and_counted(tmp_path, caplog):
    caplog.set_level("INFO", "medsyn")
    part = read(tmp_path, DOCUMENT + "12\t0\t5\tTNF-a\tGene\t7124\n")
    assert part.mentions[0].text == "TNF-\u03b1"
    assert "1 mention(s) quoted with other symbols" in caplog.text


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("12\t16\t21\tRenal\tDisease\tD1", "Note '12' has another text at these offsets"),
        ("99\t9\t13\tgout\tDisease\tD1", "move this line under the title of '99'"),
        ("12 9 13 gout Disease D1", "not a PubTator line"),
    ],
)
def test_a_mistake_names_the_line(tmp_path, line, problem):
    with pytest.raises(UserError, match=f"line 6: {problem}"):
        read(tmp_path, DOCUMENT + line)
