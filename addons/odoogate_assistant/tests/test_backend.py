import asyncio
from contextlib import closing
from unittest.mock import patch

from odoo import api
from odoo.tests import tagged
from odoo.tools import mute_logger

from odoogate.errors import GateError

from ..gateway import backend
from .common import AssistantCase

ZEPHYR = {"domain": [("name", "=like", "Zephyr%")]}


@tagged("post_install", "-at_install")
class TestBackend(AssistantCase):
    def call(self, user, method, arguments, model="res.partner"):
        with (
            self.sharing_the_cursor(),
            closing(backend.InProcessBackend(self.registry, user.id)) as own,
        ):
            try:
                return asyncio.run(own.call(model, method, arguments))
            except GateError as error:
                return error.code

    def instead_of_counting(self, method):
        return patch.object(self.registry["res.partner"], "search_count", method)

    def test_record_rules_and_access_rights_are_the_askers(self):
        self.assertEqual(self.call(self.ann, "search", ZEPHYR), self.open.ids)
        self.assertEqual(self.call(self.bob, "search_count", ZEPHYR), 3)
        hidden = {"ids": self.closed[0].ids, "fields": ["name"]}
        self.assertEqual(self.call(self.ann, "read", hidden), "PERMISSION_DENIED")
        self.assertEqual(
            self.call(self.bob, "search", {"domain": []}, "ir.config_parameter"), "PERMISSION_DENIED"
        )

    def test_it_cannot_be_made_for_the_superuser(self):
        with self.assertRaisesRegex(GateError, "PERMISSION_DENIED"):
            backend.InProcessBackend(self.registry, api.SUPERUSER_ID)

    def test_every_method_but_seven_reads_is_refused_even_to_an_administrator(self):
        others = set(dir(self.registry["res.partner"])) - backend.METHODS
        self.assertLessEqual({"create", "write", "unlink", "sudo", "action_archive", "web_save"}, others)
        self.assertEqual(len(backend.METHODS), 7)
        self.assertEqual(
            {self.call(self.admin, name, {"ids": self.open.ids}) for name in others}, {"NOT_EXPOSED"}
        )

    def test_a_read_that_another_addon_made_write_or_commit_changes_nothing(self):
        def write(partners, domain):
            partners.sudo().search(domain).city = "Written"
            partners.env.flush_all()
            return "wrote"

        def commit(partners, domain):
            write(partners, domain)
            partners.env.cr.commit()

        for method, outcome in ((write, "wrote"), (commit, "ODOO_VALIDATION_ERROR")):
            with self.instead_of_counting(method):
                self.assertEqual(self.call(self.bob, "search_count", ZEPHYR), outcome)
            self.assertFalse(self.open.city)

    @mute_logger("odoo.sql_db")
    def test_a_slow_statement_is_stopped_and_spoils_no_later_read(self):
        async def twice(own):
            slow = self.instead_of_counting(
                lambda partners, domain: partners.env.cr.execute("SELECT pg_sleep(60)")
            )
            with (
                slow,
                patch.object(backend, "STATEMENT_SECONDS", 1),
                self.assertRaisesRegex(GateError, "gave up"),
            ):
                await own.call("res.partner", "search_count", ZEPHYR)
            return await own.call("res.partner", "search_count", ZEPHYR)

        with (
            self.sharing_the_cursor(),
            closing(backend.InProcessBackend(self.registry, self.bob.id)) as own,
        ):
            self.assertEqual(asyncio.run(twice(own)), 3)

    def test_results_have_the_types_of_the_wire(self):
        (row,) = self.call(
            self.ann, "search_read", {**ZEPHYR, "fields": ["create_date", "commercial_partner_id"]}
        )
        self.assertEqual(row["create_date"], f"{self.open.create_date:%Y-%m-%d %H:%M:%S}")
        self.assertEqual(row["commercial_partner_id"], [self.open.id, "Zephyr Open"])
        self.assertEqual(self.call(self.ann, "search", ZEPHYR, "no.such.model"), "MODEL_NOT_INSTALLED")
