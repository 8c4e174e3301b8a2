"""The versions of files in a git history, and which of them are one note.

Two versions are one note if they carry the same id. Without an id: if they have the same path and no deletion
between them, or one commit moves the unchanged file and it is not empty. In doubt they are two notes.

A path and its bytes do not say which note a version is, since every note in Obsidian begins as the same empty
`Untitled.md`. So a version also knows the commit that made it.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from cm_core.config.home import short_hash

_RANDOM = re.compile(r"[a-z]+-[a-z2-7]{6}")
_FROM_A_PATH = re.compile(r"note-[a-z2-7]{10}(?:-\d+)?")


@dataclass(eq=False)
class CommitNode:
    """A commit. `changes` has, for each path, the version that it has in the first parent and the one it has here."""

    name: str
    number: int
    parents: list["CommitNode"]
    time: int
    author: str
    address: str
    subject: str
    changes: dict[str, tuple["Version | None", "Version | None"]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.depth: int = self.parents[0].depth + 1 if self.parents else 0

    @property
    def is_by_a_person(self) -> bool:
        """With git itself, and so with a message of their own."""
        return not self.address.startswith("context-memory")

    @property
    def identity(self) -> tuple[int, int, str]:
        """What a commit keeps when a forget rewrites the history, and its name changes."""
        return self.depth, self.time, self.address


@dataclass(frozen=True)
class Claims:
    """What the bytes of a file say about it."""

    id: str | None = None
    conflict_of: str | None = None
    is_empty: bool = False


@dataclass(eq=False, repr=False)
class Version:
    """`commits` has several commits where a history and its rewritten twin are read together."""

    path: str
    blob: str
    claims: Claims
    commits: list[CommitNode]
    earlier: list["Version"] = field(default_factory=list)
    later: list["Version"] = field(default_factory=list)
    removed_in: list[CommitNode] = field(default_factory=list)
    # The first versions of its note that are not empty.
    roots: frozenset["Version"] = frozenset()
    # Its file appeared beside one with the same id, so someone copied that. It is a note of its own.
    is_copy: bool = False
    # The last unique id that its file has had.
    last_unique_id: str | None = None

    @cached_property
    def key(self) -> str:
        """The same on every machine, before and after a rewrite."""
        return self.key_with(self.blob)

    def key_with(self, blob: str) -> str:
        return short_hash(ascii((self.path, blob, self.commits[0].identity)), 16)

    @property
    def is_blank(self) -> bool:
        """Nothing has been written into it yet, so it could still become any note."""
        return not self.roots

    @property
    def is_unedited(self) -> bool:
        return all(root.blob == self.blob for root in self.roots)

    @property
    def is_last(self) -> bool:
        """Nothing has changed or deleted it since."""
        return not self.later and not self.removed_in

    @property
    def touching_commits(self) -> list[CommitNode]:
        """The commits that wrote it or deleted it."""
        return [*self.commits, *self.removed_in]

    @property
    def order(self) -> int:
        """Higher for a later version."""
        return self.commits[0].number

    def has_random_id(self, note_id: str) -> bool:
        return self.claims.id == note_id and is_random(note_id) and not self.is_copy

    def follows(self, earlier: Iterable["Version"]) -> None:
        for each in earlier:
            if each is not self and each not in self.earlier:
                self.earlier.append(each)
                each.later.append(self)


@dataclass
class Snapshot:
    """The files of a commit. `seen` has a bit for each commit that leads to it."""

    files: dict[str, Version] = field(default_factory=dict)
    seen: int = 0

    def knows(self, version: Version) -> bool:
        return self.has_any(version.commits)

    def has_any(self, commits: Iterable[CommitNode]) -> bool:
        return any(self.seen >> step.number & 1 for step in commits)

    def holds(self, version: Version) -> bool:
        return self.files.get(version.path) is version


def is_unique(note_id: str | None) -> bool:
    """An id that was made from a path is not: the next file at that path gets it too, on any machine."""
    return note_id is not None and not _FROM_A_PATH.fullmatch(note_id)


def is_random(note_id: str) -> bool:
    """Only such an id is proof enough to erase a file. One that was typed, or made from a name, can come up again."""
    return bool(_RANDOM.fullmatch(note_id))


def ancestors(versions: Iterable[Version]) -> set[Version]:
    """With the versions themselves."""
    return _reach(versions, lambda version: version.earlier)


def descendants(versions: Iterable[Version]) -> set[Version]:
    """With the versions themselves. What is typed into a blank file is a new note."""
    return _reach(versions, lambda version: [] if version.is_blank else version.later)


def _reach(start: Iterable[Version], next_to: Callable[[Version], list[Version]]) -> set[Version]:
    found = set(start)
    waiting = list(found)
    while waiting:
        for version in next_to(waiting.pop()):
            if version not in found:
                found.add(version)
                waiting.append(version)
    return found
