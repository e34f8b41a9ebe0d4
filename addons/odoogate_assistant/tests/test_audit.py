from datetime import timedelta

from freezegun import freeze_time
from odoo import Command, fields
from odoo.exceptions import AccessError
from odoo.tests import tagged
from odoo.tools import mute_logger
from psycopg2 import IntegrityError

from ..models.odoogate_provider import PREFIX
from .common import AssistantCase


@tagged("post_install", "-at_install")
class TestAudit(AssistantCase):
    def setUp(self):
        super().setUp()
        self.question = self.ask(self.ann, "find contacts named Zephyr")
        self.call = self.question.call_ids

    def test_calls_and_refusals_are_recorded(self):
        refused = self.ask(self.ann, "how many res.users").call_ids
        common = {"user_id": self.ann.id}
        self.assertRecordValues(
            self.call | refused,
            [
                {**common, "model": "res.partner", "operation": "search", "record_ids": str(self.open.id)}
                | {"row_count": 1, "outcome": "OK"},
                {**common, "model": "res.users", "operation": "aggregate", "record_ids": False}
                | {"row_count": 0, "outcome": "NOT_EXPOSED"},
            ],
        )
        self.assertGreater(self.call.duration, 0)

    def test_not_even_the_superuser_can_edit_forge_or_delete_a_row(self):
        forged = {"user_id": self.bob.id, "state": "done"}
        for row, values in ((self.question, forged), (self.call, {"user_id": self.bob.id})):
            for seal in (None, True, "object", {}):
                own = row.sudo().with_context(odoogate_seal=seal)
                for method, arguments in (
                    ("write", [values]),
                    ("create", [values]),
                    ("copy", []),
                    ("unlink", []),
                ):
                    with self.subTest(model=row._name, method=method), self.assertRaises(AccessError):
                        getattr(own, method)(*arguments)
        with self.assertRaises(AccessError):
            self.question.write({"call_ids": [Command.clear()]})

    @mute_logger("odoo.sql_db")
    def test_deleting_the_chat_or_the_user_deletes_no_row(self):
        self.chat(self.ann).sudo().unlink()
        with self.assertRaises(IntegrityError):
            self.ann.unlink()
        self.assertTrue(self.call.exists())

    def test_defaults_of_the_askers_own_forge_nothing(self):
        self.env["ir.default"].set("odoogate.question", "duration", 99, user_id=self.bob.id)
        chat = self.chat(self.bob).with_context(default_answer="Forged", default_history=["Forged"])
        self.assertRecordValues(
            self.post(self.bob, "Hello", chat), [{"answer": False, "history": False, "duration": 0}]
        )

    def test_people_see_their_own_rows_and_managers_everyones_calls(self):
        def sees(user, row):
            return bool(row.with_user(user).search([("id", "=", row.id)]))

        users = (self.ann, self.bob, self.manager, self.admin)
        self.assertEqual([sees(user, self.call) for user in users], [True, False, True, False])
        self.assertEqual([sees(user, self.question) for user in users], [True, False, False, False])
        for row in (self.call, self.question):
            self.assertFalse(row.with_user(self.portal).has_access("read"))

    def test_a_manager_cannot_get_at_an_answer_through_its_calls(self):
        calls = self.call.with_user(self.manager)
        self.assertEqual(calls.read(["question_id"])[0]["question_id"][1], f"Question {self.question.id}")
        self.assertFalse(calls.search([("id", "=", calls.id), ("question_id.answer", "ilike", "Zephyr")]))
        groups = calls.formatted_read_group([("id", "=", calls.id)], ["question_id.text"], ["__count"])
        self.assertNotIn("Zephyr", str(groups))
        self.env.invalidate_all()
        with self.assertRaises(AccessError):
            calls.web_read({"question_id": {"fields": {"answer": {}}}})

    def test_only_old_rows_are_removed_and_no_setting_makes_that_less_than_30_days(self):
        def kept_after(days, setting):
            self.env["ir.config_parameter"].set_param(f"{PREFIX}retention_days", setting)
            with freeze_time(fields.Datetime.now() + timedelta(days=days)):
                self.questions._cron_forget()
            return bool(self.question.exists()), bool(self.call.exists())

        self.assertEqual(kept_after(179, False), (True, True))
        self.assertEqual(kept_after(29, "0"), (True, True))
        with self.assertLogs("odoo.addons.odoogate_assistant", "WARNING"):
            self.assertEqual(kept_after(999, "for ever"), (True, True))
        self.assertEqual(kept_after(181, False), (False, False))
