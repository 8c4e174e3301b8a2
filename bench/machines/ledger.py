"""What was written, forgotten and made private, and which machine has heard of it."""

from dataclasses import dataclass, field
from itertools import chain

from bench.machines.versions import Version, canary_for

IGNORED_FOLDER = "scratch/"


@dataclass(eq=False)
class Note:
    """A note as its writer thinks of it."""

    number: int
    origin: str
    canaries: set[str] = field(default_factory=set)
    # Text of other notes that a merge or a copy brought in.
    borrowed: set[str] = field(default_factory=set)
    # The id that a command gave it. One that comes from a path can change.
    given_id: str | None = None
    paths: set[str] = field(default_factory=set)
    sources: list["Note"] = field(default_factory=list)
    copy_of: "Note | None" = None
    # The notes that began as one file: by copying, or by renaming and editing a file without an id.
    kin: set["Note"] = field(default_factory=set)
    # Those of them that began with one id, and so become one note to the product when a file is deleted.
    namesakes: set["Note"] = field(default_factory=set)
    was_copied: bool = False
    was_deleted: bool = False
    was_superseded: bool = False
    # One machine ignores it while another shares it, and a sync has said that it made two notes of it.
    was_split: bool = False
    # Its canaries that a preview or a sync's warning named as kept. None if nothing was named.
    spared: set[str] | None = None
    # It had a finding, and one fault should be reported once.
    is_spoiled: bool = False
    # The wording of the fact that it states, with {} for the value.
    fact: str | None = None
    # The program that it forbids, if it is a rule.
    program: str | None = None

    def __str__(self) -> str:
        return f"note {self.number} ({self.origin})"

    @property
    def topic(self) -> str:
        """A word to search for that gives no canary away."""
        return f"topic{self.number}"


@dataclass(frozen=True, eq=False)
class Mark:
    """A person made a note private or public. `after` are the marks that their machine had heard of."""

    note: Note
    is_private: bool
    after: frozenset["Mark"]


@dataclass(frozen=True, eq=False)
class Forgetting:
    """`erased` must be gone. `excused` may be gone, in whole or in part. `seen` is what that machine held."""

    erased: frozenset[Note]
    excused: frozenset[Note]
    seen: frozenset[str]


@dataclass(eq=False)
class SaidRule:
    """A rule in a message. It is no note, and so is traced by words of its own, in place of canaries."""

    word: str
    # This one stood in <private> tags.
    private_word: str
    message_id: str = ""
    was_accepted: bool = False


@dataclass(eq=False)
class Answer:
    """An answer to an item of the inbox."""

    item: str
    verdict: str
    # The note that has become private by it.
    made_private: Note | None = None


@dataclass
class Knowledge:
    """What a machine, a backup or the remote has heard of."""

    canaries: set[str] = field(default_factory=set)
    marks: set[Mark] = field(default_factory=set)
    forgettings: set[Forgetting] = field(default_factory=set)
    answers: set[Answer] = field(default_factory=set)
    undone: set[Answer] = field(default_factory=set)
    # Conversations are not synced here, so these two stay on their machine.
    heard_rules: set[SaidRule] = field(default_factory=set)
    forgotten_rules: set[SaidRule] = field(default_factory=set)

    def copy(self) -> "Knowledge":
        return Knowledge(**{name: set(known) for name, known in vars(self).items()})

    @property
    def erased(self) -> set[Note]:
        return set(chain.from_iterable(forgetting.erased for forgetting in self.forgettings))

    @property
    def written_off(self) -> set[Note]:
        """The notes that need not be there any more."""
        excused = chain.from_iterable(forgetting.excused for forgetting in self.forgettings)
        return self.erased.union(excused)

    def mark(self, note: Note, *, is_private: bool) -> None:
        self.marks.add(Mark(note, is_private, frozenset(self.marks)))

    def is_marked_private(self, note: Note) -> bool:
        """Where one machine made it public while another made it private, either outcome is right."""
        marks = [mark for mark in self.marks if mark.note is note]
        public = {mark for mark in marks if not mark.is_private}
        return any(mark.is_private and public <= mark.after for mark in marks)


@dataclass
class Ledger:
    notes: list[Note] = field(default_factory=list)
    note_of: dict[str, Note] = field(default_factory=dict)
    # Canaries that somebody took out of their file on purpose, so that only the history has to have them.
    removed: set[str] = field(default_factory=set)
    in_spans: set[str] = field(default_factory=set)
    # Canaries that were public on some machine at some time.
    once_public: set[str] = field(default_factory=set)
    # Canaries that must stay on their machine.
    local: set[str] = field(default_factory=set)
    ignored_paths: set[str] = field(default_factory=set)
    said_rules: list[SaidRule] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)

    def new_note(self, origin: str) -> Note:
        note = Note(len(self.notes) + 1, origin)
        self.notes.append(note)
        return note

    def new_canary(self, note: Note) -> str:
        canary = canary_for(len(self.note_of) + 1)
        self.note_of[canary] = note
        note.canaries.add(canary)
        return canary

    def owner(self, version: Version) -> Note | None:
        """The note of which this is a version."""
        return self.note_of.get(version.first_canary or "")

    def may_hold(self, note: Note) -> set[str]:
        """The canaries that may rightly be in the note's file."""
        allowed = note.canaries | note.borrowed
        if any(namesake.was_deleted for namesake in note.namesakes):
            for namesake in note.namesakes:
                allowed |= namesake.canaries | namesake.borrowed
        return allowed

    def was_ever_ignored(self, note: Note) -> bool:
        return any(path in self.ignored_paths or path.startswith(IGNORED_FOLDER) for path in note.paths)

    def pass_on(self, sender: Knowledge, receiver: Knowledge) -> None:
        """One direction of a sync. Nothing of a note that some machine ignores is sure to arrive."""
        staying = {note for note in self.notes if self.was_ever_ignored(note)}
        receiver.canaries |= {canary for canary in sender.canaries if self.note_of[canary] not in staying}
        receiver.marks |= {mark for mark in sender.marks if mark.note not in staying or not mark.is_private}
        receiver.forgettings |= sender.forgettings
        receiver.answers |= sender.answers
        receiver.undone |= sender.undone

    def is_disputed(self, item: str) -> bool:
        """Whether the item has had different answers."""
        return len({answer.verdict for answer in self.answers if answer.item == item}) > 1

    def forgotten_canaries(self, knowledge: Knowledge) -> dict[Note, set[str]]:
        """For each erased note, the canaries that none of its versions may still show."""
        by_note: dict[Note, set[str]] = {}
        for forgetting in knowledge.forgettings:
            for note in forgetting.erased:
                gone = note.canaries if note.spared is None else (note.canaries & forgetting.seen) - note.spared
                by_note.setdefault(note, set()).update(gone)
        return by_note
