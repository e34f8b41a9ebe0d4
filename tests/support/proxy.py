"""A small HTTP proxy in front of the real Odoo. It records requests, and makes the network's faults."""

import asyncio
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
    port: int = 0  # the client's, which tells its connections apart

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
        self.asked = Request(self.path, dict(self.headers), json.loads(self.content), self.client_address[1])
        act = self.server.proxy.arrive(self.asked)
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

    def stream(self, chunks, headers=None):
        """A chunked reply, for as long as the client reads it."""
        self.send_response(200)
        for name, value in {"Transfer-Encoding": "chunked", **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def raise_(self, name, message, status=500):
        """An exception of Odoo's, in the shape of the API that was called."""
        error = {"name": name, "message": message, "debug": "Traceback (most recent call last):"}
        if not self.path.startswith("/json/2/"):
            status, error = 200, {"jsonrpc": "2.0", "error": {"data": error}}
        self.reply(status, json.dumps(error).encode(), {"Content-Type": "application/json"})

    def forward(self):
        self.reply(*self.ask_odoo())

    def drop(self):
        self.close_connection = True

    def drop_reply(self):
        self.ask_odoo()
        self.drop()

    def log_message(self, *_):
        pass


def answer(status, content=b"<html><h1>nginx</h1></html>", headers=None):
    """A fault: the proxy answers in Odoo's place."""
    return lambda exchange: exchange.reply(status, content, headers)


def calling(*methods):
    """Chooses the requests that a fault applies to."""
    return lambda request: request.method in methods


class Hold:
    """A fault: requests wait at the proxy until they are released."""

    def __init__(self):
        self._arrivals = threading.Semaphore(0)
        self._released = threading.Event()

    def __call__(self, exchange):
        self._arrivals.release()
        self._released.wait(60)
        exchange.forward()

    async def arrived(self, count=1):
        for _ in range(count):
            assert await asyncio.to_thread(self._arrivals.acquire, timeout=60)

    def release(self):
        self._released.set()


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

    def seen(self, *methods):
        return [request for request in self.requests if request.method in methods]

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
