"""`make load`: 50 people make 10,000 calls to two replicas on loopback, and one is killed midway."""

import asyncio
import re
import time
from collections import Counter
from contextlib import closing
from statistics import median

import httpx2
import pytest
from support.server import Server
from team import rig

from odoogate.store.database import Database

pytestmark = [pytest.mark.odoo, pytest.mark.slow]

PEOPLE, CALLS = 50, 10_000
MOST_SECONDS = 3600
MOST_GROWTH = 1.1


class Load:
    def __init__(self, servers, http):
        self.alive, self.http = list(servers), http
        self.answers, self.lost, self.memory = Counter(), 0, []

    async def person(self, login, token, own_plan, other_plan):
        """Half of the calls are searches in Odoo, and the rest read a plan: their own, or a neighbour's."""
        search = ("odoo_search_read", rig.OWN_LEADS, "OK")
        plans = ("odoo_plan", {"plan": own_plan}, "OK"), ("odoo_plan", {"plan": other_plan}, "NOT_FOUND")
        for number in range(CALLS // PEOPLE):
            tool, arguments, outcome = (search, search, *plans)[number % 4]
            text = await self.call(token, {"name": tool, "arguments": arguments}, number)
            assert rig.owners(text) == ({login} if outcome == "OK" else set()), text
            assert outcome == "OK" or text.startswith(outcome), text
            self.answers[login, tool, outcome] += 1
            await self.watch(self.answers.total())

    async def call(self, token, params, number):
        while True:
            server, era = self.alive[number // 4 % len(self.alive)], rig.ERAS[number // 8 % 2]
            try:
                reply = await self.http.post(
                    f"{server.url}/mcp", **rig.request(token, "tools/call", params, era)
                )
            except httpx2.TransportError:
                if server in self.alive:
                    raise
                self.lost += 1
            else:
                return rig.result(reply)["content"][0]["text"]

    async def watch(self, answered):
        if answered == CALLS // 2:
            self.alive.pop().process.kill()
        if answered % 500 == 0:
            metrics = (await self.http.get(f"{self.alive[0].url}/metrics")).text
            resident = re.search(r"^process_resident_memory_bytes (\S+)", metrics, re.MULTILINE)[1]
            self.memory.append(float(resident) / 2**20)
            print(f"{answered} answers, {self.memory[-1]:.0f} MiB", flush=True)  # noqa: T201


def enrol(server, odoo, login, key):
    token = server.token(login, key)
    lead = odoo.id_of("crm.lead", f"Lead of {login}.")
    change = {"model": "crm.lead", "method": "write", "ids": [lead], "values": {"name": "Renamed"}}
    return token, rig.plan_id(rig.call(server, token, "odoo_execute_method", **change))


async def test_under_load_no_row_crosses_every_answer_is_audited_and_memory_is_flat(
    odoo19, instance, home, policy_file
):
    keys = rig.sellers(odoo19, [f"load-{number}" for number in range(PEOPLE)])
    with rig.empty_postgresql(f"store_load_{instance}") as url:
        variables = {
            "ODOOGATE_STORE_URL": url,
            "ODOOGATE_MASTER_KEY": rig.MASTER_KEY,
            "ODOOGATE_POLICY": str(policy_file(rig.POLICY)),
        }
        replicas = [Server(odoo19.running, home, "--allow-write", **variables) for _ in range(2)]
        with rig.all_at_once(*replicas):
            people = [(login, *enrol(replicas[0], odoo19, login, key)) for login, key in keys.items()]
            limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
            async with httpx2.AsyncClient(trust_env=False, timeout=300, limits=limits) as http:
                load, started = Load(replicas, http), time.monotonic()
                async with asyncio.timeout(MOST_SECONDS), asyncio.TaskGroup() as group:
                    for number, person in enumerate(people):
                        group.create_task(load.person(*person, people[number - 1][2]))
                seconds = time.monotonic() - started
        rows = [row for row in rig.audit_rows(home, url, face="http") if row["tool"] != "odoo_execute_method"]
        with closing(Database(home, url)) as database:
            verdict = database.audit.verify()
    audited = Counter((row["user"], row["tool"], row["outcome"]) for row in rows)
    early, late = median(load.memory[3:6]), median(load.memory[-3:])
    print(  # noqa: T201
        f"{load.answers.total()} answers in {seconds:.0f} s; {load.lost} calls lost with the replica "
        f"and sent again; {len(rows)} audit rows; "
        f"the survivor held {early:.0f} MiB early and {late:.0f} MiB late"
    )
    assert load.answers.total() == CALLS
    assert not load.answers - audited
    assert len(rows) <= CALLS + load.lost
    assert verdict.fault is None
    assert late < early * MOST_GROWTH
