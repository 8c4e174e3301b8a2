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

# The new blob of each path that a commit changes, or None where it leaves no regular file.
Diff = dict[str, str | None]

# Hash, parents, time, author, the author's email, and subject.
_LOG_FIELDS = ("%H", "%P", "%at", "%an", "%ae", "%s")
# The modes of links and submodules begin otherwise.
_REGULAR_FILE_MODE = "100"
# Enough for the longest header at four bytes a character, and for the lines around it.
_BYTES_WITH_THE_HEADER = 4 * MAX_HEADER_BYTES + 400
_START_OF_OUR_HEADERS = re.compile(r"---\nid: ([a-z0-9][a-z0-9-]{0,99})\n")


def read_commits(repository: Repository, revisions: list[str]) -> dict[str, CommitNode]:
    """The commits that `git log` lists for these revisions, by hash. Parents come before their children."""
    layout = "--format=" + "%x00".join(_LOG_FIELDS)
    output = repository.run("log", "-z", "--date-order", "--reverse", layout, *revisions, "--")
    values = [value.decode(errors="replace") for value in output.split(b"\0")]
    width = len(_LOG_FIELDS)
    commits: dict[str, CommitNode] = {}
    for end in range(width, len(values) + 1, width):
        commit_hash, parent_hashes, time, author, email, subject = values[end - width : end]
        parents = [commits[parent] for parent in parent_hashes.split()]
        commits[commit_hash] = CommitNode(commit_hash, len(commits), parents, int(time), author, email, subject)
    return commits


def read_diffs(repository: Repository, commits: Iterable[CommitNode]) -> dict[str, Diff]:
    """What each commit changes against its first parent, by hash. A commit that changes nothing is left out."""
    requests = []
    for commit in commits:
        if commit.parents:
            requests.append(f"{commit.hash} {commit.parents[0].hash}\n")
        else:
            requests.append(f"{commit.hash}\n")
    options = ("--stdin", "-r", "-z", "--raw", "--root", "--no-renames", "--no-abbrev")
    output = repository.run("diff-tree", *options, stdin="".join(requests).encode())
    # Git writes a commit's hash, and then for each file ":old-mode mode old-blob blob status" and the path.
    values = iter(output.split(b"\0"))
    diffs: dict[str, Diff] = {}
    diff: Diff = {}
    for value in values:
        if value.startswith(b":"):
            _, mode, _, blob, _ = value.decode().split()
            path = os.fsdecode(next(values))
            diff[path] = blob if mode.startswith(_REGULAR_FILE_MODE) else None
        elif value:
            diff = {}
            diffs[value.decode()] = diff
    return diffs


def claims_of(data: bytes) -> Claims:
    """Reads the id and `conflict_of` from a note's header."""
    text = encoding.text_of(data[:_BYTES_WITH_THE_HEADER])
    # Most headers are ours, and parsing them all would be most of the work.
    usual_start = _START_OF_OUR_HEADERS.match(text)
    if usual_start and "conflict_of" not in text and "cm_id" not in text:
        return Claims(usual_start[1])
    values = fields.ours(header.read(text).values)
    return Claims(values.get("id"), values.get("conflict_of"), is_empty=not text.strip())
