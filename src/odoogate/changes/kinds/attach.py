"""Attaching a file from the workspace. Its content never passes through the agent."""

import hashlib

from odoogate.changes.change import Change, harmless
from odoogate.changes.records import fetch
from odoogate.changes.request import Operation
from odoogate.changes.workspace import plain_name
from odoogate.errors import GateError, invalid
from odoogate.odoo.backend import File
from odoogate.odoo.domains import Domain, all_of, leaf
from odoogate.policy.grants import ATTACHMENTS
from odoogate.query.table import Money

_MAIN = "message_main_attachment_id"


def file_name(operation: Operation) -> str:
    if set(operation.kwargs) != {"filename"}:
        raise invalid('attach takes exactly kwargs {"filename":"receipt.pdf"}.')
    return plain_name(operation.kwargs["filename"])


class Attach(Change):
    async def read(self, operation: Operation) -> None:
        self.only(operation, "ids", "kwargs")
        if len(self.targets) != 1:
            raise invalid("a file is attached to one record at a time.")
        content = await self.job.desk.files.read(name := file_name(operation))
        # SHA-1 is what Odoo keeps, to compare with. SHA-256 is what consent is bound to.
        digests = {kind: hashlib.new(kind, content).hexdigest() for kind in ("sha1", "sha256")}
        self.step.options = {"filename": name, "size": len(content), **digests}

    async def guard(self) -> None:
        if not self.job.planning:
            await self._content()

    async def describe(self) -> list[str]:
        options = self.step.options
        file = f"{options['filename']} ({options['size']} bytes, SHA-256 {options['sha256'][:12]}…)"
        main = " It becomes the record's main document." * (_MAIN in self.model.fields)
        return [
            f"Attach {file} to {self.noun}",
            *await self.shown_targets(),
            f"It can be deleted in Odoo.{main}",
        ]

    def amounts(self) -> list[Money | None]:
        return []

    async def mark(self) -> None:
        await self.watch(ATTACHMENTS, self._about())

    async def send(self) -> None:
        # Since Odoo 19.3, writing `datas` stores an empty file.
        holder = (
            "datas" if "datas" in (await harmless(self.scope.session.model(ATTACHMENTS))).fields else "raw"
        )
        values = {"name": self.step.options["filename"], "res_model": self.model.name, "res_id": self.ids[0]}
        values[holder] = File(await harmless(self._content()))
        # Odoo would shrink a large photo.
        await self.writer.using(image_no_postprocess=True).create(ATTACHMENTS, values)

    async def finish(self) -> None:
        if _MAIN in self.model.fields and (stored := await self._stored()):
            try:
                await self.writer.run(ATTACHMENTS, "register_as_main_attachment", [stored])
            except GateError:
                return  # the file is attached all the same, and the outcome says whether it is the main one

    async def confirm(self) -> bool:
        step, stored = self.step, await self._stored()
        if stored is None:
            return False
        record = (await fetch(self.scope, self.model, self.ids, [_MAIN]))[self.ids[0]]
        main = {stored: "; main document", None: ""}.get(record.get(_MAIN), "; not the main document")
        step.records, step.made = self.ids, [(ATTACHMENTS, stored)]
        step.outcome = [
            f"attached {step.options['filename']} #{stored} to {self.label(self.targets[0])} "
            f"({step.options['size']} bytes, checksum verified{main})"
        ]
        return True

    def why_not_done(self) -> str:
        return "Odoo stored the file with another size or checksum. A person should check that attachment."

    def _about(self) -> Domain:
        return all_of(leaf("res_model", "=", self.model.name), leaf("res_id", "=", self.ids[0]))

    async def _stored(self) -> int | None:
        options = self.step.options
        same = all_of(leaf("checksum", "=", options["sha1"]), leaf("file_size", "=", options["size"]))
        return next(iter(await self.appeared(all_of(self._about(), same))), None)

    async def _content(self) -> bytes:
        content = await self.job.desk.files.read(self.step.options["filename"])
        if hashlib.sha256(content).hexdigest() != self.step.options["sha256"]:
            raise invalid(f"{self.step.options['filename']} has changed since it was previewed.")
        return content
