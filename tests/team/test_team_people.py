"""People's keys and tokens: how they come, are kept, and go."""

import hashlib
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.odoo import Odoo
from support.proxy import answer
from support.server import Server
from team import rig

from odoogate.errors import GateError
from odoogate.team import team as teams
from odoogate.team.assignments import Assignment
from odoogate.team.team import open_team

pytestmark = pytest.mark.odoo
NEW_KEY = "another master key which is long enough too"


def add(server, login, key):
    added = server.run("user", "add", login, stdin=f"{key}\n")
    assert added.returncode == 0, added.stderr
    assert key not in added.stdout + added.stderr
    return added.stdout.split()[-1]


def test_a_user_is_added_listed_and_revoked_on_every_replica(replicas, keys, ana):
    server, key = replicas[0], keys["team-cy"]
    refused = server.run("user", "add", "team-cy", stdin=keys["team-ben"])
    assert (refused.returncode != 0, refused.stdout) == (True, "")
    assert "does not accept this key" in refused.stderr
    token = add(server, "team-cy", key)
    assert "team-cy\tteam-cy\tstored\t1" in server.run("user", "list").stdout
    assert [rig.owners(rig.leads(each, token)) for each in replicas] == [{"team-cy"}] * 2
    with server.sign_in("team-cy", key) as console:
        assert server.run("user", "revoke", "team-cy").returncode == 0
        assert console.get("/").status_code == 303
    assert [rig.post(each, token).status_code for each in replicas] == [401, 401]
    assert "nobody has the login" in server.run("user", "revoke", "team-cy").stderr
    assert rig.owners(rig.leads(server, ana)) == {"team-ana"}


def test_the_store_holds_no_key_token_or_master_key(server, store_url, keys, ana):
    with server.sign_in("team-ana", keys["team-ana"]) as console:
        session = console.cookies["odoogate"]
    stored = rig.stored(server.home, store_url)
    assert hashlib.sha256(ana.encode()).hexdigest() in stored
    assert not [secret for secret in (ana, session, rig.MASTER_KEY, *keys.values()) if secret in stored]


def test_a_key_that_odoo_refuses_stops_on_every_replica_until_it_is_renewed(replicas, keys, odoo19, wire):
    first, second = replicas
    token = first.token("team-dee", keys["team-dee"])
    assert [rig.owners(rig.leads(each, token)) for each in replicas] == [{"team-dee"}] * 2
    keys |= rig.sellers(odoo19, ["team-dee"])
    assert f"sign in with it at {first.url}/sign-in" in rig.leads(first, token)
    wire.requests.clear()
    for reply in (rig.post(each, token) for each in replicas):
        assert reply.status_code == 401
        assert f"sign in with it at {first.url}/sign-in" in reply.text
    assert not wire.requests
    second.sign_in("team-dee", keys["team-dee"]).close()
    assert [rig.owners(rig.leads(each, token)) for each in replicas] == [{"team-dee"}] * 2


@pytest.mark.parametrize("status", [401, 403, 502])
def test_a_proxys_refusal_is_not_taken_for_a_dead_key(server, ana, wire, status):
    wire.fault(answer(status), times=100)
    assert not rig.owners(rig.leads(server, ana))
    wire.heal()
    assert rig.owners(rig.leads(server, ana)) == {"team-ana"}


def test_calls_at_once_go_to_odoo_each_with_its_own_key(server, store_url, odoo19, keys, ana, ben, wire):
    before = len(rig.audit_rows(server.home, store_url, face="http"))
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda token: rig.leads(server, token), [ana, ben] * 8))
    assert [rig.owners(text) for text in answers] == [{"team-ana"}, {"team-ben"}] * 8
    sent = {each.headers["Authorization"].split()[-1] for each in wire.requests if each.model == "crm.lead"}
    assert sent == {keys["team-ana"], keys["team-ben"]}
    rows = rig.audit_rows(server.home, store_url, face="http")
    assert len(rows) == before + 16
    assert {(row["user"], row["ids"]) for row in rows[:16]} == {
        (login, str(odoo19.id_of("crm.lead", f"Lead of {login}."))) for login in ("team-ana", "team-ben")
    }


def test_the_same_request_from_two_people_makes_a_plan_each_that_the_other_cannot_see(server, ana, ben):
    name = rig.unique("Twin")
    hers, his = (rig.propose(server, token, name) for token in (ana, ben))
    assert hers != his
    assert name in rig.call(server, ana, "odoo_plan", plan=hers)
    assert rig.call(server, ben, "odoo_plan", plan=hers).startswith("NOT_FOUND")


