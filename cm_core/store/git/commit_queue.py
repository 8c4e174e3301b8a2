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

from cm_core.config import spellings
from cm_core.model.errors import Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.store import files, scan
from cm_core.store.git import ignored_notes
from cm_core.store.git.import_stream import Commit
from cm_core.store.git.repository import Repository, object_name, prefix_of, repositories
from cm_core.store.local import machine_name
from cm_core.store.workspace import Workspace

# The author of the commits that record what a person has changed in the files.
HAND_EDIT = "hand edit"
# The entry of a change whose files are being written. It gets its number once they all are.
_INTENT = "intent.json"
_DIGITS_IN_A_NAME = 9


def enqueue(workspace: Workspace, message: str, author: str, contents: Mapping[str, bytes | None]) -> None:
    """Queues a commit of these bytes by path. None deletes a file."""
    if contents:
        files.write(_next_entry(workspace), _encode(message, author, contents, {}))


@contextmanager
def announced(
    workspace: Workspace,
    message: str,
    author: str,
    contents: Mapping[str, bytes | None],
    before: Mapping[str, bytes | None],
) -> Iterator[list[Notice]]:
    """Records that the block is about to write these files, and queues their commit once it has.

    If the block is killed halfway, `recover` finishes it. The block gets a list of warnings.
    """
    intent = _folder(workspace) / _INTENT
    warnings: list[Notice] = []
    try:
        if contents:
            files.write(intent, _encode(message, author, contents, before))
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
        intent.replace(_next_entry(workspace))


def recover(workspace: Workspace) -> list[str]:
    """Finishes a change that was killed if any of its files had been written, and else drops it. Returns its paths."""
    _remove_temporary_files(_folder(workspace))
    intent = _folder(workspace) / _INTENT
    if not intent.exists():
        return []
    commit, blobs_before = _load(intent)
    wanted = {}
    for path, data in commit.files.items():
        if scan.is_managed(path) and scan.is_direct(workspace, path):
            wanted[path] = data
    blobs_on_disk = {path: object_name(files.read(workspace.locate(path))) for path in wanted}
    for folder in {workspace.locate(path).parent for path in wanted}:
        _remove_temporary_files(folder)
    if any(blobs_on_disk[path] == object_name(data) for path, data in wanted.items()):
        # A file that is neither as it was nor as it was to be has been edited since.
        unwritten = [path for path in wanted if blobs_on_disk[path] == blobs_before.get(path)]
        files.write_all({workspace.locate(path): wanted[path] for path in unwritten})
        intent.replace(_next_entry(workspace))
    else:
        intent.unlink()
    return list(wanted)


def flush(workspace: Workspace) -> list[Notice]:
    """Commits what is queued. Returns a warning if git does not take it now."""
    entries = queued(workspace)
    if not entries:
        return []
    try:
        commits = []
        for entry in entries:
            commit, _ = _load(entry)
            commits.append(replace(commit, machine=machine_name.name(workspace.home)))
        for prefix, repository in repositories(workspace).items():
            if parts := _parts_in_repository(commits, prefix):
                ignored_notes.commit(repository, _with_whole_renames(repository, parts))
        for entry in entries:
            entry.unlink()
    except (Unavailable, OSError) as error:
        return [Notice(Code.COMMIT_WAITING, reason=reason(error))]
    return []


def last_paths(workspace: Workspace) -> list[str]:
    """The paths of the commit that was queued last."""
    entries = queued(workspace)
    if not entries:
        return []
    commit, _ = _load(entries[-1])
    return [path for path in commit.files if scan.is_managed(path)]


def queued(workspace: Workspace) -> list[Path]:
    """The files of the queue's entries, oldest first."""
    return sorted(_folder(workspace).glob("[0-9]" * _DIGITS_IN_A_NAME + ".json"))


def is_gone(file: Path) -> bool:
    """Whether a file is certain not to exist. One in a folder that cannot be read may still be there."""
    try:
        file.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _folder(workspace: Workspace) -> Path:
    return workspace.local / "queue"


