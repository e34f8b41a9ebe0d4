"""A disposable real Odoo on a real PostgreSQL, for the demo and the tests."""

from odoogate.sandbox.instance import Sandbox
from odoogate.sandbox.running import Account, Running

__all__ = ["Account", "Running", "Sandbox"]
