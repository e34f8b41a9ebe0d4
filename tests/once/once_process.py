"""A gateway in a process of its own, which can be killed outright at a chosen moment."""

import asyncio
import multiprocessing
import os
import signal

from once_books import plan_or_error

import odoogate
from odoogate.changes import runner
from odoogate.store import Store

QUICK = {"BEAT_SECONDS": 0.1, "LEASE_SECONDS": 0.8, "LOOKS": (0.0, 0.05)}
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["odoogate.api", "odoogate.store.database", "httpx2", "pytest"])
# Each stage is a call to the store, and whether death comes before it or after.
STAGES = {
    "planning": ("add", "before"),
    "stored": ("add", "after"),
    "claimed": ("claim", "after"),
    "about to send": ("save", "after"),
    "read back": ("save", "before"),
    "between steps": ("save", "after"),
}


def start(settings, call, *, stage=None, step=0, barrier=None):
    """`call` is a method of the gate, its argument and its options."""
    process = PROCESSES.Process(target=_main, args=(settings, call, stage, step, barrier))
    process.start()
    return process


async def ended(process):
    await asyncio.to_thread(process.join, 120)
    return process.exitcode


def _main(settings, call, stage, step, barrier):
    vars(runner).update(QUICK)
    if stage in STAGES:
        _die_at(stage, step)
    asyncio.run(_work(settings, call, barrier))


async def _work(settings, call, barrier):
    method, argument, options = call
    async with odoogate.connect(**settings) as gate:
        if barrier:
            await gate.info()
            await asyncio.to_thread(barrier.wait, 60)
        await plan_or_error(getattr(gate, method)(argument, **options))


def _die_at(stage, step):
    name, when = STAGES[stage]
    real, status = getattr(Store, name), "sent" if stage == "about to send" else "done"

    async def fatal(store, plan, *rest):
        if name == "save" and plan.steps[step].status != status:
            return await real(store, plan, *rest)
        if when == "after":
            await real(store, plan, *rest)
        return os.kill(os.getpid(), signal.SIGKILL)

    setattr(Store, name, fatal)
