"""`cm serve`: the web page, REST, and MCP over HTTP."""

import ipaddress
import os
import socket
import threading
from collections.abc import Callable, Sequence
from urllib.parse import quote

import uvicorn

from cm_core.adapters.web import app
from cm_core.adapters.web.guard import Policy
from cm_core.memory import Memory
from cm_core.model.errors import BadInput, Unavailable, reason

# A server that listens on every address is opened at the local one.
_LOCAL_ADDRESSES = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_WAITING_CONNECTIONS = 512
_SHUTDOWN_SECONDS = 3


def serve(
    memory: Memory, host: str, port: int, hosts: Sequence[str], toolset: str, announce: Callable[[str, str], None]
) -> None:
    """`announce` gets the address, and the link to open. That holds the token unless the user has set it."""
    users_token = os.environ.get("CM_TOKEN", "").strip()
    is_local = _is_loopback(host)
    if not users_token and (hosts or not is_local):
        raise BadInput("Other machines could reach this server, so it needs a token of your own. Set CM_TOKEN.")
    token = users_token or memory._web_token()
    with _listen(host, port) as listener:
        port = listener.getsockname()[1]
        names = {"localhost", "127.0.0.1", "::1", host, *hosts}
        if not is_local:
            names.add(socket.gethostname())
        policy = Policy(token, frozenset(name.lower() for name in names), admits_addresses=not is_local, port=port)
        # No access log, since the opened link holds the token.
        config = uvicorn.Config(
            app.build(memory.workspace, policy, toolset),
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        threading.Thread(target=Memory(memory.workspace)._keep_daemon_alive, daemon=True).start()
        address = _address(host, port)
        link = address if users_token else f"{address}?token={quote(token)}"
        announce(address, link)
        uvicorn.Server(config).run([listener])


def _address(host: str, port: int) -> str:
    name = _LOCAL_ADDRESSES.get(host, host)
    if ":" in name:
        name = f"[{name}]"
    return f"http://{name}:{port}/"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_WAITING_CONNECTIONS)
    except (OSError, OverflowError) as error:
        raise Unavailable(
            f"Cannot listen on {host}, port {port}: {reason(error)}. Choose another with --port."
        ) from error
    # Its connections inherit this. Without it, a reply on a kept connection waits 40 ms for the client.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
