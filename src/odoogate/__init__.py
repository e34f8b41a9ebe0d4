"""A gateway between AI agents and Odoo.

async with odoogate.connect() as gate:
    print(await gate.search("sale.order", [("state", "=", "sale")]))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = [
    "HIDDEN",
    "Code",
    "Document",
    "Gate",
    "GateError",
    "Money",
    "PlanError",
    "PlanView",
    "Ref",
    "Table",
    "connect",
]

if TYPE_CHECKING:
    from odoogate.api import connect
    from odoogate.changes.view import PlanError, PlanView
    from odoogate.errors import Code, GateError
    from odoogate.query.table import HIDDEN, Document, Money, Ref, Table
    from odoogate.tools.gate import Gate
else:
    _HOMES = {"connect": "api", "Code": "errors", "GateError": "errors", "Gate": "tools.gate"}
    _HOMES |= {"PlanError": "changes.view", "PlanView": "changes.view"}

    def __getattr__(name: str) -> Any:
        """Imports on first use, so that `odoogate --help` and the core load only what they need."""
        if name not in __all__:
            raise AttributeError(f"module 'odoogate' has no attribute {name!r}")
        return getattr(import_module(f"odoogate.{_HOMES.get(name, 'query.table')}"), name)
