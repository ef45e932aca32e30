import csv
import io

import pytest

from medsyn.support.text import for_spreadsheet, spreadsheet_row


@pytest.mark.parametrize("text", ["-4213", "-8090189584974691216", "+7", "-007", "-1.5", "a-1", ""])
def test_a_number_or_plain_text_stays(text):
    assert for_spreadsheet(text) == text


@pytest.mark.parametrize(
    "text", ["=1", "-2+3", "+A1", "@a", "-", "- gout", "-1\n=2", "\ta", "\r=1", " =1", "\uff1d1"]
)
def test_what_a_spreadsheet_could_run_gets_an_apostrophe(text):
    assert for_spreadsheet(text) == f"'{text}"


def test_a_line_end_in_a_cell_starts_no_row():
    row = spreadsheet_row(["a\r=1", "b\n=2", "=3", -4, None])
    assert list(csv.reader(io.StringIO(row, newline=""))) == [["a\r=1", "b\n=2", "'=3", "-4", ""]]
