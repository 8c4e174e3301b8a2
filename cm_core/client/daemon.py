"""Starts, calls and stops the daemon of one home."""

import json
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from cm_core.client import protocol, wire
from cm_core.client.call import Request, Result
from cm_core.config.deadlines import stretched
from cm_core.config.home import Home, make_folder, time_zone
from cm_core.model import errors
from cm_core.model.errors import Unavailable, reason
from cm_core.model.progress import Progress, Report

_ATTEMPTS = 4
_START_SECONDS = 90
_STOP_SECONDS = 90
_PID_SECONDS = 10
# A daemon at work reports progress many times a second. One that is silent for this long hangs.
_SILENCE_SECONDS = 60
# Long enough to learn that a running daemon is outdated.
_HANDSHAKE_SECONDS = 0.2
# A daemon that has only just started is still loading. The request waits in its socket.
_NO_WAIT_SECONDS = 0.001


class NotRunning(Unavailable):
    """No daemon answered, or it went away before it had."""


class _Outdated(NotRunning):
    """The daemon is of an older version, or has other settings."""


@dataclass(frozen=True)
class Daemon:
    """Making one starts nothing. `report` gets the progress of slow calls."""

    home: Home
    report: Report

    def call(self, request: Request[Result]) -> Result:
        """Waits for the result, and starts or replaces the daemon as needed."""
        for _ in range(_ATTEMPTS - 1):
            try:
                return self.ask(request, seconds=None)
            except NotRunning as absence:
                self._start_anew(absence)
        return self.ask(request, seconds=None)

    def ask(self, request: Request[Result], *, seconds: float | None) -> Result:
        """Calls a daemon that is already up, and waits for at most this long."""
        deadline = None if seconds is None else time.monotonic() + stretched(seconds)
        silence = stretched(seconds) if seconds else _SILENCE_SECONDS
        with self._sending(request, self._introduction(), silence) as replies:
            for reply in replies:
                if "result" in reply:
                    return request.result_in(reply)
                if "outdated" in reply:
                    raise _Outdated("the daemon runs with another version or other settings")
                if "error" in reply:
                    raise errors.from_code(*reply["error"])
                if deadline and time.monotonic() > deadline:
                    raise TimeoutError
                self.report(wire.decode(Progress, reply["progress"], {}))
        raise NotRunning(f"the daemon ended before it had answered. See {wire.log_path(self.home)}")

    def tell(self, request: Request[Any]) -> None:
        """Starts or replaces the daemon as needed, and does not wait for it to answer."""
        try:
            self._hand_over(request, _HANDSHAKE_SECONDS)
        except NotRunning as absence:
            self._start_anew(absence)
            self._hand_over(request, _NO_WAIT_SECONDS)

    def start(self) -> None:
        """Returns once a daemon listens. Of several that start at once, one stays."""
        import subprocess

        from cm_core.config import process

        log = wire.log_path(self.home)
        try:
            make_folder(self.home.state)
            with open(log, "ab", opener=_open_privately) as output:
                started = subprocess.run(
                    process.python_command("cm_core.daemon.startup"),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=self._environment(),
                    cwd="/",
                    start_new_session=True,
                    timeout=_START_SECONDS,
                    check=False,
                )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Unavailable(f"the daemon could not be started: {reason(error)}") from error
        if started.returncode:
            raise Unavailable(f"the daemon could not be started. See {log}")

    def stop(self) -> None:
        """Returns once the daemon and its Postgres have ended."""
        with suppress(NotRunning), self._sending(protocol.stop(), {}, _STOP_SECONDS) as replies:
            list(replies)

    def attend(self) -> None:
        """Keeps the daemon from going idle. Returns when it has ended for another reason, or if none runs."""
        with suppress(Unavailable), self._sending(protocol.attend(), {}, None) as replies:
            list(replies)

    def pid(self) -> int | None:
        """The process id of the daemon that runs, whatever its version and settings."""
        request = protocol.pid()
        with suppress(Unavailable), self._sending(request, {}, stretched(_PID_SECONDS)) as replies:
            for reply in replies:
                return request.result_in(reply)
        return None

    def _start_anew(self, absence: NotRunning) -> None:
        if isinstance(absence, _Outdated):
            self.stop()
        self.start()

    def _hand_over(self, request: Request[Any], seconds: float) -> None:
        """Raises only if no suitable daemon runs. One that is too busy to answer has the request all the same."""
        try:
            self.ask(request, seconds=seconds)
        except NotRunning:
            raise
        except Unavailable:
            return

    def _introduction(self) -> dict[str, object]:
        """What the daemon needs to see whether it suits this client."""
        # Whoever started the daemon may not have had the providers' keys.
        keys = {}
        for role in self.home.settings().roles:
            if role.key_variable and os.environ.get(role.key_variable):
                keys[role.key_variable] = os.environ[role.key_variable]
        return {"signature": wire.signature(self.home), "build": wire.build(), "time_zone": time_zone(), "keys": keys}

    def _environment(self) -> dict[str, str]:
        # Each of the daemon's many threads would otherwise get a heap of its own.
        defaults = {"MALLOC_ARENA_MAX": "2"}
        places = {
            "CM_HOME": str(self.home.path),
            "CM_STATE": str(self.home.state),
            "CM_CACHE": str(self.home.cache),
            "CM_POSTGRES_BIN": str(self.home.postgres_bin or ""),
            "CM_DATABASE_URL": self.home.database_url or "",
        }
        return defaults | os.environ | places

    @contextmanager
    def _sending(
        self, request: Request[Any], introduction: dict[str, object], seconds: float | None
    ) -> Iterator[Iterator[dict[str, Any]]]:
        """Gives the daemon's replies, each of which it waits for at most this long."""
        message = {"operation": request.name, "arguments": request.arguments} | introduction
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(seconds)
            try:
                connection.connect(str(wire.socket_path(self.home)))
                connection.sendall(wire.encode(message))
                with connection.makefile("rb") as lines:
                    yield (json.loads(line) for line in lines if line.endswith(b"\n"))
            except (TimeoutError, BlockingIOError) as error:
                raise Unavailable("the daemon did not answer in time") from error
            except OSError as error:
                raise NotRunning("the daemon is not running") from error


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
