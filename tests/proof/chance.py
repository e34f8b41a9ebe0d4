"""Random domains, whose values come from the records so that they match some and not all."""

import random

from proof.truth import NUMBERS, ORDERINGS, PARENTS, TIMES

_EQUALS = ["=", "!=", "in", "not in"]
_PATTERNS = ["like", "ilike", "not like", "not ilike", "=like", "=ilike"]
# A match on these also looks at the stored full name, which the plain evaluation does not model.
_FULL_NAMED = {"res.partner", "stock.location", "product.category", "stock.quant"}
_FULL_NAMED |= {"product.product", "product.template"}  # and on these, at the code


class Chance:
    def __init__(self, truth, seed):
        self.truth = truth
        self.rng = random.Random(seed)

    def domain(self, model, hops=3, depth=2):
        shape = self.rng.choice(["", "", "", "!", "&", "|", "|", "implied"]) if depth else ""
        if not shape:
            return [self.condition(model, hops)]
        parts = [self._operand(model, hops, depth - 1) for _ in range(1 if shape == "!" else 2)]
        return [*([] if shape == "implied" else [shape]), *(term for part in parts for term in part)]

    def _operand(self, model, hops, depth):
        domain = self.domain(model, hops, depth)
        spare = sum(isinstance(term, list) for term in domain) - domain.count("&") - domain.count("|") - 1
        return ["&"] * spare + domain

    def condition(self, model, hops):
        fields = self.truth.fields[model]
        relations = [name for name in fields if "relation" in fields[name]]
        if not (hops and relations and self.rng.random() < 0.4):
            return self.leaf(model, self.rng.choice(list(fields)), hops)
        name = self.rng.choice(relations)
        if self.rng.random() < 0.35:
            inner = self.domain(fields[name]["relation"], hops - 1, depth=1)
            return [name, self.rng.choice(["any", "not any"]), inner]
        path, how, value = self.condition(fields[name]["relation"], hops - 1)
        return [f"{name}.{path}", how, value]

    def leaf(self, model, name, hops=3):
        how = self.rng.choice(self.operators(model, name, hops))
        return [name, how, self.value(model, name, how)]

    def operators(self, model, name, hops=3):
        field = self.truth.fields[model][name]
        target = field.get("relation")
        family = ["child_of", "parent_of"] * ((target or (name == "id" and model)) in PARENTS)
        if target:
            return [*_EQUALS, *family, *(_PATTERNS if hops and target not in _FULL_NAMED else [])]
        if field["type"] in ("boolean", "selection", "reference"):
            return _EQUALS
        return [*_EQUALS, *ORDERINGS, *family, *([] if field["type"] in (*NUMBERS, *TIMES) else _PATTERNS)]

    def value(self, model, name, how):
        field, rng = self.truth.fields[model][name], self.rng
        if how in ("child_of", "parent_of"):
            return rng.sample(list(self.truth.everything[field.get("relation", model)]), rng.randint(1, 2))
        if how in ("in", "not in"):
            # An empty list says nothing of the archive flag, so it would not ask for archived records.
            size = rng.choice([0, 1, 2, 2, 3, 3]) or name.endswith("active")
            return [self.value(model, name, "=") for _ in range(size)]
        if how in _PATTERNS and "relation" in field:
            model = field["relation"]
            name = "name" if "name" in self.truth.fields[model] else "x_name"
        if how in _PATTERNS:
            return self._pattern(self._held(model, name) or "oak")
        if field["type"] == "boolean":
            return rng.random() < 0.5
        if how in _EQUALS and rng.random() < 0.2:
            return False
        return self._near(field["type"], self._held(model, name))

    def _held(self, model, name):
        values = [record[name] for record in self.truth.everything[model].values() if record[name]]
        value = self.rng.choice(values) if values else False
        return self.rng.choice(value) if isinstance(value, list) else value

    def _near(self, kind, held):
        if kind in NUMBERS:
            return self.rng.choice([held or 0] * 4 + [0, -1, round(held + 0.004, 6), round(held - 0.5, 6)])
        if kind in TIMES:
            return (held or "2026-01-01")[: self.rng.choice([4, 7, 10, 10, 19])]
        return held or ("oak" if kind in ("char", "text", "html") else False)

    def _pattern(self, text):
        start = self.rng.randrange(len(text))
        part = text[start : start + 4]
        flipped = "".join(letter.swapcase() if letter.isascii() else letter for letter in part)
        escaped = text.replace("%", r"\%").replace("_", r"\_")
        return self.rng.choice(
            [text, escaped, part, flipped, f"{text[:2]}%", f"%{part}%", f"_{text[1:]}", "_", ""]
        )
