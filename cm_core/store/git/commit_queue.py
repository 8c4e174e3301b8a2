"""The queue of commits that git has yet to take.

A save never depends on git. Each change is first written to `.cm/queue/`, with its bytes, author and
time, and leaves the queue once it is in the history. The caller holds the workspace's lock throughout.
"""

import base64
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from cm_core.model.errors import Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.store import files, scan
from cm_core.store.git import ignored_notes
from cm_core.store.git.repository import Commit, Repository, object_name, prefix_of, repositories
from cm_core.store.history.commit_reader import claims_of
from cm_core.store.local import machine_name
from cm_core.store.workspace import Workspace

HAND_EDIT = "hand edit"
_INTENT = "intent.json"


def enqueue(workspace: Workspace, message: str, author: str, contents: Mapping[str, bytes | None]) -> None:
    if contents:
        files.write(_next(workspace), _entry(message, author, contents, {}))


@contextmanager
def announced(
    workspace: Workspace,
    message: str,
    author: str,
    contents: Mapping[str, bytes | None],
    before: Mapping[str, bytes | None],
) -> Iterator[list[Notice]]:
    """The block writes these files. If it is killed halfway, `recover` finishes it. Gives a list for warnings."""
    intent, warnings = _folder(workspace) / _INTENT, list[Notice]()
    try:
        if contents:
            files.write(intent, _entry(message, author, contents, before))
    except OSError as error:
        # The files matter more. They will be committed as a hand edit.
        warnings.append(Notice(Code.COMMIT_NOT_QUEUED, reason=error.strerror))
    try:
        yield warnings
    except Exception:
        with suppress(OSError):
            intent.unlink()
        raise
    with suppress(OSError):
        intent.replace(_next(workspace))


def recover(workspace: Workspace) -> list[str]:
    """A change that was killed is finished if any of its files had been written, else dropped. Returns its paths."""
    for leftover in _folder(workspace).glob(f".*{files.TEMPORARY}"):
        leftover.unlink()
    if not (intent := _folder(workspace) / _INTENT).exists():
        return []
    commit, before = _load(intent)
    wanted = {p: data for p, data in commit.files.items() if scan.is_managed(p) and scan.is_direct(workspace, p)}
    found = {path: object_name(files.read(workspace.locate(path))) for path in wanted}
    for folder in {workspace.locate(path).parent for path in wanted}:
        for leftover in folder.glob(f".*{files.TEMPORARY}"):
            leftover.unlink()
    if any(found[path] == object_name(data) for path, data in wanted.items()):
        # One that is neither as it was nor as it was to be has been edited since.
        files.write_all({workspace.locate(p): data for p, data in wanted.items() if found[p] == before.get(p)})
        intent.replace(_next(workspace))
    else:
        intent.unlink()
    return list(wanted)


def flush(workspace: Workspace) -> list[Notice]:
    """Commit what is queued. Returns a warning if git will not have it now."""
    if not (entries := queued(workspace)):
        return []
    try:
        commits = [replace(_load(entry)[0], machine=machine_name.name(workspace.home)) for entry in entries]
        for prefix, repository in repositories(workspace).items():
            if own := [part for commit in commits if (part := _within(commit, prefix)).files]:
                ignored_notes.commit(repository, _with_whole_renames(repository, own))
        for entry in entries:
            entry.unlink()
    except (Unavailable, OSError) as error:
        return [Notice(Code.COMMIT_WAITING, reason=reason(error))]
    return []


def last_paths(workspace: Workspace) -> list[str]:
    return [path for entry in queued(workspace)[-1:] for path in _load(entry)[0].files if scan.is_managed(path)]


def queued(workspace: Workspace) -> list[Path]:
    return sorted(_folder(workspace).glob("[0-9]" * 9 + ".json"))


def _folder(workspace: Workspace) -> Path:
    return workspace.local / "queue"


def _next(workspace: Workspace) -> Path:
    return _folder(workspace) / f"{max((int(file.stem) for file in queued(workspace)), default=0) + 1:09}.json"


def _entry(
    message: str, author: str, contents: Mapping[str, bytes | None], before: Mapping[str, bytes | None]
) -> bytes:
    encoded = {path: None if data is None else base64.b64encode(data).decode() for path, data in contents.items()}
    entry = {"message": message, "author": author, "time": int(time.time()), "files": encoded}
    return json.dumps(entry | {"before": {path: object_name(data) for path, data in before.items()}}).encode()


def _load(entry: Path) -> tuple[Commit, dict[str, str]]:
    """With the object that each file was before."""
    try:
        stored = json.loads(files.read_plain(entry) or b"")
        contents = {path: None if data is None else base64.b64decode(data) for path, data in stored["files"].items()}
        commit = Commit(str(stored["message"]), str(stored["author"]), int(stored["time"]), contents)
        return commit, dict(stored.get("before", {}))
    except (ValueError, KeyError, TypeError, AttributeError):
        # The files themselves are whole. They will be committed as a hand edit.
        return Commit("", "", 0, {}), {}


def _within(commit: Commit, prefix: str) -> Commit:
    own = ((path, data) for path, data in commit.files.items() if prefix_of(path) == prefix and scan.is_managed(path))
    return replace(commit, files={path.removeprefix(prefix): data for path, data in own})


def _with_whole_renames(repository: Repository, commits: list[Commit]) -> list[Commit]:
    """Before we change a file, its state is committed. If a person has just renamed it, the old name goes with that."""
    first = commits[0]
    notes = [path for path, data in first.files.items() if data and scan.is_note(path)]
    if first.author != HAND_EDIT or len(commits) == 1 or not notes or not (head := repository.head()):
        return commits
    if repository.tree(head, notes).keys() >= set(notes):
        return commits
    committed = repository.tree(head) | ignored_notes.tree(repository)
    queued = {path for commit in commits for path in commit.files}
    gone = [path for path in committed.keys() - queued if scan.is_note(path) and is_gone(repository.work_tree / path)]
    old_names = {path: committed[path] for path in gone if scan.is_managed(path)}
    if len(old_names) > 1:
        # The others may be halves of renames too, and must wait for their other halves.
        marks = {mark for data in filter(None, first.files.values()) for mark in _marks_of(data)}
        blobs = dict(repository.blobs(set(old_names.values())))
        old_names = {path: blob for path, blob in old_names.items() if marks & _marks_of(blobs[blob])}
    return [replace(first, files={**dict.fromkeys(old_names), **first.files}), *commits[1:]]


def _marks_of(data: bytes) -> set[str]:
    """What a renamed file has in common with its old self."""
    return set(filter(None, [object_name(data), claims_of(data).id]))


def is_gone(file: Path) -> bool:
    """A file in a folder that cannot be read is not."""
    try:
        file.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
