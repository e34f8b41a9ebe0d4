"""Replicas on a real PostgreSQL: plans, limits, and what an operator sees."""

import asyncio
import json
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.proxy import Hold, calling
from team import rig

from odoogate.sandbox.process import poll

pytestmark = pytest.mark.odoo


@pytest.fixture
def in_thread():
    """With threads to spare for calls that are held."""
    with ThreadPoolExecutor(32) as threads:
        yield lambda *call: asyncio.wrap_future(threads.submit(*call))


@pytest.fixture
def consoles(replicas, keys):
    with (
        replicas[0].sign_in("team-ana", keys["team-ana"]) as first,
        replicas[1].sign_in("team-ana", keys["team-ana"]) as second,
    ):
        yield first, second


def approve(console, plan):
    return console.submit(f"/approvals/{plan}", shown_on="/connections", decision="approve").status_code


async def test_a_plan_made_on_one_and_approved_on_both_runs_once(
    replicas, consoles, ana, odoo19, wire, in_thread
):
    names = [rig.unique("Once") for _ in range(4)]
    for number, name in enumerate(names):
        plan = rig.propose(replicas[number % 2], ana, name)
        assert rig.propose(replicas[1 - number % 2], ana, name) == plan
        assert await asyncio.gather(*(in_thread(approve, each, plan) for each in consoles * 2)) == [303] * 4
        assert [rig.plan_id(rig.call(each, ana, "odoo_plan", plan=plan), "done") for each in replicas]
    assert len(wire.seen("create")) == len(names)
    assert [row["name"] for row in odoo19.rows("res.partner", [("name", "in", names)], ["name"])] == names


async def test_a_plan_that_one_is_sending_is_not_sent_by_the_other(replicas, consoles, ana, wire, in_thread):
    plan = rig.propose(replicas[0], ana, rig.unique("Held"))
    wire.fault(hold := Hold(), calling("create"))
    first = in_thread(approve, consoles[0], plan)
    await hold.arrived()
    second = in_thread(approve, consoles[1], plan)
    assert 'badge running"' in consoles[1].get(f"/approvals/{plan}").text
    hold.release()
    assert await asyncio.gather(first, second) == [303, 303]
    assert len(wire.seen("create")) == 1


def test_a_file_uploaded_to_one_is_attached_by_the_other(replicas, consoles, ana, odoo19):
    name, content = f"{rig.unique('scan')}.bin", bytes(range(256))
    consoles[0].submit("/connections/files", files={"file": (name, content)})
    partner = odoo19.call("res.partner", "create", {"name": rig.unique("Filed")})
    asked = rig.call(replicas[1], ana, "odoo_attach_file", model="res.partner", id=partner, filename=name)
    approve(consoles[1], rig.plan_id(asked))
    (attached,) = odoo19.rows("ir.attachment", [("name", "=", name)], ["res_id", "file_size"])
    assert (attached["res_id"], attached["file_size"]) == (partner, len(content))


async def test_a_busy_person_holds_four_turns_and_others_go_on(server, ana, ben, keys, wire, in_thread):
    def is_hers(request):
        return request.model == "crm.lead" and keys["team-ana"] in request.headers["Authorization"]

    rig.leads(server, ana)  # so that her calls have no schema to wait for
    wire.requests.clear()
    wire.fault(hold := Hold(), is_hers, times=1000)
    busy = [in_thread(rig.leads, server, ana) for _ in range(20)]
    await hold.arrived(4)
    assert rig.owners(rig.leads(server, ben)) == {"team-ben"}
    held = len(list(filter(is_hers, wire.requests)))
    hold.release()
    assert held == 4
    assert [rig.owners(text) for text in await asyncio.gather(*busy)] == [{"team-ana"}] * 20


async def test_requests_to_odoo_are_bounded_and_so_are_each_persons_calls(
    server, strict, ana, ben, keys, wire, in_thread
):
    def counted(exchange):
        had_room.append(room.acquire(blocking=False))
        time.sleep(0.02)  # so that requests would overlap
        reply = exchange.ask_odoo()
        room.release()
        exchange.reply(*reply)

    flo, room, had_room = server.token("team-flo", keys["team-flo"]), threading.Semaphore(2), []
    wire.fault(counted, times=1000)
    answers = await asyncio.gather(*(in_thread(rig.leads, strict, token) for token in (ana, ben, flo)))
    assert all(map(rig.owners, answers))
    assert set(had_room) == {True}
    codes = [rig.call(strict, flo, "odoo_plan", plan="none").partition(":")[0] for _ in range(20)]
    assert codes[:2] == ["NOT_FOUND"] * 2
    assert "RATE_LIMITED" in codes
    assert rig.owners(rig.leads(strict, ana)) == {"team-ana"}


