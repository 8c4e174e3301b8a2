"""Writes the commands with which `git fast-import` makes a commit.

For each file, fast-import searches its folder from the top, so 10,000 files in one folder take a second, and 100,000
take minutes. Such a folder is better given to it as a finished tree.
"""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

FILE_MODE = "100644"
# From this many changed files in one folder on, a finished tree is worth three more runs of git.
_LEAST_FILES_FOR_A_TREE = 1000


@dataclass(frozen=True)
class Commit:
    """A commit that is to be made.

    `files` holds the new bytes by path, or None for a file that is removed.
    `machine` keeps apart the commits of two machines that write the same file in the same second.
    """

    message: str
    author: str
    time: int
    files: Mapping[str, bytes | None]
    second_parent: str | None = None
    machine: str = ""


def commit_command(commit: Commit, branch: str, committer: str, parent: str | None) -> bytes:
    """What begins a commit. Its files follow."""
    message = commit.message.encode() + b"\n"
    author = re.sub(r"[<>\x00-\x1f]", "", commit.author)
    address = f"context-memory+{commit.machine}@localhost" if commit.machine else "context-memory@localhost"
    header = (
        f"commit {branch}\n"
        f"author {author} <{address}> {commit.time} +0000\n"
        f"committer {committer} {int(time.time())} +0000\n"
        f"data {len(message)}\n"
    )
    command = header.encode() + message
    if parent:
        command += f"from {parent}\n".encode()
    if commit.second_parent:
        command += f"merge {commit.second_parent}\n".encode()
    return command


def file_command(path: str, data: bytes | None) -> bytes:
    """What writes or deletes a file."""
    if data is None:
        return b"D %s\n" % _quoted(path)
    return b"M %s inline %s\ndata %d\n%s\n" % (FILE_MODE.encode(), _quoted(path), len(data), data)


def folder_command(folder: str, tree: str) -> bytes:
    """What replaces a whole folder. The root's name is empty."""
    return b"M 040000 %s %s\n" % (tree.encode(), _quoted(folder))


def crowded_folders(paths: Iterable[str]) -> dict[str, list[str]]:
    """The folders that hold very many of these paths, each with those paths. A folder comes before those in it."""
    paths_by_folder = defaultdict(list)
    for path in paths:
        paths_by_folder[path.rpartition("/")[0]].append(path)
    return {folder: paths for folder, paths in sorted(paths_by_folder.items()) if len(paths) >= _LEAST_FILES_FOR_A_TREE}


def edited_listing(listing: bytes, blobs: Mapping[str, str | None]) -> bytes:
    """Turns one folder's `git ls-tree -z` into input for `git mktree -z`. `blobs` has None for a path that goes."""
    entries = {}
    for entry in listing.split(b"\0")[:-1]:
        about, _, listed_path = entry.partition(b"\t")
        entries[listed_path.rpartition(b"/")[2]] = about
    for path, blob in blobs.items():
        name = os.fsencode(path.rpartition("/")[2])
        if blob is None:
            entries.pop(name, None)
        else:
            entries[name] = f"{FILE_MODE} blob {blob}".encode()
    return b"".join(b"%s\t%s\0" % (about, name) for name, about in entries.items())


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\x00-\x1f]', _as_octal_escape, os.fsencode(path))


def _as_octal_escape(match: re.Match[bytes]) -> bytes:
    return b"\\%03o" % match.group()[0]
