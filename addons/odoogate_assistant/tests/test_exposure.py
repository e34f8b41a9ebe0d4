import base64

from odoo.exceptions import AccessError, UserError, ValidationError
from odoo.tests import tagged

from odoogate.policy.rules import load_policy, parse_policy

from .common import CONTACTS, AssistantCase

TYPED = """
follow_relations = false
archived = true

[models."res.partner"]
access = "read"
fields = ["*", "email_normalized"]
hide = ["email", "vat"]
limit = 2

[models."res.country"]
access = "names"

[models."res.users"]
access = "read"
fields = ["login", "name"]

[models."res.company"]
access = "read"
fields = []
"""


@tagged("post_install", "-at_install")
class TestExposure(AssistantCase):
    def load(self, text):
        wizard = self.env["odoogate.exposure.toml"].with_user(self.manager).create({"text": text})
        return wizard.action_import()["params"]["message"]

    def test_only_a_manager_sees_or_edits_it(self):
        for model in ("exposure", "exposure.rule", "exposure.toml", "exposure.verdict"):
            for user in (self.ann, self.admin, self.portal):
                rows = self.env[f"odoogate.{model}"].with_user(user)
                self.assertFalse(any(map(rows.has_access, ("read", "write", "create", "unlink"))))
        for button in ("action_load_standard", "action_preview", "action_toml"):
            self.env.invalidate_all()
            with self.assertRaises(AccessError):
                getattr(self.exposure.with_user(self.ann), button)()

    def test_what_is_exported_means_to_the_gateway_what_was_imported(self):
        self.load(TYPED)
        action = self.exposure.with_user(self.manager).action_toml()
        exported = base64.b64decode(self.env[action["res_model"]].browse(action["res_id"]).download).decode()
        given, got = parse_policy("given", TYPED), parse_policy("got", exported)
        self.assertEqual((got.follow_relations, got.archived), (False, True))
        self.assertEqual(
            *({name: rule.model_dump() for name, rule in each.rules.items()} for each in (got, given))
        )

    def test_an_import_says_what_it_left_out(self):
        said = self.load(
            CONTACTS + 'fields = ["name", "nme"]\nwrite = "auto"\n[models."no.model"]\naccess = "read"'
        )
        self.assertRegex(said, "no.model, res.partner.nme.*only reads")

    def test_a_slip_that_would_widen_the_exposure_is_refused_whole(self):
        for text, words in (
            (CONTACTS + 'hide = ["emial"]', "Did you mean email"),
            ('extends = "standard"\n[models."res.partners"]\naccess = "none"', "Did you mean res.partner"),
            (CONTACTS + "limit = 101", "less than or equal to 100"),
            ("[models", "not valid TOML"),
            ('[models."ir.config_parameter"]\naccess = "read"', "never sent"),
        ):
            with self.assertRaisesRegex(UserError, words), self.env.cr.savepoint():
                self.load(text)
        self.assertEqual(self.exposure.rule_ids.mapped("model"), ["res.partner"])

    def test_the_preset_adds_what_this_odoo_has_and_widens_no_rule(self):
        self.load(CONTACTS + 'hide = ["vat"]')
        self.exposure.with_user(self.manager).action_load_standard()
        rules = self.exposure._policy().rules
        self.assertEqual(set(rules), {name for name in load_policy("standard").rules if name in self.env})
        self.assertEqual((rules["res.partner"].hide, rules["res.users"].fields), (["vat"], ["login", "name"]))

    def test_a_rule_takes_only_its_own_fields_and_a_limit_under_the_ceiling(self):
        foreign = self.env["ir.model.fields"]._get("res.country", "code")
        for values in ({"row_limit": 101}, {"row_limit": -1}, {"hidden_field_ids": foreign.ids}):
            with self.assertRaises(ValidationError):
                self.exposure.rule_ids.with_user(self.manager).write(values)

    def test_the_preview_judges_every_field_whatever_the_managers_own_rights(self):
        others = (f'[models."{name}"]\naccess = "read"\n' for name in ("res.users", "ir.actions.server"))
        self.load(CONTACTS + 'hide = ["email"]\n' + "".join(others))
        self.exposure.with_user(self.manager).action_preview()
        rows = self.env["odoogate.exposure.verdict"].with_user(self.manager).search([])
        leaves = {f"{row.model}.{row.field}": row.leaves for row in rows}
        expected = {
            "res.partner.name": "yes",
            "res.partner.email": "no",
            "res.partner.email_normalized": "no",
            "res.partner.image_1920": "never",
            "res.users.password": "never",
            "ir.actions.server.code": "yes",  # a field that only administrators have
        }
        self.assertEqual({name: leaves[name] for name in expected}, expected)

    def test_answers_obey_the_row_limit_hidden_fields_and_secrets(self):
        self.load(TYPED.replace('["login", "name"]', '["*", "password"]'))
        calls = [
            (
                "odoo_search_read",
                {"model": "res.partner", "domain": [["name", "like", "Zephyr"]], "limit": 100},
            ),
            ("odoo_search_read", {"model": "res.partner", "domain": [["vat", "like", "1"]]}),
            ("odoo_search_read", {"model": "res.partner", "fields": ["country_id.name"]}),
            ("odoo_search_read", {"model": "res.users", "fields": ["password"]}),
        ]
        with self.model_that(*calls, "Done."):
            rows = self.ask(self.admin, "Everything").call_ids.sorted("id")
        self.assertEqual(
            [(row.outcome, row.row_count) for row in rows], [("OK", 2)] + [("NOT_EXPOSED", 0)] * 3
        )
