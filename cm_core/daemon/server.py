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

from cm_core.client import first_release_signature, protocol, wire
from cm_core.config import process
from cm_core.config.home import Home, time_zone
from cm_core.config.settings import Settings
from cm_core.daemon import jobs
from cm_core.daemon.accepting import ClientThreads
from cm_core.daemon.chores.runner import ChoreRunner
from cm_core.daemon.handlers.routes import routes
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.daemon.model_use import ModelUse
from cm_core.daemon.rivals.backlog import Backlog
from cm_core.daemon.rivals.verdicts import Verdicts
from cm_core.daemon.scheduler import Scheduler
from cm_core.model.errors import ContextMemoryError, Unavailable, reason
from cm_core.model.progress import Progress
from cm_core.version import VERSION

_UPGRADE = (
    f"the daemon is of the newer version {VERSION}, and cannot answer this older one. "
    "Upgrade Context Memory here, or run cm daemon stop"
)
_LOOK_SECONDS = 0.25

Reply = dict[str, Any]

log = logging.getLogger(__name__)


class Server:
    def __init__(self, home: Home, settings: Settings, listener: socket.socket, lock: int) -> None:
        self._home = home
        self._settings = settings
        self._listener = listener
        self._socket_path = wire.socket_path(home)
        self._lock_path = home.state / "daemon.lock"
        self._lock_file = os.fstat(lock)
        self._socket_file = _stat(self._socket_path)
        self._signatures = {wire.signature(home), *first_release_signature.signatures(home, settings)}
        self._ending = threading.Event()
        self._clients: set[socket.socket] = set()
        self._last_used = time.monotonic()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._ending.set())
        self._indexer = Indexer(home, settings)
        self._models = ModelUse(self._indexer)
        verdicts = Verdicts(self._indexer, self._models)
        self._backlog = Backlog(self._indexer, self._models, verdicts)
        self._chores = ChoreRunner(self._indexer, self._models)
        self._routes = routes(self._indexer, self._models, verdicts, self._backlog, self._chores)

    def run(self) -> NoReturn:
        Scheduler(self._indexer.stopped).start(jobs.lanes(self._indexer, self._models, self._backlog, self._chores))
        ClientThreads(self._listener, self._serve).start()
        try:
            self._wait_until_unneeded()
            self._shut_down()
        except Exception:
            log.exception("The daemon did not stop cleanly")
        # Threads that are inside the model or a download must not hold up the exit.
        os._exit(0)

    def _wait_until_unneeded(self) -> None:
        while not self._ending.wait(_LOOK_SECONDS):
            if not self._is_in_place() or self._is_idle():
                self._ending.set()

    def _shut_down(self) -> None:
        has_state = self._is_in_place()
        if has_state:
            self._socket_path.unlink()
        process.end_tasks()
        # A commit would bring a state folder back that someone has just deleted.
        self._indexer.stop(commit=has_state)
        if has_state and self._home.sockets != self._home.state:
            for folder in (self._home.sockets / "postgres", self._home.sockets):
                with suppress(OSError):
                    folder.rmdir()

    def _is_in_place(self) -> bool:
        """False once the state folder has been deleted or replaced."""
        has_socket = _is_same(self._socket_path, self._socket_file)
        return has_socket and _is_same(self._lock_path, self._lock_file)

    def _is_idle(self) -> bool:
        if self._clients or self._models.has_open_session() or self._indexer.is_busy:
            self._last_used = time.monotonic()
        return time.monotonic() - self._last_used > 60 * self._settings.daemon_idle_minutes

    def _serve(self, client: socket.socket) -> None:
        self._clients.add(client)
        try:
            with suppress(OSError, ValueError), client, client.makefile("rb") as lines:
                request = json.loads(lines.readline())
                self._last_used = time.monotonic()
                if request["operation"] == protocol.attend.name:
                    lines.read()
                elif reply := self._reply_unless_ending(request, client):
                    client.sendall(wire.encode(reply))
                else:
                    # The connection closes with the process. That tells the client that it can start another.
                    threading.Event().wait()
        finally:
            self._last_used = time.monotonic()
            self._clients.discard(client)

    def _reply_unless_ending(self, request: dict[str, Any], client: socket.socket) -> Reply | None:
        if request["operation"] == protocol.stop.name or not self._is_in_place():
            self._ending.set()
        if self._ending.is_set():
            return None
        if request["operation"] == protocol.pid.name:
            return {"result": os.getpid()}
        reply = self._refusal(request) or self._answer(request, client)
        # Then the error most likely comes from the ending itself.
        if "error" in reply and self._ending.is_set():
            return None
        return reply

    def _refusal(self, request: dict[str, Any]) -> Reply | None:
        """Why this daemon does not suit the client. A client replaces a daemon that is outdated."""
        if request["build"] > wire.build() or self._settings_have_changed():
            return {"outdated": True}
        if request.get("time_zone", time_zone()) != time_zone():
            # The user has travelled, and their days begin at another moment.
            return {"outdated": True}
        if request["signature"] in self._signatures:
            return None
        if _is_from_older_version(request):
            # If an older version replaced this daemon, the two would do so in turn.
            return {"error": [Unavailable.code, _UPGRADE]}
        return {"outdated": True}

    def _answer(self, request: dict[str, Any], client: socket.socket) -> Reply:
        def report(step: Progress) -> None:
            client.sendall(wire.encode({"progress": step}))

        name = request["operation"]
        arguments = request["arguments"]
        os.environ.update(request.get("keys", {}))
        try:
            if name == protocol.search.name and _is_from_older_version(request):
                self._look_for_writes(arguments["notes"] + arguments["messages"])
            route = self._routes[name]
            return {"result": route(arguments, report)}
        except ContextMemoryError as error:
            return {"error": [error.code, str(error)]}
        except ConnectionError:
            raise
        except Exception as error:
            log.exception("%s failed", name)
            if _is_from_older_version(request):
                return {"error": [Unavailable.code, _UPGRADE]}
            return {"error": [Unavailable.code, f"the daemon failed: {reason(error)}. See {wire.log_path(self._home)}"]}

    def _settings_have_changed(self) -> bool:
        try:
            return self._home.settings() != self._settings
        except ContextMemoryError:
            return True

    def _look_for_writes(self, workspaces: list[str]) -> None:
        """Each version notes its writes in a catalog of its own, so those of another are found only in the files."""
        for name in set(workspaces):
            for mirror in self._indexer.mirrors_of(name):
                mirror.reconcile(None)


def _is_from_older_version(request: dict[str, Any]) -> bool:
    client_version: list[int] = request["build"][0]
    return client_version < wire.build()[0]


def _stat(file: Path) -> os.stat_result | None:
    with suppress(OSError):
        return file.stat()
    return None


def _is_same(file: Path, earlier: os.stat_result | None) -> bool:
    now = _stat(file)
    return now is not None and earlier is not None and os.path.samestat(now, earlier)
