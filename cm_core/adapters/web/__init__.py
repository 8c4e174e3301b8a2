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


def serve(
    memory: Memory, host: str, port: int, hosts: Sequence[str], toolset: str, announce: Callable[[str, str], None]
) -> None:
    """`announce` gets the address, and the link to open. That holds the token unless the user has set it."""
    given, is_local = os.environ.get("CM_TOKEN", "").strip(), _is_loopback(host)
    if not given and (hosts or not is_local):
        raise BadInput("Other machines could reach this server, so it needs a token of your own. Set CM_TOKEN.")
    token = given or memory._web_token()
    with _listen(host, port) as listener:
        port = listener.getsockname()[1]
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        names = {"localhost", "127.0.0.1", "::1", host, *hosts, *([] if is_local else [socket.gethostname()])}
        policy = Policy(token, frozenset(name.lower() for name in names), admits_addresses=not is_local, port=port)
        # No access log, since the opened link holds the token.
        config = uvicorn.Config(
            app.build(memory.workspace, policy, toolset),
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=3,
        )
        threading.Thread(target=Memory(memory.workspace)._keep_daemon_alive, daemon=True).start()
        address = f"http://{shown}:{port}/"
        announce(address, address if given else f"{address}?token={quote(token)}")
        uvicorn.Server(config).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=512
        )
    except (OSError, OverflowError) as error:
        raise Unavailable(
            f"Cannot listen on {host}, port {port}: {reason(error)}. Choose another with --port."
        ) from error
    # Its connections inherit this. Without it, a reply on a kept connection waits 40 ms for the client.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
