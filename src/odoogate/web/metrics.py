"""Prometheus metrics. Their labels come from short fixed lists, and name no person or record."""

from hmac import compare_digest

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from odoogate.settings import is_loopback
from odoogate.team.team import Team
from odoogate.tools.audit import Entry
from odoogate.tools.registry import TOOLS


class Metrics:
    def __init__(self, team: Team) -> None:
        self._token = team.settings.metrics_token
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "odoogate_http_requests", "HTTP requests.", ["route", "status"], registry=registry
        )
        self._calls = Counter("odoogate_calls", "Audited calls.", ["tool", "outcome"], registry=registry)
        self._seconds = Histogram("odoogate_call_seconds", "Time of a call.", ["tool"], registry=registry)
        team.store.listener = self._count

    async def show(self, request: Request) -> Response:
        if not self._allowed(request):
            return PlainTextResponse("Send ODOOGATE_METRICS_TOKEN as a bearer token.", 401)
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)

    def _allowed(self, request: Request) -> bool:
        if self._token:
            given = request.headers.get("authorization", "")
            return compare_digest(given.encode(), f"Bearer {self._token.get_secret_value()}".encode())
        # A proxy on this machine is a loopback peer too, but its requests name the public host.
        forwarded = {"x-forwarded-for", "forwarded"} & set(request.headers.keys())
        return bool(
            request.client
            and is_loopback(request.client.host)
            and is_loopback(request.url.hostname)
            and not forwarded
        )

    def _count(self, entry: Entry) -> None:
        tool = entry.tool if entry.tool in TOOLS else "other"
        self._calls.labels(tool, entry.outcome).inc()
        self._seconds.labels(tool).observe(entry.duration_ms / 1000)
