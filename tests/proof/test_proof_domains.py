"""For random domains, the rows equal those of a plain evaluation over what the user can read."""

import asyncio

import pytest
from proof.chance import Chance
from proof.truth import FIELDS, Truth
from proof.world import ITEM, LINE, PARTY, TAG, USER
from support.checks import ids

from odoogate import GateError
from odoogate.query import hops

pytestmark = pytest.mark.on("19-jsonrpc", "14")

PLANTED = [TAG, PARTY, ITEM, LINE]
STOCK = [model for model in FIELDS if model not in PLANTED]
ROOTS = ["sale.order", "res.partner", "product.product", "account.move.line", "stock.quant"]


async def disagreements(gate, truth, cases):
    slots = asyncio.Semaphore(4)

    async def compare(model, domain):
        expected = truth.search(model, domain)
        try:
            async with slots:
                table = await gate.search(model, domain, fields=["id"], order="id", limit=100)
        except GateError as error:
            return f"{model} {domain}: {error}"
        if (ids(table), table.total) == (expected[:100], len(expected)):
            return None
        extra, missing = set(ids(table)) - set(expected), set(expected[:100]) - set(ids(table))
        return f"{model} {domain}: extra {sorted(extra)[:5]}, missing {sorted(missing)[:5]}"

    found = await asyncio.gather(*(compare(*case) for case in cases))
    return "\n".join(sorted(filter(None, found), key=len)[:25])


def random_cases(truth, roots, count, seed):
    chance = Chance(truth, seed)
    # An item of a hidden entry has stored copies of that entry's fields, which stand in for the path.
    within = {"account.move.line": [["move_id", "in", list(truth.records.get("account.move", ()))]]}
    return [(model, [*within.get(model, ()), *chance.domain(model)]) for _ in range(count) for model in roots]


async def test_each_field_type_means_the_same_plain_and_negated(world, gate, rounds):
    truth = Truth(world, PLANTED)
    chance = Chance(truth, "types")
    leaves = [chance.leaf(ITEM, name) for name in truth.fields[ITEM] for _ in range(2 * rounds)]
    leaves += [[name, "=", False] for name in truth.fields[ITEM]]
    leaves += [["x_title", "in", ["Tisch", "lamp"]], ["x_party_flag", "=", True]]
    cases = [(ITEM, [*negation, leaf]) for leaf in leaves for negation in ([], ["!"])]
    assert not (wrong := await disagreements(gate, truth, cases)), wrong


@pytest.mark.parametrize("few", [hops.FEW, 2], ids=["fetching the far side", "from the smaller side"])
@pytest.mark.parametrize(
    ("models", "roots", "count"),
    [(PLANTED, [ITEM, PARTY, LINE], 12), (STOCK, ROOTS, 5)],
    ids=["planted", "stock"],
)
async def test_random_domains_give_the_true_rows(world, gate, rounds, monkeypatch, few, models, roots, count):
    monkeypatch.setattr(hops, "FEW", few)
    truth = Truth(world, models)
    cases = random_cases(truth, roots, count * rounds, seed=few)
    assert not (wrong := await disagreements(gate, truth, cases)), wrong
    telling = [case for case in cases if 0 < len(truth.search(*case)) < len(truth.search(case[0], []))]
    assert len(telling) > len(cases) / 4


async def test_a_join_that_odoo_runs_without_rules_finds_no_hidden_record(world, gate):
    truth = Truth(world, STOCK)
    cases = [
        ("sale.order", [["order_line.id", "=", world.ids["hidden_line"]]]),
        ("res.partner", [["user_ids.login", "=", "employee"]]),
        ("account.move.line", [["move_id.move_type", "=", "out_refund"]]),
        ("stock.quant", [["location_id.usage", "=", "inventory"]]),
    ]
    assert any(world.odoo.call(model, "search", domain, user=USER) for model, domain in cases)
    assert not any(truth.search(*case) for case in cases)
    cases += [(model, ["!", *domain]) for model, domain in cases]
    assert not (wrong := await disagreements(gate, truth, cases)), wrong
