"""The bookkeeper's rules: no bill twice, and no document posted at a total other than the one meant."""

import re
from decimal import Decimal
from typing import Any

from odoogate.changes.change import Change
from odoogate.changes.records import Target, fetch, names
from odoogate.changes.request import fingerprint
from odoogate.errors import Code, GateError
from odoogate.odoo.domains import Domain, all_of, leaf
from odoogate.query.values import literal_pattern

_ALIKE = {
    "in_invoice": ["in_invoice", "in_receipt"],
    "in_receipt": ["in_invoice", "in_receipt"],
    "in_refund": ["in_refund"],
}


def tax_use(model: str, record: dict[str, Any]) -> dict[str, Domain]:
    """A sales tax and a purchase tax often share a name."""
    kind = {"sale.order": "out", "purchase.order": "in"}.get(model) or str(record.get("move_type")).partition(
        "_"
    )[0]
    use = {"out": "sale", "in": "purchase"}.get(kind)
    return {"account.tax": leaf("type_tax_use", "=", use)} if use else {}


def bill_locks(change: Change, record: dict[str, Any]) -> list[str]:
    reference = _reference(change, record)
    return [f"bill {fingerprint(change.step.company, reference)}"] if reference else []


async def refuse_duplicate(change: Change, own: int | str, record: dict[str, Any]) -> None:
    """`record` is the bill as it will be. Only a person, asked through `again`, can let a twin through."""
    reference, job, step = _reference(change, record), change.job, change.step
    if not reference:
        return
    vendor = await _vendor(change, record["partner_id"])
    twins = [twin for twin in await _on_file(change, record["move_type"], vendor, reference) if twin != own]
    in_plan = (
        job.bills.setdefault(fingerprint(step.company, _ALIKE[record["move_type"]], vendor, reference), own)
        != own
    )
    named = (
        list((await names(change.scope, "account.move", twins)).values())
        + ["an earlier step's bill"] * in_plan
    )
    if job.again and job.planning:
        step.facts["twins"] = sorted({*step.facts.get("twins", ()), *twins})
        change.warnings += [f"DUPLICATE: same vendor and reference as {', '.join(named)}"] * bool(named)
    accepted = {
        *step.facts.get("twins", ()),
        *(id_ for each in job.steps for id_ in each.records if job.again),
    }
    if set(twins) - accepted or (in_plan and not job.again):
        raise GateError(
            Code.DUPLICATE,
            f"{', '.join(named)} has the same vendor and reference. Use that bill. "
            "If this really is another one, "
            "repeat the call with again, and a person will decide.",
        )


async def refuse_wrong_total(change: Change, target: Target) -> None:
    total, job = change.total(target), change.job
    if total is None:
        return
    estimated = not isinstance(target.ref, int)
    expected = await _expected(change, target)
    if expected is not None and abs(total.amount - expected) > (
        _rounding(change, target) if estimated else 0
    ):
        raise GateError(Code.INVALID_INPUT, f"{target.name}: {await mismatch(change, target, expected)}")
    # The person approved an estimate, so the real total must be that one.
    if estimated and job.planning:
        change.step.facts["previewed"] = str(total.amount)
    elif (previewed := change.step.facts.get("previewed")) and abs(
        total.amount - Decimal(previewed)
    ) > _rounding(change, target):
        raise GateError(
            Code.INVALID_INPUT, f"{target.name}: its total is not the {previewed} that was previewed."
        )


async def open_total(change: Change, target: Target) -> list[str]:
    """For the preview of a step that commits to a total which only the earlier steps will settle."""
    if change.total(target) is not None:
        return []
    expected = await _expected(change, target)
    if expected is None:
        return [f"The total of {target.name} is NOT KNOWN yet: it is whatever the earlier steps leave."]
    return [f"Only if the total of {target.name} comes to {change.money(target, expected)}."]


async def _expected(change: Change, target: Target) -> Decimal | None:
    for given in (change.step.expected_total, target.record.get("expected_total")):
        if given is not None:
            return Decimal(given)
    desk = change.job.desk
    stored = isinstance(target.ref, int)
    return await desk.store.expected(desk.server, change.model.name, target.id) if stored else None


async def mismatch(change: Change, target: Target, expected: Decimal) -> str:
    shown = await change.scope.exposure.field(change.model, "amount_total")
    total = f"is {change.total(target)}, not" if shown else "is not"
    return (
        f"the total {total} the expected {change.money(target, expected)}, "
        "so it cannot be posted or confirmed as "
        "it is. Correct its lines; a price may have been entered with its tax."
    )


def _rounding(change: Change, target: Target) -> Decimal:
    """By how much a sum of rounded lines can differ from a rounded sum."""
    smallest = Decimal(1).scaleb(int(change.money(target, 0).amount.as_tuple().exponent))
    return smallest * (len(target.lines) // 2)


def _reference(change: Change, record: dict[str, Any]) -> str:
    is_bill = (
        change.model.name == "account.move" and record.get("move_type") in _ALIKE and record.get("partner_id")
    )
    return _folded(record.get("ref")) if is_bill and record.get("state") != "cancel" else ""


def _folded(reference: Any) -> str:
    return re.sub(r"\s", "", reference or "").lower()


async def _vendor(change: Change, partner: Any) -> Any:
    """A contact's bills are their company's."""
    if not isinstance(partner, int):
        return partner
    found = await fetch(
        change.scope, await change.scope.session.model("res.partner"), [partner], ["commercial_partner_id"]
    )
    return found.get(partner, {}).get("commercial_partner_id") or partner


async def _on_file(change: Change, move_type: str, vendor: Any, reference: str) -> list[int]:
    if not isinstance(vendor, int):
        return []
    # Narrowed by the characters whose case every database knows, and then compared here.
    pattern = "%".join(literal_pattern(char) for char in reference[:40] if char.isascii())
    domain = all_of(
        leaf("move_type", "in", _ALIKE[move_type]),
        leaf("commercial_partner_id", "=", vendor),
        leaf("company_id", "=", change.step.company),
        leaf("state", "!=", "cancel"),
        leaf("ref", "=ilike", f"%{pattern}%"),
    )
    ids = await change.scope.reader.working.ids("account.move", domain, 100_000)
    bills = await fetch(change.scope, change.model, ids, ["ref"])
    return [id_ for id_, bill in bills.items() if _folded(bill["ref"]) == reference]
