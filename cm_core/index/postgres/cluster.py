"""The private Postgres: socket only, a child of the daemon, and thrown away when it is damaged."""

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


class Cluster:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = home.state / "postgres"
        self._data = self._folder / "data"
        self._sockets = home.sockets / "postgres"
        self._log = home.state / "postgres.log"
        # Only a socket's name. A server whose state folder was deleted must not remove its successor's socket.
        self._port = 1024 + os.getpid() % 60000
        self._server: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()

    def start(self, report: Report) -> dict[str, Any]:
        """Returns how to connect. Does nothing while the server runs."""
        if not self._server or self._server.poll() is not None or not self._listens(self._port):
            self.stop()
            programs = binaries.folder(self._home, report)
            report(Progress("Starting Postgres"))
            with self._starting:
                self._lay_out(programs)
                self._clear_leftovers()
                if not (self._data / "PG_VERSION").exists() or self._run(programs):
                    # The files are the truth, so a cluster that will not start is replaced.
                    self._create(programs)
                    if failure := self._run(programs):
                        raise Unavailable(f"Postgres did not start: {failure}. See {self._log}")
        return {"host": str(self._sockets), "port": self._port, "user": _USER, "dbname": "postgres"}

    def stop(self) -> None:
        server, self._server = self._server, None
        if server and server.stdin:
            server.stdin.close()
            for request in (signal.SIGINT, signal.SIGQUIT, signal.SIGKILL):
                server.send_signal(request)
                with suppress(subprocess.TimeoutExpired):
                    server.wait(10)
                    break

    def close(self) -> None:
        """Stop for good. A start that is under way is waited for, because `initdb` would outlive this process."""
        self._starting.acquire(timeout=30)
        self.stop()

    def discard(self) -> None:
        self.stop()
        shutil.rmtree(self._data, ignore_errors=True)

    def _lay_out(self, programs: Path) -> None:
        for folder in (self._folder, self._sockets):
            make_folder(folder)
            if account := _account():
                os.chown(folder, account.pw_uid, account.pw_gid)
            folder.chmod(0o700)
        if account := _account():
            for folder in (self._folder, self._sockets, programs):
                _check_reach(account, folder)

    def _create(self, programs: Path) -> None:
        fresh = self._folder / "fresh"
        shutil.rmtree(fresh, ignore_errors=True)
        done = subprocess.run([programs / "initdb", *_INITDB, fresh], capture_output=True, check=False, **self._as())
        if done.returncode:
            said = _complaint(done.stderr.decode(errors="replace")) or f"exit status {done.returncode}"
            raise Unavailable(f"Postgres could not be set up in {self._folder}: {said}")
        shutil.rmtree(self._data, ignore_errors=True)
        fresh.rename(self._data)

    def _run(self, programs: Path) -> str | None:
        """Returns what the server said if it did not come up."""
        sockets = {"port": self._port, "unix_socket_directories": f'"{self._sockets}"'}
        options = [f"--{name}={value}" for name, value in (_SETTINGS | sockets).items()]
        command = ["/bin/sh", "-c", _TIED_TO_PARENT, "sh", str(programs / "postgres"), "-D", str(self._data), *options]
        for _ in range(20):
            with open(self._log, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
                server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, **self._as())
            self._server = server
            deadline = time.monotonic() + _START_SECONDS
            while server.poll() is None and time.monotonic() < deadline:
                if self._pid_file()[7:8] == ["ready"]:
                    return None
                time.sleep(0.01)
            self.stop()
            # The backends of a server that was killed need a moment to notice.
            if "still in use" not in (said := self._log.read_text(errors="replace")):
                break
            time.sleep(0.25)
        return _complaint(said) or f"exit status {server.returncode}"

    def _clear_leftovers(self) -> None:
        """The caller is the only daemon of this state folder, so whatever runs here is left from an earlier one."""
        with suppress(ValueError, IndexError, ProcessLookupError):
            lines = self._pid_file()
            # The number alone proves nothing: after a restart of the machine it is some other process.
            if lines[1] == str(self._data) and self._listens(port := int(lines[3])):
                os.kill(int(lines[0]), signal.SIGINT)
                deadline = time.monotonic() + 30
                while self._pid_file() and self._listens(port) and time.monotonic() < deadline:
                    time.sleep(0.05)
        for file in (self._data / "postmaster.pid", *self._sockets.glob(".s.PGSQL.*")):
            file.unlink(missing_ok=True)

    def _listens(self, port: int) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._sockets / f".s.PGSQL.{port}")) == 0

    def _pid_file(self) -> list[str]:
        try:
            return [line.strip() for line in os.fsdecode((self._data / "postmaster.pid").read_bytes()).splitlines()]
        except OSError:
            return []

    def _as(self) -> dict[str, Any]:
        """How to run a Postgres program: without the user's PG variables and locale, and never as root."""
        options: dict[str, Any] = {"cwd": "/", "env": {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}}
        if account := _account():
            options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        return options


def _account() -> pwd.struct_passwd | None:
    """The account that runs Postgres for root."""
    if os.geteuid() != 0:
        return None
    for name in ("postgres", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise Unavailable("Postgres does not run as root, and there is no account postgres or nobody. Set CM_DATABASE_URL")


def _check_reach(account: pwd.struct_passwd, folder: Path) -> None:
    for step in reversed((folder, *folder.parents)):
        found = step.stat()
        owns, shares = found.st_uid == account.pw_uid, found.st_gid == account.pw_gid
        if not found.st_mode & (stat.S_IXUSR if owns else stat.S_IXGRP if shares else stat.S_IXOTH):
            raise Unavailable(
                f"for root, Postgres runs as the account {account.pw_name}, which cannot enter {step}. "
                "Set CM_STATE and CM_CACHE to folders that it can reach, or unset them"
            )


def _complaint(output: str) -> str:
    lines = output.strip().splitlines()
    grave = (found[1] for line in lines if (found := re.search(r"(?:FATAL|PANIC|error): +(.*)", line)))
    return next(grave, lines[-1] if lines else "")
