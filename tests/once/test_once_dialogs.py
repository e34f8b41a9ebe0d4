"""Consent through the real server process with the official client, and through the real commands."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from once_books import MOVE, USER

pytestmark = pytest.mark.on("19-json2")
ODOOGATE = [sys.executable, "-m", "odoogate"]
EXECUTE = "odoo_execute_method"
YES = types.ElicitResult(action="accept", content={"approve": True})


class Person:
    answer = YES

    def __init__(self):
        self.asked = []

    async def __call__(self, _context, params):
        self.asked.append(params)
        return self.answer


def client(odoo, home, mode="auto", person=None):
    server = StdioServerParameters(
        command=ODOOGATE[0],
        args=[*ODOOGATE[1:], "mcp", "--allow-write", "--policy", "bookkeeper"],
        env={"ODOOGATE_HOME": str(home), **odoo.environment(USER)},
    )
    return Client(server, mode=mode, elicitation_callback=person)


def posting(invoice):
    return {"model": MOVE, "method": "action_post", "ids": [invoice]}


def head(result):
    """The plan's id and state."""
    assert not result.is_error, result.content[0].text
    return tuple(result.content[0].text.split()[1:3])


async def terminal(odoo, *arguments, typed=""):
    return await asyncio.to_thread(
        subprocess.run,
        [*ODOOGATE, *arguments],
        env={**os.environ, **odoo.environment(USER)},
        input=typed,
        capture_output=True,
        text=True,
        timeout=120,
    )


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_only_a_clear_yes_in_the_dialog_runs_a_plan(odoo, home, books, mode):
    person, invoice, progress = Person(), books.draft(), []
    refusals = [
        ("cancel", None, "pending"),
        ("decline", None, "rejected"),
        ("decline", {"approve": True}, "rejected"),
        ("accept", {"approve": False}, "rejected"),
        ("accept", {"approve": "true"}, "rejected"),
        ("accept", {}, "rejected"),
    ]

    async def heard(done, total, _message):
        progress.append((done, total))

    async with client(odoo, home, mode, person) as session:
        for action, content, state in refusals:
            person.answer = types.ElicitResult(action=action, content=content)
            assert head(await session.call_tool(EXECUTE, posting(invoice)))[1] == state
        assert books.count("action_post") == 0
        person.answer, person.asked = YES, []
        steps = [books.operation(method, invoice) for method in ("action_post", "action_register_payment")]
        batch = ("odoo_batch_execute", {"operations": json.dumps(steps)})
        done = head(await session.call_tool(*batch, progress_callback=heard))
        assert head(await session.call_tool(*batch)) == done
    assert (done[1], progress, books.payments()) == ("done", [(1, 2), (2, 2)], [30])
    (dialog,) = person.asked
    assert all(part in dialog.message for part in (books.mark, "Pays 30.00 USD", "needs approval because"))
    assert [each["type"] for each in dialog.requested_schema["properties"].values()] == ["boolean"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_without_a_dialog_nothing_that_an_agent_can_send_approves(odoo, home, books, mode):
    call = posting(books.draft())
    async with client(odoo, home, mode) as session:
        tools = (await session.list_tools()).tools
        waiting = await session.call_tool(EXECUTE, call)
        plan = head(waiting)[0]
        for extra in ("approve", "confirm", "plan", "request_state", "input_responses"):
            assert (await session.call_tool(EXECUTE, {**call, extra: plan})).is_error
        for name in ("approve", "odoo_approve"):
            assert (await session.call_tool(name, {"plan": plan})).is_error
        await session.call_tool(EXECUTE, {**call, "again": True})
        await session.call_tool(EXECUTE, call, input_responses={"consent": YES})
        with pytest.raises(MCPError):
            await session.call_tool(EXECUTE, call, input_responses={"consent": YES}, request_state=plan)
        assert head(await session.call_tool("odoo_plan", {"plan": plan})) == (plan, "pending")
    assert f"odoogate approve {plan}" in waiting.content[0].text
    assert books.count("action_post") == 0
    writers = {t.name: t.annotations.destructive_hint for t in tools if not t.annotations.read_only_hint}
    adding = {"odoo_create_draft": False, "odoo_attach_file": False}
    assert writers == {**adding, EXECUTE: True, "odoo_batch_execute": True}


async def test_a_dialogs_answer_counts_for_its_own_plan_only(odoo, home, books):
    calls = [posting(books.draft()), posting(books.draft())]
    async with client(odoo, home, person=Person()) as session:

        async def send(call, state=None, answer=YES):
            answered = {"request_state": state, "input_responses": {"consent": answer}} if state else {}
            return await session.session.call_tool(EXECUTE, call, **answered, allow_input_required=True)

        state = (await send(calls[0])).request_state
        await send(calls[1])
        for call, forged in ((calls[1], state), (calls[0], state[:-8] + state[-8:].swapcase()[::-1])):
            with pytest.raises(MCPError):
                await send(call, forged)
        rejected = head(await send(calls[0], state, types.ElicitResult(action="decline")))
        fresh = (await send(calls[0])).request_state
        assert head(await send(calls[0], state)) == (rejected[0], "rejected")
        assert books.count("action_post") == 0
        assert head(await send(calls[0], fresh))[1] == "done"
    assert books.moves(("state", "=", "posted")) == calls[0]["ids"]


async def test_a_person_lists_reads_and_decides_on_a_terminal(odoo, connect, books):
    gate = await connect(USER, "bookkeeper", allow_write=True)
    wanted, unwanted = [(await gate.execute(MOVE, "action_post", [books.draft()])).id for _ in range(2)]
    listed = (await terminal(odoo, "plans")).stdout
    assert [line.split("\t")[0] for line in listed.splitlines() if books.mark in line] == [unwanted, wanted]
    unsure = await terminal(odoo, "approve", wanted, typed="\n")
    assert (unsure.returncode, books.count("action_post")) == (1, 0)
    assert all(part in unsure.stderr for part in (books.mark, "100.00 USD", "needs approval because"))
    approved = await terminal(odoo, "approve", wanted, typed="y\n")
    assert (approved.returncode, approved.stdout.split()[:3]) == (0, ["plan", wanted, "done"])
    assert (await terminal(odoo, "reject", unwanted)).returncode == 0
    late = await terminal(odoo, "approve", unwanted, "--yes")
    assert (late.returncode, late.stdout.splitlines()[0]) == (1, f"plan {unwanted} rejected")
    assert books.count("action_post") == 1


async def test_undo_on_a_terminal_only_proposes(odoo, connect, books):
    gate, invoice = await connect(USER, "bookkeeper", allow_write=True), books.draft(ref="old")
    plan = await gate.execute(MOVE, "write", [invoice], values={"ref": "new"})
    proposed = (await terminal(odoo, "undo", plan.id)).stdout
    assert ("new → old" in proposed, books.read(invoice, "ref")) == (True, "new")
    await terminal(odoo, "approve", proposed.split()[1], "--yes")
    assert books.read(invoice, "ref") == "old"
    assert "old → new" in (await terminal(odoo, "plans", plan.id)).stdout
    missing = await terminal(odoo, "undo", "nosuch")
    assert (missing.returncode, missing.stderr.split(":")[0]) == (1, "NOT_FOUND")
