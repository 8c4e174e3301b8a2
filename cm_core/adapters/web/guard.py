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
    def cookie(self) -> tuple[str, str]:
        """Browsers share cookies between ports, so this is not the token itself."""
        return f"cm_session_{self.port}", hmac.new(self.token.encode(), b"cookie", "sha256").hexdigest()

    def is_token(self, given: str) -> bool:
        return _is_same(given, self.token)

    def admits(self, request: HTTPConnection) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.is_token(given.strip())
        # Another port of this host is the same site to a browser, and would be sent the cookie.
        is_own = request.headers.get("sec-fetch-site") != "same-site"
        return is_own and _is_same(request.cookies.get(self.cookie[0], ""), self.cookie[1])

    def knows(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            is_plain = not set(host) & set("@/?#")
            return is_plain and (name in self.hosts or (self.admits_addresses and bool(ipaddress.ip_address(name))))
        except ValueError:
            return False


def failure(status: int, code: str, message: str) -> Response:
    headers = {"www-authenticate": "Bearer"} if status == 401 else {}
    return Response(json.dumps({"error": {"code": code, "message": message}}), status, headers, "application/json")


class Guard:
    """The `pages` answer for themselves without the token, with a form that asks for it."""

    def __init__(self, app: ASGIApp, policy: Policy, pages: tuple[str, ...]) -> None:
        self._app, self._policy, self._pages = app, policy, pages

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                (headers := MutableHeaders(scope=message)).update(_HEADERS)
                headers.setdefault("cache-control", "no-cache" if scope["path"].startswith(_OPEN) else "no-store")
            await send(message)

        refusal, body = self._refusal(HTTPConnection(scope)), bytearray()
        # Counted as it comes, since a body need not state its length.
        while not refusal:
            body += (message := await receive()).get("body", b"")
            if len(body) > MAX_BODY_BYTES:
                refusal = _too_large()
            elif message["type"] == "http.disconnect":
                return
            elif not message.get("more_body"):
                break
        unread = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await (refusal or self._app)(scope, replay, with_headers)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        host, origin, path = (
            request.headers.get("host", "").lower(),
            request.headers.get("origin"),
            request.scope["path"],
        )
        if not self._policy.knows(host):
            return failure(403, "forbidden", "This Host is not ours. For a proxy's name, use cm serve --allow-host.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return failure(403, "forbidden", "This Origin is not ours. Other pages may not use the memory.")
        is_page = request.scope["method"] in ("GET", "HEAD") and path.split("/")[1:2] in (
            [each] for each in self._pages
        )
        if not (is_page or path.startswith(_OPEN) or self._policy.admits(request)):
            return failure(401, "unauthorized", "This needs the token: Authorization: Bearer, or the link of cm serve.")
        stated = request.headers.get("content-length", "0")
        return _too_large() if stated.isdecimal() and int(stated) > MAX_BODY_BYTES else None


def _too_large() -> Response:
    return failure(413, "too_large", "A request's body holds at most 25 MB.")


def _is_same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode(errors="replace"))