async def test_on_sigterm_the_calls_that_are_running_are_answered(replica, ana, odoo19, wire, in_thread):
    def create():
        return rig.call(server, ana, "odoo_create_draft", rig.OLD, model="crm.lead", values={"name": name})

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port)) != 0

    name = rig.unique("Last")
    with replica() as server:
        wire.fault(hold := Hold(), calling("create"))
        calls = [in_thread(create)]
        await hold.arrived()
        wire.fault(search := Hold(), lambda request: "Lead of " in str(request.domain))
        calls.append(in_thread(rig.leads, server, ana, rig.NEW))
        await search.arrived()
        server.process.terminate()
        assert poll(is_closed, 60)
        await asyncio.sleep(1)  # in which a stream that is cut at a stop would be
        hold.release()
        search.release()
        created, found = await asyncio.gather(*calls)
        server.process.wait(120)
    assert rig.plan_id(created, "done")
    assert rig.owners(found) == {"team-ana"}
    assert len(odoo19.rows("crm.lead", [("name", "=", name)], ["name"])) == 1
    assert "Traceback" not in server.log.read_text()


def test_without_the_store_nothing_is_answered_and_health_says_so(server, store_url, ana):
    def health():
        return rig.HTTP.get(f"{server.url}/healthz", headers={"Host": "10.0.0.7"}).status_code

    assert health() == 200
    with rig.unreachable(store_url):
        refused = rig.post(
            server, ana, "tools/call", {"name": "odoo_search_read", "arguments": rig.OWN_LEADS}
        )
        assert (health(), refused.status_code) == (503, 503)
        assert "ODOOGATE_STORE_URL" in refused.text
    assert health() == 200
    assert rig.owners(rig.leads(server, ana)) == {"team-ana"}


def test_metrics_count_calls_name_nobody_and_are_not_public(server, strict, ana):
    def counts():
        text = rig.HTTP.get(f"{server.url}/metrics").text
        assert "team-" not in text
        series = ['calls_total{outcome="OK",tool="odoo_search_read"}', 'total{route="/mcp",status="200"}']
        return [float(re.search(rf"{re.escape(each)} (\S+)", text)[1]) for each in series]

    rig.leads(server, ana)
    poll(lambda: 'route="/mcp",status="200"' in rig.HTTP.get(f"{server.url}/metrics").text, 60)
    calls, requests = counts()
    rig.leads(server, ana)
    assert counts()[0] == calls + 1
    assert poll(lambda: counts()[1] > requests, 60)
    for replica, headers, status in [
        (server, {"X-Forwarded-For": "127.0.0.1"}, 401),
        (server, {"Host": "gate.example"}, 401),
        (strict, {}, 401),
        (strict, {"Authorization": f"Bearer {ana}"}, 401),
        (strict, {"Authorization": "Bearer for-prometheus", "Host": "gate.example"}, 200),
    ]:
        assert rig.HTTP.get(f"{replica.url}/metrics", headers=headers).status_code == status, headers


def test_the_log_is_json_that_holds_no_secret_and_nothing_that_was_sent(server, ana, keys):
    def lines():
        return [json.loads(line) for line in server.log.read_text().splitlines()]

    planted = "planted-text"
    rig.call(server, ana, "odoo_search_read", model=planted, domain=planted)
    rig.HTTP.get(f"{server.url}/{planted}?key={planted}")
    for era in rig.ERAS:
        rig.post(server, ana, "tools/call", {"name": "odoo_plan", "arguments": planted}, era)
        rig.post(server, ana, planted, None, era)
        headers = rig.request(ana, era=era)["headers"]
        rig.HTTP.post(f"{server.url}/mcp", json={"jsonrpc": planted}, headers=headers)
        rig.HTTP.post(f"{server.url}/mcp", json={"jsonrpc": "2.0", "method": planted}, headers=headers)
    rig.HTTP.post(f"{server.url}/token", data={"code": planted})
    rig.HTTP.post(f"{server.url}/revoke")
    assert poll(lambda: lines()[-1].get("route") == "/revoke", 60)
    assert {"route": "/mcp", "user": "team-ana", "status": 200} in [
        {name: line.get(name) for name in ("route", "user", "status")} for line in lines()
    ]
    text = server.log.read_text()
    assert not [secret for secret in (planted, ana, rig.MASTER_KEY, *keys.values()) if secret in text]
    assert not [line for line in lines() if "traceback" in line]
