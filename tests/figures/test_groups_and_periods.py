from collections import Counter

import pytest
from support.checks import column, ids

from odoogate.query.table import HIDDEN

pytestmark = pytest.mark.on("19-json2", "14")

MINE = [("origin", "=", "Figures")]
LEADS = [("name", "=like", "Figures _")]


async def counts(gate, key, *domain):
    return dict((await gate.aggregate("sale.order", [*MINE, *domain], group_by=[key])).rows)


@pytest.mark.parametrize(
    "day",
    [
        [("date_order", "=", "2026-07-28")],
        [("date_order", ">=", "2026-07-28 00:00:00"), ("date_order", "<=", "2026-07-28 23:59:59")],
        [("date_order", ">=", "2026-07-28T00:00:00+12:00"), ("date_order", "<", "2026-07-29T00:00:00+12:00")],
    ],
)
async def test_a_day_is_the_users_own_in_filters_groups_and_rows(ask, day):
    gate = await ask("figures_dollar")
    assert await counts(gate, "date_order:day", *day) == {"2026-07-28": 2}
    table = await gate.search("sale.order", [*MINE, *day], fields=["date_order"], order="date_order")
    assert [f"{cell:%d %T}" for cell in column(table, "date_order")] == ["28 00:00:00", "28 23:59:59"]


@pytest.mark.parametrize(
    ("user", "day", "orders"),
    [
        ("figures_dollar", "2026-04-05", 2),
        ("figures_dollar", "2026-09-27", 2),
        ("figures_euro", "2026-09-06", 1),
    ],
    ids=["25 hours", "23 hours", "no midnight"],
)
async def test_the_day_of_a_clock_change_is_whole(ask, user, day, orders):
    assert await counts(await ask(user), "date_order:day", ("date_order", "=", day)) == {day: orders}


async def test_months_and_quarters_are_local_also_beyond_odoos_time_zone_tables(ask):
    gate = await ask("figures_dollar")
    months = {"2026-03": 1, "2026-04": 4, "2026-07": 4, "2026-09": 4, "2040-07": 1}
    assert list((await counts(gate, "date_order:month")).items()) == list(months.items())
    assert await counts(gate, "date_order:quarter") == {
        "2026-Q1": 1,
        "2026-Q2": 4,
        "2026-Q3": 8,
        "2040-Q3": 1,
    }


@pytest.mark.parametrize(
    ("user", "first"), [("figures_dollar", "2026-07-26"), ("figures_euro", "2026-07-27")]
)
async def test_a_week_starts_on_the_first_day_of_the_users_language(ask, user, first):
    assert await counts(await ask(user), "date_order:week", ("date_order", "=", "2026-07")) == {first: 4}


async def test_a_path_counts_archived_records_and_tells_hidden_from_empty(ask):
    found = await counts(await ask("figures_dollar"), "partner_id.country_id.code")
    assert found == {"PT": 7, HIDDEN: 4, None: 3}


async def test_a_hidden_record_is_a_group_without_a_name(ask):
    found = await counts(await ask("figures_dollar"), "partner_id")
    assert {key.name for key in found} == {None, "Figures Archived", "Figures Stateless", "Figures Plain"}


async def test_a_record_counts_once_under_each_tag(ask):
    table = await (await ask("figures_dollar")).aggregate("sale.order", MINE, group_by=["tag_ids"])
    assert {tag and tag.name: count for tag, count in table.rows} == {"Figures A": 9, "Figures B": 4, None: 5}
    assert "the groups overlap" in str(table)


async def test_an_unset_sum_ranks_as_zero(ask):
    asked = {"group_by": ["partner_id"], "measures": ["color:sum"], "order": "color desc"}
    gate = await ask("figures_dollar")
    assert column(await gate.aggregate("crm.lead", LEADS, **asked, limit=2), "color:sum") == [5, 1]
    assert column(await gate.aggregate("crm.lead", LEADS, **asked), "color:sum") == [
        5,
        1,
        0,
        0,
        0,
        -1,
        -2,
        -3,
    ]


@pytest.mark.parametrize("key", ["id", "code"])
async def test_the_cut_at_500_groups_is_said(admin, key):
    table = await admin.aggregate("res.country.state", group_by=[key])
    assert len(table.rows) == 500
    assert table.notes[0].startswith("500 groups of ")


async def test_a_computed_field_can_be_measured(books, ask):
    sums = Counter()
    for row in books.rows("product.product", [], ["type", "qty_available"], user="figures_stock"):
        sums[row["type"]] += row["qty_available"]
    gate = await ask("figures_stock")
    table = await gate.aggregate("product.product", group_by=["type"], measures=["qty_available:sum"])
    assert dict(table.rows) == pytest.approx(sums)


@pytest.mark.parametrize("direction", ["asc", "desc"])
@pytest.mark.parametrize("field", ["color", "date_deadline"])
async def test_pages_lose_no_row_and_put_empty_values_last(books, ask, field, direction):
    gate, down = await ask("figures_euro"), direction == "desc"
    filled = books.rows("crm.lead", [*LEADS, (field, "!=", False)], [field])
    if field == "color":  # Odoo 19 cannot tell an unset number from 0
        filled = books.rows("crm.lead", [*LEADS, ("name", "not in", ["Figures 6", "Figures 7"])], [field])
    paging = {"fields": ["name"], "order": f"{field} {direction}", "limit": 2}
    pages = [await gate.search("crm.lead", LEADS, **paging, offset=offset) for offset in range(0, 10, 2)]
    found = [id_ for page in pages for id_ in ids(page)]
    assert found[: len(filled)] == [
        row["id"] for row in sorted(filled, key=lambda row: row[field], reverse=down)
    ]
    assert sorted(found) == sorted(books.call("crm.lead", "search", LEADS))
    assert {page.total for page in pages} == {8}
