"""A home that is filled with synthetic notes, for this version of the product or an earlier one."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import psycopg

from bench import synthetic
from bench.checkouts import ROOT
from bench.processes import megabytes, processor_seconds
from cm_core import Memory
from cm_core.index.database import Connection

WORKSPACE = "scale"
TOKEN = "bench"

# The daemon counts as quiet once it and its children use no more than this share of a core, for some seconds.
_QUIET_SHARE = 0.1
# After a load, the daemon waits 20 seconds before it commits, and up to a minute before it works out the topics.
_QUIET_SECONDS_AFTER_LOAD = 70
_QUIET_SECONDS = 3


@dataclass(frozen=True)
class Load:
    """What it took to index a home. The processor's time includes Postgres, git, and the upkeep that follows."""

    chunks: int
    seconds: float
    processor_seconds: float
    peak_megabytes: int
    index_megabytes: int


@dataclass(frozen=True)
class LargeHome:
    folder: Path
    # The checkout whose code runs in it.
    code: Path = ROOT

    def load(self, data: Path, chunks: int, model: Path) -> Load:
        """Writes and indexes the notes, unless that was done before. A load that was interrupted goes on."""
        record = self.folder / "load.json"
        if not record.exists():
            self._write_notes(data, chunks, model)
            began = time.perf_counter()
            indexed = self.run("index")
            seconds = time.perf_counter() - began
            pid = self.pid()
            await_quiet(pid, _QUIET_SECONDS_AFTER_LOAD)
            index_files = (self.folder / "state/postgres/data").rglob("*")
            index_megabytes = sum(file.stat().st_size for file in index_files) // 2**20
            load = Load(indexed["chunks"], seconds, processor_seconds(pid), megabytes(pid, "VmHWM"), index_megabytes)
            record.write_text(json.dumps(vars(load)))
            self.stop()
        return Load(**json.loads(record.read_text()))

    def memory(self) -> Memory:
        """Only for a home that runs this version's code."""
        with mock.patch.dict(os.environ, self._variables(), clear=True):
            return Memory(WORKSPACE)

    def run(self, *arguments: str) -> Any:
        """Runs a command, and returns its JSON."""
        done = subprocess.run(self._command(*arguments), env=self._variables(), check=True, stdout=subprocess.PIPE)
        return json.loads(done.stdout)

    def pid(self) -> int:
        """That of the daemon, which is started if need be."""
        return int(self.run("daemon", "start")["pid"])

    def stop(self) -> None:
        self.run("daemon", "stop")

    @contextmanager
    def served(self) -> Iterator[str]:
        """Runs `cm serve`, and yields its host and port."""
        variables = self._variables() | {"CM_TOKEN": TOKEN}
        with subprocess.Popen(self._command("serve", "--port", "0"), stdout=subprocess.PIPE, env=variables) as server:
            assert server.stdout is not None
            try:
                yield urlsplit(json.loads(server.stdout.readline())["url"]).netloc
            finally:
                server.terminate()

    def connect(self) -> Connection:
        """Connects to the home's private Postgres."""
        pid_file = self.folder / "state/postgres/data/postmaster.pid"
        _pid, _data_folder, _started, port, socket_folder, *_ = pid_file.read_text().splitlines()
        return psycopg.connect(host=socket_folder, port=port, user="context_memory", dbname="postgres")

    def _write_notes(self, data: Path, chunks: int, model: Path) -> None:
        (self.folder / "home").mkdir(parents=True, exist_ok=True)
        # For root, Postgres runs under another account, which has to get in.
        self.folder.chmod(0o711)
        (self.folder / "home/config.toml").write_text(f'[embedder]\nmodel = "{model}"\n')
        subprocess.run(self._command("init"), env=self._variables(), check=True, capture_output=True)
        texts = islice(synthetic.notes(data), chunks // synthetic.CHUNKS_PER_NOTE)
        synthetic.write_notes(self.folder / "home" / WORKSPACE, texts)

    def _command(self, *arguments: str) -> list[str]:
        return [sys.executable, "-P", "-m", "cm_core", *arguments, "--json", "-w", WORKSPACE]

    def _variables(self) -> dict[str, str]:
        places = {"PYTHONPATH": self.code, "CM_HOME": self.folder / "home", "CM_STATE": self.folder / "state"}
        variables = os.environ | {name: str(place) for name, place in places.items()}
        variables.pop("CM_DATABASE_URL", None)
        return variables


def await_quiet(pid: int, seconds: float = _QUIET_SECONDS) -> None:
    """Waits until the daemon has done its work in the background."""
    while True:
        before = processor_seconds(pid)
        time.sleep(seconds)
        if processor_seconds(pid) - before <= _QUIET_SHARE * seconds:
            return
