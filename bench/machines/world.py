"""The machines, the remote and the ledger of one round, and the choices that steps have in common."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bench.machines.findings import Finding, Report
from bench.machines.ledger import Knowledge, Ledger, Note
from bench.machines.machine import Machine
from bench.machines.versions import Version

_WORDS = (
    "anchor basket candle drawer engine feather garden hammer island jacket kettle ladder magnet needle orchard "
    "pencil quarry ribbon saddle timber umbrella valley window yarn bridge copper desert forest glacier harbour"
)
# What look-alike notes have in common.
RUNBOOK = "".join(
    f"{n}. Check gauge {n} on the dashboard, and write its value into the ticket.\n" for n in range(1, 16)
)


class NotPossible(Exception):
    """The machine has nothing that this step could work on."""


@dataclass(frozen=True)
class Target:
    note: Note
    file: Version

    def __str__(self) -> str:
        return f"note {self.note.number} at {self.file.path}"


@dataclass
class World:
    folder: Path
    chance: random.Random
    machines: list[Machine]
    report: Report
    ledger: Ledger = field(default_factory=Ledger)
    remote_knowledge: Knowledge = field(default_factory=Knowledge)
    log: list[str] = field(default_factory=list)
    # Of the step under way: what it does, the canaries that it hands in, and what it noticed itself.
    story: list[str] = field(default_factory=list)
    offered: set[str] = field(default_factory=set)
    noticed: list[Finding] = field(default_factory=list)

    @property
    def remote(self) -> Path:
        return self.folder / "remote.git"

    def tell(self, text: str) -> None:
        self.story.append(text)

    def happens(self, probability: float) -> bool:
        return self.chance.random() < probability

    def canary(self, note: Note) -> str:
        canary = self.ledger.new_canary(note)
        self.offered.add(canary)
        return canary

    def sentence(self, note: Note) -> str:
        words = " ".join(self.chance.sample(_WORDS.split(), 5))
        return f"Entry {self.canary(note)} of {note.topic} lists {words}."

    def line(self, note: Note) -> str:
        """A sentence, now and then with a private span before or after it."""
        if not self.happens(0.12):
            return self.sentence(note)
        hidden = self.canary(note)
        self.ledger.in_spans.add(hidden)
        parts = [f"<private>Between us {hidden} is the reason.</private>", self.sentence(note)]
        self.chance.shuffle(parts)
        return " ".join(parts)

    def paragraphs(self, note: Note, most: int = 3) -> str:
        count = self.chance.randint(1, most)
        return "\n\n".join(self.line(note) for _ in range(count))

    def reworded(self, target: Target) -> str:
        """The body with one line replaced, or all of it."""
        if self.happens(0.25):
            return self.paragraphs(target.note) + "\n"
        lines = target.file.body.splitlines()
        candidates = [n for n, line in enumerate(lines) if "Entry" in line]
        lines[self.chance.choice(candidates)] = self.line(target.note)
        return "\n".join(lines) + "\n"

    def targets(self, machine: Machine) -> list[Target]:
        written_off = machine.knowledge.written_off
        found = []
        for file in machine.holdings.files:
            note = self.ledger.owner(file)
            if note and not (note.is_spoiled or note.was_split or note in written_off):
                found.append(Target(note, file))
        return sorted(found, key=lambda target: (target.note.number, target.file.body))

    def pick(self, machine: Machine, suits: Callable[[Target], object] = lambda target: True) -> Target:
        """Prefers a note that another machine has changed meanwhile, because that is where syncs go wrong."""
        originals = [each for each in self.targets(machine) if not (each.file.is_twin or each.file.is_conflict_note)]
        suitable = [each for each in originals if suits(each)]
        if not suitable:
            raise NotPossible
        elsewhere = [note for other in self.machines if other is not machine for note in other.changed[-2:]]
        contested = [each for each in suitable if each.note in elsewhere]
        target = self.chance.choice(contested if contested and self.happens(0.5) else suitable)
        machine.changed.append(target.note)
        return target

    def id_of(self, machine: Machine, target: Target) -> str:
        note_id = machine.id_of(target.file)
        if note_id is None:
            self.report.counts["files that the product does not list"] += 1
            raise NotPossible
        return note_id

    @contextmanager
    def removing_from(self, machine: Machine, target: Target) -> Iterator[None]:
        """Text that leaves this file meanwhile does so on purpose."""
        yield
        gone = target.file.canaries - machine.read(target.file.path).canaries
        self.ledger.removed |= gone & target.note.canaries


def is_plain(target: Target) -> bool:
    """A derived note's text cannot be changed."""
    return not target.note.sources
