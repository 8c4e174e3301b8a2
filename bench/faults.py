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
from itertools import product
from pathlib import Path
from unittest import mock

from bench.home import temporary_home
from bench.measuring import print_row
from cm_core import FullNote, Memory, NotFound
from cm_core.model.notice import code_of
from cm_core.model.notice_codes import Code

OPERATIONS = ("add", "update", "supersede", "import", "sync", "forget")
# "writer and git" is what a closed terminal does.
VICTIMS = ("writer", "writer and git", "writer", "writer and git", "daemon", "writer", "writer and git", "postgres")
_KILLS_A_HOME = 60
_STUCK_SECONDS = 60
# A kill comes at a random share of how long its operation is thought to take. That guess grows by this factor until
# the operation is seen to finish, so that kills reach its last moments too.
_FIRST_GUESS_SECONDS = 0.3
_GUESS_GROWTH = 1.15
# Comparing the index is slow, so after the kill of a writer it is done only this often.
_CHANCE_OF_INDEX_CHECK = 0.25
_MESSAGES_AN_IMPORT = 3
# As a limit, more than any home has.
_ALL = 1000
_NOT_COMMITTED = (Code.COMMIT_NOT_QUEUED, Code.COMMIT_WAITING, Code.FILES_NOT_COMMITTED, Code.SECRET_NOT_COMMITTED)


@dataclass
class Ledger:
    """For each note, the texts that it may have: one once a write is acknowledged, and two while that is in doubt."""

    texts: dict[str, set[str]] = field(default_factory=dict)
    superseded: set[str] = field(default_factory=set)
    imported: set[str] = field(default_factory=set)
    # The texts of the notes whose forgetting was interrupted, and of those for which it was acknowledged.
    being_forgotten: dict[str, set[str]] = field(default_factory=dict)
    forgotten: dict[str, set[str]] = field(default_factory=dict)
    # Every text that was ever handed in. A file with any other is torn.
    offered: set[str] = field(default_factory=set)


@dataclass
class Tally:
    # By victim and operation.
    kills: Counter[tuple[str, str]] = field(default_factory=Counter)
    acknowledged: int = 0
    slowest_recovery: float = 0
    # How long each operation is thought to take.
    seconds: dict[str, float] = field(default_factory=lambda: dict.fromkeys(OPERATIONS, _FIRST_GUESS_SECONDS))


