"""Which numbers are money, and in which currency."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from odoogate.odoo.identity import Currency
from odoogate.odoo.reader import Link
from odoogate.odoo.schema import Field, Model
from odoogate.query.scope import Scope
from odoogate.query.table import Money

# Odoo gives no hint that a plain float is money.
_MONEY_WORDS = re.compile(
    r"(^|_)(price|amount|costs?|revenue|margin|subtotal|fees?|salary|wage|budget|commission|(credit|debit)_limit"
    r"|(untaxed|purchase|sale)_total|(inventory|stock)_value)(_|$)"
)
_OTHER_WORDS = re.compile(
    r"(^|_)(percent(age)?|pct|rate|ratio|factor|qty|quantity|hours|days|count|unit_amount)(_|$)"
)
_NOT_MONEY = frozenset({"account.tax", "account.payment.term.line"})  # their amounts are mostly percentages
_COSTS = ("standard_price", "avg_cost")
# Depending on the version, these convert amounts to the current company's currency, whatever currency
# they name. Read as one company, that company's amounts are in its own currency on every version.
_CONVERTING = frozenset({"account.invoice.report", "sale.report", "purchase.report"})
_FINEST = 6


@dataclass(frozen=True)
class Pricing:
    """`source` links to a currency or to a company. With neither, it is the current company's."""

    source: Field | None
    converted: bool = False
    exact: bool = False  # a unit price can be finer than its currency

    def currency(self, scope: Scope, link: Link | None) -> Currency | None:
        if self.source and self.source.relation == "res.currency":
            return scope.identity.currencies.get(link.id) if link else None
        companies = (
            [company for company in scope.identity.companies if company.id == link.id]
            if link
            else scope.companies
        )
        return companies[0].currency if companies else None

    def money(self, amount: Decimal, currency: Currency | None, *, rounded: bool = False) -> Money:
        places = currency.decimals if currency else 2
        if self.exact and not rounded:
            finest = round(amount, _FINEST).normalize().as_tuple().exponent
            places = max(places, -int(finest))
        return Money(
            amount.quantize(Decimal(10) ** -places, ROUND_HALF_UP) + 0, currency.code if currency else None
        )


def pricing(model: Model, field: Field) -> Pricing | None:
    if field.type != "monetary" and not _money_by_meaning(model, field):
        return None
    if model.name in _CONVERTING and not field.name.endswith("_currency"):
        return Pricing(model.company_field, converted=True)
    if field.type == "monetary":
        return Pricing(_simplest(model, model.first(field.currency_field or "currency_id")))
    if field.per_company:
        return Pricing(None, exact=True)
    names = (*(["cost_currency_id"] if field.name in _COSTS else []), "currency_id", "x_currency_id")
    source = _simplest(model, model.first(*names)) or model.company_field
    return Pricing(source, exact=True) if source else None


def note_comparison(scope: Scope, model: Model, field: Field) -> None:
    if pricing(model, field) and sum(currency.active for currency in scope.identity.currencies.values()) > 1:
        scope.note(f"{field.name} is compared as a bare number, whatever its currency")


def note_company(scope: Scope, field: Field) -> None:
    if field.per_company and len(scope.companies) > 1:
        scope.note(f"{field.name} differs by company; this is for {scope.companies[0].name}")


def _money_by_meaning(model: Model, field: Field) -> bool:
    if field.type != "float" or model.name in _NOT_MONEY:
        return False
    return bool(_MONEY_WORDS.search(field.name)) and not _OTHER_WORDS.search(field.name)


def _simplest(model: Model, currency: Field | None) -> Field | None:
    """A currency that is only the company's is not stored, but the company is, and Odoo can group by it."""
    if currency is None or currency.relation != "res.currency":
        return None
    owner = model.company_field
    of_company = owner and (
        currency.related == (owner.name, "currency_id") or currency.name == "company_currency"
    )
    return owner if of_company and not currency.stored else currency
