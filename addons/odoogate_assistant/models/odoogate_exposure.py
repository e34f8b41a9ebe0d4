import asyncio
from typing import Any, Self

import tomli_w
from odoo import Command, api, fields, models
from odoo.exceptions import UserError

from odoogate.errors import GateError
from odoogate.policy.grants import granted_methods
from odoogate.policy.rules import EVERY_FIELD, Policy, load_policy, parse_policy
from odoogate.policy.slips import find_slips, refuse_slips

from ..gateway.schemas import AllSchemas

NAME = "exposure"


class OdoogateExposure(models.Model):
    """One record for the whole database."""

    _name = "odoogate.exposure"
    _description = "Assistant Exposure"

    follow_relations = fields.Boolean(default=True, help="Lets a question go from one model to another.")
    archived = fields.Boolean("Archived Records", help="Lets a question ask for archived records.")
    rule_ids = fields.One2many("odoogate.exposure.rule", "exposure_id", "Models")

    def _compute_display_name(self) -> None:
        self.display_name = self.env._("Exposure")

    @api.model
    def _current(self) -> Self:
        return self.env.ref("odoogate_assistant.exposure")

    def _policy(self) -> Policy:
        rules = {rule.model: rule._rule() for rule in self.rule_ids if rule.model in self.env}
        return Policy(NAME, self.follow_relations, self.archived, rules=rules)

    def _as_toml(self) -> str:
        policy = self._policy()
        rules = {
            model: {"access": rule.access} | rule.model_dump(exclude_defaults=True)
            for model, rule in policy.rules.items()
        }
        options = {"follow_relations": policy.follow_relations, "archived": policy.archived}
        return tomli_w.dumps(options | {"models": rules})

    def _import(self, text: str) -> list[str]:
        """Replaces the exposure, and says what of the text was left out."""
        try:
            policy = parse_policy(NAME, text)
            refuse_slips(policy, asyncio.run(find_slips(policy, AllSchemas(self.env))))
        except GateError as error:
            raise UserError(error.message) from None
        self.rule_ids.unlink()
        self.write({"follow_relations": policy.follow_relations, "archived": policy.archived})
        self._add(policy)
        return self._left_out(policy)

    def _add(self, policy: Policy) -> None:
        listed = set(self.rule_ids.mapped("model"))
        self.rule_ids = [
            Command.create(self.rule_ids._values(model, rule))
            for model, rule in policy.rules.items()
            if model in self.env and model not in listed
        ]

    def _left_out(self, policy: Policy) -> list[str]:
        absent = [model for model in policy.rules if model not in self.env] + [
            f"{model}.{name}"
            for model, rule in policy.typed.items()
            for name in rule.fields
            if model in self.env and name not in (EVERY_FIELD, *self.env[model]._fields)
        ]
        remarks = [self.env._("Not in this Odoo: %s.", ", ".join(absent))] if absent else []
        if granted_methods(policy):
            remarks.append(self.env._("The grants to change data were left out: the assistant only reads."))
        return remarks

    def action_load_standard(self) -> None:
        """What a manager has already said about a model stays, so this never widens it."""
        self._add(load_policy("standard"))

    def action_preview(self) -> dict[str, Any]:
        return self.env["odoogate.exposure.verdict"]._open(self._policy())

    def action_toml(self) -> dict[str, Any]:
        wizard = self.env["odoogate.exposure.toml"].create({"text": self._as_toml()})
        return wizard._get_records_action(name=self.env._("Import or Export"), target="new")
