"""A client's handle on the daemon of one home."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from cm_core.client import wire
from cm_core.config import process
from cm_core.config.home import Home, make_folder, time_zone
from cm_core.model import errors
from cm_core.model.errors import Unavailable, reason
from cm_core.model.progress import Progress, Report

T = TypeVar("T")

_ATTEMPTS = 4
_START_SECONDS = _STOP_SECONDS = 90
# A daemon at work reports progress many times a second. One that is silent for this long hangs.
_SILENCE_SECONDS = 60


class NotRunning(Unavailable):
    """No daemon answered, or it went away before it had."""


class _Outdated(NotRunning):
    """The daemon is of an older version, or has other settings."""


@dataclass(frozen=True)
class Daemon:
    home: Home
    report: Report

    def call(self, operation: str, result: type[T], **arguments: object) -> T:
        """Starts or replaces the daemon as needed. Every operation is safe to send twice."""
        for _ in range(_ATTEMPTS - 1):
            try:
                return self.ask(operation, result, None, **arguments)
            except _Outdated:
                self.stop()
            except NotRunning:
                pass
            self.start()
        return self.ask(operation, result, None, **arguments)

    def ask(self, operation: str, result: type[T], seconds: float | None, **arguments: object) -> T:
        """Calls a daemon that is already up, and waits for at most this long."""
        deadline = None if seconds is None else time.monotonic() + seconds
        settings = self.home.settings()
        signature = wire.signature(self.home)
        request = {"operation": operation, "signature": signature, "build": wire.build(), "arguments": arguments}
        request["time_zone"] = time_zone()
        # Whoever started the daemon may not have had the providers' keys.
        variables = (role.key_variable for role in settings.roles)
        request["keys"] = {name: os.environ[name] for name in variables if name and os.environ.get(name)}
        with self._sending(request, seconds or _SILENCE_SECONDS) as replies:
            for reply in replies:
                if "result" in reply:
                    answer: T = wire.decode(result, reply["result"])
                    return answer
                if "outdated" in reply:
                    raise _Outdated("the daemon runs with another version or other settings")
                if "error" in reply:
                    raise errors.from_code(*reply["error"])
                if deadline and time.monotonic() > deadline:
                    raise TimeoutError
                self.report(wire.decode(Progress, reply["progress"]))
        raise NotRunning(f"the daemon ended before it had answered. See {wire.log_path(self.home)}")

    def tell(self, operation: str, **arguments: object) -> None:
        """Starts or replaces the daemon as needed, and does not wait for it to answer."""
        for is_last in (False, True):
            try:
                self.ask(operation, object, 0.001 if is_last else 0.2, **arguments)
            except NotRunning as error:
                if is_last:
                    raise
                if isinstance(error, _Outdated):
                    self.stop()
                self.start()
            except Unavailable:
                return
            else:
                return

    def start(self) -> None:
        """Returns once a daemon listens. Of several that start at once, one stays."""
        log = wire.log_path(self.home)
        places = {"CM_HOME": self.home.path, "CM_STATE": self.home.state, "CM_CACHE": self.home.cache}
        given = places | {"CM_POSTGRES_BIN": self.home.postgres_bin, "CM_DATABASE_URL": self.home.database_url}
        try:
            make_folder(self.home.state)
            with open(log, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as output:
                started = subprocess.run(
                    process.python_command("cm_core.daemon.startup"),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    # Each of the daemon's many threads would otherwise get a heap of its own.
                    env={"MALLOC_ARENA_MAX": "2"}
                    | os.environ
                    | {name: str(value or "") for name, value in given.items()},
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
        with suppress(NotRunning), self._sending({"operation": "stop"}, _STOP_SECONDS) as replies:
            list(replies)

    def attend(self) -> None:
        """Keep the daemon from going idle. Returns when it has ended for another reason, or if none runs."""
        with suppress(Unavailable), self._sending({"operation": "attend"}, None) as replies:
            list(replies)

    def pid(self) -> int | None:
        """Whatever its version and settings."""
        with suppress(Unavailable), self._sending({"operation": "pid"}, 10) as replies:
            return next((int(reply["result"]) for reply in replies), None)
        return None

    @contextmanager
    def _sending(self, request: dict[str, Any], seconds: float | None) -> Iterator[Iterator[dict[str, Any]]]:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(seconds)
            try:
                connection.connect(str(wire.socket_path(self.home)))
                connection.sendall(wire.encode(request))
                with connection.makefile("rb") as lines:
                    yield (json.loads(line) for line in lines if line.endswith(b"\n"))
            except (TimeoutError, BlockingIOError) as error:
                raise Unavailable("the daemon did not answer in time") from error
            except OSError as error:
                raise NotRunning("the daemon is not running") from error
