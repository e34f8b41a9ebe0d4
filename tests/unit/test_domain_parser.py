import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odoogate import GateError
from odoogate.query.domain import All, AnyOf, Condition, Not, parse_domain

A, B, C = (["a", "=", 1], ["b", "=", 2], ["c", "=", 3])
a, b, c = (Condition(*term) for term in (A, B, C))


def parse(given):
    return parse_domain(given, lambda note: None)


def code_of(given):
    with pytest.raises(GateError) as caught:
        parse(given)
    return caught.value.code


@pytest.mark.parametrize(
    "given",
    [
        [["name", "=", "True North"]],
        [("name", "=", "True North")],
        '[["name","=","True North"]]',
        "[('name','=','True North')]",
        " [ ('name', '=', 'True North'), ]\n",
        json.dumps('[["name","=","True North"]]'),
        ["name", "=", "True North"],
        [[["name", "=", "True North"]]],
        [{"field": "name", "operator": "=", "value": "True North"}],
        [{'"field"': '"name"', "operator": "==", "value": "True North"}],
    ],
)
def test_each_shape_with_one_meaning_is_the_same_condition(given):
    assert parse(given) == Condition("name", "=", "True North")


def test_python_text_may_spell_constants_as_json_does():
    assert parse("[('a','in',[true, False, null, 'true'])]").value == [True, False, None, "true"]


@pytest.mark.parametrize(
    ("given", "tree"),
    [
        ([A, "|", B, C], All((a, AnyOf((b, c))))),
        (["|", A, B, C], All((AnyOf((a, b)), c))),
        (["|", "|", A, B, C], AnyOf((a, b, c))),
        (["!", "|", A, B], Not(AnyOf((a, b)))),
        (["!", "!", A], a),
        (["|", A, [B, C]], AnyOf((a, All((b, c))))),
        (["|", A, B], AnyOf((a, b))),
        ([[1, "=", 1]], All(())),
        ([[0, "=", 1]], AnyOf(())),
    ],
)
def test_operators_stand_before_their_conditions(given, tree):
    assert parse(given) == tree


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("==", "="), ("<>", "!="), ("ILIKE", "ilike"), ("\\u003e=", ">="), ("&lt;", "<"), ("NOT  IN", "not in")],
)
def test_other_spellings_are_the_ordinary_operator_and_are_said(typed, meant):
    notes = []
    assert parse_domain([["a", typed, 1]], notes.append).operator == meant
    assert notes == [f"operator {typed} was read as {meant}"]


@pytest.mark.parametrize(
    "given",
    [
        "[['name','=']",
        [["name", "="]],
        [A, "|", B],
        [A, "or", B],
        ["|", A, []],
        ["!"],
        {"item": [A]},
        [{"item": A}],
        {"name": "x"},
        "name = 'x'",
        "[('date','>',datetime.now())]",
        "[('a','=',uid)]",
        [["a", "any", 5]],
        [[["a"], "=", 1]],
        0,
        False,
        "7",
    ],
)
def test_anything_else_is_refused_and_never_read_as_no_filter(given):
    assert code_of(given) == "INVALID_INPUT"


def nested(levels):
    domain = [A]
    for level in range(levels):
        domain = ["|&"[level % 2], B, *domain]
    return domain


def test_limits_hold_to_the_condition_and_the_level():
    assert len(parse(["|"] * 199 + [A] * 200).items) == 200
    assert code_of([A] * 201) == "TOO_LARGE"
    assert isinstance(parse(nested(16)), All)
    assert code_of(nested(17)) == "TOO_LARGE"


@pytest.mark.parametrize(
    "given",
    [
        "[" * 50_000 + "]" * 50_000,
        "[" + " " * 300_000 + "]",
        ["!"] * 100_000 + [A],
        "[('a','='," + "-" * 99_000 + "1)]",
    ],
    ids=["brackets", "length", "negations", "signs"],
)
def test_absurd_input_is_too_large(given):
    assert code_of(given) == "TOO_LARGE"


atoms = st.sampled_from(["&", "|", "!", "=", "any", "a", "field", "[", None, True, 0, 1, 1.5])
junk = st.recursive(
    atoms, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=5), inner)
)


@given(junk | junk.map(repr) | st.text("[]()'\",=|&!a1 \\\0{}:"))
@settings(max_examples=400)
def test_any_input_gives_a_tree_or_a_clear_error(given):
    try:
        outcome = parse(given)
    except GateError as error:
        outcome = error.code
    assert isinstance(outcome, Condition | All | AnyOf | Not) or outcome in ("INVALID_INPUT", "TOO_LARGE")
