"""A sandbox as the tests use it: through the gateway, and directly for the truth."""

import json
from dataclasses import dataclass

import httpx2

from odoogate.sandbox import Running, Sandbox


@dataclass
class Odoo:
    sandbox: Sandbox
    running: Running
    transport: str

    @property
    def version(self):
        return self.running.version

    def login(self, user):
        """The arguments of `odoogate.connect`."""
        account = self.running.accounts[user]
        return {
            "url": self.running.url,
            "api_key": account.key,
            "db": self.running.database,
            "username": account.login,
            "transport": self.transport,
        }

    def environment(self, user):
        return {f"ODOO_{name.upper()}": value for name, value in self.login(user).items()}

    def call(self, model, method, *arguments, user="admin", **named):
        """Straight to Odoo, past the gateway."""
        uid = self.uid(user)
        call = [self.running.database, uid, self.running.accounts[user].key, model, method, arguments, named]
        return self._rpc("object", "execute_kw", call)

    def rows(self, model, domain, fields, user="admin", **context):
        return self.call(model, "search_read", domain, user=user, fields=fields, order="id", context=context)

    def id_of(self, model, name, field="name"):
        (found,) = self.call(model, "search", [(field, "=", name)], context={"active_test": False})
        return found

    def has(self, model, field):
        return field in self.call(model, "fields_get", [field], attributes=["type"])

    def uid(self, user):
        account = self.running.accounts[user]
        if account.key not in _UIDS:
            login = [self.running.database, account.login, account.key, {}]
            _UIDS[account.key] = self._rpc("common", "authenticate", login)
        return _UIDS[account.key]

    def compute(self, code):
        """Runs Python inside Odoo, and returns the JSON that it prints last."""
        return json.loads(self.sandbox.shell(code).splitlines()[-1])

    def _rpc(self, service, method, arguments):
        body = {"jsonrpc": "2.0", "params": {"service": service, "method": method, "args": arguments}}
        reply = _CLIENT.post(f"{self.running.url}/jsonrpc", json=body).json()
        assert "error" not in reply, reply["error"]["data"]["message"]
        return reply.get("result")


_UIDS = {}
_CLIENT = httpx2.Client(trust_env=False, timeout=120)
