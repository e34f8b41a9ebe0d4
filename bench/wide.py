"""Each feature through each face: on the demo data, on a large database, and on a tenth of that."""

import asyncio
import os
import re
from collections import defaultdict
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from bench.changes import Changes
from bench.contender import WrongAnswerError
from bench.faces import Faces, Waiting
from bench.features import features
from bench.gate import Gate
from bench.report import conditions
from odoogate.sandbox import Sandbox
from odoogate.store import chain, tables
from odoogate.store.database import Database

SIZES = {"demo": 0, "tenth": 0.1, "large": 1}
FACES = ("python", "stdio", "http", "cli")
GROW = Path(__file__).with_name("grow.py")
TOO_MUCH = {
    "a domain of 10 MB": {"domain": str([["name", "=", "x"]] * 500_000)},
    "a domain 100,000 levels deep": {"domain": "[" * 100_000},
    "100,000 fields": {"fields": ["name"] * 100_000},
    "a path of 10,000 hops": {"fields": ["parent_id." * 10_000 + "name"]},
}


def wide(rounds, progress):
    sandbox, load = Sandbox("19", name="bench", progress=progress), os.getloadavg()[0]
    run = Wide(rounds, progress)
    try:
        for size, share in SIZES.items():
            running = sandbox.reset()
            with TemporaryDirectory(prefix="odoogate-bench-") as folder:
                faces = Faces(running, Path(folder))
                if share:
                    progress(f"Adding {share * 1_000_000:,.0f} journal items and audit rows")
                    sandbox.shell(f"SHARE = {share}\n{GROW.read_text()}")
                    fill_audit(faces.home, int(share * 1_000_000))
                asyncio.run(run.measure(size, faces))
    finally:
        sandbox.reset()  # which frees the disk
        sandbox.down()
    return f"{conditions(19, [], rounds, load)}\n\n{run.markdown()}\n"


def fill_audit(home, count):
    """A year of calls by 50 people, chained as the gateway does it."""
    chance, start, previous = Random(0), datetime.now(UTC) - timedelta(365), ""
    with closing(Database(home)) as database, database.connections.transaction(write=True) as connection:
        for first in range(1, count + 1, 10_000):
            rows = []
            for id_ in range(first, first + 10_000):
                at = chain.stamp(start + timedelta(365 * id_ / count))
                what = ["http", "odoo_search_read", chance.choice(["res.partner", "sale.order"]), "search"]
                outcome = "OK" if chance.random() < 0.97 else "NOT_EXPOSED"
                values = [id_, at, f"user{chance.randrange(50)}", "erp", *what, "7,8,9", 3, 20, outcome, ""]
                previous = chain.digest(previous, values)
                rows.append(dict(zip(chain.HASHED, values, strict=True), hash=previous))
            connection.execute(tables.audit.insert(), rows)
        connection.execute(tables.audit_head.update(), {"last_id": count, "hash": previous})


