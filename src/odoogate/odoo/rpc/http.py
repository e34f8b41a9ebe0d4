"""One pooled HTTP connection to one Odoo, and the faults of the layers in between."""

import asyncio
import re
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import httpx2
from pydantic_core import from_json

from odoogate import __version__, limits
from odoogate.errors import Code, GateError
from odoogate.odoo.backend import RefusedError
from odoogate.odoo.faults import BAD_DATABASE, MAYBE_DONE
from odoogate.odoo.rpc.body import encode

# Fewer than the ten failed logins that make Odoo 14 lock an address out: when a key is revoked,
# every request that is already on its way counts as one.
IN_FLIGHT = 8
ATTEMPTS = 3
LONGEST_WAIT = 10.0
ERROR_BYTES = 2**17  # an error comes with a long traceback, and a low cap must not hide what it is
_NO_DATABASE = b"No database is selected"  # on the page that Odoo itself gives for an unknown database
_PASSING = frozenset({429, 502, 503, 504})
_DROPPED = (httpx2.NetworkError, httpx2.RemoteProtocolError)


class LayerError(GateError):
    """Something other than Odoo's API answered."""

    def __init__(self, code: Code, message: str, status: int) -> None:
        super().__init__(code, message)
        self.status = status


class SilenceError(GateError):
    """The time-out passed."""


