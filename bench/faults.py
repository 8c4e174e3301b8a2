"""Kills the writer, the daemon and Postgres at random moments, and checks that nothing acknowledged is lost.

python -m bench.faults [--kills 1000] [--seed 1]

The seed fixes the operations, the victims and how far into an operation each kill comes. The scheduler does the rest.
"""

import argparse
import json
import os
import random
import select
import signal
import subprocess
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from bench.home import temporary_home
from cm_core import Memory, NotFound

OPERATIONS = ("add", "update", "supersede", "import", "sync", "forget")
# "writer and git" is what a closed terminal does.
VICTIMS = ("writer", "writer and git", "writer", "writer and git", "daemon", "writer", "writer and git", "postgres")
_KILLS_A_HOME = 60
_STUCK_SECONDS = 60


@dataclass
class Ledger:
    """For each note, the texts that it may have: one once a write is acknowledged, and two while that is in doubt."""

    texts: dict[str, set[str]] = field(default_factory=dict)
    superseded: set[str] = field(default_factory=set)
    imported: set[str] = field(default_factory=set)
    going: dict[str, set[str]] = field(default_factory=dict)
    forgotten: dict[str, set[str]] = field(default_factory=dict)
    # Every text that was ever handed in. A file with any other is torn.
    offered: set[str] = field(default_factory=set)


@dataclass
class Tally:
    kills: Counter[tuple[str, str]] = field(default_factory=Counter)
    acknowledged: int = 0
    slowest_recovery: float = 0
    seconds: dict[str, float] = field(default_factory=lambda: dict.fromkeys(OPERATIONS, 0.3))


