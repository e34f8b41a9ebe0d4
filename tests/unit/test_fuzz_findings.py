"""Inputs that a coverage-guided fuzzer found, and seeded mutations of good ones."""

from contextlib import suppress
from pathlib import PurePosixPath, PureWindowsPath
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from odoogate import GateError
from odoogate.changes.workspace import plain_name
from odoogate.policy.rules import PRESETS, parse_policy
from odoogate.query.scope import Call
from odoogate.text import from_html
from odoogate.tools.registry import SEARCH

PRESET = (PRESETS / "standard.toml").read_text()


@pytest.mark.parametrize("section", ["<![CDAT[x]]>", "<![}CD]A[TA>", "<![if !mso]>"])
def test_a_marked_section_in_html_is_passed_over(section):
    assert from_html(f"<p>before {section}after</p>") == "before after"


def test_a_number_between_separator_characters_is_that_number():
    assert SEARCH.read_arguments({"model": "res.partner", "limit": "\x1e5\x1f"}, Call())["limit"] == 5


@given(
    st.text(
        st.sampled_from("a. %2eC:/\\\0\u2024\u2025\uff0e\uff0f\uff1a\u2100\u0301") | st.characters(),
        max_size=6,
    )
)
def test_a_file_name_that_passes_is_one_plain_name_on_every_system(name):
    with suppress(GateError):
        folded = normalize("NFKC", plain_name(name))
        assert PureWindowsPath(folded).name == PurePosixPath(folded).name == folded


@given(st.integers(0, len(PRESET)), st.integers(0, 5), st.text("[]{}=.,\"'#\n0a", max_size=3))
def test_a_damaged_policy_is_a_policy_or_a_clear_error(start, lost, typed):
    try:
        outcome = parse_policy("own", PRESET[:start] + typed + PRESET[start + lost :]).source
    except GateError as error:
        outcome = error.code
    assert outcome in ("own", "INVALID_CONFIG")
