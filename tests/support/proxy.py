"""A small HTTP proxy in front of the real Odoo. It records requests, and makes the network's faults."""

import json
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def model(self):
        return self._call()[0]

    @property
    def method(self):
        return self._call()[1]

    @property
    def domain(self):
        if self.path.startswith("/json/2/"):
            return self.body.get("domain", [])
        arguments = self.body["params"].get("args", [])
        return arguments[5][0] if len(arguments) > 5 and arguments[5] else []

    def _call(self):
        if self.path.startswith("/json/2/"):
            return self.path.split("/")[3:5]
        params = self.body.get("params", {})
        if params.get("method") == "execute_kw":
            return params["args"][3:5]
        return None, params.get("method", "version")


@dataclass
class Fault:
    act: Callable  # takes the Exchange
    when: Callable  # takes the Request
    times: int


class Exchange(BaseHTTPRequestHandler):
    """One request. A fault does with it what it likes."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        act = self.server.proxy.arrive(Request(self.path, dict(self.headers), json.loads(self.content)))
        with suppress(ConnectionError):  # the client has given up
            act(self)

    def ask_odoo(self):
        with closing(HTTPConnection(self.server.proxy.upstream, timeout=120)) as connection:
            connection.request("POST", self.path, self.content, dict(self.headers))
            response = connection.getresponse()
            kept = {
                name: value for name, value in response.getheaders() if name in ("Content-Type", "Set-Cookie")
            }
            return response.status, response.read(), kept

    def reply(self, status, content=b"", headers=None):
        self.send_response(status)
        for name, value in {
            "Content-Type": "text/html",
            **(headers or {}),
            "Content-Length": len(content),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def forward(self):
        self.reply(*self.ask_odoo())

    def drop(self):
        self.close_connection = True

    def drop_reply(self):
        self.ask_odoo()
        self.drop()

    def log_message(self, *_):
        pass


class Proxy:
    def __init__(self, url):
        self.upstream = url.removeprefix("http://")
        self.requests = []
        self._faults = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Exchange, bind_and_activate=False)
        self._server.request_queue_size = 64
        self._server.server_bind()
        self._server.server_activate()
        self._server.proxy = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def fault(self, act, when=lambda request: True, times=1):
        self._faults.append(Fault(act, when, times))

    def heal(self):
        self._faults.clear()

    def arrive(self, request):
        with self._lock:
            self.requests.append(request)
            for fault in self._faults:
                if fault.times and fault.when(request):
                    fault.times -= 1
                    return fault.act
        return Exchange.forward

    def close(self):
        self._server.shutdown()
        self._server.server_close()
