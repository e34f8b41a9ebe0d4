import pytest

from odoogate import GateError


async def refusal(call, code):
    """The text of the error that an awaitable must raise."""
    with pytest.raises(GateError) as caught:
        await call
    assert caught.value.code == code, str(caught.value)
    return str(caught.value)


def column(table, name):
    return [row[name] for row in table]


def ids(table):
    return list(dict.fromkeys(column(table, "id")))
