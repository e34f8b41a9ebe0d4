import csv
import io
import json
import sys
import unicodedata
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from odoogate import HIDDEN, Money, Ref, Table
from odoogate.cli.output import show
from odoogate.query.formats import Format
from odoogate.query.table import Room
from odoogate.text import from_html, visible

MOMENT = datetime(2026, 7, 28, 9, 5, tzinfo=ZoneInfo("Pacific/Auckland"))
CELLS = (
    7,
    1e-7,
    1234567.0,
    False,
    None,
    date(2026, 1, 2),
    MOMENT,
    Money(Decimal("-5.50"), "USD"),
    Ref(3, "Acme"),
)


def test_each_type_has_one_plain_text():
    row = (*CELLS, Ref(4), Ref(5, hidden=True), HIDDEN, (Ref(1, "A"), Ref(2, "B")))
    assert str(Table(("x",), [row], ["total: 1"])).splitlines()[1:] == [
        "7\t0.0000001\t1234567\tfalse\t\t2026-01-02\t2026-07-28 09:05:00\t-5.50 USD\tAcme #3\t#4\t(hidden) #5"
        "\t(hidden)\tA #1; B #2",
        "# total: 1",
    ]


@given(st.text(st.characters() | st.sampled_from("\t\n\r# \x85\u2028\x1c")))
def test_no_value_can_pose_as_a_row_a_column_or_a_note(text):
    _header, row, note = str(Table(("a", "b"), [(text, Ref(1, text))], [text])).splitlines()
    assert row.count("\t") == 1
    assert not row.lstrip().startswith("# ")
    assert note.startswith("# ")


def test_every_control_and_invisible_format_character_is_removed():
    drawn = ("ARABIC", "SYRIAC", "KAITHI", "EGYPTIAN")  # these format characters have a visible effect
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    left = {
        char for char in visible(everything) if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp")
    }
    assert {char for char in left if not unicodedata.name(char, "").startswith(drawn)} == {"\t", "\n"}
    assert visible("Müller 株式会社 🙂") == "Müller 株式会社 🙂"


def test_html_becomes_the_text_that_a_person_sees():
    html = "<style>p{}</style><p>Tom &amp; <b>Jo</b>e</p><!-- x --><ul><li>a<br>b</li></ul><script>1</script>"
    assert from_html(html) == "Tom & Joe\na\nb"


def test_a_long_value_is_cut_and_the_cut_is_said():
    room = Room(["a"])
    assert room.take([("x" * 2000,)]) == [("x" * 2000,)]
    assert not room.notes
    assert room.take([("x" * 2001,)]) == [("x" * 1999 + "…",)]
    assert "2000" in room.notes[0]


def test_a_cut_list_of_records_ends_on_a_whole_id():
    ((text,),) = Room(["a"]).take([(tuple(Ref(123456) for _ in range(400)),)])
    assert set(text.removesuffix("; …").split("; ")) == {"#123456"}


def test_json_keeps_the_types(capsys):
    table = Table(tuple("abcdefghi"), [CELLS], ["note"], total=9, next_offset=1)
    show(table, Format.JSON)
    printed = json.loads(capsys.readouterr().out)
    assert printed == table.as_json()
    assert printed["rows"][0][5:] == [
        "2026-01-02",
        "2026-07-28T09:05:00+12:00",
        {"amount": -5.5, "currency": "USD"},
        {"id": 3, "name": "Acme"},
    ]


@pytest.mark.parametrize(("form", "delimiter"), [(Format.CSV, ","), (Format.TSV, "\t")])
@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t=1", "\n=1", "\uff1d1"])
def test_text_never_becomes_a_formula(capsys, form, delimiter, text):
    show(Table(("name", "ref"), [(text, Ref(1, text))]), form)
    _, row = csv.reader(io.StringIO(capsys.readouterr().out), delimiter=delimiter)
    assert [cell[0] for cell in row] == ["'", "'"]


def test_a_spreadsheet_gets_numbers_as_numbers_and_no_notes(capsys):
    show(Table(("n", "amount"), [(-3, Money(Decimal("-5.50"), "USD")), (1, None)], ["total: 2"]), Format.CSV)
    assert capsys.readouterr() == ("n,amount,amount.currency\n-3,-5.50,USD\n1,,\n", "# total: 2\n")
