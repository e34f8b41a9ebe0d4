import csv
import io

import pytest
from console_office import hidden, unique, words
from support.server import Console

from odoogate.errors import GateError

pytestmark = pytest.mark.on("19-json2")
both = pytest.mark.on("19-json2", "14")


def plan_id(path):
    return path.rpartition("/")[2]


@both
async def test_a_plan_shows_before_and_after_and_runs_on_approval(office):
    partner, console = office.partner(), office["asker"]
    path = await office.edit("res.partner", partner, city="Lyon")
    assert path in console.get("/").text.partition("Earlier")[0]
    page = console.get(path)
    assert "City: Ghent → <ins>Lyon</ins>" in page.text
    assert f"model=res.partner&amp;id={partner}&amp;" in page.text
    assert office.value("res.partner", partner, "city") == "Ghent"
    assert office.decide("asker", path, "approve").status_code == 303
    assert office.value("res.partner", partner, "city") == "Lyon"
    assert "Approved by console-asker" in words(console.get(path))
    assert "Outcome" in words(console.get(path))
    assert path in console.get("/").text.partition("Earlier")[2]


async def test_a_rejected_plan_cannot_be_approved_afterwards(office):
    path = await office.edit("res.partner", partner := office.partner(), city="Lyon")
    assert office.decide("asker", path, "perhaps").status_code == 400
    office.decide("asker", path, "reject")
    office.decide("asker", path, "approve")
    assert "Rejected by console-asker" in words(office["asker"].get(path))
    assert office.value("res.partner", partner, "city") == "Ghent"


async def test_a_plan_whose_record_has_changed_is_stale(office):
    path = await office.edit("res.partner", partner := office.partner(), city="Lyon")
    office.odoo.call("res.partner", "write", [partner], {"city": "Turin"})
    office.decide("asker", path, "approve")
    page = words(office["asker"].get(path))
    assert "stale" in page
    assert "Nothing was written" in page
    assert office.value("res.partner", partner, "city") == "Turin"


@both
async def test_a_plan_that_odoo_refuses_shows_odoos_reason(office):
    parent, child = office.partner(), office.partner()
    office.odoo.call("res.partner", "write", [child], {"parent_id": parent})
    path = await office.edit("res.partner", parent, parent_id=child)
    assert office.decide("asker", path, "approve").status_code == 303
    page = words(office["asker"].get(path))
    assert "failed" in page
    assert "recursi" in page.lower()


async def test_a_plan_does_not_run_once_its_grant_is_withdrawn(office):
    path = await office.edit("res.partner", partner := office.partner(), city="Lyon")
    try:
        office.assign("asker", "read-only")
        assert office.decide("asker", path, "approve").status_code == 403
        office.assign("asker", "warehouse-operator")  # which grants other changes
        office.decide("asker", path, "approve")
    finally:
        office.assign("asker", "office")
    assert "Nothing was written" in words(office["asker"].get(path))
    assert office.value("res.partner", partner, "city") == "Ghent"


async def test_the_file_offered_is_the_one_that_was_planned(office):
    name, console = f"{unique('page')}.html", office["asker"]
    office.upload("asker", name, b"<b>one</b>")
    path = await office.plan("odoo_attach_file", model="res.partner", id=office.partner(), filename=name)
    assert f"{path}/files/1" in console.get(path).text
    file = console.get(f"{path}/files/1")
    assert (file.content, file.headers["content-type"]) == (b"<b>one</b>", "application/octet-stream")
    assert file.headers["content-disposition"].startswith("attachment")
    assert office["admin"].get(f"{path}/files/1").status_code == 404
    console.submit("/connections/files", action="delete", name=name)
    office.upload("asker", name, b"<b>two</b>")
    assert [console.get(f"{path}/files/{step}").status_code for step in (0, 1, 2)] == [404] * 3
    office.decide("asker", path, "approve")
    assert not office.odoo.rows("ir.attachment", [("name", "=", name)], ["name"])


