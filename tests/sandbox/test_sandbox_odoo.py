import os
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx2
import pytest

from odoogate.errors import GateError
from odoogate.sandbox import Sandbox
from odoogate.sandbox.process import poll

pytestmark = pytest.mark.odoo
SEEDED = ["partner_id.email", "=like", "office@%.example"]


def post(running, service, method, *arguments):
    params = {"service": service, "method": method, "args": arguments}
    return httpx2.post(f"{running.url}/jsonrpc", json={"params": params}, trust_env=False, timeout=60).json()


def client(running, role):
    account = running.accounts[role]
    uid = post(running, "common", "authenticate", running.database, account.login, account.key, {})["result"]

    def call(model, method, *arguments, **options):
        login = (running.database, uid, account.key)
        reply = post(running, "object", "execute_kw", *login, model, method, arguments, options)
        assert "error" not in reply, reply["error"]["data"]["message"]
        return reply["result"]

    return call


def names(rows, field):
    return {row[field][1] for row in rows}


@pytest.fixture(scope="module", params=["19", "14"])
def running(request, sandboxes):
    return sandboxes(request.param)[1]


def test_two_companies_keep_their_books_in_two_currencies(running):
    call = client(running, "bookkeeper")
    companies = call("res.company", "search_read", [], ["currency_id"], order="id", limit=2)
    assert [company["currency_id"][1] for company in companies] == ["USD", "EUR"]
    invoices = [SEEDED, ["move_type", "!=", "entry"], ["state", "=", "posted"]]
    rows = call("account.move", "search_read", invoices, ["company_id", "move_type", "payment_state"])
    assert len({(row["company_id"][0], row["move_type"]) for row in rows}) == 5
    assert {row["payment_state"] for row in rows} == {"paid", "partial", "not_paid"}
    today = str(datetime.now(UTC).date())
    assert call("account.partial.reconcile", "search_count", [["max_date", "<", today]]) >= 7


def test_the_seller_sees_only_their_own_orders_in_three_currencies(running):
    fields = ["user_id", "currency_id"]
    own = client(running, "seller")("sale.order", "search_read", [SEEDED], fields)
    every = client(running, "admin")("sale.order", "search_read", [SEEDED], fields)
    assert names(own, "user_id") == {"Sela Marwick"}
    assert names(own, "currency_id") == {"USD", "EUR", "JPY"}
    assert len(own) < len(every)


def test_the_employee_has_no_app_rights_and_can_read_german(running):
    call = client(running, "employee")
    assert not call("sale.order", "check_access_rights", "read", False)
    assert not call("hr.employee", "check_access_rights", "write", False)
    germany = call("res.country", "search_read", [["code", "=", "DE"]], ["name"], context={"lang": "de_DE"})
    assert germany[0]["name"] == "Deutschland"


def test_a_password_logs_in_and_databases_are_not_listed(running):
    seller = running.accounts["seller"]
    assert seller.tz == "Pacific/Auckland"
    login = (running.database, seller.login, seller.password, {})
    assert post(running, "common", "authenticate", *login)["result"]
    assert post(running, "db", "list")["error"]["data"]["name"] == "odoo.exceptions.AccessDenied"


@pytest.fixture
def sandbox():
    sandbox = Sandbox("14", name="lifecycle")
    yield sandbox
    sandbox.down()


def test_an_instance_keeps_its_changes_through_a_kill_and_loses_them_at_a_reset(sandbox):
    steps = []
    with ThreadPoolExecutor() as pool:
        rivals = [Sandbox("14", name="lifecycle", progress=steps.append) for _ in range(3)]
        first, *others = pool.map(Sandbox.up, rivals)
    assert others == [first, first]
    assert steps.count("Starting Odoo 14") == 1

    mail = {"subject": "Grüße", "email_from": "a@sandbox.example", "email_to": "b@sandbox.example"}
    send = f"env['mail.mail'].create({mail}).send()"
    assert sandbox.shell(send + "; print(env['res.partner'].create({'name': 'Passing'}).name)") == "Passing\n"
    assert sandbox.mails()[-1]["Subject"] == "Grüße"
    with pytest.raises(GateError, match=r"KeyError: 'no\.model'.*shell\.log"):
        sandbox.shell("env['no.model']")

    os.kill(int((sandbox.folder / "odoo.pid").read_text()), signal.SIGKILL)
    assert poll(lambda: sandbox.status() is None, timeout=30)
    passing = ("res.partner", "search_count", [["name", "=", "Passing"]])
    assert client(sandbox.up(), "admin")(*passing) >= 1

    assert client(sandbox.reset(), "admin")(*passing) == 0
    assert sandbox.mails() == []
    sandbox.down()
    assert sandbox.status() is None