class Wide:
    def __init__(self, rounds, progress):
        self.rounds, self.progress, self.waiting = rounds, progress, Waiting()
        self.calls, self.others = (
            defaultdict(lambda: defaultdict(list)) for _ in range(2)
        )  # what, then where

    async def measure(self, size, faces):
        async with faces.open():
            for name in features(0):
                self.progress(f"{size}: {name}")
                await self.feature(size, faces, name)
            self.progress(f"{size}: changes, the console, the audit log and limits")
            changes = Changes(faces)
            await changes.prepare()
            for number in range(-1, self.rounds):
                for name, work in (await changes.work() | _others(faces, number)).items():
                    if number >= 0 or not name.startswith(("`odoogate", "Refusing")):
                        await self.timed(self.others[name][size] if number >= 0 else [], work)
            self.others["Attaching 25 MiB over stdio adds, in MB"][size].append(await _attaching(faces))

    async def feature(self, size, faces, name):
        through = FACES[:1] if size == "tenth" else FACES
        for number in range(-1, self.rounds):  # the first round loads schemas, and is not counted
            (tool, arguments), answers = features(number + 1)[name], set()
            for face in through if number >= 0 else through[:3]:
                self.waiting.seconds, samples = 0, self.calls[name][size, face] if number >= 0 else []
                answers.add(await self.timed(samples, partial(getattr(faces, face), tool, **arguments)))
                if face == "python" and number >= 0:
                    self.calls[name][size, "odoo"].append(1000 * self.waiting.seconds)
            if len(answers) > 1:
                raise WrongAnswerError(f"the faces disagree on {name}: {answers}")
            if arguments.get("name") == "aged_receivables":
                await _check_ageing(faces.direct, *answers)

    @staticmethod
    async def timed(samples, work):
        started = perf_counter()
        answer = await work()
        samples.append(1000 * (perf_counter() - started))
        return answer

    def markdown(self):
        places = [
            (size, face) for size in SIZES for face in (FACES[:1] if size == "tenth" else ("odoo", *FACES))
        ]
        return "\n\n".join(
            [
                _table([f"{size}: {face}" for size, face in places], places, self.calls),
                _table(list(SIZES), list(SIZES), self.others),
            ]
        )


def _others(faces, number):
    async def refused(arguments):
        with suppress(WrongAnswerError):
            await faces.stdio("odoo_search_read", model="res.partner", **arguments)
            raise AssertionError("it was not refused")

    page, command = (lambda *a, **k: partial(faces.page, *a, **k)), (lambda *a: partial(faces.command, *a))
    return {
        "Addon: total of quotations by month": partial(faces.addon, "total of quotations by month"),
        "Addon: overdue receivables": partial(faces.addon, "overdue receivables"),
        "Console: approvals": page("/approvals"),
        "Console: a question in the chat": page("/chat", question="total of quotations by month"),
        "Console: audit, with its chart": page("/audit"),
        "Console: audit of one user's refusals": page(f"/audit?user=user{number}&refused=1"),
        "Console: audit of a plan": page(f"/audit?plan=none{number}"),
        "Console: exposure": page("/exposure"),
        "`odoogate --help`": command("--help"),
        "`odoogate ask`": command("ask", "how many quotations"),
        "`odoogate audit --model`, no match": command("audit", "--model", "hr.employee"),
        "`odoogate audit verify`": command("audit", "verify"),
        "`odoogate search res.partner --all`": command("search", "res.partner", "--all", "--format", "csv"),
        **{f"Refusing {what}, over stdio": partial(refused, each) for what, each in TOO_MUCH.items()},
    }


async def _attaching(faces):
    async with Gate(faces.running, faces.folder, writes=True).open() as server:
        for name, size in (("small.bin", 10), ("scan.bin", 25 * 2**20)):
            (server.workspace / name).write_bytes(Random(0).randbytes(size))
            before = server.megabytes()
            await server.text("odoo_attach_file", model="res.partner", id=1, filename=name)
        return server.megabytes("VmHWM") - before


async def _check_ageing(direct, answer):
    """The dollar total is the balance of the receivable accounts on that day."""
    day = re.search(r"at the end of (\S+),", answer)[1]
    items = [["account_id.account_type", "=", "asset_receivable"], ["parent_state", "=", "posted"]]
    domain = [*items, ["date", "<=", day], ["company_id", "=", 1]]
    (ledger,) = await direct.call(
        "account.move.line", "formatted_read_group", domain=domain, aggregates=["balance:sum"]
    )
    total = re.search(r"^Total.*\t(\S+) USD$", answer, re.MULTILINE)
    if (float(total[1]) if total else 0) != round(ledger["balance:sum"] or 0, 2):
        raise WrongAnswerError(f"the ledger holds {ledger} on {day}, and the report says {total}")


def _table(titles, places, samples):
    rows = [[name, *(f"{median(found[place]):,.0f}" for place in places)] for name, found in samples.items()]
    lines = [["Milliseconds", *titles], ["---", *["--:"] * len(titles)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
