"""What every request has to pass: Host, Origin, the token and a size limit."""

import hmac
import ipaddress
import json
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cm_core.model.vocab import MAX_BODY_BYTES

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
}
# The page's own code, which holds no data.
_OPEN = ("/static/", "/sw.js", "/openapi.json")


@dataclass(frozen=True)
class Policy:
    """`admits_addresses` lets any IP address be the Host. Unlike a name, one cannot be rebound."""

    token: str
    hosts: frozenset[str]
    admits_addresses: bool
    port: int

    @property
    def cookie_name(self) -> str:
        return f"cm_session_{self.port}"

    @property
    def cookie_value(self) -> str:
        """Browsers share cookies between ports, so this is not the token itself."""
        return hmac.new(self.token.encode(), b"cookie", "sha256").hexdigest()

    def is_token(self, given: str) -> bool:
        return _is_same(given, self.token)

    def admits(self, request: HTTPConnection) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.is_token(given.strip())
        # Another port of this host is the same site to a browser, and would be sent the cookie.
        if request.headers.get("sec-fetch-site") == "same-site":
            return False
        return _is_same(request.cookies.get(self.cookie_name, ""), self.cookie_value)

    def knows(self, host: str) -> bool:
        """Whether a Host header names this server."""
        if set(host) & set("@/?#"):
            return False
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return name in self.hosts or (self.admits_addresses and _is_address(name))


def failure(status: int, code: str, message: str) -> Response:
    headers = {"www-authenticate": "Bearer"} if status == 401 else {}
    return Response(json.dumps({"error": {"code": code, "message": message}}), status, headers, "application/json")


class Guard:
    """The `pages` answer for themselves without the token, with a form that asks for it."""

    def __init__(self, app: ASGIApp, policy: Policy, pages: tuple[str, ...]) -> None:
        self._app = app
        self._policy = policy
        self._pages = pages

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("cache-control", "no-cache" if scope["path"].startswith(_OPEN) else "no-store")
            await send(message)

        refusal = self._refusal(HTTPConnection(scope))
        body = bytearray()
        # Counted as it comes, since a body need not state its length.
        while not refusal:
            message = await receive()
            body += message.get("body", b"")
            if len(body) > MAX_BODY_BYTES:
                refusal = _too_large()
            elif message["type"] == "http.disconnect":
                return
            elif not message.get("more_body"):
                break
        unread = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        answer = refusal or self._app
        await answer(scope, replay, with_headers)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "").lower()
        origin = request.headers.get("origin")
        if not self._policy.knows(host):
            return failure(403, "forbidden", "This Host is not ours. For a proxy's name, use cm serve --allow-host.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return failure(403, "forbidden", "This Origin is not ours. Other pages may not use the memory.")
        if not self._needs_no_token(request) and not self._policy.admits(request):
            return failure(401, "unauthorized", "This needs the token: Authorization: Bearer, or the link of cm serve.")
        stated_length = request.headers.get("content-length", "0")
        if stated_length.isdecimal() and int(stated_length) > MAX_BODY_BYTES:
            return _too_large()
        return None

    def _needs_no_token(self, request: HTTPConnection) -> bool:
        path: str = request.scope["path"]
        if path.startswith(_OPEN):
            return True
        if request.scope["method"] not in ("GET", "HEAD") or not path.startswith("/"):
            return False
        first_segment = path.split("/")[1]
        return first_segment in self._pages


def _too_large() -> Response:
    return failure(413, "too_large", "A request's body holds at most 25 MB.")


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _is_same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode(errors="replace"))
