"""A person's conversations. A turn runs apart from the request that began it, and is stored as it goes."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from odoogate import limits
from odoogate.agents.conversation import OPEN, Conversation, Item, Listener
from odoogate.agents.roles import Roles
from odoogate.agents.uploads import read_upload
from odoogate.changes.workspace import free_names, plain_name
from odoogate.errors import Code, GateError, invalid
from odoogate.store.conversations import Key
from odoogate.store.people import Person
from odoogate.team.team import Team

if TYPE_CHECKING:
    from odoogate.agents.agent import Agent
    from odoogate.agents.vendors import Choice
    from odoogate.store.database import Database

Events = asyncio.Queue[Item | str | None]  # None ends them
_BUSY_SECONDS = 30  # a turn keeps renewing this, so a dead replica's turn soon stops blocking
_STOPPED = "The server stopped during this turn. Approvals shows whether a change was made."
_MOST_ITEMS = 500
_MOST_TURNS = 3  # of one person at a time, on one replica


@dataclass(frozen=True)
class Chats:
    team: Team
    person: Person

    async def titles(self) -> dict[str, str]:
        return await self.team.store.read(
            lambda database: database.conversations.titles(self.person.server, self.person.uid)
        )

    async def find(self, id_: str) -> Conversation:
        body = await self.team.store.read(lambda database: database.conversations.body(self._key(id_)))
        if body is None:
            raise GateError(Code.NOT_FOUND, "you have no such conversation.")
        found = Conversation.model_validate_json(body)
        if found.answering and (abandoned := await self._take(id_)):
            await self._save(found := abandoned, release=True)
        return found

    async def start(self, role: str, title: str) -> Conversation:
        new = Conversation(role=Roles(self.team.settings.home).find(role).name)
        await self.team.store.write(
            lambda database: database.conversations.add(self._key(new.id), title[:80], new.model_dump_json())
        )
        return new

    async def delete(self, conversation: Conversation) -> None:
        await self.team.store.write(
            lambda database: database.conversations.delete(self._key(conversation.id))
        )

    async def keep(self, name: str, content: bytes) -> str:
        """Put a file into the workspace, under another name if a different file has its own."""
        if len(content) > limits.FILE_BYTES:
            raise GateError(Code.TOO_LARGE, f"a file can be {limits.FILE_BYTES // 2**20} MiB at most.")
        read_upload(plain_name(name), content)
        owner = (self.person.server, self.person.uid)

        def put(database: "Database") -> str:
            for free in free_names(name):
                there = database.uploads.content(*owner, free)
                if there is None:
                    database.uploads.put(*owner, free, content)
                if there in (None, content):
                    break
            return free

        return await self.team.store.write(put)

    async def can_resume(self, conversation: Conversation) -> bool:
        plans = [await self.team.store.get(plan) for plan in conversation.waiting_for]
        return bool(plans) and all(plan and plan.state not in OPEN for plan in plans)

    async def begin(self, conversation: Conversation, question: str | None, files: list[str]) -> Events:
        """With no question, go on after an approval."""
        turns = self.team.turns
        if len(conversation.items) > _MOST_ITEMS:
            raise GateError(Code.TOO_LARGE, "this conversation is full. Start a new one.")
        if sum(uid == self.person.uid for uid in turns.values()) >= _MOST_TURNS:
            raise GateError(
                Code.RATE_LIMITED, f"{_MOST_TURNS} of your questions are being answered. Wait for one."
            )
        taken = await self._take(conversation.id)
        if taken is None:
            raise invalid("this conversation's last question is still being answered.")
        events: Events = asyncio.Queue()
        task = asyncio.create_task(self._run(taken, question, files, events))
        turns[task] = self.person.uid
        task.add_done_callback(turns.pop)
        return events

    async def _take(self, id_: str) -> Conversation | None:
        """For this caller alone, unless a turn is running in it."""
        key = self._key(id_)
        body = await self.team.store.write(lambda database: database.conversations.take(key, _BUSY_SECONDS))
        taken = Conversation.model_validate_json(body) if body else None
        if taken and taken.answering:
            taken.items.append(Item(kind="notice", text=_STOPPED, failed=True))
        return taken

    async def _hold(self, key: Key) -> None:
        while True:
            await asyncio.sleep(_BUSY_SECONDS / 6)
            with suppress(GateError):  # the turn's own next save tells of a store that is down
                await self.team.store.write(lambda database: database.conversations.hold(key, _BUSY_SECONDS))

    async def _run(
        self, conversation: Conversation, question: str | None, files: list[str], events: Events
    ) -> None:
        async def hear(event: Item | str) -> None:
            if isinstance(event, Item):
                await self._save(conversation, release=False)
            events.put_nowait(event)

        holding = asyncio.create_task(self._hold(self._key(conversation.id)))
        try:
            await self._turn(conversation, question, files, hear)
        except GateError as error:
            await conversation.show(Item(kind="notice", text=str(error), failed=True), hear)
        except asyncio.CancelledError:
            conversation.items.append(Item(kind="notice", text=_STOPPED, failed=True))
            raise
        finally:
            holding.cancel()
            try:
                await self._save(conversation, release=True)
            finally:
                events.put_nowait(None)

    async def _turn(
        self, conversation: Conversation, question: str | None, files: list[str], hear: Listener
    ) -> None:
        agents, vendors = await asyncio.to_thread(_runtime)
        role = Roles(self.team.settings.home).find(conversation.role)
        async with self.team.member(self.person) as member:
            gate = member.agent.under(role.policy(member.policy()), "agent")
            agent = agents(gate, role, vendors.of(self.team.settings))
            if question is None:
                await agent.resume(conversation, hear)
            else:
                uploads = [read_upload(name, await member.files.read(name)) for name in files]
                await agent.ask(conversation, question, hear, uploads)

    async def _save(self, conversation: Conversation, *, release: bool) -> None:
        conversation.answering = not release
        key, body = self._key(conversation.id), conversation.model_dump_json()
        await self.team.store.write(
            lambda database: database.conversations.save(key, conversation.title, body, release=release)
        )

    def _key(self, id_: str) -> Key:
        return Key(self.person.server, self.person.uid, id_)


def _runtime() -> tuple[type["Agent"], type["Choice"]]:
    """Imported at the first question, and off the event loop, since that takes seconds."""
    from odoogate.agents.agent import Agent
    from odoogate.agents.vendors import Choice

    return Agent, Choice
