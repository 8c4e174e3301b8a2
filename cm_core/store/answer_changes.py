"""Writes an answer of `cm review` with a record of the files that it changes, and puts those back byte for byte.

The earlier bytes are in git, which gets every version before it is replaced. An answer only names their blobs.
"""

import hashlib
import re
from dataclasses import dataclass

from cm_core.config.home import short_hash
from cm_core.model import relations
from cm_core.model.errors import Conflict
from cm_core.store import answers, notefile, scan
from cm_core.store.answers import Answer, ChangedFile
from cm_core.store.change import Change
from cm_core.store.git import commit_queue, log
from cm_core.store.git.repository import object_name, repositories

_HASH_LENGTH = 16
_BLOB_NAME = re.compile(r"[0-9a-f]{40}")
# Two machines that give the same answer write the same bytes but for these times, which a sync then mixes.
_TIME_OF_WRITING = re.compile(rb'(?m)^\s*"?(?:cm_)?(?:created|updated)"?: "?\d{4}-\d\d-\d\dT[\d:]{8}Z')


@dataclass(frozen=True)
class Reversal:
    """How one file is put back. None means that there is no such file."""

    path: str
    present: bytes | None
    earlier: bytes | None
    # When the earlier bytes were last modified, in seconds since 1970.
    modified: float | None


def write(change: Change, answer: Answer) -> None:
    path, data = answers.new_file(answer)
    change.write(path, data, None)


def remove(change: Change, answer: Answer) -> None:
    change.write(answer.path, None, change.read(answer.path))


def changed_files(change: Change) -> list[ChangedFile]:
    """What an undo needs to know of all that a change has collected. Raises Conflict if it could not be undone."""
    changed = []
    for path, after in change.after.items():
        before = change.before[path]
        if before == after:
            continue
        _refuse_if_git_would_lack(change, path, before)
        stamp = scan.stamp_of(change.workspace.location(path))
        changed_file = ChangedFile(
            path_hash=_path_hash(path),
            before=None if before is None else object_name(before),
            after=_fingerprint(after),
            modified=scan.modified_at(stamp) if stamp else None,
        )
        changed.append(changed_file)
    return changed


def plan(change: Change, answer: Answer) -> list[Reversal]:
    """Works out how to undo an answer, and raises Conflict if that would harm anything. The catalog must be fresh."""
    if not answer.changed:
        return []
    workspace = change.workspace
    for note_id in answer.notes:
        if workspace.has_forgotten(note_id):
            raise Conflict(f"{note_id} has been forgotten")
    if commit_queue.flush(workspace):
        raise Conflict("git is not taking commits")
    path_by_hash = {_path_hash(path): path for path in change.catalog.revisions()}
    reversals = [_reversal(change, file, path_by_hash.get(file.path_hash)) for file in answer.changed]
    _refuse_to_break_references(change, reversals)
    return reversals


def apply(change: Change, reversals: list[Reversal]) -> None:
    for reversal in reversals:
        change.write(reversal.path, reversal.earlier, reversal.present)
        if reversal.earlier is not None and reversal.modified is not None:
            # The age of a note, and the date of one that states none, come from its file's time.
            change.modified[reversal.path] = reversal.modified


def made_public(change: Change, reversals: list[Reversal]) -> list[str]:
    """The ids of the notes that are private now, and were not before the answer."""
    note_ids = []
    for reversal in reversals:
        if not scan.is_note(reversal.path) or reversal.present is None or reversal.earlier is None:
            continue
        present = notefile.parse(change.workspace, reversal.path, reversal.present, change.now)
        earlier = notefile.parse(change.workspace, reversal.path, reversal.earlier, change.now)
        if present.note.private and not earlier.note.private:
            note_ids.append(present.note.id)
    return note_ids


def _path_hash(path: str) -> str:
    return short_hash(path, _HASH_LENGTH)


def _fingerprint(data: bytes | None) -> str | None:
    if data is None:
        return None
    return hashlib.sha256(_TIME_OF_WRITING.sub(b"", data)).hexdigest()[:_HASH_LENGTH]