class Trial:
    """One home, its remote, and another machine that shares it."""

    def __init__(self, folder: Path, chance: random.Random, tally: Tally) -> None:
        self.folder = folder
        self.chance = chance
        self.tally = tally
        self.ledger = Ledger()
        self.remote = str(folder / "remote.git")
        self.memory = Memory("trial")
        with mock.patch.dict(os.environ, CM_STATE=str(folder / "other-state")):
            self.other = Memory("trial", home=folder / "other")
        self.path = Path(self.memory.init().path)
        self._git("init", "--bare", "--initial-branch=main", self.remote)
        for _ in range(3):
            self._probe()
        self.memory.sync(remote=self.remote)
        self.other.sync(remote=self.remote)
        self.memory.index()

    def strike(self, operation: str, victim: str) -> None:
        """Runs an operation, kills the victim during it, and checks what is left."""
        text = self._text()
        target = self.chance.choice(sorted(self.ledger.texts.keys() - self.ledger.superseded))
        work = self._prepare(operation, target, text)
        guess = self.tally.seconds[operation]
        began = time.monotonic()
        reply, was_killed = self._run(work, victim, delay=self.chance.random() * guess)
        if was_killed:
            self.tally.kills[victim, operation] += 1
        if reply is None:
            self._in_doubt(operation, target, text)
            self.tally.seconds[operation] = _GUESS_GROWTH * guess
        else:
            self._acknowledge(operation, target, text, reply)
            self.tally.seconds[operation] = min(time.monotonic() - began, _GUESS_GROWTH * guess)
        self._check_recovery(victim)
        if reply is None and operation in ("import", "sync", "forget"):
            # A user would run these again.
            self._acknowledge(operation, target, text, work())
            self.check_files()

    def check_files(self) -> None:
        notes = {hit.id: hit for hit in self.memory.recent(limit=_ALL, all=True)}
        for problem in self.memory.status().problems:
            assert code_of(problem.message) is Code.FORGET_INTERRUPTED, problem
        assert {hit.snippet for hit in notes.values()} <= self.ledger.offered, "A file is torn"
        committed = self._git("grep", "-h", "^Ledger", "HEAD", "--", "*.md").splitlines()
        for note_id, texts in self.ledger.texts.items():
            assert note_id in notes, f"{note_id} is lost"
            assert notes[note_id].snippet in texts, f"{note_id} is lost"
            is_in_doubt = len(texts) > 1
            assert is_in_doubt or notes[note_id].snippet in committed, f"{note_id} is not in git"
        for note_id in self.ledger.superseded & self.ledger.texts.keys():
            assert notes[note_id].status == "superseded", f"{note_id} is current again"
        assert not notes.keys() & self.ledger.forgotten, "A forgotten note is back"
        messages = [message.text for message in self.memory.messages().messages]
        assert self.ledger.imported <= set(messages), "A message is lost"
        assert set(messages) <= self.ledger.offered, "A message is torn"
        assert len(messages) == len(set(messages)), "A message is there twice"

    def check_index(self) -> None:
        self.memory.index()
        hits = self.memory.search("ledger", limit=_ALL, all=True)
        assert not hits.warnings, hits.warnings
        files = {(hit.id, hit.snippet) for hit in self.memory.recent(limit=_ALL, all=True)}
        files |= {(message.id, message.text) for message in self.memory.messages().messages}
        assert {(hit.id, hit.snippet) for hit in hits} == files, "The index differs from the files"

    def check_history(self) -> None:
        self._git("fsck", "--strict")
        objects = self._git("cat-file", "--batch-all-objects", "--batch")
        for note_id, texts in self.ledger.forgotten.items():
            assert not any(text in objects for text in texts), f"{note_id} is forgotten, and still in git"

    def _check_recovery(self, victim: str) -> None:
        began = time.monotonic()
        self._probe()
        self.check_files()
        if victim in ("daemon", "postgres") or self.chance.random() < _CHANCE_OF_INDEX_CHECK:
            self.check_index()
        self.tally.slowest_recovery = max(self.tally.slowest_recovery, time.monotonic() - began)

    def _prepare(self, operation: str, target: str, text: str) -> Callable[[], str]:
        """Sets up what the operation needs. The function that it returns runs it, and returns a note's id or "done"."""
        memory = self.memory
        if operation == "import":
            source = self._write_import(text)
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

    def _write_import(self, text: str) -> Path:
        """Returns a new folder that holds a note with this text, and some messages in two conversations."""
        source = self.folder / f"import-{len(self.ledger.offered)}"
        source.mkdir()
        (source / "note.md").write_text(text)
        lines = []
        for number, message_text in enumerate(_message_texts(text)):
            message = {
                "conversation": f"c{number % 2}",
                "id": f"{text}{number}",
                "speaker": "user",
                "text": message_text,
            }
            lines.append(json.dumps(message))
            self.ledger.offered.add(message_text)
        (source / "said.jsonl").write_text("\n".join(lines))
        return source

    def _run(self, work: Callable[[], str], victim: str, delay: float) -> tuple[str | None, bool]:
        """Does the work in another process, and kills the victim unless that is done after `delay` seconds.

        Returns the acknowledgement, if one came, and whether there was a kill.
        """
        pid = self._pid_of(victim)
        writer, pipe = _fork(work)
        if pid is None:
            # A negative pid stands for the whole process group.
            pid = -writer if victim == "writer and git" else writer
        was_killed = not _becomes_readable(pipe, delay)
        if was_killed:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        assert _becomes_readable(pipe, _STUCK_SECONDS), "The writer is stuck"
        _, status = os.waitpid(writer, 0)
        assert os.waitstatus_to_exitcode(status) != 1, "The writer failed"
        with open(pipe) as stream:
            return stream.read() or None, was_killed

    def _pid_of(self, victim: str) -> int | None:
        """Makes sure that the daemon or Postgres runs, and returns its pid. A writer has none yet."""
        if victim not in ("daemon", "postgres"):
            return None
        self.memory.index()
        if victim == "daemon":
            return self.memory.status().daemon.pid
        pid_file = self.folder / "state/postgres/data/postmaster.pid"
        return int(pid_file.read_text().split()[0])

    def _note(self, note_id: str) -> FullNote:
        note = self.memory.get(note_id)
        assert isinstance(note, FullNote)
        return note

    def _in_doubt(self, operation: str, target: str, text: str) -> None:
        """Records an operation that was not acknowledged, and so may or may not have happened."""
        if operation == "update":
            self.ledger.texts[target].add(text)
        elif operation == "supersede" and self._note(target).status == "superseded":
            self.ledger.superseded.add(target)
        elif operation == "forget":
            with suppress(NotFound):
                assert self._note(target).content in self.ledger.texts[target]
            self.ledger.being_forgotten[target] = self.ledger.texts.pop(target)

    def _acknowledge(self, operation: str, target: str, text: str, reply: str) -> None:
        """Records an operation that has returned. From now on, its effect must last."""
        self.tally.acknowledged += 1
        ledger = self.ledger
        if operation == "forget":
            texts = ledger.texts if target in ledger.texts else ledger.being_forgotten
            ledger.forgotten[target] = texts.pop(target)
            return
        note_id = reply
        if operation in ("import", "sync"):
            arrived = [hit.id for hit in self.memory.recent(limit=_ALL) if hit.snippet == text]
            assert len(arrived) == 1, f"The {operation} brought {len(arrived)} notes"
            note_id = arrived[0]
        ledger.texts[note_id] = {text}
        if operation == "import":
            ledger.imported.update(_message_texts(text))
        elif operation == "supersede":
            ledger.superseded.add(target)
        elif operation == "sync":
            pushed = self._git("--git-dir", self.remote, "rev-parse", "main")
            assert pushed == self._git("rev-parse", "HEAD"), "The sync did not push"

    def _probe(self) -> None:
        """The next command has to work by itself, and reach git."""
        text = self._text()
        added = self.memory.add(text)
        assert not any(warning.code in _NOT_COMMITTED for warning in added.warnings), added.warnings
        self._acknowledge("add", "", text, added.id)

    def _text(self) -> str:
        """A text that no note has had."""
        text = f"Ledger {self.chance.getrandbits(40)} entry"
        self.ledger.offered.add(text)
        return text

    def _git(self, *arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=self.path, capture_output=True, check=False)
        assert not done.returncode, done.stderr.decode()
        return done.stdout.decode(errors="replace")


