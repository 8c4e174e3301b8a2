"""Reads git's log for a person. Renames in it are git's guesses, so nothing is merged or erased by them."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from cm_core.store.git.repository import Repository

# A path and the name of the blob at it.
Blob = tuple[str, str]

# A commit's hash, time, author and subject. The first byte tells it from the lines about files.
_FORMAT = "--format=%x01%H%x00%at%x00%an%x00%s"
# Git takes a deleted and a new file for a rename if they are this alike.
_FIND_RENAMES = "-M80%"
# The modes of links and submodules begin otherwise.
_REGULAR_FILE_MODE = "100"


@dataclass(frozen=True)
class Edit:
    """What a commit did to one file. A side is None where the file was not there."""

    before: Blob | None
    after: Blob | None

    @property
    def sides(self) -> list[Blob]:
        return [side for side in (self.before, self.after) if side]


@dataclass(frozen=True)
class Logged:
    """A commit in the log."""

    commit: str
    time: int
    author: str
    subject: str
    edits: list[Edit] = field(default_factory=list)


def log(repository: Repository, *arguments: str) -> list[Logged]:
    """The commits that `git log` lists for these arguments, newest first."""
    if not repository.head():
        return []
    options = ("-z", "--raw", "--no-abbrev", _FIND_RENAMES, "--root", "--date-order", _FORMAT)
    values = iter(repository.run("log", *options, *arguments).split(b"\0"))
    commits: list[Logged] = []
    for value in values:
        start = value.lstrip(b"\n")
        if start.startswith(b"\x01"):
            commits.append(_read_commit(start[1:].decode(), values))
        elif start.startswith(b":"):
            commits[-1].edits.append(_read_edit(start[1:].decode(), values))
    return commits


def messages(repository: Repository, commits: Collection[str]) -> dict[str, str]:
    """The whole message of each of these commits, by hash."""
    if not commits:
        return {}
    output = repository.run("log", "--no-walk", "--stdin", "-z", "--format=%H %B", stdin="\n".join(commits).encode())
    by_hash = {}
    for entry in output.decode(errors="replace").split("\0"):
        if entry:
            commit, _, message = entry.partition(" ")
            by_hash[commit] = message
    return by_hash


def _read_commit(commit: str, values: Iterator[bytes]) -> Logged:
    """Takes the values that follow a commit's hash."""
    time = next(values).decode(errors="replace")
    author = next(values).decode(errors="replace")
    subject = next(values).decode(errors="replace")
    return Logged(commit, int(time), author, subject)


def _read_edit(attributes: str, values: Iterator[bytes]) -> Edit:
    """Takes the path that follows a file's attributes, or the two paths of a rename or a copy."""
    old_mode, new_mode, old_blob, new_blob, status = attributes.split()
    old_path = os.fsdecode(next(values))
    new_path = os.fsdecode(next(values)) if status.startswith(("R", "C")) else old_path
    before = (old_path, old_blob) if old_mode.startswith(_REGULAR_FILE_MODE) else None
    after = (new_path, new_blob) if new_mode.startswith(_REGULAR_FILE_MODE) else None
    return Edit(before, after)
