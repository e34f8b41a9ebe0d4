"""The one decision: may this model, or this field of it, leave? Each answer has its reason."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from odoogate.odoo.schema import TEXT, Field, Model, Schemas
from odoogate.policy.rules import EVERY_FIELD, Policy, Rule
from odoogate.policy.secrets import is_secret_model, why_secret
from odoogate.tasks import together

_NAMES = ("name", "x_name", "display_name")
_CLOSED = Rule()
# What stock Odoo builds a display_name from besides the name. Up to 16, fields_get does not say.
_LABEL_PARTS = {
    "account.account": ("code",),
    "account.move": ("ref",),
    "account.move.line": ("ref", "move_id.name", "move_id.ref", "product_id.display_name"),
    "product.product": ("default_code",),
    "product.template": ("default_code",),
    "res.partner": ("parent_id", "company_name"),
    "res.partner.bank": ("acc_number",),
    "sale.order.line": ("order_id.name", "order_partner_id.ref"),
}

# Text that stock Odoo computes from other fields without saying so.
_UNDECLARED = {
    ("product.product", "code"): ("default_code",),
    ("product.product", "partner_ref"): ("default_code",),
}


@dataclass(frozen=True)
class Decision:
    allowed: bool
    reason: str
    secret: bool = False  # no policy can change it

    def __bool__(self) -> bool:
        return self.allowed

    @property
    def verdict(self) -> str:
        return "yes" if self.allowed else "never" if self.secret else "no"


_Trail = frozenset[tuple[str, str]]


class Exposure:
    """A policy, applied to the fields that one user has."""

    def __init__(self, policy: Policy, session: Schemas) -> None:
        self.policy = policy
        self._session = session
        self._ceiling = Exposure(policy.ceiling, session) if policy.ceiling else None
        # Decisions go when the schema that they were made on does.
        self._decided: WeakKeyDictionary[Model, dict[str, Decision]] = WeakKeyDictionary()
        self._labels: WeakKeyDictionary[Model, Field | None] = WeakKeyDictionary()

    def rule(self, model: str) -> Rule:
        return _CLOSED if is_secret_model(model) else self.policy.rules.get(model, _CLOSED)

    def models(self) -> list[str]:
        return sorted(name for name in self.policy.rules if self.model(name))

    def model(self, name: str) -> Decision:
        if is_secret_model(name):
            return Decision(False, "models that hold secrets are never sent", secret=True)
        if name not in self.policy.rules:
            return Decision(False, f"the policy does not name {name}")
        access = self.rule(name).access
        return Decision(access != "none", f'the policy gives {name} access = "{access}"')

    async def field(self, model: Model, name: str) -> Decision:
        """The test for reading, filtering, sorting, grouping, measuring and suggesting alike."""
        decided = self._decided.setdefault(model, {})
        if name not in decided:
            own = await self._decide(model, name, frozenset())
            decided[name] = own and await self._ceiling.field(model, name) if self._ceiling else own
        return decided[name]

    async def usable(self, model: Model) -> list[Field]:
        decided = self._decided.setdefault(model, {})
        await together(self.field(model, name) for name in model.fields if name not in decided)
        return [field for name, field in model.fields.items() if decided[name]]

    async def label(self, model: Model) -> Field | None:
        """The fullest name of a record that gives away no hidden field."""
        if model not in self._labels:
            own = await self._choose_label(model)
            other = await self._ceiling.label(model) if self._ceiling else own
            self._labels[model] = own if own is other else own and other and model.name_field
        return self._labels[model]

    async def _choose_label(self, model: Model) -> Field | None:
        plain = model.name_field
        if not self.model(model.name) or (plain and not await self.field(model, plain.name)):
            return None
        display, full = model.first("display_name"), model.first("complete_name")
        parts_known = model.name in _LABEL_PARTS or not plain or not self.rule(model.name).restricts
        if display and parts_known and await self.field(model, "display_name"):
            paths = (*display.depends, *_LABEL_PARTS.get(model.name, ()))
            if not await self._withheld(model, display, paths, frozenset()):
                return display
        if full and full.type in TEXT and await self.field(model, full.name):
            return full
        return plain

    async def _decide(self, model: Model, name: str, trail: _Trail) -> Decision:
        field = model.fields.get(name)
        if field is None:
            return Decision(False, f"this Odoo user has no field {name} on {model.name}")
        own = self._by_rule(model.name, name, field.type)
        if not own or (model.name, name) in trail:
            return own
        listed = name in self.rule(model.name).fields
        if field.type.startswith("properties") or (field.type == "json" and not listed):
            return Decision(False, "a structured field can hold other records' data")
        source = await self._withheld(model, field, _sources(model, field), trail | {(model.name, name)})
        if source is None:
            return own
        path, decision = source
        if decision.secret:
            return Decision(False, f"it is derived from {path}, and {decision.reason}", secret=True)
        if listed or name in _NAMES:
            return own
        return Decision(False, f"it is derived from {path}, and {decision.reason}")

    def _by_rule(self, model: str, name: str, kind: str) -> Decision:
        """All that can be said without knowing what the field is computed from."""
        rule, opened = self.rule(model), self.model(model)
        if reason := why_secret(model, name, kind):
            return Decision(False, reason, secret=True)
        if not opened or name == "id":
            return opened
        if name in rule.hide:
            return Decision(False, f"the policy hides {model}.{name}")
        if rule.access == "names":
            return Decision(name in _NAMES, f"{opened.reason}, which is id and name only")
        if name in rule.fields:
            return Decision(True, f"the policy lists {name} among the fields of {model}")
        if EVERY_FIELD in rule.fields or (name == "display_name" and set(_NAMES) & set(rule.fields)):
            return opened
        return Decision(False, f"the policy lists the fields of {model}, and {name} is not one")

    async def _withheld(
        self, model: Model, field: Field, paths: tuple[str, ...], trail: _Trail
    ) -> tuple[str, Decision] | None:
        """The path that keeps `field` in, if any. A secret one comes first: it cannot be re-admitted."""
        refusals = [(path, await self._along(model, field, path.split("."), trail)) for path in paths]
        refusals = [(path, decision) for path, decision in refusals if not decision]
        return max(refusals, key=lambda refusal: refusal[1].secret, default=None)

    async def _along(self, model: Model, copy: Field, path: list[str], trail: _Trail) -> Decision:
        name, *rest = path
        step = model.fields.get(name)
        if step is None:  # a field of other users, or of other versions: only its name can be judged
            return self._by_rule(model.name, path[-1], copy.type)
        if step.type == "binary" and not copy.related:
            return Decision(False, "it describes a file")
        decision = await self._decide(model, name, trail)
        if not rest:
            return decision
        if step.relation in self.policy.rules and self.model(step.relation):
            onward = await self._along(await self._session.model(step.relation), copy, rest, trail)
        else:
            onward = self._beyond(step.relation, path[-1], copy)
        return onward if decision or onward.secret else decision

    def _beyond(self, model: str, name: str, copy: Field) -> Decision:
        """A copy from a model that is not exposed."""
        decision = self._by_rule(model, name, copy.type)
        # Where the policy is silent on that model, a record keeps its states, its links, and the
        # numbers and dates that Odoo merely stores on a parent record.
        harmless = (
            copy.type == "selection" or bool(copy.relation) or (copy.delegated and copy.type not in TEXT)
        )
        if harmless and not decision.secret and model not in self.policy.rules:
            return Decision(True, decision.reason)
        return decision


def _sources(model: Model, field: Field) -> tuple[str, ...]:
    """The paths whose values a field gives away: what it copies, or for text, what it is computed from."""
    if undeclared := _UNDECLARED.get((model.name, field.name)):
        return undeclared
    if field.related:
        return (".".join(field.related),)
    return field.depends if field.type in {*TEXT, "json"} and field.name not in _NAMES else ()
