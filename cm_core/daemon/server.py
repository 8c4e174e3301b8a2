"""Answers clients, a thread for each, and ends the process when it is no longer needed."""

import json
import logging
import os
import signal
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from cm_core.client import first_release_signature, wire
from cm_core.config import process
from cm_core.config.home import Home, time_zone
from cm_core.config.settings import Settings
from cm_core.daemon.handlers import Handlers
from cm_core.model.errors import ContextMemoryError, Unavailable, reason
from cm_core.model.progress import Progress
from cm_core.version import VERSION

_UPGRADE = (
    f"the daemon is of the newer version {VERSION}, and cannot answer this older one. "
    "Upgrade Context Memory here, or run cm daemon stop"
)

log = logging.getLogger(__name__)


class Server:
    def __init__(self, home: Home, settings: Settings, listener: socket.socket, lock: int) -> None:
        self._home, self._settings, self._listener = home, settings, listener
        self._lock_file = os.fstat(lock)
        self._socket_file = _stat(wire.socket_path(home))
        self._signatures = {wire.signature(home), first_release_signature.signature(home, settings)}
        self._ending = threading.Event()
        self._clients: set[socket.socket] = set()
        self._last_used = time.monotonic()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._ending.set())
        self._engine = Handlers(home, settings)

    def run(self) -> NoReturn:
        threading.Thread(target=self._accept, daemon=True).start()
        try:
            while not self._ending.wait(0.25) and self._is_in_place() and not self._is_idle():
                continue
            self._ending.set()
            if has_state := self._is_in_place():
                wire.socket_path(self._home).unlink()
            process.end_tasks()
            # A commit would bring a state folder back that someone has just deleted.
            self._engine.indexer.stop(commit=has_state)
            if has_state and self._home.sockets != self._home.state:
                for folder in (self._home.sockets / "postgres", self._home.sockets):
                    with suppress(OSError):
                        folder.rmdir()
        except Exception:
            log.exception("The daemon did not stop cleanly")
        # Threads that are inside the model or a download must not hold up the exit.
        os._exit(0)

    def _is_in_place(self) -> bool:
        has_socket = _is_same(wire.socket_path(self._home), self._socket_file)
        return has_socket and _is_same(self._home.state / "daemon.lock", self._lock_file)

    def _is_idle(self) -> bool:
        if self._engine.is_needed() or self._clients:
            self._last_used = time.monotonic()
        return time.monotonic() - self._last_used > 60 * self._settings.daemon_idle_minutes

    def _accept(self) -> None:
        while True:
            try:
                client = self._listener.accept()[0]
                self._clients.add(client)
                threading.Thread(target=self._serve, args=[client], daemon=True).start()
            except OSError as error:
                log.warning("A client was turned away: %s", reason(error))
                time.sleep(0.5)

    def _serve(self, client: socket.socket) -> None:
        try:
            with suppress(OSError, ValueError), client, client.makefile("rb") as lines:
                request = json.loads(lines.readline())
                self._last_used = time.monotonic()
                if request["operation"] == "attend":
                    lines.read()
                    return
                if request["operation"] == "stop" or not self._is_in_place():
                    self._ending.set()
                reply = None if self._ending.is_set() else self._answer(request, client)
                if reply and not ("error" in reply and self._ending.is_set()):
                    client.sendall(wire.encode(reply))
                else:
                    # The connection closes with the process. That tells the client that it can start another.
                    threading.Event().wait()
        finally:
            self._last_used = time.monotonic()
            self._clients.discard(client)

    def _answer(self, request: dict[str, Any], client: socket.socket) -> dict[str, Any]:
        def report(step: Progress) -> None:
            client.sendall(wire.encode({"progress": step}))

        if request["operation"] == "pid":
            return {"result": os.getpid()}
        if request["build"] > wire.build() or self._settings_have_changed():
            return {"outdated": True}
        if request.get("time_zone", time_zone()) != time_zone():
            # The user has travelled, and their days begin at another moment.
            return {"outdated": True}
        is_older_version = request["build"][0] < wire.build()[0]
        if request["signature"] not in self._signatures:
            # If an older version replaced this daemon, the two would do so in turn.
            return {"error": [Unavailable.code, _UPGRADE]} if is_older_version else {"outdated": True}
        os.environ.update(request.get("keys", {}))
        try:
            if request["operation"] == "search" and is_older_version:
                self._look_for_writes([*request["arguments"]["notes"], *request["arguments"]["messages"]])
            operation = getattr(self._engine, request["operation"])
            return {"result": operation(**wire.decode_arguments(operation, request["arguments"]), report=report)}
        except ContextMemoryError as error:
            return {"error": [error.code, str(error)]}
        except ConnectionError:
            raise
        except Exception as error:
            log.exception("%s failed", request["operation"])
            failure = f"the daemon failed: {reason(error)}. See {wire.log_path(self._home)}"
            return {"error": [Unavailable.code, _UPGRADE if is_older_version else failure]}

    def _settings_have_changed(self) -> bool:
        try:
            return self._home.settings() != self._settings
        except ContextMemoryError:
            return True

    def _look_for_writes(self, workspaces: list[str]) -> None:
        """Each version notes its writes in a catalog of its own, so those of another are found only in the files."""
        for name in set(workspaces):
            for mirror in self._engine.indexer.both(name):
                mirror.reconcile(None)


def _stat(file: Path) -> os.stat_result | None:
    with suppress(OSError):
        return file.stat()
    return None


def _is_same(file: Path, earlier: os.stat_result | None) -> bool:
    now = _stat(file)
    return bool(now and earlier and os.path.samestat(now, earlier))
