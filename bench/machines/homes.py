"""Sets up three temporary homes and their remote, and takes them down."""

import os
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from bench.machines import syncing, versions
from bench.machines.findings import Report
from bench.machines.machine import Machine
from bench.machines.provider import Provider
from bench.machines.world import World
from cm_core import Unavailable
from cm_core.client.daemon import Daemon


@contextmanager
def fresh_world(seed: str, has_daemon: bool, provider: Provider, report: Report) -> Iterator[World]:
    with tempfile.TemporaryDirectory(prefix="cm-machines-") as name, _isolated(Path(name)):
        folder = Path(name).resolve()
        machines = [Machine(letter, folder / letter) for letter in "abc"]
        machines[0].has_daemon = has_daemon
        # For root, Postgres runs under another account, which has to get in.
        folder.chmod(0o711)
        world = World(folder, random.Random(seed), machines, report)
        with _daemons_only_on([machine for machine in machines if machine.has_daemon]):
            _set_up(world, provider)
            yield world


def _set_up(world: World, provider: Provider) -> None:
    versions.git(world.remote, "init", "--bare", "--initial-branch=main", "--template=")
    for machine in world.machines:
        # As on a shared drive, the backups of all go to one folder.
        machine.configure(world.folder / "backups", provider.settings)
        machine.folder.chmod(0o711)
        machine.commit()
        joins_late = machine is world.machines[-1] and world.happens(0.3)
        if not joins_late:
            syncing.exchange(world, machine, yes=False)
        if machine.has_daemon:
            machine.memory.index()


@contextmanager
def _isolated(folder: Path) -> Iterator[None]:
    """Of the user's own settings, only the downloads and the time limits are used."""
    prefixes = ("CM_", "GIT_", "XDG_", "CLAUDE_")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}
    kept = ("CM_CACHE", "CM_POSTGRES_BIN", "CM_TIME_FACTOR")
    variables |= {name: os.environ[name] for name in kept if name in os.environ}
    variables["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
    variables["HOME"] = str(folder)
    with mock.patch.dict(os.environ, variables, clear=True):
        yield


@contextmanager
def _daemons_only_on(machines: list[Machine]) -> Iterator[None]:
    """Elsewhere the daemon fails to start, and the product works from the files."""
    start = Daemon.start

    def start_if_wanted(daemon: Daemon) -> None:
        if daemon.home.path not in [machine.home for machine in machines]:
            raise Unavailable("this machine runs no daemon")
        start(daemon)

    with mock.patch.object(Daemon, "start", start_if_wanted):
        try:
            yield
        finally:
            for machine in machines:
                machine.memory.stop_daemon()
