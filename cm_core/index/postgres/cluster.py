"""Runs the private Postgres server.

It is a child of the daemon, listens only on a socket, and is thrown away when it is damaged.
"""

import os
import pwd
import re
import shutil
import signal
import socket
import stat
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from cm_core.config.home import Home, make_folder
from cm_core.index.postgres import binaries
from cm_core.model.errors import Unavailable
from cm_core.model.progress import Progress, Report

_USER = "context_memory"
_INITDB = ("--locale=C", "--encoding=UTF8", "--auth=trust", f"--username={_USER}", "--no-instructions", "--no-sync")
_SETTINGS = {
    "listen_addresses": "",
    "unix_socket_permissions": "0700",
    "dynamic_shared_memory_type": "mmap",  # Containers have a tiny /dev/shm.
    "shared_buffers": "256MB",
    "max_parallel_maintenance_workers": "0",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "max_wal_size": "256MB",
    "min_wal_size": "32MB",
    # A failed statement would bring the text of notes into the log.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}
# When the daemon dies, however it dies, its end of this pipe closes and Postgres is told to stop.
_TIED_TO_PARENT = 'exec 3<&0; (read _ <&3; kill -INT $$) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'

_START_SECONDS = 120
# How long each signal gets to stop the server, before a harder one is sent.
_SIGNAL_SECONDS = 10
# How long to wait for a start that is under way, and for the server of an earlier daemon to stop.
_CLOSE_SECONDS = 30
_LEFTOVER_SECONDS = 30
# The backends of a server that was killed need a moment to notice. Until then, a new server refuses to start.
_START_ATTEMPTS = 20
_RETRY_SECONDS = 0.25
_POLL_SECONDS = 0.01

# The lines of postmaster.pid, counted from 0.
_PID_LINE = 0
_DATA_FOLDER_LINE = 1
_PORT_LINE = 3
_STATUS_LINE = 7

_LOWEST_PORT = 1024
_PORTS = 60000


class Cluster:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = home.state / "postgres"
        self._data = self._folder / "data"
        self._sockets = home.sockets / "postgres"
        self._log = home.state / "postgres.log"
        # The port only names the socket. It differs between daemons, because a server whose state folder was deleted
        # must not remove its successor's socket.
        self._port = _LOWEST_PORT + os.getpid() % _PORTS
        self._server: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()

    def start(self, report: Report) -> dict[str, Any]:
        """Starts the server unless it runs, and returns the arguments for connecting to it."""
        if not self._is_running():
            self.stop()
            programs = binaries.folder(self._home, report)
            report(Progress("Starting Postgres"))
            with self._starting:
                self._make_folders(programs)
                self._clear_leftovers()
                self._run_or_replace(programs)
        return {"host": str(self._sockets), "port": self._port, "user": _USER, "dbname": "postgres"}

    def stop(self) -> None:
        server = self._server
        self._server = None
        if server and server.stdin:
            server.stdin.close()
            for request in (signal.SIGINT, signal.SIGQUIT, signal.SIGKILL):
                server.send_signal(request)
                with suppress(subprocess.TimeoutExpired):
                    server.wait(_SIGNAL_SECONDS)
                    break

    def close(self) -> None:
        """Stops for good. A start that is under way is waited for, because `initdb` would outlive this process."""
        self._starting.acquire(timeout=_CLOSE_SECONDS)
        self.stop()

    def discard(self) -> None:
        """Stops the server, and deletes its data."""
        self.stop()
        shutil.rmtree(self._data, ignore_errors=True)

    def _is_running(self) -> bool:
        server = self._server
        return server is not None and server.poll() is None and self._listens(self._port)

    def _make_folders(self, programs: Path) -> None:
        account = _account_for_root()
        for folder in (self._folder, self._sockets):
            make_folder(folder)
            if account:
                os.chown(folder, account.pw_uid, account.pw_gid)
            folder.chmod(0o700)
        if account:
            for folder in (self._folder, self._sockets, programs, programs.resolve()):
                _check_can_enter(account, folder)

    def _run_or_replace(self, programs: Path) -> None:
        if (self._data / "PG_VERSION").exists():
            failure = self._run(programs)
            if not failure:
                return
        # The files are the truth, so a cluster that will not start is replaced.
        self._create(programs)
        if failure := self._run(programs):
            raise Unavailable(f"Postgres did not start: {failure}. See {self._log}")

    def _create(self, programs: Path) -> None:
        """Puts an empty cluster in the place of the data."""
        fresh = self._folder / "fresh"
        shutil.rmtree(fresh, ignore_errors=True)
        command: list[str | Path] = [programs / "initdb", *_INITDB, fresh]
        initdb = subprocess.run(command, capture_output=True, check=False, **_process_options())
        if initdb.returncode:
            failure = _error_in(initdb.stderr.decode(errors="replace")) or f"exit status {initdb.returncode}"
            raise Unavailable(f"Postgres could not be set up in {self._folder}: {failure}")
        shutil.rmtree(self._data, ignore_errors=True)
        fresh.rename(self._data)

    def _run(self, programs: Path) -> str | None:
        """Starts the server. Returns None once it is ready, or else the reason why it did not come up."""
        for _ in range(_START_ATTEMPTS):
            server = self._spawn(programs)
            self._server = server
            if self._becomes_ready(server):
                return None
            self.stop()
            output = self._log.read_text(errors="replace")
            # Postgres says this only in words. They are English, since it runs in the C locale.
            if "still in use" not in output:
                break
            time.sleep(_RETRY_SECONDS)
        return _error_in(output) or f"exit status {server.returncode}"

    def _spawn(self, programs: Path) -> subprocess.Popen[bytes]:
        settings = _SETTINGS | {"port": str(self._port), "unix_socket_directories": f'"{self._sockets}"'}
        options = [f"--{name}={value}" for name, value in settings.items()]
        command = ["/bin/sh", "-c", _TIED_TO_PARENT, "sh", str(programs / "postgres"), "-D", str(self._data), *options]
        with open(self._log, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, **_process_options())

    def _becomes_ready(self, server: subprocess.Popen[bytes]) -> bool:
        deadline = time.monotonic() + _START_SECONDS
        while server.poll() is None and time.monotonic() < deadline:
            lines = self._pid_file()
            if len(lines) > _STATUS_LINE and lines[_STATUS_LINE] == "ready":
                return True
            time.sleep(_POLL_SECONDS)
        return False

    def _clear_leftovers(self) -> None:
        """Stops the server of an earlier daemon, and removes its files. Ours is the only daemon of this folder."""
        # The pid file may be missing or cut short, and its process gone.
        with suppress(ValueError, IndexError, ProcessLookupError):
            self._stop_earlier_server()
        for file in (self._data / "postmaster.pid", *self._sockets.glob(".s.PGSQL.*")):
            file.unlink(missing_ok=True)

    def _stop_earlier_server(self) -> None:
        lines = self._pid_file()
        port = int(lines[_PORT_LINE])
        # The pid alone proves nothing: after a restart of the machine it is some other process.
        if lines[_DATA_FOLDER_LINE] != str(self._data) or not self._listens(port):
            return
        os.kill(int(lines[_PID_LINE]), signal.SIGINT)
        deadline = time.monotonic() + _LEFTOVER_SECONDS
        while self._pid_file() and self._listens(port) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)

    def _listens(self, port: int) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._sockets / f".s.PGSQL.{port}")) == 0

    def _pid_file(self) -> list[str]:
        """The lines of postmaster.pid, or none if it cannot be read."""
        try:
            data = (self._data / "postmaster.pid").read_bytes()
        except OSError:
            return []
        return [line.strip() for line in os.fsdecode(data).splitlines()]


