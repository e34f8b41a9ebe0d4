"""Stock in the company's own locations. The others (vendors, customers, losses) mirror it and add up to 0."""

from collections import defaultdict
from typing import Any

from odoogate import limits
from odoogate.query.aggregate import sortable
from odoogate.query.cells import decimal
from odoogate.query.labels import refs
from odoogate.query.scope import Scope
from odoogate.query.search import bounded
from odoogate.query.table import Ref, Room, Row, Table
from odoogate.query.tally import Tally
from odoogate.reports.figures import look_up, totals
from odoogate.reports.report import Need, Report, Request
from odoogate.tasks import together


async def _stock(scope: Scope, request: Request) -> Table:
    by_warehouse = request.group_by == "warehouse"
    places = await _locations(scope)
    if not by_warehouse:
        places = {None: [location for locations in places.values() for location in locations]}
    found = await together(_held(scope, request, locations) for locations in places.values())
    held = [
        (place, tally)
        for place, tallies in zip(places, found, strict=True)
        for tally in tallies
        if any(tally.values)
    ]
    held.sort(key=lambda pair: (-decimal(pair[1].values[0]), sortable(pair[1].keys[0]), sortable(pair[0])))
    shown = held[: bounded(scope, "stock.quant", request.limit, limits.ROWS, limits.GROUPS)]
    products = await refs(scope, "product.product", (tally.keys[0] for _, tally in shown))
    units = await _units(scope, [ref.id for ref in products.values()])
    columns = ("product", *["warehouse"] * by_warehouse, "on_hand", "reserved", "free", "unit")
    room = Room(columns)
    rows = room.take(
        (
            products[tally.keys[0].id],
            *[place] * by_warehouse,
            *_quantities(tally),
            units.get(tally.keys[0].id),
        )
        for place, tally in shown
    )
    cut = [f"{len(rows)} rows of {len(held)} are shown, the largest first"] * (len(rows) < len(held))
    notes = [
        "internal locations only; a product with no stock has no row",
        *cut,
        *room.notes,
        *scope.call.notes,
    ]
    return Table(columns, rows, notes, len(held))


async def _locations(scope: Scope) -> dict[Ref | None, list[Any]]:
    """Internal locations by warehouse. Odoo 14 does not store that, so follow the tree."""
    locations, warehouses = await together(
        [
            look_up(scope, "stock.location", [], ["usage", "location_id"]),
            look_up(scope, "stock.warehouse", [], ["name", "view_location_id"]),
        ]
    )
    parents = {id_: parent.id for id_, _, parent in locations if isinstance(parent, Ref)}
    roots = {
        root.id: Ref(int(str(id_)), str(name)) for id_, name, root in warehouses if isinstance(root, Ref)
    }
    places = defaultdict(list)
    for id_, usage, _ in locations:
        top = id_
        while top not in roots and top in parents:
            top = parents[top]
        if usage == "internal":
            places[roots.get(top) if isinstance(top, int) else None].append(id_)
    return places


async def _held(scope: Scope, request: Request, locations: list[Any]) -> list[Tally]:
    domain = [("location_id", "in", locations), *request.matching("product_id", "product_id.default_code")]
    return await totals(
        scope, "stock.quant", domain, ["product_id"], ["quantity:sum", "reserved_quantity:sum"]
    )


async def _units(scope: Scope, products: list[int]) -> dict[Any, str | None]:
    rows = await look_up(scope, "product.product", [("id", "in", products)], ["uom_id"]) if products else []
    return {id_: unit.name for id_, unit in rows if isinstance(unit, Ref)}


def _quantities(tally: Tally) -> Row:
    on_hand, reserved = tally.values
    return (on_hand, reserved, float(decimal(on_hand) - decimal(reserved)))


STOCK = Report(
    "stock",
    "On hand, reserved and free, per product and warehouse",
    ("search",),
    (
        Need("stock.quant", "product_id location_id quantity reserved_quantity"),
        Need("stock.location", "usage location_id", {"usage": ("internal",)}),
        Need("stock.warehouse", "name view_location_id"),
        Need("product.product", "name default_code uom_id"),
    ),
    _stock,
    ("warehouse", "product"),
)
