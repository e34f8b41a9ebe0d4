"""The other end of bridge.py. It runs in `odoo shell`, as the superuser, like the scheduled job."""

import asyncio
import json
import os
from contextlib import closing
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, HTTPServer

from odoo.addons.odoogate_assistant.gateway.backend import InProcessBackend
from odoo.modules.registry import Registry

from odoogate.errors import GateError
from odoogate.odoo.backend import RefusedError

cursor = globals()["env"].cr
cursor.rollback()  # its locks would block a test that adds a field


def answer(login, call):
    registry = Registry(cursor.dbname).check_signaling()
    with registry.cursor() as cr:
        cr.execute("SELECT id FROM res_users WHERE login = %s", [login])
        (uid,) = cr.fetchone()
    with closing(InProcessBackend(registry, uid)) as backend:
        try:
            return {
                "result": asyncio.run(backend.call(*call)) if call else asdict(asyncio.run(backend.server()))
            }
        except GateError as error:
            return {"code": error.code, "message": error.message, "refused": isinstance(error, RefusedError)}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        reply = answer(*json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_request(self, *_):
        pass


HTTPServer.request_queue_size = 256
server = HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler)
print("serving", flush=True)  # noqa: T201
server.serve_forever()