def _process_options() -> dict[str, Any]:
    """How to run a Postgres program: without the user's PG variables and locale, and never as root."""
    options: dict[str, Any] = {"cwd": "/", "env": {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}}
    if account := _account_for_root():
        options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
    return options


def _account_for_root() -> pwd.struct_passwd | None:
    """The account that runs Postgres when we are root, which Postgres refuses to be. None for any other user."""
    if os.geteuid() != 0:
        return None
    for name in ("postgres", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise Unavailable("Postgres does not run as root, and there is no account postgres or nobody. Set CM_DATABASE_URL")


def _check_can_enter(account: pwd.struct_passwd, folder: Path) -> None:
    for step in reversed((folder, *folder.parents)):
        if not _may_pass(account, step.stat()):
            raise Unavailable(
                f"for root, Postgres runs as the account {account.pw_name}, which cannot enter {step}. "
                "Set CM_STATE and CM_CACHE to folders that it can reach, or unset them"
            )


def _may_pass(account: pwd.struct_passwd, folder: os.stat_result) -> bool:
    if folder.st_uid == account.pw_uid:
        permission = stat.S_IXUSR
    elif folder.st_gid == account.pw_gid:
        permission = stat.S_IXGRP
    else:
        permission = stat.S_IXOTH
    return bool(folder.st_mode & permission)


def _error_in(output: str) -> str:
    """The first grave error in the output of a Postgres program, or else its last line."""
    lines = output.strip().splitlines()
    for line in lines:
        if error := re.search(r"(?:FATAL|PANIC|error): +(.*)", line):
            return error[1]
    return lines[-1] if lines else ""