def _next_entry(workspace: Workspace) -> Path:
    last_number = max((int(entry.stem) for entry in queued(workspace)), default=0)
    name = str(last_number + 1).zfill(_DIGITS_IN_A_NAME)
    return _folder(workspace) / f"{name}.json"


def _remove_temporary_files(folder: Path) -> None:
    for file in folder.glob(f".*{files.TEMPORARY}"):
        file.unlink()


def _encode(
    message: str, author: str, contents: Mapping[str, bytes | None], before: Mapping[str, bytes | None]
) -> bytes:
    encoded = {path: None if data is None else base64.b64encode(data).decode() for path, data in contents.items()}
    entry = {
        "message": message,
        "author": author,
        "time": int(time.time()),
        "files": encoded,
        "before": {path: object_name(data) for path, data in before.items()},
    }
    return json.dumps(entry).encode()


def _load(entry: Path) -> tuple[Commit, dict[str, str]]:
    """An entry's commit, and the blob that each of its files had before. A damaged entry gives an empty commit."""
    try:
        stored = json.loads(files.read_plain(entry) or b"")
        contents = {path: None if data is None else base64.b64decode(data) for path, data in stored["files"].items()}
        commit = Commit(str(stored["message"]), str(stored["author"]), int(stored["time"]), contents)
        return commit, dict(stored.get("before", {}))
    except (ValueError, KeyError, TypeError, AttributeError):
        # The files themselves are whole. They will be committed as a hand edit.
        return Commit(message="", author="", time=0, files={}), {}


def _parts_in_repository(commits: list[Commit], prefix: str) -> list[Commit]:
    """The commits that have files in one repository, each with only those files, by their paths there."""
    parts = []
    for commit in commits:
        contents = {}
        for path, data in commit.files.items():
            if prefix_of(path) == prefix and scan.is_managed(path):
                contents[path.removeprefix(prefix)] = data
        if contents:
            parts.append(replace(commit, files=contents))
    return parts


def _with_whole_renames(repository: Repository, commits: list[Commit]) -> list[Commit]:
    """Adds the deletion of the old name to a first commit that records a file which a person has just renamed.

    Before we change a file, its state is committed as a hand edit. Without the deletion, that would look like a copy.
    """
    first, *later = commits
    notes = [path for path, data in first.files.items() if data and scan.is_note(path)]
    if first.author != HAND_EDIT or not later or not notes:
        return commits
    head = repository.head()
    if not head or repository.tree(head, notes).keys() >= set(notes):
        return commits
    old_names = _missing_notes(repository, head, commits)
    if len(old_names) > 1:
        # The others may be halves of renames too, and must wait for their other halves.
        fingerprints: set[str] = set()
        for data in first.files.values():
            if data:
                fingerprints |= _fingerprints(data)
        data_by_blob = dict(repository.blobs(set(old_names.values())))
        old_names = {path: blob for path, blob in old_names.items() if fingerprints & _fingerprints(data_by_blob[blob])}
    deletions = dict.fromkeys(old_names)
    return [replace(first, files={**deletions, **first.files}), *later]


def _missing_notes(repository: Repository, head: str, commits: list[Commit]) -> dict[str, str]:
    """The blobs, by path, of the committed notes that have no file any more, and that these commits do not mention."""
    committed = repository.tree(head) | ignored_notes.tree(repository)
    queued_paths: set[str] = set()
    for commit in commits:
        queued_paths.update(commit.files)
    queued_by_fold = {spellings.folded(path): path for path in queued_paths}
    missing = {}
    for path in committed.keys() - queued_paths:
        if not scan.is_note(path) or not scan.is_managed(path):
            continue
        file = repository.work_tree / path
        # On a Mac, the old name still leads to the file if only its spelling or its case has changed.
        new_path = queued_by_fold.get(spellings.folded(path))
        if is_gone(file) or (new_path and spellings.is_one_file(file, repository.work_tree / new_path)):
            missing[path] = committed[path]
    return missing


def _fingerprints(data: bytes) -> set[str]:
    """What a renamed file may have in common with its old self: its blob and its id."""
    from cm_core.store.history.commit_reader import claims_of

    fingerprints = {object_name(data)}
    if note_id := claims_of(data).id:
        fingerprints.add(note_id)
    return fingerprints
