"""Puts the pages, the API and MCP together, behind the guard."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial

from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from cm_core.adapters import mcp
from cm_core.adapters.web import openapi
from cm_core.adapters.web.guard import Guard, Policy, failure
from cm_core.adapters.web.routes import ENDPOINTS
from cm_core.config.home import bundled
from cm_core.model.vocab import MAX_BODY_BYTES

PAGES = ("", "note", "graph", "conversations", "threads", "mind", "capture", "ask", "label", "health")
# These also have addresses below them, such as /note/dec-x1.
_PAGES_WITH_ARGUMENT = ("note", "conversations")
# The longest that browsers keep a cookie.
_COOKIE_SECONDS = 400 * 86400


def build(workspace: str, policy: Policy, toolset: str) -> ASGIApp:
    server = mcp.build(toolset, workspace, None)
    folder = bundled("web")
    # The guard checks Host and Origin, for every route alike.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    over_http = server.streamable_http_app(transport_security=unchecked, max_request_body_size=MAX_BODY_BYTES)
    description = cache(partial(openapi.describe, ENDPOINTS))

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with server.session_manager.run():
            yield

    def page(request: Request) -> Response:
        if policy.is_token(request.query_params.get("token", "")):
            # The link's token is exchanged for a cookie, and leaves the address bar.
            url = request.url.remove_query_params("token")
            redirect = RedirectResponse(f"{url.path}?{url.query}".rstrip("?"), 303)
            return _with_cookie(redirect, request, policy)
        status = 200 if policy.admits(request) else 401
        return HTMLResponse((folder / "index.html").read_bytes(), status)

    def session(request: Request) -> Response:
        return _with_cookie(Response("{}", media_type="application/json"), request, policy)

    def service_worker(request: Request) -> Response:
        names = [f"/static/{file.relative_to(folder)}" for file in sorted(folder.rglob("*.*")) if file.name != "sw.js"]
        code = f"const FILES = {json.dumps(names)};\n" + (folder / "sw.js").read_text(encoding="utf-8")
        return Response(code, media_type="text/javascript")

    routes: list[BaseRoute] = []
    for endpoint in ENDPOINTS:
        routes.append(Route(endpoint.path, partial(endpoint.answer, workspace=workspace), methods=[endpoint.method]))
    routes += over_http.routes
    routes += [
        Route("/api/session", session, methods=["POST"]),
        Route("/openapi.json", lambda request: Response(description(), media_type="application/json")),
        Route("/sw.js", service_worker),
        Mount("/static", StaticFiles(directory=folder)),
    ]
    routes += [Route(f"/{name}", page) for name in PAGES]
    routes += [Route(f"/{name}/{{rest:path}}", page) for name in _PAGES_WITH_ARGUMENT]
    app = Starlette(routes=routes, lifespan=lifespan, exception_handlers={HTTPException: _refused, Exception: _failed})
    return Guard(app, policy, PAGES)


def _with_cookie(response: Response, request: Request, policy: Policy) -> Response:
    is_secure = request.url.scheme == "https" or request.headers.get("x-forwarded-proto") == "https"
    response.set_cookie(
        policy.cookie_name, policy.cookie_value, _COOKIE_SECONDS, httponly=True, samesite="strict", secure=is_secure
    )
    return response


def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    code = "not_found" if error.status_code == 404 else "bad_input"
    response = failure(error.status_code, code, f"{error.detail}. /openapi.json lists the routes.")
    response.headers.update(error.headers or {})
    return response


def _failed(request: Request, error: Exception) -> Response:
    return failure(500, "failed", f"This is a bug: {type(error).__name__}. The output of cm serve has the details.")
