"""Which numbers are money, and in which currency."""

import re
from dataclasses import dataclass
from decimal import Decimal

from odoogate.odoo.identity import Currency
from odoogate.odoo.schema import Field, Model
from odoogate.odoo.selection import Link
from odoogate.query.cells import to_places
from odoogate.query.scope import Scope
from odoogate.query.table import Money

# Odoo gives no hint that a plain float is money.
_MONEY_WORDS = re.compile(
    r"(^|_)(price|amount|costs?|revenue|margin|subtotal|fees?|salary|wage|budget|commission|invoiced"
    r"|(credit|debit)_limit|(untaxed|purchase|sale)_total|(inventory|stock|coin)_value)(_|$)"
)
_OTHER_WORDS = re.compile(
    r"(^|_)(percent(age)?|pct|rate|ratio|factor|share|qty|quantity|hours|days|count|unit_amount"
    r"|margin_(top|bottom|left|right)|price_(discount|markup)|deductible_amount|amount_param"
    r"|fees_(dom|int)_var)(_|$)"
)
_PAY_RATE = re.compile(r"(^|_)(hour(ly)?|day|daily|nightly|billing|pay|labou?r)_rate(_\d+)?$")
_ALSO_MONEY = {
    "account.account": ("current_balance",),
    "account.bank.statement.cashbox": ("total",),
    "hr.expense": ("unit_amount",),
    "product.product": ("value_svl",),
    "stock.avco.report": ("value", "added_value", "total_value", "avco_value"),
}
# Their amounts are mostly percentages, or days.
_NOT_MONEY = frozenset({
    "account.tax", "account.tax.template", "account.payment.term.line", "account.reconcile.model.line",
    "hr.leave.allocation",
})  # fmt: skip
# Odoo computes these for the current company and in its currency, whichever company the record is of.
_COMPUTED_PER_COMPANY = ("credit", "debit", "credit_to_invoice", "current_balance", "value_svl")
_ALSO_IN_CURRENT = {"account.analytic.account": ("balance",), "res.partner": ("total_invoiced",)}
_IN_OWNERS = {"hr.expense": ("price_unit",)}  # in the company's currency, though the record has another
# Depending on the version, these convert amounts to the current company's currency, whatever currency
# they name. Read as one company, that company's amounts are in its own currency on every version.
_CONVERTING = frozenset({"account.invoice.report", "sale.report", "purchase.report"})
_AT_CURRENT_COST = frozenset({("stock.quant", "value")})  # on 14, whichever company holds the stock
_FINEST = 6
_DIGITS = 4  # an average of small unit prices keeps this many significant digits


@dataclass(frozen=True)
class Pricing:
    """`source` links to a currency or to a company. Without it, only `current` tells the currency."""

    source: Field | None
    current: bool = False  # the amount is the current company's
    converted: bool = False
    exact: bool = False  # a unit price can be finer than its currency

    def currency(self, scope: Scope, link: Link | None) -> Currency | None:
        if self.source and self.source.relation == "res.currency":
            return scope.identity.currencies.get(link.id) if link else None
        if link:
            return next((each.currency for each in scope.identity.companies if each.id == link.id), None)
        return scope.companies[0].currency if self.source or self.current or self.converted else None

    def money(self, amount: Decimal, currency: Currency | None, *, rounded: bool = False) -> Money:
        places = currency.decimals if currency else 2
        if self.exact:
            finest = -int(to_places(amount, _FINEST).normalize().as_tuple().exponent)
            places = max(places, min(finest, _DIGITS - 1 - amount.adjusted()) if rounded else finest)
        return Money(to_places(amount, places) + 0, currency.code if currency else None)


def is_money(model: Model, field: Field) -> bool:
    if field.type != "float" or model.name in _NOT_MONEY:
        return field.type == "monetary"
    by_name = _MONEY_WORDS.search(field.name) and not _OTHER_WORDS.search(field.name)
    return bool(by_name or _PAY_RATE.search(field.name)) or field.name in _ALSO_MONEY.get(model.name, ())


def pricing(model: Model, field: Field) -> Pricing | None:
    """None also for a float that is money, where the record says nothing of its currency."""
    if not is_money(model, field):
        return None
    converting = model.name in _CONVERTING and not field.name.endswith("_currency")
    if converting or (model.name, field.name) in _AT_CURRENT_COST:
        return Pricing(model.company_field, converted=True)
    if _differs_by_company(field) or field.name in _ALSO_IN_CURRENT.get(model.name, ()):
        return Pricing(None, current=True, exact=field.type == "float")
    if field.type == "monetary":
        return Pricing(_simplest(model, model.first(field.currency_field or "currency_id")))
    own = (
        None if field.name in _IN_OWNERS.get(model.name, ()) else model.first("currency_id", "x_currency_id")
    )
    source = _simplest(model, own) or model.company_field
    return Pricing(source, exact=True) if source else None


def note_comparison(scope: Scope, model: Model, field: Field) -> None:
    if pricing(model, field) and sum(currency.active for currency in scope.identity.currencies.values()) > 1:
        scope.note(f"{field.name} is compared as a bare number, whatever its currency")


def note_company(scope: Scope, field: Field) -> None:
    if _differs_by_company(field) and len(scope.companies) > 1:
        scope.note(f"{field.name} differs by company; this is for {scope.companies[0].name}")


def _differs_by_company(field: Field) -> bool:
    computed = field.name in _COMPUTED_PER_COMPANY or "product_variant_ids.standard_price" in field.depends
    return field.per_company or (computed and not field.stored)


def _simplest(model: Model, currency: Field | None) -> Field | None:
    """A currency that is only the company's is not stored, but the company is, and Odoo can group by it."""
    if currency is None or currency.relation != "res.currency":
        return None
    owner = model.company_field
    of_company = owner and (
        currency.related == (owner.name, "currency_id")
        or currency.name == "company_currency"
        or (currency.name == "company_currency_id" and currency.related[-2:] == (owner.name, "currency_id"))
    )
    return owner if of_company and not currency.stored else currency
