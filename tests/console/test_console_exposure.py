import html
import re

import pytest
from console_office import hidden, unique, words

pytestmark = pytest.mark.on("19-json2")
both = pytest.mark.on("19-json2", "14")


@pytest.fixture
def own(office):
    """The page of a new policy, which the reader has."""
    office.manage(action="create", policy=(name := unique("own")), base="read-only")
    office.assign("reader", name)
    return f"/exposure/{name}"


def ticked(page):
    return set(re.findall(r'name="field" value="(\w+)" checked', page.text))


@both
def test_exposure_is_for_managers_for_as_long_as_odoo_says_so(office):
    form = {**hidden(office["admin"].get("/exposure")), **hidden(office["asker"].get("/"))}
    assert "/exposure" not in office["asker"].get("/").text
    for path in ("/exposure", "/exposure/office", "/exposure/office/res.partner"):
        assert office["asker"].get(path).status_code == 403
        change = {**form, "action": "default", "policy": "standard"}
        assert office["asker"].post(path, data=change).status_code == 403
    assert office["manager"].get("/exposure").status_code == 200
    (group,) = office.odoo.rows("ir.model.data", [("name", "=", "group_system")], ["res_id"])
    column = "groups_id" if office.odoo.version == 14 else "group_ids"
    office.odoo.call("res.users", "write", [office.uid("manager")], {column: [(3, group["res_id"])]})
    assert office["manager"].get("/exposure").status_code == 403


@both
async def test_an_unticked_field_stops_at_the_next_call_and_is_audited(office, own):
    path, admin = f"{own}/res.partner", office["admin"]
    before = ticked(admin.get(path))
    assert "NOT_EXPOSED" not in await office.read("reader", field="email")
    office.manage(path, field=sorted(before - {"email"}))
    assert "NOT_EXPOSED" in await office.read("reader", field="email")
    assert "NOT_EXPOSED" not in await office.read("reader", field="city")
    assert ticked(admin.get(path)) == before - {"email"}
    assert (
        f"{own.rpartition('/')[2]}: res.partner fields"
        in admin.get("/audit.csv?tool=exposure&user=admin").text
    )
    office.manage(path, field=sorted(before))
    assert "NOT_EXPOSED" not in await office.read("reader", field="email")


async def test_a_model_is_added_and_taken_away(office, own):
    assert "NOT_EXPOSED" in await office.read("reader", "res.bank")
    office.manage(own, action="add", model="res.bank", access="read")
    assert "NOT_EXPOSED" not in await office.read("reader", "res.bank")
    office.manage(own, action="access", **{"access:res.bank": "none"})
    assert "NOT_EXPOSED" in await office.read("reader", "res.bank")


def test_a_secret_cannot_be_ticked(office, own):
    office.manage(f"{own}/sale.order", field=["name", "access_token"])
    page = office["admin"].get(f"{own}/sale.order")
    assert "access_token never" in words(page)
    assert ticked(page) <= {"id", "name"}


@both
async def test_a_persons_policy_beats_their_first_groups_which_beats_everyones(office):
    async def reads():
        return "NOT_EXPOSED" not in await office.read("outsider")

    members = "users" if office.odoo.version == 14 else "user_ids"
    values = [{"name": unique("Console"), members: [(4, office.uid("outsider"))]} for _ in range(2)]
    groups = office.odoo.call("res.groups", "create", values)
    first, second, person = *(f"group:{group}" for group in groups), f"user:{office.uid('outsider')}"
    assert not await reads()
    office.manage(action="default", policy="read-only")
    assert await reads()
    office.manage(action="assign", whom=first, policy="")
    office.manage(action="assign", whom=second, policy="")
    assert not await reads()
    office.manage(action="assign", whom=first, policy="read-only")
    assert await reads()
    office.manage(action="assign", whom=person, policy="")
    assert not await reads()
    office.manage(action="default", policy="")
    for whom in (first, second, person):
        office.manage(action="unassign", whom=whom)
    office.odoo.call("res.groups", "unlink", groups)


def test_the_later_of_two_managers_overwrites_nothing_and_keeps_their_text(office, own):
    admin = office["admin"]
    opened = hidden(admin.get(own))
    office.manage(own, action="text", text="# the earlier text")
    reply = admin.post(own, data={**opened, "action": "text", "text": "# the later text"})
    assert reply.status_code == 400
    assert "# the later text</textarea>" in reply.text
    assert "# the earlier text" in reply.text
    assert "# the earlier text</textarea>" in admin.get(own).text
    assert admin.post(own, data={**hidden(reply), "action": "text", "text": "# both"}).status_code == 303


def test_bad_input_comes_back_with_its_reason_and_saves_nothing(office, own):
    admin = office["admin"]
    version = hidden(admin.get(own))["version"]
    slip = 'extends = "read-only"\n[models."res.partner"]\nhide = ["emial"]'
    for path, form, typed, reason in [
        (own, {"action": "text", "text": "</textarea> = ["}, "text", "TOML"),
        (own, {"action": "text", "text": slip}, "text", "emial"),
        (own, {"action": "add", "model": "res.parnter", "access": "read"}, "model", "res.parnter"),
        (own, {"action": "add", "model": "res.bank", "access": "all"}, "model", "must be"),
        (own, {"action": "delete"}, None, "in use"),
        (own, {}, None, "what to do"),
        ("/exposure", {"action": "create", "policy": "My policy", "base": "sales"}, "policy", "new name"),
        ("/exposure", {"action": "create", "policy": "fresh", "base": "../x"}, "policy", "not a preset"),
        ("/exposure", {"action": "default", "policy": "../x"}, None, "no policy"),
        ("/exposure", {"action": "assign", "whom": "user:\u0662"}, None, "a person or a group"),
        ("/exposure", {"action": "assign", "whom": "user:999999"}, None, "no such user"),
    ]:
        reply = admin.submit(path, **form)
        assert reply.status_code in (400, 404), form
        assert reason in re.search('role="alert">(.*)', reply.text)[1]
        assert reply.text.count("</textarea>") <= 1
        assert not typed or re.search(f'[">]{re.escape(form[typed])}["<]', html.unescape(reply.text))
        assert hidden(reply)["version"] == version


def test_a_preset_stays_and_an_unused_policy_can_go(office, own):
    assert office["admin"].submit("/exposure/sales", action="delete").status_code == 403
    office.assign("reader", "")
    office.manage(own, action="delete")
    assert office["admin"].get(own).status_code == 404