def _refuse_if_git_would_lack(change: Change, path: str, data: bytes | None) -> None:
    if data and scan.is_note(path) and notefile.parse(change.workspace, path, data, change.now).holds_secret:
        raise Conflict(
            "One of the notes holds what looks like a secret, which git does not have, so this could not be undone. "
            "cm status names the note. Take the secret out or allow it first."
        )


def _reversal(change: Change, file: ChangedFile, present_path: str | None) -> Reversal:
    """`present_path` is that of the file, if it exists."""
    if present_path is None and file.after is not None:
        raise Conflict("a file that it changed has been deleted or renamed since")
    path = present_path or _path_in_history(change, file)
    present = change.read(path)
    if _fingerprint(present) != file.after:
        raise Conflict(f"{_name_of(change, path)} has been changed since")
    earlier = None if file.before is None else _blob(change, file.before)
    return Reversal(path, present, earlier, file.modified)


def _name_of(change: Change, path: str) -> str:
    """A name for the file that has none of a note's text."""
    if entry := change.catalog.at(path):
        return entry.note.id
    if source := relations.source_of(path):
        return f"a relation of {source}"
    return "a file"


def _path_in_history(change: Change, file: ChangedFile) -> str:
    """The path of a file that the answer has deleted."""
    if file.before is None or not _BLOB_NAME.fullmatch(file.before):
        raise Conflict("its file in answers/ is damaged")
    # The latest commit with these bytes is nearly always the answer's, and a long history takes a while to read.
    for limit in (["--max-count=1"], []):
        for prefix, repository in repositories(change.workspace).items():
            for commit in log.log(repository, "--all", "--no-renames", f"--find-object={file.before}", *limit):
                for edit in commit.edits:
                    for path_in_repository, _ in edit.sides:
                        path = prefix + path_in_repository
                        if _path_hash(path) == file.path_hash and scan.is_managed(path):
                            return path
    raise Conflict("the history no longer has the earlier version of a file")


def _blob(change: Change, name: str) -> bytes:
    for repository in repositories(change.workspace).values():
        if not repository.exists or not _BLOB_NAME.fullmatch(name):
            continue
        # Git answers with the name, and then the object's type or "missing".
        description = repository.run("cat-file", "--batch-check", stdin=name.encode())
        if description.split()[1] == b"blob":
            return repository.blob(name)
    raise Conflict("the history no longer has the earlier version of a file")


def _refuse_to_break_references(change: Change, reversals: list[Reversal]) -> None:
    """Raises Conflict if a note would come back beside its restored self, or one would go that others refer to."""
    paths = {reversal.path for reversal in reversals}
    for reversal in reversals:
        if not scan.is_note(reversal.path):
            continue
        if reversal.present is None and reversal.earlier is not None:
            returning = notefile.parse(change.workspace, reversal.path, reversal.earlier, change.now).note
            if change.workspace.has_forgotten(returning.id):
                raise Conflict(f"{returning.id} has been forgotten")
            holder = change.catalog.entry(returning.id)
            if holder and holder.path not in paths:
                raise Conflict(f"{returning.id} has been restored since")
    for note_id in _ids_that_go(change, reversals):
        if _paths_referring_to(change, note_id) - paths:
            raise Conflict(f"other notes have come to refer to {note_id}")


def _ids_that_go(change: Change, reversals: list[Reversal]) -> set[str]:
    """The ids of the notes that the answer has made. One that it has only moved is not among them."""
    present_ids = set()
    earlier_ids = set()
    for reversal in reversals:
        if not scan.is_note(reversal.path):
            continue
        if reversal.earlier is not None:
            earlier_ids.add(notefile.parse(change.workspace, reversal.path, reversal.earlier, change.now).note.id)
        elif entry := change.catalog.at(reversal.path):
            present_ids.add(entry.note.id)
    return present_ids - earlier_ids


def _paths_referring_to(change: Change, note_id: str) -> set[str]:
    paths = {entry.path for entry in change.catalog.marked(f"source:{note_id}", f"parent:{note_id}")}
    for source in change.catalog.edges.sources(note_id):
        if any(entry["to"] == note_id for entry in change.relations(source)):
            paths.add(relations.path_of(source))
    if change.relations(note_id):
        paths.add(relations.path_of(note_id))
    return paths
