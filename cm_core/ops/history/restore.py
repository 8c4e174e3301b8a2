"""Brings back a deleted note, or an earlier version of one."""

import re
from pathlib import PurePosixPath

from cm_core.model.errors import BadInput, Conflict, NotFound
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.relations import SUPERSEDED_BY
from cm_core.model.results.notes import Updated
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.history import past_notes
from cm_core.ops.history.past_notes import TracedNote
from cm_core.ops.notes.delete import refuse_if_uncommittable
from cm_core.ops.reader import Reader, reading_in
from cm_core.store import note_ids, notefile, scan
from cm_core.store.change import Change, changing
from cm_core.store.git import ignored_notes, log, repository
from cm_core.store.history import lineage, merge_repairs
from cm_core.store.history.lineage import Lineage
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import CommitNode, Version
from cm_core.store.notefile import NoteFile
from cm_core.text import encoding
from cm_core.text.privacy.private_spans import only_private, without_private
from cm_core.text.word_overlap import gives_away

# A hash, a ref or the like. It cannot be taken for an option.
_REVISION = re.compile(r"\w[\w~^/.-]*")
# The exit statuses of `git rev-parse` for what is not a commit.
_NO_SUCH_COMMIT = (1, 128)
# How much earlier than its deletion a note's relations may have been removed, where that took two commits.
_SAME_CHANGE_SECONDS = 5


@operation
def restore(caller: Caller, id: str, *, to: str | None = None) -> Updated:
    """Bring back a deleted note with its relations and children. With `to`, the version that it had in that commit."""
    id = id.strip()
    traced = past_notes.trace(caller, id)
    with changing(traced.workspace, caller.client) as change:
        current = change.load(id)
        if to is None and (current or _is_only_ignored(traced, change)):
            raise BadInput(Notice(Code.NOT_DELETED, id=id, namesakes=past_notes.describe_namesakes(caller, traced)))
        note_lineage, version = _version_to_restore(traced, to)
        if note_lineage not in traced.lineages or lineage.is_version_id(id):
            # Its id belongs to another note by now.
            current = None
            id = note_ids.random_id(note_lineage.graph.note(version).note.type)
            change.warnings.append(Notice(Code.RESTORED_WITH_NEW_ID, id=id))
        file = _put_back(reading_in(caller, change), change, id, note_lineage, version, current)
        change.message = f"Restore {id}: {file.note.title}"
    note = file.note
    return Updated(
        id=id, workspace=note.workspace, path=note.path, revision=note.revision, redacted=[], warnings=change.warnings
    )


def _is_only_ignored(traced: TracedNote, change: Change) -> bool:
    """Whether the note's file is still there, and only `.cmignore` hides it."""
    for note_lineage in traced.lineages:
        graph = note_lineage.graph
        if graph.is_live(note_lineage.latest) and change.read(graph.path_of(note_lineage.latest)) is not None:
            return True
    return False


def _version_to_restore(traced: TracedNote, commit: str | None) -> tuple[Lineage, Version]:
    """The note's version in a commit, or else its latest, and the lineage that this version belongs to."""
    if commit is None:
        return traced.last, traced.last.latest
    for graph in traced.graphs:
        versions = _notes_in_revision(graph, commit)
        for note_lineage in traced.lineages:
            for version in versions:
                if version in note_lineage.versions:
                    return note_lineage, version
        # The id is made from the path, where another note stood at that time.
        namesakes = [version for version in versions if not version.is_blank and graph.answers_to(version, traced.id)]
        if namesakes:
            other_lineage = Lineage.around(graph, namesakes[0])
            if not graph.is_live(other_lineage.latest):
                return other_lineage, namesakes[0]
    raise NotFound(
        f'There is no commit "{commit}" that has a version of {traced.id}. cm history {traced.id} lists them.'
    )


def _notes_in_revision(graph: VersionGraph, revision: str) -> list[Version]:
    """The notes in the commit that a person has named. There are none if the graph has no such commit."""
    if not _REVISION.fullmatch(revision):
        return []
    commit_hash = graph.repository.text(
        "rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}", allow=_NO_SUCH_COMMIT
    )
    return graph.notes_in(commit_hash) if commit_hash in graph.commits else []


