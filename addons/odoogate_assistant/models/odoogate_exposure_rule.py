from typing import Any

from odoo import Command, api, fields, models
from odoo.exceptions import ValidationError

from odoogate import limits
from odoogate.policy.rules import EVERY_FIELD, Rule
from odoogate.policy.secrets import is_secret_model


class OdoogateExposureRule(models.Model):
    _name = "odoogate.exposure.rule"
    _description = "Assistant Exposure of a Model"
    _order = "model"
    _rec_name = "model"

    exposure_id = fields.Many2one("odoogate.exposure", required=True, index=True, ondelete="cascade")
    model_id = fields.Many2one("ir.model", required=True, ondelete="cascade")
    model = fields.Char("Technical Name", related="model_id.model", store=True)
    access = fields.Selection(
        [("read", "Read"), ("names", "Names only"), ("none", "Nothing")], required=True, default="read"
    )
    # A flag, since an empty list that meant "all" would widen when its last field is uninstalled.
    all_fields = fields.Boolean(default=True)
    field_ids = fields.Many2many(
        "ir.model.fields",
        "odoogate_exposure_rule_listed_rel",
        string="Listed Fields",
        help="Without All Fields, only these leave. With it, a listed copy of a hidden field leaves too.",
    )
    hidden_field_ids = fields.Many2many(
        "ir.model.fields", "odoogate_exposure_rule_hidden_rel", string="Hidden Fields"
    )
    row_limit = fields.Integer(help="The most records or groups in one result, from 1 to 100. 0 sets none.")

    _model_unique = models.Constraint("UNIQUE(model_id)", "A model can be listed only once.")

    @api.constrains("row_limit")
    def _check_row_limit(self) -> None:
        if any(not 0 <= rule.row_limit <= limits.ROWS for rule in self):
            raise ValidationError(self.env._("A row limit is at most %s, and not negative.", limits.ROWS))

    @api.constrains("model_id", "access")
    def _check_model(self) -> None:
        for rule in self:
            if rule.access != "none" and is_secret_model(rule.model):
                raise ValidationError(self.env._("%s holds secrets, and is never sent.", rule.model))

    @api.constrains("model_id", "field_ids", "hidden_field_ids")
    def _check_fields(self) -> None:
        for rule in self:
            for field in rule.field_ids | rule.hidden_field_ids:
                if field.model_id != rule.model_id:
                    raise ValidationError(
                        self.env._(
                            "%(field)s is not a field of %(model)s.", field=field.name, model=rule.model
                        )
                    )

    def _rule(self) -> Rule:
        return Rule(
            access=self.access,
            fields=[EVERY_FIELD] * self.all_fields + sorted(self.field_ids.mapped("name")),
            hide=sorted(self.hidden_field_ids.mapped("name")),
            limit=self.row_limit or None,
        )

    @api.model
    def _values(self, model: str, rule: Rule) -> dict[str, Any]:
        def among(names: list[str]) -> list[Any]:
            found = self.env["ir.model.fields"].search([("model", "=", model), ("name", "in", names)])
            return [Command.set(found.ids)]

        return {
            "model_id": self.env["ir.model"]._get_id(model),
            "access": rule.access,
            "all_fields": EVERY_FIELD in rule.fields,
            "field_ids": among(rule.fields),
            "hidden_field_ids": among(rule.hide),
            "row_limit": rule.limit or 0,
        }