async def test_neither_a_manager_nor_a_token_reaches_a_persons_plan(office):
    path = await office.edit("res.partner", partner := office.partner(), city="Lyon")
    for who in ("admin", "second"):
        assert path not in office[who].get("/").text
        assert office[who].get(path).status_code == 404
        assert office.decide(who, path, "approve").status_code == 404
    token, form = office.token("asker"), {**hidden(office["asker"].get(path)), "decision": "approve"}
    with Console(base_url=office.server.url, trust_env=False, timeout=120) as agent:
        for headers in ({"Authorization": f"Bearer {token}"}, {"Cookie": f"odoogate={token}"}):
            assert agent.post(path, data=form, headers=headers).status_code == 401
    assert office.value("res.partner", partner, "city") == "Ghent"


@both
async def test_only_another_person_of_the_group_who_can_read_it_approves(office):
    path = await office.edit("crm.lead", lead := office.lead(), name="New name")
    assert 'value="approve"' not in office["asker"].get(path).text
    assert office.decide("asker", path, "approve").status_code == 403
    for who in ("outsider", "blind"):
        assert path not in office[who].get("/").text
        assert office.decide(who, path, "approve").status_code == 404
    assert office.value("crm.lead", lead, "name") == "Old name"
    assert path in office["second"].get("/").text
    assert office.decide("second", path, "approve").status_code == 303
    assert office.value("crm.lead", lead, "name") == "New name"
    assert office.value("crm.lead", lead, "write_uid")[0] == office.uid("asker")
    assert "Approved by console-second" in words(office["asker"].get(path))
    rows = csv.DictReader(io.StringIO(office["second"].get(f"/audit.csv?plan={plan_id(path)}").text))
    assert [(row["user"], row["tool"], row["outcome"]) for row in rows] == [
        ("console-second", "approve", "OK")
    ]


async def test_a_second_person_sees_no_field_that_odoo_keeps_from_them(office):
    office.define(
        name := unique("limits"),
        'second_approver = "project.group_project_manager"\n[models."res.partner"]\n'
        'access = "read"\nwrite = "approve"\nwritable = ["city", "credit_limit"]',
    )
    office.assign("asker", name)
    try:
        plain = await office.edit("res.partner", office.partner(), city="Lyon")
        kept = await office.edit("res.partner", office.partner(), credit_limit=4321)
    finally:
        office.assign("asker", "office")
    assert [office["second"].get(path).status_code for path in (plain, kept)] == [200, 404]


async def test_a_terminal_or_a_dialog_is_no_second_person(office, connect):
    path = await office.edit("crm.lead", lead := office.lead(), name="New name")
    login, key = office.login("asker")
    # The gate that both of them call, here under a policy that demands nobody.
    policy = '[models."crm.lead"]\naccess = "read"\nwrite = "approve"\nwritable = ["name"]'
    gate = await connect(
        policy=policy, username=login, api_key=key, home=office.server.home, allow_write=True
    )
    with pytest.raises(GateError, match="needs a second person"):
        await gate.approve(plan_id(path), by="console-second")
    assert office.value("crm.lead", lead, "name") == "Old name"


async def test_a_second_person_is_told_whose_key_has_gone(office):
    office.assign("leaver", "office")
    path = await office.edit("crm.lead", lead := office.lead(), "leaver", name="New name")
    office.odoo.call("res.users", "write", [office.uid("leaver")], {"active": False})
    try:
        reply = office.decide("second", path, "approve")
        assert office["leaver"].get("/").status_code == 303
    finally:
        office.odoo.call("res.users", "write", [office.uid("leaver")], {"active": True})
    assert "key of console-leaver, who asked" in words(reply)
    assert office.value("crm.lead", lead, "name") == "Old name"
    assert "PERMISSION_DENIED" in office["second"].get(f"/audit.csv?plan={plan_id(path)}").text
    office.server.sign_in(*office.login("leaver")).close()
    office.decide("second", path, "approve")
    assert office.value("crm.lead", lead, "name") == "New name"
