import os
from unittest.mock import patch

from odoo.exceptions import AccessError, UserError
from odoo.modules.neutralize import get_neutralization_queries
from odoo.tests import tagged
from odoo.tools import SQL

from odoogate.errors import GateError

from ..models.odoogate_provider import PREFIX
from .common import AssistantCase

KEY = "sk-unit-9d41c0b7e6"
HERE, THERE = "http://127.0.0.1:9/here", "http://127.0.0.1:9/there"


@tagged("post_install", "-at_install")
class TestProvider(AssistantCase):
    def setUp(self):
        super().setUp()
        self.settings = self.env["odoogate.provider"]
        self.wizards = self.env["odoogate.provider.wizard"].with_user(self.admin)

    def save(self, **values):
        return self.wizards.create({"provider": "openai-compatible", "url": HERE, "model": "m", **values})

    def key(self):
        place, _ = self.settings._choice()
        return place.key and place.key.get_secret_value()

    def test_the_default_is_simulated(self):
        self.assertEqual(self.settings._choice(), (None, None))
        self.assertIn("Simulated provider", self.text(self.ask(self.ann, "how many contacts")))

    def test_no_model_of_the_module_and_no_parameter_holds_the_key(self):
        self.save(key="first").write({"key": KEY})
        (shown,) = self.wizards.browse().web_save({"key": KEY}, {"key": {}, "has_key": {}})
        self.assertEqual((shown["key"], shown["has_key"], self.key()), (False, True, KEY))
        self.env.flush_all()
        own = self.env["ir.model.data"].search(
            [("module", "=", "odoogate_assistant"), ("model", "=", "ir.model")]
        )
        names = self.env["ir.model"].browse(own.mapped("res_id")).mapped("model")
        self.assertLessEqual({"odoogate.provider.wizard", "odoogate.question"}, set(names))
        for model in (self.env[name] for name in (*names, "ir.config_parameter")):
            if not model._abstract:
                rows = self.env.execute_query(SQL("SELECT t::text FROM %s t", SQL.identifier(model._table)))
                self.assertNotIn(KEY, str(rows), model._name)
            if model._name.startswith("odoogate.") and not model._abstract:
                self.assertNotIn(KEY, str(model.search_read([], list(model._fields))), model._name)

    def test_only_a_system_administrator_reaches_it(self):
        wizard = self.save(key=KEY)
        for user in (self.manager, self.ann, self.portal):
            with self.assertRaises(AccessError):
                self.wizards.with_user(user).create({"provider": "ollama", "url": THERE, "model": "m"})
            with self.assertRaises(AccessError):
                wizard.with_user(user).write({"url": THERE})
            with self.assertRaises(AccessError):
                self.wizards.with_user(user).default_get(["url"])
            with self.assertRaises(AccessError):
                self.env["ir.config_parameter"].with_user(user).set_param(f"{PREFIX}url", THERE)

    def test_the_key_stays_for_another_model_and_goes_with_its_address_or_provider(self):
        for change, expected in (
            ({"model": "n"}, KEY),
            ({"url": THERE}, None),
            ({"provider": "ollama"}, None),
        ):
            self.save(key=KEY)
            self.save(**change)
            self.assertEqual(self.key(), expected)
        self.save(provider="openai", key=KEY)
        with self.assertRaisesRegex(UserError, "Enter the key"):
            self.save(provider="openai", url=THERE)

    def test_editing_the_parameters_does_not_redirect_the_key(self):
        for name, value in (("url", THERE), ("provider", "ollama")):
            self.save(key=KEY)
            self.env["ir.config_parameter"].set_param(PREFIX + name, value)
            self.assertIn("given for another address", self.text(self.ask(self.ann, "Hello")))

    def test_another_server_cannot_open_the_key(self):
        self.save(key=KEY)
        with (
            patch.dict(os.environ, ODOOGATE_MASTER_KEY="the-secret-of-some-other-server-somewhere"),
            self.assertRaisesRegex(GateError, "does not open the stored key"),
        ):
            self.key()

    def test_bad_settings_are_named(self):
        for values, words in (
            ({"url": "https://user:secret@host/v1"}, "must look like"),
            ({"url": "https://host/v1?key=secret"}, "must look like"),
            ({"url": False}, "must look like"),
            ({"model": False}, "Name the model"),
            ({"key": "sk-1\nsk-2"}, "Copy it again"),
        ):
            with self.assertRaisesRegex(UserError, words):
                self.save(**values)

    def test_neutralising_resets_it_to_simulated_and_removes_the_key(self):
        self.save(key=KEY)
        self.env.flush_all()
        for query in get_neutralization_queries(["odoogate_assistant"]):
            self.env.cr.execute(query)
        self.registry.clear_cache("stable")
        self.assertEqual((self.settings._choice(), self.settings._has_key()), ((None, None), False))
