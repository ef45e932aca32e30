import pytest

from helpers import training_notes, write_files
from medsyn import UserError
from medsyn.data.dates import Dates


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("2020-03-14", "2020-03-14"),
        ("20200314", "2020-03-14"),
        ("2020/3/14 9:05", "2020-03-14T09:05:00"),
        ("2020-03-14T23:05:07.5-05:00", "2020-03-14T23:05:07"),
        ("14.03.2020", "2020-03-14"),
        ("3/14/2020 12:05:00 AM", "2020-03-14T00:05:00"),
        ("3/3/2020 1:05 pm", "2020-03-03T13:05:00"),
        ("March 14, 2020", "2020-03-14"),
        ("14MAR2020:09:05:00", "2020-03-14T09:05:00"),
        ("43904", "2020-03-14"),
        ("43904.38", "2020-03-14"),
        ("20200314090500", "2020-03-14T09:05:00"),
        ("Sat, 14 Mar 2020", "2020-03-14"),
        ("March 14th, 2020", "2020-03-14"),
        *((month, "2020-03") for month in ("2020-03", "2020/03", "03/2020", "March 2020")),
    ],
)
def test_each_spelling_of_a_date(text, iso):
    assert Dates(lambda: [text], None).iso(text) == iso


@pytest.mark.parametrize("text", ["3/4/2020", "3/14/20", "66900", "31/02/2020", "Ann has gout"])
def test_what_leaves_a_doubt_is_refused_and_not_quoted(text):
    with pytest.raises(UserError) as refused:
        Dates(lambda: [text], None).iso(text)
    assert text not in str(refused.value)


@pytest.mark.parametrize(("flag", "unshown"), [(None, None), ("mdy", "2023-03-04")])
def test_each_file_has_its_own_order_of_day_and_month(flag, unshown, tmp_path):
    files = {
        "a.csv": "id,date,text\n1,3/4/2023,a\n2,25/12/2023,b\n",
        "b.csv": "id,date,text\n3,3/4/2023,c\n",
        "c.txt": "EMPI|Report_Date_Time|Report_Text\n1|5/9/2015 9:50:00 AM|\nd\n[report_end]\n",
    }
    notes = training_notes(write_files(tmp_path, files), date_order=flag)
    assert [n.iso_date for n in notes] == [
        "2023-04-03",
        "2023-12-25",
        unshown,
        "2015-05-09T09:50:00",
    ]
