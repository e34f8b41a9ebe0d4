"""Random aggregates equal a plain computation over the rows that the user reads from Odoo."""

import random
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from itertools import product
from zoneinfo import ZoneInfo

import pytest

from odoogate.query import buckets
from odoogate.query.table import HIDDEN, Money, Ref
from odoogate.query.tally import Grouping

USER, ZONE = "figures_dollar", ZoneInfo("Pacific/Auckland")
SHARED = (
    "id user_id partner_id company_id tag_ids "
    "partner_id.country_id partner_id.is_company partner_id.category_id"
)
MODELS = {  # keys, numbers (money first), dates, and fields to count
    "sale.order": (
        f"{SHARED} state currency_id client_order_ref require_signature",
        "amount_total currency_rate",
        "date_order validity_date",
        "partner_id user_id client_order_ref state",
    ),
    "crm.lead": (
        f"{SHARED} stage_id color priority",
        "expected_revenue color probability",
        "date_deadline date_closed",
        "partner_id stage_id color date_deadline",
    ),
}


def read(books, model):
    """Each record's plain values; a key has a list of them."""
    names = {name for part in MODELS[model] for name in part.split() if "." not in name}
    everyone = books.rows(
        "res.partner", [], ["country_id", "is_company", "category_id"], USER, active_test=False
    )
    partners = {row["id"]: row for row in everyone}
    codes = {row["id"]: row["currency_id"][1] for row in books.rows("res.company", [], ["currency_id"])}
    for row in books.rows(model, [], sorted(names), USER):
        record = {name: plain(name, row[name]) for name in names}
        for name in ("country_id", "is_company", "category_id"):
            found = partners.get(record["partner_id"])
            record[f"partner_id.{name}"] = (
                plain(name, found[name]) if found else HIDDEN if row["partner_id"] else None
            )
        own = row["currency_id"][1] if "currency_id" in row else codes.get(record["company_id"], "USD")
        yield record | {"currency": own}


def plain(name, value):
    if name in ("tag_ids", "category_id"):
        return value or None
    if isinstance(value, list):
        return value[0]
    if "date" in name and value:
        moment = datetime.fromisoformat(value).replace(tzinfo=UTC)
        return moment.astimezone(ZONE) if " " in value else moment.date()
    if name in ("is_company", "require_signature"):
        return value
    return None if value is False or value == "" else value


def keys_of(record, key):
    name, _, period = key.partition(":")
    value = record[name]
    if not (period and value):
        return value if isinstance(value, list) else [value]
    day = date(value.year, value.month, value.day)
    sunday = day - timedelta(day.isoweekday() % 7)
    quarter = f"{day.year}-Q{(day.month - 1) // 3 + 1}"
    return [
        {"day": str(day), "week": str(sunday), "month": f"{day:%Y-%m}", "quarter": quarter}.get(
            period, f"{day:%Y}"
        )
    ]


def measured(records, measure, amount):
    name, _, function = measure.partition(":")
    if not function:
        return len(records)
    values = [record[name] for record in records if record[name] is not None]
    if function.startswith("count"):
        return len(set(values) if function == "count_distinct" else values)
    if "date" in name:
        return {"min": min, "max": max}[function](values, default=None)
    numbers = [Decimal(str(value)) for value in values]
    result = {"sum": sum, "min": min, "max": max, "avg": lambda some: sum(some) / len(some)}[function](
        numbers
    )
    if name != amount:
        return pytest.approx(float(result), abs=1e-6)
    currency = records[0]["currency"]
    return Money(result.quantize(Decimal("1" if currency == "JPY" else "0.01"), ROUND_HALF_UP), currency)


def computed(records, keys, measures, amount):
    priced, groups = any(measure.startswith(amount) for measure in measures), defaultdict(list)
    for record in records:
        split = (record["company_id"], record["currency"]) if priced else ()
        for values in product(*(keys_of(record, key) for key in keys)):
            groups[values, split].append(record)
    return [(*values, *(measured(some, m, amount) for m in measures)) for (values, _), some in groups.items()]


