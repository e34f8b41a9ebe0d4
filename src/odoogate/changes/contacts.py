"""Changes that reach a contact: by its own fields, as a line, or by a field that Odoo copies onto it."""

from collections.abc import Mapping
from typing import Any

from odoogate.changes.records import fetch, names
from odoogate.changes.values import CHANGE
from odoogate.errors import Code, GateError
from odoogate.odoo.domains import leaf
from odoogate.odoo.schema import Model
from odoogate.query.scope import Scope

_CONTACTS = "res.partner"
# The link to the contact, and the fields that Odoo writes through to it though fields_get does not say so.
_COPIED = {
    "crm.lead": ("partner_id", {"email_from": "email", "phone": "phone"}),
    "hr.employee": ("work_contact_id", {"work_email": "email"}),
}


async def side_effects(
    scope: Scope, model: Model, values: Mapping[str, Any], record: Mapping[str, Any]
) -> list[str]:
    """What else writing `values` to `record` changes on a contact. A user's e-mail is refused."""
    if model.name == _CONTACTS and "email" in values and "id" in record:
        await _refuse_users_address(scope, record["id"])
    effects = await _copied(scope, model, values, record)
    for own in (model.fields[name] for name in values):
        if own.type == "one2many" and own.relation in (_CONTACTS, *_COPIED):
            line = await scope.session.model(own.relation)
            ids = [id_ for command, id_, _ in values[own.name] if command == CHANGE]
            stored = await fetch(scope, line, ids, [link for link, _ in _COPIED.values()])
            for _, id_, given in values[own.name]:
                known = stored.get(id_) or {str(own.inverse): record.get("id")}
                effects += await side_effects(scope, line, given or {}, known)
    return effects


async def _copied(
    scope: Scope, model: Model, values: Mapping[str, Any], record: Mapping[str, Any]
) -> list[str]:
    link, copies = _COPIED.get(model.name, ("", {}))
    given = {theirs: values[own] for own, theirs in copies.items() if own in values}
    contact = values.get(link, record.get(link))
    if not given or not contact:
        return []
    if isinstance(contact, dict):
        return [f"Odoo also writes this {name} to the contact of step {contact['$']}." for name in given]
    contacts = await scope.session.model(_CONTACTS)
    # A hidden value counts as different, or the answer would say whether a guess is right.
    exposed = [own.name for own in await scope.usable(contacts, given)]
    now = (await fetch(scope, contacts, [contact], exposed)).get(contact, {})
    differing = [name for name, value in given.items() if name not in now or now[name] != value]
    if "email" in differing:
        await _refuse_users_address(scope, contact)
    named = (await names(scope, _CONTACTS, [contact]))[contact]
    return [f"Odoo also writes this {name} to the contact {named}." for name in differing]


async def _refuse_users_address(scope: Scope, contact: int) -> None:
    # Whoever sets it can ask for the user's password reset. A user of another company may be hidden
    # from this one, but the contact still says that it has a user who is no guest.
    contacts = await scope.session.model(_CONTACTS)
    shared = (await fetch(scope, contacts, [contact], ["partner_share"])).get(contact, {})
    users = await scope.reader.with_archived.count("res.users", leaf("partner_id", "=", contact))
    if users or not shared.get("partner_share", True):
        named = (await names(scope, _CONTACTS, [contact]))[contact]
        raise GateError(Code.NOT_EXPOSED, f"{named} is an Odoo user, so their e-mail can never be changed.")
