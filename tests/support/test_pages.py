import sqlite3

import numpy as np
import pytest

from medsyn.support.errors import UserError
from medsyn.support.pages import Pages, save_pages

DAMAGED = UserError("damaged")


def stored(tmp_path, **collections):
    save_pages(tmp_path / "pages?", collections)
    return Pages(tmp_path / "pages?", DAMAGED)


@pytest.mark.parametrize("size", [0, 1, 15, 16, 17, 160])
def test_lists_and_dictionaries_come_back_as_they_were(size, tmp_path):
    rows = [(f"é{at}", at / 7) for at in range(size)]
    by_text, by_pair = dict(rows), {(text, len(text)): [at] for text, at in rows}
    pages = stored(tmp_path, rows=rows, by_text=by_text, by_pair=by_pair)
    found = pages.rows("rows", tuple)
    assert [found[at] for at in np.arange(-size, size)] == 2 * rows
    assert (list(found), found[3:20], len(found)) == (rows, rows[3:20], size)
    with pytest.raises(IndexError):
        found[size]
    for name, expected in (("by_text", by_text), ("by_pair", by_pair)):
        assert pages.mapping(name) == expected
        assert all(pages.mapping(name).get(key) == value for key, value in expected.items())
    assert "\ud800" not in pages.mapping("by_text")
    assert pages.mapping("by_pair").get(("", 0), "lacking") == "lacking"


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM pages WHERE number = 1",
        "DELETE FROM pages WHERE number = 0",
        "UPDATE pages SET items = NULL",
        "UPDATE pages SET items = CAST(replace(items, 'cough', 'rough') AS BLOB)",
        "UPDATE pages SET items = CAST(replace(items, char(1), char(2)) AS BLOB)",
        "DELETE FROM pages WHERE number = 1; UPDATE pages SET number = 1 WHERE number = 2",
    ],
)
def test_damage_is_the_given_error(change, tmp_path):
    save_pages(tmp_path / "pages", {"words": {"cough": 1}, "others": {"cough": 2}})
    with sqlite3.connect(tmp_path / "pages") as database:
        database.executescript(change)
    with pytest.raises(UserError, match="damaged"):
        Pages(tmp_path / "pages", DAMAGED).mapping("words").get("cough")