@dataclass(frozen=True)
class Reply:
    path: str
    status: int
    headers: httpx2.Headers
    body: Any  # None unless it was JSON
    is_json: bool
    lacks_database: bool = False

    @property
    def is_result(self) -> bool:
        is_rpc_error = isinstance(self.body, dict) and {"jsonrpc", "error"} <= self.body.keys()
        return self.status == 200 and self.is_json and not is_rpc_error

    def not_from_odoo(self) -> LayerError:
        """The error for a reply that Odoo's API would not give. It says nothing about the user's rights."""
        said = f"HTTP {self.status} for {self.path}"
        code, message = Code.ODOO_UNAVAILABLE, f"a proxy or web server, not Odoo's API, answered {said}."
        if 300 <= self.status < 400:
            target = re.match(r"https?://[\w.:\[\]-]{1,100}(?=[/?#]|$)", self.headers.get("location", ""))
            place = target[0] if target else "another page"
            code = Code.INVALID_CONFIG
            message = (
                f"the server answered {said}, a redirect to {place}. odoogate follows no redirect, so that "
                "the key goes to no other host. Set ODOO_URL to the address where Odoo itself answers."
            )
        elif self.lacks_database:
            code, message = Code.INVALID_CONFIG, BAD_DATABASE
        elif self.status == 429:
            wait = self.retry_after()
            code = Code.RATE_LIMITED
            when = f"in {max(wait, 1):.0f} s" if wait else "later"
            message = f"the server is limiting requests ({said}). Try again {when}."
        elif self.status == 413:
            code, message = (
                Code.TOO_LARGE,
                f"the server refused the request's size ({said}). Narrow the domain.",
            )
        elif self.status >= 500:
            message += " Odoo may be down or restarting; try again."
        else:
            message += " Check that ODOO_URL is Odoo's own address, and that a proxy lets this path through."
        return LayerError(code, message, self.status)

    def retry_after(self) -> float | None:
        text = self.headers.get("retry-after", "").strip()
        if text.isdecimal():
            return float(text)
        try:
            return max(0.0, (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds())
        except (TypeError, ValueError, OverflowError):
            return None


def _client(url: str) -> httpx2.AsyncClient:
    secure = url.startswith("https:")
    try:
        httpx2.URL(url)
        return httpx2.AsyncClient(
            limits=httpx2.Limits(max_connections=IN_FLIGHT, max_keepalive_connections=IN_FLIGHT),
            # A proxy from the environment sees only a tunnel under https; under http it would see the key.
            trust_env=secure,
            verify=True if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # skips loading certificates
        )
    except OSError:
        message = "the certificates in SSL_CERT_FILE or SSL_CERT_DIR cannot be loaded. Check that path."
    except (httpx2.InvalidURL, ValueError, ImportError):
        message = "ODOO_URL, or the proxy in HTTPS_PROXY or ALL_PROXY, is no usable address. Correct it."
    raise GateError(Code.INVALID_CONFIG, message)


class Http:
    def __init__(self, url: str, timeout: float, max_bytes: int) -> None:
        self._url = url
        self._timeout = timeout
        self._max_bytes = max_bytes
        self._client = _client(url)

    async def close(self) -> None:
        await self._client.aclose()

    async def post(
        self,
        path: str,
        body: Any,
        *,
        repeatable: bool,
        headers: dict[str, str] | None = None,
        bulk: bool = False,
    ) -> Reply:
        """The time-out covers connecting, every attempt, and reading the last byte."""
        content, length = encode(body)
        # A request that the client did not build carries none of the cookies that Odoo has set.
        request = httpx2.Request(
            "POST",
            self._url + path,
            content=content,
            headers={
                "Content-Type": "application/json",
                "Content-Length": str(length),
                "Accept-Encoding": "gzip",
                "User-Agent": f"odoogate/{__version__}",
                **(headers or {}),
            },
            extensions={"timeout": httpx2.Timeout(None).as_dict()},
        )
        cap = limits.RESPONSE_BYTES if bulk else self._max_bytes
        try:
            async with asyncio.timeout(self._timeout) as deadline:
                reply = await self._attempt(request, path, cap, ATTEMPTS if repeatable else 1, deadline)
        except TimeoutError:
            advice = "Narrow the request, or try again." if repeatable else MAYBE_DONE
            message = f"Odoo did not answer within {self._timeout:g} s. {advice}"
            raise SilenceError(Code.ODOO_UNAVAILABLE, message) from None
        except httpx2.HTTPError as error:
            kind = RefusedError if isinstance(error, httpx2.ConnectError) else GateError
            raise kind(Code.ODOO_UNAVAILABLE, self._explain(error, repeatable=repeatable)) from None
        if not repeatable and reply.status in (413, 429):  # turned away before any work was done
            refusal = reply.not_from_odoo()
            raise RefusedError(refusal.code, refusal.message)
        if not repeatable and reply.status > 500:
            raise GateError(Code.ODOO_UNAVAILABLE, f"a proxy answered HTTP {reply.status}. {MAYBE_DONE}")
        return reply

    async def _attempt(
        self, request: httpx2.Request, path: str, cap: int, attempts: int, deadline: asyncio.Timeout
    ) -> Reply:
        for attempt in range(1, attempts):
            wait = 0.1 * attempt**2
            try:
                reply = await self._send(request, path, cap)
            except _DROPPED:
                await asyncio.sleep(wait)
                continue
            wait = reply.retry_after() or wait
            time_left = (deadline.when() or 0) - asyncio.get_running_loop().time()
            if reply.status not in _PASSING or wait > min(LONGEST_WAIT, time_left):
                return reply
            await asyncio.sleep(wait)
        return await self._send(request, path, cap)

    async def _send(self, request: httpx2.Request, path: str, cap: int) -> Reply:
        response = await self._client.send(request, stream=True)
        content, room = bytearray(), max(cap, ERROR_BYTES)
        try:
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > room:
                    break
        finally:
            await response.aclose()
        reply = _parse(path, response, content)
        if len(content) > cap and (reply.is_result or (reply.status == 200 and len(content) > room)):
            raise GateError(
                Code.TOO_LARGE, f"Odoo's reply is over {cap} bytes. Ask for fewer rows or fields."
            )
        return reply

    def _explain(self, error: httpx2.HTTPError, *, repeatable: bool) -> str:
        host = urlsplit(self._url).netloc
        if isinstance(error, httpx2.ProxyError):
            return f"the proxy in HTTPS_PROXY refused to connect to {host}. Check it, or set NO_PROXY."
        if not isinstance(error, httpx2.ConnectError):
            advice = "Try again." if repeatable else MAYBE_DONE
            return f"the connection to {host} broke before Odoo's reply was whole. {advice}"
        cause = _tls_cause(error)
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"the TLS certificate of {host} is not trusted. Fix it, or name its issuer in SSL_CERT_FILE."
            )
        if cause:
            return f"the TLS handshake with {host} failed. Check whether ODOO_URL should start with http://."
        return f"cannot connect to {host}. Check ODOO_URL, and that Odoo is running."


def _tls_cause(error: BaseException | None) -> ssl.SSLError | None:
    while error and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    return error if isinstance(error, ssl.SSLError) else None


def _parse(path: str, response: httpx2.Response, content: bytearray) -> Reply:
    status, headers = response.status_code, response.headers
    try:
        return Reply(path, status, headers, from_json(content), is_json=True)
    except ValueError:
        lacks_database = status == 404 and _NO_DATABASE in content
        return Reply(path, status, headers, None, is_json=False, lacks_database=lacks_database)
