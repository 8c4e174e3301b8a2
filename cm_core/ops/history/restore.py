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
from cm_core.store import notefile, scan
from cm_core.store.change import Change, changing
from cm_core.store.git import ignored_notes, log, repository
from cm_core.store.history import lineage, merge_repairs
from cm_core.store.history.lineage import Lineage
from cm_core.store.history.versions import Version
from cm_core.store.notefile import NoteFile
from cm_core.text import encoding
from cm_core.text.privacy.private_spans import only_private, without_private
from cm_core.text.word_overlap import gives_away


@operation
def restore(caller: Caller, id: str, *, to: str | None = None) -> Updated:
    """Bring back a deleted note with its relations and children. With `to`, the version that it had in that commit."""
    traced = past_notes.trace(caller, id := id.strip())
    with changing(traced.workspace, caller.client) as change:
        current = change.load(id)
        if to is None and (current or _is_only_left_out(traced, change)):
            raise BadInput(Notice(Code.NOT_DELETED, id=id, namesakes=past_notes.about_namesakes(caller, traced)))
        found, version = _version(traced, to)
        if found not in traced.lineages or lineage.is_by_version(id):
            current, id = None, notefile.random_id(found.graph.note(version).note.type)
            change.warnings.append(Notice(Code.RESTORED_WITH_NEW_ID, id=id))
        file = _put_back(reading_in(caller, change), change, id, found, version, current)
        change.message = f"Restore {id}: {file.note.title}"
    note = file.note
    return Updated(
        id=id, workspace=note.workspace, path=note.path, revision=note.revision, redacted=[], warnings=change.warnings
    )


def _is_only_left_out(traced: TracedNote, change: Change) -> bool:
    """By `.cmignore`."""
    return any(
        each.graph.is_live(each.latest) and change.read(each.graph.path_of(each.latest)) is not None
        for each in traced.lineages
    )


def _version(traced: TracedNote, commit: str | None) -> tuple[Lineage, Version]:
    if commit is None:
        return traced.last, traced.last.latest
    for graph in traced.graphs if re.fullmatch(r"\w[\w~^/.-]*", commit) else ():
        name = graph.repository.text("rev-parse", "--quiet", "--verify", f"{commit}^{{commit}}", allow=[1, 128])
        held = graph.notes_in(name) if name in graph.commits else []
        for found in traced.lineages:
            if own := [version for version in held if version in found.versions]:
                return found, own[0]
        # The id is made from the path, where another note stood at that time.
        if earlier := [version for version in held if not version.is_blank and graph.answers_to(version, traced.id)]:
            found = Lineage.around(graph, earlier[0])
            if not graph.is_live(found.latest):
                return found, earlier[0]
    raise NotFound(
        f'There is no commit "{commit}" that has a version of {traced.id}. cm history {traced.id} lists them.'
    )


def _put_back(
    reader: Reader, change: Change, note_id: str, found: Lineage, version: Version, current: NoteFile | None
) -> NoteFile:
    old = found.graph.note(version, note_id)
    last = current or found.graph.note(found.latest, note_id)
    if not reader.sees(old.note) or not reader.sees(last.note):
        raise lookup.not_found(note_id, change.workspace.name)
    if current:
        refuse_if_uncommittable(current)
        lookup.refuse_if_unseen(reader.caller, current)
    would_publish = _shows_hidden_text(old, last, found)
    if would_publish and reader.caller.is_agent:
        raise Conflict(f"That version of {note_id} has text that is private by now. Ask the user.")
    is_private = would_publish or reader.is_private(last.note)
    file = change.put(current.path if current else _free_path(change, old), old.data, current, note_id)
    if notefile.parse(change.workspace, file.path, file.data, change.now).note.id != note_id:
        file = change.anchor(file)
    if current is None:
        _reconnect(change, note_id, found)
    # An old version must not publish the note, or undo a correction.
    if is_private and not file.note.private and _lacks_the_reason(file, last, would_publish):
        file = change.make_private(file)
        change.warnings.append(Notice(Code.STAYS_PRIVATE, id=note_id))
    if last.note.status == "superseded" != file.note.status and (
        not current or reader.succession(note_id, SUPERSEDED_BY)
    ):
        file = change.edit(file, {"status": "superseded", "valid_until": last.note.valid_until})
        change.warnings.append(Notice(Code.STAYS_SUPERSEDED, id=note_id))
    return file


def _lacks_the_reason(restored: NoteFile, last: NoteFile, would_publish: bool) -> bool:
    """False where it is private only through sources which the restored version names too."""
    has_its_sources = bool(last.note.source_ids) and set(last.note.source_ids) <= set(restored.note.source_ids)
    return would_publish or last.note.private or not has_its_sources


def _shows_hidden_text(old: NoteFile, last: NoteFile, found: Lineage) -> bool:
    """Whether the old version has text in the open that was put in <private> tags at some time."""
    texts = [last.text, *(encoding.text_of(data) for _, data in found.graph.contents(found.versions))]
    hidden = "\n".join(dict.fromkeys(map(only_private, texts)))
    return gives_away(without_private(old.text), hidden, known=without_private(last.text))


def _free_path(change: Change, old: NoteFile) -> str:
    if scan.is_direct(change.workspace, old.path) and change.read(old.path) is None:
        return old.path
    main = repository.repositories(change.workspace)[""]
    if repository.prefix_of(old.path) or not ignored_notes.covered(main, [old.path]):
        return change.path_for(old.note.id, old.note.title, old.note.type)
    beside = str(PurePosixPath(old.path).with_stem(f"{PurePosixPath(old.path).stem} ({old.note.id})"))
    if not ignored_notes.covered(main, [beside]):
        raise Conflict(f"{old.note.path} is another note now, and .gitignore covers no other name. Move it first.")
    return beside


def _reconnect(change: Change, note_id: str, found: Lineage) -> None:
    """Undo what the deletion did to other files, as far as those have not moved on."""
    removal, prefix = found.removal, found.graph.repository.prefix
    if removal is None:
        return
    main = repository.repositories(change.workspace)[""]
    # The relations of a note in a vault, or of a local one, are in another history, in a commit of the same time.
    is_elsewhere = prefix or not found.graph.head.has_any([removal])
    subject = removal.subject.partition(": ")[0]
    same_time = ("HEAD", "--fixed-strings", f"--grep={subject}", f"--since={removal.time - 5}")
    logs = log.log(main, "-1", *(same_time if is_elsewhere else [removal.name]))
    earlier = [edit.before for logged in logs for edit in logged.edits if edit.before]
    merge_repairs.restore_relations(change, main, earlier, note_id)
    for path, (before, after) in removal.changes.items():
        if before and after and scan.is_note(path) and found.graph.note(before).note.parent == note_id:
            moved = found.graph.note(after).note
            child = change.load(moved.id, scan=False)
            if child and child.note.parent == moved.parent and not child.header.broken:
                change.edit(child, {"parent": note_id})
