"""Takes the samples. Contenders take turns within each round, and who goes first rotates."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack
from itertools import count
from time import perf_counter

from bench.contender import Direct, Relay
from bench.work import READS, Bill, Round, check, plant

IN_FLIGHT, BURST, SOAK = 16, 96, 10_000


def in_turn(contenders, number):
    first = number % len(contenders)
    return [*contenders[first:], *contenders[:first]]


class Run:
    def __init__(self, running, folder, kinds, progress):
        self.running, self.folder, self.kinds, self.progress = running, folder, kinds, progress
        self.direct = Direct(running)
        self.samples = defaultdict(lambda: defaultdict(list))  # what, then who

    def new_servers(self, *, writes=False):
        kinds = self.kinds if writes else [*self.kinds, Relay]
        return [kind(self.running, self.folder, writes=writes) for kind in kinds]

    async def everything(self, rounds, soak):
        few = range(max(1, rounds // 3))
        async with self.direct.open():
            self.progress("Adding orders")
            self.orders = await plant(self.direct)
            async with AsyncExitStack() as stack:
                servers = [await stack.enter_async_context(server.open()) for server in self.new_servers()]
                await self.reads([*servers, self.direct], rounds)
                await self.bursts([*servers, self.direct], few)
                await self.sizes(servers, soak)
            await self.starts(few)
            await self.bills(few)
        return self.samples

    async def reads(self, contenders, rounds):
        self.progress("Reading")
        for number in range(-1, rounds):  # the first round logs in and loads schemas, and is not counted
            for what, ask in {**READS, "search": Round.search}.items():
                inputs = Round(number, self.orders)
                truth = await ask(inputs, self.direct)  # which also warms Odoo for whoever is first
                for who in in_turn(contenders, number):
                    who.calls = []
                    check(who, what, await ask(inputs, who), truth)
                    if number >= 0:
                        self.samples[what][who.name].append(tuple(who.calls))

    async def bursts(self, contenders, numbers):
        self.progress(f"Searching with {IN_FLIGHT} calls in flight")
        rounds = [Round(number, self.orders) for number in range(40)]
        self.searches = [(inputs, await inputs.search(self.direct)) for inputs in rounds]
        for who in contenders:
            await self.burst(who, IN_FLIGHT)  # opens its connections
        for number in numbers:
            for who in in_turn(contenders, number):
                self.samples["rate"][who.name].append(await self.burst(who, BURST))

    async def burst(self, who, calls):
        """Calls per second."""
        waiting = iter(range(calls))

        async def worker():
            for number in waiting:
                inputs, truth = self.searches[number % len(self.searches)]
                check(who, "a search under load", await inputs.search(who), truth)
                who.calls.clear()

        who.calls, started = [], perf_counter()
        async with asyncio.TaskGroup() as group:
            for _ in range(IN_FLIGHT):
                group.create_task(worker())
        return calls / (perf_counter() - started)

    async def sizes(self, servers, soak):
        for who in servers:
            self.samples["tools"][who.name].append(who.listing())
            self.samples["trimmed tools"][who.name].append(who.listing(trimmed=True))
            self.samples["memory"][who.name].append(who.megabytes())
            if soak:
                self.progress(f"Making {SOAK:,} calls to {who.name}")
                await self.burst(who, SOAK)
                self.samples["soaked"][who.name].append(who.megabytes())

    async def starts(self, numbers):
        self.progress("Starting servers")
        for number in numbers:
            inputs, truth = self.searches[number % len(self.searches)]
            for who in in_turn(self.new_servers(), number):
                started = perf_counter()
                async with who.open():
                    check(who, "the first answer", await inputs.search(who), truth)
                    self.samples["start"][who.name].append(1000 * (perf_counter() - started))

    async def bills(self, numbers):
        self.progress("Paying bills")
        bills = map(Bill, count())
        async with AsyncExitStack() as stack:
            servers = [
                await stack.enter_async_context(server.open()) for server in self.new_servers(writes=True)
            ]
            for number in numbers:
                for who in in_turn(servers, number):
                    bill, who.calls = next(bills), []
                    (who.workspace / bill.filename).write_bytes(bill.receipt)
                    await who.pay_bill(bill)
                    await bill.check(who, self.direct)
                    self.samples["bill"][who.name].append(tuple(who.calls))
