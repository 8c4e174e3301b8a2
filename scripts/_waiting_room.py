"""Answers an MCP client while the environment is being built, then hands it over to the real server.

A client gives up on a server that is silent for 30 seconds, and a first build can take longer.
"""

import json
import os
import subprocess
import sys
import threading
from typing import IO, Any, Callable, Dict, List, Optional

# The versions of MCP that the real server speaks, the newest last.
_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
# The error codes of JSON-RPC.
_UNKNOWN_METHOD = -32601
_INTERNAL_ERROR = -32603


def serve(start: Callable[[], "subprocess.Popen[bytes]"], is_core: bool) -> int:
    """Answers until a request needs the real server, and returns the exit status.

    `start` waits for the environment, and starts the real server with pipes. `is_core` says whether the client gets
    only the core tools, which are the ones that can be listed without that server.
    """
    description = _read_description()
    handshake: List[bytes] = []
    for line in sys.stdin.buffer:
        if not line.strip():
            continue
        request = json.loads(line.decode())
        if request.get("method") in ("initialize", "notifications/initialized"):
            handshake.append(line)
        if "id" not in request:
            # A notification gets no answer.
            continue
        answer = _answer(request, description, is_core)
        if answer is None:
            try:
                return _hand_over(start(), handshake, line)
            except (OSError, RuntimeError) as error:
                answer = _error(_INTERNAL_ERROR, "Context Memory could not set itself up. %s" % error)
        print(json.dumps(dict(answer, jsonrpc="2.0", id=request["id"])), flush=True)
    return 0


def _read_description() -> Dict[str, Any]:
    """The real server's version, instructions and core tools, as scripts/generate has written them down."""
    path = os.path.join(os.path.dirname(os.path.abspath(__file__)), "core_tools.json")
    with open(path, "rb") as stream:
        return dict(json.loads(stream.read().decode()))


def _answer(request: Dict[str, Any], description: Dict[str, Any], is_core: bool) -> Optional[Dict[str, Any]]:
    """Returns None for a request that only the real server can answer."""
    method = request.get("method")
    if method == "initialize":
        return {"result": _introduction(request, description, is_core)}
    if method == "server/discover":
        # The client then opens with `initialize`, which can be replayed.
        return _error(_UNKNOWN_METHOD, "Method not found")
    if method == "tools/list" and is_core:
        return {"result": {"tools": description["tools"]}}
    if method == "ping":
        return {"result": {}}
    return None


def _introduction(request: Dict[str, Any], description: Dict[str, Any], is_core: bool) -> Dict[str, Any]:
    asked_version = request.get("params", {}).get("protocolVersion")
    capabilities: Dict[str, Any] = {"tools": {}}
    instructions = description["instructions"]
    if not is_core:
        capabilities["resources"] = {}
        # The rest is about the core tools.
        instructions = instructions.splitlines()[0]
    return {
        "protocolVersion": asked_version if asked_version in _VERSIONS else _VERSIONS[-1],
        "capabilities": capabilities,
        "serverInfo": {"name": "context-memory", "version": description["version"]},
        "instructions": instructions,
    }


def _error(code: int, message: str) -> Dict[str, Any]:
    return {"error": {"code": code, "message": message}}


def _hand_over(server: "subprocess.Popen[bytes]", handshake: List[bytes], request: bytes) -> int:
    """Replays the handshake and the waiting request to the real server, and then connects the client to it."""
    assert server.stdin
    assert server.stdout
    for position, line in enumerate(handshake + [request]):
        server.stdin.write(line)
        server.stdin.flush()
        if handshake and position == 0:
            # The client has had its answer to `initialize` from us.
            server.stdout.readline()
    threading.Thread(target=_pass_on, args=(sys.stdin.buffer, server.stdin), daemon=True).start()
    _pass_on(server.stdout, sys.stdout.buffer)
    return server.wait()


def _pass_on(source: IO[bytes], target: IO[bytes]) -> None:
    for line in source:
        target.write(line)
        target.flush()
    target.close()
