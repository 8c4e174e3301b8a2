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
# How many of another machine's latest changes are preferred as targets.
_RECENT_CHANGES = 2
# What look-alike notes have in common.
_RUNBOOK_STEP = "{0}. Check gauge {0} on the dashboard, and write its value into the ticket.\n"
RUNBOOK = "".join(_RUNBOOK_STEP.format(number) for number in range(1, 16))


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
    # The item, the verdict and the giver of each answer on the machine that pushed last.
    pushed_answers: list[tuple[str, str, str]] = field(default_factory=list)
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
        candidates = [index for index, line in enumerate(lines) if "Entry" in line]
        lines[self.chance.choice(candidates)] = self.line(target.note)
        return "\n".join(lines) + "\n"

    def targets(self, machine: Machine) -> list[Target]:
        written_off = machine.knowledge.written_off
        targets = []
        for file in machine.holdings.files:
            note = self.ledger.owner(file)
            if note and not (note.is_spoiled or note.was_split or note in written_off):
                targets.append(Target(note, file))
        return sorted(targets, key=lambda target: (target.note.number, target.file.body))

    def pick(self, machine: Machine, suits: Callable[[Target], object] = lambda target: True) -> Target:
        """Picks a note to work on.

        It prefers one that another machine has changed meanwhile, because that is where syncs go wrong.
        """
        suitable = [target for target in self.targets(machine) if _is_original(target) and suits(target)]
        if not suitable:
            raise NotPossible
        changed_elsewhere = []
        for other in self.machines:
            if other is not machine:
                changed_elsewhere += other.changed[-_RECENT_CHANGES:]
        contested = [target for target in suitable if target.note in changed_elsewhere]
        if contested and self.happens(0.5):
            suitable = contested
        picked = self.chance.choice(suitable)
        machine.changed.append(picked.note)
        return picked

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
    """Whether the note is not derived from others. A derived note's text cannot be changed."""
    return not target.note.sources


def is_simple(target: Target) -> bool:
    """Whether the note has one file, with the id that a command gave it."""
    note = target.note
    has_one_file = not (note.kin or note.was_copied or target.file.is_twin or target.file.is_conflict_note)
    return is_plain(target) and has_one_file and note.given_id is not None and target.file.id == note.given_id


def _is_original(target: Target) -> bool:
    return not (target.file.is_twin or target.file.is_conflict_note)