async def test_each_person_has_the_tools_of_their_own_policy_on_every_replica(odoo19, keys, home):
    async def tools(person):
        async with other.member(person) as member:
            return {tool.name for tool in member.agent.tools()}

    def only_ana(exposure):
        exposure.assign(Assignment(kind="user", id=ana.uid, label="Ana", policy="sales"))

    settings = rig.settings_of(odoo19.running, home, allow_write=True)
    async with open_team(settings) as one, open_team(settings) as other:
        ana, ben = [await one.enrol(login, keys[login], "cli") for login in ("team-ana", "team-ben")]
        reading = await tools(ana)
        await one.expose("admin", 0, "for Ana", only_ana)
        assert "odoo_create_draft" in await tools(ana) - reading
        assert await tools(ben) == reading


async def test_a_master_key_from_the_setting_is_rotated_and_a_lost_one_reset(odoo19, keys, home):
    async def opens(master_key):
        async with open_team(rig.settings_of(odoo19.running, home, master_key=master_key)) as team:
            await team.open()
            return [team.vault.unseal(each.sealed_key) for each in await team.persons() if each.sealed_key]

    async with open_team(rig.settings_of(odoo19.running, home, master_key=rig.MASTER_KEY)) as team:
        await team.enrol("team-ana", keys["team-ana"], "cli")
    with pytest.raises(GateError, match="another master key"):
        await opens(NEW_KEY)
    with pytest.raises(GateError, match="32 random characters"):
        await opens("short")
    command = Server(odoo19.running, home, ODOOGATE_MASTER_KEY=f"{NEW_KEY},{rig.MASTER_KEY}")
    assert command.run("key", "rotate").returncode == 0
    assert await opens(NEW_KEY) == [keys["team-ana"]]
    with pytest.raises(GateError, match="another master key"):
        await opens(rig.MASTER_KEY)
    assert command.run("key", "reset", stdin="y\n").returncode == 0
    assert await opens(rig.MASTER_KEY) == []
    assert not (home / "master.key").exists()


async def test_on_odoo_14_and_sqlite_from_first_run_to_a_dead_key(sandboxes, home, policy_file, monkeypatch):
    odoo, logins, name = Odoo(*sandboxes("14"), "jsonrpc"), ("team-ana", "team-ben"), rig.unique("Old")
    keys = rig.sellers(odoo, logins)
    with Server(odoo.running, home, "--allow-write", ODOOGATE_POLICY=str(policy_file(rig.POLICY))) as server:
        ana, ben = add(server, "team-ana", keys["team-ana"]), server.token("team-ben", keys["team-ben"])
        plan, file = rig.propose(server, ana, name), home / "master.key"
        first = file.read_text()
        assert server.run("key", "rotate").returncode == 0
        assert first.strip() not in file.read_text()
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert not [key for key in (*keys.values(), file.read_text().strip()) if key in rig.stored(home)]
        assert [rig.owners(rig.leads(server, token)) for token in (ana, ben)] == [{each} for each in logins]
        with server.sign_in("team-ana", keys["team-ana"]) as console:
            console.submit(f"/approvals/{plan}", decision="approve")
        assert len(odoo.rows("res.partner", [("name", "=", name)], ["name"])) == 1

        # Ten failed logins would lock everyone out, so a dead key must not be sent again and again.
        keys |= rig.sellers(odoo, ["team-ben"])
        assert all(f"{server.url}/sign-in" in rig.leads(server, ben) for _ in range(12))
        assert rig.owners(rig.leads(server, server.token("team-ana", keys["team-ana"]))) == {"team-ana"}

        # Another replica finds it dead too, and still so once a lock-out would have ended.
        monkeypatch.setattr(teams, "LOCK_OUT_SECONDS", 0)
        async with open_team(rig.settings_of(odoo.running, home, policy="standard")) as other:
            (person,) = await other.persons(login="team-ben")
            for status in (200, 401):
                with pytest.raises(GateError, match="no longer accepts"):
                    async with other.member(person) as member:
                        await member.agent.info()
                assert rig.post(server, ben).status_code == status
        server.sign_in("team-ben", keys["team-ben"]).close()
        assert rig.owners(rig.leads(server, ben)) == {"team-ben"}
