"""Reads a history in a few calls to git: its commits, what each changed, and what a file says about itself."""

import os
import re
from collections.abc import Iterable

from cm_core.model.vocab import MAX_HEADER_BYTES
from cm_core.store import fields
from cm_core.store.git.repository import Repository
from cm_core.store.history.versions import Claims, CommitNode
from cm_core.text import encoding
from cm_core.text.markdown import header

# The new blob of each path that a commit changes, or None.
Diff = dict[str, str | None]

_AS_WE_WRITE_IT = re.compile(r"---\nid: ([a-z0-9][a-z0-9-]{0,99})\n")


def read_commits(repository: Repository, revisions: list[str]) -> dict[str, CommitNode]:
    """Parents before their children."""
    layout = "--format=%H%x00%P%x00%at%x00%an%x00%ae%x00%s"
    listed = repository.run("log", "-z", "--date-order", "--reverse", layout, *revisions, "--").split(b"\0")
    words = (word.decode(errors="replace") for word in listed)
    commits: dict[str, CommitNode] = {}
    for name, parents, time, author, address, subject in zip(*[words] * 6, strict=False):
        above = [commits[parent] for parent in parents.split()]
        commits[name] = CommitNode(name, len(commits), above, int(time), author, address, subject)
    return commits


def read_diffs(repository: Repository, commits: Iterable[CommitNode]) -> dict[str, Diff]:
    """Of each commit against its first parent."""
    asked = "".join(" ".join([step.name, *(parent.name for parent in step.parents[:1])]) + "\n" for step in commits)
    options = ("--stdin", "-r", "-z", "--raw", "--root", "--no-renames", "--no-abbrev")
    words = iter(repository.run("diff-tree", *options, stdin=asked.encode()).split(b"\0"))
    diffs: dict[str, Diff] = {}
    diff: Diff = {}
    for word in words:
        if word.startswith(b":"):
            _, mode, _, blob, _ = word.decode().split()
            diff[os.fsdecode(next(words))] = blob if mode.startswith("100") else None
        elif word:
            diff = diffs[word.decode()] = {}
    return diffs


def claims_of(data: bytes) -> Claims:
    text = encoding.text_of(data[: 4 * MAX_HEADER_BYTES + 400])
    # Most headers are ours, and parsing them all would be most of the work.
    usual = _AS_WE_WRITE_IT.match(text)
    if usual and "conflict_of" not in text and "cm_id" not in text:
        return Claims(usual[1])
    ours = fields.ours(header.read(text).values)
    return Claims(ours.get("id"), ours.get("conflict_of"), is_empty=not text.strip())