class Trial:
    """One home, its remote, and another machine that shares it."""

    def __init__(self, folder: Path, chance: random.Random, tally: Tally) -> None:
        self.folder, self.chance, self.tally, self.ledger = folder, chance, tally, Ledger()
        self.memory = Memory("trial")
        with mock.patch.dict(os.environ, CM_STATE=str(folder / "other-state")):
            self.other = Memory("trial", home=folder / "other")
        self.path = Path(self.memory.init().path)
        self._git("init", "--bare", "--initial-branch=main", str(remote := folder / "remote.git"))
        for _ in range(3):
            self._probe()
        for each in (self.memory, self.other):
            each.sync(remote=str(remote))
        self.memory.index()

    def strike(self, operation: str, victim: str) -> None:
        text, target = self._text(), self.chance.choice(sorted(self.ledger.texts.keys() - self.ledger.superseded))
        work = self._prepare(operation, target, text)
        began = time.monotonic()
        reply, has_hit = self._run(work, victim, self.chance.random() * self.tally.seconds[operation])
        self.tally.kills[victim, operation] += has_hit
        if reply is None:
            self._in_doubt(operation, target, text)
            self.tally.seconds[operation] *= 1.15
        else:
            self._acknowledge(operation, target, text, reply)
            self.tally.seconds[operation] = min(time.monotonic() - began, 1.15 * self.tally.seconds[operation])
        began = time.monotonic()
        self._probe()
        self.check_files()
        if victim in ("daemon", "postgres") or self.chance.random() < 0.25:
            self.check_index()
        self.tally.slowest_recovery = max(self.tally.slowest_recovery, time.monotonic() - began)
        if reply is None and operation in ("import", "sync", "forget"):
            # What a user would do next.
            self._acknowledge(operation, target, text, work())
            self.check_files()

    def check_files(self) -> None:
        notes = {hit.id: hit for hit in self.memory.recent(limit=1000, all=True)}
        problems = [each for each in self.memory.status().problems if "interrupted" not in each.message]
        assert not problems, problems
        assert {hit.snippet for hit in notes.values()} <= self.ledger.offered, "A file is torn"
        committed = self._git("grep", "-h", "^Ledger", "HEAD", "--", "*.md").splitlines()
        for note_id, texts in self.ledger.texts.items():
            assert note_id in notes, f"{note_id} is lost"
            assert notes[note_id].snippet in texts, f"{note_id} is lost"
            assert len(texts) > 1 or notes[note_id].snippet in committed, f"{note_id} is not in git"
        assert all(notes[each].status == "superseded" for each in self.ledger.superseded & self.ledger.texts.keys())
        assert not notes.keys() & self.ledger.forgotten, "A forgotten note is back"
        said = [message.text for message in self.memory.messages().messages]
        assert self.ledger.imported <= set(said) <= self.ledger.offered
        assert len(said) == len(set(said))

    def check_index(self) -> None:
        self.memory.index()
        found = self.memory.search("ledger", limit=1000, all=True)
        assert not found.warnings, found.warnings
        files = {(hit.id, hit.snippet) for hit in self.memory.recent(limit=1000, all=True)}
        files |= {(message.id, message.text) for message in self.memory.messages().messages}
        assert {(hit.id, hit.snippet) for hit in found} == files, "The index differs from the files"

    def check_history(self) -> None:
        self._git("fsck", "--strict")
        objects = self._git("cat-file", "--batch-all-objects", "--batch")
        assert not [text for texts in self.ledger.forgotten.values() for text in texts if text in objects]

    def _prepare(self, operation: str, target: str, text: str) -> Callable[[], str]:
        memory = self.memory
        if operation == "import":
            (source := self.folder / f"import-{len(self.ledger.offered)}").mkdir()
            (source / "note.md").write_text(text)
            lines = (
                {"conversation": f"c{n % 2}", "id": f"{text}{n}", "speaker": "user", "text": f"{text} {n}"}
                for n in range(3)
            )
            (source / "said.jsonl").write_text("\n".join(map(json.dumps, lines)))
            self.ledger.offered |= {f"{text} {n}" for n in range(3)}
        elif operation == "sync":
            self.other.add(text)
            self.other.sync(yes=True)
        actions: dict[str, Callable[[], object]] = {
            "add": lambda: memory.add(text),
            "update": lambda: memory.update(target, content=text),
            "supersede": lambda: memory.add(text, supersedes=target),
            "import": lambda: memory.import_(source),
            "sync": lambda: memory.sync(yes=True),
            "forget": lambda: memory.forget(target, yes=True),
        }
        return lambda: getattr(actions[operation](), "id", "done")

    def _run(self, work: Callable[[], str], victim: str, delay: float) -> tuple[str | None, bool]:
        """The acknowledgement, if one came, and whether the kill came during the work."""
        pid = self._pid_of(victim)
        reading, writing = os.pipe()
        if not (writer := os.fork()):
            try:
                os.setpgid(0, 0)
                os.write(writing, work().encode())
                os._exit(0)
            finally:
                traceback.print_exc()
                os._exit(1)
        os.close(writing)
        with suppress(OSError):
            os.setpgid(writer, writer)
        if has_hit := not select.select([reading], [], [], delay)[0]:
            with suppress(ProcessLookupError):
                os.kill(pid or (-writer if victim == "writer and git" else writer), signal.SIGKILL)
        assert select.select([reading], [], [], _STUCK_SECONDS)[0], "The writer is stuck"
        assert os.waitstatus_to_exitcode(os.waitpid(writer, 0)[1]) != 1, "The writer failed"
        with open(reading) as stream:
            return stream.read() or None, has_hit

    def _pid_of(self, victim: str) -> int | None:
        if victim not in ("daemon", "postgres"):
            return None
        self.memory.index()
        pid_file = self.folder / "state/postgres/data/postmaster.pid"
        return self.memory.status().daemon.pid if victim == "daemon" else int(pid_file.read_text().split()[0])

    def _in_doubt(self, operation: str, target: str, text: str) -> None:
        if operation == "update":
            self.ledger.texts[target].add(text)
        elif operation == "supersede" and self.memory.get(target).status == "superseded":
            self.ledger.superseded.add(target)
        elif operation == "forget":
            with suppress(NotFound):
                assert self.memory.get(target).content in self.ledger.texts[target]
            self.ledger.going[target] = self.ledger.texts.pop(target)

    def _acknowledge(self, operation: str, target: str, text: str, reply: str) -> None:
        self.tally.acknowledged += 1
        if operation == "forget":
            self.ledger.forgotten[target] = (
                self.ledger.texts if target in self.ledger.texts else self.ledger.going
            ).pop(target)
            return
        if operation in ("import", "sync"):
            arrived = [hit.id for hit in self.memory.recent(limit=1000) if hit.snippet == text]
            assert len(arrived) == 1, f"The {operation} brought {len(arrived)} notes"
            reply = arrived[0]
            self.ledger.imported |= {f"{text} {n}" for n in range(3) if operation == "import"}
        if operation == "sync":
            assert self._git("rev-parse", "HEAD") == self._git(
                "--git-dir", str(self.folder / "remote.git"), "rev-parse", "main"
            )
        self.ledger.superseded |= {target} if operation == "supersede" else set()
        self.ledger.texts[reply] = {text}

    def _probe(self) -> None:
        """The next command has to work by itself, and reach git."""
        added = self.memory.add(text := self._text())
        assert not [each for each in added.warnings if "committed" in each], added.warnings
        self._acknowledge("add", "", text, added.id)

    def _text(self) -> str:
        self.ledger.offered.add(text := f"Ledger {self.chance.getrandbits(40)} entry")
        return text

    def _git(self, *arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=self.path, capture_output=True, check=False)
        assert not done.returncode, done.stderr.decode()
        return done.stdout.decode(errors="replace")


def run(kills: int, seed: int) -> Tally:
    chance, tally = random.Random(seed), Tally()
    # Each operation meets each victim.
    strikes = [(operation, victim) for operation in OPERATIONS for victim in VICTIMS]
    planned: list[tuple[str, str]] = []
    while (done := tally.kills.total()) < kills:
        with temporary_home() as folder:
            trial = Trial(folder, chance, tally)
            while tally.kills.total() < min(done + _KILLS_A_HOME, kills):
                planned = planned or chance.sample(strikes, len(strikes))
                trial.strike(*planned.pop())
            trial.check_index()
            trial.check_history()
        print(f"{tally.kills.total()} kills, and nothing lost.", flush=True)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    tally = run(arguments.kills, arguments.seed)
    print("| Killed |", " | ".join(OPERATIONS), "|")
    for victim in dict.fromkeys(VICTIMS):
        print(f"| {victim} |", " | ".join(str(tally.kills[victim, each]) for each in OPERATIONS), "|")
    print(f"{tally.acknowledged} writes were acknowledged. The slowest recovery took {tally.slowest_recovery:.1f} s.")


if __name__ == "__main__":
    main()
