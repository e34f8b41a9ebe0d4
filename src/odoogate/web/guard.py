"""What holds for every request: its Host, Origin and size, the reply's headers, and one log line."""

import logging
import time
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from odoogate import limits
from odoogate.settings import Settings, is_loopback
from odoogate.web.metrics import Metrics

log = logging.getLogger(__name__)

CONTENT_POLICY = (
    "default-src 'none'; style-src 'self'; img-src 'self'; frame-ancestors 'none'; base-uri 'none'"
)
_HEADERS = {
    "Content-Security-Policy": f"{CONTENT_POLICY}; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_BODY_BYTES = {  # by how a path starts
    "/mcp": 4 * 2**20,
    "/connections/files": limits.FILE_BYTES + 2**16,
    "/chat": limits.FILE_BYTES + 2**18,
}
_USUAL_BODY_BYTES = 2**18
_BY_ADDRESS = ("/healthz", "/metrics")  # probes come by a replica's own address
_FOR_ANY_ORIGIN = ("/token", "/register", "/revoke", "/.well-known/")  # they take no cookie


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics
        self._address = settings.address
        scheme, name, *_ = urlsplit(settings.address)
        self._hosts = (name, f"{name}:{443 if scheme == 'https' else 80}")  # a proxy may add the usual port
        self._headers = _HEADERS | (
            {"Strict-Transport-Security": "max-age=31536000"} if settings.address.startswith("https:") else {}
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0
        room = next(
            (n for start, n in _BODY_BYTES.items() if scope["path"].startswith(start)), _USUAL_BODY_BYTES
        )

        async def receive_within_limit() -> Message:
            nonlocal room
            message = await receive()
            if (room := room - len(message.get("body", b""))) < 0:
                raise HTTPException(413, "The request is too large.")
            return message

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            await (self._refusal(scope, room) or self._app)(scope, receive_within_limit, send_with_headers)
        finally:
            self._log(scope, status or 500, time.perf_counter() - started)

    def _refusal(self, scope: Scope, room: int) -> Response | None:
        headers, path = Headers(scope=scope), scope["path"]
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        local = is_loopback(host.rpartition(":")[0] if host.rpartition(":")[2].isdecimal() else host)
        if not (local or host in self._hosts or path in _BY_ADDRESS):
            return PlainTextResponse(
                "This server does not go by that name. Set ODOOGATE_PUBLIC_URL to it.", 421
            )
        if origin not in (None, self._address, local and f"http://{host}") and not path.startswith(
            _FOR_ANY_ORIGIN
        ):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if int(headers.get("content-length", 0)) > room:
            return PlainTextResponse(f"The request is over {room // 1024} KiB.", 413)
        if "\0" in path or b"%00" in scope["query_string"]:
            return PlainTextResponse("The address holds a NUL character.", 400)
        return None

    def _log(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(
            scope.get("route"), "path", "other"
        )  # the pattern: a path itself is the sender's text
        self._metrics.requests.labels(route, status).inc()
        if route not in _BY_ADDRESS:
            fields = {
                "method": scope["method"],
                "route": route,
                "status": status,
                "ms": round(seconds * 1000),
            }
            log.info("request", extra={"fields": {**fields, "user": scope.get("state", {}).get("login")}})
