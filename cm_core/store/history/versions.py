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

_RANDOM_ID = re.compile(r"[a-z]+-[a-z2-7]{6}")
_ID_FROM_A_PATH = re.compile(r"note-[a-z2-7]{10}(?:-\d+)?")
_KEY_CHARACTERS = 16


@dataclass(eq=False)
class CommitNode:
    """A commit that has been read from git, linked to its parents."""

    hash: str
    # Its position among the commits that were read together. A parent has a lower one than its children.
    number: int
    parents: list["CommitNode"]
    time: int
    author: str
    author_email: str
    subject: str
    # For each path that it changes: the version in its first parent, and the version here.
    changes: dict[str, tuple["Version | None", "Version | None"]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.depth: int = self.parents[0].depth + 1 if self.parents else 0

    @property
    def is_by_a_person(self) -> bool:
        """Whether someone made it with git itself, and so wrote its message."""
        return not self.author_email.startswith("context-memory")

    @property
    def identity(self) -> tuple[int, int, str]:
        """What a commit keeps when a forget rewrites the history and its hash changes.

        The keys in tombstones are hashes of this tuple's `repr`, so it has to stay a plain tuple.
        """
        return self.depth, self.time, self.author_email


@dataclass(frozen=True)
class Claims:
    """What the bytes of a file say about it. The id may be another note's, if the file is a copy."""

    id: str | None = None
    conflict_of: str | None = None
    is_empty: bool = False


@dataclass(eq=False, repr=False)
class Version:
    """The bytes that a commit wrote to a path, linked to the versions before and after them."""

    path: str
    blob: str
    claims: Claims
    # The commit that wrote it. There are several where a history and its rewritten twin are read together.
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
        """A name for this version that is the same on every machine, before and after a rewrite."""
        return self.key_with(self.blob)

    def key_with(self, blob: str) -> str:
        """The key that this version would have with other bytes."""
        return short_hash(ascii((self.path, blob, self.commits[0].identity)), _KEY_CHARACTERS)

    @property
    def is_blank(self) -> bool:
        """Whether nothing has been written into the file yet, so that it could still become any note."""
        return not self.roots

    @property
    def is_unedited(self) -> bool:
        """Whether it has the bytes with which its note began."""
        return all(root.blob == self.blob for root in self.roots)

    @property
    def is_last(self) -> bool:
        """Whether nothing has changed or deleted it since."""
        return not self.later and not self.removed_in

    @property
    def touching_commits(self) -> list[CommitNode]:
        """The commits that wrote it or deleted it."""
        return [*self.commits, *self.removed_in]

    @property
    def order(self) -> int:
        """A number that is higher for a later version."""
        return self.commits[0].number

    def has_random_id(self, note_id: str) -> bool:
        """Whether that id is a random one, and belongs to this version. The id in a copy does not belong to it."""
        return self.claims.id == note_id and is_random(note_id) and not self.is_copy

    def link_to(self, sources: Iterable["Version"]) -> None:
        """Records that this version came from those."""
        for source in sources:
            if source is not self and source not in self.earlier:
                self.earlier.append(source)
                source.later.append(self)


@dataclass
class Snapshot:
    """The files of a commit, and the history that leads to it."""

    files: dict[str, Version] = field(default_factory=dict)
    # Has the bit `1 << commit.number` set for the commit itself and for each of its ancestors.
    history_bits: int = 0

    def knows(self, version: Version) -> bool:
        """Whether the version was written in this commit or in one of its ancestors."""
        return self.reaches_any(version.commits)

    def reaches_any(self, commits: Iterable[CommitNode]) -> bool:
        """Whether one of them is this commit or an ancestor of it."""
        return any((self.history_bits >> commit.number) & 1 for commit in commits)

    def holds(self, version: Version) -> bool:
        """Whether the version is among this commit's files."""
        return self.files.get(version.path) is version


def is_unique(note_id: str | None) -> bool:
    """Whether an id was not made from a path. The next file at a path gets the same id, on any machine."""
    return note_id is not None and not _ID_FROM_A_PATH.fullmatch(note_id)


def is_random(note_id: str) -> bool:
    """Whether an id was generated at random. Only such an id is proof enough to erase a file.

    One that was typed, or made from a name, can come up again.
    """
    return bool(_RANDOM_ID.fullmatch(note_id))


def ancestors(versions: Iterable[Version]) -> set[Version]:
    """The versions themselves, and all that they came from."""
    return _reachable(versions, lambda version: version.earlier)


def descendants(versions: Iterable[Version]) -> set[Version]:
    """The versions themselves, and all that came from them. What is typed into a blank file is a new note."""
    return _reachable(versions, lambda version: [] if version.is_blank else version.later)


def _reachable(start: Iterable[Version], neighbours_of: Callable[[Version], list[Version]]) -> set[Version]:
    reached = set(start)
    waiting = list(reached)
    while waiting:
        for version in neighbours_of(waiting.pop()):
            if version not in reached:
                reached.add(version)
                waiting.append(version)
    return reached