def _put_back(
    reader: Reader, change: Change, note_id: str, note_lineage: Lineage, version: Version, current: NoteFile | None
) -> NoteFile:
    """Writes an old version over the `current` file, or as a new file if the note is deleted."""
    old = note_lineage.graph.note(version, note_id)
    last = current or note_lineage.latest_file(note_id)
    if not reader.sees(old.note) or not reader.sees(last.note):
        raise lookup.not_found(note_id, change.workspace.name)
    if current:
        refuse_if_uncommittable(current)
        lookup.refuse_if_unseen(reader.caller, current)
    would_publish = _shows_hidden_text(old, last, note_lineage)
    if would_publish and reader.caller.is_agent:
        raise Conflict(f"That version of {note_id} has text that is private by now. Ask the user.")
    is_private = would_publish or reader.is_private(last.note)
    path = current.path if current else _free_path(change, old)
    file = change.put(path, old.data, current, note_id)
    if notefile.parse(change.workspace, file.path, file.data, change.now).note.id != note_id:
        # Neither its header nor its path gives it this id, so the id is written in.
        file = change.anchor(file)
    if current is None:
        _reconnect(change, note_id, note_lineage)
    # An old version must not publish the note, or undo a correction.
    if is_private and not file.note.private and (would_publish or not _is_private_through_sources(file, last)):
        file = change.make_private(file)
        change.warnings.append(Notice(Code.STAYS_PRIVATE, id=note_id))
    would_revive = last.note.status == "superseded" and file.note.status != "superseded"
    if would_revive and (not current or reader.succession(note_id, SUPERSEDED_BY)):
        file = change.edit(file, {"status": "superseded", "valid_until": last.note.valid_until})
        change.warnings.append(Notice(Code.STAYS_SUPERSEDED, id=note_id))
    return file


def _is_private_through_sources(restored: NoteFile, last: NoteFile) -> bool:
    """Whether the note was private only through its sources, all of which the restored version names too."""
    if last.note.private or not last.note.source_ids:
        return False
    return set(last.note.source_ids) <= set(restored.note.source_ids)


def _shows_hidden_text(old: NoteFile, last: NoteFile, note_lineage: Lineage) -> bool:
    """Whether the old version has text in the open that was put in <private> tags at some time."""
    hidden_texts = [only_private(last.text)]
    for _, data in note_lineage.graph.contents(note_lineage.versions):
        hidden_texts.append(only_private(encoding.text_of(data)))
    hidden = "\n".join(dict.fromkeys(hidden_texts))
    return gives_away(without_private(old.text), hidden, known=without_private(last.text))


def _free_path(change: Change, old: NoteFile) -> str:
    """A path for a deleted note: its old one if that is free. A note that `.gitignore` covered stays covered."""
    if scan.is_direct(change.workspace, old.path) and change.read(old.path) is None:
        return old.path
    main = repository.repositories(change.workspace)[""]
    if repository.prefix_of(old.path) or not ignored_notes.covered(main, [old.path]):
        return change.path_for(old.note.id, old.note.title, old.note.type)
    old_path = PurePosixPath(old.path)
    new_path = str(old_path.with_stem(f"{old_path.stem} ({old.note.id})"))
    if not ignored_notes.covered(main, [new_path]):
        raise Conflict(f"{old.note.path} is another note now, and .gitignore covers no other name. Move it first.")
    return new_path


def _reconnect(change: Change, note_id: str, note_lineage: Lineage) -> None:
    """Undoes what the deletion did to other files, as far as those have not changed since."""
    if removal := note_lineage.removal:
        _restore_relations(change, note_id, note_lineage.graph, removal)
        _restore_children(change, note_id, note_lineage.graph, removal)


def _restore_relations(change: Change, note_id: str, graph: VersionGraph, removal: CommitNode) -> None:
    main = repository.repositories(change.workspace)[""]
    if graph.repository.prefix or not graph.head.reaches_any([removal]):
        # The relations of a note in a vault, or of a local one, are in another history, in a commit of the same time.
        subject_without_title = removal.subject.partition(": ")[0]
        since = removal.time - _SAME_CHANGE_SECONDS
        commits = log.log(main, "-1", "HEAD", "--fixed-strings", f"--grep={subject_without_title}", f"--since={since}")
    else:
        commits = log.log(main, "-1", removal.hash)
    old_files = []
    for commit in commits:
        for edit in commit.edits:
            if edit.before:
                old_files.append(edit.before)
    merge_repairs.restore_relations(change, main, old_files, note_id)


def _restore_children(change: Change, note_id: str, graph: VersionGraph, removal: CommitNode) -> None:
    """Gives the note back the children that its deletion moved to another parent, if they are still there."""
    for path, (before, after) in removal.changes.items():
        if before is None or after is None or not scan.is_note(path):
            continue
        if graph.note(before).note.parent != note_id:
            continue
        moved = graph.note(after).note
        child = change.load(moved.id, scan=False)
        if child and child.note.parent == moved.parent and not child.header.broken:
            change.edit(child, {"parent": note_id})
