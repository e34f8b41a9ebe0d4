"""The Backend that reaches Odoo over HTTP."""

from odoogate.odoo.rpc.backend import RpcBackend

__all__ = ["RpcBackend"]
