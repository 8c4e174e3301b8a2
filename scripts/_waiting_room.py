"""Answers an MCP client while the environment is being built, then hands it over to the real server.

A client gives up on a server that is silent for 30 seconds, and a first build can take longer.
"""

import json
import os
import subprocess
import sys
import threading
from typing import IO, Any, Callable, Dict, List, Optional

_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_UNKNOWN_METHOD, _INTERNAL_ERROR = -32601, -32603


def serve(start: Callable[[], "subprocess.Popen[bytes]"], is_core: bool) -> int:
    """`start` waits for the environment, and starts the real server with pipes."""
    with open(os.path.join(os.path.dirname(os.path.abspath(__file__)), "core_tools.json"), "rb") as stream:
        known = json.loads(stream.read().decode())
    opening: List[bytes] = []
    for line in sys.stdin.buffer:
        request = json.loads(line.decode()) if line.strip() else {}
        method = request.get("method")
        if method in ("initialize", "notifications/initialized"):
            opening.append(line)
        if "id" not in request:
            continue
        answer = _answer(request, known, is_core)
        if answer is None:
            try:
                return _hand_over(start(), opening, line)
            except (OSError, RuntimeError) as error:
                answer = {
                    "error": {"code": _INTERNAL_ERROR, "message": "Context Memory could not set itself up. %s" % error}
                }
        print(json.dumps(dict(answer, jsonrpc="2.0", id=request["id"])), flush=True)
    return 0


def _answer(request: Dict[str, Any], known: Dict[str, Any], is_core: bool) -> Optional[Dict[str, Any]]:
    method = request.get("method")
    if method == "initialize":
        asked = request.get("params", {}).get("protocolVersion")
        return {
            "result": {
                "protocolVersion": asked if asked in _VERSIONS else _VERSIONS[-1],
                "capabilities": {"tools": {}} if is_core else {"tools": {}, "resources": {}},
                "serverInfo": {"name": "context-memory", "version": known["version"]},
                "instructions": known["instructions"] if is_core else known["instructions"].splitlines()[0],
            }
        }
    if method == "server/discover":
        # The client then opens with `initialize`, which can be replayed.
        return {"error": {"code": _UNKNOWN_METHOD, "message": "Method not found"}}
    if method == "tools/list" and is_core:
        return {"result": {"tools": known["tools"]}}
    return {"result": {}} if method == "ping" else None


def _hand_over(server: "subprocess.Popen[bytes]", opening: List[bytes], waiting: bytes) -> int:
    assert server.stdin
    assert server.stdout
    for position, line in enumerate(opening + [waiting]):
        server.stdin.write(line)
        server.stdin.flush()
        if opening and position == 0:
            # The client has had its answer to this one.
            server.stdout.readline()
    threading.Thread(target=_pass_on, args=(sys.stdin.buffer, server.stdin), daemon=True).start()
    _pass_on(server.stdout, sys.stdout.buffer)
    return server.wait()


def _pass_on(source: IO[bytes], target: IO[bytes]) -> None:
    for line in source:
        target.write(line)
        target.flush()
    target.close()
