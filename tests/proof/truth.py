"""What a domain means, in plain Python over the records that one user can read. It uses no gateway code."""

import operator
import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from proof.world import ITEM, LANG, LINE, PARTY, TAG, USER, ZONE

FIELDS = {
    TAG: "x_name x_active",
    LINE: "x_name x_active x_int x_char x_item_id",
    PARTY: "x_name x_active x_int x_char x_flag x_date x_parent_id x_tag_ids x_item_ids",
    ITEM: """x_name x_active x_char x_text x_html x_title x_int x_float x_money x_flag x_date x_moment x_state
        x_ref x_party_id x_tag_ids x_line_ids x_party_char x_party_int x_party_flag x_party_date
        x_party_parent_id x_party_tag_ids""",
    "sale.order": "name state date_order amount_total validity_date partner_id user_id order_line",
    "sale.order.line": "name price_unit product_uom_qty order_id product_id",
    "res.partner": "name active city is_company parent_id country_id category_id user_ids child_ids",
    "res.partner.category": "name",
    "res.country": "name code",
    "res.users": "name login",
    "product.product": "name active default_code list_price sale_ok product_tmpl_id categ_id",
    "product.template": "name active list_price categ_id product_variant_ids",
    "product.category": "name parent_id",
    "account.move": "name state move_type invoice_date partner_id line_ids",
    "account.move.line": "name debit date_maturity move_id partner_id product_id",
    "stock.quant": "quantity location_id product_id",
    "stock.location": "name usage location_id",
}
PARENTS = {
    PARTY: "x_parent_id",
    "res.partner": "parent_id",
    "product.category": "parent_id",
    "stock.location": "location_id",
}
# Odoo reads these for the user even from a hidden party. Such a value is not empty, and equals nothing.
COPIES = [name for name in FIELDS[ITEM].split() if name.startswith("x_party_") and name != "x_party_id"]
HIDDEN = object()
NUMBERS, TIMES = ("integer", "float", "monetary"), ("date", "datetime")
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Truth:
    def __init__(self, world, models):
        self.fields = {model: _described(world, model) for model in models}
        self.records = {model: self._read(world, model, USER) for model in models}
        # Hidden records too, so that a domain can ask for them.
        self.everything = {model: self._read(world, model, "admin") for model in models}

    def _read(self, world, model, user):
        fields, asking = self.fields[model], {"user": user, "context": {"active_test": False, "lang": LANG}}
        # search_read would leave archived records out of a to-many field.
        ids = world.odoo.call(model, "search", [], order="id", **asking)
        rows = world.odoo.call(model, "read", ids, list(fields), **asking)
        return {row["id"]: {name: _plain(fields[name], row[name]) for name in fields} for row in rows}

    def search(self, model, domain):
        flag = next((name for name in ("active", "x_active") if name in self.fields[model]), None)
        archived = flag is None or any(term[0] == flag for term in domain)
        return [
            id_
            for id_, record in self.records[model].items()
            if (archived or record[flag]) and self._holds(model, record, domain)
        ]

    def related(self, model, record, name):
        target, value = self.records[self.fields[model][name]["relation"]], record[name]
        return [target[id_] for id_ in (value if isinstance(value, list) else [value]) if id_ in target]

    def _holds(self, model, record, domain):
        stack = []
        for term in reversed(domain):
            if term == "!":
                stack.append(not stack.pop())
            elif term in ("&", "|"):
                stack.append((all if term == "&" else any)([stack.pop(), stack.pop()]))
            else:
                stack.append(self._meets(model, record, *term))
        return all(stack)

    def _meets(self, model, record, path, how, value):
        name, _, rest = path.partition(".")
        field = self.fields[model][name]
        if name in COPIES and record["x_party_id"] and not self.related(model, record, "x_party_id"):
            record = {**record, name: [] if field["type"] == "many2many" else HIDDEN}
        target = field.get("relation")
        if rest:
            return any(self._meets(target, r, rest, how, value) for r in self.related(model, record, name))
        if how == "!=" or how.startswith("not "):
            return not self._meets(model, record, name, "=" if how == "!=" else how[4:], value)
        if how in ("child_of", "parent_of"):
            own = target in (None, model) and field["type"] in ("integer", "many2one")
            subjects = [record] if own else self.related(model, record, name)
            return any(self._is_kin(target or model, each["id"], how, value) for each in subjects)
        if target:
            return self._links(model, record, name, how, value)
        if how == "in":
            return any(_compare(field["type"], record[name], "=", item) for item in value)
        return _compare(field["type"], record[name], how, value)

    def _links(self, model, record, name, how, value):
        field, related = self.fields[model][name], self.related(model, record, name)
        if how == "any":
            return any(self._holds(field["relation"], each, value) for each in related)
        if "like" in how:
            return any(_compare("char", each.get("name", each.get("x_name")), how, value) for each in related)
        # A many2one's id is the record's own value, whether or not the other record can be read.
        held = [record[name]] if field["type"] == "many2one" else [each["id"] for each in related] or [False]
        return bool(set(held) & set(value if how == "in" else [value]))

    def _is_kin(self, model, id_, how, seeds):
        if how == "child_of":
            return bool(set(self._lineage(model, id_)) & set(seeds))
        return any(id_ in self._lineage(model, seed) for seed in seeds)

    def _lineage(self, model, id_):
        while id_ in self.records[model]:
            yield id_
            id_ = self.records[model][id_][PARENTS[model]]


def _described(world, model):
    described = world.fields(model)
    return {name: described[name] for name in ["id", *FIELDS[model].split()]}


def _plain(field, value):
    if value and field["type"] == "many2one":
        return value[0]
    if value and field["type"] == "datetime":
        local = datetime.fromisoformat(value).replace(tzinfo=UTC).astimezone(ZoneInfo(ZONE))
        return local.strftime("%Y-%m-%d %H:%M:%S")
    return round(value, 9) if isinstance(value, float) else value


def _compare(kind, held, how, value):
    if held is HIDDEN:
        return False
    if kind in NUMBERS or kind == "boolean":
        return ORDERINGS.get(how, operator.eq)(held or 0, value or 0)
    if "like" in how:
        return _like(held or "", how, value)
    if not held or not value:
        return how == "=" and not held and not value
    # A year, month or day covers every moment that starts with it.
    return ORDERINGS.get(how, operator.eq)(held[: len(value)] if kind in TIMES else held, value)


def _like(text, how, pattern):
    wild = {"%": ".*", "_": "."}
    parts = re.findall(r"\\[\\%_]|.", pattern, re.DOTALL)
    regex = "".join(wild.get(part) or re.escape(part[-1]) for part in parts)
    find = re.fullmatch if how.startswith("=") else re.search
    return bool(find(regex, text, re.DOTALL | (re.IGNORECASE if "ilike" in how else 0)))
