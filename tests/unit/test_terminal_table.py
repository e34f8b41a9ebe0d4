from datetime import UTC, datetime
from decimal import Decimal
from io import StringIO

import pytest
from rich.console import Console

from odoogate import Money, Ref, Table
from odoogate.cli.terminal import draw

WHOLE = ["BILL/2027/01/0002", "2027-01-02 09:30:00", "14500.00 USD", "Lindenquell", "東京家具株式会社"]
ROW = (
    WHOLE[0],
    Ref(7, f"Lindenquell Handel und Logistik GmbH {WHOLE[4]}"),
    datetime(2027, 1, 2, 9, 30, tzinfo=UTC),
    Money(Decimal("14500.00"), "USD"),
)


@pytest.mark.parametrize("width", [40, 69, 70, 71, 72, 73, 80, 200])
def test_no_amount_date_or_number_is_broken_at_any_width(width):
    console = Console(file=StringIO(), width=width)
    draw(Table(("name", "partner_id", "date", "amount_total"), [ROW] * 2, ["total: 2"]), console)
    shown = console.file.getvalue()
    assert [shown.count(text) for text in WHOLE] == [2] * len(WHOLE)
    assert shown.count("amount_total") == (1 if width >= 70 else 2)
