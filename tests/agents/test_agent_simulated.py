import re
import secrets

import pytest

from odoogate.agents.simulated import LABEL
from odoogate.agents.uploads import read_upload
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
        ("hi, how many contatcs are in the system?", "res.partner", []),
        ("total number of addresses", "res.partner", []),
        ("\ufeffhow many Sale.Order", "sale.order", []),
        ("how many cancelled sales orders", "sale.order", [("state", "=", "cancel")]),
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
        ("Which invoices are overdue?", ["id", "name", "partner_id", "invoice_date_due"], "INV/"),
        ("overdue receivables", ["partner"], "Hoshizora"),
        ("find vendor bills", ["id", "name"], "in_invoice"),
        ("find Bräuer Möbel", ["id", "display_name"], "Leipzig"),
        ("find customer Bra\u0308uer Mo\u0308bel", ["id", "display_name"], "Leipzig"),
        ("give me a list of all vendors", ["id", "display_name"], "Tamarack"),
        ("sales by month and customers", ["date_order:month", "partner_id"], "Hoshizora"),
        ("how many office lamps are in stock?", ["product", "warehouse"], "Erfurt"),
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
        ("how many contracts", "do not understand"),
        ("find customers in Germany", "do not understand"),
        ("this month", "do not understand"),
        ("plan 12 done", "do not understand"),
        ("list my quotations", "not only your own"),
        ("total of invoices by month", "state = posted"),
        ("total of sales orders by mood", "which field"),
        ("how many employees", "NOT_EXPOSED"),
        ("attach it to sales order S00001", "cannot attach"),
    ],
)
async def test_it_never_answers_another_question_than_was_asked(answer, admin, question, said):
    words, _ = await answer(admin, question)
    assert said in words
    assert not re.search(r"there are \d", words)


async def test_an_overdue_invoice_is_posted_unpaid_and_past_its_day(answer, admin, odoo):
    today = dict((await admin.info()).rows)["today"]
    due = [("move_type", "=", "out_invoice"), ("state", "=", "posted"), ("invoice_date_due", "<", str(today))]
    owed = [row for row in odoo.rows("account.move", due, ["amount_residual"]) if row["amount_residual"]]
    words, _ = await answer(admin, "How many invoices are overdue?")
    assert owed
    assert words.startswith(f"there are {len(owed)} ")


async def test_a_file_goes_to_the_named_record_only_if_it_is_of_the_named_kind(ask, connect, odoo, home):
    (home / "workspace").mkdir(parents=True)
    (home / "workspace" / "note.txt").write_text("Paid")
    gate, note = await connect(policy="bookkeeper", allow_write=True), read_upload("note.txt", b"Paid")
    name = f"O'Neill Müller {secrets.token_hex(3)} Inc."
    contact = odoo.call("res.partner", "create", {"name": name})
    invoice = odoo.rows("account.move", [("move_type", "=", "out_invoice")], ["id"])[0]["id"]
    wrong = await ask(gate, Choice(), f"attach it to bill #{invoice}", role="bookkeeper", uploads=[note])
    assert not wrong.plans_of_turn
    gate = await connect(policy="sales", allow_write=True)
    await ask(gate, Choice(), f"Attach this to contact {name}", role="sales", uploads=[note])
    on_it = [("res_model", "=", "res.partner"), ("res_id", "=", contact)]
    assert [row["name"] for row in odoo.rows("ir.attachment", on_it, ["name"])] == ["note.txt"]


@pytest.mark.on("19-json2")
async def test_a_model_of_the_companys_own_is_known_in_plain_words(answer, connect, odoo):
    (staff,) = odoo.rows("ir.model.data", [("module", "=", "base"), ("name", "=", "group_user")], ["res_id"])
    rights = {"name": "All", "group_id": staff["res_id"], "perm_read": True, "perm_create": True}
    values = {"name": "Dinghy", "model": "x_dinghy", "access_ids": [(0, 0, rights)]}
    model = odoo.call("ir.model", "create", values)
    try:
        odoo.call("x_dinghy", "create", {"x_name": "Née O'Hara"})
        gate = await connect(policy='[models.x_dinghy]\naccess = "read"')
        assert (await answer(gate, "how many dinghies"))[0] == "there are 1 x_dinghy records."
        assert "Née O'Hara" in (await answer(gate, "find dinghy O'Hara"))[1].text
    finally:
        odoo.call("ir.model", "unlink", [model])


async def test_it_knows_the_record_that_is_open(answer, admin, odoo):
    about = f"res.partner #{odoo.id_of('res.partner', 'Hoshizora Kagu KK')}"
    assert "Sendai" in (await answer(admin, "Summarise this", about=about))[1].text
