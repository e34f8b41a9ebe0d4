import re

import pytest

from odoogate.agents.simulated import LABEL
from odoogate.agents.vendors import Choice

pytestmark = pytest.mark.on("19-json2", "14")
OPEN = [("state", "in", ["draft", "sent"])]


@pytest.fixture
def answer(ask):
    """The words, and the last call."""

    async def put(gate, question, **options):
        *_, last, said = (await ask(gate, Choice(), question, **options)).items
        assert said.text.startswith(LABEL)
        return said.text.removeprefix(LABEL), last

    return put


@pytest.mark.parametrize(
    ("question", "model", "domain"),
    [
        ("How many quotations do we have?", "sale.order", OPEN),
        ("number of quotes", "sale.order", OPEN),
        ("how many sale.order", "sale.order", []),
        ("please count the contacts", "res.partner", []),
    ],
)
async def test_counts_are_odoos_own_for_each_user(answer, as_user, odoo, question, model, domain):
    for user in ("admin", "seller"):
        words, _ = await answer(await as_user(user), question)
        assert words.startswith(f"there are {odoo.call(model, 'search_count', domain, user=user)} ")


@pytest.mark.parametrize(
    ("question", "columns", "shown"),
    [
        ("list 3 vendor bills", ["id", "name"], "in_invoice"),
        ('find contacts named "Bräuer Möbel"', ["id", "display_name"], "Leipzig"),
        ("total of sales orders by country", ["partner_id.country_id"], "Japan"),
        ("What is the total of quotations per month?", ["date_order:month"], "JPY"),
        ("total of sale.order", ["state"], "cancel"),
        ("Which invoices are overdue?", ["partner"], "Hoshizora"),
        ("stock of office lamp", ["product", "warehouse"], "Erfurt"),
    ],
)
async def test_each_form_of_question_is_a_real_call(answer, admin, question, columns, shown):
    _, call = await answer(admin, question)
    assert call.table["columns"][: len(columns)] == columns
    assert shown in call.text


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("Write me a poem", "do not understand"),
        ("how many quotations in March", "do not understand"),
        ("how many German customers", "do not understand"),
        ("how many non customers", "do not understand"),
        ("total of sales orders by mood", "which field"),
        ("how many employees", "NOT_EXPOSED"),
        ("attach it to sales order S00001", "cannot attach"),
    ],
)
async def test_it_never_answers_another_question_than_was_asked(answer, admin, question, said):
    words, _ = await answer(admin, question)
    assert said in words
    assert not re.search(r"there are \d", words)


async def test_it_knows_the_record_that_is_open(answer, admin, odoo):
    about = f"res.partner #{odoo.id_of('res.partner', 'Hoshizora Kagu KK')}"
    assert "Sendai" in (await answer(admin, "Summarise this", about=about))[1].text
