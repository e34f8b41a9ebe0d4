import json
import os
from contextlib import contextmanager
from unittest.mock import patch

from odoo.tests import TransactionCase, new_test_user
from odoo.tests.common import release_test_lock

from odoogate.text import from_html

from ..models import odoogate_question
from ..models.odoogate_provider import PREFIX

CONTACTS = '[models."res.partner"]\naccess = "read"\n'


class AssistantCase(TransactionCase):
    """Three contacts called Zephyr, of which a record rule shows Ann one and everybody else all."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.startClassPatcher(
            patch.dict(os.environ, ODOOGATE_MASTER_KEY="the-secret-of-the-server-in-these-tests")
        )
        # One run answers all, however busy the machine is.
        cls.startClassPatcher(patch.object(odoogate_question, "LAST_START_SECONDS", 600))
        cls.ann = new_test_user(cls.env, "odoogate-ann", tz="Pacific/Auckland")
        cls.bob = new_test_user(cls.env, "odoogate-bob")
        cls.manager = new_test_user(cls.env, "odoogate-manager", groups="odoogate_assistant.group_manager")
        cls.admin = new_test_user(cls.env, "odoogate-admin", groups="base.group_system")
        cls.portal = new_test_user(cls.env, "odoogate-portal", groups="base.group_portal")
        cls.open, *cls.closed = cls.env["res.partner"].create(
            [{"name": "Zephyr Open"}, *({"name": f"Zephyr Closed {n}", "ref": "closed"} for n in (1, 2))]
        )
        cls.rule = cls.env["ir.rule"].create(
            {
                "model_id": cls.env["ir.model"]._get_id("res.partner"),
                "domain_force": f"[('ref', '!=', 'closed')] if user.id == {cls.ann.id} else []",
            }
        )
        cls.env["ir.config_parameter"].search([("key", "=like", f"{PREFIX}%")]).unlink()
        cls.questions = cls.env["odoogate.question"]
        cls.assistant = cls.env["discuss.channel"]._odoogate_assistant()
        cls.exposure = cls.env["odoogate.exposure"]._current()
        cls.exposure._import(CONTACTS)

    def chat(self, user):
        channels = self.env["discuss.channel"].with_user(user)
        return channels.browse(channels.odoogate_open_chat())

    def post(self, user, text, channel=None, **values):
        """Posts as Discuss does, and gives the question that came of it, if any."""
        before = self.questions.search([])
        thread = (channel or self.chat(user)).with_user(user).sudo()
        thread.message_post(body=text, message_type="comment", **values)
        return self.questions.search([]) - before

    @contextmanager
    def sharing_the_cursor(self):
        """With the job's own transactions, and with the Backend's thread."""
        with self.enter_registry_test_mode(), release_test_lock():
            yield

    def run_job(self):
        """As the scheduler does: as the superuser."""
        with self.sharing_the_cursor():
            self.questions._answer_waiting()

    def ask(self, user, text):
        question = self.post(user, text)
        self.run_job()
        return question

    def said(self, channel):
        """The assistant's messages, oldest first."""
        domain = [("model", "=", "discuss.channel"), ("res_id", "=", channel.id)]
        return self.env["mail.message"].search([*domain, ("author_id", "=", self.assistant.id)], order="id")

    def text(self, question):
        return from_html(str(question.answer))

    @contextmanager
    def model_that(self, *steps):
        """A provider whose each step is a text to say, a (tool, arguments) to call, or a function to await.

        Gives the list of what it was sent.
        """
        from pydantic_ai.models.function import DeltaToolCall, FunctionModel

        remaining, sent = list(steps), []

        async def stream(messages, _info):
            sent.append(repr(messages))
            step = remaining.pop(0)
            if callable(step):
                step = await step()
            yield step if isinstance(step, str) else {0: DeltaToolCall(step[0], json.dumps(step[1]))}

        with patch("odoogate.agents.vendors.simulated_model", lambda: FunctionModel(stream_function=stream)):
            yield sent
