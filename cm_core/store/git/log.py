"""Reads git's log for a person. Renames in it are git's guesses, so nothing is merged or erased by them."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field

from cm_core.store.git.repository import Repository

# A path and the name of the blob at it.
Blob = tuple[str, str]


@dataclass(frozen=True)
class Edit:
    """None where the file was not there."""

    before: Blob | None
    after: Blob | None

    @property
    def sides(self) -> list[Blob]:
        return [side for side in (self.before, self.after) if side]


@dataclass(frozen=True)
class Logged:
    commit: str
    time: int
    author: str
    subject: str
    edits: list[Edit] = field(default_factory=list)


def log(repository: Repository, *arguments: str) -> list[Logged]:
    """Newest first. The arguments choose the commits."""
    if not repository.head():
        return []
    options = ("-z", "--raw", "--no-abbrev", "-M80%", "--root", "--date-order", "--format=%x01%H%x00%at%x00%an%x00%s")
    words = iter(repository.run("log", *options, *arguments).split(b"\0"))
    found: list[Logged] = []
    for word in (word.lstrip(b"\n") for word in words):
        if word.startswith(b"\x01"):
            time, author, subject = (next(words).decode(errors="replace") for _ in range(3))
            found.append(Logged(word[1:].decode(), int(time), author, subject))
        elif word.startswith(b":"):
            old_mode, mode, old, new, kind = word[1:].decode().split()
            first = os.fsdecode(next(words))
            second = os.fsdecode(next(words)) if kind[0] in "RC" else first
            before = (first, old) if old_mode.startswith("100") else None
            after = (second, new) if mode.startswith("100") else None
            found[-1].edits.append(Edit(before, after))
    return found


def messages(repository: Repository, commits: Collection[str]) -> dict[str, str]:
    if not commits:
        return {}
    listed = repository.run("log", "--no-walk", "--stdin", "-z", "--format=%H%B", stdin="\n".join(commits).encode())
    return {entry[:40]: entry[40:] for entry in listed.decode(errors="replace").split("\0") if entry}
