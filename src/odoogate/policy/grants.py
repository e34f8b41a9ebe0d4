"""What may be changed, and with whose consent. Each refusal has its reason."""

import re

from odoogate.errors import Code, GateError, did_you_mean, near, quoted
from odoogate.odoo.schema import Field, Model
from odoogate.odoo.session import Session
from odoogate.policy.exposure import Decision, Exposure
from odoogate.policy.rules import Policy
from odoogate.policy.secrets import is_secret_model

ATTACHMENTS = "ir.attachment"
EDITS = {"create": "create", "write": "write", "unlink": "delete"}  # a method, and its key in the policy

_PROTECTED = re.compile(
    r"""
      ir\..* | base[._].* | res\.(users|groups|config).* | change\.password\..* | auth[._].* | portal\..*
    | mail\..* | discuss\..* | sms\..* | snailmail\..* | website\.page   # messages, and templates
    """,
    re.VERBOSE,
)
# Every model has these. They read or write any field, or send anything, so granting one would grant all.
_GENERAL_METHODS = re.compile(
    r"""
      _.* | web_.* | search.* | (formatted_)?read(_.*)? | name_.* | copy(_.*)? | (export|import)_data | load
    | onchange(_batch)? | (update|get)_field_translations | default_get | fields_.* | hierarchy_read
    | get_(views?|metadata|external_id|xml_id|(portal|share|mail|base)_url)
    | mapped | filtered.* | sorted | grouped | browse | sudo | with_.* | update | new | fetch
    | message_.* | activity_.* | signup_.* | toggle_active
    """,
    re.VERBOSE,
)
_KEPT_BY_ODOO = frozenset({"id", "display_name", "create_uid", "create_date", "write_uid", "write_date"})
# A preset lists both names. Where Odoo has the second, the first means something else: the amount in the
# company's currency, and when work really began.
_RENAMED = {
    ("hr.expense", "total_amount"): "total_amount_currency",
    ("mrp.production", "date_start"): "date_planned_start",
}


def is_protected(model: str) -> bool:
    return bool(_PROTECTED.fullmatch(model)) or is_secret_model(model)


def grants(policy: Policy, model: str) -> dict[str, str]:
    """How each granted method of a model runs: "auto", "drafts", "approve" or "read"."""
    rule = policy.rules.get(model)
    if rule is None or rule.access == "none" or is_protected(model):
        return {}
    edits = {method: getattr(rule, key) for method, key in EDITS.items() if getattr(rule, key) != "no"}
    attaching = policy.rules.get(ATTACHMENTS)
    attach = (
        {"attach": attaching.create} if attaching and attaching.create != "no" and "write" in edits else {}
    )
    actions = {name: how for name, how in rule.actions.items() if name not in (*EDITS, "attach")}
    return {**edits, **attach, **actions}


def granted_methods(policy: Policy) -> set[str]:
    return {method for model in policy.rules for method in grants(policy, model)}


def require_grant(policy: Policy, model: str, method: str, *, known: bool) -> str:
    """`known` says that odoogate has its own checks for the method."""
    if is_protected(model):
        advice = " Use odoo_attach_file." if model == ATTACHMENTS else ""
        advice += (
            " Use the message_post or activity actions of the record." if model.startswith("mail.") else ""
        )
        raise GateError(
            Code.NOT_EXPOSED, f"{model} can never be changed through odoogate, whatever the policy.{advice}"
        )
    if not known and _GENERAL_METHODS.fullmatch(method):
        raise GateError(
            Code.NOT_EXPOSED, f"{quoted(method)} could reach any field, so no policy can grant it."
        )
    granted = grants(policy, model)
    if method in granted:
        return granted[method]
    if method == "attach":
        raise GateError(
            Code.NOT_EXPOSED,
            f"attaching needs the policy to grant create on {ATTACHMENTS} and write on {model}.",
        )
    offer = f" It grants: {', '.join(granted)}." if granted else ""
    hint = did_you_mean(near(method, granted, 0.7))
    raise GateError(Code.NOT_EXPOSED, f"the policy does not grant {quoted(method)} on {model}.{hint}{offer}")


async def writable(exposure: Exposure, session: Session, model: Model, field: Field) -> Decision:
    """For a field that the exposure already allows."""
    if "state" in (field.name, *field.related[-1:]):
        return Decision(False, "only an action changes a record's state")
    if field.derived or field.name in _KEPT_BY_ODOO:
        return Decision(False, "Odoo computes it")
    if (meant := _RENAMED.get((model.name, field.name))) in model.fields:
        return Decision(False, f"this Odoo takes it as {meant}")
    if await _reaches_protected(session, model, field):
        return Decision(False, "it would change users, rights, settings, messages or attachments")
    if field.name not in exposure.rule(model.name).writable:
        return Decision(False, "the policy does not list it as writable")
    return Decision(True, f"the policy lists it as writable on {model.name}")


async def _reaches_protected(session: Session, model: Model, field: Field) -> bool:
    # Naming a user changes nothing of theirs, but a company's users are those users' companies.
    names_users = field.relation == "res.users" and field.type != "one2many" and model.name != "res.company"
    if field.type in ("reference", "many2one_reference") or (
        is_protected(field.relation) and not names_users
    ):
        return True
    for name in field.related[:-1]:  # writing a copy writes the original
        link = model.fields.get(name)
        if link is None or is_protected(link.relation):
            return True
        model = await session.model(link.relation)
    # The contact behind a copy could be a user's, whose e-mail is where a new password goes.
    return model.name == "res.partner" and field.related[-1:] == ("email",)
