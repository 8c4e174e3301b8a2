"""Reads note files and git's objects without the product's help."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

_CANARY = re.compile(r"zq\d{5}qz")
_HEADER = re.compile(r"---\n(.*?\n)??---\n", re.DOTALL)
# The names of files that were copied by hand and not edited begin with this.
TWIN = "Twin"


def canary_for(serial: int) -> str:
    return f"zq{serial:05}qz"


def canaries_in(text: str | bytes) -> list[str]:
    if isinstance(text, bytes):
        text = text.decode("latin-1")
    return _CANARY.findall(text)


@dataclass(frozen=True)
class Version:
    """A note file, on disk or in a commit."""

    path: str
    header: str
    body: str
    canaries: frozenset[str]
    # The first canary of the body tells whose file this is, whatever its path and id say.
    first_canary: str | None

    @property
    def text(self) -> str:
        return self.header + self.body

    @property
    def id(self) -> str | None:
        return self.value("id")

    @property
    def is_conflict_note(self) -> bool:
        return self.value("conflict_of") is not None

    @property
    def is_twin(self) -> bool:
        return self.path.startswith(TWIN)

    @property
    def says_private(self) -> bool:
        return self.value("private") == "true"

    def value(self, key: str) -> str | None:
        line = re.search(rf"(?m)^{key}: *[\"']?([\w-]+)", self.header)
        return line[1] if line else None


@lru_cache(maxsize=4096)
def parse(path: str, data: bytes) -> Version:
    text = data.decode(errors="replace")
    match = _HEADER.match(text)
    header = match[0] if match else ""
    body = text.removeprefix(header)
    first_canary = next(iter(canaries_in(body)), None)
    return Version(path, header, body, frozenset(canaries_in(text)), first_canary)


def canaries_of(versions: Iterable[Version]) -> set[str]:
    canaries: set[str] = set()
    for version in versions:
        canaries |= version.canaries
    return canaries


def on_disk(workspace: Path) -> list[Version]:
    """The workspace's note files, in the order of their paths."""
    files = []
    for folder, folders, names in os.walk(workspace):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(folder, name) for name in names if name.endswith(".md")]
    versions = [parse(str(file.relative_to(workspace)), file.read_bytes()) for file in files]
    return sorted(versions, key=lambda version: version.path)


@dataclass(frozen=True)
class GitObject:
    name: str
    kind: str
    data: bytes


def all_objects(repository: Path) -> list[GitObject]:
    """Every object in the repository, also those that no ref reaches."""
    return list(_split(git(repository, "cat-file", "--batch-all-objects", "--unordered", "--batch")))


def reachable_names(repository: Path) -> set[str]:
    return set(git(repository, "rev-list", "--all", "--objects", "--no-object-names").decode().split())


def committed(repository: Path, objects: list[GitObject]) -> set[Version]:
    """Every version of every note in the history of the repository's own refs."""
    blobs = {git_object.name: git_object.data for git_object in objects}
    options = ["-m", "--root", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=AM", "-z", "--format="]
    log = git(repository, "log", *options, "--exclude=refs/remotes/*", "--all").decode()
    changes = re.findall(r":\d+ \d+ \w+ (\w+) [AM]\0([^\0]+\.md)\0", log)
    return {parse(path, blobs[blob]) for blob, path in changes if blob in blobs}


def git(repository: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "--git-dir", repository, *arguments], capture_output=True, check=True).stdout


def _split(batch: bytes) -> Iterator[GitObject]:
    """Reads the output of `git cat-file --batch`."""
    position = 0
    while position < len(batch):
        start = batch.index(b"\n", position) + 1
        name, kind, size = batch[position:start].decode().split()
        end = start + int(size)
        yield GitObject(name, kind, batch[start:end])
        position = end + 1
