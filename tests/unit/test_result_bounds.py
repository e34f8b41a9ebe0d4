import pytest

from odoogate import Document, Table, limits
from odoogate.odoo.schema import parse_model
from odoogate.query.money import is_money


def test_a_document_fits_one_result_and_keeps_its_short_tables_whole():
    short, long = (Table(("field",), [("x" * 99,)] * count) for count in (5, 370))
    fitted = Document(("## a", long, "## b", long, "## c", short)).fitted()
    assert limits.RESULT_CHARS - 500 < len(str(fitted)) <= limits.RESULT_CHARS
    assert fitted.parts[-1] == short
    assert str(fitted).count("# cut to") == 2


@pytest.mark.parametrize(
    ("name", "money"),
    [("x_hourly_rate", True), ("x_studio_day_rate_1", True), ("x_tax_rate", False), ("currency_rate", False)],
)
def test_a_rate_of_pay_is_money_and_other_rates_are_not(name, money):
    model = parse_model("x_job", {name: {"type": "float"}})
    assert is_money(model, model.fields[name]) is money