def draw(chance, model):
    keys, numbers, dates, counted = (part.split() for part in MODELS[model])
    keys += [f"{name}:{period}" for name in dates for period in ("day", "week", "month", "quarter", "year")]
    measures = [
        *["count", f"{numbers[0]}:sum"] * 3,
        *(f"{name}:{function}" for name in numbers for function in ("sum", "avg", "min", "max")),
        *(f"{name}:{function}" for name in dates for function in ("min", "max")),
        *(f"{name}:{function}" for name in counted for function in ("count", "count_distinct")),
    ]
    group_by = chance.sample(keys, chance.choice([0, 1, 1, 2, 2, 3]))
    if {"tag_ids", "partner_id.category_id"} <= set(group_by):
        group_by.remove("tag_ids")
    return group_by, list(dict.fromkeys(chance.sample(measures, chance.randint(1, 3))))


def cells(table, columns):
    return [
        tuple(row[name].id if isinstance(row[name], Ref) else row[name] for name in columns) for row in table
    ]


def size(cell):
    return cell.amount if isinstance(cell, Money) else cell


@pytest.mark.parametrize("model", MODELS)
async def test_random_groups_and_measures_equal_a_plain_computation(books, ask, model):
    gate, records, chance = (
        await ask(USER),
        list(read(books, model)),
        random.Random(f"{model}{books.transport}"),
    )
    for _ in range(40):
        keys, measures = draw(chance, model)
        asked = {"group_by": keys, "measures": measures, "order": f"{measures[0]} desc"}
        table = await gate.aggregate(model, **asked)
        rows, left = (
            cells(table, [*keys, *measures]),
            computed(records, keys, measures, MODELS[model][1].split()[0]),
        )
        assert table.total == len(left), asked
        for row in rows:
            assert row in left, asked
            left.remove(row)
        ranks = [size(row[measures[0]]) for row in table]
        filled = sorted((rank for rank in ranks if rank is not None), reverse=True)
        assert ranks[: len(filled)] == filled, asked
        top = await gate.aggregate(model, **asked, limit=2)
        assert [size(row[measures[0]]) for row in top] == ranks[:2], asked
        assert all(row in rows for row in cells(top, [*keys, *measures])), asked


@pytest.fixture
def always_buckets(odoo, monkeypatch):
    if odoo.version < 19:
        pytest.skip("buckets need an aggregate of Odoo 19")
    monkeypatch.setattr(buckets, "MANY", 1)
    monkeypatch.setattr(buckets, "LEAST_SHARE", 1)


@pytest.mark.on("19-json2")
@pytest.mark.usefixtures("always_buckets")
async def test_totals_by_buckets_of_customers_equal_a_plain_computation(books, ask, monkeypatch):
    async def counted(*arguments):
        sortings.append(await by_buckets(*arguments))
        return sortings[-1]

    model, by_buckets, sortings = "sale.order", Grouping._by_buckets, []
    monkeypatch.setattr(Grouping, "_by_buckets", counted)
    gate, records, chance = await ask(USER), list(read(books, model)), random.Random(model)
    assert HIDDEN in [record["partner_id.country_id"] for record in records]
    for _ in range(30):
        keys, measures = draw(chance, model)
        paths = chance.sample(["partner_id.country_id", "partner_id.is_company"], chance.randint(1, 2))
        keys = list(dict.fromkeys([*paths, *keys[:1]]))
        rows = cells(await gate.aggregate(model, group_by=keys, measures=measures), [*keys, *measures])
        left = computed(records, keys, measures, MODELS[model][1].split()[0])
        assert len(rows) == len(left), (keys, measures)
        for row in rows:
            assert row in left, (keys, measures)
            left.remove(row)
    assert sum(bool(found) for found in sortings) >= 8


@pytest.mark.on("19-json2")
@pytest.mark.usefixtures("always_buckets")
async def test_an_order_that_changes_hands_between_two_buckets_counts_once(odoo, connect, proxy):
    def hand_over(exchange):
        odoo.call("sale.order", "write", [order], {"partner_id": newcomer})
        exchange.forward()

    first, newcomer = odoo.call("res.partner", "create", [{"name": "Before"}, {"name": "After"}])
    order = odoo.call("sale.order", "create", {"partner_id": first})
    gate = await connect(url=proxy.url)
    proxy.fault(
        hand_over, lambda request: (request.model, request.method) == ("res.partner", "formatted_read_group")
    )
    table = await gate.aggregate("sale.order", group_by=["partner_id.country_id"])
    assert odoo.rows("sale.order", [("id", "=", order)], ["partner_id"])[0]["partner_id"][0] == newcomer
    assert sum(row["count"] for row in table) == odoo.call("sale.order", "search_count", [])
    odoo.call("sale.order", "unlink", [order])