def _message_texts(text: str) -> list[str]:
    return [f"{text} {number}" for number in range(_MESSAGES_AN_IMPORT)]


def _fork(work: Callable[[], str]) -> tuple[int, int]:
    """Starts the work in a process group of its own. Returns its pid, and the pipe to which it writes its result."""
    read_end, write_end = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.setpgid(0, 0)
            os.write(write_end, work().encode())
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    os.close(write_end)
    # Here too, so that the group exists whichever process runs first.
    with suppress(OSError):
        os.setpgid(pid, pid)
    return pid, read_end


def _becomes_readable(pipe: int, seconds: float) -> bool:
    readable, _, _ = select.select([pipe], [], [], seconds)
    return bool(readable)


def run(kills: int, seed: int) -> Tally:
    chance = random.Random(seed)
    tally = Tally()
    # Each operation meets each victim.
    strikes = list(product(OPERATIONS, VICTIMS))
    planned: list[tuple[str, str]] = []
    while tally.kills.total() < kills:
        goal = min(tally.kills.total() + _KILLS_A_HOME, kills)
        with temporary_home() as folder:
            trial = Trial(folder, chance, tally)
            while tally.kills.total() < goal:
                if not planned:
                    planned = chance.sample(strikes, len(strikes))
                operation, victim = planned.pop()
                trial.strike(operation, victim)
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
    print_row("Killed", *OPERATIONS)
    for victim in dict.fromkeys(VICTIMS):
        print_row(victim, *[tally.kills[victim, operation] for operation in OPERATIONS])
    print(f"{tally.acknowledged} writes were acknowledged. The slowest recovery took {tally.slowest_recovery:.1f} s.")


if __name__ == "__main__":
    main()
